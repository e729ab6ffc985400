// How a stage's decisions are numbered, from the positions of its actions' values. A numbering
// depends only on the sizes of the actions' sets, so copies of a model with other parameters agree.

/** Policies hold twice a decision's number in 32 bits. */
export const MOST_NUMBERS = 2 ** 30;
/** The counts behind a graded numbering take at most this many numbers. */
const LARGEST_TABLE = 2 ** 21;

/**
 * Numbers decisions by their grade, which is the sum of their positions, and within a grade in
 * declared order. A budget or a count allows only low grades, so the decisions that it leaves have
 * small numbers however many combinations there are.
 */
export class GradedNumbers {
  /** `within[k][grade]` counts the settings of the actions from the k-th on that have at most that grade. */
  private readonly within: number[][];

  private constructor(private readonly sizes: number[]) {
    const within = (this.within = [...sizes, 1].map((): number[] => []));
    const highest = sizes.reduce((sum, size) => sum + size - 1, 0);
    for (let grade = 0; grade <= highest; grade++) {
      within[sizes.length].push(1);
      for (let k = sizes.length - 1; k >= 0; k--)
        within[k].push((within[k][grade - 1] ?? 0) + this.countBelow(k, sizes[k], grade));
      if (within[0][grade] <= Number.MAX_SAFE_INTEGER) continue;
      within[0].pop();
      break;
    }
  }

  /** Undefined where the actions are simply the digits of a decision's number. */
  static of(sizes: number[]): GradedNumbers | undefined {
    const combinations = sizes.reduce((product, size) => product * size, 1);
    const cells = sizes.length * sizes.reduce((sum, size) => sum + size, 0);
    return combinations > MOST_NUMBERS && cells <= LARGEST_TABLE
      ? new GradedNumbers(sizes)
      : undefined;
  }

  /** The settings of the actions from the k-th on that have this grade, with the k-th below `position`. */
  private countBelow(k: number, position: number, grade: number): number {
    const later = this.within[k + 1];
    return later[grade] - (position > grade ? 0 : later[grade - position]);
  }

  /** Infinity where the number would not be exact, and NaN if a position is. */
  numberOf(positions: ArrayLike<number>): number {
    const [all] = this.within;
    let grade = 0;
    for (let k = 0; k < this.sizes.length; k++) grade += positions[k];
    if (!(grade < all.length)) return grade * Infinity;
    let number = grade > 0 ? all[grade - 1] : 0;
    for (let k = 0; grade > 0; grade -= positions[k++])
      number += this.countBelow(k, positions[k], grade);
    return number;
  }

  /** The inverse of `numberOf`. */
  writePositions(number: number, positions: Float64Array): void {
    const { sizes, within } = this;
    let grade = 0;
    while (within[0][grade] <= number) grade++;
    let rest = grade > 0 ? number - within[0][grade - 1] : number;
    for (let k = 0; k < sizes.length; k++) {
      let position = 0;
      while (position < grade && this.countBelow(k, position + 1, grade) <= rest) position++;
      rest -= this.countBelow(k, position, grade);
      grade -= position;
      positions[k] = position;
    }
  }
}
