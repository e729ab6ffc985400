// A program's options, checked and put in the form that the tasks take.
import { fail, type Witness } from "../base/diagnostics/diagnostic.js";
import { callOf, option } from "../base/diagnostics/spelling.js";
import { listed, suggestion } from "../base/diagnostics/wording.js";
import { requireChoice, requireNumbers } from "../base/values/option-rules.js";
import type { WatchOptions } from "../runtime/context/watch.js";
import { settingsFrom } from "../runtime/library/model.js";
import type { Assignments } from "../tasks/session/options.js";

type OneOrMore<T> = T | T[];

/** The options that a program writes as objects or single values, where a task has lists. */
interface Written {
  /** Values for parameters and unknowns by name, or the path of a file that holds them. */
  params: Record<string, unknown> | string;
  /** A state by name, perhaps with `time`, `stage` and weights such as `"spray:good"`. */
  at: OneOrMore<Witness>;
  /** Parameters and unknowns as they are in the world. The manager's model stays. */
  truth: Record<string, unknown>;
  /** The table's heading for each of the model's names that it spells otherwise. */
  column: Record<string, string>;
  /** One action and its value. */
  cull: Witness;
}

/** A task's options as the library takes them. A list of one may be given as that one. */
export type Given<Options> = {
  [Name in keyof Omit<Options, "set">]: Name extends keyof Written
    ? Written[Name]
    : Name extends (typeof LISTS)[number]
      ? Options[Name] | Extract<Options[Name], unknown[]>[number]
      : Options[Name];
} & Pick<WatchOptions, "signal" | "onProgress">;

const LISTS = ["policy", "estimate", "prior", "method", "vary"] as const;
const CHOICES = {
  learning: ["active", "passive", "none"],
  engine: ["sparse", "factored"],
  wanted: ["less", "more"],
};
const TEXTS = [
  "by",
  "time",
  "load",
  "save",
  "out",
  "plot",
  "output",
  "reward",
  "transitions",
  "rewards",
];
const SWITCHES = ["strict", "refine", "asDiscretised", "schedule", "gap", "sparse"];

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function recordFrom(name: string, value: unknown): Record<string, unknown> {
  return isRecord(value)
    ? value
    : fail("usage", `${option(name)} must be an object of names and values.`);
}

function assignmentsFrom(name: string, value: unknown): Assignments {
  return settingsFrom(recordFrom(name, value)).map((own) => [own.name, String(own.value)]);
}

function listFrom(name: string, value: unknown): unknown[] {
  const list = [value].flat();
  if (list.length === 0 && ["policy", "method"].includes(name))
    fail("usage", `${option(name)} is an empty list.`);
  if (name !== "policy") {
    if (list.some((own) => typeof own !== "string"))
      fail("usage", `${option(name)} must be text, or a list of texts.`);
    return list;
  }
  // A list of rows is one table, and of all objects only a found policy has a checksum.
  const isTable = Array.isArray(value) && isRecord(value[0]) && !("checksum" in value[0]);
  return isTable ? [value] : Array.isArray(value) ? value : list;
}

function checkPlain(task: string, name: string, value: unknown): void {
  const refuse = (what: string): never => fail("usage", `${option(name)} must be ${what}.`);
  if (name in CHOICES) requireChoice(name, value, CHOICES[name as keyof typeof CHOICES]);
  if (
    name === "objective" &&
    !(task === "sweep" ? [value].flat() : [value]).every((line) => typeof line === "string")
  )
    refuse("a line of text");
  if (name === "onProgress" && typeof value !== "function") refuse("a function");
  if (name === "signal" && !(isRecord(value) && "aborted" in value)) refuse("an AbortSignal");
  if (TEXTS.includes(name) && typeof value !== "string") refuse("text");
  if (SWITCHES.includes(name) && typeof value !== "boolean") refuse("true or false");
  const isTable = typeof value === "string" || (Array.isArray(value) && value.every(isRecord));
  if (["data", "scenarios"].includes(name) && !isTable)
    refuse("a path, or a list with an object for each row");
}

function converted(task: string, name: string, value: unknown): [name: string, value: unknown] {
  // A search is given the name of one policy to tune, and none to follow.
  if (task === "search" && name === "policy") return [name, String(value)];
  switch (name) {
    case "params":
      return typeof value === "string"
        ? [name, [value]]
        : ["set", settingsFrom(recordFrom(name, value))];
    case "truth":
      return [name, settingsFrom(recordFrom(name, value))];
    case "at":
      return [name, [value].flat().map((state) => assignmentsFrom(name, state))];
    case "column":
      return [name, assignmentsFrom(name, value)];
    case "cull": {
      const [first, ...others] = assignmentsFrom(name, value);
      if (!first || others.length > 0)
        fail("usage", `${option(name)} must name one action and its value.`);
      return [name, first];
    }
  }
  checkPlain(task, name, value);
  return [name, LISTS.some((own) => own === name) ? listFrom(name, value) : value];
}

/** A misspelt option is refused, since ignoring it would give the answer to another question. */
export function taskOptions(
  task: string,
  given: unknown,
  accepted: string[],
  required: string[],
): object {
  const entries = Object.entries(recordFrom("options", given)).filter(
    ([, value]) => value !== undefined,
  );
  for (const [name] of entries)
    if (!accepted.includes(name))
      fail("usage", `${callOf(task)} has no option \`${name}\`.${suggestion(name, accepted)}`);
  const lacking = required.filter((name) => !entries.some(([own]) => own === name));
  if (lacking.length > 0)
    fail("usage", `${callOf(task)} needs ${listed(lacking.map((name) => option(name)))}.`);
  requireNumbers(given as object);
  return Object.fromEntries(entries.map(([name, value]) => converted(task, name, value)));
}
