// Splits the likelihood of records into independent strands, such as a sow's litters and her matings.
// Each has fewer hidden states and fewer distinct steps than the whole, and reads fewer parameters.
import { joined } from "../../compiler/plan/groups.js";
import type { Planned } from "../../compiler/plan/plan.js";
import type { RecordedTransition } from "../../runtime/beliefs/filter.js";
import type { Strand } from "../../runtime/beliefs/histories.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { type History, transitionKey } from "../records/history.js";
import type { Row } from "../records/rows.js";

/** What some units' records begin with. */
interface Prefix {
  /** As in `Strand.steps`. */
  step: number;
  /** The row at which each of them has come this far. */
  rows: Row[];
  children?: Map<number, Prefix>;
}

/** Undefined where something other than hidden states ties the groups of evidence together. */
function independentGroups(
  program: Program,
  { model }: Planned,
  histories: History[],
): number[][] | undefined {
  const { plan, definition, slots, timeSlot } = program;
  const isWhole = (from: Point): boolean =>
    from.every((value, slot) => slot >= timeSlot || slots[slot].hidden || !Number.isNaN(value));
  const isTied =
    definition.stages ||
    definition.counting ||
    plan.beliefs?.inProblem ||
    program.beliefs.cases.hypotheses.length > 1 ||
    !histories.every(({ legs }) =>
      legs.every(({ transition }) => transition && isWhole(transition.from)),
    );
  if (isTied) return undefined;
  // Hidden states that begin with the same draw are tied as if one read the other.
  const bitsOf = (slot: number): bigint =>
    slots[slot]?.hidden ? model.states[slot].bit | (model.start?.[slot].node.reads ?? 0n) : 0n;
  return joined([...plan.evidence.keys()], (group) => {
    const { parents, quantities } = plan.evidence[group];
    const moved = quantities.map(({ id }) => id).filter((id) => id < program.states.length);
    return [...parents, ...moved].reduce((bits, slot) => bits | bitsOf(slot), 0n);
  });
}

/** Passages that are alike in what these groups read and give are one to them. */
function keyFor(program: Program, groups?: number[]): (transition: RecordedTransition) => string {
  if (!groups) return (transition) => transitionKey(program, transition);
  const { evidence, stopsReads } = program.plan;
  const read = [...new Set([...stopsReads, ...groups.flatMap((group) => evidence[group].parents)])];
  const given = groups.flatMap((group) => evidence[group].quantities.map(({ id }) => id));
  return ({ from, seen }) => {
    let key = "";
    for (const slot of read) key += `${from[slot]},`;
    for (const id of given) key += `${seen[id]},`;
    return key;
  };
}

function strandOf(program: Program, histories: History[], groups?: number[]): [Strand, Row[][]] {
  const [firsts, transitions]: [Point[], RecordedTransition[]] = [[], []];
  const roots = new Map<string, Prefix>();
  const numbers = new Map<string, number>();
  const keyOf = keyFor(program, groups);
  // With nothing unseen, a step's likelihood owes nothing to those before it.
  const remembers = groups?.some((group) => program.plan.evidence[group].informative) ?? true;
  for (const { first, legs } of histories) {
    const firstKey =
      program.plan.beliefs && remembers ? first.subarray(0, program.states.length).join() : "";
    if (!roots.has(firstKey)) roots.set(firstKey, { step: firsts.push(first) - 1, rows: [] });
    let prefix = roots.get(firstKey)!;
    for (const { transition, row } of legs) {
      const key = transition ? keyOf(transition) : "";
      if (transition && !numbers.has(key)) numbers.set(key, transitions.push(transition) - 1);
      const step = transition ? numbers.get(key)! : -1;
      const children = (prefix.children ??= new Map());
      if (!children.has(step)) children.set(step, { step, rows: [] });
      children.get(step)!.rows.push(row);
      if (remembers) prefix = children.get(step)!;
    }
  }
  const [depths, steps]: number[][] = [[], []];
  const rows: Row[][] = [];
  const open = [...roots.values()].reverse().map((prefix) => ({ prefix, depth: 0 }));
  for (let next = open.pop(); next; next = open.pop()) {
    const { prefix, depth } = next;
    depths.push(depth);
    steps.push(prefix.step);
    rows.push(prefix.rows);
    for (const child of [...(prefix.children?.values() ?? [])].reverse())
      open.push({ prefix: child, depth: depth + 1 });
  }
  return [
    { groups, transitions, firsts, depths: Int32Array.from(depths), steps: Int32Array.from(steps) },
    rows,
  ];
}

/** With, for each of their steps in turn, the rows that it stands for. */
export function strandsOf(
  program: Program,
  planned: Planned,
  histories: History[],
): { strands: Strand[]; rows: Row[][] } {
  const split = independentGroups(program, planned, histories) ?? [undefined];
  const made = split.map((groups) => strandOf(program, histories, groups));
  return { strands: made.map(([strand]) => strand), rows: made.flatMap(([, rows]) => rows) };
}
