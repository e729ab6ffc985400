// A fitted value function: a sum of small tables, each interpolated over a few axes.
import type { Formula, Point } from "../../mdp/definition.js";
import type { Program } from "../../mdp/program.js";

/** The sum of some slots, or one of the model's summaries by name. */
export type Coordinate = number[] | string;

export interface Layout {
  coordinates: Coordinate[];
  /** Knots increase. Beyond its end knots an axis is flat. */
  axes: { coordinate: number; knots: number[]; isOrdered: boolean }[];
  /** Each lists its axes, the first changing slowest. */
  tables: number[][];
}

export interface SurfaceData extends Layout {
  /** The tables' entries, one table after another. */
  coefficients: number[];
  level: number;
  /** The least and the greatest value that it was fitted to, which it never passes. */
  range: number[];
}

export const FLAT: SurfaceData = {
  coordinates: [],
  axes: [],
  tables: [],
  coefficients: [],
  level: 0,
  range: [0, 0],
};

export function formulaOf({ equations }: Program, coordinate: Coordinate): Formula {
  if (typeof coordinate === "string")
    return equations.summaries!.find(({ name }) => name === coordinate)!.formula;
  return (x) => {
    let sum = 0;
    for (let k = 0; k < coordinate.length; k++) sum += x[coordinate[k]];
    return sum;
  };
}

export function tableSize({ axes }: Layout, table: number[]): number {
  return table.reduce((size, axis) => size * axes[axis].knots.length, 1);
}

/** It is asked for a value in the innermost loop of a search, so all that it reads is in flat arrays. */
export class Surface {
  /** The entries that `spread` found, and their weights. */
  readonly entries: Int32Array;
  readonly weights: Float64Array;
  private readonly formulas: Formula[];
  private readonly coefficients: Float64Array;
  /** By coordinate, its slot; -1 if it needs its formula. */
  private readonly slots: Int32Array;
  private readonly values: Float64Array;
  /** By axis: its coordinate and its first knot; and where the last point lay, counted from there. */
  private readonly coordinates: Int32Array;
  private readonly firstKnots: Int32Array;
  private readonly knots: Float64Array;
  private readonly cells: Int32Array;
  private readonly shares: Float64Array;
  /** For each table in turn: its first entry, how many axes it has, and each of those with its stride. */
  private readonly code: Int32Array;

  constructor(
    program: Program,
    private readonly data: SurfaceData,
  ) {
    const { coordinates, axes, tables, coefficients } = data;
    this.formulas = coordinates.map((coordinate) => formulaOf(program, coordinate));
    this.slots = Int32Array.from(coordinates, (own) =>
      typeof own !== "string" && own.length === 1 ? own[0] : -1,
    );
    this.values = new Float64Array(coordinates.length);
    this.coordinates = Int32Array.from(axes, ({ coordinate }) => coordinate);
    this.knots = Float64Array.from(axes.flatMap(({ knots }) => knots));
    this.firstKnots = new Int32Array(axes.length + 1);
    axes.forEach(({ knots }, k) => (this.firstKnots[k + 1] = this.firstKnots[k] + knots.length));
    [this.cells, this.shares] = [new Int32Array(axes.length), new Float64Array(axes.length)];
    this.coefficients = Float64Array.from(coefficients);
    const code: number[] = [];
    let [first, corners] = [0, 0];
    for (const table of tables) {
      code.push(
        first,
        table.length,
        ...table.flatMap((axis, k) => [axis, tableSize(data, table.slice(k + 1))]),
      );
      first += tableSize(data, table);
      corners += 2 ** table.length;
    }
    this.code = Int32Array.from(code);
    [this.entries, this.weights] = [new Int32Array(corners), new Float64Array(corners)];
  }

  /** Points come close to one another, so each axis is searched from where the last one lay. */
  private locate(x: Point): void {
    const { slots, values, coordinates, firstKnots, knots, cells, shares } = this;
    for (let k = 0; k < slots.length; k++)
      values[k] = slots[k] >= 0 ? x[slots[k]] : this.formulas[k](x);
    for (let axis = 0; axis < cells.length; axis++) {
      const value = values[coordinates[axis]];
      const first = firstKnots[axis];
      const last = firstKnots[axis + 1] - 1;
      let at = first + cells[axis];
      while (at > first && !(value >= knots[at])) at--;
      while (at < last && value >= knots[at + 1]) at++;
      cells[axis] = at - first;
      shares[axis] =
        at < last && value > knots[at] ? (value - knots[at]) / (knots[at + 1] - knots[at]) : 0;
    }
  }

  /** Finds the entries that the value at a point is made of, in no order, and gives their number. */
  spread(x: Point): number {
    const { entries, weights, cells, shares, code } = this;
    this.locate(x);
    let count = 0;
    for (let at = 0; at < code.length;) {
      const first = count++;
      const end = at + 2 + 2 * code[at + 1];
      let corner = code[at];
      for (let k = at + 2; k < end; k += 2) corner += cells[code[k]] * code[k + 1];
      entries[first] = corner;
      weights[first] = 1;
      for (at += 2; at < end; at += 2) {
        const share = shares[code[at]];
        if (share === 0) continue;
        for (let from = first, before = count; from < before; from++, count++) {
          entries[count] = entries[from] + code[at + 1];
          weights[count] = weights[from] * share;
          weights[from] -= weights[count];
        }
      }
    }
    return count;
  }

  at(x: Point): number {
    const { entries, weights, coefficients } = this;
    const { level, range } = this.data;
    let value = level;
    for (let k = this.spread(x) - 1; k >= 0; k--) value += weights[k] * coefficients[entries[k]];
    return Math.min(Math.max(value, range[0]), range[1]);
  }
}
