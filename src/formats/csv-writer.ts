const PLAIN = /^\w[\w.]*$/;
// Leading apostrophes count, so that the reader can always take exactly one off.
const FORMULA = /^['\s]*[=+\-@]/;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?(e[+-]?\d+)?$/;
const NEEDS_QUOTES = /[",;|\t\r\n]|^\s|\s$/;

type Cell = string | number | boolean | null;

const [COMMA, LINE_BREAK] = [",", "\n"].map((sign) => sign.charCodeAt(0));
/** A column's texts are remembered until it has shown this many. */
const REMEMBERED = 1000;
/** From this many bytes, one call copies them sooner than a loop. */
const LONG_RUN = 48;

/** One line of a comma-separated file, with its line break. */
export function csvLine(cells: Cell[]): string {
  return `${cells.map(csvCell).join(",")}\n`;
}

/** Writes lines as UTF-8. A long table mostly repeats the cell above, whose bytes are then used again. */
export class CsvWriter {
  length = 0;
  private bytes = new Uint8Array(2 ** 12);
  private readonly encoder = new TextEncoder();
  private above: Cell[] = [];
  /** Where each cell of the line above begins, and where that line ends. */
  private readonly starts: number[] = [0];
  private readonly texts: (Map<Cell, string> | null)[] = [];

  private makeRoom(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = new Uint8Array(2 * (this.length + count));
    larger.set(this.bytes);
    this.bytes = larger;
  }

  private repeat(from: number, end: number): void {
    this.makeRoom(end - from);
    const { bytes, length } = this;
    if (end - from >= LONG_RUN) bytes.copyWithin(length, from, end);
    else for (let k = 0; k < end - from; k++) bytes[length + k] = bytes[from + k];
    this.length += end - from;
  }

  private put(cell: Cell, column: number): void {
    if (this.texts[column] === undefined) this.texts[column] = new Map();
    const known = this.texts[column];
    let text = known?.get(cell);
    if (text === undefined) {
      text = csvCell(cell);
      if (known && known.set(cell, text).size > REMEMBERED) this.texts[column] = null;
    }
    this.makeRoom(3 * text.length + 1);
    const { bytes, length } = this;
    let [count, all] = [text.length, 0];
    for (let k = 0; k < count; k++) all |= bytes[length + k] = text.charCodeAt(k);
    if (all > 127) count = this.encoder.encodeInto(text, bytes.subarray(length)).written;
    bytes[length + count] = COMMA;
    this.length += count + 1;
  }

  add(cells: Cell[]): void {
    const { starts } = this;
    const { length } = cells;
    const isAlike = this.above.length === length;
    if (!isAlike) this.above = cells.slice();
    const { above } = this;
    for (let column = 0; column < length;) {
      const from = starts[column];
      const shift = this.length - from;
      while (isAlike && column < length && cells[column] === above[column])
        starts[column++] += shift;
      if (isAlike) this.repeat(from, starts[column]);
      if (column === length) break;
      starts[column] = this.length;
      this.put((above[column] = cells[column]), column++);
    }
    starts[length] = this.length;
    if (length === 0) this.put("", 0);
    this.bytes[this.length - 1] = LINE_BREAK;
  }

  /** The lines since it was last asked. */
  take(): Uint8Array {
    const taken = this.bytes.slice(0, this.length);
    [this.length, this.above] = [0, []];
    return taken;
  }
}

function csvCell(cell: Cell): string {
  if (typeof cell === "string") return PLAIN.test(cell) ? cell : csvText(cell);
  if (typeof cell !== "number" || Number.isInteger(cell)) return String(cell ?? "");
  // `String` gives the same text, but V8 keeps it where only a full collection frees it.
  if (Number.isFinite(cell)) return JSON.stringify(cell);
  return Number.isNaN(cell) ? "NA" : cell > 0 ? "Inf" : "-Inf";
}

function csvText(text: string): string {
  const inert = FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text;
  return NEEDS_QUOTES.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
