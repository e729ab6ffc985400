// Which two states to show a policy over, and where to hold the others.
import { LumpedSolution } from "../runtime/lumping/solution.js";
import type { Weights } from "../runtime/mdp/belief-space.js";
import type { Point } from "../runtime/mdp/definition.js";
import { isTiedIn, STOPPED } from "../base/values/decision-code.js";
import type { Program, Slot } from "../runtime/mdp/program.js";
import type { Situation } from "../runtime/mdp/situation.js";
import type { Planner } from "../runtime/planning/planner.js";
import type { SolvedModel } from "../runtime/planning/solved-model.js";
import { forEachStart } from "../runtime/mdp/start.js";
import type { StateSpace } from "../runtime/mdp/state-space.js";
import { type Entry, entryAt, storedEntries, takeDecision } from "../runtime/listing/policy.js";

const PROBES = 200;

/** A policy over the visible states. */
export interface Shown {
  program: Program;
  space: StateSpace;
  /** Undefined where there is no such state. Other weights than the first must have been planned for. */
  entryAt(x: Point, weights?: Weights): Entry | undefined;
}

export interface Slice {
  /** On the grid. */
  anchor: Point;
  /** The visible states of its stage, and the two of them to show. */
  states: number[];
  axes: number[];
}

/** A map is for one belief, so these are never its axes. */
export function isBelief({ hidden, counted }: Slot): boolean {
  return hidden || !!counted;
}

export function shownBy(manager: Planner, first: Weights): Shown {
  const { program } = manager;
  const { slots, timeSlot } = program;
  const main = manager.solutionAt({ weights: first });
  const { space } = main;
  return {
    program,
    space,
    entryAt(x, weights = first) {
      const { table } = weights === first ? main : manager.solutionAt({ weights });
      if (table instanceof LumpedSolution) {
        const point = table.mdp.pointOf(x);
        const entry = storedEntries(table.lumped)(table.lumped.space.indexAt(point), x[timeSlot]);
        return { ...entry, code: table.codeAt(x.slice(), point, entry.code) };
      }
      if (table) {
        const state = table.space.indexAt(x);
        return state < 0 ? undefined : storedEntries(table)(state, x[timeSlot]);
      }
      const seen = x.map((value, slot) =>
        isBelief(slots[slot]) ? space.program.slots[slot].domain.at(0) : value,
      );
      const isState = main.continuous
        ? program.equations.exists(x) === 1
        : space.indexAt(seen) >= 0;
      return !isState ? undefined : entryAt(manager, x, weights);
    },
  };
}

/** At most `most` of `size` positions, as evenly as can be from the first to the last. */
export function spread(size: number, most: number): number[] {
  const count = Math.min(size, most);
  return Array.from({ length: count }, (_, k) => k && Math.round((k * (size - 1)) / (count - 1)));
}

export function likeliestStart({ manager: { program }, main }: SolvedModel): Point | undefined {
  if (!program.equations.start || program.plan.beliefs) return program.equations.start && main.x;
  let [likeliest, most] = [main.x, 0];
  forEachStart(
    program,
    (x, probability) => probability > most && ([likeliest, most] = [x.slice(), probability]),
  );
  return likeliest;
}

/** The middle of a stage's states, or what of them the likeliest start has. */
function usualPoint(program: Program, stage: number, start?: Point): Point {
  const x = program.point();
  for (const slot of program.stages[stage].states) {
    const { domain, size, counted } = program.slots[slot];
    if (counted) continue;
    x[slot] =
      start && program.has(start, slot)
        ? start[slot]
        : domain.at(domain.kind === "number" ? size >> 1 : 0);
  }
  if (program.definition.stages) x[0] = stage;
  return x;
}

/** Points spread evenly over some states, the others as at `anchor`. */
function probes({ slots }: Program, anchor: Point, states: number[], count: number): Point[] {
  return Array.from({ length: count }, (_, probe) => {
    const x = anchor.slice();
    states.forEach(
      (slot, k) =>
        (x[slot] = slots[slot].domain.at(
          Math.floor((((probe + 1) * Math.sqrt(2 + k * 1.3)) % 1) * slots[slot].size),
        )),
    );
    return x;
  });
}

