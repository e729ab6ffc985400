// Seeded steps and short runs of the model under simple policies. They show what is likely, and prove nothing.
import type { Witness } from "../base/diagnostics/diagnostic.js";
import type { Draw, Point } from "../runtime/mdp/definition.js";
import { Fault } from "../runtime/mdp/fault.js";
import { ontoGrid } from "../runtime/mdp/placing.js";
import type { Program } from "../runtime/mdp/program.js";
import { Streams } from "../runtime/context/random.js";
import { placeStates } from "../runtime/mdp/start.js";
import type { StateSpace } from "../runtime/mdp/state-space.js";
import { drawUnknowns, Stepper } from "../runtime/mdp/stepper.js";

export interface Move {
  /** The state, with the decision taken and the unknowns. */
  x: Point;
  /** The next states as the equations give them, and as held within their grids. */
  raw: Float64Array;
  after: Point;
  /** Where the run goes on from: `after`, or one of the grid points around it. */
  landed: Point;
  /** The objective's reward, or 0 without one. */
  reward: number;
}

/** A kind of run. */
export interface Trial {
  /** Keeps to the decision this share of the way from the first to the last. By default, decides at random. */
  keeps?: number;
  /** By default the start, or without one anywhere. That may have one state changed. */
  from?: "anywhere" | { slot: number; value: number };
  /** Whether it moves to a grid point after each step, as solving does. */
  onGrid?: boolean;
}

const RUN_LENGTH = 40;
const MOST_RUNS = 60;
const MOST_SCATTERED = 300;
/** For one set of runs, by the plan's estimate. */
const NANOSECONDS = 2e7;
const TRIES = 20;

export class Sampler {
  /** From the start: at random, and then keeping to each of a few decisions. */
  readonly trials: Trial[];
  private readonly program: Program;
  private readonly stepper: Stepper;
  private readonly uniform = new Streams(1).stream(0);
  private readonly draw: Draw = (distribution) => distribution.sample(this.uniform());
  private readonly affordable: number;
  private readonly knownRuns = new Map<string, Move[][]>();
  private knownScattered?: Move[];

  constructor(private readonly space: StateSpace) {
    this.program = space.program;
    this.stepper = new Stepper(this.program);
    this.affordable = NANOSECONDS / this.program.plan.stepCost;
    const count = Math.min(4, this.program.decisionCount);
    const steady = Array.from({ length: count }, (_, k) => ({ keeps: k / (count - 1) }));
    this.trials = [{}, ...(count > 1 ? steady : [])];
  }

  /** One step from each of some states that are spread evenly over the whole model. */
  get scattered(): Move[] {
    const length = Math.min(MOST_SCATTERED, this.affordable);
    return (this.knownScattered ??= Array.from(
      { length },
      () => this.move(this.anywhere()) ?? [],
    ).flat());
  }

  /** The states and decisions of those steps that are in one stage. */
  pointsIn(stage: number): Point[] {
    const { stages } = this.program;
    return this.scattered
      .map(({ x }) => x)
      .filter((x) => this.program.stageAt(x) === stages[stage]);
  }

  runs(trial: Trial, most = MOST_RUNS): Move[][] {
    const key = JSON.stringify([trial.keeps, trial.from, !trial.onGrid]);
    const runs = this.knownRuns.get(key) ?? [];
    this.knownRuns.set(key, runs);
    while (runs.length + 1 <= Math.min(most, this.affordable / RUN_LENGTH))
      runs.push(this.run(trial));
    return runs;
  }

  /** The trial that earns most in the model as written, which stands in for the best policy. */
  bestFrom(from: Trial["from"]): Trial {
    const { definition, sign } = this.program;
    const trials = this.trials.map((trial) => ({ ...trial, from }));
    if (!definition.objective) return trials[0];
    const earned = trials.map((trial) =>
      this.runs(trial)
        .flat()
        .reduce((sum, { reward }) => sum + sign * reward, 0),
    );
    return trials[earned.indexOf(Math.max(...earned))] ?? trials[0];
  }

  /** Where a step began, and what the equations gave for one state. */
  witness({ x, raw }: Move, slot: number): Witness {
    const { program } = this;
    const before = program.show(x, [...program.states, ...program.actions]);
    return { ...before, [`next ${program.slots[slot].name}`]: raw[slot] };
  }

  /** Whether a state stays at this value in every step tried. */
  holds(slot: number, value: number): boolean {
    let steps = 0;
    for (const { x } of this.scattered.slice(0, 3 * TRIES)) {
      const move = this.program.has(x, slot) && this.move(x.with(slot, value));
      if (!move) continue;
      if (move.after[slot] !== value) return false;
      steps++;
    }
    return steps >= TRIES / 2;
  }

  private withUnknowns(): Point {
    const x = this.program.point();
    drawUnknowns(this.program, x, this.draw);
    return x;
  }

  private anywhere(): Point {
    const { space, program, uniform } = this;
    const x = this.withUnknowns();
    space.assign(x, Math.floor(uniform() * space.size));
    x[program.timeSlot] = Math.floor(uniform() * program.slots[program.timeSlot].size);
    return x;
  }

  private decide(x: Point, keeps?: number): boolean {
    const { program, uniform } = this;
    const count = program.combinations(program.stageAt(x).actions);
    const any = (): number => Math.floor(uniform() * count);
    const allows = (decision: number): boolean => {
      program.assign(x, program.stageAt(x).actions, decision);
      return program.equations.allows(x) === 1;
    };
    const wanted = keeps === undefined ? any() : Math.round(keeps * (count - 1));
    if (allows(wanted)) return true;
    const others = [...Array.from({ length: TRIES }, any), 0, count - 1];
    if (keeps !== undefined) others.sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted));
    return others.some(allows);
  }

  private move(x: Point, keeps?: number): Move | undefined {
    const { program, stepper } = this;
    const { objective } = program.definition;
    if (program.stopAt(x) !== -1 || !this.decide(x, keeps)) return undefined;
    const after = x.slice();
    try {
      stepper.evaluate(x, this.draw);
      stepper.place(x, after);
    } catch (thrown) {
      // The model as written may fail between grid points; that is for simulation to report.
      if (thrown instanceof Fault) return undefined;
      throw thrown;
    }
    after[program.timeSlot]++;
    const reward = objective ? stepper.reward(objective.reward, 0) : 0;
    return { x, raw: stepper.quantities.slice(), after, landed: after, reward };
  }

  private snapped(x: Point): Point {
    return x.map((value, slot) => {
      const { grid, domain } = this.program.slots[slot];
      return grid && domain.size > 1 ? ontoGrid(domain, value, this.uniform()) : value;
    });
  }

  private run({ keeps, from, onGrid }: Trial): Move[] {
    const { program } = this;
    const drawStart = from !== "anywhere" && program.equations.drawStart;
    let x = drawStart ? this.withUnknowns() : this.anywhere().with(program.timeSlot, 0);
    if (drawStart) placeStates(program, "start", x, drawStart(x, this.draw), x);
    if (typeof from === "object") x[from.slot] = from.value;
    const moves: Move[] = [];
    while (moves.length < Math.min(RUN_LENGTH, program.horizon)) {
      const move = this.move(x, keeps);
      if (!move) break;
      if (onGrid) move.landed = this.snapped(move.after);
      moves.push(move);
      x = move.landed.slice();
    }
    return moves;
  }
}
