// A process in Cassandra's format. It must have a discount and every action in every state.
import { HEADER } from "./cassandra-words.js";
import { Names, NOT_ASCII_WORD } from "./names.js";
import { entriesOf, listOf, type Members, type Process, type Row } from "./process.js";

// prettier-ignore
const RESERVED = [...HEADER, "T", "O", "R", "uniform", "identity", "reward", "cost", "include", "exclude", "reset"];

/** The format has no exponents. */
function decimal(x: number): string {
  const [, sign, digit, fraction = "", exponent] = /^(-?)(\d)\.?(\d+)?e(.*)$/.exec(String(x)) ?? [];
  if (!exponent) return Number.isInteger(x) ? `${x}.0` : String(x);
  const power = Number(exponent);
  return power < 0
    ? `${sign}0.${"0".repeat(-power - 1)}${digit}${fraction}`
    : `${sign}${digit}${fraction.padEnd(power, "0")}.0`;
}

function labelsOf({ names }: Members, prefix: string): string[] | undefined {
  const own = new Names(NOT_ASCII_WORD, RESERVED);
  return names?.map((name) => own.add(name, prefix));
}

function* entryLines(table: string, action: number, rows: Row[]): Generator<string> {
  for (const [state, row] of rows.entries())
    for (const [column, chance] of entriesOf(row))
      yield `${table}: ${action} : ${state} : ${column} ${decimal(chance)}\n`;
}

export function* cassandraLines(process: Process): Generator<string> {
  const { description = "", notes, states, actions, choices, observing, start, goal } = process;
  for (const text of [description, ...notes].filter(Boolean))
    yield `# ${text.replace(/[\s\p{Cc}]+/gu, " ")}\n`;
  yield `\ndiscount: ${decimal(goal.discount!)}\nvalues: ${goal.minimizes ? "cost" : "reward"}\n`;
  for (const [keyword, members] of Object.entries({
    states,
    actions,
    observations: observing?.observations,
  }))
    if (members) yield `${keyword}: ${labelsOf(members, keyword[0])?.join(" ") ?? members.count}\n`;
  const chances = new Map(start && entriesOf(start));
  if (!observing && start?.index.length === 1) yield `start: ${start.index[0]}\n`;
  else if (start)
    yield `start: ${listOf(states.count, (k) => decimal(chances.get(k) ?? 0)).join(" ")}\n`;
  for (let action = 0; action < actions.count; action++) {
    yield "\n";
    yield* entryLines(
      "T",
      action,
      choices.map((own) => own[action].next),
    );
    yield* entryLines("O", action, observing?.rows[action] ?? []);
    for (const [state, own] of choices.entries()) {
      const [reward] = own[action].rewards;
      if (reward !== 0)
        yield `R: ${action} : ${state} : *${observing ? " : *" : ""} ${decimal(reward)}\n`;
    }
  }
}
