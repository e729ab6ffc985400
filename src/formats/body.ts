import { checkLimit, failAt, LIMITS, shown, WORKBOOK_CELLS } from "./failure.js";
import type { Header } from "./header.js";
import { readingsOf } from "./numbers.js";
import { cellText, isFilled, type Cell } from "./sheet.js";

/** The rows below a header, with each cell at the position of its heading. */
export interface Body {
  rows: Cell[][];
  lines: number[];
}

export function bodyOf(file: string, header: Header): Body {
  const { sheet, headings } = header;
  const body = { rows: sheet.rows.slice(header.row + 1), lines: sheet.lines.slice(header.row + 1) };
  if (sheet.isCut) checkLimit(file, Infinity, LIMITS.cells, WORKBOOK_CELLS);
  if (body.rows.length === 0)
    failAt(file, sheet.lines[header.row], "The table has no rows below its header.");
  if (sheet.separator !== undefined) {
    if (hasRowNames(file, header, body)) body.rows = body.rows.map((row) => row.slice(1));
    else if (headings.length === 1 && sheet.separator === ",") body.rows = asOneColumn(body.rows);
    checkWidths(file, header, body);
  }
  checkOneHeader(file, header, body);
  return body;
}

/** R's write.table gives row names no heading, but a decimal comma in each row looks much alike. */
function hasRowNames(file: string, header: Header, { rows, lines }: Body): boolean {
  const { sheet, headings } = header;
  if (rows.some((row) => row.length !== headings.length + 1)) return false;
  const mayBeSplit = sheet.separator === "," && rows.every(hasDigitsAroundComma);
  const lastFilled = rows.filter((row) => isFilled(row.at(-1))).length;
  if (!sheet.startsQuoted?.slice(header.row).every(Boolean)) {
    return countsFromOne(rows) && lastFilled === rows.length && !mayBeSplit;
  }
  const names = new Set(rows.map((row) => cellText(row[0])));
  if (names.size < rows.length) return false;
  if (lastFilled === 0) {
    const doubt = "either row names come first, or an empty cell comes last";
    const fix = "Give that column a heading, or write the file with row.names = FALSE.";
    failAt(file, lines[0], `Every row has one cell more than the header: ${doubt}. ${fix}`);
  }
  return !mayBeSplit || [...names].every((name) => /^\d+$/.test(name));
}

function countsFromOne(rows: Cell[][]): boolean {
  return rows.every((row, index) => row.length > 1 && row[0] === String(index + 1));
}

function hasDigitsAroundComma(row: Cell[]): boolean {
  return /(^|,)\s*[+\-−]?\d+,\d+(e[+-]?\d+|\s?%)?\s*(,|$)/i.test(row.join(","));
}

/** A file of one column has no separator, so the comma of `1,5` belongs to the number. */
function asOneColumn(rows: Cell[][]): Cell[][] {
  const mayBeRowNumbers = rows.length > 2 && countsFromOne(rows);
  if (mayBeRowNumbers) return rows;
  return rows.map((row) => {
    if (row.length === 1) return row;
    const whole = row.join(",");
    const readings = readingsOf(whole.trim());
    return (readings[","] ?? readings["."]) === undefined ? row : [whole];
  });
}

const QUOTE_COMMAS =
  "A decimal comma or a comma in a label can cause this: write 1.5 for 1,5, or put the cell in quotation marks.";
const NAME_COLUMNS =
  "Give every column a heading, and put a cell that holds the separator in quotation marks.";
const FILL_ROW = "Write NA for a missing value, and move notes above the header.";

function checkWidths(file: string, { sheet, headings, matches }: Header, body: Body): void {
  const named = headings.findLastIndex((heading) => heading !== "") + 1;
  const lastUsed = [...matches.values()].reduce((last, [column]) => Math.max(last, column), -1);
  const even = body.rows.every((row) => row.length === body.rows[0].length);
  const commas = sheet.separator === ",";
  const reject = (index: number, advice: string): never => {
    const row = body.rows[index];
    const count = `${row.length} ${row.length === 1 ? "cell" : "cells"}`;
    const text = shown(row.join(sheet.separator));
    return failAt(
      file,
      body.lines[index],
      `The row ${text} has ${count}, but the header has ${named}. ${advice}`,
    );
  };
  body.rows.forEach((row, index) => {
    // An unquoted comma may push an empty cell off the end, so that only the row's length shows it.
    const doubtful = commas && !even;
    const overflows = row.slice(named).some(isFilled);
    if (row.length > headings.length ? doubtful || overflows : doubtful && overflows) {
      reject(index, commas ? QUOTE_COMMAS : NAME_COLUMNS);
    }
    // Between spaces an empty cell leaves no trace, so any of them could be the missing one.
    const needed = sheet.separator === " " ? named : lastUsed + 1;
    if (row.length < needed)
      reject(index, `It has none for column ${shown(headings[needed - 1])}. ${FILL_ROW}`);
  });
}

/** A second header would pass for one more record. */
function checkOneHeader(file: string, { headings, matches }: Header, { rows, lines }: Body): void {
  const used = [...matches.values()].map(([column]) => column);
  const repeat = rows.findIndex((row) =>
    used.every((column) => cellText(row[column]) === headings[column]),
  );
  if (used.length > 0 && repeat >= 0) {
    failAt(
      file,
      lines[repeat],
      "This row repeats the header. Remove it, or keep one table in a file.",
    );
  }
}
