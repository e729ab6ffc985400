const PLAIN = /^\w[\w.]*$/;
// Leading apostrophes count, so that the reader can always take exactly one off.
const FORMULA = /^['\s]*[=+\-@]/;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?(e[+-]?\d+)?$/;
const NEEDS_QUOTES = /[",;|\t\r\n]|^\s|\s$/;

type Cell = string | number | boolean | null;

/** One line of a comma-separated file, with its line break. */
export function csvLine(cells: Cell[]): string {
  return csvLines([cells]);
}

/** A long table mostly repeats the cell above, whose text is then used again. */
export function csvLines(rows: Cell[][]): string {
  const texts: string[] = [];
  let above: Cell[] = [];
  const lines = rows.map((cells) => {
    texts.length = cells.length;
    for (let k = 0; k < cells.length; k++)
      if (cells[k] !== above[k] || k >= above.length) texts[k] = csvCell(cells[k]);
    above = cells;
    return texts.join(",");
  });
  return lines.map((line) => `${line}\n`).join("");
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
