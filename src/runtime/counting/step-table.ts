// A model's steps, tabulated once at a root's posterior and split by what they add to the counts.
// Given those gains nothing depends on the posterior, so `Predictive` carries the table to any other.
import type { Filling, Point } from "../mdp/definition.js";
import { Dynamics } from "../mdp/dynamics.js";
import { Refusal } from "../mdp/fault.js";
import { forEachDecision, meanReward, stopAt, terminalReward } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { StateSpace } from "../mdp/state-space.js";
import { finished } from "../context/progress.js";
import { withCountsHeld } from "../mdp/posterior.js";
import { Predictive } from "./predictive.js";

/** What a step adds to a node's coordinates: to each count, and last to the ticks of time. */
export interface Move {
  id: number;
  by: Int32Array;
  /** The sum of those. */
  level: number;
  /** The log of its monomial's mean at the root. */
  logMean: number;
}

/** The outcomes of a decision that make one move. All its numbers are at the root. */
export interface Branch {
  move: Move;
  /** The probability of its gains. Where the ticks differ, only the first branch has this `chance`. */
  given: number;
  chance: number;
  /** What it adds to the mean reward. A draw that goes unseen makes a branch that has only this. */
  reward: number;
  /** The next states, and their probabilities times the discount. */
  next: Int32Array;
  weights: Float64Array;
}

export interface Choice {
  decision: number;
  /** The part of the mean reward that the branches leave. All rewards are as maximised. */
  reward: number;
  branches: Branch[];
  /** The same for choices that have the same moves. */
  design: number;
  /** The least and greatest mean reward, given the gains. */
  least: number;
  most: number;
}

/** Where the process has ended there are no choices. */
export interface Row {
  choices: Choice[];
  terminal: number;
}

/** A factor's outcomes, by the gains in them. */
type Outcomes = Map<string, [probability: number, values: number[]][]>;

export class StepTable {
  readonly predictive: Predictive;
  /** The states besides the counts. */
  readonly space: StateSpace;
  /** How many of them there are at one time, and those of each stage. */
  readonly size: number;
  readonly stages: number[][];
  /** The tick at which the horizon is reached; 0 if there is none. */
  readonly lastTick: number;
  readonly moves: Move[] = [];
  private readonly movesByKey = new Map<string, Move>();
  private readonly designs = new Map<string, number>();
  /** By state of `space`: its number among those of one time. And the inverse, by tick. */
  private readonly timeless: Int32Array;
  private readonly placed: number[][] = [];
  private readonly rows: Row[][] = [];
  private readonly dynamics: Dynamics;
  private readonly undiscounted?: Dynamics;
  /** The gains that the factors are cut down to, and their outcomes for the present decision. */
  private wanted: Int32Array = new Int32Array(0);
  private readonly outcomes = new Map<string, Outcomes>();
  private steps?: number;

  constructor(
    readonly program: Program,
    readonly root: Point,
  ) {
    const { clock } = program.definition;
    this.predictive = new Predictive(program, root);
    const held = withCountsHeld(program, root);
    const space = (this.space = finished(StateSpace.listed(held)));
    const cut = held.adapted(({ factors }) => ({
      factors: factors.map((own, k) => this.cut(own, k)),
    }));
    const cutSpace = new StateSpace(cut, space.numbering);
    this.dynamics = new Dynamics(cutSpace);
    if (program.plan.semiMarkov) this.undiscounted = new Dynamics(cutSpace, 1);
    const isFinite = program.criterion === "horizon";
    this.lastTick = clock ? program.slots[clock].size - 1 : isFinite ? program.horizon : 0;

    const numbers = new Map<string | number, number>();
    const x = held.point();
    this.stages = program.stages.map(() => []);
    this.timeless = new Int32Array(space.size).map((_, state) => {
      space.assign(x, state);
      const key = clock ? x.with(clock, 0).join() : state;
      if (!numbers.has(key)) {
        this.stages[program.stages.indexOf(program.stageAt(x))].push(numbers.size);
        numbers.set(key, numbers.size);
      }
      (this.placed[this.tickAt(x)] ??= [])[numbers.get(key)!] = state;
      return numbers.get(key)!;
    });
    this.size = numbers.size;
  }

  tickAt(x: Point): number {
    const { definition, slots, timeSlot } = this.program;
    const { clock } = definition;
    return clock ? slots[clock].domain.position(x[clock]) : this.lastTick && x[timeSlot];
  }

