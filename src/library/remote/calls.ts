// Tasks for a client in another language. The large table and the chart of a result are made only when
// they are asked for: from the work, if that is still kept, and otherwise by doing it again.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option as optionText, snakeCase } from "../../base/diagnostics/spelling.js";
import { plainDiagnostic } from "../../base/diagnostics/plain.js";
import { Interrupted, ProgressMonitor } from "../../runtime/context/progress.js";
import { type Columns, columnsOf, recordsOf } from "../../runtime/listing/rows.js";
import type { Context } from "../../tasks/session/context.js";
import type { TaskOutcome } from "../../tasks/session/task.js";
import { type TaskName, TASKS } from "../catalogue.js";
import { runTask } from "../run.js";
import { tableOf } from "./flatten.js";
import type { Frame, Frames } from "./frames.js";
import { OUT_TABLES, tidied } from "./tidy.js";

/** Options are in snake case. A table is `{ $columns }`, and a found policy `{ $json }`. */
export interface Call {
  task: TaskName;
  model: unknown;
  options: Record<string, unknown>;
}

export interface Machine {
  /** Is equal for equal parts. */
  digest(parts: (string | Uint8Array)[]): string;
  /** Whether the memory that kept results take is better freed. */
  isCrowded(): boolean;
}

export interface Answer {
  frames: Record<string, Frame>;
  /** The table that stands for the whole result, and one that must be asked for. */
  main?: string;
  large?: string;
  /** As JSON, which the client hands back unread. */
  found?: string;
}

/** A loop over scenarios often looks at its results only afterwards. Small ones take about 100 kB each. */
const MOST_KEPT = 200;

function decoded(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(decoded);
  if (typeof value !== "object" || value === null) return value;
  if ("$columns" in value) return recordsOf(value.$columns as Record<string, unknown[]>);
  if ("$json" in value) return JSON.parse(value.$json as string);
  return Object.fromEntries(Object.entries(value).map(([key, own]) => [key, decoded(own)]));
}

/** As the library takes them. */
export function argumentsOf({
  model,
  options,
}: Omit<Call, "task">): [unknown, Record<string, unknown>] {
  const camelCase = (name: string): string =>
    name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  // R writes an empty list of options as an array, and both languages write an option left out as null.
  const given = Object.entries(options ?? {}).filter(([, value]) => value !== null);
  return [
    decoded(model),
    Object.fromEntries(given.map(([name, value]) => [camelCase(name), decoded(value)])),
  ];
}

/** Options that write a file, which is not done a second time. */
const WRITING = { out: undefined, plot: undefined, save: undefined };

/** Tells a result from any other: by the call and all that it read, and by what it came to. */
export interface Stamp {
  inputs: string;
  result: string;
  converged: boolean;
}

export class Calls {
  /** The last used is at the end. */
  private readonly kept = new Map<string, TaskOutcome>();

  constructor(private readonly machine: Machine) {}

  private async perform(call: Call, context: Context, more: object): Promise<[TaskOutcome, Stamp]> {
    if (!Object.hasOwn(TASKS, call.task)) fail("usage", `There is no task \`${call.task}\`.`);
    if (this.machine.isCrowded()) this.kept.clear();
    const read: Uint8Array[] = [];
    const disk: Context["disk"] = {
      ...context.disk,
      read(name, from) {
        const file = context.disk.read(name, from);
        read.push(file.bytes);
        return file;
      },
    };
    const [model, options] = argumentsOf(call);
    const outcome = await runTask(call.task, model, { ...options, ...more }, { ...context, disk });
    const { digest } = this.machine;
    const stamp = {
      inputs: digest([JSON.stringify([call.task, call.model, call.options]), ...read]),
      result: digest([JSON.stringify(outcome.result)]),
      converged: (outcome.result as { converged?: boolean }).converged !== false,
    };
    return [outcome, stamp];
  }

  private keep({ inputs, result }: Stamp, outcome: TaskOutcome): void {
    this.kept.delete(inputs + result);
    this.kept.set(inputs + result, outcome);
    if (this.kept.size > MOST_KEPT) this.kept.delete(this.kept.keys().next().value!);
  }

  async run(call: Call, context: Context): Promise<[TaskOutcome, Stamp]> {
    const [outcome, stamp] = await this.perform(call, context, {});
    if (TASKS[call.task].accepted.includes("out")) this.keep(stamp, outcome);
    return [outcome, stamp];
  }

  /** The outcome of an earlier call, with the part that is wanted. */
  async having(
    part: "table" | "charts",
    call: Call,
    stamp: Stamp,
    context: Context,
  ): Promise<TaskOutcome> {
    const option = part === "table" ? "table" : "chart";
    if (!TASKS[call.task].accepted.includes(option))
      fail("usage", `The result of \`${snakeCase(call.task)}\` has no ${option}.`);
    const kept = this.kept.get(stamp.inputs + stamp.result);
    if (kept?.[part]) return kept;
    const [outcome, now] = await this.perform(call, context, { ...WRITING, [option]: true });
    if (context.signal?.aborted) throw new Interrupted();
    if (now.inputs !== stamp.inputs)
      fail(
        "usage",
        `The model or one of its files has changed since this result was made, so its ${option} cannot be. Run \`${snakeCase(call.task)}\` again.`,
      );
    // Keeping more of the work can move the last digits, but only work that was stopped can differ by more.
    if (now.result !== stamp.result && !(now.converged && stamp.converged))
      fail(
        "usage",
        `This result stopped short, so its ${option} cannot be made again. Run \`${snakeCase(call.task)}\` with ${optionText(option === "table" ? "out" : "plot")} to keep it.`,
      );
    this.keep(stamp, {
      ...kept,
      ...outcome,
      table: outcome.table ?? kept?.table,
      charts: outcome.charts ?? kept?.charts,
    });
    return outcome;
  }
}

export async function outTableOf({ table }: TaskOutcome, context: Context): Promise<Columns> {
  return columnsOf(await table!(), new ProgressMonitor(context));
}

/** All of an outcome but its large table and its chart. */
export async function answerOf(
  task: TaskName,
  outcome: TaskOutcome,
  frames: Frames,
): Promise<Answer> {
  const { result, diagnostics, table, found } = outcome as TaskOutcome & { found?: object };
  const { summary, ...others } = tidied(task, result);
  const tables = new Map<string, Columns>();
  const out = OUT_TABLES[task];
  if (out && !out.isLarge && (task !== "fit" || "draws" in result))
    tables.set(out.name, await columnsOf(await table!()));
  for (const [name, records] of Object.entries(others))
    if (records?.length) tables.set(name, tableOf(records));
  const noted = diagnostics.map(plainDiagnostic);
  const fields = ["severity", "code", "message", "file", "line", "column"] as const;
  tables.set(
    "diagnostics",
    Object.fromEntries(fields.map((key) => [key, noted.map((own) => own[key] ?? null)])),
  );
  return {
    frames: {
      summary: frames.add(tableOf(summary!), true),
      ...Object.fromEntries(
        [...tables].map(([name, own]) => [name, frames.add(own, name === "diagnostics")]),
      ),
    },
    main:
      out && out.isMain !== false
        ? out.name
        : tables.size > 1
          ? [...tables.keys()].find((name) => name !== out?.name)
          : "summary",
    large: out?.isLarge ? out.name : undefined,
    found: found && JSON.stringify(found),
  };
}
