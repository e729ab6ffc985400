// A model with beliefs as a POMDP. Its states are the visible ones with each unseen case, and its
// observations are the next visible state with the signal that came with it.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import {
  certainly,
  type Choice,
  entriesOf,
  LIMITS,
  listOf,
  nameOf,
  nonZero,
  type Process,
  type Row,
  rowOf,
  sumOf,
} from "../../formats/exchange/process.js";
import { type Action, Pomdp } from "../../runtime/beliefs/pomdp.js";
import type { Tracking } from "../../runtime/beliefs/tracking.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { firstWeights, seenState, startSituations } from "../../runtime/mdp/situation.js";
import { seenIn } from "../../tables/belief-policy.js";
import { cannot, decisionsOf, goalOf, Key, requireRoom, TIME_NOTE } from "./listing.js";
import { withEveryAction, withoutStops } from "./lowering.js";

/** Until observations have rows of their own, an outcome is its state plus this times its observation. */
const STRIDE = 2 * LIMITS.members;
const SAME = 1e-12;

/** A POMDP has one first belief, and nothing is seen before its first step. */
function startOf({ program, space }: Pomdp): { x: Point; weights: Float64Array } {
  const starts = program.equations.start ? startSituations(program) : [];
  if (starts.length === 1) return starts[0];
  if (starts.length === 0 && space.size === 1)
    return { x: program.point(), weights: firstWeights(program) };
  return cannot(
    "A POMDP file has one first belief, so the model needs a `start` that gives each visible state one value.",
  );
}

/** In the format, an observation depends only on the action and the state of arrival. Undefined if that is not so here. */
function observablesOf({ states, actions, choices }: Process): Row[][] | undefined {
  const observables = listOf(actions.count, (): Row[] => []);
  for (const { action, next } of choices.flat()) {
    const byState = new Map<number, [number, number][]>();
    for (const [outcome, chance] of entriesOf(next)) {
      if (!byState.has(outcome % STRIDE)) byState.set(outcome % STRIDE, []);
      byState.get(outcome % STRIDE)!.push([Math.floor(outcome / STRIDE), chance]);
    }
    for (const [state, seen] of byState) {
      const total = sumOf(seen.map(([, chance]) => chance));
      const { index, chance } = (observables[action][state] ??= rowOf(
        seen.map(([k, own]) => [k, own / total]),
      ));
      const agrees = ([k, own]: [number, number], j: number): boolean =>
        index[j] === k && Math.abs(chance[j] - own / total) <= SAME;
      if (index.length !== seen.length || !seen.every(agrees)) return undefined;
    }
  }
  return observables.map((rows) => listOf(states.count, (state) => rows[state] ?? certainly(0)));
}

/** Where observations depend on the state before the step too, each state also holds the last one. */
function withObserving(process: Process, observations: string[]): Process {
  const { states, actions, choices, start, notes } = process;
  const seen = { count: observations.length, names: observations };
  const renumbered = (number: (outcome: number) => number): Choice[][] =>
    choices.map((own) =>
      own.map((choice) => ({
        ...choice,
        next: rowOf(entriesOf(choice.next).map(([k, chance]) => [number(k), chance])),
      })),
    );
  const rows = observablesOf(process);
  if (rows)
    return {
      ...process,
      choices: renumbered((outcome) => outcome % STRIDE),
      observing: { observations: seen, rows },
    };

  const numbers = new Map<number, number>();
  const number = (outcome: number): number =>
    numbers.get(outcome) ?? numbers.set(outcome, numbers.size).size - 1;
  const first = { index: start!.index.map(number), chance: start!.chance };
  const before = renumbered(number);
  const outcomes = [...numbers.keys()];
  const lastSeen = outcomes.map((outcome) => Math.floor(outcome / STRIDE));
  const names = outcomes.map(
    (outcome, k) => `${nameOf(states, outcome % STRIDE)} after ${observations[lastSeen[k]]}`,
  );
  return {
    ...process,
    states: { count: names.length, names },
    choices: outcomes.map((outcome) => before[outcome % STRIDE]),
    start: first,
    observing: {
      observations: seen,
      rows: new Array<Row[]>(actions.count).fill(lastSeen.map(certainly)),
    },
    notes: [
      ...notes,
      "What is seen depends on the state before a step, so each state also holds the last observation.",
    ],
  };
}

