export type Cell = string | number | boolean | Date | null | undefined;

/** The rows that are not empty, of a text file or of one sheet of a workbook. */
export interface Sheet {
  rows: Cell[][];
  /** The line or sheet row on which each row starts. */
  lines: number[];
  /** Only in a workbook. */
  name?: string;
  /** Whether a workbook's sheet is past the limit, so that only its first rows are here. */
  isCut?: boolean;
  /** Only in a text file. */
  separator?: string;
  /** In a text file, whether each row starts with a quotation mark. */
  startsQuoted?: boolean[];
}

// These stand in a workbook for cells that would otherwise pass for empty ones.
export const UNCALCULATED = "#UNCALCULATED!";
export const MERGED = "#MERGED!";
export const UNREADABLE = "#UNREADABLE!";

const PLAIN = /^[\w.-]*$/;
// The CSV writer puts an apostrophe before text that a spreadsheet would run.
const FORMULA_GUARD = /^'(?=['\s]*[=+\-@])/;
// The CSV parser keeps the quotation marks of `a, "b"`.
const QUOTED_AFTER_SPACE = /^ +"([^"]*)" *$/;
const INVISIBLE = /[\u200b\u200e\u200f\u2060\ufeff]/g;

export function cellText(cell: Cell): string {
  if (cell instanceof Date) return cell.toJSON()?.slice(0, 10) ?? "a date";
  if (typeof cell !== "string") return String(cell ?? "");
  if (PLAIN.test(cell)) return cell;
  return cell
    .replace(QUOTED_AFTER_SPACE, "$1")
    .replace(INVISIBLE, "")
    .replaceAll("\u00a0", " ")
    .replace(FORMULA_GUARD, "")
    .trim()
    .normalize("NFC");
}

export function isFilled(cell: Cell): boolean {
  return cellText(cell) !== "";
}
