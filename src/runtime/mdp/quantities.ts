// A step's quantities are its next states, by slot, then its observations, and last its duration.
import { certain } from "../../base/math/discrete.js";
import { withoutRule } from "../../base/math/rules.js";
import type {
  Definition,
  EvidenceGroup,
  EvidencePart,
  EvidenceReader,
  Point,
  Quantity,
} from "./definition.js";
import { Fault, notFinite, Refusal, strayValue } from "./fault.js";
import { durationFault } from "./formulas.js";
import type { Program, Slot } from "./program.js";

export type Group = EvidencePart;

export function groupsAt(program: Program, x: Point): Group[] {
  return groupsIn(program, program.stages.indexOf(program.stageAt(x)));
}

const byStage = new WeakMap<EvidenceGroup[], Group[][]>();

export function groupsIn({ plan: { evidence } }: Program, stage: number): Group[] {
  const known = byStage.get(evidence) ?? byStage.set(evidence, []).get(evidence)!;
  return (known[stage] ??= evidence.flatMap((group, number) =>
    group.stage === stage ? [{ ...group, number }] : [],
  ));
}

export function durationId({ states, definition }: Program): number {
  return states.length + definition.observations.length;
}

/** What is seen of a step besides the states: the observations, and the duration where it is evidence. */
export function readingsOf(program: Program): Definition["observations"] {
  const { observations } = program.definition;
  const isEvidence = program.plan.evidence.some(({ quantities }) =>
    quantities.some(({ id }) => id === durationId(program)),
  );
  return isEvidence ? [...observations, { name: "duration" }] : observations;
}

export function quantityCount(program: Program): number {
  return program.states.length + readingsOf(program).length;
}

/** Undefined for an observation. */
export function slotOf(program: Program, id: number): Slot | undefined {
  return id < program.states.length ? program.slots[id] : undefined;
}

/** Planning must know all that a group can tell. */
export function requireEveryLikelihood(program: Program, group: EvidenceGroup): void {
  for (const quantity of group.quantities) requireLikelihood(program, group, quantity);
  if (group.unread) requireLikelihood(program, group, group.unread);
}

export function requireLikelihood(
  program: Program,
  { stage }: EvidenceGroup,
  { id, problem }: Quantity,
): void {
  if (!problem) return;
  const name = slotOf(program, id)
    ? `next ${program.slots[id].name}`
    : (program.definition.observations[id - program.states.length]?.name ?? "duration");
  const advice =
    "Write it as `a + b * w` or `~ DIST` with a continuous draw of its own, or make it discrete with `rounded to`.";
  throw new Refusal(
    program,
    { stage, quantity: id },
    "no-likelihood",
    `The likelihood of \`${name}\` cannot be computed, since ${problem}. ${advice}`,
  );
}

/** Nothing has been seen of these quantities. Unless something else reads a draw, one outcome stands for all. */
export function unobserved(quantities: Quantity[]): EvidenceReader {
  return {
    observed(given, a, b, quantity) {
      if (!Number.isFinite(a + b)) return certain(NaN);
      const { entangled } = quantities.find(({ id }) => id === quantity)!;
      return entangled ? given : certain(withoutRule(given).sample(0.5));
    },
  };
}

export function quantityFault(program: Program, x: Point, id: number, value: number): Fault {
  if (id < program.states.length) return strayValue(program, { kind: "step" }, x, id, value);
  if (id === durationId(program)) return durationFault(program, x, value);
  const [code, word] = notFinite(value);
  return new Fault(
    program,
    { kind: "step", formula: `observation ${id - program.states.length}` },
    x,
    code,
    `The observation \`${program.definition.observations[id - program.states.length].name}\` is ${word}.`,
  );
}
