// Records as people keep them: a row for each step, in any order, with gaps and empty cells.
import { type Diagnostic, DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed, quoted, roughCount, suggestion } from "../../base/diagnostics/wording.js";
import type { Selection, Table } from "../../formats/table.js";
import { readingsOf } from "../../runtime/mdp/quantities.js";
import type { Program } from "../../runtime/mdp/program.js";
import { shortNumber } from "../../base/values/domain.js";
import { recordedColumns } from "../../runtime/listing/columns.js";
import { isBlank } from "../../tables/cells.js";

import type { Model } from "../../compiler/model/model.js";
import { type Condition, rowTest, unmetWords } from "../../formats/condition.js";
import { folded } from "../../formats/header.js";
import { RowReader } from "./row-reader.js";
import { LONGEST_GAP, readInto, type Records, type Unit } from "./rows.js";

/** A year and a month, and perhaps a day. */
const DATE_IN_DIGITS = /^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?$/;

export interface RecordOptions {
  /** The headings of the columns that tell animals or sites apart, and that order the rows. */
  by?: string;
  time?: string;
  /** By name in the model, where the file has another heading. */
  headings?: Map<string, string>;
  /** By name in the model, the value to take where the file has none. */
  defaults?: Map<string, string>;
  /** Only the rows that meet all of these are read. */
  where?: Condition[];
  /** Conditions that the caller will test, whose columns the file must have. */
  alsoTested?: Condition[];
  /** Whether, without `by`, each row is an animal of its own. */
  isListOfAnimals?: boolean;
}

function ordered({ rows, name }: Unit, time: string): void {
  rows.sort((a, b) => a.time - b.time || a.line - b.line);
  const whose = name === "" ? "" : ` of ${name}`;
  rows.slice(1).forEach((row, k) => {
    const gap = row.time - rows[k].time;
    const earlier = `${shortNumber(rows[k].time)}, on line ${rows[k].line}`;
    const after = (how: string): string =>
      `In column ${time}, ${shortNumber(row.time)} is ${how} steps after ${earlier}.`;
    if (gap === 0)
      row.fault ??= {
        code: "duplicate",
        message: `This is a second row${whose} with ${time} ${earlier}.`,
      };
    if (Math.abs(gap - Math.round(gap)) > 1e-9)
      row.fault ??= { code: "table", message: after("not a whole number of") };
    if (gap > LONGEST_GAP)
      row.fault ??= {
        code: "limit",
        message: `${after(`more than ${LONGEST_GAP}`)} Is it mistyped?`,
      };
  });
}

/** From 20240131 to 20240201 would pass for 70 steps. */
function refuseDates(cells: Selection, heading: string): void {
  for (let row = 0; row < cells.rowCount; row++)
    if (!DATE_IN_DIGITS.test(cells.text(row, heading))) return;
  cells.fail(
    0,
    `Column ${heading} holds dates such as ${cells.text(0, heading)}, but ${option("time")} counts steps. Add a column that numbers the days, months or years.`,
  );
}

/** A spreadsheet saves the empty cell of a single column as an empty line, and skipping it would lose a step. */
function refuseEmptyLines(cells: Selection): void {
  if (cells.headings.length > 1) return;
  const gapBefore = (row: number): number => cells.line(row) - cells.line(row - 1);
  for (let row = 2; row < cells.rowCount; row++)
    if (gapBefore(row) !== gapBefore(1))
      cells.fail(
        gapBefore(row) > gapBefore(1) ? row : 1,
        "The empty line above this row could be a step that was not recorded. Write NA there if it is, and otherwise remove it.",
      );
}

/** A time column such as "Sow Parity" is also the state that it names, unless that has a column of its own. */
function withTimeAsState(
  table: Table,
  program: Program,
  { time, headings, defaults }: RecordOptions,
): Map<string, string> {
  const words = folded(time ?? "")
    .split(/[^\p{L}\d]+/u)
    .join("_");
  const named = program.states
    .map((slot) => program.slots[slot])
    .filter(({ name, hidden }) => !hidden && `_${words}_`.includes(`_${folded(name)}_`))
    .filter(({ name }) => !headings?.has(name) && !defaults?.has(name) && !table.has([name]));
  return new Map([
    ...(headings ?? []),
    ...(named.length === 1 && table.has([time!]) ? [[named[0].name, time!] as const] : []),
  ]);
}

