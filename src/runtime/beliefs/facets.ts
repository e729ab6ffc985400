// The simplices of known beliefs that the last few linear programs chose. Each is a facet of the
// bound's lower hull, and so is the best split of every other belief inside it too.

interface Facet {
  rows: number[];
  /** Row by row, it turns a belief into the shares of the vertices. */
  inverse: number[];
}

const MOST_KEPT = 32;
/** With more cases than this, two beliefs seldom lie in one facet. */
export const MOST_FACET_CASES = 6;

/** Of the matrix with these columns, by Gauss and Jordan's elimination; undefined if it is nearly singular. */
function inverseOf(columns: Float64Array[]): number[] | undefined {
  const size = columns.length;
  const rows = columns.map((_, k) => [
    ...columns.map((column) => column[k]),
    ...columns.map((_, j) => Number(j === k)),
  ]);
  for (let k = 0; k < size; k++) {
    let largest = k;
    for (let row = k + 1; row < size; row++)
      if (Math.abs(rows[row][k]) > Math.abs(rows[largest][k])) largest = row;
    const [pivot, own] = [rows[largest][k], rows[largest]];
    if (Math.abs(pivot) < 1e-4) return undefined;
    [rows[largest], rows[k]] = [rows[k], own];
    for (let j = 0; j < 2 * size; j++) own[j] /= pivot;
    for (const other of rows) {
      const factor = other === own ? 0 : other[k];
      for (let j = 0; factor !== 0 && j < 2 * size; j++) other[j] -= factor * own[j];
    }
  }
  return rows.flatMap((row) => row.slice(size));
}

export class Facets {
  private readonly kept: Facet[] = [];
  private last = 0;
  private added = 0;

  /** The vertices are in these rows, and must be as many as the cases. */
  add(rows: number[], beliefs: Float64Array[]): void {
    const inverse = inverseOf(beliefs);
    if (inverse) this.kept[this.added++ % MOST_KEPT] = { rows, inverse };
  }

  /** The rows of a facet that holds the belief, if there is one. It writes their `shares`. */
  around(belief: Float64Array, shares: number[]): number[] | undefined {
    const { kept } = this;
    const size = belief.length;
    for (let tried = 0; tried < kept.length; tried++) {
      const number = (this.last + tried) % kept.length;
      const { rows, inverse } = kept[number];
      let vertex = 0;
      for (; vertex < size; vertex++) {
        let share = 0;
        for (let k = 0; k < size; k++) share += inverse[vertex * size + k] * belief[k];
        if (!(share > 1e-9)) break;
        shares[vertex] = share;
      }
      if (vertex < size) continue;
      this.last = number;
      return rows;
    }
    return undefined;
  }
}
