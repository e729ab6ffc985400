// What it is to solve a model: to plan, and then to check the plan on the model as written.
import type { Weights } from "../mdp/belief-space.js";
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import type { Program } from "../mdp/program.js";
import type { Situation } from "../mdp/situation.js";
import type { Bounded } from "../solving/solution.js";
import { hasFreeUnknowns, type SolveSettings } from "../solving/solve.js";
import { type SolvedModel, solveModel } from "../planning/solved-model.js";
import type { AsWritten } from "./check.js";
import type { Checked, CheckSettings } from "./checked.js";
import { unchecked } from "./unchecked.js";
import { discretisationsOf, isApproximate, provedWhere } from "./discretisations.js";

/** Looking ahead needs the values at every time, which are kept if there are no more than these. */
const FEW_VALUES = { all: 4e6, times: 1e4 };

export interface CheckedSettings extends SolveSettings, CheckSettings {
  /** Those of the asked situations to check from, if not all. */
  checksFrom?: Situation[];
}

export interface CheckedModel extends SolvedModel {
  check: Checked;
  /** Whether it was solved to the tolerance, and its check does not contradict it. */
  converged: boolean;
  /** Whether its values treat each unknown as drawn afresh in every step. */
  planning: boolean;
  /** The words that must go with "proved". */
  where: string;
}

export interface Headline {
  value: number | null;
  lower: number | null;
  upper: number | null;
  /** With `within` there are no bounds, and this estimates the error. */
  error?: number;
  /** The value that the check contradicts. */
  discretised?: Bounded;
}

/** A check follows the policy through all times. */
export function settingsForCheck<Settings extends CheckedSettings>(
  program: Program,
  settings: Settings,
): Settings {
  const { learning } = program.definition;
  if (settings.asDiscretised || (discretisationsOf(program).length === 0 && !program.plan.beliefs))
    return settings;
  const isSmall =
    program.horizon <= FEW_VALUES.times &&
    program.stateCount * program.horizon * (learning.points ?? 1) <= FEW_VALUES.all;
  return { ...settings, wantsPolicy: true, keepsAll: settings.keepsAll || isSmall };
}

export async function solveChecked(
  program: Program,
  asked: Situation[],
  weights: Weights | undefined,
  host: Host,
  settings: CheckedSettings,
  monitor: ProgressMonitor,
): Promise<CheckedModel> {
  const solved = await solveModel(
    program,
    asked,
    weights,
    host,
    settingsForCheck(program, settings),
    monitor,
  );
  const { manager, strategy } = solved;
  // A warm start comes from a like model, which has had the full check.
  const hasNeighbour = settings.from !== undefined;
  const check =
    manager.converged && !settings.asDiscretised && isApproximate(program, strategy.grid?.mdp)
      ? await (
          await import("./solution.js")
        ).checkSolution(solved, settings.checksFrom ?? asked, weights, monitor, hasNeighbour)
      : unchecked();
  return {
    ...solved,
    check,
    converged: manager.converged && check.stands,
    planning: (hasFreeUnknowns(program) || !!manager.counting) && !manager.learnsActively,
    where: provedWhere(program, !!strategy.grid),
  };
}

/** Where the check from a situation failed, its value is what the policy earns as written, and has no bounds. */
export function checkedAt<Own extends Partial<Record<keyof Bounded, number | null>>>(
  { verdicts }: Checked,
  { x }: Situation,
  answer: Own,
): Own & { asWritten?: AsWritten; discretised?: Bounded } {
  const verdict = verdicts.find(({ claim }) => claim.from && claim.starts[0].x === x);
  if (!verdict?.failure) return answer;
  const { asWritten, claim } = verdict;
  return {
    ...answer,
    value: asWritten.mean,
    lower: NaN,
    upper: NaN,
    error: undefined,
    asWritten,
    discretised: claim.values[0],
  };
}

/** From the start. Where the check fails, it is what the policy earns as written, and has no bounds. */
export function headlineOf({
  headline,
  check,
}: Pick<CheckedModel, "headline" | "check">): Headline {
  if (!headline) return { value: null, lower: null, upper: null };
  if (!check.contradicted) return headline;
  return { value: check.asWritten!.mean, lower: null, upper: null, discretised: headline };
}
