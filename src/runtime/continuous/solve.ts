// Solves a model with `within` in which everything is seen, or the weights are held fixed.
import type { ProgressMonitor } from "../context/progress.js";
import type { Program } from "../mdp/program.js";
import type { SolveSettings } from "../solving/solve.js";
import { DEFAULT_ACCURACY } from "./accuracy.js";
import { adapt, goalOf, startOrigin } from "./adapt.js";
import { ContinuousSolution } from "./solution.js";

/** Of more asked states, so many are refined for. */
const MOST_ASKED = 200;

/** The store keeps it under the key of its `weights`. */
export async function solveContinuous(
  weights: string,
  program: Program,
  { accuracy = DEFAULT_ACCURACY, asked = [], store }: SolveSettings,
  monitor: ProgressMonitor,
): Promise<ContinuousSolution> {
  const key = `collocation ${weights}`;
  const stride = Math.ceil(asked.length / MOST_ASKED);
  const points = asked.filter((_, k) => k % stride === 0).map(({ x }) => x);
  const stored = store?.contents.plans.get(key)?.continuous;
  const saved = stored && new ContinuousSolution(program, stored);
  const isAccurate = points.every((x) => {
    const { value = 0, error = 0 } = saved?.valueAt(x.slice()) ?? {};
    return error <= accuracy * Math.abs(value);
  });
  if (saved?.converged && saved.data.accuracy <= accuracy && isAccurate) {
    store!.counts.taken++;
    return saved;
  }
  const hasStart = program.equations.start && !program.plan.beliefs?.inStart;
  const origins = [
    ...(hasStart ? [startOrigin(program)] : []),
    ...points.map((x) => [{ x, probability: 1 }]),
  ];
  const goal = goalOf(program, accuracy, program.definition.objective!.reward, program.sign);
  const { data } = await adapt({ program, goal, accuracy }, origins, monitor);
  store?.keep(key, { tolerance: accuracy, continuous: data });
  return new ContinuousSolution(program, data);
}
