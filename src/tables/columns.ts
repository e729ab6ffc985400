// How a model's states and actions stand in tables. With stages, namesakes share a column.
import type { Selection } from "../formats/table.js";
import { cellCode } from "../compiler/model/unroll-parameters.js";
import type { Column, Program } from "../runtime/mdp/program.js";
import type { Domain, Value } from "../base/values/domain.js";

/** An enclosing stage's action and the state that holds it are one column. */
export function partColumns(program: Program): Column[] {
  return program.columns([...program.states, ...program.actions]);
}

export function visibleColumns(program: Program): Column[] {
  return partColumns(program).filter(({ slots }) => !program.slots[slots[0]].hidden);
}

export function slotIn(
  program: Program,
  x: ArrayLike<number>,
  { slots }: Column,
): number | undefined {
  return slots.find((slot) => program.has(x, slot));
}

export function cellsOf(
  program: Program,
  x: ArrayLike<number>,
  columns: Column[],
): (Value | null)[] {
  return columns.map((column) => {
    const slot = slotIn(program, x, column);
    return slot === undefined || Number.isNaN(x[slot])
      ? null
      : program.slots[slot].domain.show(x[slot]);
  });
}

/** The heading of a column of ours, kept apart from the model's own names. */
export function freeHeading(wish: string, program: Program): string {
  const { rewards, observations } = program.definition;
  const taken = [...partColumns(program), ...observations].map(({ name }) => name).concat(rewards);
  let heading = wish;
  while (taken.some((name) => name.toLowerCase() === heading)) heading = `.${heading}`;
  return heading;
}

export function isBlank(cells: Selection, row: number, column: string, domain?: Domain): boolean {
  const text = cells.text(row, column);
  return text === "" || (text === "NA" && !(domain && domain.read(text) >= 0));
}

/** A spreadsheet saves 1/3 with as many digits as it shows, so a member may have lost its last ones. */
export function memberIn(cells: Selection, row: number, column: string, domain: Domain): number {
  const code = cellCode(cells, row, column, domain);
  const nearest = domain.valueAt(domain.nearest(code));
  if (
    Math.abs(nearest - code) <= (domain.whole ? 0 : 1e-6 * Math.abs(nearest)) ||
    domain.contains(code) === 1
  )
    return nearest;
  return cells.fail(row, `In column ${column}, ${domain.refusal(cells.text(row, column))}`);
}
