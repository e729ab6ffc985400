// The Bellman backup of a belief MDP without its rows. Every belief of the grid meets the same signals,
// so each decision's are stored once, and Bayes' rule and the interpolation are worked out in the sweep.
import { codeOf, decisionIn, isTiedIn, STOPPED } from "../../base/values/decision-code.js";
import type { ProgressMonitor } from "../context/progress.js";
import { applyStops, type Choices, type Codes, type Stops, tieAt } from "../engines/backup.js";
import { type Change, changeOf } from "../engines/change.js";
import type { Solvable } from "../engines/solvable.js";
import { stopsOf } from "../engines/stops.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { Action, Branches, Pomdp } from "./pomdp.js";
import { afterSignal } from "./signals.js";
import type { Simplex } from "./simplex.js";

/** Writes the mean of `values` after a decision into `means`, for the beliefs from `first` up to `end`. */
type Lookahead = (values: Float64Array, means: Float64Array, first: number, end: number) => void;

/** With two cases a belief is a point on a line, and a signal is four numbers. `beliefs` has their weights in turn. */
function alongLine(
  { signals: { flat }, chances, next }: Branches,
  simplex: Simplex,
  beliefs: Float64Array,
): Lookahead {
  const { steps, size } = simplex;
  // By branch and case: its chance, and its chance with the second case after it, times the steps.
  const weights = new Float64Array(4 * next.length);
  for (let branch = 0; branch < next.length; branch++) {
    const signal = Math.floor(branch / chances.length);
    for (let k = flat.start[signal]; k < flat.start[signal + 1]; k++) {
      const chance = flat.chance[k] * chances[branch % chances.length];
      weights[4 * branch + flat.from[k]] += chance;
      if (flat.to[k] === 1) weights[4 * branch + 2 + flat.from[k]] += chance * steps;
    }
  }
  // Within one branch, neighbouring beliefs read neighbouring values.
  return (values, means, first, end) => {
    means.fill(0, first, end);
    for (let branch = 0; branch < next.length; branch++) {
      const [fromFirst, fromSecond] = [weights[4 * branch], weights[4 * branch + 1]];
      const [scaledFirst, scaledSecond] = [weights[4 * branch + 2], weights[4 * branch + 3]];
      const origin = next[branch] * size;
      for (let belief = first; belief < end; belief++) {
        const inFirst = beliefs[2 * belief];
        const inSecond = beliefs[2 * belief + 1];
        const total = inFirst * fromFirst + inSecond * fromSecond;
        const scaled = inFirst * scaledFirst + inSecond * scaledSecond;
        if (total === 0) continue;
        let below = (scaled / total) | 0;
        if (below >= steps) below = steps - 1;
        const upper = scaled - below * total;
        means[belief] +=
          (total - upper) * values[origin + below] + upper * values[origin + below + 1];
      }
    }
  };
}

function overSimplex(
  { signals: { flat }, chances, next }: Branches,
  simplex: Simplex,
  beliefs: Float64Array[],
): Lookahead {
  const { size, vertices, shares } = simplex;
  const after = new Float64Array(beliefs[0].length);
  return (values, means, first, end) => {
    for (let belief = first; belief < end; belief++) {
      let mean = 0;
      for (let signal = 0; signal < flat.count; signal++) {
        const total = afterSignal(flat, signal, beliefs[belief], after);
        const count = total > 0 ? simplex.split(after, total) : 0;
        for (let move = 0; move < chances.length; move++) {
          const state = next[signal * chances.length + move] * size;
          for (let k = 0; k < count; k++)
            mean += total * chances[move] * shares[k] * values[state + vertices[k]];
        }
      }
      means[belief] = mean;
    }
  };
}

/** A choice is coded as a decision is, but by its place among those of its visible state. */
export class GridBackup implements Solvable {
  readonly kind = "factored";
  readonly size: number;
  readonly discount: number;
  readonly stops: Stops;
  readonly rounding: number;
  readonly sweepCost: number;
  readonly productShare: number;
  private readonly beliefs: Float64Array[];
  /** By visible state and decision. */
  private readonly lookaheads: Lookahead[][];
  private readonly means: Float64Array;
  /** By decision and belief, in one visible state. */
  private readonly qValues: Float64Array;

