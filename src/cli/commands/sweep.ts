import { type Command, Option } from "commander";
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Workplace } from "../../tasks/sweep/workplace.js";
import { numeric, repeated, withAt, withCheckOption, withSolverSettings } from "../options.js";
import type { Finish } from "../outcome.js";
import { sweep } from "../../tasks/sweep/task.js";
import type { SweepOptions, Prepared } from "../../tasks/sweep/prepare.js";
import { inTerminal } from "../perform.js";
import { sbatchArguments } from "../sweep/slurm.js";
import { work } from "../sweep/worker.js";
import { workplaceFor, type WorkplaceOptions } from "../sweep/workplace.js";
import { describeSweep } from "../views/sweep.js";

type Options = SweepOptions & WorkplaceOptions;

function optionsFrom(given: Options): Options {
  const sbatch = given.sbatch?.flatMap(sbatchArguments);
  if (given.slurm && given.out === undefined)
    fail(
      "usage",
      "--slurm needs --out, in a folder that the nodes can reach: the work is kept beside it.",
    );
  if (!given.slurm && (sbatch || given.tasks))
    fail("usage", "--sbatch and --tasks go with --slurm.");
  return { ...given, sbatch };
}

export function addSweep(mdpc: Command, finish: Finish): void {
  const command = withAt(
    withSolverSettings(withCheckOption(mdpc.command("sweep"))),
    "a state to report on, besides the start (repeatable)",
  )
    .description("solve many scenarios, and find where the best decision switches")
    .option(
      "--vary <name=set>",
      'a parameter, unknown or belief, as in "price=1..2 by 0.1" (repeat for a grid)',
      repeated(String),
    )
    .option("--scenarios <file>", "a table with a column for each of those, and a row a scenario")
    .option(
      "--out <file.csv>",
      "write the table, and keep the work so that a rerun does only what is missing",
    )
    .option("--plot <file.svg|png>", "draw the values and the decisions")
    .option("--slurm", "solve on a Slurm cluster, as a job array")
    .option(
      "--sbatch <option>",
      "pass one on, as in --sbatch=--partition=short (repeatable)",
      repeated(String),
    )
    .option(
      "--tasks <n>",
      "the most tasks in an array (default: by the work, within the site's limit)",
      numeric("runs"),
    )
    .addOption(new Option("--work <array>").hideHelp());
  const objective = command.options.find(({ long }) => long === "--objective")!;
  objective.argParser(repeated(String)).description += " (repeat to compare)";
  command.action(async (model: string, given: Options & { work?: string }) => {
    if (given.work !== undefined) return work(model, given.work, given.threads!);
    const options = optionsFrom(given);
    const workplace = (prepared: Prepared): Promise<Workplace> => workplaceFor(prepared, options);
    const outcome = await inTerminal(options, (context) =>
      sweep(model, options, { ...context, workplace }),
    );
    const { result: fields, diagnostics, findings, isComplete } = outcome;
    const text = (): string => describeSweep(outcome.model, findings, fields.reused, isComplete);
    finish({ fields, text, diagnostics });
  });
}
