// How a model that is too large is refused: what makes it so, and what could be done.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { callOf } from "../../base/diagnostics/spelling.js";
import { roughCount, roughBytes } from "../../base/diagnostics/wording.js";
import { splitName } from "../../base/values/domain.js";
import { Refusal } from "./fault.js";
import type { Program } from "./program.js";
import { supports } from "./supports.js";

const PETABYTE = 1e15;
const USUAL_ADVICE = "Use coarser grids or fewer variables.";

function searching(program: Program): string {
  return supports(program, "search") === true
    ? ` ${callOf("search")} finds a good policy without solving exactly, and says how far from optimal it is: see docs/search.md.`
    : "";
}

/** "ducks (60^3) × mallards (60^3)", largest first, with the elements of one name together. */
export function describeProduct(program: Program, slots: number[]): string {
  const groups = new Map<string, number[]>();
  for (const { name, size } of slots.map((slot) => program.slots[slot])) {
    groups.set(splitName(name).name, [...(groups.get(splitName(name).name) ?? []), size]);
  }
  const product = (sizes: number[]): number => sizes.reduce((a, b) => a * b);
  const described = (sizes: number[]): string =>
    sizes.length > 1 && sizes.every((size) => size === sizes[0])
      ? `${roughCount(sizes[0])}^${sizes.length}`
      : roughCount(product(sizes));
  return [...groups]
    .sort(([, a], [, b]) => product(b) - product(a))
    .map(([name, sizes]) => `${name} (${described(sizes)})`)
    .join(" × ");
}

/** "1,000 states: n (10^3)", or with one variable only "10 states, the values of n". */
function describeCount(program: Program, slots: number[], what: string): string {
  const count = `${roughCount(program.combinations(slots))} ${what}`;
  if (slots.length === 0) return "one state";
  return slots.length === 1
    ? `${count}, the values of ${program.slots[slots[0]].name}`
    : `${count}: ${describeProduct(program, slots)}`;
}

export function refuse(program: Program, reason: string, advice = USUAL_ADVICE): never {
  const { plan, stages } = program;
  const largest = stages.reduce((a, b) =>
    program.combinations(b.states) > program.combinations(a.states) ? b : a,
  );
  const [states, actions] = [largest.states.slice(largest.name ? 1 : 0), largest.actions];
  const lines = [
    `The model is too large to solve exactly: ${reason}.`,
    `${largest.name ? `The stage ${largest.name}` : "It"} has ${describeCount(program, states, plan.restricted ? "combinations of states" : "states")}.`,
  ];
  if (program.combinations(actions) > 1)
    lines.push(`It has ${describeCount(program, actions, "decisions")}.`);
  const widest = plan.factors.reduce(
    (a, b) =>
      program.combinations(b.parents) * b.entries > program.combinations(a.parents) * a.entries
        ? b
        : a,
    plan.factors[0],
  );
  if (
    widest &&
    program.combinations(widest.parents) * widest.entries > program.combinations(states)
  ) {
    const targets = widest.targets.map((slot) => program.slots[slot].name).join(", ");
    lines.push(
      `Its largest table is that of the next ${targets}, with a row for each of ${describeProduct(program, widest.parents) || "one"}.`,
    );
  }
  lines.push(advice + searching(program));
  return fail("too-large", lines.join("\n"));
}

export function refuseSize(program: Program, bytes: number, memory: number): never {
  return refuse(
    program,
    bytes < PETABYTE
      ? `it needs about ${roughBytes(bytes)} of memory, and ${roughBytes(memory)} can be used`
      : "it needs far more memory than any machine has",
  );
}

/** It is the draws, not the states, that are too many. The compiler's side can say which. */
export class TooManyOutcomes extends Refusal {
  constructor(
    program: Program,
    outcomes: number,
    /** The reward whose mean needs them; absent for the next state. */
    readonly reward?: string,
  ) {
    const behind = reward === undefined ? "the next state" : `the reward \`${reward}\``;
    const message = `The model is too large to solve exactly: the draws behind ${behind} have about ${roughCount(outcomes)} joint outcomes in one step.
Use fewer draws or fewer nodes, or draw a total at once, as with \`binomial\`.${searching(program)}`;
    super(program, "objective", "too-large", message);
  }
}
