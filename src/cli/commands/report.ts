import { type Command, InvalidArgumentError } from "commander";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { headlineOf } from "../../runtime/checking/solve.js";
import { DEFAULT_RUNS } from "../../runtime/simulation/simulate.js";
import { numberOf } from "../../base/values/domain.js";
import type { Draft } from "../../tasks/session/context.js";
import { stoppedShort } from "../../tasks/session/task.js";
import {
  numeric,
  repeated,
  withAt,
  withCheckOption,
  withDataOptions,
  withSolverOptions,
} from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { USUAL_EXTRA_TIME } from "../report/extras.js";
import { findingsOf, type ReportOptions } from "../report/findings.js";
import { pageOf } from "../report/page.js";
import { Session } from "../session.js";

interface Options extends ReportOptions {
  output: string;
}

function seconds(text: string): number {
  if (numberOf(text) >= 0) return numberOf(text);
  throw new InvalidArgumentError("It must be a number of seconds, or 0.");
}

async function report(session: Session, options: Options): Promise<Outcome> {
  const { output } = options;
  if (!/\.html?$/i.test(output))
    fail("usage", `A report is a web page, so ${output} should end in .html.`);
  let file!: Draft;
  const found = await findingsOf(session, options, () => (file = session.create(output)));
  file.write(pageOf(found));
  file.commit();

  const {
    optimum,
    extras: { leftOut },
    warnings: diagnostics,
  } = found;
  const converged = optimum?.converged ?? true;
  if (!converged || session.watch.expired)
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping}${converged ? "" : " short of the tolerance"}. The report has what was reached, and says so.`,
      ),
    );
  const headline = optimum ? headlineOf(optimum.solved) : { value: null, lower: null, upper: null };
  return {
    fields: {
      files: [output],
      converged: optimum?.solved.converged ?? true,
      ...headline,
      asWritten: optimum?.solved.check.asWritten,
      leftOut,
    },
    text: () =>
      [`Wrote ${output}.`, ...leftOut.map(({ part, why }) => `Left out: ${part}. ${why}`)].join(
        "\n",
      ),
    diagnostics,
  };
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
      seconds,
    )
    .action(async (name: string, options: Options) =>
      finish(await Session.run(name, options, (session) => report(session, options))),
    );
}
