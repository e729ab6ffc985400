// A model as discretised, with every state and decision listed.
import { fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { roughCount, roughBytes } from "../../base/diagnostics/wording.js";
import {
  type Choice,
  type Goal,
  LIMITS,
  type Members,
  type Process,
  type Row,
  rowOf,
} from "../../formats/exchange/process.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { Dynamics } from "../../runtime/mdp/dynamics.js";
import {
  forEachDecision,
  meanDivisor,
  meanReward,
  stopAt,
  terminalReward,
} from "../../runtime/mdp/formulas.js";
import type { Program } from "../../runtime/mdp/program.js";
import { forEachStart } from "../../runtime/mdp/start.js";
import type { StateSpace } from "../../runtime/mdp/state-space.js";
import { shortNumber } from "../../base/values/domain.js";

export function cannot(reason: string): never {
  return fail("not-exportable", reason);
}

/** Refuses sparse rows that are past a limit. */
export function requireRoom(states: number, pairs: number, entries: number): void {
  const counts = [
    [states, LIMITS.members, "states"],
    [pairs, LIMITS.pairs, "pairs of a state and a decision"],
    [entries, LIMITS.exported, "probabilities"],
  ] as const;
  const past = counts.find(([count, limit]) => count > limit);
  if (!past) return;
  fail(
    "too-large",
    `The model is too large to export: it has about ${roughCount(past[0])} ${past[2]}, and the limit is ${roughCount(past[1])}. Even as a sparse matrix it would take about ${roughBytes(12 * entries)}. Use coarser grids or fewer variables.`,
  );
}

/** The key from numbers to states or decisions. */
export class Key implements Members {
  count = 0;
  readonly names: string[] = [];
  readonly variables = new Map<string, number[]>();

  constructor(private readonly program: Program) {}

  /** As `--at` spells it, or for a single label just that. */
  static nameFor(shown: Witness): string {
    const parts = Object.entries(shown);
    if (parts.length === 1 && typeof parts[0][1] === "string") return parts[0][1];
    const text = (value: Witness[string]): unknown =>
      typeof value === "number" ? shortNumber(value) : value;
    return parts.map(([name, value]) => `${name}=${text(value)}`).join(",") || "none";
  }

  add(x: Point, slots: number[], more: Witness = {}): number {
    const { program } = this;
    for (const slot of slots.filter((own) => program.has(x, own))) {
      const { name, domain } = program.slots[slot];
      if (!this.variables.has(name)) this.variables.set(name, []);
      this.variables.get(name)![this.count] =
        domain.kind === "label" ? domain.position(x[slot]) : x[slot];
    }
    this.names.push(Key.nameFor({ ...program.show(x, slots), ...more }));
    return this.count++;
  }
}

/** A file names every possible decision, unless there are more combinations than this to try. */
const MOST_TRIED = 2 ** 20;

/** The decisions that some state of the point's stage may allow, in declared order. */
function decisionsMet(space: StateSpace, point: Point): number[] {
  const { program } = space;
  const { plan, timeSlot, slots } = program;
  const times = plan.allowsReads.includes(timeSlot) ? slots[timeSlot].size : 1;
  const { actions } = program.stageAt(point);
  const x = program.point();
  const met = new Set<number>();
  for (let state = 0; state < space.size; state++) {
    space.assign(x, state);
    if (program.stageAt(x) !== program.stageAt(point)) continue;
    for (x[timeSlot] = 0; x[timeSlot] < times; x[timeSlot]++)
      for (const decision of program.decisionsAt(x)) met.add(decision);
  }
  const placeOf = (decision: number): number => {
    program.decisionsIn(point).assign(point, decision);
    return program.combinationAt(point, actions);
  };
  return [...met].sort((a, b) => placeOf(a) - placeOf(b));
}

/** Decisions of several stages that read alike are one. `numberAt` takes a point at which one is made. */
export function decisionsOf(
  program: Program,
  space: StateSpace,
): {
  actions: Key;
  numberAt(x: Point, decision: number): number;
} {
  const actions = new Key(program);
  const byName = new Map<string, number>();
  const byStage = program.stages.map(({ actions: slots }, stage) => {
    const x = program.point();
    if (program.stages.length > 1) x[0] = stage;
    const numbered = (decision: number): [number, number] => {
      // A decision is named as it is listed, and not as one state's ends hold it.
      program.decisionsIn(x).assign(x, decision);
      const name = JSON.stringify(program.show(x, slots));
      if (!byName.has(name)) byName.set(name, actions.add(x, slots));
      return [decision, byName.get(name)!];
    };
    const isFew = program.combinations(slots) <= MOST_TRIED || !program.equations.mayAllow;
    const decisions = isFew ? program.decisionsIn(x).possible : decisionsMet(space, x);
    return new Map(Array.from(decisions, numbered));
  });
  return {
    actions,
    numberAt: (x, decision) => byStage[byStage.length > 1 ? x[0] : 0].get(decision)!,
  };
}

/** With time in the state, the process has ended one step after the horizon, when terminal rewards are in. */
export function goalOf(
  { definition, criterion, discount, horizon, sign }: Program,
  isUnrolled: boolean,
): Goal {
  if (!definition.objective) return {};
  if (criterion === "average") return { minimizes: sign < 0, average: true };
  return {
    minimizes: sign < 0,
    discount,
    horizon: criterion === "horizon" ? horizon + Number(isUnrolled) : undefined,
  };
}

export const TIME_NOTE =
  "The time is part of the state: the model's own values are those at time 0.";

/**
 * With durations, the rows hold the discount and add up to less than 1. Under `average`, a choice's
 * duration is what the average is taken over. A start between grid points is a state of its own.
 */
export function* listModel(space: StateSpace, isUnrolled: boolean): Generator<number, Process> {
  const { program, size } = space;
  const { definition, timeSlot, horizon } = program;
  const reward = definition.objective?.reward;
  const dynamics = new Dynamics(space);
  const { actions, numberAt } = decisionsOf(program, space);
  const states = new Key(program);
  const choices: Choice[][] = [];
  const terminal: number[] = [];
  const notes = isUnrolled ? [TIME_NOTE] : [];
  if (space.numbering.isExplored)
    notes.push("It has only the states that can be reached from the start.");
  // Files number the states in declared order, which with stages is not that of the space.
  const order = Int32Array.from(space.inDeclaredOrder(program.point()));
  const numbers = new Int32Array(size);
  order.forEach((index, number) => (numbers[index] = number));
  const count = size * (isUnrolled ? horizon + 1 : 1);
  let [pairs, entries] = [0, 0];

  const chances = new Float64Array(size);
  const rowAt = (x: Point, offset: number): Row => {
    const { count: length, index, weight } = dynamics.successors(x);
    const reached = new Int32Array(length);
    for (let k = 0; k < length; k++) chances[(reached[k] = numbers[index[k]])] = weight[k];
    const row: Row = { index: [], chance: [] };
    for (const state of reached.sort()) {
      row.index.push(offset + state);
      row.chance.push(chances[state]);
    }
    return row;
  };
  const add = (x: Point): number => {
    const time = x[timeSlot];
    const own: Choice[] = [];
    const ends = time >= horizon || stopAt(program, x) >= 0;
    const later = isUnrolled ? size * (time + 1) : 0;
    if (!ends)
      forEachDecision(program, x, (decision) => {
        const next = rowAt(x, later);
        own.push({
          action: numberAt(x, decision),
          next,
          rewards: [reward === undefined ? 0 : meanReward(program, x, reward)],
          duration: program.criterion === "average" ? meanDivisor(program, x) : undefined,
        });
        requireRoom(count, ++pairs, (entries += next.index.length));
      });
    choices.push(own.sort((a, b) => a.action - b.action));
    const state = states.add(x, isUnrolled ? [...program.states, timeSlot] : program.states);
    const endsLater = !isUnrolled && horizon < Infinity;
    if (endsLater) x[timeSlot] = horizon;
    terminal.push(
      reward !== undefined && (ends || endsLater) ? terminalReward(program, x, reward) : 0,
    );
    return state;
  };
  for (let state = 0; state < count; state++) {
    const x = program.point(Math.floor(state / size));
    space.assign(x, order[state % size]);
    add(x);
    if (state % 64 === 0) yield state / count;
  }

  const starts: [number, number][] = [];
  if (program.equations.start)
    forEachStart(program, (x, chance) => {
      const index = space.indexAt(x);
      starts.push([index >= 0 ? numbers[index] : add(x.slice()), chance]);
    });
  if (states.count > count)
    notes.push(
      "The start lies between grid points, so it is added to the states; nothing leads back to it.",
    );
  return {
    states,
    actions,
    choices,
    rewards: ["reward"],
    terminal,
    start: starts.length > 0 ? rowOf(starts) : undefined,
    goal: goalOf(program, isUnrolled),
    notes,
  };
}
