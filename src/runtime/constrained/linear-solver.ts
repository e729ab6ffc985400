// HiGHS, loaded once, and run so that no answer is read from a solve that failed.
import type { Highs, Model } from "highs";
import { requireWasmRoom } from "../context/wasm.js";

export type Verdict = "optimal" | "unbounded" | "failed";

/** Its declarations describe the CommonJS build, in which the function has another place. */
async function load(): Promise<Highs> {
  return ((await import("highs")).default as unknown as () => Promise<Highs>)();
}

let loading: Promise<Highs> | undefined;

export function linearSolver(): Promise<Highs> {
  if (!loading) requireWasmRoom();
  return (loading ??= load());
}

function runOnce(highs: Highs, model: Model): Verdict {
  const { optimal, unbounded, unboundedOrInfeasible } = highs.constants.modelStatus;
  try {
    const status = model.run().modelStatus;
    if (status === optimal) return "optimal";
    return status === unbounded || status === unboundedOrInfeasible ? "unbounded" : "failed";
  } catch (thrown) {
    if (thrown instanceof highs.errors.HighsError) return "failed";
    throw thrown;
  }
}

/** For a program that is known to be feasible. The basis of an earlier run can mislead, so a failure is tried afresh. */
export function runFeasible(highs: Highs, model: Model): Verdict {
  const verdict = runOnce(highs, model);
  if (verdict !== "failed") return verdict;
  model.clearSolver();
  return runOnce(highs, model);
}
