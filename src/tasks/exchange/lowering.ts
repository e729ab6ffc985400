// Ways to do without what a format lacks. Each keeps the value of every state and the best decisions.
import { option } from "../../base/diagnostics/spelling.js";
import {
  certainly,
  type Choice,
  entriesOf,
  listOf,
  type Members,
  type Process,
  type Row,
  rowOf,
  sumOf,
} from "../../formats/exchange/process.js";
import { cannot } from "./listing.js";

/** A share below this is rounding error. */
const SLIVER = 1e-14;
/** A row this short adds up to 1 closely enough, in whatever order it is summed. */
const SHORT_ROW = 8;

export function withChoices(
  process: Process,
  change: (choice: Choice, state: number) => Choice,
  ...notes: string[]
): Process {
  const choices = process.choices.map((own, state) => own.map((choice) => change(choice, state)));
  return { ...process, choices, notes: [...process.notes, ...notes] };
}

/** Adds a last state, with one decision that earns nothing. By default that leads back to it. */
export function withState(
  process: Process,
  name: string,
  next = certainly(process.states.count),
): Process {
  const { states, choices, terminal } = process;
  const grown: Members = { ...states, count: states.count + 1, names: [...states.names!, name] };
  return {
    ...process,
    states: grown,
    choices: [...choices, [{ action: 0, next, rewards: [0] }]],
    terminal: terminal && [...terminal, 0],
  };
}

/** `kept` times the row, and the rest of the chance to `elsewhere`. */
export function thinned(row: Row, kept: number, elsewhere: number): Row {
  const entries = entriesOf(row).map(([state, chance]): [number, number] => [state, kept * chance]);
  const rest = 1 - kept * sumOf(row.chance);
  return rowOf(rest > SLIVER ? [...entries, [elsewhere, rest]] : entries);
}

/** The rows hold d ^ duration. The largest sum becomes the discount, and what others lack ends the process. */
export function withOneDiscount(process: Process): Process {
  const most = process.choices
    .flat()
    .reduce((sofar, { next }) => Math.max(sofar, sumOf(next.chance)), 0);
  const discount = most > 1 - SLIVER ? 1 : most;
  const note =
    "Steps differ in length. The discount is that of the shortest, and a longer one may lead to an added state, `lapsed`, instead.";
  const lapsing = withChoices(
    process,
    (choice) => ({
      ...choice,
      next: thinned(choice.next, 1 / (discount || 1), process.states.count),
    }),
    note,
  );
  return { ...withState(lapsing, "lapsed"), goal: { ...process.goal, discount } };
}

/** Schweitzer's (1971) transformation: a long step pays its rate, and is more likely to stay where it is. */
export function withEqualSteps(process: Process): Process {
  const durations = process.choices.flat().map(({ duration = 1 }) => duration);
  if (durations.every((duration) => duration === 1)) return process;
  const least = durations.reduce((a, b) => Math.min(a, b));
  if (least === 0)
    cannot(
      `The format averages over equal steps, and some steps of this model count for nothing in what its average is taken over. Export a discounted total instead, with ${option("objective")}.`,
    );
  return withChoices(
    process,
    ({ action, next, rewards, duration = 1 }, state) => ({
      action,
      next: thinned(next, least / duration, state),
      rewards: [rewards[0] / duration],
    }),
    "Steps differ in length, so each pays its reward as a rate and a longer one may repeat. The average for each step is the model's.",
  );
}

/** A stop stays where it is, or if it has a terminal reward, pays that on the way to a state that does. */
export function withoutStops(process: Process): Process {
  const { states, choices, terminal = [] } = process;
  const pays = (state: number): boolean =>
    choices[state].length === 0 && (terminal[state] ?? 0) !== 0;
  const going = choices.map((own, state) =>
    own.length > 0
      ? own
      : [
          {
            action: 0,
            next: certainly(pays(state) ? states.count : state),
            rewards: [terminal[state] ?? 0],
          },
        ],
  );
  if (!choices.some((_, state) => pays(state))) return { ...process, choices: going };
  const note = "A stop pays its terminal reward, and leads to an added state, `ended`.";
  return withState({ ...process, choices: going, notes: [...process.notes, note] }, "ended");
}

/** A decision that is not allowed does what the first allowed one does, for a worse reward. */
export function withEveryAction(process: Process): Process {
  const { actions, choices, goal, notes } = process;
  if (choices.every(({ length }) => length === actions.count)) return process;
  const largest = choices
    .flat()
    .reduce((most, { rewards }) => Math.max(most, Math.abs(rewards[0])), 1);
  const penalty = Math.ceil(largest) * (goal.minimizes ? 1 : -1);
  const filled = choices.map((own) => {
    const [{ next, rewards }] = own;
    const all = listOf(actions.count, (action): Choice => ({
      action,
      next,
      rewards: [rewards[0] + penalty],
      isStandIn: true,
    }));
    for (const choice of own) all[choice.action] = choice;
    return all;
  });
  const note = `A decision that is not allowed copies one that is, and is worse by ${Math.abs(penalty)}, so it is never best.`;
  return { ...process, choices: filled, notes: [...notes, note] };
}

/** Toolboxes want a sum within 10 ulp of 1. Multiples of 2^-53 add up without rounding, in any order. */
function summingToOne(row: Row): Row {
  const sum = sumOf(row.chance);
  if (row.chance.length <= SHORT_ROW && Math.abs(sum - 1) <= Number.EPSILON) return row;
  const units = row.chance.map((chance) => Math.max(1, Math.round((chance / sum) * 2 ** 53)));
  const largest = units.indexOf(units.reduce((a, b) => Math.max(a, b)));
  units[largest] = 0;
  units[largest] = 2 ** 53 - sumOf(units);
  return { index: row.index, chance: units.map((own) => own / 2 ** 53) };
}

/** In place, since the rows may fill much of the memory. */
export function mendSums({ choices }: Process): void {
  for (const own of choices) for (const choice of own) choice.next = summingToOne(choice.next);
}
