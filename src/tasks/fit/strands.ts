// Splits the likelihood of records into independent strands, such as a sow's litters and her matings.
// Each has fewer hidden states and fewer distinct steps than the whole, and reads fewer parameters.
import { joined } from "../../compiler/plan/groups.js";
import type { Planned } from "../../compiler/plan/plan.js";
import { readingsAmong } from "../../runtime/beliefs/densities.js";
import type { RecordedTransition } from "../../runtime/beliefs/filter.js";
import type { Strand } from "../../runtime/beliefs/histories.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { type Group, groupsIn } from "../../runtime/mdp/quantities.js";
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

/** Whether something other than hidden states ties the groups of evidence together. */
function areTied(program: Program, histories: History[]): boolean {
  const { plan, definition, slots, timeSlot } = program;
  const isWhole = (from: Point): boolean => {
    for (let slot = 0; slot < timeSlot; slot++)
      if (!slots[slot].hidden && Number.isNaN(from[slot])) return false;
    return true;
  };
  return Boolean(
    definition.stages ||
    definition.counting ||
    plan.beliefs?.inProblem ||
    program.beliefs.cases.hypotheses.length > 1 ||
    !histories.every(({ legs }) =>
      legs.every(({ transition }) => transition && isWhole(transition.from)),
    ),
  );
}

function independent({ slots, states }: Program, { model }: Planned, groups: Group[]): Group[][] {
  // Hidden states that begin with the same draw are tied as if one read the other.
  const bitsOf = (slot: number): bigint =>
    slots[slot]?.hidden ? model.states[slot].bit | (model.start?.[slot].node.reads ?? 0n) : 0n;
  return joined(groups, ({ parents, quantities }) => {
    const moved = quantities.map(({ id }) => id).filter((id) => id < states.length);
    return [...parents, ...moved].reduce((bits, slot) => bits | bitsOf(slot), 0n);
  });
}

/** Whether a history records all that these groups must be given, but for readings that it lacks too. */
function isGiven({ states }: Program, { legs }: History, groups: Group[]): boolean {
  return legs.every(({ transition }) => {
    const { seen, derived } = transition!;
    const isRecorded = (id: number): boolean => !Number.isNaN(seen[id]) && !derived?.includes(id);
    return groups.every(
      ({ given, quantities: [{ id }] }) =>
        given!.every(isRecorded) || (id >= states.length && !isRecorded(id)),
    );
  });
}

/** Passages that are alike in what these groups read and give are one to them. */
function keyFor(program: Program, groups?: Group[]): (transition: RecordedTransition) => string {
  if (!groups) return (transition) => transitionKey(program, transition);
  const read = [
    ...new Set([...program.plan.stopsReads, ...groups.flatMap(({ parents }) => parents)]),
  ];
  const recorded = groups.flatMap(({ quantities, given = [] }) => [
    ...quantities.map(({ id }) => id),
    ...given,
  ]);
  return ({ from, seen }) => {
    let key = "";
    for (const slot of read) key += `${from[slot]},`;
    for (const id of recorded) key += `${seen[id]},`;
    return key;
  };
}

function sharedOf(
  program: Program,
  transitions: RecordedTransition[],
  groups: Group[],
): Strand["shared"] {
  const readings = readingsAmong(program, groups);
  if (readings.length === 0) return undefined;
  const keyOf = keyFor(program, groups);
  const rests = new Map<string, [number, RecordedTransition]>();
  const numbers = transitions.map((transition) => {
    const rest = { ...transition, seen: transition.seen.slice() };
    for (const { quantities } of readings) rest.seen[quantities[0].id] = NaN;
    const key = keyOf(rest);
    if (!rests.has(key)) rests.set(key, [rests.size, rest]);
    return rests.get(key)![0];
  });
  if (2 * rests.size > transitions.length) return undefined;
  return { readings, transitions: [...rests.values()].map(([, rest]) => rest), numbers };
}

function strandOf(program: Program, histories: History[], groups?: Group[]): [Strand, Row[][]] {
  const [firsts, transitions]: [Point[], RecordedTransition[]] = [[], []];
  const roots = new Map<string, Prefix>();
  const numbers = new Map<string, number>();
  const keyOf = keyFor(program, groups);
  // With nothing unseen, a step's likelihood owes nothing to those before it.
  const remembers = groups?.some(({ informative }) => informative) ?? true;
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
    {
      groups,
      transitions,
      firsts,
      depths: Int32Array.from(depths),
      steps: Int32Array.from(steps),
      shared: groups && sharedOf(program, transitions, groups),
    },
    rows,
  ];
}

/** The few histories that lack what a conditional must be given keep their groups whole. */
function splitStrands(
  program: Program,
  planned: Planned,
  histories: History[],
): [Strand, Row[][]][] {
  const whole = groupsIn(program, 0);
  const conditionals = whole.flatMap((group) => group.conditionals ?? group);
  const needy = conditionals.filter(({ given }) => given);
  const [full, lacking]: History[][] = [[], []];
  for (const history of histories)
    (isGiven(program, history, needy) ? full : lacking).push(history);
  const strands = (some: History[], groups: Group[]): [Strand, Row[][]][] =>
    some.length > 0
      ? independent(program, planned, groups).map((own) => strandOf(program, some, own))
      : [];
  return [...strands(full, conditionals), ...strands(lacking, whole)];
}

/** With, for each of their steps in turn, the rows that it stands for. */
export function strandsOf(
  program: Program,
  planned: Planned,
  histories: History[],
): { strands: Strand[]; rows: Row[][] } {
  const made = areTied(program, histories)
    ? [strandOf(program, histories)]
    : splitStrands(program, planned, histories);
  return { strands: made.map(([strand]) => strand), rows: made.flatMap(([, rows]) => rows) };
}
