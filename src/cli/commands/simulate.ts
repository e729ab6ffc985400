import type { Command } from "commander";
import { counted } from "../../base/values/numbers.js";
import { pathLines } from "../../tables/result-tables.js";
import { machine } from "../../host/machine.js";
import { DEFAULT_RUNS, simulate } from "../../runtime/simulation/simulate.js";
import type { TrialOptions } from "../../tasks/session/options.js";
import { stoppedShort } from "../../tasks/session/task.js";
import { numeric, withTrialOptions } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { openPlot } from "../../tasks/session/plot.js";
import { Session } from "../session.js";
import { trialFrom } from "../../tasks/trial/trial.js";
import { describeSimulation } from "../views/trial.js";

interface Options extends TrialOptions {
  runs?: number;
  seed?: number;
  plot?: string;
}

async function simulateModel(session: Session, options: Options): Promise<Outcome> {
  const { trial, model, truths, out, warnings } = await trialFrom(session, options);
  const plot = openPlot(session, options.plot);
  const simulated = await simulate(
    trial,
    machine,
    { ...options, truths, paths: out && "all", settles: true },
    session.watch,
  );
  const { simulation, design, records } = simulated;
  const { diagnostics, ...fields } = simulation;
  diagnostics.unshift(...warnings);
  const isPlanned = trial.policies.every((own) => own.kind !== "managed" || own.manager.converged);
  if (!trial.solved || !isPlanned)
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping} while solving, so the policy called optimal may not be.`,
      ),
    );
  if (simulation.runs < design.runs)
    diagnostics.push(
      stoppedShort(`${session.reasonForStopping} after ${simulation.runs} of ${design.runs} runs.`),
    );
  if (out && records.some(({ lengths }) => lengths.some((length) => length > design.pathSteps)))
    diagnostics.push({
      severity: "warning",
      code: "cut-short",
      message: `The runs were made longer in order to settle, and ${options.out} has the first ${counted(design.pathSteps, "step")} of each. \`--steps ${design.steps}\` writes them all.`,
    });
  if (out) await session.fill(out, pathLines(trial.world, design, records, simulation.runs));
  if (plot) {
    const { coursePlot } = await import("../../report/plots.js");
    await plot(...coursePlot(trial.world, simulated, options.steps));
  }
  return { fields, text: () => describeSimulation(model, simulation), diagnostics };
}

export function addSimulate(mdpc: Command, finish: Finish): void {
  withTrialOptions(
    mdpc.command("simulate"),
    "the steps in a run (default: enough for the objective)",
    "write every step of every run",
  )
    .description("run a policy on the model as written")
    .option("--runs <n>", `(default: ${DEFAULT_RUNS})`, numeric("runs"))
    .option("--seed <n>", "(default: 1)", numeric("seed"))
    .option("--plot <file.svg>", "draw the paths, with their bands")
    .action(async (name: string, options: Options) =>
      finish(await Session.run(name, options, (session) => simulateModel(session, options))),
    );
}
