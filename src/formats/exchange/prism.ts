// PRISM's explicit files, for a process with neither discount nor stops.
import { Names, NOT_ASCII_WORD } from "./names.js";
import {
  type Choice,
  countEntries,
  entriesOf,
  listOf,
  nameOf,
  type Process,
  sumOf,
} from "./process.js";

/** A line for each transition of the choices that `value` has one for. */
function* transitionLines(
  { states, choices }: Process,
  count: number,
  value: (choice: Choice, chance: number) => string | undefined,
): Generator<string> {
  yield `${states.count} ${sumOf(choices.map(({ length }) => length))} ${count}\n`;
  for (const [state, own] of choices.entries())
    for (const [k, choice] of own.entries())
      for (const [next, chance] of entriesOf(choice.next)) {
        const text = value(choice, chance);
        if (text) yield `${state} ${k} ${next} ${text}\n`;
      }
}

/** Variables must be whole, so others are given by their rank. The prefixes keep clear of PRISM's keywords. */
function* stateLines({ states }: Process): Generator<string> {
  const names = new Names(NOT_ASCII_WORD, []);
  const variables = [...(states.variables ?? [])].map(([name, values]) => {
    const distinct = [...new Set(values)].filter(Number.isFinite).sort((a, b) => a - b);
    const isWhole = distinct.every((value) => value === (value | 0));
    const codes = new Map(distinct.map((value, rank) => [value, isWhole ? value : rank]));
    return {
      name: names.add(`x_${name}`, ""),
      at: (state: number) => codes.get(values[state]) ?? -1,
    };
  });
  yield `(${["s", ...variables.map(({ name }) => name)]})\n`;
  for (let state = 0; state < states.count; state++)
    yield `${state}:(${[state, ...variables.map(({ at }) => at(state))]})\n`;
}

/** By extension. Without a start every state is initial. `marked` has the states of each further label. */
export function prismFiles(
  process: Process,
  marked: Record<string, Set<number>>,
): Record<string, Iterable<string>> {
  const { states, actions, choices, start } = process;
  const names = new Names(NOT_ASCII_WORD, []);
  const labels = listOf(actions.count, (k) => names.add(`do_${nameOf(actions, k)}`, ""));
  const rewarded = choices.map((own) => own.filter(({ rewards }) => rewards[0] !== 0));
  const marks: [string, (state: number) => boolean][] = [
    ["init", (state) => !start || start.index[0] === state],
    ["deadlock", () => false],
  ];
  for (const [name, own] of Object.entries(marked))
    if (own.size > 0) marks.push([name, (state) => own.has(state)]);
  const labelLine = (state: number): string => {
    const own = marks.flatMap(([, has], k) => (has(state) ? [k] : []));
    return own.length > 0 ? `${state}: ${own.join(" ")}\n` : "";
  };
  return {
    tra: transitionLines(
      process,
      countEntries(process),
      ({ action }, chance) => `${chance} ${labels[action]}`,
    ),
    trew: transitionLines(
      process,
      countEntries({ ...process, choices: rewarded }),
      ({ rewards }) => (rewards[0] === 0 ? undefined : String(rewards[0])),
    ),
    sta: stateLines(process),
    lab: [
      `${marks.map(([name], k) => `${k}="${name}"`).join(" ")}\n`,
      ...listOf(states.count, labelLine),
    ],
  };
}
