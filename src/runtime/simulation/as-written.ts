// The bounds say nothing of the grid's own error, so a solved policy is also tried on the model as written.
import type { Diagnostic } from "../../base/diagnostics/diagnostic.js";
import { Fault } from "../mdp/fault.js";
import type { Host } from "../context/host.js";
import { ANY_TIME, type PolicyData } from "../policies/policies.js";
import type { Solution } from "../solving/solution.js";
import { hasFreeUnknowns, hasGrids } from "../solving/solve.js";
import type { Estimate } from "./summary.js";
import { Watch } from "../context/watch.js";
import { defaultSteps, simulate } from "./simulate.js";
import type { SimulatedPolicy } from "./statistics.js";

/** In estimated nanoseconds. Counting work instead of time keeps the result the same in every run. */
const LEAST_BUDGET = 4e7;
const SHARE_OF_SOLVING = 0.01;
const RUNS = { least: 16, most: 5000 };

export interface AsWritten extends Estimate {
  runs: number;
  steps: number;
  held: SimulatedPolicy["held"];
}

/** Undefined where the model is solved as written anyway, or the budget allows no useful trial. */
export async function tryAsWritten(
  { program, data }: Solution,
  host: Host,
): Promise<{ asWritten?: AsWritten; diagnostics: Diagnostic[] }> {
  const { plan, criterion, definition } = program;
  const budget = Math.max(LEAST_BUDGET, SHARE_OF_SOLVING * data.sweeps * plan.sweepCost);
  const affordable = Math.floor(budget / plan.stepCost);
  // With durations a short run may cover hardly any time, so the trial is made in full or not at all.
  const steps =
    criterion === "average"
      ? Math.min(
          250 * program.stages.length,
          plan.lasting ? Infinity : Math.floor(affordable / RUNS.least),
        )
      : Math.min(
          defaultSteps(program, 1e-3),
          criterion === "total" ? 1000 : plan.lasting ? 2000 : Infinity,
        );
  const runs = Math.min(RUNS.most, Math.floor(affordable / steps));
  const codes = new Map(
    [...data.frames].flatMap(([time, frame]) =>
      frame.codes ? [[criterion === "horizon" ? time : ANY_TIME, frame.codes] as const] : [],
    ),
  );
  const isWhole = criterion !== "horizon" || codes.size === program.horizon;
  if (
    !(hasGrids(program) || hasFreeUnknowns(program)) ||
    !program.equations.start ||
    !isWhole ||
    !(runs >= (plan.lasting ? RUNS.least : 2) && steps > 0)
  )
    return { diagnostics: [] };

  const name = "The policy's table";
  const policy: PolicyData = data.constrained
    ? { name, kind: "optimal", solution: data }
    : { name, kind: "table", mode: "none", numbering: data.numbering, codes };
  try {
    const { simulation } = await simulate(
      {
        manager: program,
        world: program,
        policies: [policy],
        weights: plan.beliefs && program.beliefs.weights,
        solved: true,
      },
      host,
      { runs, steps, threads: 1, paths: "none" },
      new Watch(),
    );
    const [{ rewards, held }] = simulation.policies;
    const { mean, se } = rewards[definition.rewards[definition.objective!.reward]];
    return {
      asWritten: simulation.diagnostics.length > 0 ? undefined : { mean, se, runs, steps, held },
      diagnostics: [],
    };
  } catch (thrown) {
    if (!(thrown instanceof Fault)) throw thrown;
    const message = `The policy could not be tried on the model as written. ${thrown.message}`;
    return {
      diagnostics: [{ ...thrown.diagnostics[0], severity: "warning", message, witness: undefined }],
    };
  }
}
