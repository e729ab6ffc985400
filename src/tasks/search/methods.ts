// The methods of `search`: what each needs of a model, and how it is run.
import { DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed, quoted, roughCount } from "../../base/diagnostics/wording.js";
import { engineCost, solveCost } from "../../runtime/cost/engines.js";
import { SECOND } from "../../runtime/cost/rates.js";
import { decisionIn } from "../../base/values/decision-code.js";
import { chooseEngine } from "../../runtime/engines/choose.js";
import { refuseHopeless } from "../../runtime/engines/size.js";
import { Fault } from "../../runtime/mdp/fault.js";
import type { Host } from "../../runtime/context/host.js";
import { Program } from "../../runtime/mdp/program.js";
import { Streams } from "../../runtime/context/random.js";
import { annealing } from "../../runtime/search/annealing.js";
import { fitted } from "../../runtime/search/fitted.js";
import type { Schedule, Tuned } from "../../runtime/policies/found/found.js";
import {
  type Encoding,
  type Optimiser,
  scheduleEncoding,
  tune,
} from "../../runtime/search/genes.js";
import { genetic } from "../../runtime/search/genetic.js";
import type { Finding, Problem } from "../../runtime/search/problem.js";
import { rollout } from "../../runtime/search/rollout.js";
import { MOST_ENTRIES, tabular, timeCount } from "../../runtime/search/tabular.js";
import { dataOf } from "../../runtime/mdp/portable.js";
import { hasFreeUnknowns } from "../../runtime/solving/solve.js";
import { solve } from "../../runtime/constrained/any.js";
import { StateSpace } from "../../runtime/mdp/state-space.js";
import { finished } from "../../runtime/context/progress.js";
import { splitName } from "../../base/values/domain.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { atMeans } from "./at-means.js";
import type { Method } from "./names.js";

const MOST_GENES = 2000;
/** The most that exact solving may take as part of a search. */
export const WORTH_SOLVING = 200 * SECOND;
/** The share of the usual work that goes into finding a constant decision for `rollout` to follow. */
const BASE_EFFORT = 0.02;

export interface Subject {
  compiled: Compiled;
  program: Program;
  host: Host;
  /** A policy of the model for `rollout` to follow, and the parameters to tune if not a schedule. */
  policy?: string;
  tuning?: Encoding;
}

interface SearchMethod {
  /** Why it does not suit, as a clause. */
  objection(subject: Subject): string | undefined;
  run(problem: Problem, subject: Subject): Promise<Finding>;
}

export function isSolvable(program: Program, host: Host, most = WORTH_SOLVING): boolean {
  try {
    refuseHopeless(program, host.memory);
    const choice = chooseEngine(finished(StateSpace.listed(program)), host);
    return choice.fits && solveCost(program, engineCost(program, choice)) <= most;
  } catch (thrown) {
    if (thrown instanceof DiagnosticError && !(thrown instanceof Fault)) return false;
    throw thrown;
  }
}

function ifHidden({ program }: Subject): string | undefined {
  const hidden = program.slots.find((slot) => slot.hidden);
  return hidden && `it decides by the state, and \`${hidden.name}\` is hidden`;
}

function byTable(isOnPolicy: boolean): SearchMethod {
  return {
    objection(subject) {
      const { program } = subject;
      const isListed = program.plan.restricted && isSolvable(program, subject.host);
      const states = isListed ? finished(StateSpace.listed(program)).size : program.stateCount;
      const entries = states * timeCount(program) * program.decisionCount;
      const tooMany = `its table would have ${roughCount(entries)} entries, one for each ${program.criterion === "horizon" ? "time, " : ""}state and decision, and it can learn at most ${roughCount(MOST_ENTRIES)}`;
      return ifHidden(subject) ?? (entries > MOST_ENTRIES ? tooMany : undefined);
    },
    run: (problem) => tabular(problem, isOnPolicy),
  };
}

