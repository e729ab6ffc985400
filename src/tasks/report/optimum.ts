// Solving a model for its report.
import { onlyCounts } from "../../runtime/mdp/posterior.js";
import type { Constrained } from "../solve/constraints.js";
import { solveProgram } from "../solve/solve.js";
import { type Refinement, refine } from "../refine/refine.js";
import { type SimpleRules, simpleRules } from "../rules/simple-rules.js";
import { near } from "../../base/math/scalar.js";
import { atlasOf } from "../../report/atlas.js";
import type { Sheet } from "../../report/sheet.js";
import { traceLimit, type TradeOff } from "../../runtime/planning/trade-off.js";
import type { CheckedModel } from "../../runtime/checking/solve.js";
import type { SolvedModel } from "../../runtime/planning/solved-model.js";
import { solvingWork, warmSolvesIn } from "../../runtime/solving/work.js";
import { Interrupted } from "../../runtime/context/progress.js";
import { type BeliefPolicy, beliefPolicyOf } from "../solve/belief-policy.js";
import type { Inquiry } from "./findings.js";
import type { Lists } from "../rules/list.js";
import { splitName } from "../../base/values/domain.js";
import { unqualified } from "../../compiler/model/stage-scopes.js";
import { declarationsOf } from "../../compiler/model/symbols.js";
import { usesIn } from "../../lint/names.js";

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
  sheets: Sheet[];
  beliefPolicy: BeliefPolicy;
  refinement?: Refinement;
  rules?: { rules: SimpleRules; lists: Lists };
  constrained?: Constrained;
  curves: TradeOff[];
}

export function keepsAllTimes({ program, extras }: Inquiry): boolean {
  const { criterion, horizon, stateCount } = program;
  if (onlyCounts(program)) return true;
  return criterion !== "horizon" || 12 * horizon * stateCount <= ALL_TIMES * extras.host.memory;
}

/** `solves` is how many can be afforded for other beliefs, where those need any. */
async function sheetsOf(inquiry: Inquiry, solved: SolvedModel, solves?: number): Promise<Sheet[]> {
  const { session, extras, model, asked } = inquiry;
  if (solves !== undefined) {
    const sheets = await extras.attempt("Maps for other beliefs", async (monitor) => {
      const all = await atlasOf(model, solved, { asked, solves, monitor });
      if (all[0].dimensions.some(({ kind, labels }) => kind === "belief" && labels.length === 1))
        throw new Interrupted();
      return all;
    });
    if (sheets) return sheets;
  }
  return atlasOf(model, solved, { asked, monitor: session.monitor }).catch((thrown: unknown) => {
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
  const found = await refine(inquiry, solved, extras.host, settings, session.monitor);
  const why = found.trials.every(({ skipped }) => skipped) && found.trials[0]?.skipped;
  if (!why) return found;
  return extras.leaveOut("Solving on finer grids", why);
}

/** A page can explain a `let` by its comment, or by a formula that reads no other `let`. */
function isExplained({ model, unroller }: Inquiry, name: string): boolean {
  const lets = declarationsOf(unroller!.loaded, "let");
  const names = new Set(lets.map((own) => own.name.text));
  return (
    model.meanings.has(name) ||
    lets
      .filter((own) => unqualified(own.name.text) === name)
      .every((own) => usesIn(own).free.every(({ text }) => !names.has(text)))
  );
}

function rulesOf(inquiry: Inquiry, solved: SolvedModel): Promise<Optimum["rules"]> {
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
  const mayAsk = (name: string): boolean => isExplained(inquiry, splitName(name).name);
  return extras.attempt(
    "Simple rules",
    (monitor) => simpleRules({ ...inquiry, mayAsk }, program, extras.host, settings, monitor),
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
      async (monitor) => curves.push(await traceLimit(program, limit, extras.host, {}, monitor)),
      CURVE * solvingWork(solved.strategy),
    );
  return {
    solved,
    converged,
    isPlanning,
    sheets,
    beliefPolicy,
    refinement,
    rules,
    constrained,
    curves,
  };
}
