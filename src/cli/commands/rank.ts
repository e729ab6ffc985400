import type { Command } from "commander";
import {
  assignment,
  withAt,
  withCheckOption,
  withDataOptions,
  withSolverOptions,
} from "../options.js";
import type { Finish } from "../outcome.js";
import { rank } from "../../tasks/rank/task.js";
import { performing } from "../perform.js";
import { describeRanking } from "../views/rank.js";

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
    .option("--last <condition>", "rank only the animals whose last record meets this")
    .option("--present <file>", "rank only the animals in this file's column for --by")
    .option(
      "--out <file>",
      "write the whole list as .csv, as an .xlsx workbook, or as an .html page to print",
    )
    .action(performing(rank, describeRanking, finish));
}
