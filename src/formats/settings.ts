import { listed } from "../base/diagnostics/wording.js";
import { failAt, shown } from "./failure.js";
import { readTable, type Selection, type Table } from "./table.js";
import { decodeText } from "./text.js";

export interface Setting {
  name: string;
  value: number | boolean | string | unknown[] | Record<string, unknown>;
  line?: number;
}

/** Reads the values of parameters from a JSON object, or from a table of names and values. */
export async function readSettings(bytes: Uint8Array, path: string): Promise<Setting[]> {
  if (/\.json$/i.test(path) || /^\s*\{/.test(decodeText(bytes.subarray(0, 256)))) {
    const { readJsonSettings } = await import("./json-settings.js");
    return readJsonSettings(bytes, path);
  }
  return tableSettings(await readTable(bytes, path));
}

function tableSettings(table: Table): Setting[] {
  const columns = table.select(["value"], ["name", "parameter"]);
  const names = ["name", "parameter"].filter((heading) => columns.has(heading));
  if (names.length !== 1) {
    const fault = names.length === 0 ? "has neither" : "has both";
    failAt(
      columns.file,
      undefined,
      `The table needs one column \`name\` or \`parameter\`, but ${fault}: its columns are ${listed(columns.headings.map(shown))}.`,
    );
  }
  if (columns.rowCount === 0)
    failAt(columns.file, undefined, "The table has no rows, so it sets nothing.");
  const lines = new Map<string, number>();
  return Array.from({ length: columns.rowCount }, (_, row) => {
    const name = columns.text(row, names[0]);
    if (name === "") columns.fail(row, `This row has nothing in column ${shown(names[0])}.`);
    if (lines.has(name))
      columns.fail(row, `${shown(name)} is given twice: here and on line ${lines.get(name)}.`);
    const line = columns.line(row);
    lines.set(name, line);
    return { name, value: valueAt(columns, row, name), line };
  });
}

function valueAt(columns: Selection, row: number, name: string): Setting["value"] {
  const text = columns.text(row, "value");
  if (text === "" || text === "NA")
    columns.fail(row, `${shown(name)} has no value. Give it one, or remove the row.`);
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return columns.tryNumber(row, "value") ?? text;
}
