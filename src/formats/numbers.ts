import { cellText, type Cell } from "./sheet.js";

export type DecimalMark = "." | ",";

/** What a cell means under each decimal mark; `1,234` has two meanings, and `1,5` has one. */
export type Readings = Record<DecimalMark, number | undefined>;

const PARTS = /^([+\-−–]?)\s?([\d.,][\d.,'’\s]*?)(?:[eE]([+\-−]?\d{1,4}))?(\s?%)?$/;
const INFINITE = /^([+\-−–]?)(?:inf|infinity|∞)$/i;
const DIGITS: Record<DecimalMark, RegExp> = {
  ".": /^(?=\.?\d)(\d*|[1-9]\d{0,2}([,'’\p{Zs}])\d{3}(?:\2\d{3})*)(?:\.(\d*))?$/u,
  ",": /^(?=,?\d)(\d*|[1-9]\d{0,2}([.'’\p{Zs}])\d{3}(?:\2\d{3})*)(?:,(\d+))?$/u,
};
const MACHINE_WRITTEN = /^-?\d+(?:\.\d+)?(?:e[+-]?\d\d?)?$/;
const MAYBE_THOUSANDS = /^-?[1-9]\d{0,2}\.\d{3}$/;

/** Whether `Number` reads the text rightly, whatever the rest of the file holds. */
export function isPlainNumber(text: string): boolean {
  return text.length < 100 && MACHINE_WRITTEN.test(text) && !MAYBE_THOUSANDS.test(text);
}

export function readingsOf(text: string): Readings {
  return { ".": readWith(".", text), ",": readWith(",", text) };
}

function readWith(mark: DecimalMark, text: string): number | undefined {
  const parts = PARTS.exec(text);
  const sign = (parts ?? INFINITE.exec(text))?.[1];
  if (sign === undefined) return undefined;
  const factor = sign === "" || sign === "+" ? 1 : -1;
  if (!parts) return factor * Infinity;
  const [, , mantissa, exponent, percent] = parts;
  const [, whole, grouping, fraction = ""] = DIGITS[mark].exec(mantissa) ?? [];
  if (whole === undefined || (grouping && exponent)) return undefined;
  // Moving the exponent gives the float nearest to 0.07 for 7%, which dividing may miss.
  const power = Number(exponent?.replace("−", "-") ?? 0) - (percent ? 2 : 0);
  const size = Number(`${whole.replace(/\D/g, "")}.${fraction}e${power}`);
  return Number.isFinite(size) ? factor * size : undefined;
}

/** The decimal marks shown by cells that have only one meaning. */
export interface DecimalMarks {
  columns: Set<DecimalMark>[];
  all: Set<DecimalMark>;
}

export function decimalMarks(rows: Cell[][]): DecimalMarks {
  const columns: Set<DecimalMark>[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => {
      const marks = (columns[column] ??= new Set());
      if (typeof cell !== "string") return;
      if (!cell.includes(",") && (!cell.includes(".") || marks.has("."))) return;
      const readings = readingsOf(cellText(cell));
      if (readings["."] === undefined && readings[","] !== undefined) marks.add(",");
      if (readings[","] === undefined && readings["."] !== undefined) marks.add(".");
    });
  }
  return { columns, all: new Set(columns.flatMap((marks) => [...marks])) };
}
