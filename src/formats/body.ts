import { failAt, shown } from "./failure.js";
import type { Header } from "./header.js";
import { readingsOf } from "./numbers.js";
import { cellText, isFilled, type Cell } from "./sheet.js";

/** The rows below a header, with each cell at the position of its heading. */
export interface Body {
  rows: Cell[][];
  lines: number[];
}

export function bodyOf(file: string, header: Header): Body {
  const lines = header.sheet.lines.slice(header.row + 1);
  let rows = header.sheet.rows.slice(header.row + 1);
  if (header.sheet.separator !== undefined) {
    if (hasRowNames(header, rows)) rows = rows.map((row) => row.slice(1));
    else if (header.headings.length === 1 && header.sheet.separator === ",")
      rows = rows.map(rejoined);
    checkWidths(file, header, { rows, lines });
  }
  checkAllAreRecords(file, header, { rows, lines });
  return { rows, lines };
}

/** R's write.table gives row names no heading, but a decimal comma in each row looks much alike. */
function hasRowNames({ sheet, row: top, headings }: Header, rows: Cell[][]): boolean {
  const width = headings.length + 1;
  if (!rows.every((row) => row.length === width)) return false;
  const names = rows.map((row) => cellText(row[0]));
  const mayBeSplit = sheet.separator === "," && rows.every(hasDigitsAroundComma);
  const lastFilled = rows.filter((row) => isFilled(row[width - 1])).length;
  if (sheet.startsQuoted?.slice(top).every(Boolean)) {
    const numbered = names.every((name) => /^\d+$/.test(name));
    return lastFilled > 0 && new Set(names).size === rows.length && (numbered || !mayBeSplit);
  }
  const counted = names.every((name, row) => name === String(row + 1));
  return counted && lastFilled === rows.length && !mayBeSplit;
}

function hasDigitsAroundComma(row: Cell[]): boolean {
  return /(^|,)\s*[+\-−]?\d+,\d+(e[+-]?\d+|\s?%)?\s*(,|$)/i.test(row.join(","));
}

/** A file of one column has no separator, so the comma of `1,5` belongs to the number. */
function rejoined(row: Cell[]): Cell[] {
  if (row.length === 1) return row;
  const whole = row.join(",");
  const readings = readingsOf(whole.trim());
  return (readings[","] ?? readings["."]) === undefined ? row : [whole];
}

function checkWidths(file: string, { sheet, headings, matches }: Header, body: Body): void {
  const named = headings.findLastIndex((heading) => heading !== "") + 1;
  const lastUsed = [...matches.values()].reduce((last, [column]) => Math.max(last, column), -1);
  const even = body.rows.every((row) => row.length === body.rows[0].length);
  const commas = sheet.separator === ",";
  body.rows.forEach((row, index) => {
    // An unquoted comma may push an empty cell off the end, so that only the row's length shows it.
    const tooLong =
      row.length > headings.length
        ? (commas && !even) || row.slice(named).some(isFilled)
        : commas && !even && row.slice(named).some(isFilled);
    const tooShort = row.length <= lastUsed || (sheet.separator === " " && row.length < named);
    if (!tooLong && !tooShort) return;
    const count = `${row.length} ${row.length === 1 ? "cell" : "cells"}`;
    const cause = tooShort
      ? `It has none for column ${shown(headings[Math.max(row.length, lastUsed)])}. Write NA for a missing value, and move notes above the header.`
      : commas
        ? "A decimal comma or a comma in a label can cause this: write 1.5 for 1,5, or put the cell in quotation marks."
        : "Give every column a heading, and put a cell that holds the separator in quotation marks.";
    const text = shown(row.join(sheet.separator));
    failAt(
      file,
      body.lines[index],
      `The row ${text} has ${count}, but the header has ${named}. ${cause}`,
    );
  });
}

const TOTAL = /^(Grand [Tt]otal|Totals?|TOTALS?|Sum|SUM):?$/;

/** A second header or a row of totals would pass for one more record. */
function checkAllAreRecords(
  file: string,
  { headings, matches }: Header,
  { rows, lines }: Body,
): void {
  const used = [...matches.values()].map(([column]) => column);
  const telling = used.length > 1 ? used : [...headings.keys()];
  const repeat = rows.findIndex((row) =>
    telling.every((column) => cellText(row[column]) === headings[column]),
  );
  if (repeat >= 0) {
    failAt(
      file,
      lines[repeat],
      "This row repeats the header. Remove it, or keep one table in a file.",
    );
  }
  const last = rows.at(-1) ?? [];
  const column = last.findIndex(isFilled);
  const label = cellText(last[column]);
  if (TOTAL.test(label) && rows.find((row) => cellText(row[column]) === label) === last) {
    failAt(
      file,
      lines.at(-1),
      `The last row, ${shown(label)}, looks like a row of totals. Remove it, or move it up if it is a record.`,
    );
  }
}
