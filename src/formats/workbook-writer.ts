// A table as a workbook, with numbers and dates as such so that it sorts and filters. No cell is a formula.
import writeExcelFile from "write-excel-file/universal";
import { readDays } from "./dates.js";

type Cell = string | number | boolean | null;

/** A longer one, or one with a leading zero, is an ear tag and would lose digits. */
const SAFE_NUMBER = /^-?(0|[1-9]\d{0,10})(\.\d+)?$/;
const WIDTH = { least: 10, most: 50 };

class NotDates extends Error {}

/** A column of text is given the type that all its cells have. */
function typed(column: Cell[]): (Cell | Date)[] {
  const texts = column.filter((cell) => typeof cell === "string" && cell !== "") as string[];
  const converted = (convert: () => number | Date): (Cell | Date)[] =>
    column.map((cell) => (cell === "" ? null : typeof cell === "string" ? convert() : cell));
  const left = texts.values();
  if (texts.every((text) => SAFE_NUMBER.test(text)))
    return converted(() => Number(left.next().value));
  try {
    const days = readDays(texts, () => {
      throw new NotDates();
    }).values();
    return converted(() => new Date(days.next().value! * 86_400_000));
  } catch (thrown) {
    if (thrown instanceof NotDates) return column;
    throw thrown;
  }
}

export async function workbookOf([headings, ...rows]: Cell[][]): Promise<Uint8Array> {
  const columns = headings.map((_, k) => typed(rows.map((row) => row[k])));
  const widthOf = (k: number): number =>
    rows.reduce(
      (most, row) => Math.max(most, typeof row[k] === "string" ? row[k].length : 0),
      Math.max(WIDTH.least, String(headings[k]).length),
    );
  const blob = await writeExcelFile(
    [
      headings.map((heading) => ({ value: String(heading), fontWeight: "bold" as const })),
      ...rows.map((_, row) => columns.map((column) => column[row])),
    ],
    {
      stickyRowsCount: 1,
      dateFormat: "yyyy-mm-dd",
      columns: headings.map((_, k) => ({ width: Math.min(widthOf(k) + 2, WIDTH.most) })),
    },
  ).toBlob();
  return new Uint8Array(await blob.arrayBuffer());
}
