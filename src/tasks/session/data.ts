// `--data`, and what it makes of the beliefs.
import { option } from "../../base/diagnostics/spelling.js";
import { readRecords, type RecordOptions } from "../records/records.js";
import { parseCondition } from "../../formats/condition.js";
import { type Records, setAsideUnfit } from "../records/rows.js";
import { updateAll } from "../records/update.js";
import { type Diagnostic, fail } from "../../base/diagnostics/diagnostic.js";
import { situationFrom } from "../../runtime/beliefs/marginals.js";
import { countSlots } from "../../runtime/mdp/posterior.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Assignments, DataOptions } from "./options.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import type { Session } from "./session.js";

export function recordOptions({ by, time, column = [], where = [] }: DataOptions): RecordOptions {
  const conditions = where.map((text) => parseCondition(text, option("where")));
  return { by, time, headings: new Map(column), where: conditions };
}

export async function recordsFrom(
  session: Session,
  program: Program,
  options: DataOptions,
): Promise<Records> {
  const table = await session.table(options.data!, "data");
  const records = readRecords(
    table,
    { program, model: session.modelOf(program) },
    recordOptions(options),
  );
  setAsideUnfit(records);
  return records;
}

export function requireUnseen({ plan, definition }: Program, command: string): void {
  if (!plan.beliefs && !definition.counting)
    fail(
      "missing",
      `The model has no unknown and no hidden state, so there are no beliefs for ${command} to work on.`,
    );
}

/** The beliefs, and perhaps the state, that the records lead to. */
export async function beliefsFrom(
  session: Session,
  program: Program,
  options: DataOptions,
): Promise<{ weights?: Weights; now?: Point; warnings: Diagnostic[] }> {
  if (options.data === undefined) {
    if (options.by || options.time || options.column || options.where)
      fail(
        "usage",
        `${option("by")}, ${option("time")}, ${option("where")} and ${option("column")} describe the file that ${option("data")} names.`,
      );
    return { warnings: [] };
  }
  requireUnseen(program, option("data"));
  const records = await recordsFrom(session, program, options);
  if (records.units.length > 1)
    fail(
      "usage",
      `Here ${option("data")} sets one belief, but ${option("by")} finds ${records.units.length}. \`update\` gives each its own decision.`,
    );
  const [{ weights, x }] = updateAll(program, records);
  return { weights, now: x, warnings: records.warnings };
}

/** The counts that the records lead to. */
export async function countsFrom(
  session: Session,
  program: Program,
  options: DataOptions,
): Promise<number[]> {
  const [{ counts }] = updateAll(program, await recordsFrom(session, program, options));
  return countSlots(program).map((slot) => counts[slot]);
}

/** What there is to report on: each `--at`, or else where the records end. */
export function situationsAsked(
  program: Program,
  at: Assignments[] | undefined,
  weights?: Weights,
  now?: Point,
): Situation[] {
  return (
    at?.map((named) => situationFrom(program, named, weights)) ??
    (now ? [{ x: now, weights: weights! }] : [])
  );
}
