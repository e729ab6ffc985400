// Tables of results, by row and by column.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import type { Value } from "../../base/values/domain.js";
import type { ProgressMonitor } from "../context/progress.js";

export type Cell = Value | null;

/** The first row holds the headings. */
export type Rows = Iterable<Cell[]>;

/** A table by its headings. An empty cell is NaN among numbers, and otherwise null. */
export type Columns = Record<string, Float64Array | Cell[]>;

/** At 8 bytes each, these fit in the 2 GB that Node gives its heap on a small machine. */
export const MOST_CELLS = 1.2e8;
const ROWS_BETWEEN_PAUSES = 20_000;

export function requireRoomFor(cells: number): void {
  if (cells > MOST_CELLS)
    fail(
      "too-large",
      `The table has more than the ${roughCount(MOST_CELLS)} cells that are held in memory. Write it to a file instead.`,
    );
}

/** Gathers a column as numbers, until it meets a label or a boolean. */
class Gatherer {
  private numbers = new Float64Array(64);
  private cells?: Cell[];
  private count = 0;

  add(cell: Cell): void {
    if (!this.cells && (typeof cell === "number" || cell === null)) {
      if (this.count === this.numbers.length) {
        const longer = new Float64Array(2 * this.count);
        longer.set(this.numbers);
        this.numbers = longer;
      }
      this.numbers[this.count++] = cell ?? NaN;
      return;
    }
    this.cells ??= Array.from(this.column, (own) => (Number.isNaN(own) ? null : own));
    this.cells.push(cell);
  }

  get column(): Float64Array | Cell[] {
    return this.cells ?? this.numbers.slice(0, this.count);
  }
}

export async function columnsOf(rows: Rows, monitor?: ProgressMonitor): Promise<Columns> {
  let headings: string[] | undefined;
  let gatherers: Gatherer[] = [];
  let count = 0;
  for (const row of rows) {
    if (!headings) {
      headings = row.map(String);
      gatherers = row.map(() => new Gatherer());
      continue;
    }
    for (let k = 0; k < gatherers.length; k++) gatherers[k].add(row[k] ?? null);
    if (++count % ROWS_BETWEEN_PAUSES > 0) continue;
    requireRoomFor(count * row.length);
    await monitor?.proceed(`Listing row ${roughCount(count)}`);
  }
  const columns = new Map<string, Columns[string]>();
  headings?.forEach((heading, k) => {
    // A file may repeat a heading, and an object cannot.
    while (columns.has(heading)) heading = `.${heading}`;
    columns.set(heading, gatherers[k].column);
  });
  return Object.fromEntries(columns);
}

/** An object for each row. */
export function recordsOf(columns: Record<string, ArrayLike<unknown>>): object[] {
  const all = Object.entries(columns);
  const [[first, { length }] = ["", []]] = all;
  const uneven = all.find(([, column]) => column.length !== length);
  if (uneven) fail("usage", `The columns \`${first}\` and \`${uneven[0]}\` differ in length.`);
  return Array.from({ length }, (_, row) =>
    Object.fromEntries(all.map(([heading, column]) => [heading, column[row]])),
  );
}