  private atRoot(x: Point): Point {
    const { firstSlot } = this.predictive;
    const own = x.slice();
    own.set(this.root.subarray(firstSlot, this.program.states.length), firstSlot);
    return own;
  }

  /** The state that a point is on; -1 between grid points. */
  stateAt(x: Point): number {
    return this.timeless[this.space.indexAt(this.atRoot(x))] ?? -1;
  }

  /** One state of the node with these coordinates. */
  pointAt(coordinates: Int32Array, state: number): Point {
    const { firstSlot, units } = this.predictive;
    const { clock } = this.program.definition;
    const tick = coordinates[units.length];
    const x = this.space.program.point(clock ? 0 : tick);
    this.space.assign(x, this.placed[clock ? tick : 0][state]);
    units.forEach((unit, k) => (x[firstSlot + k] += coordinates[k] * unit));
    return x;
  }

  rowAt(tick: number, state: number): Row {
    return ((this.rows[tick] ??= [])[state] ??= this.tabulate(tick, state));
  }

  private tabulate(tick: number, state: number): Row {
    const { program } = this;
    const { clock, objective } = program.definition;
    if (this.placed[clock ? tick : 0][state] === undefined) return { choices: [], terminal: 0 };
    const x = this.pointAt(new Int32Array(this.predictive.units.length + 1).with(-1, tick), state);
    if (x[program.timeSlot] >= program.horizon || stopAt(program, x) >= 0)
      return {
        choices: [],
        terminal: program.sign * terminalReward(program, x, objective!.reward),
      };
    if (tick > 0 && !clock && !program.plan.timed) return this.rowAt(0, state);
    return { choices: this.choicesAt(x), terminal: 0 };
  }

  /** At any point where the process goes on, between those of the grids too. */
  choicesAt(point: Point): Choice[] {
    const x = this.atRoot(point);
    const choices: Choice[] = [];
    forEachDecision(this.program, x, (decision) => choices.push(this.choiceAt(x, decision)));
    return choices;
  }

  /** A factor that gives only its outcomes with the `wanted` gains. */
  private cut(factor: Filling, number: number): Filling {
    const { firstSlot, units } = this.predictive;
    const { targets, parents } = this.program.plan.factors[number];
    const counted = targets.filter((slot) => this.program.slots[slot].counted);
    if (counted.length === 0) return factor;
    const outcomesAt = (x: Point): Outcomes => {
      const found: Outcomes = new Map();
      const addAll = (probability: number, values: number[]): void => {
        const gainOf = (slot: number): number =>
          Math.round((values[targets.indexOf(slot)] - x[slot]) / units[slot - firstSlot]);
        const key = counted.map(gainOf).join();
        if (!found.get(key)?.push([probability, values])) found.set(key, [[probability, values]]);
      };
      factor(x, { add: (probability, value) => addAll(probability, [value]), addAll });
      return found;
    };
    return (x, row) => {
      // The auxiliaries among its parents change while one decision is tabulated.
      const key = `${number} ${parents.map((slot) => x[slot])}`;
      if (!this.outcomes.has(key)) this.outcomes.set(key, outcomesAt(x));
      const gains = counted.map((slot) => this.wanted[slot - firstSlot]).join();
      for (const [probability, values] of this.outcomes.get(key)!.get(gains) ?? [])
        row.addAll(probability, values);
    };
  }

  private moveBy(gains: ArrayLike<number>, ticks: number): Move {
    const by = Int32Array.of(...Array.from(gains), ticks);
    const key = by.join();
    if (!this.movesByKey.has(key)) {
      const { predictive, moves } = this;
      const level = by.reduce((a, b) => a + b);
      const logMean = predictive.logMeanAtRoot(by);
      moves.push({ id: moves.length, by, level, logMean });
      this.movesByKey.set(key, moves.at(-1)!);
    }
    return this.movesByKey.get(key)!;
  }

