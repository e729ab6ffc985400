// Rows of probabilities as a model's tables and the `categorical` that reads them. It works through
// all its entries in every row, so among many outcomes each row lists only its own. Long rows, such
// as a return to the start, then stand in a table apart, or they would lengthen all the rest.
import { entriesOf, listOf, type Row } from "../../formats/exchange/process.js";
import { LIMITS } from "../../compiler/model/limits.js";
import type { Entry, NamedSet, Tables } from "./tables.js";

/** Up to this many outcomes, looking at them all in every row costs nothing. */
const FEW_OUTCOMES = 100;

/** An index of a table: its set, and the formula that picks a member. */
export interface Index {
  set: NamedSet;
  by: string;
}

/** A row, with its positions in the indices' sets. */
export type Placed = [at: number[], row: Row];

export interface Distribution {
  name: string;
  /** One outcome, in words. */
  what: string;
  outcomes: NamedSet;
}

/** How long a row may be and still list its outcomes, so that a pass over all rows costs least; 0 for no lists. */
function listLength(count: number, outcomes: number, rows: Placed[]): number {
  const fits = (length: number): boolean => count * length <= LIMITS.parameterElements;
  if (fits(outcomes) && outcomes <= FEW_OUTCOMES) return 0;
  const lengths = rows.map(([, row]) => row.index.length).sort((a, b) => b - a);
  let [best, least] = fits(outcomes) ? [0, count * outcomes] : [1, Infinity];
  lengths.forEach((length, longer) => {
    // A listed outcome is looked up twice, and a second table must earn its place.
    const cost = 2 * (count * length + longer * lengths[0]) * (longer > 0 ? 2 : 1);
    if (cost < least && fits(length)) [best, least] = [length, cost];
  });
  return best;
}

function elementText(param: string, indices: Index[], ...more: string[]): string {
  return `${param}[${[...indices.map(({ by }) => by), ...more].join(", ")}]`;
}

/** Declares which long row applies, if any. Gives the formula for that, and the distribution there. */
function longRows(
  tables: Tables,
  about: Distribution,
  indices: Index[],
  rows: Placed[],
): [string, string] {
  const numbers = new Map<string, number>();
  const distinct: Placed[] = [];
  const entries = rows.map(([at, row]): Entry => {
    const key = `${row.index} ${row.chance}`;
    if (!numbers.has(key)) numbers.set(key, distinct.push([[distinct.length], row]));
    return [at, [numbers.get(key)!]];
  });
  const name = `long_${about.name}`;
  const set = tables.set(
    "LongRow",
    listOf(distinct.length, (k) => k + 1),
  );
  const column = {
    name: `${name}_row`,
    comment: "Which long row applies instead, or 0.",
    otherwise: 0,
  };
  const [param] = tables.table(
    indices.map((index) => index.set),
    [column],
    entries,
  );
  const by = elementText(param, indices);
  return [by, distributionText(tables, { ...about, name }, [{ set, by }], distinct)];
}

/** Declares the tables, and gives the distribution. */
export function distributionText(
  tables: Tables,
  about: Distribution,
  indices: Index[],
  rows: Placed[],
): string {
  const { name, what, outcomes } = about;
  const sets = indices.map(({ set }) => set);
  const count = sets.reduce((product, { members }) => product * members.length, 1);
  const longest = listLength(count, outcomes.members.length, rows);
  const j = tables.bound;
  if (longest === 0) {
    const [param] = tables.table(
      [...sets, outcomes],
      [{ name, comment: `The chance of each ${what}.`, otherwise: 0 }],
      rows.flatMap(([at, row]) =>
        entriesOf(row).map(([to, chance]): Entry => [[...at, to], [chance]]),
      ),
    );
    return `categorical {${j}: ${elementText(param, indices, j)} for ${j} in ${outcomes.name}}`;
  }

  const isLong = ([, row]: Placed): boolean => row.index.length > longest;
  const [long, short] = [rows.filter(isLong), rows.filter((placed) => !isLong(placed))];
  if (short.length === 0) return longRows(tables, about, indices, long)[1];
  const branches = tables.set(
    "Branch",
    listOf(longest, (k) => k + 1),
  );
  const comment = `Each ${what} that is possible, and its chance.`;
  const [outcome, chance] = tables
    .table(
      [...sets, branches],
      [
        { name: `${name}_outcome`, comment, within: outcomes, otherwise: outcomes.members[0] },
        { name: `${name}_chance`, otherwise: 0 },
      ],
      short.flatMap(([at, row]) =>
        entriesOf(row).map(([to, own], k): Entry => [
          [...at, k],
          [outcomes.members[to], own],
        ]),
      ),
      name,
    )
    .map((param) => elementText(param, indices, j));
  const listed = `categorical {${outcome}: ${chance} for ${j} in ${branches.name}}`;
  if (long.length === 0) return listed;
  const [which, apart] = longRows(tables, about, indices, long);
  return `if ${which} == 0 then ${listed} else ${apart}`;
}
