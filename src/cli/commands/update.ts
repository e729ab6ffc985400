import type { Command } from "commander";
import type { Answer } from "../../runtime/solving/solution.js";
import { cleanGauges, type Updated, updateAll, updateLines } from "../../tasks/records/update.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { marginalsOf } from "../../runtime/beliefs/marginals.js";
import { describeWitness } from "../../runtime/mdp/fault.js";
import type { Program } from "../../runtime/mdp/program.js";
import { counted, figure } from "../../base/values/numbers.js";
import type { SolvingOptions } from "../../tasks/session/options.js";
import { stoppedShort } from "../../tasks/session/task.js";
import { answersFor } from "../../tasks/solve/answers.js";
import { recordOptions, recordsFrom, requireUnseen } from "../../tasks/session/data.js";
import { withDataOptions, withSolverOptions } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { Session } from "../session.js";
import { beliefText } from "../views/beliefs.js";
import { answerText } from "../views/solution.js";
import { tableText } from "../views/table.js";

const MOST_ROWS = 40;

function describeOne(
  program: Program,
  { rows, weights }: Updated,
  now: Answer | undefined,
  where: string,
  time?: string,
): string[] {
  const gauges = cleanGauges(program);
  const table = rows
    .slice(-MOST_ROWS)
    .map(({ row, after }) => [
      String(time ? row.time : row.line),
      ...gauges.map(({ read }) => figure(read(after), 3)),
    ]);
  const heading = `Beliefs after each ${rows.length > MOST_ROWS ? `of the last ${MOST_ROWS} rows` : "row"}:`;
  return [
    `${heading}\n${tableText([[time ?? "line", ...gauges.map(({ name }) => name)], ...table])}`,
    `Now: ${beliefText(program, weights)}`,
    ...(now ? [answerText(now, "", where)] : []),
  ];
}

function describeMany(
  program: Program,
  updated: Updated[],
  answers: (Answer | undefined)[],
  by: string,
): string[] {
  const gauges = cleanGauges(program);
  const rows = updated
    .slice(0, MOST_ROWS)
    .map(({ name, weights }, k) => [
      name,
      ...gauges.map(({ read }) => figure(read(weights), 3)),
      describeWitness(answers[k]?.action ?? {}),
    ]);
  const more =
    updated.length > MOST_ROWS
      ? `\n  (and ${roughCount(updated.length - MOST_ROWS)} more: --json and --out give all)`
      : "";
  return [
    `Beliefs now:\n${tableText([[by, ...gauges.map(({ name }) => name), answers.some(Boolean) ? "decision" : ""], ...rows])}${more}`,
  ];
}

async function update(session: Session, options: SolvingOptions): Promise<Outcome> {
  const { program } = await session.compile();
  requireUnseen(program, "`update`");
  const records = await recordsFrom(session, program, options);
  const out = session.createTable(options.out);
  const updated = updateAll(program, records);
  const decides = program.definition.objective && program.actions.length > 0;
  const situations = updated.map(({ x, weights }) => (x && decides ? { x, weights } : undefined));
  const { answers, converged, where } = await answersFor(
    session,
    program,
    situations.filter((situation) => situation !== undefined),
    { ...options, asDiscretised: true },
  );
  if (out) await session.fill(out, updateLines(program, updated, recordOptions(options)));

  const now = situations.map((situation) => situation && answers.get(situation));
  const units = updated.map(({ name, rows, weights }, k) => ({
    name,
    beliefs: marginalsOf(program, weights),
    now: now[k] ?? null,
    rows: options.by
      ? undefined
      : rows.map(({ row, after }) => ({
          line: row.line,
          time: options.time && row.time,
          beliefs: marginalsOf(program, after),
        })),
  }));
  const diagnostics = [...records.warnings];
  if (decides && now.includes(undefined)) {
    diagnostics.push({
      severity: "warning",
      code: "missing",
      message:
        "Where the last row leaves the present state open, there is no decision to give. Add a row with the state now.",
      place: { file: records.file },
    });
  }
  if (!converged)
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping} while solving. The beliefs hold, but the decision may not be the best.`,
      ),
    );
  const rowCount = counted(
    updated.reduce((sum, { rows }) => sum + rows.length, 0),
    "row",
  );
  const text = (): string =>
    [
      `${session.name}: ${rowCount} of ${records.file}`,
      ...(options.by
        ? describeMany(program, updated, now, options.by)
        : describeOne(program, updated[0], now[0], where, options.time)),
    ].join("\n\n");
  return {
    fields: options.by
      ? { ...(units.length === 1 && { beliefs: units[0].beliefs }), units }
      : { ...units[0], name: undefined },
    text,
    diagnostics,
  };
}

export function addUpdate(mdpc: Command, finish: Finish): void {
  withDataOptions(
    withSolverOptions(mdpc.command("update")),
    "monitoring records, a row for each step",
    true,
  )
    .description("give the beliefs after each row of records, and the decision now")
    .option("--out <file.csv>", "write the records with the beliefs beside them")
    .action(async (name: string, options: SolvingOptions) =>
      finish(await Session.run(name, options, (session) => update(session, options))),
    );
}