function byGenes(optimiser: Optimiser): SearchMethod {
  return {
    objection({ program, tuning }) {
      const count = tuning?.genes.length ?? timeCount(program) * program.actions.length;
      return count > MOST_GENES
        ? `it would have to find ${roughCount(count)} numbers, and can search over at most ${roughCount(MOST_GENES)}`
        : undefined;
    },
    async run(problem, { compiled, program, tuning }) {
      const uniform = new Streams(~problem.seed).stream(0);
      if (!tuning) return tune(problem, scheduleEncoding(program), optimiser, uniform);
      const keepOpen = tuning.tuning!.parameters.map(({ name }) => splitName(name).name);
      const open = new Program(compiled.recompile({ keepOpen }).definition);
      const from =
        problem.from &&
        open.point().map((value, slot) => (slot <= open.timeSlot ? problem.from![slot] : value));
      const finding = await tune({ ...problem, program: open, from }, tuning, optimiser, uniform);
      return { ...finding, policy: { ...(finding.policy as Tuned), copy: dataOf(open) } };
    },
  };
}

async function baseOf(problem: Problem, { program, policy }: Subject): Promise<Tuned | Schedule> {
  if (policy !== undefined) return { form: "tuned", policy, values: {} };
  const uniform = new Streams(~problem.seed).stream(0);
  return (
    await tune(
      { ...problem, effort: BASE_EFFORT },
      scheduleEncoding(program, false),
      annealing,
      uniform,
    )
  ).policy;
}

async function deterministic(
  { host, threads, monitor }: Problem,
  { compiled }: Subject,
): Promise<Finding> {
  const program = atMeans(compiled.recompile({}).model);
  const solution = await solve(program, host, { threads, times: "policy" }, monitor).catch(
    (thrown: unknown) => {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
      return fail(
        "method",
        `\`deterministic\` does not suit this model: it cannot be solved with its draws at their means. ${thrown.message}\nUse \`fitted\`.`,
      );
    },
  );
  if (solution.data.numbering.isExplored)
    fail(
      "method",
      "`deterministic` does not suit this model: it has too many states for a table, and the noise leads beyond those that the means do.\nUse `fitted`.",
    );
  const decisions = Array.from({ length: timeCount(program) }, (_, time) =>
    Array.from(solution.frameAt(time)?.codes ?? [], decisionIn),
  );
  return { policy: { form: "table", order: solution.data.numbering.order, decisions }, cost: 200 };
}

export const SEARCH_METHODS: Record<Method, SearchMethod> = {
  fitted: { objection: ifHidden, run: (problem) => fitted(problem) },
  posterior: {
    objection({ program }) {
      if (!hasFreeUnknowns(program) && !program.plan.beliefs)
        return "it learns about unknowns and hidden states, and there are none";
      const isFixed =
        program.definition.learning.mode === "none" && !program.slots.some(({ hidden }) => hidden);
      return isFixed
        ? `it updates the weights of the unknowns, which \`learning none\` holds fixed (add ${option("learning", "passive")})`
        : undefined;
    },
    run: (problem) => fitted(problem, true),
  },
  rollout: {
    objection: ifHidden,
    run: async (problem, subject) => rollout(problem, await baseOf(problem, subject)),
  },
  genetic: byGenes(genetic),
  annealing: byGenes(annealing),
  "q-learning": byTable(false),
  sarsa: byTable(true),
  deterministic: {
    objection: (subject) =>
      ifHidden(subject) ??
      (isSolvable(atMeans(subject.compiled.recompile({}).model), subject.host)
        ? undefined
        : "it solves exactly, and even without chance the model is too large for that"),
    run: deterministic,
  },
};

/** By default the method is the first that suits. */
export function methodsFor(subject: Subject, asked: (Method | "all")[] = []): Method[] {
  const all = Object.keys(SEARCH_METHODS) as Method[];
  const suits = (method: Method): boolean =>
    SEARCH_METHODS[method].objection(subject) === undefined;
  if (asked.length === 0) return [all.find(suits)!];
  for (const method of all.filter((other) => asked.includes(other))) {
    const objection = SEARCH_METHODS[method].objection(subject);
    if (objection)
      fail(
        "method",
        `\`${method}\` does not suit this model: ${objection}. Use ${listed(all.filter(suits).map(quoted), "or")}.`,
      );
  }
  return [...new Set(asked.flatMap((method) => (method === "all" ? all.filter(suits) : method)))];
}
