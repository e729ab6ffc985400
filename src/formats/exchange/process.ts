// A decision process with every state listed: what other tools' files hold, coming or going.
import { roughCount } from "../../base/diagnostics/wording.js";

/** The chances of some members of a set. Rows may be shared, and are never changed. */
export interface Row {
  index: number[];
  chance: number[];
}

export interface Members {
  count: number;
  /** Any text; not necessarily distinct. */
  names?: string[];
  /** Without names, the number of the first, if not 0. */
  first?: number;
  /** For each variable of a model, its value in each member: a label's position, or NaN for none. */
  variables?: Map<string, number[]>;
}

export interface Choice {
  action: number;
  next: Row;
  /** Means, in the order of the process's `rewards`. */
  rewards: number[];
  duration?: number;
  /** A worse copy of an allowed decision, for formats in which every decision must have a row. */
  isStandIn?: boolean;
}

/** About the first reward. A total with neither discount nor horizon has a discount of 1. */
export interface Goal {
  minimizes?: boolean;
  average?: boolean;
  discount?: number;
  horizon?: number;
}

export interface Process {
  description?: string;
  states: Members;
  actions: Members;
  /** By state, the allowed decisions in order. A state that has none is a stop. */
  choices: Choice[][];
  rewards: string[];
  /** By state, what is added at a stop or at the horizon. */
  terminal?: number[];
  start?: Row;
  /** Where the state is hidden: what is seen, by action and then by the state of arrival. */
  observing?: { observations: Members; rows: Row[][] };
  goal: Goal;
  /** What the user should know about the translation, in sentences. */
  notes: string[];
}

/** docs/limits.md states these. */
export const LIMITS = {
  members: 1e6,
  pairs: 2e6,
  /** Non-zero probabilities. An import's must fit a table that a model can read. */
  imported: 4e6,
  exported: 3e7,
  /** Of arrays in memory, whether written or unpacked. */
  bytes: 5e8,
  xmlBytes: 5e7,
  nesting: 50,
};

export function listOf<T>(length: number, item: (k: number) => T): T[] {
  return Array.from({ length }, (_, k) => item(k));
}

export function sumOf(numbers: number[]): number {
  return numbers.reduce((a, b) => a + b, 0);
}

export function certainly(member: number): Row {
  return { index: [member], chance: [1] };
}

export function evenly(members: number[]): Row {
  return { index: members, chance: members.map(() => 1 / members.length) };
}

/** In order and without zeros; entries for one member add up. */
export function rowOf(entries: Iterable<[member: number, chance: number]>): Row {
  const row: Row = { index: [], chance: [] };
  for (const [member, chance] of [...entries].sort(([a], [b]) => a - b)) {
    if (member === row.index.at(-1)) row.chance[row.chance.length - 1] += chance;
    else if (chance !== 0) {
      row.index.push(member);
      row.chance.push(chance);
    }
  }
  return row;
}

export function entriesOf({ index, chance }: Row): [member: number, chance: number][] {
  return index.map((member, k) => [member, chance[k]]);
}

export function nonZero(chances: ArrayLike<number>): Row {
  const index: number[] = [];
  for (let k = 0; k < chances.length; k++) if (chances[k] !== 0) index.push(k);
  return { index, chance: index.map((k) => chances[k]) };
}

/** Without the rounding error that would show in a table, so that the mean of 3 and 3 is 3. */
export function meanOver({ index, chance }: Row, value: (member: number) => number): number {
  const sum = index.reduce((sofar, member, k) => sofar + chance[k] * value(member), 0);
  return Number((sum / sumOf(chance)).toPrecision(15));
}

export function nameOf({ names, first = 0 }: Members, member: number): string {
  return names?.[member] ?? String(first + member);
}

export function countEntries({ choices }: Process): number {
  return sumOf(choices.map((own) => sumOf(own.map(({ next }) => next.index.length))));
}

export function sizeText({ states, actions, observing }: Process): string {
  const counted = ({ count }: Members, what: string): string =>
    `${roughCount(count)} ${what}${count === 1 ? "" : "s"}`;
  return `${counted(states, observing ? "hidden state" : "state")} and ${counted(actions, "decision")}`;
}