/** How many different decisions, ties aside, a rough look along some states finds. */
function variety(shown: Shown, anchor: Point, axes: number[], looks: number): number {
  const points = axes.reduce(
    (found, slot) => {
      const { domain, size } = shown.program.slots[slot];
      return found.flatMap((x) => spread(size, looks).map((k) => x.with(slot, domain.at(k))));
    },
    [anchor],
  );
  const { states, timeSlot } = shown.program;
  const decisions = points
    .flatMap((x) => shown.entryAt(x) ?? [])
    .filter(({ code }) => code !== STOPPED && !isTiedIn(code))
    .map(
      ({ code, decided }) =>
        decided?.slice(states.length, timeSlot).map(Math.fround).join() ?? code,
    );
  return new Set(decisions).size;
}

/** The two states along which the decision changes most, in declared order. */
function busiestAxes(shown: Shown, anchor: Point, states: number[]): number[] {
  const { slots } = shown.program;
  if (states.length <= 2) return states;
  const points = probes(shown.program, anchor, states, Math.ceil(PROBES / states.length));
  const changes = states.map((slot) =>
    points.reduce(
      // A yes-or-no state makes a poor axis, however much it matters.
      (count, x) =>
        count + Math.max(0, variety(shown, x, [slot], 12) - 1) * Math.min(slots[slot].size - 1, 4),
      slots[slot].size / 1e6,
    ),
  );
  return states
    .toSorted((a, b) => changes[states.indexOf(b)] - changes[states.indexOf(a)])
    .slice(0, 2)
    .sort((a, b) => a - b);
}

/** Unless it `isAsked`, a slice with more to show than that through `near` may be taken. */
function sliceNear(shown: Shown, near: Point, isAsked: boolean): Slice {
  const { program } = shown;
  const { slots, timeSlot, definition } = program;
  const states = program
    .stageAt(near)
    .states.slice(definition.stages ? 1 : 0)
    .filter((slot) => !isBelief(slots[slot]));
  let anchor: Point = near.slice();
  for (const slot of states)
    anchor[slot] = slots[slot].domain.at(slots[slot].domain.nearest(near[slot]));
  anchor[timeSlot] = near[timeSlot] < program.horizon ? near[timeSlot] : 0;
  const axes = busiestAxes(shown, anchor, states);
  const held = states.filter((slot) => !axes.includes(slot));
  if (!isAsked && held.length > 0 && variety(shown, anchor, axes, 8) < 2) {
    const tried = [anchor, ...probes(program, anchor, held, 24)];
    const varieties = tried.map((x) => variety(shown, x, axes, 8));
    anchor = tried[varieties.indexOf(Math.max(...varieties))];
  }
  return { anchor, states, axes };
}

/** One for each stage that decides anything, through a situation that was asked about if it has one. */
export function slicesOf(shown: Shown, solved: SolvedModel, asked: Situation[]): Slice[] {
  const { program } = shown;
  const start = likeliestStart(solved);
  const decided = new Map<string, number>();
  return program.stages.flatMap((own, stage) => {
    if (own.actions.length === 0 && program.actions.length > 0) return [];
    const given = asked.find(({ x }) => program.stageAt(x) === own)?.x;
    const x = given ?? usualPoint(program, stage, start);
    // An outer stage's decision is a state of those inside it, which are shown as it leaves them.
    for (const slot of given ? [] : own.states) {
      const { name, domain } = program.slots[slot];
      if (
        program.slots[slot].grid
          ? decided.has(name)
          : domain.contains(decided.get(name) ?? NaN) === 1
      )
        x[slot] = decided.get(name)!;
    }
    const entry = program.definition.stages ? shown.entryAt(x) : undefined;
    if (entry && entry.code !== STOPPED) {
      const best = x.slice();
      takeDecision(program, best, entry);
      for (const slot of own.actions) decided.set(program.slots[slot].name, best[slot]);
    }
    return [sliceNear(shown, x, given !== undefined)];
  });
}