  /** `space` is the belief MDP's, in declared order. `actions` are by visible state. */
  private constructor(
    readonly space: StateSpace,
    private readonly simplex: Simplex,
    private readonly actions: Action[][],
  ) {
    this.size = space.size;
    this.discount = space.program.discount;
    this.stops = stopsOf(space, 0);
    this.beliefs = Array.from({ length: simplex.size }, (_, k) => simplex.point(k));
    const cases = this.beliefs[0].length;
    const packed = Float64Array.from(this.beliefs.flatMap((belief) => [...belief]));
    this.lookaheads = actions.map((own) =>
      own.map(({ seen }) =>
        cases === 2 ? alongLine(seen, simplex, packed) : overSimplex(seen, simplex, this.beliefs),
      ),
    );
    const lengths = actions.flat().map(({ seen }) => seen.next.length);
    const longest = lengths.reduce((most, length) => Math.max(most, length), 0);
    // A share is the difference of two numbers that may be as large as the steps.
    this.rounding = (cases * (longest + 4 * simplex.steps) + 8) * Number.EPSILON;
    this.sweepCost = cases * simplex.size * lengths.reduce((sum, length) => sum + length, 0);
    this.productShare = Math.min(1, actions.length / lengths.length);
    this.means = new Float64Array(simplex.size);
    this.qValues = new Float64Array(
      simplex.size * actions.reduce((most, { length }) => Math.max(most, length), 0),
    );
  }

  /** Undefined if some branch leads to no state. */
  static async create(
    space: StateSpace,
    simplex: Simplex,
    pomdp: Pomdp,
    monitor: ProgressMonitor,
  ): Promise<GridBackup | undefined> {
    const actions: Action[][] = [];
    for (let state = 0; state < pomdp.space.size; state++) {
      actions.push(pomdp.get(state).actions);
      if (actions[state].some(({ seen }) => seen.next.includes(-1))) return undefined;
      await monitor.proceed("Listing signals", state / pomdp.space.size);
    }
    return new GridBackup(space, simplex, actions);
  }

  /** A step is the same at all times. */
  async setTime(): Promise<void> {}

  vectors(count: number): Float64Array[] {
    return Array.from({ length: count }, () => new Float64Array(this.size));
  }

  release(): void {}

  choices(): Choices {
    return new Int32Array(this.size);
  }

  private fillQValues(visible: number, values: Float64Array): void {
    const { beliefs, means, qValues, discount } = this;
    this.actions[visible].forEach(({ reward, seen }, place, all) => {
      if (seen !== all[place - 1]?.seen)
        this.lookaheads[visible][place](values, means, 0, beliefs.length);
      for (let belief = 0; belief < beliefs.length; belief++) {
        let qValue = discount * means[belief];
        for (let k = 0; k < reward.length; k++) qValue += beliefs[belief][k] * reward[k];
        qValues[place * beliefs.length + belief] = qValue;
      }
    });
  }

  bellman(values: Float64Array, out: Float64Array, choices?: Choices, tie = 0): Change {
    const { qValues } = this;
    const { size } = this.simplex;
    this.actions.forEach(({ length: count }, visible) => {
      this.fillQValues(visible, values);
      for (let belief = 0; belief < size && count > 0; belief++) {
        const state = visible * size + belief;
        let best = -Infinity;
        for (let place = 0; place < count; place++)
          best = Math.max(best, qValues[place * size + belief]);
        out[state] = best;
        if (!choices) continue;
        const least = best - tieAt(tie, best);
        let [first, last] = [0, count - 1];
        while (qValues[first * size + belief] < least) first++;
        while (qValues[last * size + belief] < least) last--;
        choices[state] = codeOf(first, last > first);
        out[state] = qValues[first * size + belief];
      }
    });
    applyStops(this.stops, out, choices);
    return changeOf(values, out);
  }

  applyPolicy(choices: Choices, values: Float64Array, out: Float64Array): void {
    const { means, discount } = this;
    const { size } = this.simplex;
    this.lookaheads.forEach((lookaheads, visible) => {
      const origin = visible * size;
      for (let first = 0, end = 0; first < size; first = end) {
        const place = decisionIn(choices[origin + first]);
        while (end < size && decisionIn(choices[origin + end]) === place) end++;
        if (place === STOPPED) means.fill(0, first, end);
        else lookaheads[place](values, means, first, end);
      }
      for (let belief = 0; belief < size; belief++) out[origin + belief] = discount * means[belief];
    });
  }

  codesOf(choices: Choices): Codes {
    return choices.map((choice, state) => {
      if (choice === STOPPED) return STOPPED;
      const { decision } = this.actions[Math.floor(state / this.simplex.size)][decisionIn(choice)];
      return codeOf(decision, isTiedIn(choice));
    });
  }
}
