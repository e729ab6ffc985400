// `simulate`: runs of policies on the model as written.
import { option } from "../../base/diagnostics/spelling.js";
import { counted } from "../../base/values/numbers.js";
import type { Model } from "../../compiler/model/model.js";
import type { Rows } from "../../runtime/listing/rows.js";
import { pathRows } from "../../tables/result-tables.js";
import {
  DEFAULT_RUNS,
  simulate as simulateTrial,
  type Simulation,
} from "../../runtime/simulation/simulate.js";
import type { TrialOptions, SamplingOptions } from "../session/options.js";
import { stoppedShort, type TaskOutcome, taskOf } from "../session/task.js";
import { type Drawing, openPlot } from "../session/plot.js";
import type { Session } from "../session/session.js";
import { trialFrom } from "./trial.js";

export { DEFAULT_RUNS };

export interface SimulateOptions extends TrialOptions, SamplingOptions {
  plot?: string;
}

export type SimulateResult = Omit<Simulation, "diagnostics">;

export interface SimulateOutcome extends TaskOutcome<SimulateResult> {
  model: Model;
  simulation: Simulation;
}

async function simulateModel(session: Session, options: SimulateOptions): Promise<SimulateOutcome> {
  const { trial, model, truths, out, warnings } = await trialFrom(session, options);
  const plot = openPlot(session, options.plot);
  const lists = out ?? options.table;
  const simulated = await simulateTrial(
    trial,
    session.host,
    { ...options, truths, paths: lists ? "all" : undefined, settles: true },
    session.monitor,
  );
  const { simulation, design, records } = simulated;
  const { diagnostics, ...result } = simulation;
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
  if (lists && records.some(({ lengths }) => lengths.some((length) => length > design.pathSteps)))
    diagnostics.push({
      severity: "warning",
      code: "cut-short",
      message: `The runs were made longer in order to settle, and ${options.out ?? "the table"} has the first ${counted(design.pathSteps, "step")} of each. ${option("steps", design.steps)} writes them all.`,
    });
  const table = (): Rows => pathRows(trial.world, design, records, simulation.runs);
  const charts: Drawing = async () => {
    const { coursePlot } = await import("../../report/plots.js");
    return coursePlot(trial.world, simulated, options.steps);
  };
  if (out) await session.fill(out, table());
  await plot?.(charts);
  return { result, diagnostics, table: lists ? table : undefined, charts, model, simulation };
}

export const simulate = taskOf(simulateModel);
