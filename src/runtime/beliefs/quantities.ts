// A step's quantities are its next states, by slot, and then its observations.
import type { EvidenceGroup, Point, Quantity } from "../mdp/definition.js";
import { Fault, notFinite, Refusal, strayValue } from "../mdp/fault.js";
import type { Program, Slot } from "../mdp/program.js";

export interface Group extends EvidenceGroup {
  number: number;
}

export function groupsAt(program: Program, x: Point): Group[] {
  const stage = program.stages.indexOf(program.stageAt(x));
  return program.plan.evidence.flatMap((group, number) =>
    group.stage === stage ? [{ ...group, number }] : [],
  );
}

export function quantityCount({ states, definition }: Program): number {
  return states.length + definition.observations.length;
}

/** Undefined for an observation. */
export function slotOf(program: Program, id: number): Slot | undefined {
  return id < program.states.length ? program.slots[id] : undefined;
}

export function requireLikelihood(
  program: Program,
  { stage }: EvidenceGroup,
  { id, problem }: Quantity,
): void {
  if (!problem) return;
  const name = slotOf(program, id)
    ? `next ${program.slots[id].name}`
    : program.definition.observations[id - program.states.length].name;
  const advice =
    "Write it as `a + b * w` or `~ DIST` with a continuous draw of its own, or make it discrete with `rounded to`.";
  throw new Refusal(
    program,
    { stage, quantity: id },
    "no-likelihood",
    `The likelihood of \`${name}\` cannot be computed, since ${problem}. ${advice}`,
  );
}

export function quantityFault(program: Program, x: Point, id: number, value: number): Fault {
  if (id < program.states.length) return strayValue(program, { kind: "step" }, x, id, value);
  const [code, word] = notFinite(value);
  return new Fault(
    program,
    { kind: "step" },
    x,
    code,
    `The observation \`${program.definition.observations[id - program.states.length].name}\` is ${word}.`,
  );
}
