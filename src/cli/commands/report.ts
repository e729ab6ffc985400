import type { Command } from "commander";
import type { TaskOutcome } from "../../tasks/session/task.js";
import {
  numeric,
  repeated,
  withAt,
  withCheckOption,
  withDataOptions,
  withSolverOptions,
} from "../options.js";
import type { Finish } from "../outcome.js";
import { USUAL_EXTRA_TIME } from "../../tasks/report/extras.js";
import { report, type ReportResult } from "../../tasks/report/task.js";
import { DEFAULT_RUNS } from "../../tasks/trial/simulate.js";
import { performing } from "../perform.js";

export function describe({ result: { files, leftOut } }: TaskOutcome<ReportResult>): string {
  return [
    `Wrote ${files[0]}.`,
    ...leftOut.map(({ part, why }) => `Left out: ${part}. ${why}`),
  ].join("\n");
}

export function addReport(mdpc: Command, finish: Finish): void {
  withDataOptions(
    withAt(
      withSolverOptions(withCheckOption(mdpc.command("report"))),
      "the present state, in place of the model's start (repeatable)",
    ),
    "records that set the beliefs",
  )
    .description("write one web page for the people who take the decision")
    .requiredOption("-o, --output <file.html>", "the page to write")
    .option(
      "--policy <name|file.csv>",
      "compare this with the optimal policy (repeatable; default: the model's own policies)",
      repeated(String),
    )
    .option(
      "--runs <n>",
      `the runs to simulate, if --extra-time allows (default: ${DEFAULT_RUNS})`,
      numeric("runs"),
    )
    .option("--steps <n>", "the steps in a run", numeric("steps"))
    .option("--seed <n>", "(default: 1)", numeric("seed"))
    .option(
      "--extra-time <seconds>",
      `the work for each part besides solving, counted in seconds of one core; 0 leaves them out (default: ${USUAL_EXTRA_TIME})`,
      numeric("extraTime"),
    )
    .action(performing(report, describe, finish));
}
