// Nested results as flat rows.
import { snakeCase } from "../../base/diagnostics/spelling.js";
import type { Cell, Columns } from "../../runtime/listing/rows.js";

/** The model's own names are headings as they are. Ours are in snake case, and give way to them. */
export type Flat = { heading: string; isOurs: boolean; cell: Cell }[];

/** Fields that hold the model's names: those that stand alone, and those that follow the field's own. */
const SPREAD = ["state", "action", "set", "where"];
const PREFIXED = [
  "from",
  "to",
  "second",
  "against",
  "rewards",
  "held",
  "seen",
  "staying",
  "witness",
];

function isCell(value: unknown): value is Cell {
  return value === null || ["number", "string", "boolean"].includes(typeof value);
}

function fieldOf(key: string, value: unknown, prefix: string, isNamed: boolean): Flat {
  const heading = prefix + (isNamed ? key : snakeCase(key));
  const ours = (own: string, cell: Cell): Flat => [{ heading: own, isOurs: true, cell }];
  if (!isNamed && value === null && [...SPREAD, ...PREFIXED].includes(key)) return [];
  if (isCell(value)) return ours(heading, value);
  // Lists of objects, and beliefs, have tables of their own.
  if (typeof value !== "object" || (key === "beliefs" && !isNamed)) return [];
  if (Array.isArray(value)) {
    if (key === "interval")
      return [...ours(`${prefix}lower`, value[0]), ...ours(`${prefix}upper`, value[1])];
    const isWords = value.length > 0 && value.every((own) => typeof own === "string");
    return isWords ? ours(heading, value.join(", ")) : [];
  }
  const entries = Object.entries(value as Record<string, Cell>);
  if (key === "quantiles")
    return entries.flatMap(([level, cell]) =>
      ours(`${prefix}q${Number((100 * Number(level)).toPrecision(6))}`, cell),
    );
  if (prefix === "" && SPREAD.includes(key))
    return entries.map(([name, cell]) => ({ heading: name, isOurs: false, cell }));
  const hasNames = !isNamed && [...SPREAD, ...PREFIXED].includes(key);
  return entries.flatMap(([name, own]) => fieldOf(name, own, `${heading}_`, hasNames));
}

export function flat(record: object): Flat {
  return Object.entries(record).flatMap(([key, value]) => fieldOf(key, value, "", false));
}

/** A row for each record, and a column for each field that any has. */
export function tableOf(records: object[]): Columns {
  const rows = records.map(flat);
  const taken = new Set(rows.flat().flatMap(({ heading, isOurs }) => (isOurs ? [] : heading)));
  const columns = new Map<string, Cell[]>();
  rows.forEach((row, k) => {
    for (const { heading, isOurs, cell } of row) {
      let free = heading;
      while (isOurs && taken.has(free)) free = `.${free}`;
      if (!columns.has(free)) columns.set(free, new Array<Cell>(rows.length).fill(null));
      columns.get(free)![k] = cell;
    }
  });
  return Object.fromEntries(columns);
}
