// Active learning by counting. The cap on the counts is pushed back, round by round, until the bounds meet.
import { near } from "../../base/math/scalar.js";
import type { Host } from "../context/host.js";
import { finished, Interrupted, ProgressMonitor } from "../context/progress.js";
import { RATES, SECOND } from "../cost/rates.js";
import { refuseHopeless } from "../engines/size.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Point } from "../mdp/definition.js";
import { Dynamics } from "../mdp/dynamics.js";
import { Refusal } from "../mdp/fault.js";
import { forEachDecision, meanReward, stopAt, terminalReward } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import type { StateSpace } from "../mdp/state-space.js";
import { validate } from "../mdp/validate.js";
import type { Answer, PortableSolution, Solution } from "../solving/solution.js";
import { DEFAULT_TOLERANCE, type SolveSettings } from "../solving/solve.js";
import { NodeBackup } from "./backup.js";
import { Lattice, LatticeBuilder, type LatticeData, type Option } from "./lattice.js";
import { ESTIMATE, TIE } from "./node-problem.js";
import { countsKey, withCountsHeld, withRoundedCounts } from "../mdp/posterior.js";
import { StepTable } from "./step-table.js";

/** In branches: a round that is cheap, and the most for one. */
const WORK = { cheap: 5e6, most: 2e8 };
/** Without a tolerance of the user's, this gap is enough once rounds are no longer cheap. */
const ENOUGH = 0.01;
const FIRST_DEPTH = 3;
/** A round may take this many times the work of the last. */
const GROWTH = 6;
/** A value counts as no smaller than this share of the largest. */
const LEAST_SIZE = 1e-3;

function bestOf(options: Option[]): Option {
  const best = options.reduce((most, { estimate }) => Math.max(most, estimate), -Infinity);
  return options.find(({ estimate }) => estimate >= best - TIE * Math.abs(best)) ?? options[0];
}

function upperOf(options: Option[]): number {
  return options.reduce((most, { upper }) => Math.max(most, upper), -Infinity);
}

/** The distance between a point's bounds, as a share of its value. */
function gapAt(lattice: Lattice, x: Point): number {
  const options = lattice.optionsAt(x);
  if (!options) return Infinity;
  const { estimate, lower } = bestOf(options);
  const gap = upperOf(options) - lower;
  return gap && gap / Math.max(Math.abs(estimate), LEAST_SIZE * lattice.data.scale);
}

export class ActiveCounting implements Solution {
  readonly method = "counting";
  readonly covers = "all beliefs";
  converged = true;
  sweeps = 0;
  work = 0;
  private readonly lattices: Lattice[];
  /** The last that was made for a point that was not planned for. */
  private spare?: { key: string; lattice: Lattice };
  /** Past the cap, by rounded posterior: the values with that held. */
  private readonly held = new Map<string, { dynamics: Dynamics; values: Float64Array }>();

  constructor(
    readonly program: Program,
    private readonly settings: Pick<SolveSettings, "tolerance" | "store">,
    private readonly memory: number,
    known: LatticeData[] = [],
  ) {
    this.lattices = known.map((data) => new Lattice(new StepTable(program, data.root), data));
  }

  get space(): StateSpace {
    return this.lattices[0].table.space;
  }

  private get tolerance(): number {
    return this.settings.tolerance ?? DEFAULT_TOLERANCE;
  }

  private hasEnded(x: Point): boolean {
    return x[this.program.timeSlot] >= this.program.horizon || stopAt(this.program, x) >= 0;
  }

  /** The same for points that are solved from one root. */
  private keyOf(x: Point): string {
    const { definition, timeSlot } = this.program;
    return `${countsKey(this.program, x)} ${x[definition.clock ?? timeSlot]}`;
  }

  private plannedFor(x: Point): Lattice | undefined {
    const isRoot = (lattice: Lattice): boolean => this.keyOf(lattice.data.root) === this.keyOf(x);
    return (
      this.lattices.findLast((lattice) => isRoot(lattice) && lattice.optionsAt(x)) ??
      this.lattices.find((lattice) => gapAt(lattice, x) <= this.tolerance)
    );
  }

