import type { Distribution } from "./distribution.js";

/**
 * Lists the joint outcomes of the draws that some code makes, by running the code once for each. A
 * draw's distribution may depend on the draws before it, so the outcomes form a tree, gone through depth first.
 */
export class JointOutcomes {
  /** The probability of the draws of this run so far. */
  probability = 1;
  /** For each draw in order: the position of its present outcome, and how many it has. */
  private readonly positions: number[] = [];
  private readonly counts: number[] = [];
  private drawn = 0;

  draw(distribution: Distribution): number {
    const { values, probabilities } = distribution.outcomes();
    const position = (this.positions[this.drawn] ??= 0);
    this.counts[this.drawn++] = values.length;
    this.probability *= probabilities[position];
    return values[position];
  }

  /** Moves on to the next joint outcome and says so, or else goes back to the first. */
  advance(): boolean {
    const { positions, counts, drawn } = this;
    this.drawn = 0;
    this.probability = 1;
    for (let k = drawn - 1; k >= 0; k--) {
      if (++positions[k] < counts[k]) return true;
      positions[k] = 0;
    }
    return false;
  }

  restart(): void {
    this.positions.fill(0);
    this.drawn = 0;
    this.probability = 1;
  }
}
