import { type Command, Option } from "commander";
import type { SolvingOptions } from "../../tasks/session/options.js";
import { stoppedShort } from "../../tasks/session/task.js";
import { solve as solveTask } from "../../tasks/solve/solve.js";
import { beliefPolicyLines, policyLines } from "../../tables/policy-table.js";
import { machine } from "../../host/machine.js";
import { hasGrids } from "../../runtime/solving/solve.js";
import { beliefsFrom, situationsAsked } from "../../tasks/session/data.js";
import { withCheckOption, withSolvingOptions } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { Session } from "../session.js";
import { describeSolution } from "../views/solution.js";

interface Options extends SolvingOptions {
  tradeOff?: string;
  plot?: string;
  refine?: boolean;
}

async function solve(session: Session, options: Options): Promise<Outcome> {
  if (options.tradeOff !== undefined)
    return (await import("../trade-off.js")).traceTradeOff(session, options, options.tradeOff);
  const compiled = await session.compile();
  const { program, model } = compiled;
  const { weights, now, warnings: diagnostics } = await beliefsFrom(session, program, options);
  const asked = situationsAsked(program, options.at, weights, now);
  const out = session.createTable(options.out);
  const plot =
    options.plot === undefined
      ? undefined
      : (await import("../../tasks/session/plot.js")).openPlot(session, options.plot);
  // With one state, time is the other axis of a plot.
  const times =
    out || (plot && program.states.length < 2) ? "all" : asked.map(({ x }) => x[program.timeSlot]);
  const {
    result,
    solved,
    constrained,
    diagnostics: checks,
  } = await solveTask(
    compiled,
    { ...options, store: session.store, times, asked, weights, describesBeliefs: true },
    { host: machine, watch: session.watch },
  );
  const { manager, main, strategy, headline } = solved;
  const { converged } = manager;
  const { at } = result;
  const { table } = strategy;
  diagnostics.push(...checks);
  if (
    converged &&
    table &&
    program.criterion === "average" &&
    hasGrids(program) &&
    !program.definition.stages
  )
    diagnostics.push(
      ...(await (
        await import("../../tasks/solve/trap.js")
      ).trapWarnings(session, compiled, table.space)),
    );
  if (!converged) {
    const { lower, upper } = headline ?? at[0] ?? table?.bounded(0) ?? { lower: 0, upper: 0 };
    const bounds = Number.isFinite(upper - lower)
      ? "The bounds shown hold, but the policy may not be the best."
      : "No bounds could be found.";
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping} short of the tolerance, after ${strategy.sweeps} sweeps. ${bounds}`,
      ),
    );
  }
  if (out)
    await session.fill(
      out,
      table && !options.points
        ? policyLines(table)
        : await beliefPolicyLines(manager, main.weights),
    );
  if (plot)
    await plot(await (await import("../../report/plots.js")).policyPlot(model, solved, asked));
  // Under `subject to` a decision has no loss.
  const answers = constrained
    ? at.map((answer) => ({
        ...answer,
        choices: answer.choices.map(({ action, probability }) => ({ action, probability })),
      }))
    : at;
  const fields = { ...result, at: answers };
  const outcome = {
    fields,
    text: () => describeSolution({ model, solved, asked, at, beliefPolicy: result, constrained }),
    diagnostics,
  };
  if (!options.refine) return outcome;
  const { withRefinement } = await import("../refine.js");
  return withRefinement(outcome, session, compiled, solved, { ...options, weights });
}

export function addSolve(mdpc: Command, finish: Finish): void {
  withSolvingOptions(
    withCheckOption(mdpc.command("solve")),
    "a state, and perhaps beliefs, to report on (repeatable)",
    "write the policy and value of every state",
  )
    .description("find the optimal policy, and its value with bounds")
    .option("--refine", "solve again on finer grids and rules, and say what changes")
    .option("--plot <file.svg>", "draw the policy")
    .option(
      "--save <file>",
      "keep the solution for --load, with checkpoints from which the same command resumes",
    )
    .addOption(
      new Option(
        "--trade-off <reward>",
        'trace the best objective for each level of a reward, as in "less risk"',
      ).conflicts(["at", "refine", "save", "load"]),
    )
    .action(async (name: string, options: Options) =>
      finish(await Session.run(name, options, (session) => solve(session, options))),
    );
}
