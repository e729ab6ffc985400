// How a model's states and actions stand in tables. With stages, namesakes share a column.
import type { Value } from "../../base/values/domain.js";
import type { Column, Program } from "../mdp/program.js";

/** An enclosing stage's action and the state that holds it are one column. */
export function partColumns(program: Program): Column[] {
  return program.columns([...program.states, ...program.actions]);
}

export function visibleColumns(program: Program): Column[] {
  return partColumns(program).filter(({ slots }) => !program.slots[slots[0]].hidden);
}

/** Counts follow from the rest of the records. */
export function recordedColumns(program: Program): Column[] {
  return visibleColumns(program).filter(({ slots }) => !program.slots[slots[0]].counted);
}

export function slotIn(
  program: Program,
  x: ArrayLike<number>,
  { slots }: Column,
): number | undefined {
  for (const slot of slots) if (program.has(x, slot)) return slot;
  return undefined;
}

export function cellOf(program: Program, x: ArrayLike<number>, column: Column): Value | null {
  const slot = slotIn(program, x, column);
  return slot === undefined || Number.isNaN(x[slot])
    ? null
    : program.slots[slot].domain.show(x[slot]);
}

export function cellsOf(
  program: Program,
  x: ArrayLike<number>,
  columns: Column[],
): (Value | null)[] {
  return columns.map((column) => cellOf(program, x, column));
}

/** The heading of a column of ours, kept apart from the model's own names. */
export function freeHeading(wish: string, program: Program): string {
  const { rewards, observations } = program.definition;
  const taken = [...partColumns(program), ...observations].map(({ name }) => name).concat(rewards);
  let heading = wish;
  while (taken.some((name) => name.toLowerCase() === heading)) heading = `.${heading}`;
  return heading;
}
