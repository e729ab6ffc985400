// A whole `search`: each method's policy, its value on fresh draws, and its distance from the best.
import { type Diagnostic, fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { clausesOf, nodesOf } from "../../compiler/model/model.js";
import { reachable } from "../../compiler/model/node.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { type Host, threadCount } from "../../runtime/context/host.js";
import type { PolicyData } from "../../runtime/policies/policies.js";
import { Program } from "../../runtime/mdp/program.js";
import { follow, type Followed, runsFor, stepsUntil } from "../../runtime/search/measure.js";
import { asPolicy, type Finding, type Problem } from "../../runtime/search/problem.js";
import { surveyOf } from "../../runtime/search/survey.js";
import { DEFAULT_RUNS } from "../../runtime/simulation/simulate.js";
import { samplesOf } from "../../runtime/simulation/statistics.js";
import { hasFreeUnknowns, hasGrids } from "../../runtime/solving/solve.js";
import { type Estimate, estimateOf } from "../../runtime/simulation/summary.js";
import { type Progress, ProgressMonitor } from "../../runtime/context/progress.js";
import type { Setting } from "../../base/values/parameter.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { methodsFor, type Subject, SEARCH_METHODS } from "./methods.js";
import type { Method } from "./names.js";
import { namedPolicy, tuningOf } from "./tuning.js";
import { type Differences, differencesOf, type Baseline, baselineOf } from "./baseline.js";
import { requireSupport } from "../../runtime/mdp/supports.js";

/** The shares of the time that is left which go to learning, and then to the optimum or a bound. */
const SHARES = { learning: 0.5, baseline: 0.5, lastMeasure: 0.9 };
/** Makes the seed for learning from the seed for measuring. */
const OTHER_DRAWS = 0x5bd1e995;

export interface SearchSettings {
  method?: (Method | "all")[];
  policy?: string;
  vary?: string[];
  schedule?: boolean;
  /** False to do without the optimum and the bound. */
  gap?: boolean;
  effort?: number;
  runs?: number;
  seed?: number;
  threads?: number;
  timeLimit?: number;
}

export interface Measured extends Estimate {
  runs: number;
}

export interface Result extends Finding {
  method: Method;
  /** On the model as discretised, unless beliefs move; and as written, where that is another. */
  value: Measured;
  asWritten?: Measured & Pick<Result, "behind">;
  /** How much worse it is than the optimal policy on the same draws, or than the bound. */
  gap?: Estimate & { share: number };
  /** How much worse it is than the best of several methods, on the same draws. */
  behind?: Estimate;
  differences?: Differences;
}

export interface Searched {
  /** False if the time limit or a signal cut any of the work short. */
  converged: boolean;
  results: Result[];
  best: Result;
  baseline: Baseline;
  /** Whether `value` is on the model as discretised. */
  isDiscretised: boolean;
  diagnostics: Diagnostic[];
}

export interface Plan {
  problem: Problem;
  subject: Subject;
  methods: Method[];
  settings: SearchSettings;
}

/** A part of the time that another watch has left. */
class Portion extends ProgressMonitor {
  wasCut = false;
  private readonly until: number;

  constructor(
    private readonly whole: ProgressMonitor,
    timeLimit: number,
    share: number,
  ) {
    super();
    this.until =
      timeLimit < Infinity ? whole.seconds + share * (timeLimit - whole.seconds) : Infinity;
  }

  override get expired(): boolean {
    return (this.wasCut ||= this.whole.expired || this.whole.seconds > this.until);
  }

  override async stopped(progress?: Progress): Promise<boolean> {
    await this.whole.stopped(progress);
    return this.expired;
  }
}

function requireSearchable(program: Program, from?: Point): void {
  requireSupport(program, "search");
  if (program.decisionCount > Number.MAX_SAFE_INTEGER)
    fail(
      "too-large",
      `The model has ${roughCount(program.decisionCount)} decisions, and at most ${roughCount(Number.MAX_SAFE_INTEGER)} can be numbered. Use fewer actions.`,
    );
  if (!from && !program.equations.start)
    fail(
      "missing",
      `The model has no \`start\`. Add one, or say where to begin with ${option("at")}.`,
    );
}

/** Makes every refusal that can be made before the work. `given` are the settings that it was compiled with. */
export function planSearch(
  compiled: Compiled & { program: Program },
  given: Setting[],
  from: Point | undefined,
  settings: SearchSettings,
  host: Host,
  monitor: ProgressMonitor,
): Plan {
  const { program, model } = compiled;
  const { vary, schedule, seed = 1, effort = 1 } = settings;
  requireSearchable(program, from);
  if (schedule && vary)
    fail(
      "usage",
      `${option("vary")} tunes a policy, and ${option("schedule")} searches without one. Give only one of them.`,
    );
  const asked = settings.method ?? (vary || schedule || settings.policy ? ["genetic"] : []);
  const wants = (...methods: Method[]): boolean =>
    asked.some((method) => method === "all" || methods.includes(method));
  const tunes = wants("genetic", "annealing");
  if (!tunes && (vary || schedule))
    fail(
      "usage",
      `${option(vary ? "vary" : "schedule")} is for the methods genetic and annealing.`,
    );
  if (settings.policy && !wants("rollout") && (!tunes || schedule))
    fail(
      "usage",
      `${option("policy")} names the policy that genetic and annealing tune, or that rollout follows.`,
    );
  const policy = namedPolicy(model, settings.policy);
  const subject = {
    compiled,
    program,
    host,
    policy,
    tuning: tunes && !schedule ? tuningOf(compiled, given, settings) : undefined,
  };
  const methods = methodsFor(subject, asked);
  const threads = threadCount(host, settings.threads);
  // A compiled module leaves every parameter open, and then some `let`s read more than the state.
  const { summaries = [] } = new Program(compiled.recompile({ keepOpen: true }).definition)
    .equations;
  const problem = {
    program,
    from,
    survey: surveyOf(program, from),
    summaries: summaries.map(({ name }) => name),
    seed: (seed ^ OTHER_DRAWS) >>> 0,
    effort,
    host,
    threads,
    monitor,
  };
  return { problem, subject, methods, settings };
}

function samplesIn(
  program: Program,
  { records, simulation }: Followed,
  runs = simulation.runs,
): Float64Array {
  return samplesOf(program, records[0], runs, program.definition.objective!.reward).pooled;
}

/** By how much `own` is worse than `other`, over the runs that both have. */
function shortfall(program: Program, own: Followed, other: Followed): Estimate {
  const runs = Math.min(own.simulation.runs, other.simulation.runs);
  const theirs = samplesIn(program, other, runs);
  return estimateOf(
    samplesIn(program, own, runs).map((value, run) => program.sign * (theirs[run] - value) + 0),
  );
}

export async function search({
  problem: whole,
  subject,
  methods,
  settings,
}: Plan): Promise<Searched> {
  const { program, monitor } = whole;
  const { model } = subject.compiled;
  const portions: Portion[] = [];
  const within = (share: number): Problem => {
    portions.push(new Portion(monitor, settings.timeLimit ?? Infinity, share));
    return { ...whole, monitor: portions[portions.length - 1] };
  };
  const findings: Finding[] = [];
  for (const [k, method] of methods.entries())
    findings.push(
      await SEARCH_METHODS[method].run(
        within(SHARES.learning / (methods.length - k * SHARES.learning)),
        subject,
      ),
    );

  const hasRules = reachable(
    nodesOf([...model.steps.flatMap(clausesOf), ...(model.start ?? [])]),
  ).some(({ op }) => op === "nodes" || op === "quantiles");
  const isExact = !hasGrids(program) && !hasRules;
  const { beliefs } = program.plan;
  const learns =
    !!beliefs &&
    (beliefs.inStart ||
      model.learning.mode === "active" ||
      methods.includes("posterior") ||
      program.slots.some(({ hidden }) => hidden));
  const isDiscretised = !learns && (!isExact || hasFreeUnknowns(program));
  const baseline =
    settings.gap === false
      ? {}
      : await baselineOf(within(SHARES.baseline), subject.compiled, learns, isExact);
  const { solved, bound } = baseline;

  const diagnostics = new Map<string, Diagnostic>();
  let left = (isDiscretised ? 2 : 1) * findings.length + (solved ? 1 : 0);
  const measured = async (
    policy: PolicyData,
    runs: number,
    discretised: boolean,
  ): Promise<Followed> => {
    const steps = stepsUntil(program);
    const design = { runs, steps, discretised, seed: settings.seed, settles: true };
    const followed = await follow(within(SHARES.lastMeasure / left--), [policy], design);
    for (const diagnostic of followed.simulation.diagnostics)
      diagnostics.set(diagnostic.code, diagnostic);
    return followed;
  };
  const measureAll = async (discretised: boolean): Promise<Followed[]> => {
    const all: Followed[] = [];
    for (const [k, finding] of findings.entries()) {
      const runs =
        settings.runs ?? (await runsFor(whole, finding, discretised, !!solved?.solution));
      all.push(await measured(asPolicy(finding.policy, methods[k]), runs, discretised));
    }
    return all;
  };
  const main = await measureAll(isDiscretised);
  const most = Math.max(...main.map(({ simulation }) => simulation.runs));
  const optimal =
    solved &&
    (await measured(
      solved.policy,
      learns ? Math.min(most, settings.runs ?? DEFAULT_RUNS) : most,
      isDiscretised,
    ));
  const written = isDiscretised ? await measureAll(false) : [];

  const valueOf = (followed: Followed): Measured => ({
    ...estimateOf(samplesIn(program, followed)),
    runs: followed.simulation.runs,
  });
  const best = main.indexOf(main.reduce((a, b) => (shortfall(program, a, b).mean > 0 ? b : a)));
  const behind = (all: Followed[], k: number): Estimate | undefined =>
    all.length > 1 ? shortfall(program, all[k], all[best]) : undefined;
  const results = findings.map((finding, k): Result => {
    const value = valueOf(main[k]);
    const gap = optimal
      ? shortfall(program, main[k], optimal)
      : bound === undefined
        ? undefined
        : { mean: program.sign * (bound - value.mean), se: value.se };
    return {
      ...finding,
      method: methods[k],
      value,
      asWritten: written[k] && { ...valueOf(written[k]), behind: behind(written, k) },
      gap: gap && {
        ...gap,
        share: gap.mean === 0 ? 0 : gap.mean / Math.abs(solved?.optimum.value ?? bound!),
      },
      behind: behind(main, k),
    };
  });
  const converged = !portions.some(({ wasCut }) => wasCut);
  for (const [k, result] of results.entries())
    result.differences =
      solved?.solution &&
      differencesOf(within(1 / (results.length - k)), result.policy, solved.solution);
  return {
    converged,
    results,
    best: results[best],
    baseline,
    isDiscretised,
    diagnostics: [...diagnostics.values()],
  };
}
