import type { Command } from "commander";
import { freeHeading } from "../../tables/columns.js";
import {
  candidatesOf,
  cullOf,
  type Ranked,
  ranking,
  unrankedWarning,
} from "../../tasks/rank/rank.js";
import type { SolvingOptions } from "../../tasks/session/options.js";
import { stoppedShort } from "../../tasks/session/task.js";
import { placedDiagnostics } from "../../tasks/solve/placed.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { csvLine } from "../../formats/csv-writer.js";
import type { Value } from "../../base/values/domain.js";
import { counted, figure, valueText } from "../../base/values/numbers.js";
import { answersFor } from "../../tasks/solve/answers.js";
import { recordsFrom } from "../../tasks/session/data.js";
import {
  assignment,
  withAt,
  withCheckOption,
  withDataOptions,
  withSolverOptions,
} from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { Session } from "../session.js";
import { CONTRADICTED } from "../views/check.js";
import { objectiveText } from "../views/solution.js";
import { tableText } from "../views/table.js";

const MOST_ROWS = 30;

interface Options extends SolvingOptions {
  asDiscretised?: boolean;
  cull?: [string, string];
}

function namesIn(ranked: Ranked[], part: "state" | "action"): string[] {
  return [...new Set(ranked.flatMap((one) => Object.keys(one[part] ?? {})))];
}

async function rank(session: Session, options: Options): Promise<Outcome> {
  const { program, model } = await session.compile();
  if (program.equations.constraints)
    fail(
      "not-supported",
      "Under `subject to`, a decision has no loss of its own to rank by. Take the constraint's price off the reward instead.",
    );
  const defaults = new Map(options.at?.flat());
  const records = await recordsFrom(session, program, options, defaults);
  const out = session.createTable(options.out);
  const candidates = candidatesOf(
    program,
    records,
    options.by !== undefined,
    options.time !== undefined,
  );
  const cull = cullOf(program, candidates, options.cull);
  const { answers, converged, check } = await answersFor(
    session,
    program,
    candidates.flatMap(({ situation }) => situation ?? []),
    options,
  );
  const ranked = ranking(program, candidates, cull, (situation) => answers.get(situation)!);

  const [states, actions] = [namesIn(ranked, "state"), namesIn(ranked, "action")];
  const cells = (one: Ranked, shown: string[]): (Value | null)[] => [
    one.name,
    ...shown.map((name) => one.state[name] ?? null),
    ...actions.map((name) => one.action?.[name] ?? null),
  ];
  const ours = (...wishes: string[]): string[] => wishes.map((wish) => freeHeading(wish, program));
  const identity = options.by ?? ours("row")[0];
  if (out) {
    const lines = ranked.map((one, k) => [
      k + 1,
      ...cells(one, states),
      one.retention,
      one.margin,
      one.note ?? null,
    ]);
    await session.fill(
      out,
      [
        [...ours("rank"), identity, ...states, ...actions, ...ours("retention", "margin", "note")],
        ...lines,
      ].map(csvLine),
    );
  }
  const text = (): string => {
    const varying = states.filter(
      (name) =>
        !defaults.has(name) || ranked.some(({ state }) => state[name] !== ranked[0].state[name]),
    );
    const rows = ranked
      .slice(0, MOST_ROWS)
      .map((one) => [
        ...cells(one, varying).map((cell) =>
          cell === null ? "" : typeof cell === "number" ? figure(cell, 3) : valueText(cell),
        ),
        one.retention === null ? "" : figure(one.retention, 4),
        one.note ?? "",
      ]);
    const culled = ranked.filter(({ action }) => action?.[cull.action] === cull.value).length;
    return [
      `${model.path}: ${objectiveText(model)}\n${check.contradicted ? `${CONTRADICTED}.\n` : ""}${roughCount(culled)} of ${counted(ranked.length, options.by ?? "row")} should have ${cull.action} = ${cull.value}. The retention pay-off is what the best other decision gains over that.`,
      tableText([[identity, ...varying, ...actions, "pay-off", ""], ...rows]) +
        (ranked.length > MOST_ROWS
          ? `\n  (and ${roughCount(ranked.length - MOST_ROWS)} more: --out writes all)`
          : ""),
    ].join("\n\n");
  };
  const diagnostics = [
    ...records.warnings,
    ...unrankedWarning(records, candidates),
    ...placedDiagnostics(model, check),
  ];
  if (!converged)
    diagnostics.push(
      stoppedShort(`${session.reasonForStopping} while solving, so the ranking is rough.`),
    );
  return {
    fields: {
      converged: converged && check.stands,
      asWritten: check.asWritten,
      against: { [cull.action]: cull.value },
      ranking: ranked,
    },
    text,
    diagnostics,
  };
}

export function addRank(mdpc: Command, finish: Finish): void {
  withDataOptions(
    withAt(
      withSolverOptions(withCheckOption(mdpc.command("rank"))),
      "values for the states that the table lacks",
    ),
    "the animals: a row each, or with --by and --time their records",
    true,
  )
    .description("give each animal's decision and retention pay-off, sorted")
    .option(
      "--cull <action=value>",
      "the decision that pay-offs are measured against (default: the one named cull or replace)",
      assignment,
    )
    .option("--out <file.csv>", "write the whole list")
    .action(async (name: string, options: Options) =>
      finish(await Session.run(name, options, (session) => rank(session, options))),
    );
}
