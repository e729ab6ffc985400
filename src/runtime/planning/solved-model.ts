// A whole `solve`: the plans that the start and the asked situations need, and what they come to.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Weights } from "../mdp/belief-space.js";
import { onlyCounts } from "../mdp/posterior.js";
import type { Host } from "../context/host.js";
import type { Program } from "../mdp/program.js";
import { firstWeights, type Situation, startsOf } from "../mdp/situation.js";
import { Planner } from "./planner.js";
import { type Answer, anyTableOf, type Bounded, type Solution } from "../solving/solution.js";
import type { SolutionData } from "../solving/tabular.js";
import type { SolveSettings } from "../solving/solve.js";
import type { ProgressMonitor } from "../context/progress.js";

export interface SolvedModel {
  manager: Planner;
  /** That of the start, or without one, of the first beliefs. */
  main: Situation;
  strategy: Solution;
  headline?: Bounded;
}

/** Somewhere to plan from, where nothing else is asked. */
export function anySituation(program: Program, weights?: Weights): Situation {
  return { x: program.point(), weights: weights ?? firstWeights(program) };
}

export function meanBounds(parts: [probability: number, bounded: Bounded][]): Bounded {
  const mean = (key: keyof Bounded): number =>
    parts.reduce((sum, [probability, bounded]) => sum + probability * bounded[key]!, 0);
  const error = mean("error");
  const bounded = { value: mean("value"), lower: mean("lower"), upper: mean("upper") };
  return error >= 0 ? { ...bounded, error } : bounded;
}

/** Bounds that are proved for lists of mdpc's own choosing say nothing of the model, so an estimate replaces them. */
function estimated<Own extends Bounded>({ definition }: Program, found: Own): Own {
  const share = definition.listed?.error;
  if (share === undefined) return found;
  const { value, lower, upper } = found;
  return { ...found, lower: NaN, upper: NaN, error: share * Math.abs(value) + (upper - lower) / 2 };
}

export async function solveModel(
  program: Program,
  asked: Situation[],
  weights: Weights | undefined,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<SolvedModel> {
  const starts = program.plan.beliefs || onlyCounts(program) ? startsOf(program, weights) : [];
  const asking = { ...settings, asked: [...starts, ...asked], priors: weights };
  const manager = new Planner(program, program.definition.learning.mode, host, asking, monitor);
  const main =
    starts.reduce((a, b) => (b.probability > a.probability ? b : a), starts[0]) ??
    anySituation(program, weights);
  try {
    await manager.plan(starts.length > 0 ? starts : [main], asked);
  } finally {
    manager.close();
  }
  const strategy = manager.solutionAt(main);
  const headline =
    starts.length > 0 && !program.equations.constraints
      ? meanBounds(
          starts.map(({ x, weights, probability }) => [
            probability,
            manager.solutionAt({ weights }).answer(x, weights),
          ]),
        )
      : (
          strategy.continuous ??
          (program.equations.constraints ? anyTableOf(strategy) : strategy.table)
        )?.headline();
  return { manager, main, strategy, headline: headline && estimated(program, headline) };
}

export function answerAt({ manager }: SolvedModel, situation: Situation): Answer {
  const strategy: Solution | undefined = manager.solutionAt(situation);
  const answer = (
    strategy ??
    fail(
      "usage",
      "With fixed weights, a solution answers only for the weights that it was solved with. Give these as `beliefs` when solving.",
    )
  ).answer(situation.x, situation.weights);
  return estimated(manager.program, answer);
}

/** Without beliefs or time. */
export function stateCountOf({ strategy }: SolvedModel): number {
  return strategy.space.size;
}

/** What a later solve can start `from`. Bounds for all beliefs give nothing of the kind. */
export function valuesOf({ strategy }: SolvedModel): SolutionData | undefined {
  return anyTableOf(strategy)?.data;
}
