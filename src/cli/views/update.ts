import { flag } from "../../base/diagnostics/spelling.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { counted, figure } from "../../base/values/numbers.js";
import { describeWitness } from "../../base/values/witness.js";
import { beliefText } from "../../report/phrases/beliefs.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Answer } from "../../runtime/solving/solution.js";
import type { UpdateOptions, UpdateOutcome } from "../../tasks/records/task.js";
import { cleanSummaries, type Updated } from "../../tasks/records/update.js";
import { answerText } from "./solution.js";
import { tableText } from "./table.js";

const MOST_ROWS = 40;

function shownSummaries(
  program: Program,
): { name: string; text(weights: Weights, counts: Point): string }[] {
  return [
    ...cleanSummaries(program).map(({ name, read }) => ({
      name,
      text: (weights: Weights) => figure(read(weights), 3),
    })),
    ...program.slots.flatMap(({ name, counted }, slot) =>
      counted ? [{ name, text: (_: Weights, counts: Point) => figure(counts[slot], 6) }] : [],
    ),
  ];
}

function describeOne(
  program: Program,
  { rows, weights, counts }: Updated,
  now: Answer | undefined,
  where: string,
  time?: string,
): string[] {
  const beliefSummaries = shownSummaries(program);
  const table = rows
    .slice(-MOST_ROWS)
    .map((own) => [
      String(time ? own.row.time : own.row.line),
      ...beliefSummaries.map(({ text }) => text(own.after, own.counts)),
    ]);
  const heading = `Beliefs after each ${rows.length > MOST_ROWS ? `of the last ${MOST_ROWS} rows` : "row"}:`;
  return [
    `${heading}\n${tableText([[time ?? "line", ...beliefSummaries.map(({ name }) => name)], ...table])}`,
    `Now: ${beliefText(program, weights, counts)}`,
    ...(now ? [answerText(now, "", where, program.definition)] : []),
  ];
}

function describeMany(
  program: Program,
  updated: Updated[],
  answers: (Answer | undefined)[],
  by: string,
): string[] {
  const beliefSummaries = shownSummaries(program);
  const rows = updated
    .slice(0, MOST_ROWS)
    .map(({ name, weights, counts }, k) => [
      name,
      ...beliefSummaries.map(({ text }) => text(weights, counts)),
      describeWitness(answers[k]?.action ?? {}),
    ]);
  const more =
    updated.length > MOST_ROWS
      ? `\n  (and ${roughCount(updated.length - MOST_ROWS)} more: ${flag("json")} and ${flag("out")} give all)`
      : "";
  return [
    `Beliefs now:\n${tableText([[by, ...beliefSummaries.map(({ name }) => name), answers.some(Boolean) ? "decision" : ""], ...rows])}${more}`,
  ];
}

export function describeUpdate(
  { model, program, records, updated, now, where }: UpdateOutcome,
  { by, time }: UpdateOptions,
): string {
  const rowCount = updated.reduce((sum, { rows }) => sum + rows.length, 0);
  return [
    `${model}: ${counted(rowCount, "row")} of ${records.file}`,
    ...(by
      ? describeMany(program, updated, now, by)
      : describeOne(program, updated[0], now[0], where, time)),
  ].join("\n\n");
}