  async plan(points: Point[], host: Host, monitor: ProgressMonitor): Promise<void> {
    for (const x of points) {
      const isFirst = this.lattices.length === 0;
      if (!isFirst && (this.hasEnded(x) || this.plannedFor(x))) continue;
      if (isFirst) refuseHopeless(withCountsHeld(this.program, x), host.memory);
      const table = new StepTable(this.program, x.slice());
      if (isFirst) await validate(table.space, { budget: Infinity }, monitor);
      const own = points.filter((other) => this.keyOf(other) === this.keyOf(x));
      // A plan's points between grids' own are part of it.
      const key = `counts ${this.keyOf(x)} ${own.filter((one) => table.stateAt(one) < 0).join(" ")}`;
      const { store, tolerance: wanted = ENOUGH } = this.settings;
      const stored = store?.lattice(key, wanted);
      if (stored) {
        this.lattices.push(Lattice.restored(table, stored));
        continue;
      }
      const rounds = this.rounds(table, own, monitor);
      let step = rounds.next();
      while (!step.done) {
        await monitor.stopped({ task: "Solving", done: step.value || undefined });
        step = rounds.next();
      }
      const { lattice, gap } = step.value;
      this.lattices.push(lattice);
      this.converged &&= gap <= wanted;
      store?.keepLattice(key, gap, lattice.data);
    }
  }

  private *rounds(
    table: StepTable,
    points: Point[],
    monitor: ProgressMonitor,
  ): Generator<number, { lattice: Lattice; gap: number }> {
    const { tolerance, program } = this;
    const going = points.filter((x) => !this.hasEnded(x));
    const enough = this.settings.tolerance ?? ENOUGH;
    const limits = { work: monitor.isLimited ? Infinity : WORK.most, bytes: this.memory / 2 };
    // Under a horizon only a Poisson's counts are too many to take them all.
    const isWhole = table.lastTick > 0 && !table.predictive.hasRates;
    let last: { lattice: Lattice; gap: number; depth: number; work: number } | undefined;
    for (let depth = isWhole ? Infinity : FIRST_DEPTH; ;) {
      const isOptional = !!last && last.gap <= enough && table.lastTick === 0;
      const builder = new LatticeBuilder(table, {
        ...limits,
        depth,
        ...(isOptional && { work: WORK.cheap }),
      });
      const building = builder.build(going);
      let step = building.next();
      for (; !step.done && !monitor.expired; step = building.next()) yield step.value;
      const lattice = step.done ? step.value : undefined;
      if (!lattice && last) return last;
      if (!lattice && monitor.expired) throw new Interrupted();
      if (!lattice)
        throw new Refusal(
          program,
          "objective",
          "too-large",
          "The counts can come to too many combinations to solve for. Shorten the horizon, count fewer unknowns, or use `learning passive`.",
        );
      this.sweeps++;
      this.work += (RATES.countedBranch * builder.work) / SECOND;
      const gap = going.reduce((widest, x) => Math.max(widest, gapAt(lattice, x)), 0);
      // A deeper cap does nothing for rounding.
      const isFinal = lattice.data.sides === 1 || (!!last && depth > 30 && gap > last.gap / 2);
      if (gap <= tolerance || isFinal) return { lattice, gap };
      // The work grows as a power of the depth, and the gap falls about as its exponential.
      const { work } = builder;
      const power = last
        ? Math.log(work / last.work) / Math.log(depth / last.depth)
        : table.predictive.units.length;
      const deeperBy = (growth: number): number => depth * growth ** (1 / Math.max(1, power));
      const room = gap <= enough && table.lastTick === 0 ? (0.8 * WORK.cheap) / work : Infinity;
      if (room < 2) return { lattice, gap };
      last = { lattice, gap, depth, work };
      const aim = work > WORK.cheap / GROWTH && gap > enough ? enough : tolerance;
      depth = Math.min(depth + Math.log(gap / aim) + 0.5, deeperBy(Math.min(GROWTH, room)));
    }
  }

