// One row's cells as values of the model's states, actions and observations.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { Domain, shortNumber } from "../../base/values/domain.js";
import { type HeldEnds, heldEnds } from "../../compiler/held-ends.js";
import type { Model } from "../../compiler/model/model.js";
import { cellCode } from "../../compiler/model/unroll-parameters.js";
import type { Selection } from "../../formats/table.js";
import { recordedColumns, slotIn } from "../../runtime/listing/columns.js";
import type { Column, Program } from "../../runtime/mdp/program.js";
import { readingsOf } from "../../runtime/mdp/quantities.js";
import { isBlank, memberNear } from "../../tables/cells.js";
import { readInto, type Row } from "./rows.js";

const NOT_HELD: HeldEnds = { low: -Infinity, high: Infinity };

export class RowReader {
  /** By name, how many values lay beyond an end at which the model holds them. */
  readonly held = new Map<string, number>();
  private readonly columns: Column[];
  private readonly readings: { name: string; domain?: Domain }[];
  private readonly ends: HeldEnds[];

  constructor(
    private readonly program: Program,
    model: Model,
    private readonly cells: Selection,
    private readonly headingOf: (name: string) => string,
    private readonly defaults: Map<string, string>,
  ) {
    this.columns = recordedColumns(program);
    this.ends = heldEnds(model);
    this.readings = readingsOf(program).map(({ name, domain }) => ({
      name,
      domain: domain && new Domain(domain),
    }));
  }

  /** NaN, with a fault on the row, for a label that the set lacks or text for a number. */
  private value(
    row: Row,
    name: string,
    domain: Domain | undefined,
    { low, high } = NOT_HELD,
  ): number {
    const { cells } = this;
    const heading = this.headingOf(name);
    if (domain?.kind === "label") {
      const code = domain.read(cells.text(row.index, heading));
      return Number.isNaN(code) ? this.refuse(row, heading, domain) : code;
    }
    const value = readInto(row, () => {
      const code = cellCode(cells, row.index, heading, domain);
      if (Number.isFinite(code)) return code;
      return cells.fail(
        row.index,
        `In column ${heading}, ${shortNumber(code)} is not a finite number.`,
      );
    });
    if (Number.isNaN(value)) return NaN;
    const held = Math.min(Math.max(value, low), high);
    if (held === value || domain?.kind === "boolean") return value;
    this.held.set(name, (this.held.get(name) ?? 0) + 1);
    row.notes.push(`${name} ${shortNumber(value)} counts as ${shortNumber(held)}`);
    return held;
  }

  private refuse(row: Row, heading: string, domain: Domain): number {
    const refusal = domain.refusal(this.cells.text(row.index, heading));
    row.fault ??= { code: "table", message: `In column ${heading}, ${refusal}` };
    return NaN;
  }

  private part(row: Row, slot: number): number {
    const { name, domain, grid } = this.program.slots[slot];
    const heading = this.headingOf(name);
    if (isBlank(this.cells, row.index, heading, domain)) {
      const given = this.defaults.get(name);
      const code = given === undefined ? NaN : domain.read(given);
      return given === undefined ||
        (grid ? code >= domain.low && code <= domain.high : domain.contains(code) === 1)
        ? code
        : fail("usage", `For \`${name}\`, ${domain.refusal(given)}`);
    }
    const isState = slot < this.program.states.length;
    const value = this.value(row, name, domain, isState ? this.ends[slot] : undefined);
    if (Number.isNaN(value)) return NaN;
    if (grid) return domain.held(value);
    return memberNear(domain, value) ?? this.refuse(row, heading, domain);
  }

  read(index: number, time: number): Row {
    const { program, cells, readings } = this;
    const x = program.point();
    const observations = new Float64Array(readings.length).fill(NaN);
    const row: Row = { line: cells.line(index), index, time, x, observations, notes: [] };
    for (const slot of program.beliefs.cases.hidden) x[slot] = NaN;
    for (const column of this.columns) {
      const slot = slotIn(program, x, column);
      if (slot !== undefined) x[slot] = this.part(row, slot);
      if (!program.definition.stages || !Number.isNaN(x[0])) continue;
      if (row.fault) return { ...row, x: x.fill(NaN) };
      cells.fail(
        index,
        `This row does not say which stage it is in. Add a column \`stage\`, or give one for all rows with ${option("at", ["stage", program.stages.at(-1)!.name])}.`,
      );
    }
    readings.forEach(({ name, domain }, k) => {
      if (!isBlank(cells, index, this.headingOf(name), domain))
        observations[k] = this.value(row, name, domain, this.ends[program.states.length + k]);
    });
    return row;
  }
}
