// A few plain rules that lose little, and the plainest of those that were found.
import { fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { callOf } from "../../base/diagnostics/spelling.js";
import { MOST_RULES } from "../../base/values/option-rules.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import { Refusal } from "../../runtime/mdp/fault.js";
import type { Engine } from "../../runtime/engines/backup.js";
import type { Host } from "../../runtime/context/host.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Solution } from "../../runtime/solving/solution.js";
import {
  DEFAULT_TOLERANCE,
  hasFreeUnknowns,
  openEngine,
  type SolveSettings,
} from "../../runtime/solving/solve.js";
import type { Checked, CheckSettings } from "../../runtime/checking/checked.js";
import { type CheckedModel, solveChecked } from "../../runtime/checking/solve.js";
import type { SolvedModel } from "../../runtime/planning/solved-model.js";
import { Interrupted, type ProgressMonitor } from "../../runtime/context/progress.js";
import { ContinuousJudge } from "./continuous.js";
import { ANYWHERE, Follower, type Judge } from "./follower.js";
import { conditionsIn, countOf, type Lists } from "./list.js";
import { isWhole, Problem, Setting } from "./problem.js";
import { Drawing } from "./drawing.js";
import type { Sample } from "./sample.js";
import { type Found, NEGLIGIBLE, PRICE, Search, secondsFor, WORTH_READING } from "./search.js";
import { policyBlock, type WordedList, wordedLists } from "./wording.js";
import { requireSupport } from "../../runtime/mdp/supports.js";
import type { RuleSubject } from "./features.js";

export interface RuleSettings extends SolveSettings, CheckSettings {
  /** The most rules to give. By default, the fewest that do nearly as well as any. */
  rules?: number;
  /** In counted seconds: the most for evaluating rules, after which the search ends with what it has. */
  work?: number;
  /** In place of the priors. */
  weights?: Weights;
  /** Used if it has the values of all states and times. */
  solved?: SolvedModel;
}

export interface RuleSet {
  count: number;
  /** From the start, if there is one. */
  value: number | null;
  loss: number | null;
  worst: { loss: number; state: Witness; isEverywhere: boolean };
  /** How far the solvers' bounds let a loss be off. A smaller loss is given as 0. */
  accuracy: number;
  lists: WordedList[];
  /** To paste into the model; null if it would need a label that the language cannot spell. */
  policy: string | null;
}

export interface SimpleRules {
  converged: boolean;
  optimum: number | null;
  planning: boolean;
  covers: Solution["covers"];
  chosen: RuleSet;
  /** Each does better than the one before. */
  bySize: RuleSet[];
}

/** The best of each size, as long as it beats the smaller ones by more than it could be off. */
function frontier(found: Found[]): Found[] {
  const kept: Found[] = [];
  for (let count = 0; count <= MOST_RULES; count++) {
    const last = kept[kept.length - 1]?.score;
    const priced = ({ score, lists }: Found): number =>
      score + PRICE * (last ?? score) * conditionsIn(lists).length;
    const [best] = found
      .filter(({ lists }) => countOf(lists) === count)
      .sort((a, b) => priced(a) - priced(b));
    if (best && !(best.score >= last - ANYWHERE * best.error)) kept.push(best);
  }
  return kept;
}

function plainest(kept: Found[], optimum: number): Found {
  const best = kept[kept.length - 1];
  const slack = Math.min(
    WORTH_READING.ofGain * (kept[0].score - best.score),
    WORTH_READING.ofValue * Math.abs(optimum),
  );
  return kept.find(
    ({ score, error }) =>
      score <= Math.max(best.score + slack, NEGLIGIBLE * Math.abs(optimum)) + error,
  )!;
}

export async function simpleRules(
  compiled: RuleSubject,
  program: Program,
  host: Host,
  settings: RuleSettings,
  monitor: ProgressMonitor,
): Promise<{ rules: SimpleRules; lists: Lists; check?: Checked }> {
  const { weights, rules, tolerance = DEFAULT_TOLERANCE } = settings;
  requireSupport(program, "rules", { priors: weights });
  const solved: SolvedModel & Partial<CheckedModel> =
    settings.solved && isWhole(settings.solved)
      ? settings.solved
      : await solveChecked(
          program,
          [],
          weights,
          host,
          { ...settings, times: "all", onGrid: true },
          monitor,
        ).catch((thrown) => {
          if (
            thrown instanceof Refusal &&
            thrown.diagnostics[0].code === "too-large" &&
            program.plan.beliefs
          )
            thrown.diagnostics[0].message += `\nRules are evaluated on a grid of beliefs. \`solve\` and ${callOf("explain", "at")} may do without one.`;
          throw thrown;
        });
  const { continuous } = solved.strategy;
  const problem = continuous ? new Setting(solved, weights) : new Problem(solved, weights);
  const { starts } = problem;
  const optimum = program.sign * (solved.headline?.value ?? NaN);
  let engine: Engine | undefined;
  const prepared = async (): Promise<[Judge, Sample, Drawing | undefined]> => {
    if (!(problem instanceof Problem)) {
      const judge = new ContinuousJudge(problem, continuous!, monitor);
      return [judge, judge.sample(compiled), undefined];
    }
    const { program: solvedProgram, data } = problem.solution;
    const kind = data.algorithms?.includes("branch and bound") ? undefined : data.engine;
    engine = await openEngine(solvedProgram, host, { ...settings, engine: kind }, monitor);
    const follower = new Follower(problem, engine, tolerance, monitor);
    // Sampling follows the optimal policy, which is wasted if no rules can then be evaluated.
    if (secondsFor(follower) > (settings.work ?? Infinity)) throw new Interrupted();
    const drawing = await Drawing.of(compiled, problem, follower, monitor);
    return [follower, drawing.sample, drawing];
  };
  let search: Search | undefined;
  let isComplete = true;
  try {
    search = new Search(problem, ...(await prepared()), optimum, monitor, settings.work);
    await search.run(rules);
  } catch (thrown) {
    if (!(thrown instanceof Interrupted && search?.found.length)) throw thrown;
    isComplete = false;
  } finally {
    engine?.close();
  }

  const kept = frontier(search.found);
  if (kept.length === 0)
    fail(
      "not-supported",
      `No list of at most ${rules ?? MOST_RULES} rules was found that gives an allowed decision and a finite value in every state. A \`let\` for what each \`require\` compares would give rules something to ask about.`,
    );
  const bySize = kept.map(({ lists, value, worst, meanLoss, error }): RuleSet => {
    const told = (loss: number): number => (loss > error ? loss : 0);
    return {
      count: countOf(lists),
      value: value === undefined ? null : program.sign * value + 0,
      loss: value === undefined ? null : told(optimum - value),
      worst: {
        loss: told(worst.loss),
        state: problem.show(worst.at),
        isEverywhere: program.criterion === "average" && worst.loss - meanLoss <= 1e-9 * worst.loss,
      },
      accuracy: error,
      lists: wordedLists(program, lists),
      policy: policyBlock(program, lists),
    };
  });

  const { x, weights: worstWeights } = kept[0].worst.at;
  const scale = starts.length > 0 ? optimum : solved.strategy.answer(x, worstWeights).value;
  const chosen = rules === undefined ? kept.indexOf(plainest(kept, scale)) : kept.length - 1;
  const found = {
    converged: isComplete && solved.manager.converged && kept.every(({ converged }) => converged),
    optimum: starts.length > 0 ? solved.headline!.value : null,
    planning: hasFreeUnknowns(program) && !solved.manager.learnsActively,
    covers: solved.strategy.covers,
    chosen: bySize[chosen],
    bySize,
  };
  return { rules: found, lists: kept[chosen].lists, check: solved.check };
}
