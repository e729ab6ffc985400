// The kernels follow one decision in each state. A randomised policy is therefore followed once for
// its first decisions, and once more for each further branch, in the states that have one.
import { codeOf, STOPPED } from "../../../base/values/decision-code.js";
import type { Choices, TabularPolicy } from "../backup.js";

/** The k-th decision of the states that have that many. */
interface Branch {
  states: number[];
  codes: number[];
  chances: number[];
}

/** Arrays of the engine's own, which this overwrites. */
export interface Scratch {
  choices: Choices;
  vector: Float64Array;
}

export class Branches {
  private readonly branches: Branch[] = [];

  /** Writes the first decisions into `first`. */
  constructor(
    mixed: NonNullable<TabularPolicy["mixed"]>,
    private readonly first: Choices,
    private readonly scratch: Scratch,
  ) {
    for (const [state, all] of mixed) {
      if (first[state] === STOPPED) continue;
      first[state] = 2 * all[0][0];
      all.forEach(([decision, chance], k) => {
        const branch = (this.branches[k] ??= { states: [], codes: [], chances: [] });
        branch.states.push(state);
        branch.codes.push(codeOf(decision));
        branch.chances.push(chance);
      });
    }
    scratch.choices.fill(STOPPED);
  }

  /** Calls `use` with a branch's decisions in the scratch choices, and its chance in each state of the range. */
  private withBranch(
    { states, codes, chances }: Branch,
    [from, end]: [number, number],
    use: (own: [state: number, chance: number][]) => void,
  ): void {
    const { choices } = this.scratch;
    const own: [number, number][] = [];
    states.forEach((state, k) => {
      // A solver may have ended the policy in some states for a while.
      if (state < from || state >= end || this.first[state] === STOPPED) return;
      choices[state] = codes[k];
      own.push([state, chances[k]]);
    });
    if (own.length > 0) use(own);
    for (const [state] of own) choices[state] = STOPPED;
  }

  /** Multiplies a range of `vector` by the chance of each state's first decision. */
  weighFirst(range: [number, number], vector: Float64Array): void {
    for (const branch of this.branches.slice(0, 1))
      this.withBranch(branch, range, (own) =>
        own.forEach(([state, chance]) => (vector[state] *= chance)),
      );
  }

  /** Turns a range of `out` from means under the first decisions into means under the policy. */
  follow(range: [number, number], out: Float64Array, sweep: (scratch: Scratch) => void): void {
    const { scratch } = this;
    this.weighFirst(range, out);
    for (const branch of this.branches.slice(1))
      this.withBranch(branch, range, (own) => {
        sweep(scratch);
        for (const [state, chance] of own) out[state] += chance * scratch.vector[state];
      });
  }

  /** Calls `push` for each further branch, with its share of `scale` times a range of `mass`. */
  push(
    range: [number, number],
    mass: Float64Array,
    scale: number,
    push: (scratch: Scratch) => void,
  ): void {
    const { scratch } = this;
    for (const branch of this.branches.slice(1))
      this.withBranch(branch, range, (own) => {
        scratch.vector.fill(0, ...range);
        for (const [state, chance] of own) scratch.vector[state] = scale * chance * mass[state];
        push(scratch);
      });
  }
}
