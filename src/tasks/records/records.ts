// Records as people keep them: a row for each step, in any order, with gaps and empty cells.
import { type Diagnostic, DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed, quoted, roughCount, suggestion } from "../../base/diagnostics/wording.js";
import type { Selection, Table } from "../../formats/table.js";
import { cellCode } from "../../compiler/model/unroll-parameters.js";
import { readingsOf } from "../../runtime/mdp/quantities.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { Domain, shortNumber } from "../../base/values/domain.js";
import { recordedColumns, slotIn } from "../../runtime/listing/columns.js";
import { isBlank, memberIn } from "../../tables/cells.js";

export const LONGEST_GAP = 1000;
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
}

/** NaN is not recorded. */
export interface Row {
  line: number;
  /** In steps. Without a time column, the rows of a unit follow each other. */
  time: number;
  x: Point;
  observations: Float64Array;
}

/** An animal or a site. */
export interface Unit {
  name: string;
  rows: Row[];
}

export interface Records {
  file: string;
  units: Unit[];
  /** The state that the time column is, if it is one. */
  clock?: number;
  /** The model's names that no column has. */
  absent: string[];
  warnings: Diagnostic[];
}

export function failAtRow(
  { file }: Records,
  { line }: Row,
  code: Diagnostic["code"],
  message: string,
): never {
  throw new DiagnosticError([{ severity: "error", code, message, place: { file, line } }]);
}

class Reader {
  /** By state, how many values lay beyond the ends of its grid. */
  readonly held = new Map<string, number>();
  private readonly readings: { name: string; domain?: Domain }[];

  constructor(
    private readonly program: Program,
    private readonly cells: Selection,
    private readonly headingOf: (name: string) => string,
    private readonly defaults: Map<string, string>,
  ) {
    this.readings = readingsOf(program).map(({ name, domain }) => ({
      name,
      domain: domain && new Domain(domain),
    }));
  }

  private part(row: number, slot: number): number {
    const { name, domain, grid } = this.program.slots[slot];
    const heading = this.headingOf(name);
    if (isBlank(this.cells, row, heading, domain)) {
      const given = this.defaults.get(name);
      const code = given === undefined ? NaN : domain.read(given);
      return given === undefined ||
        (grid ? code >= domain.low && code <= domain.high : domain.contains(code) === 1)
        ? code
        : fail("usage", `For \`${name}\`, ${domain.refusal(given)}`);
    }
    if (!grid) return memberIn(this.cells, row, heading, domain);
    const value = this.finite(row, heading, this.cells.number(row, heading)!);
    if (value < domain.low || value > domain.high)
      this.held.set(name, (this.held.get(name) ?? 0) + 1);
    return domain.held(value);
  }

  private finite(row: number, heading: string, value: number): number {
    return Number.isFinite(value)
      ? value
      : this.cells.fail(row, `In column ${heading}, ${shortNumber(value)} is not a finite number.`);
  }

  read(row: number, columns: ReturnType<typeof recordedColumns>): Pick<Row, "x" | "observations"> {
    const { program, cells } = this;
    const x = program.point();
    for (const slot of program.beliefs.cases.hidden) x[slot] = NaN;
    for (const column of columns) {
      const slot = slotIn(program, x, column);
      if (slot !== undefined) x[slot] = this.part(row, slot);
      if (program.definition.stages && Number.isNaN(x[0]))
        cells.fail(
          row,
          `This row does not say which stage it is in. Add a column \`stage\`, or give one for all rows with ${option("at", ["stage", program.stages.at(-1)!.name])}.`,
        );
    }
    const observations = Float64Array.from(this.readings, ({ name, domain }) => {
      const heading = this.headingOf(name);
      return isBlank(cells, row, heading, domain)
        ? NaN
        : this.finite(row, heading, cellCode(cells, row, heading, domain));
    });
    return { x, observations };
  }
}

function ordered(records: Records, { rows, name }: Unit, time: string): void {
  rows.sort((a, b) => a.time - b.time || a.line - b.line);
  const whose = name === "" ? "" : ` of ${name}`;
  rows.slice(1).forEach((row, k) => {
    const gap = row.time - rows[k].time;
    const earlier = `${shortNumber(rows[k].time)}, on line ${rows[k].line}`;
    if (gap === 0)
      failAtRow(records, row, "duplicate", `This is a second row${whose} with ${time} ${earlier}.`);
    if (Math.abs(gap - Math.round(gap)) > 1e-9)
      failAtRow(
        records,
        row,
        "table",
        `In column ${time}, ${shortNumber(row.time)} is not a whole number of steps after ${earlier}.`,
      );
    if (gap > LONGEST_GAP)
      failAtRow(
        records,
        row,
        "limit",
        `In column ${time}, ${shortNumber(row.time)} is more than ${LONGEST_GAP} steps after ${earlier}. Is it mistyped?`,
      );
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

export function readRecords(
  table: Table,
  program: Program,
  { by, time, headings = new Map(), defaults = new Map() }: RecordOptions,
): Records {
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
  const wanted = [...new Set([byHeading, timeHeading, ...headings.values()])].filter(
    (heading) => heading !== undefined,
  );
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

  const reader = new Reader(program, cells, headingOf, defaults);
  const units = new Map<string, Unit>();
  for (let row = 0; row < cells.rowCount; row++) {
    const name = byHeading ? cells.text(row, byHeading) : "";
    if (byHeading && isBlank(cells, row, byHeading))
      cells.fail(row, `Column ${byHeading} is ${name || "empty"}, so this row belongs to nothing.`);
    const unit = units.get(name.toLowerCase()) ?? { name, rows: [] };
    if (unit.name !== name)
      cells.fail(
        row,
        `\`${name}\` and \`${unit.name}\` in column ${byHeading} differ only in letter case. Spell them alike.`,
      );
    units.set(name.toLowerCase(), unit);
    const when = timeHeading
      ? (cells.number(row, timeHeading) ??
        cells.fail(row, `Column ${timeHeading} is empty, so this row has no place in time.`))
      : unit.rows.length;
    unit.rows.push({ line: cells.line(row), time: when, ...reader.read(row, columns) });
  }
  const clock = program.states.find(
    (slot) =>
      !program.definition.stages &&
      headingOf(program.slots[slot].name).toLowerCase() === timeHeading?.toLowerCase(),
  );
  const warnings = [...reader.held].map(([name, count]): Diagnostic => ({
    severity: "warning",
    code: "outside-set",
    message: `${roughCount(count)} of the values of \`${name}\` lie beyond the ends of its grid, and are taken as held there.`,
    place,
  }));
  const records = { file: cells.file, units: [...units.values()], clock, absent, warnings };
  if (timeHeading) for (const unit of records.units) ordered(records, unit, timeHeading);
  return records;
}