export function* listBeliefs(program: Program, tracking: Tracking): Generator<number, Process> {
  const pomdp = new Pomdp(program, tracking);
  const { size } = tracking;
  const isUnrolled = program.criterion === "horizon";
  const { actions, numberAt } = decisionsOf(program, pomdp.space);
  const start = startOf(pomdp);
  const points = listOf(pomdp.count, (at) => pomdp.pointAt(at));
  const first = pomdp.indexAt(start.x) >= 0 ? pomdp.indexAt(start.x) : points.push(start.x) - 1;
  const cases = listOf(size, (tracked): Witness =>
    Object.fromEntries(
      program.beliefs.variables
        .filter(({ isHidden }) => isHidden || size === program.beliefs.size)
        .map(({ name, domain, positions }) => [name, domain.show(domain.at(positions[tracked]))]),
    ),
  );

  const observations = new Map<string, number>();
  const rowsOf = ({ seen: { signals, chances, next: states } }: Action, later: number): Row[] => {
    const outcomes = listOf(size, (): [number, number][] => []);
    const uses = new Map<string, number>();
    const { start, from, to, chance } = signals.flat;
    for (const [branch, state] of states.entries()) {
      const [signal, next] = [Math.floor(branch / chances.length), later + state];
      if (start[signal] === start[signal + 1]) continue;
      // Signals may read alike, where an exact value between grid points is seen.
      const shown = Key.nameFor({
        ...seenIn(program, pomdp.kernels[0], signals, signal),
        ...seenState(program, points[next]),
      });
      const use = uses.set(shown, (uses.get(shown) ?? 0) + 1).get(shown)!;
      const name = use > 1 ? `${shown},${use}` : shown;
      if (!observations.has(name)) observations.set(name, observations.size);
      const offset = observations.get(name)! * STRIDE + next * size;
      for (let k = start[signal]; k < start[signal + 1]; k++)
        outcomes[from[k]].push([offset + to[k], chances[branch % chances.length] * chance[k]]);
    }
    return outcomes.map(rowOf);
  };
  const names: string[] = [];
  const choices: Choice[][] = [];
  const terminal: number[] = [];
  let entries = 0;
  for (const [at, x] of points.entries()) {
    const observed = pomdp.at(x);
    const rows = observed.actions.map((action) => rowsOf(action, observed.later));
    const time: Witness = isUnrolled ? { time: x[program.timeSlot] } : {};
    cases.forEach((unseen, tracked) => {
      names.push(Key.nameFor({ ...time, ...seenState(program, x), ...unseen }));
      terminal.push(program.sign * (observed.terminal?.[tracked] ?? 0));
      choices.push(
        observed.actions.map(({ decision, reward }, k) => ({
          action: numberAt(x, decision),
          next: rows[k][tracked],
          rewards: [program.sign * reward[tracked]],
        })),
      );
    });
    entries += sumOf(rows.flat().map(({ index }) => index.length));
    // Once the rows so far are a fair sample, they speak for the rest.
    const expected =
      entries > LIMITS.exported / 20 ? (entries * points.length) / (at + 1) : entries;
    requireRoom(points.length * size, points.length * size * actions.count, expected);
    yield at / points.length;
  }

  const { index, chance } = nonZero(tracking.project(start.weights));
  const process: Process = {
    states: { count: names.length, names },
    actions,
    choices,
    rewards: ["reward"],
    terminal,
    start: { index: index.map((tracked) => first * size + tracked), chance },
    goal: goalOf(program, isUnrolled),
    notes: isUnrolled ? [TIME_NOTE] : [],
  };
  return withObserving(
    withEveryAction(withoutStops(process)),
    observations.size > 0 ? [...observations.keys()] : ["none"],
  );
}