  /** Solves from a point that no plan covers. The result depends on nothing that was solved before. */
  private optionsFrom(x: Point): Option[] {
    const key = x.subarray(0, this.program.states.length).join() + this.keyOf(x);
    if (this.spare?.key !== key) {
      const rounds = this.rounds(
        new StepTable(this.program, x.slice()),
        [x],
        new ProgressMonitor(),
      );
      this.spare = { key, lattice: finished(rounds).lattice };
    }
    return this.spare.lattice.optionsAt(x)!;
  }

  /** Looks one step ahead, to the values of a posterior that is held near the point's own. */
  private pastCap(x: Point): number {
    const { program } = this;
    const rounded = withRoundedCounts(program, x);
    const key = countsKey(program, rounded);
    if (!this.held.has(key)) {
      const table = new StepTable(program, rounded);
      const backup = new NodeBackup(table, [], 1);
      backup.enter(new Int32Array(table.predictive.units.length + 1), 0, 0);
      backup.solveHeld(0);
      this.held.set(key, {
        dynamics: new Dynamics(table.space),
        values: backup.problem.values[ESTIMATE],
      });
    }
    const { dynamics, values } = this.held.get(key)!;
    const options: Option[] = [];
    forEachDecision(program, x, (decision) => {
      const reward = program.sign * meanReward(program, x, program.definition.objective!.reward);
      const estimate = reward + program.stepDiscount * dynamics.expectation(x, values);
      options.push({ decision, estimate, lower: estimate, upper: estimate });
    });
    return bestOf(options).decision;
  }

  decide(x: Point): number {
    const isEndless = this.lattices[0].table.lastTick === 0;
    for (const lattice of this.lattices) {
      const options = lattice.optionsAt(x);
      if (options && (isEndless || lattice.data.sides === 1 || gapAt(lattice, x) <= ENOUGH))
        return bestOf(options).decision;
    }
    return isEndless ? this.pastCap(x) : bestOf(this.optionsFrom(x)).decision;
  }

  answer(given: Point, _?: Weights, lattice?: Lattice): Answer {
    const { program } = this;
    const x = given.slice();
    const state = program.show(x, program.states);
    if (this.hasEnded(x)) {
      const value = terminalReward(program, x, program.definition.objective!.reward);
      return { state, action: null, value, lower: value, upper: value, tied: false, choices: [] };
    }
    const options = (lattice ?? this.plannedFor(x))?.optionsAt(x) ?? this.optionsFrom(x);
    const best = bestOf(options);
    const choices = options.map(({ decision, estimate }) => {
      program.decide(x, decision);
      const loss = near(estimate, best.estimate) ? 0 : best.estimate - estimate;
      return { action: program.show(x, program.actions), loss };
    });
    const [lower, upper] = [best.lower, upperOf(options)];
    const value = Math.min(Math.max(best.estimate, lower), upper);
    return {
      state,
      action: choices[options.indexOf(best)].action,
      ...(program.sign > 0
        ? { value, lower, upper }
        : { value: 0 - value, lower: 0 - upper, upper: 0 - lower }),
      tied: choices.filter(({ loss }) => loss === 0).length > 1,
      choices,
    };
  }

  /** Where counting has not stopped. */
  *answers(): Generator<[Point, Answer]> {
    const [lattice] = this.lattices;
    for (const x of lattice.points())
      if (x[this.program.timeSlot] < this.program.horizon)
        yield [x, this.answer(x, undefined, lattice)];
  }

  toData(): PortableSolution {
    const { settings, memory } = this;
    const lattices = this.lattices.map(({ data }) => data);
    return { method: "counting", counts: { lattices, tolerance: settings.tolerance, memory } };
  }
}
