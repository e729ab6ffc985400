import Papa from "papaparse";
import { checkLimit, failAt, LIMITS } from "./failure.js";
import { HEADER_ROWS, likeliestHeader, type Header, type Request } from "./header.js";
import { isFilled, type Sheet } from "./sheet.js";

// Those that are seldom part of a cell come first, and win ties.
const SEPARATORS = ["\t", ";", ","];
const SEPARATOR_LINE = /^"?sep=(.)"?[\t;,]*$/im;
const FIRST_LINES = new RegExp(`^(?:[^\\n]*\\n?){0,${2 * HEADER_ROWS}}`);

/** Splits text into cells, at the separator under which the requested columns appear. */
export function readDelimited(file: string, content: string, request: Request): Sheet {
  const text = content.replace(/\r\n?/g, "\n");
  const rowCount = occurrences(text, "\n");
  checkLimit(file, rowCount, LIMITS.rows, "rows");
  const start = FIRST_LINES.exec(text)?.[0].slice(0, 1e6) ?? "";
  const declared = SEPARATOR_LINE.exec(start.split("\n", 1)[0]);
  const separator = declared?.[1] ?? chooseSeparator(file, start, request);
  checkLimit(file, rowCount + occurrences(text, separator), LIMITS.cells, "cells");
  const { sheet, badQuoteLine } = split(text.slice(declared?.[0].length), separator);
  if (badQuoteLine !== undefined) {
    const fix = 'Close it at the end of its cell, and write a quotation mark inside a cell as "".';
    failAt(file, badQuoteLine, `A quotation mark on this line is not closed properly. ${fix}`);
  }
  return sheet;
}

function occurrences(text: string, character: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++;
  return count;
}

function chooseSeparator(file: string, start: string, request: Request): string {
  const headerWith = (separator: string): Header | undefined =>
    likeliestHeader([split(start, separator).sheet], request);
  const sheets = [...SEPARATORS, "|"]
    .filter((separator) => separator === "," || start.includes(separator))
    .map((separator) => split(start, separator).sheet)
    .filter((sheet) => !cutsAcrossColumns(likeliestHeader([sheet], request)));
  const usual = likeliestHeader(sheets, request);
  // Spaces part the words of titles and labels too, so they are the last resort.
  const maySplitAtSpaces = !/\.[ct]sv$/i.test(file) || start.startsWith('"');
  const spaced = maySplitAtSpaces && !usual?.matches.size ? headerWith(" ") : undefined;
  if (spaced?.matches.size && !cutsAcrossColumns(spaced)) return " ";
  return usual?.sheet.separator ?? ",";
}

/** Whether a likelier separator lies uncut in the header and the next row: `weight, kg;sow`. */
function cutsAcrossColumns(header: Header | undefined): boolean {
  if (!header) return false;
  const { rows, separator = "" } = header.sheet;
  const rank = SEPARATORS.indexOf(separator);
  const lines = rows.slice(header.row, header.row + 2).map((row) => row.join(""));
  return (rank < 0 ? SEPARATORS : SEPARATORS.slice(0, rank)).some((likelier) =>
    lines.every((line) => line.includes(likelier)),
  );
}

function split(text: string, separator: string): { sheet: Sheet; badQuoteLine?: number } {
  const rows: string[][] = [];
  const lines: number[] = [];
  const startsQuoted: boolean[] = [];
  let badQuoteLine: number | undefined;
  let line = 1;
  let offset = 0;
  Papa.parse<string[]>(text, {
    delimiter: separator,
    newline: "\n",
    step({ data, errors, meta }, parser) {
      const raw = text.slice(offset, meta.cursor);
      const lineCount = occurrences(raw, "\n");
      if (errors.length > 0 || (lineCount > 0 && swallowsRow(data, separator))) {
        badQuoteLine = line;
        return parser.abort();
      }
      if (data.some(isFilled)) {
        const aligned = separator === " " && !raw.includes('"');
        rows.push(aligned ? data.filter((cell) => cell !== "") : data);
        lines.push(line);
        startsQuoted.push(raw.startsWith('"'));
      }
      line += lineCount;
      offset = meta.cursor;
    },
  });
  return { sheet: { rows, lines, separator, startsQuoted }, badQuoteLine };
}

/** Two stray quotation marks, such as ditto marks, make one valid cell of the rows between them. */
function swallowsRow(cells: string[], separator: string): boolean {
  if (cells.length < 2 || separator === " ") return false;
  return cells.some((cell) => {
    const breaks = occurrences(cell, "\n");
    if (breaks === 0 || cell.includes(`${separator} `)) return false;
    return occurrences(cell, separator) === breaks * (cells.length - 1);
  });
}
