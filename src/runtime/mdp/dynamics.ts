import { CommonSums } from "./common-sums.js";
import type { Filling, Point, Sink } from "./definition.js";
import { Discounting, DURATION } from "./discounting.js";
import { strayValue } from "./fault.js";
import { durationFault, exists, noSuchState, notReached } from "./formulas.js";
import type { Program } from "./program.js";
import { Entries, FactorRow } from "./row.js";
import type { StateSpace } from "./state-space.js";

/** What the far tails of a few draws hold together. */
export const FAR_TAILS = 1e-11;

interface Part {
  targets: number[];
  row: FactorRow;
  /** Its number among the plan's factors. */
  number: number;
  discounting?: Discounting;
  /** For an auxiliary that makes no draw. Between grid points, its value need not be in its set. */
  value?: Value;
  /** What it reads, unless that includes the unseen, and the values that its row was last filled for. */
  parents?: number[];
  filledAt: Float64Array;
  isFilled: boolean;
  /** Whether it gives next states, other than the stage, alike for all decisions and auxiliaries. */
  isCommon: boolean;
}

/** Whether a part's row is still that of this point, which it notes. Neighbouring pairs differ in little. */
function isCurrent({ parents, filledAt, isFilled }: Part, x: Point): boolean {
  if (!parents) return false;
  let isSame = isFilled;
  for (let k = 0; k < parents.length; k++) {
    if (filledAt[k] !== x[parents[k]]) isSame = false;
    filledAt[k] = x[parents[k]];
  }
  return isSame;
}

class Value implements Sink {
  value = NaN;

  add(_: number, value: number): void {
    this.value = value;
  }

  addAll(_: number, [value]: number[]): void {
    this.value = value;
  }
}

/** The factors of one stage, of which the first few are those of auxiliaries. */
interface Transition {
  parts: Part[];
  auxiliaries: number;
  discounting?: Discounting;
}

/** The transition of the discretised model from one point, which need not be on the grid. */
export class Dynamics {
  /** With durations, the probability that discounting took from the last successors. */
  absorbed = 0;
  private readonly program: Program;
  private readonly byStage: Transition[];
  /** Those of the stage at hand. */
  private parts: Part[] = [];
  private auxiliaries = 0;
  private fillings: Filling[] = [];
  /** Whether each combination is the number of its state. */
  private readonly isDirect: boolean;
  private successorEntries?: Entries;
  private commonSums?: CommonSums;
  /** The probability so far of states that `states where` rules out, and the most that may be left out. */
  private ruledOut = 0;
  private readonly mayBeRuledOut: number;

  /** With durations, each outcome is weighted by `discount ^ duration`. */
  constructor(
    private readonly space: StateSpace,
    discount = space.program.discount,
  ) {
    const { slots, plan, stages, states, definition, timeSlot } = (this.program = space.program);
    this.mayBeRuledOut = plan.factors.some(({ far }) => far) ? FAR_TAILS : -1;
    this.isDirect = !space.numbering.existing && !definition.stages;
    this.byStage = stages.map(() => ({ parts: [], auxiliaries: 0 }));
    plan.factors.forEach(({ targets, parents, stage = 0, lasts, mixed, sure }, factor) => {
      const row = new FactorRow(
        targets.map((slot) => slots[slot]),
        targets.map((slot) => space.strides[slot] ?? 1),
      );
      const discounting = lasts ? new Discounting(row, discount) : undefined;
      const transition = this.byStage[stage];
      const value = sure && targets[0] > timeSlot ? new Value() : undefined;
      transition.parts.push({
        targets,
        row,
        number: factor,
        discounting,
        value,
        parents: mixed || plan.beliefs?.inMoves ? undefined : parents,
        filledAt: new Float64Array(parents.length),
        isFilled: false,
        isCommon:
          targets.every((slot) => slot < timeSlot && (slot > 0 || !definition.stages)) &&
          parents.every((slot) => slot < states.length || slot === timeSlot),
      });
      transition.discounting ??= discounting;
      if (targets[0] > timeSlot) transition.auxiliaries++;
    });
  }

  /** For when the factors have changed what they give at the same point. */
  forget(): void {
    for (const { parts } of this.byStage) for (const part of parts) part.isFilled = false;
  }

  private enter(x: Point, { equations } = this.program): Transition {
    this.fillings = equations.factors;
    const transition = this.byStage[this.byStage.length > 1 ? x[0] : 0];
    this.parts = transition.parts;
    this.auxiliaries = transition.auxiliaries;
    this.ruledOut = 0;
    return transition;
  }

  /** The next states and their probabilities. The next call overwrites them. */
  successors(x: Point): Entries {
    const entries = (this.successorEntries ??= new Entries(this.space.size + 1));
    const { auxiliaries, discounting } = this.enter(x);
    entries.clear();
    this.absorbed = 0;
    this.forEachBranch(x, 0, 1, (weight) => {
      if (discounting) this.absorbed += weight * discounting.absorbed;
      this.spread(x, auxiliaries, 0, weight);
    });
    if (this.ruledOut > 0)
      for (let k = 0; k < entries.count; k++) entries.weight[k] /= 1 - this.ruledOut;
    return entries;
  }

  /** The mean of `values` over the next state. `under` may be the same model under another belief. */
  expectation(x: Point, values: ArrayLike<number>, under?: Program): number {
    let mean = 0;
    this.enter(x, under);
    this.forEachBranch(
      x,
      0,
      1,
      (weight) => (mean += weight * this.sum(x, this.auxiliaries, 0, weight, values)),
    );
    return mean / (1 - this.ruledOut);
  }

