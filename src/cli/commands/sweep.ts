import { type Command, Option } from "commander";
import { stoppedShort } from "../../tasks/session/task.js";
import { documentOf, type Findings, settingsOf, tableLines } from "../../tasks/sweep/findings.js";
import { type Diagnostic, error, fail } from "../../base/diagnostics/diagnostic.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { describeWitness } from "../../runtime/mdp/fault.js";
import { counted } from "../../base/values/numbers.js";
import { numeric, repeated, withAt, withCheckOption, withSolverSettings } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { openPlot } from "../../tasks/session/plot.js";
import { Session } from "../session.js";
import { prepare, sweep, type SweepOptions } from "../sweep/run.js";
import { sbatchArguments } from "../sweep/slurm.js";
import { work } from "../sweep/worker.js";
import { describeSweep } from "../views/sweep.js";
import { sweepCharts } from "../views/sweep-charts.js";

const MOST_FAILURES_SHOWN = 5;

function troubleIn({ axes, rows }: Findings, file: string): Diagnostic[] {
  const failures = rows.flatMap(({ scenario, error: own }, k): Diagnostic[] => {
    if (!own) return [];
    const witness = settingsOf(axes, scenario);
    const message = `Scenario ${k + 1} (${describeWitness(witness)}) failed. ${own.message}`;
    return [{ ...error("scenario", message), place: { file } }];
  });
  const more = failures.splice(MOST_FAILURES_SHOWN).length;
  if (more > 0)
    failures.push(
      error("scenario", `${counted(more, "more scenario")} failed; the table has each cause.`),
    );
  for (const code of ["contradicted", "unchecked"] as const) {
    const [first, ...others] = rows.filter(({ result }) => result?.finding?.code === code);
    if (!first) continue;
    const where = describeWitness(settingsOf(axes, first.scenario));
    const rest = others.length > 0 ? ` and ${roughCount(others.length)} more` : "";
    const message = `Scenario ${rows.indexOf(first) + 1} (${where})${rest}: ${first.result!.finding!.message}`;
    failures.push({ severity: "warning", code, message, place: { file } });
  }
  const short = rows.filter(
    ({ result }) => result?.converged === false && result.finding?.code !== "contradicted",
  ).length;
  const message = `In ${counted(short, "scenario")} the solver could get no further, and stopped short of the tolerance. Their bounds hold.`;
  return short > 0 ? [...failures, stoppedShort(message)] : failures;
}

async function run(session: Session, options: SweepOptions): Promise<Outcome> {
  const { out, slurm } = options;
  if (slurm && out === undefined)
    fail(
      "usage",
      "--slurm needs --out, in a folder that the nodes can reach: the work is kept beside it.",
    );
  if (!slurm && (options.sbatch || options.tasks))
    fail("usage", "--sbatch and --tasks go with --slurm.");
  const prepared = await prepare(session, options);
  const table = session.createTable(out);
  const plot = openPlot(session, options.plot);
  const { findings, reused, isAfterUpgrade, isComplete, live } = await sweep(
    session,
    prepared,
    options,
  );
  const { rows } = findings;
  const diagnostics = troubleIn(findings, session.name);
  if (isAfterUpgrade)
    diagnostics.push({
      severity: "warning",
      code: "saved",
      message: `The work in ${options.out}.work was done by another version of mdpc, so the sweep started afresh.`,
    });
  const solved = rows.filter((row) => row.result ?? row.error).length;
  if (isComplete) {
    if (table) await session.fill(table, tableLines(findings));
    await plot?.(sweepCharts(findings));
  } else {
    const next =
      out === undefined
        ? "With --out, finished work is kept."
        : "The same command does the rest, and then writes the table.";
    const waiting = live?.waiting ? ` ${live.waiting}` : "";
    const cluster = live
      ? ` The tasks on Slurm go on${waiting}; \`scancel --name=${live.name}\` ends them.`
      : "";
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping}, with ${solved} of ${counted(rows.length, "scenario")} done. ${next}${cluster}`,
      ),
    );
  }
  const converged = isComplete && rows.every(({ result }) => result?.converged);
  return {
    fields: { converged, solved: solved - reused, reused, ...documentOf(findings) },
    text: () => describeSweep(prepared.compiled.model, findings, reused, isComplete),
    diagnostics,
  };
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
    .option("--plot <file.svg>", "draw the values and the decisions")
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
  command.action(
    async (
      name: string,
      given: Omit<SweepOptions, "objective"> & { objective?: string[]; work?: string },
    ) => {
      if (given.work !== undefined) return work(name, given.work, given.threads!);
      const { objective: lines = [], sbatch } = given;
      const options = {
        ...given,
        objective: lines.length === 1 ? lines[0] : undefined,
        objectives: lines.length > 1 ? lines : undefined,
        sbatch: sbatch?.flatMap(sbatchArguments),
      };
      finish(await Session.run(name, options, (session) => run(session, options)));
    },
  );
}
