// A program's options, checked and put in the form that the tasks take.
import { fail, type Witness } from "../base/diagnostics/diagnostic.js";
import { callOf, option, optionName } from "../base/diagnostics/spelling.js";
import { listed, suggestion } from "../base/diagnostics/wording.js";
import { requireChoice, requireNumbers } from "../base/values/option-rules.js";
import type { WatchOptions } from "../runtime/context/progress.js";
import { settingsFrom } from "../runtime/library/model.js";
import type { PolicyFunction, Saved } from "../runtime/library/api.js";
import { recordsOf } from "../runtime/listing/rows.js";
import type { Assignments, ModelSource as Source } from "../tasks/session/options.js";

type OneOrMore<T> = T | T[];

/** An object for each row, or a list for each column. */
export type Table = object[] | Record<string, ArrayLike<unknown>>;

export type ModelSource = Source<Table>;

/** The options that a program writes as objects or single values, where a task has lists. */
interface Written {
  /** Values for parameters and unknowns by name, or a file's path or the rows of a table that holds them. */
  params: Record<string, unknown> | object[] | string;
  data: Table | string;
  present: Table | string;
  scenarios: Table | string;
  /** As the command takes it, or for each name its values or the text of their set. */
  vary: OneOrMore<string> | Record<string, string | (number | string | boolean)[]>;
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
  [Name in keyof Omit<Options, "set" | "table" | "chart">]: Name extends keyof Written
    ? Written[Name]
    : Name extends "policy"
      ? Options[Name] extends string | undefined
        ? Options[Name]
        : OneOrMore<string | Table | Saved | PolicyFunction>
      : Name extends (typeof LISTS)[number]
        ? Options[Name] | Extract<Options[Name], unknown[]>[number]
        : Options[Name];
} & Pick<WatchOptions, "signal" | "onProgress">;

const LISTS = ["policy", "estimate", "prior", "method", "vary", "where"] as const;
const CHOICES = {
  learning: ["active", "passive", "none"],
  engine: ["sparse", "factored"],
  wanted: ["less", "more"],
};
const TEXTS = [
  "by",
  "last",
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
const SWITCHES = [
  "strict",
  "refine",
  "asDiscretised",
  "schedule",
  "gap",
  "sparse",
  "table",
  "chart",
  "learns",
];

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isColumns(value: unknown): value is Record<string, ArrayLike<unknown>> {
  const isList = (own: unknown): boolean => Array.isArray(own) || ArrayBuffer.isView(own);
  return isRecord(value) && Object.keys(value).length > 0 && Object.values(value).every(isList);
}

function rowsFrom(name: string, table: unknown): object[] {
  if (isColumns(table)) return recordsOf(table);
  if (Array.isArray(table) && table.every(isRecord)) return table;
  return fail(
    "usage",
    `${option(name)} must be a table: an object for each row, or a list for each column.`,
  );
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
  // A list of rows is one table. A row holds no list, and only a found policy has a checksum.
  const isRow = (own: unknown): boolean => isRecord(own) && !isColumns(own) && !("checksum" in own);
  return (Array.isArray(value) && !isRow(value[0]) ? value : [value]).map((own) =>
    typeof own === "string" || typeof own === "function" || (isRecord(own) && "checksum" in own)
      ? own
      : rowsFrom(name, own),
  );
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
}

function converted(task: string, name: string, value: unknown): [name: string, value: unknown] {
  // A search is given the name of one policy to tune, and none to follow.
  if (task === "search" && name === "policy") return [name, String(value)];
  switch (name) {
    case "params":
      return typeof value === "string" || Array.isArray(value)
        ? [name, [typeof value === "string" ? value : rowsFrom(name, value)]]
        : ["set", settingsFrom(recordFrom(name, value))];
    case "vary":
      if (!isRecord(value)) break;
      return [
        name,
        Object.entries(value).map(
          ([own, values]) =>
            `${own}=${typeof values === "string" ? values : `{${[values].flat().join(", ")}}`}`,
        ),
      ];
    case "data":
    case "present":
    case "scenarios":
      return [name, typeof value === "string" ? value : rowsFrom(name, value)];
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

/** The model, with any tables of its own as rows. */
export function sourceFrom(model: unknown): unknown {
  if (!isRecord(model) || model.tables === undefined) return model;
  const tables = Object.entries(recordFrom("tables", model.tables));
  const asRows = tables.map(([name, table]) => [name, rowsFrom("tables", table)]);
  return { ...model, tables: Object.fromEntries(asRows) };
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
      fail(
        "usage",
        `${callOf(task)} has no option \`${name === "set" ? name : optionName(name)}\`.${suggestion(optionName(name), accepted.map(optionName))}`,
      );
  const lacking = required.filter((name) => !entries.some(([own]) => own === name));
  if (lacking.length > 0)
    fail("usage", `${callOf(task)} needs ${listed(lacking.map((name) => option(name)))}.`);
  requireNumbers(given as object);
  return Object.fromEntries(entries.map(([name, value]) => converted(task, name, value)));
}
