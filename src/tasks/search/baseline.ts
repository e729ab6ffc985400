// What a found policy is held against: the optimum where that is within reach, or else a proved bound.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { firstWeights } from "../../runtime/mdp/situation.js";
import type { PolicyData } from "../../runtime/policies/policies.js";
import { Streams } from "../../runtime/context/random.js";
import { foundDecider, type FoundPolicy } from "../../runtime/policies/found/found.js";
import type { Problem } from "../../runtime/search/problem.js";
import { sampling, Walker } from "../../runtime/policies/found/walker.js";
import { discretisedWorld } from "../../runtime/simulation/discretised.js";
import type { Bounded } from "../../runtime/solving/solution.js";
import { answerAt, solveModel } from "../../runtime/planning/solved-model.js";
import { OPTIMAL } from "../../runtime/simulation/trial.js";
import { Interrupted } from "../../runtime/context/progress.js";
import { boundOf } from "../bound/bound.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { isSolvable, WORTH_SOLVING } from "./methods.js";
import type { TabularSolution } from "../../runtime/solving/tabular.js";
import { supports } from "../../runtime/mdp/supports.js";

/** Planning over beliefs takes about as long as this many plain solves. */
const SOLVES_FOR_BELIEFS = 300;
const DECISIONS_COMPARED = 3000;
const STEPS_COMPARED = 100;
const MOST_SHOWN = 5;

export interface Baseline {
  /** No policy does better on the model that `value` is measured on. */
  bound?: number;
  /** Why there is no bound, as a clause. */
  reason?: string;
  /** What `solve` gives; with its solution, if that holds the weights fixed. */
  solved?: { optimum: Bounded; policy: PolicyData; solution?: TabularSolution };
}

async function exactly(
  { program, from, host, threads, store, monitor }: Problem,
  learns: boolean,
  isExact: boolean,
): Promise<Baseline> {
  const at = from && { x: from, weights: firstWeights(program, from) };
  const solved = await solveModel(
    program,
    at ? [at] : [],
    undefined,
    host,
    { threads, store, times: "policy", keepsAll: true },
    monitor,
  );
  const { manager, strategy } = solved;
  const { value, lower, upper } = at ? answerAt(solved, at) : solved.headline!;
  const bound = program.sign > 0 ? upper : lower;
  const isProved =
    Number.isFinite(bound) &&
    (!learns ||
      (isExact &&
        strategy.covers === "all beliefs" &&
        (manager.learnsActively || program.beliefs.cases.hypotheses.length === 1)));
  const proved = isProved
    ? { bound }
    : {
        reason: manager.converged
          ? "what solving proves does not cover every manager who learns"
          : "solving stopped short",
      };
  if (!manager.converged) return proved;
  manager.mayPlan = () => !monitor.expired;
  const table = learns ? undefined : strategy.table;
  const policy: PolicyData = table
    ? { name: OPTIMAL, kind: "optimal", solution: table.data }
    : { name: OPTIMAL, kind: "managed", manager };
  return { ...proved, solved: { optimum: { value, lower, upper }, policy, solution: table } };
}

/** With `learns`, beliefs move and policies are measured as written. `isExact` says that discretising changes nothing. */
export async function baselineOf(
  problem: Problem,
  compiled: Compiled,
  learns: boolean,
  isExact: boolean,
): Promise<Baseline> {
  const { program, from, host, monitor } = problem;
  const verdict = supports(program, "solve");
  if (verdict !== true) return { reason: `the model has ${verdict.subject}` };
  try {
    if (
      problem.store ||
      isSolvable(program, host, WORTH_SOLVING / (learns ? SOLVES_FOR_BELIEFS : 1))
    )
      return await exactly(problem, learns, isExact);
    if (learns) return { reason: "the model is too large to solve, and its manager learns" };
    const relaxed = await boundOf(compiled, monitor, { from });
    return relaxed.bound === null ? { reason: relaxed.reason } : { bound: relaxed.bound };
  } catch (thrown) {
    if (thrown instanceof Interrupted) return { reason: "there was no time for it" };
    if (thrown instanceof DiagnosticError && thrown.diagnostics[0].code === "too-large")
      return { reason: "the model cannot be solved at its size" };
    throw thrown;
  }
}

export interface Differences {
  /** Of the found policy's decisions, discounted: the share that lose anything against the optimal one. */
  share: number;
  /** Where most is lost. A `loss` is that of deciding so once; null if it lowers the long run itself. */
  states: {
    state: Witness;
    found: Witness;
    optimal: Witness;
    share: number;
    loss: number | null;
  }[];
}

/** Along the found policy's own paths on the model as discretised. */
export function differencesOf(
  { program, from, seed, monitor }: Problem,
  found: FoundPolicy,
  solution: TabularSolution,
): Differences | undefined {
  // A large model with a horizon keeps only its decisions, from which no loss follows.
  if (!solution.frameAt(program.horizon - 1)?.values) return undefined;
  const [walker, decider] = [new Walker(discretisedWorld(program)), foundDecider(program, found)];
  const draw = sampling(new Streams(seed).stream(0));
  const slots =
    program.criterion === "horizon" ? [program.timeSlot, ...program.states] : program.states;
  const met = new Map<string, Differences["states"][number]>();
  let total = 0;
  for (let count = 0; count < DECISIONS_COMPARED && !(count > 0 && monitor.expired); count++) {
    const x = walker.begin(draw, from);
    const last =
      count +
      Math.min(
        DECISIONS_COMPARED,
        program.horizon < Infinity ? program.horizon : STEPS_COMPARED * program.stages.length,
      );
    for (
      let weight = 1;
      count < last && Number.isNaN(walker.ending(x));
      count++, weight *= walker.discount
    ) {
      const decision = decider.decide(x);
      if (decision < 0) throw decider.fault(x);
      total += weight;
      if (decision !== solution.decide(x.slice())) {
        const [state, action] = [program.show(x, slots), program.show(x, program.actions)];
        const key = JSON.stringify(state);
        if (!met.has(key)) {
          const { choices, action: optimal } = solution.answer(x.slice());
          const { loss } = choices.find(
            (choice) => JSON.stringify(choice.action) === JSON.stringify(action),
          )!;
          met.set(key, { state, found: action, optimal: optimal!, share: 0, loss });
        }
        met.get(key)!.share += weight;
      }
      walker.advance(x.slice(), draw, x);
    }
  }
  const states = [...met.values()]
    .filter(({ loss }) => loss !== 0)
    .map((own) => ({ ...own, share: own.share / total }));
  const cost = ({ share, loss }: Differences["states"][number]): number =>
    share * (loss ?? Number.MAX_VALUE);
  return {
    share: states.reduce((sum, { share }) => sum + share, 0),
    states: states.sort((a, b) => cost(b) - cost(a)).slice(0, MOST_SHOWN),
  };
}
