import { listed, quoted, suggestion } from "../base/diagnostics/wording.js";
import { failAt, shown } from "./failure.js";
import { folded } from "./header.js";
import { readTable, tableOfRecords, type Selection, type Table } from "./table.js";
import { decodeText } from "./text.js";

export interface Setting {
  name: string;
  value: number | boolean | string | unknown[] | Record<string, unknown>;
  line?: number;
}

/** For each name that a model lets be set, the headings of its index columns. */
export type Layouts = Map<string, string[]>;

const NAME_COLUMNS = ["name", "parameter"];

/** Reads the values of parameters from JSON or a table. `layouts` is asked only where there may be a data frame. */
export async function readSettings(
  bytes: Uint8Array,
  path: string,
  layouts: () => Promise<Layouts>,
): Promise<Setting[]> {
  const isJson = /\.json$/i.test(path) || /^\s*(\[\s*)?\{/.test(decodeText(bytes.subarray(0, 256)));
  const table = isJson
    ? (await import("./json-settings.js")).readJsonSettings(bytes, path)
    : await readTable(bytes, path);
  if (Array.isArray(table))
    return table.some(({ value }) => Array.isArray(value))
      ? withFramesRead(path, table, await layouts())
      : table;
  return tableSettings(table, layouts);
}

export async function tableSettings(
  table: Table,
  layouts: () => Promise<Layouts>,
): Promise<Setting[]> {
  if (NAME_COLUMNS.some((names) => table.has([names, "value"]))) return listedSettings(table);
  const known = await layouts();
  // R writes a named vector as row names and a column `x`.
  const values = ["value", "x"].find((heading) => !known.has(heading) && table.has(["", heading]));
  if (values) return namedValues(table.select(["", values]), "", values);
  return frameSettings(table, known);
}

/** In a JSON object, a data frame may be spread out as its columns, or stand under a parameter's name. */
function withFramesRead(path: string, members: Setting[], layouts: Layouts): Setting[] {
  const indices = new Set([...layouts.values()].flat());
  const keys = members.filter(({ name }) => indices.has(name) && !layouts.has(name));
  const isColumn = (member: Setting): boolean =>
    Array.isArray(member.value) &&
    keys.some((key) => key === member || layouts.get(member.name)?.includes(key.name));
  const read = (records: object[], line = 1): Setting[] =>
    frameSettings(
      tableOfRecords(
        path,
        records,
        records.map(() => line),
      ),
      layouts,
    );
  const others = members.flatMap((member) => {
    const { name, value, line } = member;
    if (isColumn(member)) return [];
    const isFrame =
      Array.isArray(value) && value.every((row) => Object.hasOwn(row as object, name));
    return isFrame && value.length > 0 ? read(value as object[], line) : [member];
  });
  const columns = members.filter(isColumn) as (Setting & { value: unknown[] })[];
  if (columns.length === 0) return others;
  const [first] = columns;
  const uneven = columns.find(({ value }) => value.length !== first.value.length);
  if (uneven)
    failAt(path, uneven.line, `${shown(uneven.name)} and ${shown(first.name)} differ in length.`);
  const records = first.value.map((_, row) =>
    Object.fromEntries(columns.map(({ name, value }) => [name, value[row]])),
  );
  return [...others, ...read(records, first.line)];
}

function listedSettings(table: Table): Setting[] {
  const columns = table.select(["value"], NAME_COLUMNS);
  const names = NAME_COLUMNS.filter((heading) => columns.has(heading));
  if (names.length !== 1)
    failAt(columns.file, undefined, "The table needs one column `name` or `parameter`, not both.");
  return namedValues(columns, names[0], "value");
}

function namedValues(columns: Selection, names: string, values: string): Setting[] {
  const lines = new Map<string, number>();
  return Array.from({ length: columns.rowCount }, (_, row) => {
    const name = columns.text(row, names);
    if (name === "") columns.fail(row, `This row has nothing in column ${shown(names)}.`);
    if (lines.has(name))
      columns.fail(row, `${shown(name)} is given twice: here and on line ${lines.get(name)}.`);
    const line = columns.line(row);
    lines.set(name, line);
    return { name, value: valueAt(columns, row, values, name), line };
  });
}

/** A column for each parameter and each of its indices, as `from` reads them. */
function frameSettings(table: Table, layouts: Layouts): Setting[] {
  const known = [...layouts].flat(2);
  const columns = table.select([], known);
  const given = [...layouts.keys()].filter((name) => columns.has(name));
  const unset = [...layouts.keys()].filter((name) => !columns.has(name));
  const spare = columns.headings.filter((own) => !known.some((k) => folded(k) === folded(own)));
  // A column of numbers with nearly a parameter's name was meant to set it.
  for (const heading of spare) {
    const meant = unset.find((name) => folded(heading.split(/[([,]/)[0]) === folded(name));
    const hint = meant ? ` Did you mean ${quoted(meant)}?` : suggestion(heading, unset);
    if (hint && table.select([heading], known).tryNumber(0, heading) !== undefined)
      failAt(columns.file, undefined, `The column ${shown(heading)} sets nothing.${hint}`);
  }
  if (given.length === 0)
    failAt(
      columns.file,
      undefined,
      `The table needs the columns \`name\` and \`value\`, or a column named after a parameter. Its columns are ${listed(columns.headings.map(shown))}.`,
    );
  return given.flatMap((name) => {
    const indices = layouts.get(name)!;
    const named = indices.length === 1 && !columns.has(indices[0]) && withRowNames(table, name);
    return named ? columnSettings(named, name, [""]) : columnSettings(columns, name, indices);
  });
}

/** R's row names may stand for an index, unless they are numbers, which R gives every data frame. */
function withRowNames(table: Table, parameter: string): Selection | undefined {
  const columns = table.has(["", parameter]) ? table.select(["", parameter]) : undefined;
  return columns && columns.rowCount > 1 && /^\p{L}/u.test(columns.text(0, ""))
    ? columns
    : undefined;
}

function columnSettings(columns: Selection, parameter: string, indices: string[]): Setting[] {
  const absent = indices.filter((index) => !columns.has(index));
  const isWhole = columns.rowCount === 1 && absent.length === indices.length;
  if (absent.length > 0 && !isWhole)
    columns.fail(0, `${quoted(parameter)} needs a column ${listed(absent.map(quoted))} beside it.`);
  const settings = new Map<string, Setting>();
  for (let row = 0; row < columns.rowCount; row++) {
    const keys = isWhole ? [] : indices.map((index) => keyAt(columns, row, index));
    const name = keys.length > 0 ? `${parameter}[${keys.join(",")}]` : parameter;
    const value = valueAt(columns, row, parameter, name);
    // A data frame repeats a value along the indices that it does not have.
    const earlier = settings.get(name);
    if (!earlier) settings.set(name, { name, value, line: columns.line(row) });
    else if (earlier.value !== value)
      columns.fail(row, `${shown(name)} is given twice: here and on line ${earlier.line}.`);
  }
  return [...settings.values()];
}

function keyAt(columns: Selection, row: number, index: string): string {
  const text = columns.text(row, index) || columns.fail(row, `Column ${index} is empty.`);
  if (!/[,%]/.test(text)) return text;
  return String(columns.tryNumber(row, index) ?? `"${text}"`);
}

function valueAt(columns: Selection, row: number, column: string, name: string): Setting["value"] {
  const text = columns.text(row, column);
  if (text === "" || text === "NA")
    columns.fail(row, `${shown(name)} has no value. Give it one, or remove the row.`);
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return columns.tryNumber(row, column) ?? text;
}