export function readRecords(
  table: Table,
  { program, model }: { program: Program; model: Model },
  options: RecordOptions,
): Records {
  const { by, time, defaults = new Map<string, string>(), where = [], alsoTested = [] } = options;
  const headings = withTimeAsState(table, program, options);
  if (by === "" || time === "")
    fail("usage", `${option("by")} and ${option("time")} each need a column's heading.`);
  const columns = recordedColumns(program);
  const names = [...columns, ...readingsOf(program)].map(({ name }) => name);
  for (const name of [...headings.keys(), ...defaults.keys()]) {
    if (!names.includes(name))
      fail(
        "usage",
        `\`${name}\` is not a state, action or observation that can be recorded.${suggestion(name, names)}`,
      );
  }
  const headingOf = (name: string): string => headings.get(name) ?? name;
  const [byHeading, timeHeading] = [by, time].map((given) => given && headingOf(given));
  const needed = [byHeading, timeHeading, ...headings.values()].filter((own) => own !== undefined);
  const used = [...needed, ...names.map(headingOf)];
  // One column may be named in several spellings, but a table matches each column to one.
  const spelt = (heading: string): string =>
    used.find((own) => folded(own) === folded(heading)) ?? heading;
  const compared = [...where, ...alsoTested].flat(2);
  for (const comparison of compared) comparison.heading = spelt(comparison.heading);
  const wanted = [...new Set([...needed, ...compared.map(({ heading }) => heading)])];
  const cells = table.select(
    wanted,
    names.map(headingOf).filter((heading) => !wanted.includes(heading)),
  );
  const absent = names.filter((name) => !cells.has(headingOf(name)) && !defaults.has(name));
  const place = { file: cells.file };
  if (absent.length === names.length) {
    const message = `None of the columns is named as the model's ${listed(names.map(quoted))}. Map a heading with ${option("column")}, as in ${option("column", [names.at(-1)!, cells.headings.at(-1)!])}.`;
    throw new DiagnosticError([{ severity: "error", code: "table", message, place }]);
  }

  cells.refuseSummaryRow();
  if (timeHeading) refuseDates(cells, timeHeading);
  else refuseEmptyLines(cells);

  const reader = new RowReader(program, model, cells, headingOf, defaults);
  const tests = where.map((condition) => rowTest(cells, condition));
  const units = new Map<string, Unit>();
  for (let row = 0; row < cells.rowCount; row++) {
    if (!tests.every((holds) => holds(row))) continue;
    const name = byHeading
      ? cells.text(row, byHeading)
      : options.isListOfAnimals
        ? `line ${cells.line(row)}`
        : "";
    if (byHeading && isBlank(cells, row, byHeading))
      cells.fail(row, `Column ${byHeading} is ${name || "empty"}, so this row belongs to nothing.`);
    const unit = units.get(name.toLowerCase()) ?? { name, rows: [] };
    if (unit.name !== name)
      cells.fail(
        row,
        `\`${name}\` and \`${unit.name}\` in column ${byHeading} differ only in letter case. Spell them alike.`,
      );
    units.set(name.toLowerCase(), unit);
    const own = reader.read(row, unit.rows.length);
    if (timeHeading) {
      const empty = `Column ${timeHeading} is empty, so this row has no place in time.`;
      const when = readInto(own, () => cells.number(row, timeHeading) ?? cells.fail(row, empty));
      // A row without a time is at fault already, and only needs some place in the order.
      own.time = Number.isNaN(when) ? (unit.rows.at(-1)?.time ?? 0) : when;
    }
    unit.rows.push(own);
  }
  const unmet = [...where, ...alsoTested].flatMap((condition) => unmetWords(cells, condition));
  if (units.size === 0)
    fail("missing", [`No row of ${cells.file} meets ${option("where")}.`, ...unmet].join(" "));
  const timeSlot = program.states.find(
    (slot) => timeHeading && folded(headingOf(program.slots[slot].name)) === folded(timeHeading),
  );
  const warnings = [...reader.held].map(([name, count]): Diagnostic => ({
    severity: "warning",
    code: "outside-set",
    message: `${roughCount(count)} of the values of \`${name}\` lie beyond the ends of its set, and are held there, as the model holds them.`,
    place,
  }));
  for (const message of unmet)
    warnings.push({ severity: "warning", code: "missing", message, place });
  const records: Records = {
    file: cells.file,
    cells,
    others: cells.columnsBeside(used),
    units: [...units.values()],
    setAside: [],
    timeState: timeSlot === undefined ? undefined : program.slots[timeSlot].name,
    clock: program.definition.stages ? undefined : timeSlot,
    absent,
    warnings,
  };
  if (timeHeading) for (const unit of records.units) ordered(unit, timeHeading);
  return records;
}
