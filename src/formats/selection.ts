import { bodyOf, type Body } from "./body.js";
import { isDate, readDays } from "./dates.js";
import { failAt, shown } from "./failure.js";
import type { Header } from "./header.js";
import {
  decimalMarks,
  isPlainNumber,
  readingsOf,
  type DecimalMark,
  type DecimalMarks,
} from "./numbers.js";
import { cellText, MERGED, UNCALCULATED, UNREADABLE, type Cell } from "./sheet.js";
import { computedSummary, namedTotal, subtotal, type Summary } from "./summary.js";
import { isGarbled, SAVE_AS_UTF8 } from "./text.js";

const ERROR_CELL = /^(#[\p{Lu}¡¿][\p{Lu}\d/_. ]+[!?]|#N\/[ABD]|#NV|#I\/T|#{3,}|Err:\d{3})$/u;
const DATE = /^(\d{1,4}([-/.])\d\d?\2\d{1,4}\b|\d\d?[-./] ?\p{L}{3,4}\.?$|\p{L}{3}[-.] ?\d\d$)/u;
const RETYPE_DATE =
  "Spreadsheets turn entries such as 1-2 or 1.5 into dates: format the column as numbers or text, and type the value again.";
const HIDDEN_FAULTS = new Map([
  [
    UNCALCULATED,
    "is a formula that was never calculated. Open the workbook in a spreadsheet program and save it.",
  ],
  [UNREADABLE, "holds no value that can be read. Type it again."],
  [MERGED, "is merged with one above or below. Unmerge them, and give each row its own value."],
]);
const BOOLEANS = new Map([
  ["true", true],
  ["false", false],
  ["yes", true],
  ["no", false],
]);

/** Named columns of a table. Rows count from 0; an optional column that is absent reads as empty. */
export class Selection {
  readonly rowCount: number;
  private readonly body: Body;
  private marks?: DecimalMarks;

  constructor(
    readonly file: string,
    private readonly header: Header,
  ) {
    this.body = bodyOf(file, header);
    this.rowCount = this.body.rows.length;
    this.refuse(namedTotal(this.body));
  }

  /** For a table in which any row would be taken, since no declared set says which belong. */
  refuseSummaryRow(): void {
    const prefersComma = this.header.sheet.separator === ";";
    this.refuse(computedSummary(this.body, prefersComma) ?? subtotal(this.body, prefersComma));
  }

  private refuse(summary: Summary | undefined): void {
    if (!summary) return;
    const { row, label, kind, leads } = summary;
    const advice = leads
      ? "below. Remove it, or rename it"
      : "above. Remove it, or make it the first row";
    this.fail(
      row,
      `This row${label ? `, ${shown(label)},` : ""} looks like a row of ${kind} of those ${advice} if it is a record.`,
    );
  }

  /** Every heading in the file, selected or not. */
  get headings(): string[] {
    return this.header.headings.filter((heading) => heading !== "");
  }

  has(column: string): boolean {
    return this.header.matches.has(column);
  }

  line(row: number): number {
    return this.body.lines[row];
  }

  /** `NA` comes back as it is, since it may be a label. */
  text(row: number, column: string): string {
    const cell = this.cell(row, column);
    const text = cellText(cell);
    if (cell instanceof Date) this.reject(row, column, `is a date. ${RETYPE_DATE}`);
    const fault = HIDDEN_FAULTS.get(text);
    if (fault) this.fail(row, `The cell in column ${shown(column)} ${fault}`);
    if (ERROR_CELL.test(text)) {
      this.reject(row, column, "is a spreadsheet error. Mend the cell, or leave it empty.");
    }
    if (isGarbled(text)) this.reject(row, column, `cannot be read. ${SAVE_AS_UTF8}`);
    return text;
  }

  number(row: number, column: string): number | undefined {
    const value = this.tryNumber(row, column);
    if (value !== undefined) return value;
    const text = this.text(row, column);
    if (isMissing(text)) return undefined;
    const fix = DATE.test(text)
      ? RETYPE_DATE
      : (bracketsFix(text) ?? "Write a number alone, or NA for a missing value.");
    return this.reject(row, column, `is not a number. ${fix}`);
  }

  tryNumber(row: number, column: string): number | undefined {
    const cell = this.cell(row, column);
    if (typeof cell === "number") return cell;
    if (typeof cell !== "string") return undefined;
    if (isPlainNumber(cell)) return Number(cell);
    const text = cellText(cell);
    const readings = readingsOf(text);
    const { ".": withPoint, ",": withComma } = readings;
    if (withPoint === undefined || withComma === undefined || withPoint === withComma) {
      return withPoint ?? withComma;
    }
    const mark = this.decimalMark(column, text);
    if (mark) return readings[mark];
    const [small, large] = [withPoint, withComma].sort((a, b) => Math.abs(a) - Math.abs(b));
    const decimal = text.replace(/[.,]\d{3}/, "$&0");
    const whole = text.replace(/[.,]/, "");
    return this.reject(
      row,
      column,
      `could mean ${small} or ${large}, and the rest of the file does not settle it. Write ${decimal} for the first or ${whole} for the second.`,
    );
  }

  boolean(row: number, column: string): boolean | undefined {
    const text = this.text(row, column);
    if (isMissing(text)) return undefined;
    const word = BOOLEANS.get(text.toLowerCase());
    if (word !== undefined) return word;
    const value = this.tryNumber(row, column);
    if (value === 0 || value === 1) return value === 1;
    return this.reject(
      row,
      column,
      "is neither true nor false. Write true or false, yes or no, or 1 or 0.",
    );
  }

  /** For a cell that is only compared or passed on. A workbook's date is given as in 2020-06-30. */
  asItStands(row: number, column: string): string {
    return cellText(this.cell(row, column));
  }

  hasDates(column: string): boolean {
    const first = this.filledRows(column)[0];
    return first !== undefined && isDate(this.cell(first, column));
  }

  /** By row, the days since 1970; undefined where there is none. */
  days(column: string): (number | undefined)[] {
    const rows = this.filledRows(column);
    const days = readDays(
      rows.map((row) => this.cell(row, column)),
      (at, fault) => this.reject(rows[at], column, fault),
    );
    const byRow = new Array<number | undefined>(this.rowCount);
    rows.forEach((row, at) => (byRow[row] = days[at]));
    return byRow;
  }

  /** The columns that none of these names matches, each with a way to read its cells as they stand. */
  columnsBeside(names: string[]): [heading: string, at: (row: number) => string][] {
    const used = new Set(names.map((name) => this.position(name)));
    return this.header.headings.flatMap((heading, position) =>
      heading === "" || used.has(position)
        ? []
        : [[heading, (row: number) => cellText(this.body.rows[row][position])]],
    );
  }

  private filledRows(column: string): number[] {
    return [...this.body.rows.keys()].filter((row) => !isMissing(this.asItStands(row, column)));
  }

  fail(row: number, message: string): never {
    const { name } = this.header.sheet;
    return failAt(
      this.file,
      this.line(row),
      name === undefined ? message : `Sheet ${shown(name)}: ${message}`,
    );
  }

  private reject(row: number, column: string, fault: string): never {
    return this.fail(
      row,
      `${shown(cellText(this.cell(row, column)))} in column ${shown(column)} ${fault}`,
    );
  }

  private position(column: string): number {
    return this.header.matches.get(column)?.[0] ?? -1;
  }

  private cell(row: number, column: string): Cell {
    return this.body.rows[row][this.position(column)];
  }

  /** The mark that the column shows or, failing that, the file; none where they show both. */
  private decimalMark(column: string, text: string): DecimalMark | undefined {
    this.marks ??= decimalMarks(this.body.rows);
    const own = this.marks.columns[this.position(column)];
    const marks = own.size > 0 ? own : this.marks.all;
    const { separator } = this.header.sheet;
    const pointIsUsual = (separator === "," || separator === " ") && text.includes(".");
    if (pointIsUsual) return marks.has(",") ? undefined : ".";
    // Files with decimal commas often hold times such as 12.30 in other columns.
    if (separator === ";" && text.includes(",") && own.size === 0 && marks.has("."))
      return undefined;
    return marks.size === 1 ? [...marks][0] : undefined;
  }
}

function bracketsFix(text: string): string | undefined {
  const [, inside] = /^\(([\d.,]+)\)$/.exec(text) ?? [];
  return inside && `If the brackets mean a loss, write -${inside}.`;
}

function isMissing(text: string): boolean {
  return text === "" || text === "NA";
}
