// Cuts each state's decisions into pieces: runs of one action's values that are all allowed, and on
// which the reward is concave. Each piece leads to a run of post-decision states, or places.
import type { ConcaveEquations, ConcavePlan } from "../../mdp/concave.js";
import type { Point } from "../../mdp/definition.js";
import { allows, meanReward } from "../../mdp/formulas.js";
import type { Program } from "../../mdp/program.js";

export class Piece {
  constructor(
    /** The positions of the action's first and last values. */
    readonly first: number,
    readonly last: number,
    /** The decision and the place that position 0 would have. */
    readonly decision: number,
    readonly place: number,
    /** The part of the reward that the place does not fix, by the action's value. */
    readonly reward: (value: number) => number,
  ) {}
}

export class Cutter {
  /** The action's values, and how far each moves the decision's number. */
  readonly values: Float64Array;
  readonly stride: number;
  readonly places: number;
  private readonly plan: ConcavePlan;
  private readonly equations: ConcaveEquations;
  /** The decisions in which the action has its first value. */
  private readonly bases: number[] = [];
  /** For each of those, where its runs ended in the state before. */
  private readonly ends: number[][];

  constructor(private readonly program: Program) {
    const { plan, equations, slots, actions, decisionCount } = program;
    this.plan = plan.concave!;
    this.equations = equations.concave!;
    const { action, context, length } = this.plan;
    this.values = slots[action].domain.values;
    this.stride = program.combinations(actions.filter((slot) => slot > action));
    this.places = program.combinations(context) * length;
    for (let first = 0; first < decisionCount; first += this.stride * this.values.length)
      for (let k = 0; k < this.stride; k++) this.bases.push(first + k);
    this.ends = this.bases.map(() => []);
  }

  /** Adds the pieces of the state at `x`, but gives up once there are more than `most`. Throws a fault that it meets. */
  cut(x: Point, pieces: Piece[], most: number): void {
    const { program, plan, equations, values, bases } = this;
    const { action, context, leastShift, length } = plan;
    const { step } = program.slots[action].domain;
    for (let k = 0; k < bases.length; k++) {
      const ends = this.ends[k];
      if (bases.length > 1) program.decide(x, bases[k]);
      const shift = length > values.length ? (equations.shift(x) - leastShift) / step : 0;
      const place = program.combinationAt(x, context) * length + Math.round(shift);
      let reward: Piece["reward"] | undefined;
      for (let first = 0, run = 0; first < values.length && pieces.length <= most; run++) {
        x[action] = values[first];
        const isAllowed = allows(program, x);
        const last = this.endOfRun(x, first, Number(isAllowed), ends[run] ?? values.length - 1);
        if (isAllowed) {
          if (last === first) meanReward(program, x, program.definition.objective!.reward);
          pieces.push(new Piece(first, last, bases[k], place, (reward ??= equations.before(x))));
        }
        ends[run] = last;
        first = last + 1;
      }
    }
  }

  /** The furthest position up to which the shape is `wanted`, looked for outwards from a guess. */
  private endOfRun(x: Point, first: number, wanted: number, guess: number): number {
    const { values, equations } = this;
    let holds = first;
    let fails = values.length;
    for (let tried = Math.max(guess, first + 1), step = 1; holds + 1 < fails; step *= 2) {
      if (tried <= holds || tried >= fails) tried = (holds + fails) >> 1;
      if (equations.shape(x, values[tried]) === wanted) {
        holds = tried;
        tried += step;
      } else {
        fails = tried;
        tried -= step;
      }
    }
    return holds;
  }
}
