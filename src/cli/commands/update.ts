import type { Command } from "commander";
import { withDataOptions, withSolverOptions } from "../options.js";
import type { Finish } from "../outcome.js";
import { update } from "../../tasks/records/task.js";
import { performing } from "../perform.js";
import { describeUpdate } from "../views/update.js";

export function addUpdate(mdpc: Command, finish: Finish): void {
  withDataOptions(
    withSolverOptions(mdpc.command("update")),
    "monitoring records, a row for each step",
    true,
  )
    .description("give the beliefs after each row of records, and the decision now")
    .option("--out <file.csv>", "write the records with the beliefs beside them")
    .action(performing(update, describeUpdate, finish));
}
