// Solving a compiled program, for the task `solve`, the report, the playground and each scenario of a sweep.
import type { Diagnostic } from "../../base/diagnostics/diagnostic.js";
import type { Model } from "../../compiler/model/model.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import { beliefsAt, type Marginals } from "../../runtime/beliefs/marginals.js";
import type { AsWritten } from "../../runtime/checking/check.js";
import {
  checkedAt,
  type CheckedModel,
  type CheckedSettings,
  type Headline,
  headlineOf,
  solveChecked,
} from "../../runtime/checking/solve.js";
import type { Host } from "../../runtime/context/host.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import { passesOf } from "../../runtime/mdp/passes.js";
import type { Answer, Bounded, Solution } from "../../runtime/solving/solution.js";
import { answerAt } from "../../runtime/planning/solved-model.js";
import { type BeliefPolicy, beliefPolicyOf } from "./belief-policy.js";
import { type Constrained, constrainedOf } from "./constraints.js";
import { placedDiagnostics } from "./placed.js";

export interface SolvingSettings extends CheckedSettings {
  /** The situations to answer for, besides the start. */
  asked?: Situation[];
  /** Those that replace the priors. */
  weights?: Weights;
  /** Whether to give `thresholds` and `graph`, which take work of their own. */
  describesBeliefs?: boolean;
}

export interface CheckedAnswer extends Answer {
  beliefs?: Marginals;
  /** Both are there only if the check from this state failed. */
  asWritten?: AsWritten;
  discretised?: Bounded;
}

/** The part of the task's JSON document that solving alone gives. */
export interface Summary extends Headline, Partial<Constrained>, BeliefPolicy {
  states: number;
  converged: boolean;
  at: CheckedAnswer[];
  planning: boolean;
  beliefs?: Marginals;
  covers?: Solution["covers"] | "reachable states";
  asWritten?: AsWritten;
  method: Solution["method"];
  engine?: "sparse" | "factored";
  algorithms?: string[];
  sweeps: number;
}

export interface Summarised {
  result: Summary;
  diagnostics: Diagnostic[];
  /** For maps, tables and further questions. */
  solved: CheckedModel;
  constrained?: Constrained;
}

export async function solveProgram(
  { model, program }: { model: Model; program: Program },
  { asked = [], weights, describesBeliefs, ...settings }: SolvingSettings,
  { host, monitor }: { host: Host; monitor: ProgressMonitor },
): Promise<Summarised> {
  const solved = await solveChecked(program, asked, weights, host, settings, monitor);
  const { main, strategy, check, converged, planning } = solved;
  const hasBeliefs = program.plan.beliefs !== undefined;
  const at = asked.map((situation) => ({
    ...checkedAt(check, situation, answerAt(solved, situation)),
    beliefs: beliefsAt(program, situation),
  }));
  const constrained = constrainedOf(strategy);
  const algorithms = [
    ...passesOf(program, { ...strategy.space.numbering, isLumped: !!strategy.table?.lumped }),
    ...(strategy.table?.data.algorithms ?? []),
  ];
  const beliefs = beliefsAt(program, main);
  const result = {
    states: strategy.space.size,
    converged,
    ...headlineOf(solved),
    at,
    ...constrained,
    planning,
    ...(beliefs && {
      beliefs,
      covers:
        solved.manager.learnsActively && !hasBeliefs ? ("all beliefs" as const) : strategy.covers,
    }),
    ...(strategy.space.numbering.isExplored && { covers: "reachable states" as const }),
    ...(hasBeliefs && describesBeliefs && beliefPolicyOf(solved)),
    asWritten: check.asWritten,
    method: strategy.method,
    engine: strategy.table?.data.engine,
    algorithms: algorithms.length > 0 ? algorithms : undefined,
    sweeps: strategy.sweeps,
  };
  return { result, diagnostics: placedDiagnostics(model, check), solved, constrained };
}
