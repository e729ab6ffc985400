// The ways in which some exchangeable parts can be spread over their local states.
import type { Outcomes } from "../../base/math/distribution.js";
import { recent } from "../context/recent.js";

/** The convolutions that are kept hold at most about this many outcomes, or 32 MB. */
const KEPT_OUTCOMES = 2e6;

/** Some parts, each of which follows the same law independently. */
export interface Following {
  law: Outcomes;
  parts: number;
}

/** How many tallies there are. */
export function tallyCount(parts: number, kinds: number): number {
  let count = 1;
  for (let k = 1; k <= parts; k++) count = (count * (kinds + k - 1)) / k;
  return Math.round(count);
}

/**
 * A tally says how many parts are of each kind. Tallies are numbered by how many are not of the
 * first kind, so that a tally of fewer parts keeps its number when parts of the first kind are added.
 */
export class Tallies {
  readonly size: number;
  /** By tally and then kind. The first kind's count is that among all the parts. */
  private readonly counts: Int32Array;
  /** By kind and tally, the tally with one more part of that kind. */
  private readonly added: Int32Array[];
  /** By the number of parts, how many tallies they have. */
  private readonly sizes: number[];
  /** Between convolutions, all the chances are 0. */
  private readonly scratch: { reached: Int32Array; chances: Float64Array }[];
  private readonly convolved = new Map<string, Outcomes>();

  constructor(
    readonly parts: number,
    readonly kinds: number,
  ) {
    this.sizes = Array.from({ length: parts + 1 }, (_, count) => tallyCount(count, kinds));
    this.size = this.sizes[parts];
    this.counts = new Int32Array(this.size * kinds);
    this.added = Array.from({ length: kinds }, () => new Int32Array(this.sizes[parts - 1]));
    this.scratch = [0, 1].map(() => ({
      reached: new Int32Array(this.size),
      chances: new Float64Array(this.size),
    }));
    this.counts[0] = parts;
    // Each tally is made once, from the one that lacks a part of its last kind.
    const origins = [{ parent: 0, last: 1 }];
    for (let tally = 0; tally < this.sizes[parts - 1]; tally++) {
      const { parent, last } = origins[tally];
      this.added[0][tally] = tally;
      for (let kind = last; kind < kinds; kind++) {
        const made = origins.push({ parent: tally, last: kind }) - 1;
        this.counts.set(this.countsOf(tally), made * kinds);
        this.counts[made * kinds]--;
        this.counts[made * kinds + kind]++;
        this.added[kind][tally] = made;
      }
      for (let kind = 1; kind < last; kind++)
        this.added[kind][tally] = this.added[last][this.added[kind][parent]];
    }
  }

  /** The most multiply-adds in one convolution. */
  get work(): number {
    return this.kinds * this.sizes.reduce((sum, size) => sum + size);
  }

  countsOf(tally: number): Int32Array {
    return this.counts.subarray(tally * this.kinds, (tally + 1) * this.kinds);
  }

  withOneMore(tally: number, kind: number): number {
    return this.added[kind][tally];
  }

  /** The tallies that can come about. Many decisions leave the same laws, as when a mended part is like a new one. */
  after(all: Following[]): Outcomes {
    const byLaw = new Map<string, Following>();
    for (const { law, parts } of all) {
      const text = `${law.values} ${law.probabilities}`;
      byLaw.set(text, { law, parts: parts + (byLaw.get(text)?.parts ?? 0) });
    }
    const sorted = [...byLaw].sort(([a], [b]) => (a < b ? -1 : 1));
    const key = sorted.map(([text, { parts }]) => `${parts} ${text}`).join(";");
    return recent(this.convolved, KEPT_OUTCOMES / this.size, key, () =>
      this.convolve(sorted.flatMap(([, { law, parts }]) => new Array<Outcomes>(parts).fill(law))),
    );
  }

  private convolve(laws: Outcomes[]): Outcomes {
    const uncertain = laws.filter(({ values }) => values.length > 1);
    let [before, after] = this.scratch;
    // Parts that move only to neighbouring kinds reach few of the tallies, so only those are visited.
    let count = 1;
    before.reached[0] = 0;
    before.chances[0] = 1;
    for (const { values, probabilities } of uncertain) {
      const { reached: sources, chances: earlier } = before;
      const { reached, chances } = after;
      let found = 0;
      for (let k = 0; k < values.length; k++) {
        const added = this.added[values[k]];
        const probability = probabilities[k];
        for (let i = 0; i < count; i++) {
          const tally = added[sources[i]];
          const sum = chances[tally];
          chances[tally] = sum + probability * earlier[sources[i]];
          if (sum === 0 && chances[tally] !== 0) reached[found++] = tally;
        }
      }
      for (let i = 0; i < count; i++) earlier[sources[i]] = 0;
      [before, after, count] = [after, before, found];
    }
    const certain = laws.flatMap(({ values }) =>
      values.length === 1 ? this.added[values[0]] : [],
    );
    const result: Outcomes = { values: [], probabilities: [] };
    for (const tally of before.reached.subarray(0, count).sort()) {
      result.values.push(certain.reduce((sum, added) => added[sum], tally));
      result.probabilities.push(before.chances[tally]);
      before.chances[tally] = 0;
    }
    return result;
  }
}
