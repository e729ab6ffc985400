// Solving a model for its report.
import { onlyCounts } from "../../runtime/mdp/posterior.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import type { Answer } from "../../runtime/solving/solution.js";
import type { Constrained } from "../solve/constraints.js";
import { solveProgram } from "../solve/solve.js";
import { likeliestStart } from "../../tables/policy-slice.js";
import { type Refinement, refine } from "../refine/refine.js";
import { type SimpleRules, simpleRules } from "../rules/simple-rules.js";
import { near } from "../../base/math/scalar.js";
import { atlasOf } from "../../report/atlas.js";
import type { Sheet } from "../../report/sheet.js";
import { traceLimit, type TradeOff } from "../../runtime/planning/trade-off.js";
import type { CheckedModel } from "../../runtime/checking/solve.js";
import { answerAt, type SolvedModel } from "../../runtime/planning/solved-model.js";
import { solvingWork, warmSolvesIn } from "../../runtime/solving/work.js";
import { Interrupted } from "../../runtime/context/watch.js";
import { type BeliefPolicy, beliefPolicyOf } from "../solve/belief-policy.js";
import type { Inquiry } from "./findings.js";

const MOST = { solves: 24, curves: 3 };
/** A trade-off curve takes about this many times the work of solving. */
const CURVE = 10;
/** Under a horizon, every time is kept if that takes no more than this share of the memory. */
const ALL_TIMES = 0.25;

export const UNSOLVED = "The model was not solved to the tolerance.";

export interface Optimum {
  solved: CheckedModel;
  /** To the tolerance, whatever its check says. */
  converged: boolean;
  /** Whether its values treat each unknown as drawn afresh in every step. */
  isPlanning: boolean;
  /** At the situations that were asked about, or else at the likeliest start. */
  answers: (Situation & { answer: Answer })[];
  sheets: Sheet[];
  beliefPolicy: BeliefPolicy;
  refinement?: Refinement;
  rules?: SimpleRules;
  constrained?: Constrained;
  curves: TradeOff[];
}

export function keepsAllTimes({ program, session }: Inquiry): boolean {
  const { criterion, horizon, stateCount } = program;
  if (onlyCounts(program)) return true;
  return criterion !== "horizon" || 12 * horizon * stateCount <= ALL_TIMES * session.host.memory;
}

/** `solves` is how many can be afforded for other beliefs, where those need any. */
async function sheetsOf(inquiry: Inquiry, solved: SolvedModel, solves?: number): Promise<Sheet[]> {
  const { session, extras, model, asked } = inquiry;
  if (solves !== undefined) {
    const sheets = await extras.attempt("Maps for other beliefs", async (watch) => {
      const all = await atlasOf(model, solved, { asked, solves, watch });
      if (all[0].dimensions.some(({ kind, labels }) => kind === "belief" && labels.length === 1))
        throw new Interrupted();
      return all;
    });
    if (sheets) return sheets;
  }
  return atlasOf(model, solved, { asked, watch: session.watch }).catch((thrown: unknown) => {
    if (!(thrown instanceof Interrupted)) throw thrown;
    return atlasOf(model, solved, { asked, cells: 0 });
  });
}

async function refinementOf(
  inquiry: Inquiry,
  solved: SolvedModel,
): Promise<Refinement | undefined> {
  const { session, extras, options, weights } = inquiry;
  const settings = { ...options, weights, seconds: extras.seconds, budgetOption: "extraTime" };
  const found = await refine(inquiry, solved, session.host, settings, session.watch);
  const why = found.trials.every(({ skipped }) => skipped) && found.trials[0]?.skipped;
  if (!why) return found;
  return extras.leaveOut("Solving on finer grids", why);
}

function rulesOf(inquiry: Inquiry, solved: SolvedModel): Promise<SimpleRules | undefined> {
  const { extras, program, options, asked, weights } = inquiry;
  // Other beliefs than the first give another value from the start, to which the rules must be held.
  const isAsSolved = !asked[0]?.weights.some((own, k) => !near(own, solved.main.weights[k]));
  const settings = {
    ...options,
    store: inquiry.session.store,
    work: extras.seconds,
    // The report has made its check already.
    asDiscretised: true,
    ...(isAsSolved ? { weights, solved } : { weights: asked[0].weights }),
  };
  return extras.attempt(
    "Simple rules",
    (watch) => simpleRules(inquiry, program, inquiry.session.host, settings, watch),
    solvingWork(solved.strategy),
  );
}

export async function optimumOf(inquiry: Inquiry): Promise<Optimum> {
  const { session, extras, program, asked, weights, options, warnings } = inquiry;
  const times = keepsAllTimes(inquiry) ? "all" : asked.map(({ x }) => x[program.timeSlot]);
  const settings = {
    ...options,
    store: session.store,
    times,
    asked,
    weights,
    wantsPolicy: true,
  } as const;

  const { solved, constrained, diagnostics } = await solveProgram(inquiry, settings, session);
  const solves = warmSolvesIn(extras.seconds, solved.strategy);
  const { manager, main, planning: isPlanning } = solved;
  const { converged } = manager;

  const start = likeliestStart(solved);
  const situations =
    asked.length > 0 || !start ? asked : [start === main.x ? main : { ...main, x: start }];
  const answers = situations.map((own) => ({ ...own, answer: answerAt(solved, own) }));
  const [now = main] = asked;
  const beliefPolicy = program.plan.beliefs
    ? beliefPolicyOf({ ...solved, main: now, strategy: manager.solutionAt(now) })
    : {};

  warnings.push(...diagnostics);
  if (!converged) extras.leaveOut("Finer grids and simple rules", UNSOLVED);
  const refinement = converged ? await refinementOf(inquiry, solved) : undefined;
  const rules =
    converged && program.decisionCount > 1 && !program.definition.counting
      ? await rulesOf(inquiry, solved)
      : undefined;
  const sheets = await sheetsOf(
    inquiry,
    solved,
    isPlanning && converged && program.plan.beliefs ? Math.min(MOST.solves, solves) : undefined,
  );

  const curves: TradeOff[] = [];
  for (const [limit, { reward }] of constrained?.constraints.slice(0, MOST.curves).entries() ?? [])
    await extras.attempt(
      `The trade-off with \`${reward}\``,
      async (watch) => curves.push(await traceLimit(program, limit, session.host, {}, watch)),
      CURVE * solvingWork(solved.strategy),
    );
  return {
    solved,
    converged,
    isPlanning,
    answers,
    sheets,
    beliefPolicy,
    refinement,
    rules,
    constrained,
    curves,
  };
}
