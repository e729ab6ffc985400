// `solve`: the optimal policy, and its value with bounds.
import type { Diagnostic } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { counted, figure } from "../../base/values/numbers.js";
import type { Model } from "../../compiler/model/model.js";
import type { CheckSettings } from "../../runtime/checking/checked.js";
import type { CheckedModel } from "../../runtime/checking/solve.js";
import {
  ContinuousSolution,
  type Representation,
  representationOf,
} from "../../runtime/continuous/solution.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import type { Bounded } from "../../runtime/solving/solution.js";
import type { Refinement } from "../refine/refine.js";
import type { Keeping, SolvingOptions } from "../session/options.js";
import { type Drawing, openPlot } from "../session/plot.js";
import type { SavedSolution } from "../session/saving.js";
import { stoppedShort, taskOf, type TaskOutcome } from "../session/task.js";
import type { Constrained } from "./constraints.js";
import { type CheckedAnswer, solveProgram, type Summary } from "./solve.js";
import { isListable, policyRows } from "../../runtime/listing/policy.js";
import type { Rows } from "../../runtime/listing/rows.js";
import { hasGrids } from "../../runtime/solving/solve.js";
import { beliefsFrom, situationsAsked } from "../session/data.js";
import type { Session } from "../session/session.js";

export interface SolveOptions extends SolvingOptions, CheckSettings, Keeping {
  /** Whether to solve again on finer grids and draws. */
  refine?: boolean;
  out?: string;
  plot?: string;
  save?: string;
}

type Choice = CheckedAnswer["choices"][number];

/** Under `subject to` a decision has a probability and no loss. */
export interface SolvedAt extends Omit<CheckedAnswer, "choices"> {
  choices: (Omit<Choice, "loss"> & Partial<Pick<Choice, "loss">>)[];
}

export interface SolveResult extends Omit<Summary, "at">, SavedSolution {
  at: SolvedAt[];
  /** With `within`, what mdpc chose. */
  chosen?: Representation;
  refinement?: Refinement;
}

export interface SolveOutcome extends TaskOutcome<SolveResult> {
  model: Model;
  solved: CheckedModel;
  asked: Situation[];
  at: CheckedAnswer[];
  constrained?: Constrained;
}

function withoutLosses(answer: CheckedAnswer): SolvedAt {
  return {
    ...answer,
    choices: answer.choices.map(({ action, probability }) => ({ action, probability })),
  };
}

function shortfall(
  session: Session,
  { sweeps }: Summary,
  isEstimated: boolean,
  reached?: Bounded,
): Diagnostic {
  if (isEstimated) {
    const error =
      reached?.error === undefined
        ? ""
        : `, with an estimated error of ${figure(reached.error, 2)}`;
    return stoppedShort(
      `${session.reasonForStopping} short of the accuracy${error}. A larger ${option("accuracy")} accepts that, and narrower ranges may help.`,
    );
  }
  const bounds = Number.isFinite(reached ? reached.upper - reached.lower : 0)
    ? "The bounds shown hold, but the policy may not be the best."
    : "No bounds could be found.";
  return stoppedShort(
    `${session.reasonForStopping} short of the tolerance, after ${counted(sweeps, "iteration")}. ${bounds}`,
  );
}

async function solveFor(session: Session, options: SolveOptions): Promise<SolveOutcome> {
  const compiled = await session.compileToSolve();
  const { program, model } = compiled;
  const { weights, now, warnings: diagnostics } = await beliefsFrom(session, program, options);
  const asked = situationsAsked(program, options.at, weights, now);
  const out = session.createTable(options.out);
  const plot = openPlot(session, options.plot);
  // With one state, time is the other axis of a plot.
  const isDrawnByTime = program.states.length < 2;
  const [lists, draws] = [out ?? options.table, plot ?? options.chart];
  const times =
    lists || (draws && isDrawnByTime) ? "all" : asked.map(({ x }) => x[program.timeSlot]);
  const settings = {
    ...options,
    store: session.store,
    times,
    asked,
    weights,
    describesBeliefs: true,
    reachedOnly: !lists && !draws,
  } as const;
  const {
    result,
    solved,
    constrained,
    diagnostics: checks,
  } = await solveProgram(compiled, settings, session);
  const { manager, strategy, headline } = solved;
  const { converged } = manager;
  const { at } = result;
  const chosen = representationOf(strategy);
  const { table } = strategy;
  diagnostics.push(...checks);
  const mayHaveTrap =
    program.criterion === "average" && hasGrids(program) && !program.definition.stages;
  if (converged && table && mayHaveTrap) {
    const { trapWarnings } = await import("./trap.js");
    diagnostics.push(...(await trapWarnings(session, compiled, table.space)));
  }
  if (!converged)
    diagnostics.push(shortfall(session, result, !!chosen, headline ?? at[0] ?? table?.bounded(0)));
  const rows = async (): Promise<Rows> => {
    const { continuous } = strategy;
    if (!continuous) return policyRows(solved, !!options.points);
    const { withCloserPoints } = await import("../refine/closer.js");
    const from = program.equations.start ? [] : asked.map(({ x }) => x);
    const closer = withCloserPoints(compiled, [continuous], from);
    const listed = closer ? new ContinuousSolution(closer, continuous.data) : strategy;
    return policyRows({ ...solved, strategy: listed }, !!options.points);
  };
  const charts: Drawing = async () => {
    const { policyPlot } = await import("../../report/plots.js");
    return [await policyPlot(model, solved, asked)];
  };
  const hasAllStates = !strategy.space.numbering.isExplored;
  const isWhole = hasAllStates && isListable(solved, !!options.points);
  if (out) await session.fill(out, await rows());
  await plot?.(charts);
  let refinement: Refinement | undefined;
  if (options.refine && converged) {
    const { refine } = await import("../refine/refine.js");
    refinement = await refine(
      compiled,
      solved,
      session.host,
      { ...options, weights },
      session.monitor,
    );
    if (session.monitor.expired && refinement.trials.some(({ skipped }) => skipped))
      diagnostics.push(stoppedShort(`${session.reasonForStopping} while refining.`));
  }
  return {
    result: {
      ...result,
      at: constrained ? at.map(withoutLosses) : at,
      chosen,
      refinement,
      ...session.saving?.summary,
    },
    diagnostics,
    table: lists || isWhole ? rows : undefined,
    charts: draws || isWhole || (table && hasAllStates && !isDrawnByTime) ? charts : undefined,
    model,
    solved,
    asked,
    at,
    constrained,
  };
}

export const solve = taskOf(solveFor);
