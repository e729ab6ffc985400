const PLAIN = /^\w[\w.]*$/;
// Leading apostrophes count, so that the reader can always take exactly one off.
const FORMULA = /^['\s]*[=+\-@]/;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?(e[+-]?\d+)?$/;
const NEEDS_QUOTES = /[",;|\t\r\n]|^\s|\s$/;

/** One line of a comma-separated file, with its line break. */
export function csvLine(cells: (string | number | boolean | null)[]): string {
  let line = "";
  for (let column = 0; column < cells.length; column++) {
    line += column === 0 ? csvCell(cells[column]) : `,${csvCell(cells[column])}`;
  }
  return `${line}\n`;
}

function csvCell(cell: string | number | boolean | null): string {
  if (typeof cell === "string") return PLAIN.test(cell) ? cell : csvText(cell);
  if (typeof cell !== "number" || Number.isFinite(cell)) return String(cell ?? "");
  return Number.isNaN(cell) ? "NA" : cell > 0 ? "Inf" : "-Inf";
}

function csvText(text: string): string {
  const inert = FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text;
  return NEEDS_QUOTES.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