  /** Those with these gains, one for each number of ticks that the step can take. */
  private branchesAt(x: Point, gains: Int32Array): Branch[] {
    const { program, space } = this;
    const { clock } = program.definition;
    this.wanted = gains;
    this.dynamics.forget();
    this.undiscounted?.forget();
    const { count, index, weight } = this.dynamics.successors(x);
    const plain = this.undiscounted?.successors(x) ?? { count, weight };
    const given = plain.weight.subarray(0, plain.count).reduce((a, b) => a + b, 0);
    const byTicks = new Map<number, number[]>();
    const after = x.slice();
    for (let k = 0; k < count; k++) {
      if (clock) space.assign(after, index[k]);
      const ticks = clock ? this.tickAt(after) - this.tickAt(x) : Math.sign(this.lastTick);
      if (!byTicks.get(ticks)?.push(k)) byTicks.set(ticks, [k]);
    }
    return [...byTicks].map(([ticks, entries], number) => ({
      move: this.moveBy(gains, ticks),
      given,
      chance: number === 0 ? given : 0,
      reward: 0,
      next: Int32Array.from(entries, (k) => this.timeless[index[k]]),
      weights: Float64Array.from(entries, (k) => program.stepDiscount * weight[k]),
    }));
  }

  private choiceAt(x: Point, decision: number): Choice {
    const { program, designs } = this;
    const { units } = this.predictive;
    const mean = program.sign * meanReward(program, x, program.definition.objective!.reward);
    const seen = new Map<string, Int32Array>();
    const drawn = new Map<string, { gains: Int32Array; chance: number; reward: number }>();
    const addAll = (probability: number, [reward, ...amounts]: number[]): void => {
      const all = Int32Array.from(amounts, (amount, k) =>
        Math.round(amount / units[k % units.length]),
      );
      const [shown, gains] = [all.subarray(0, units.length), all.subarray(units.length)];
      seen.set(shown.join(), shown);
      const own = drawn.get(gains.join()) ?? { gains, chance: 0, reward: 0 };
      own.chance += probability;
      own.reward += probability * program.sign * reward;
      drawn.set(gains.join(), own);
    };
    program.equations.counting!.gains(x, { add() {}, addAll });
    this.outcomes.clear();
    const byGains = new Map([...seen].map(([key, gains]) => [key, this.branchesAt(x, gains)]));
    const branches = [...byGains.values()].flat();
    let [rest, least, most] = [mean, Infinity, -Infinity];
    for (const [key, { gains, chance, reward }] of drawn) {
      if (!(chance > 0)) continue;
      [rest, least, most] = [
        rest - reward,
        Math.min(least, reward / chance),
        Math.max(most, reward / chance),
      ];
      const own = byGains.get(key)?.[0];
      if (own) own.reward = reward;
      else
        branches.push({
          move: this.moveBy(gains, 0),
          given: 1,
          chance: 0,
          reward,
          next: new Int32Array(0),
          weights: new Float64Array(0),
        });
    }
    const moves = branches.map(({ move }) => move.id).join();
    if (!designs.has(moves)) designs.set(moves, designs.size);
    return {
      decision,
      reward: rest,
      branches,
      design: designs.get(moves)!,
      least: least + rest,
      most: most + rest,
    };
  }

  /** Each row at each tick. */
  *allRows(): Generator<Row> {
    for (let tick = 0; tick <= this.lastTick; tick++)
      for (let state = 0; state < this.size; state++) yield this.rowAt(tick, state);
  }

  /** A bound on the discounted number of steps before the next tick, whatever is decided and counted. */
  get stepsInTick(): number {
    if (this.program.criterion === "horizon") return 1;
    if (this.steps) return this.steps;
    this.steps = 1;
    for (let tick = 0; tick <= this.lastTick; tick++)
      this.steps = Math.max(this.steps, this.stepsFrom(tick));
    return this.steps;
  }

  private stepsFrom(tick: number): number {
    let left = new Float64Array(this.size).fill(1);
    for (let steps = 1; steps <= this.size; steps++) {
      const later = left;
      left = later.map((_, state) => {
        let most = 0;
        for (const { branches } of this.rowAt(tick, state).choices)
          for (const { move, given, next, weights } of branches)
            if (move.by.at(-1) === 0)
              most = Math.max(
                most,
                next.reduce((sum, to, k) => sum + weights[k] * later[to], 0) / given,
              );
        return most;
      });
      const share = left.reduce((a, b) => Math.max(a, b));
      if (share < 1 - 1e-12) return steps / (1 - share);
    }
    throw new Refusal(
      this.program,
      "objective",
      "no-time",
      "Some steps can follow each other for ever and take no time, so counting cannot bound the value. Give one of them a duration.",
    );
  }
}
