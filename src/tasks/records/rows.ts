// What is known of each animal or site, and how one that is unusual is set aside without stopping the herd.
import { type Diagnostic, DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { listed, roughCount } from "../../base/diagnostics/wording.js";
import { folded } from "../../formats/header.js";
import type { Selection } from "../../formats/table.js";
import type { Point } from "../../runtime/mdp/definition.js";

export const LONGEST_GAP = 1000;
/** If more of a herd than this share is unusual, it is the options or the model that are wrong. */
const FEW = 0.2;
/** What follows the fault in a message. A full stop alone would also cut a heading such as "No. born". */
const ADVICE = /(?<=\.) (If|Is it|Mend it|Each visit) [^]*/;

/** NaN is not recorded. */
export interface Row {
  line: number;
  /** Among the table's rows. */
  index: number;
  /** In steps. Without a time column, the rows of a unit follow each other. */
  time: number;
  x: Point;
  observations: Float64Array;
  /** How any of its values differ from the file's. */
  notes: string[];
  /** Why it cannot be read, or the model cannot hold it. */
  fault?: Pick<Diagnostic, "code" | "message">;
}

/** An animal or a site. */
export interface Unit {
  name: string;
  rows: Row[];
}

export interface SetAside {
  unit: Unit;
  line: number;
  reason: string;
}

export interface Records {
  file: string;
  cells: Selection;
  /** The columns that the model does not use. */
  others: [heading: string, at: (index: number) => string][];
  units: Unit[];
  setAside: SetAside[];
  /** The name of the state that the time column is, if it is one; and without stages, its slot. */
  timeState?: string;
  clock?: number;
  /** The model's names that no column has. */
  absent: string[];
  /** The slots of the states that were worked out from the other columns. */
  derived?: number[];
  warnings: Diagnostic[];
}

/** A fault of one unit's records. */
export class RowError extends DiagnosticError {}

export function failAtRow(
  { file }: Pick<Records, "file">,
  { line }: Row,
  code: Diagnostic["code"],
  message: string,
): never {
  throw new RowError([{ severity: "error", code, message, place: { file, line } }]);
}

/** A cell that cannot be read is a fault of its row alone, and gives NaN. */
export function readInto(row: Pick<Row, "fault">, read: () => number): number {
  try {
    return read();
  } catch (thrown) {
    if (!(thrown instanceof DiagnosticError)) throw thrown;
    row.fault ??= thrown.diagnostics[0];
    return NaN;
  }
}

export function othersOf({ others }: Records, { index }: Row): Record<string, string> | undefined {
  if (others.length === 0) return undefined;
  return Object.fromEntries(others.map(([heading, at]) => [heading, at(index)]));
}

/** For a table that passes the unused columns on, after its own. */
export function otherHeadings({ others }: Records, ours: string[]): string[] {
  const taken = new Set(ours.map(folded));
  return others.map(([heading]) =>
    taken.has(folded(heading)) ? `${heading} (as given)` : heading,
  );
}

/** The results of the units that `work` finds no fault in, which are all that the records then keep. */
export function forEachUnit<Result>(
  records: Records,
  work: (unit: Unit, number: number) => Result,
  mostShare = FEW,
): Result[] {
  const { units } = records;
  const most = Math.min(Math.max(1, mostShare * units.length), units.length - 1);
  const faults = new Map<Unit, RowError>();
  const results = units.flatMap((unit, number) => {
    try {
      return [work(unit, number)];
    } catch (thrown) {
      if (!(thrown instanceof RowError)) throw thrown;
      if (faults.set(unit, thrown).size > most) throw faults.values().next().value;
      return [];
    }
  });
  if (faults.size === 0) return results;
  records.units = units.filter((unit) => !faults.has(unit));
  for (const [
    unit,
    {
      diagnostics: [{ message, place }],
    },
  ] of faults)
    records.setAside.push({
      unit,
      line: place!.line!,
      reason: message.replace(ADVICE, ""),
    });
  const [
    {
      diagnostics: [first],
    },
  ] = faults.values();
  const names = listed([...faults.keys()].map(({ name }) => name));
  records.warnings.push({
    ...first,
    severity: "warning",
    message: `${first.message} So ${faults.size === 1 ? `${names} is` : `${roughCount(faults.size)} such are`} set aside${faults.size === 1 ? "" : `: ${names}`}.`,
  });
  return results;
}

export function setAsideUnfit(records: Records, mostShare?: number): void {
  const requireFit = ({ rows }: Unit): void => {
    for (const row of rows)
      if (row.fault) failAtRow(records, row, row.fault.code, row.fault.message);
  };
  forEachUnit(records, requireFit, mostShare);
}
