// The small MDP within one node: its states, with what leaves the node already added to the rewards.
// There are three sets of rewards, for the estimate and for each bound.

export const [ESTIMATE, LOWER, UPPER] = [0, 1, 2];
/** As shares of a value: Q-values this close tie, and a change this small is rounding. */
export const TIE = 1e-11;
const SETTLED = 1e-14;

export class NodeProblem {
  /** By side and state. Each solve starts from the last. */
  readonly values: Float64Array[];
  /** Its states in which the process goes on, and for each the choice that the estimate takes. */
  readonly states: Int32Array;
  readonly chosen: Int32Array;
  stateCount = 0;
  private readonly choicesEnd: Int32Array;
  /** By choice: three rewards, the weight of staying in the state, and the end of its other entries. */
  private readonly rewards: number[] = [];
  private readonly staying: number[] = [];
  private readonly entriesEnd: number[] = [];
  private choiceCount = 0;
  private readonly next: number[] = [];
  private readonly weights: number[] = [];
  private entryCount = 0;
  /** By state, the last entry that led to it. */
  private readonly entryOf: Int32Array;
  private stay = 0;

  constructor(size: number) {
    this.values = [0, 1, 2].map(() => new Float64Array(size));
    [this.states, this.chosen, this.choicesEnd, this.entryOf] = [0, 1, 2, 3].map(
      () => new Int32Array(size),
    );
  }

  clear(): void {
    this.stateCount = this.choiceCount = this.entryCount = 0;
  }

  /** Its choices follow, each after its entries. */
  addState(state: number): void {
    this.states[this.stateCount++] = state;
  }

  addEntry(to: number, weight: number): void {
    const known = this.entryOf[to];
    if (to === this.states[this.stateCount - 1]) this.stay += weight;
    else if (
      known >= this.firstEntry(this.choiceCount) &&
      known < this.entryCount &&
      this.next[known] === to
    )
      this.weights[known] += weight;
    else {
      this.next[this.entryCount] = to;
      this.weights[this.entryCount] = weight;
      this.entryOf[to] = this.entryCount++;
    }
  }

  addChoice(estimate: number, lower: number, upper: number): void {
    const choice = this.choiceCount++;
    this.rewards[3 * choice] = estimate;
    this.rewards[3 * choice + LOWER] = lower;
    this.rewards[3 * choice + UPPER] = upper;
    this.staying[choice] = this.stay;
    this.entriesEnd[choice] = this.entryCount;
    this.choicesEnd[this.stateCount - 1] = this.choiceCount;
    this.stay = 0;
  }

  firstChoice(k: number): number {
    return k === 0 ? 0 : this.choicesEnd[k - 1];
  }

  private firstEntry(choice: number): number {
    return choice === 0 ? 0 : this.entriesEnd[choice - 1];
  }

  /** The widest gap between a choice's rewards. */
  get gap(): number {
    const { rewards } = this;
    let gap = 0;
    for (let at = 0; at < 3 * this.choiceCount; at += 3)
      gap = Math.max(gap, rewards[at + UPPER] - rewards[at + LOWER]);
    return gap;
  }

  /** A Q-value, but for what staying in the state adds. */
  private onLeaving(choice: number, side: number): number {
    const values = this.values[side];
    let sum = this.rewards[3 * choice + side];
    for (let entry = this.firstEntry(choice); entry < this.entriesEnd[choice]; entry++)
      sum += this.weights[entry] * values[this.next[entry]];
    return sum;
  }

  qValue(state: number, choice: number): number {
    return this.onLeaving(choice, ESTIMATE) + this.staying[choice] * this.values[ESTIMATE][state];
  }

  /**
   * Gauss-Seidel sweeps, until the Bellman residual is below `residual`. Gives a bound on that.
   * The lower side follows the `chosen`, and the others take the best.
   */
  settle(side: number, residual: number): number {
    const { states, staying, chosen, choicesEnd } = this;
    const values = this.values[side];
    for (;;) {
      let change = 0;
      let largest = 0;
      for (let k = 0; k < this.stateCount; k++) {
        const end = side === LOWER ? chosen[k] + 1 : choicesEnd[k];
        let best = -Infinity;
        for (let choice = side === LOWER ? chosen[k] : this.firstChoice(k); choice < end; choice++)
          best = Math.max(best, this.onLeaving(choice, side) / (1 - staying[choice]));
        change = Math.max(change, Math.abs(best - values[states[k]]));
        largest = Math.max(largest, Math.abs(best));
        values[states[k]] = best;
      }
      if (this.entryCount === 0) return 0;
      if (!(change > Math.max(residual, SETTLED * largest))) return change;
    }
  }

  /** Takes the first choice that ties with the best estimate. */
  choose(): void {
    for (let k = 0; k < this.stateCount; k++) {
      const [state, first] = [this.states[k], this.firstChoice(k)];
      let best = -Infinity;
      for (let choice = first; choice < this.choicesEnd[k]; choice++)
        best = Math.max(best, this.qValue(state, choice));
      let choice = first;
      while (this.qValue(state, choice) < best - TIE * Math.abs(best)) choice++;
      this.chosen[k] = choice;
    }
  }
}
