// Finds the actions that a `require` ties together, as a budget does. The factored engine can take
// each such group as one action, whose values are the combinations that some state may allow.
import { searchBox } from "../../runtime/mdp/box-search.js";
import type { JointAction } from "../../runtime/mdp/definition.js";
import { type Model, nodesOf, pairsIn, type Step } from "../model/model.js";
import { type Node, reachable } from "../model/node.js";
import { apply, type Operation } from "../../base/math/operations.js";
import { conjunctsOf, type Listing } from "./requirements.js";
import { Slots } from "./slots.js";

/** With fewer pairs of a state and a decision, or more states, the factored engine is not used. */
const [FEWEST_PAIRS, MOST_STATES] = [1e5, 1e10];
/** The operations that counting one group's combinations may take, which is about 0.1 s. */
const MOST_WORK = 4e6;

/** Runs of neighbouring slots, which keeps the decisions in declared order. */
function groupsIn(model: Model, slots: Slots, step: Step): number[][] {
  const first = model.states.length;
  const spans = conjunctsOf(nodesOf(step.requirements))
    .map(({ reads }) => slots.of(reads).filter((slot) => step.actions.includes(slot - first)))
    .filter((read) => read.length > 1)
    .map((read) => ({ from: read[0], to: read.at(-1)! }))
    .sort((a, b) => a.from - b.from);
  const merged: typeof spans = [];
  for (const span of spans) {
    const last = merged.at(-1);
    if (last && span.from <= last.to) last.to = Math.max(last.to, span.to);
    else merged.push(span);
  }
  const isOwn = (slot: number): boolean =>
    model.steps.every((other) => other.actions.includes(slot - first) === (other === step));
  return merged
    .map(({ from, to }) => Array.from({ length: to - from + 1 }, (_, k) => from + k))
    .filter((group) => group.every(isOwn));
}

/** How many combinations the test leaves at the parameters' present values; Infinity if too many to count. */
function countOf(slots: Slots, { uppers }: Listing, test: Node, group: number[]): number {
  const ends = [...uppers].map(([lower, upper]) => ({
    lower,
    upper,
    slot: slots.variables.indexOf(lower.variable!),
  }));
  const [lower, upper] = [0, 1].map(() => new Float64Array(slots.variables.length));
  for (const { slot, lower: node } of ends)
    [lower[slot], upper[slot]] = [node.range.low, node.range.high];
  const values = new Map<Node, unknown>();
  const valueOf = (node: Node): unknown => node.value ?? values.get(node);
  const operations = reachable([test], ({ value }) => value !== undefined).filter(
    ({ op, value }) => value === undefined && op !== "variable",
  );
  const judge = (): number => {
    for (const end of ends) values.set(end.lower, lower[end.slot]).set(end.upper, upper[end.slot]);
    for (const node of operations)
      values.set(node, apply(node.op as Operation, node.args.map(valueOf)));
    return valueOf(test) as number;
  };
  let count = 0;
  const search = {
    slots: group,
    domains: group.map((slot) => slots.variables[slot].domain!),
    test: judge,
    budget: MOST_WORK / (operations.length + 1),
  };
  return searchBox(search, { lower, upper }, () => count++) ? count : Infinity;
}

/** The groups in which `require` rules some combinations out. */
export function jointActionsOf(model: Model, listing: Listing, thorough: boolean): JointAction[] {
  const slots = new Slots(model);
  const sizeOf = (group: number[]): number =>
    group.reduce((count, slot) => count * slots.sizes[slot], 1);
  return model.steps.flatMap((step, stage) => {
    const isFactored = pairsIn(model, step) >= FEWEST_PAIRS && sizeOf(step.states) <= MOST_STATES;
    if (!isFactored && !thorough) return [];
    return groupsIn(model, slots, step)
      .map((group) => ({
        slots: group,
        count: Math.max(2, countOf(slots, listing, listing.tests[stage], group)),
      }))
      .filter(({ slots: group, count }) => count < sizeOf(group));
  });
}