  /** As `expectation`, for one decision after another at the same state. It is void once the next is asked for. */
  expectationsOf(values: Float64Array, under?: Program): (x: Point) => number {
    if (this.space.numbering.existing || this.program.decisionCount === 1)
      return (x) => this.expectation(x, values, under);
    const sums = (this.commonSums ??= new CommonSums(this.space));
    let isShared: boolean | undefined;
    return (x) => {
      let mean = 0;
      this.enter(x, under);
      this.forEachBranch(x, 0, 1, (weight) => {
        const { parts, auxiliaries } = this;
        isShared ??= sums.begin(parts.slice(auxiliaries), values);
        const isListed = isShared || sums.beginAlone(parts, auxiliaries, values);
        mean +=
          weight * (isListed ? sums.mean() : this.sum(x, this.auxiliaries, 0, weight, values));
      });
      return mean;
    };
  }

  /** One next state, drawn by its probability; negative if a far tail leads to none. */
  sample(x: Point, uniform: () => number): number {
    let combination = 0;
    this.enter(x).parts.forEach(({ targets, number, value }, factor) => {
      if (value) {
        this.fillings[number](x, value);
        x[targets[0]] = value.value;
        return;
      }
      const row = this.fill(x, factor);
      let entry = 0;
      for (let left = uniform() - row.weight[0]; left > 0 && entry < row.count - 1;)
        left -= row.weight[++entry];
      if (factor < this.auxiliaries) this.program.assign(x, targets, row.index[entry]);
      else combination += row.index[entry];
    });
    return this.space.indexOf(combination);
  }

  /** Throws the transition's fault, if it has one. Gives how many entries it has, at most. */
  check(x: Point): number {
    return this.space.numbering.existing ? this.successors(x).count : this.width(x);
  }

  /** The same, but without asking whether the next states exist, which takes listing them. */
  width(x: Point): number {
    let count = 0;
    this.enter(x);
    this.forEachBranch(x, 0, 1, () => {
      count += this.parts
        .slice(this.auxiliaries)
        .reduce((product, { row }) => product * row.count, 1);
    });
    return Math.min(count, this.space.size);
  }

  /** The indices of a row of next states are their offsets among the states. */
  private fill(x: Point, factor: number): FactorRow {
    const part = this.parts[factor];
    const { row, number, targets, discounting } = part;
    if (isCurrent(part, x)) return row;
    part.isFilled = false;
    row.clear();
    if (discounting) discounting.absorbed = 0;
    this.fillings[number](x, discounting ?? row);
    part.isFilled = !row.stray;
    if (factor >= this.auxiliaries) row.toOffsets(1);
    if (!row.stray) return row;
    const { target, value } = row.stray;
    if (target === DURATION) throw durationFault(this.program, x, value);
    throw strayValue(this.program, { kind: "step" }, x, targets[target], value);
  }

  private fillStates(x: Point): void {
    for (let factor = this.auxiliaries; factor < this.parts.length; factor++) this.fill(x, factor);
  }

  /** Visits each joint outcome of the auxiliaries, given which the other factors are independent. */
  private forEachBranch(
    x: Point,
    factor: number,
    weight: number,
    visit: (weight: number) => void,
  ): void {
    if (factor === this.auxiliaries) {
      this.fillStates(x);
      return visit(weight);
    }
    const { targets, number, value } = this.parts[factor];
    if (value) {
      this.fillings[number](x, value);
      x[targets[0]] = value.value;
      return this.forEachBranch(x, factor + 1, weight, visit);
    }
    const row = this.fill(x, factor);
    for (let k = 0; k < row.count; k++) {
      this.program.assign(x, targets, row.index[k]);
      this.forEachBranch(x, factor + 1, weight * row.weight[k], visit);
    }
  }

  /** Negative for a state that does not exist, if only a far tail leads there. */
  private stateOf(x: Point, combination: number, weight: number): number {
    const index = this.space.indexOf(combination);
    if (index >= 0) return index;
    const beside = this.space.stateBeside(combination);
    if (beside >= 0) return beside;
    const reached = x.slice();
    this.space.assignCombination(reached, combination);
    if (this.space.numbering.isExplored && exists(this.program, reached))
      throw notReached(this.program, this.space.size, x);
    this.ruledOut += weight;
    if (this.ruledOut <= this.mayBeRuledOut) return index;
    throw noSuchState(this.program, "step", x, reached);
  }

  private spread(x: Point, factor: number, combination: number, weight: number): void {
    if (factor === this.parts.length) return this.successorEntries!.put(0, weight);
    const { row } = this.parts[factor];
    const last = factor === this.parts.length - 1;
    for (let k = 0; k < row.count; k++) {
      const reached = combination + row.index[k];
      const share = weight * row.weight[k];
      const state = last ? this.stateOf(x, reached, share) : -1;
      if (state >= 0) this.successorEntries!.put(state, share);
      else if (!last) this.spread(x, factor + 1, reached, share);
    }
  }

  private sum(
    x: Point,
    factor: number,
    combination: number,
    weight: number,
    values: ArrayLike<number>,
  ): number {
    if (factor === this.parts.length) return values[0];
    const { row } = this.parts[factor];
    const last = factor === this.parts.length - 1;
    let mean = 0;
    if (last && this.isDirect) {
      const { count, index, weight: weights } = row;
      for (let k = 0; k < count; k++) mean += weights[k] * values[combination + index[k]];
      return mean;
    }
    for (let k = 0; k < row.count; k++) {
      const reached = combination + row.index[k];
      const share = weight * row.weight[k];
      const state = last ? this.stateOf(x, reached, share) : -1;
      if (state >= 0) mean += row.weight[k] * values[state];
      else if (!last) mean += row.weight[k] * this.sum(x, factor + 1, reached, share, values);
    }
    return mean;
  }
}
