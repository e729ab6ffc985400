// A policy as a list of numbers, for `genetic` and `annealing`, and how good such a list is: its mean
// over a fixed set of runs, the same for every candidate (Kleywegt, Shapiro & Homem-de-Mello, 2002).
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { standardQuantile } from "../../base/math/scores.js";
import type { Value } from "../../base/values/domain.js";
import { RATES } from "../cost/rates.js";
import type { Point } from "../mdp/definition.js";
import { Fault } from "../mdp/fault.js";
import type { Program } from "../mdp/program.js";
import type { Uniform } from "../context/random.js";
import { emptyRecords } from "../simulation/records.js";
import { defaultSteps, designOf } from "../simulation/simulate.js";
import { Simulator } from "../simulation/simulator.js";
import { samplesOf } from "../simulation/statistics.js";
import { estimateOf } from "../simulation/summary.js";
import { assignDigits, digitsOf } from "../policies/found/chooser.js";
import type { Schedule, Tuned } from "../policies/found/found.js";
import { runLength, stepsUntil, trialOf } from "./measure.js";
import { Pool, type Work } from "../threads/pool.js";
import { asPolicy, type Finding, type Problem, within } from "./problem.js";
import { anyOf } from "../policies/found/walker.js";
import { simplified } from "../policies/found/worlds.js";

const BUDGET = { least: 5e9, most: 3e10 };
const CANDIDATES = { eachGene: 500, most: 20_000 };
const RUNS = { least: 16, usual: 100, most: 1000 };
/** While candidates are compared, a run ends when what is left weighs less than this, or after so many steps. */
const [NEGLIGIBLE, MOST_STEPS] = [0.01, 1000];

/** A real number, or the position of one of `high + 1` members. */
export interface Gene {
  low: number;
  high: number;
  kind: "real" | "ordered" | "label";
  first: number;
}

export type Genome = number[];

export interface Encoding {
  genes: Gene[];
  /** Whether a schedule has a decision for each time. */
  isTimed?: boolean;
  /** The policy whose parameters the genes are, with the members of those that have some. Absent for a schedule. */
  tuning?: { policy: string; parameters: { name: string; members?: Value[] }[] };
}

/** The stage of each entry of a schedule. */
function scheduleStages({ horizon, stages }: Program, isTimed: boolean): number[] {
  return isTimed ? new Array<number>(horizon).fill(0) : stages.map((_, stage) => stage);
}

export function scheduleEncoding(
  program: Program,
  isTimed = program.criterion === "horizon",
): Encoding {
  const digits = scheduleStages(program, isTimed).flatMap((stage) => digitsOf(program, stage));
  const genes = digits.map(({ size, isOrdered }): Gene => ({
    low: 0,
    high: size - 1,
    kind: isOrdered ? "ordered" : "label",
    first: 0,
  }));
  return { genes, isTimed };
}

/** Gives the decisions as users write them, without the stages in which nothing is decided. */
export function scheduleRows(program: Program, { decisions, isTimed }: Schedule): Witness[] {
  return scheduleStages(program, isTimed).flatMap((stage, entry) => {
    const x = program.point(isTimed ? entry : 0);
    const when = isTimed ? [program.timeSlot] : program.definition.stages ? [0] : [];
    if (program.definition.stages) x[0] = stage;
    assignDigits(program, x, decisions[entry]);
    const { actions } = program.stages[stage];
    return actions.length > 0 ? [program.show(x, [...when, ...actions])] : [];
  });
}

function decoded(
  program: Program,
  { genes, tuning, isTimed = false }: Encoding,
  genome = genes.map(({ first }) => first),
): Tuned | Schedule {
  if (tuning) {
    const values = tuning.parameters.map(({ name, members }, k) => [
      name,
      members?.[genome[k]] ?? genome[k],
    ]);
    return { form: "tuned", policy: tuning.policy, values: Object.fromEntries(values) };
  }
  let gene = 0;
  const decisions = scheduleStages(program, isTimed).map((stage) =>
    digitsOf(program, stage).reduce(
      (decision, { stride }) => decision + stride * genome[gene++],
      0,
    ),
  );
  return { form: "schedule", isTimed, decisions };
}

export function anyValue({ low, high, kind }: Gene, uniform: Uniform): number {
  return kind === "real" ? low + uniform() * (high - low) : anyOf(high + 1, uniform);
}

/** The nearest value that a gene can have. Five digits of its range are enough, and can be read. */
export function held({ low, high, kind }: Gene, value: number): number {
  const digits =
    kind === "real" && high > low ? within(0, 4 - Math.floor(Math.log10(high - low)), 100) : 0;
  return Math.min(high, Math.max(low, Number(value.toFixed(digits))));
}

/** Moves by about `scale` times the gene's range, and to another member at least. */
export function moved(gene: Gene, value: number, scale: number, uniform: Uniform): number {
  if (gene.kind === "label") return (value + 1 + anyOf(gene.high, uniform)) % (gene.high + 1);
  const by = standardQuantile(uniform()) * scale * (gene.high - gene.low);
  if (gene.kind === "real") return held(gene, value + by);
  const whole = Math.sign(by) * Math.ceil(Math.abs(by));
  return held(gene, value + (held(gene, value + whole) === value ? -Math.sign(by) : whole));
}

/** No optimiser yields more candidates than this in one list. */
const MOST_AT_ONCE = 1000;

interface Setup {
  encoding: Encoding;
  from?: Point;
  nodes?: number;
  seed: number;
  runs: number;
  steps?: number;
}

export const SCORES: Work<Setup, Genome[]> = {
  name: "scores",
  begin([given], { encoding, from, nodes, ...settings }) {
    const program = simplified(given, { nodes });
    const policies = [asPolicy(decoded(program, encoding))];
    const design = designOf(trialOf(program, policies, from), { ...settings, paths: "none" });
    const records = emptyRecords(program, design);
    return (genomes) => (task, out) => {
      policies[0] = asPolicy(decoded(program, encoding, genomes[task]));
      try {
        const simulator = new Simulator(program, program, design, [records]);
        for (let run = 0; run < design.runs; run++) simulator.run(run);
        const { pooled } = samplesOf(
          program,
          records,
          design.runs,
          program.definition.objective!.reward,
        );
        const { mean } = estimateOf(pooled);
        out[0] = Number.isFinite(mean) ? program.sign * mean : -Infinity;
      } catch (thrown) {
        if (!(thrown instanceof Fault && thrown.site.kind === "policy")) throw thrown;
        out[0] = -Infinity;
      }
    };
  },
};

/** Is given the scores of each list of candidates that it yields, until it has used its share. */
export type Optimiser = (
  genes: Gene[],
  candidates: number,
  uniform: Uniform,
) => Generator<Genome[], void, number[]>;

/** `program` has the varied parameters open. Gives the best candidate that the optimiser tried. */
export async function tune(
  problem: Problem,
  encoding: Encoding,
  optimiser: Optimiser,
  uniform: Uniform,
): Promise<Finding & { policy: Tuned | Schedule }> {
  const { program, survey, from, seed, effort, monitor } = problem;
  const { genes } = encoding;
  let best = { genome: genes.map(({ first }) => first), score: -Infinity };
  const isOpenEnded =
    program.criterion === "total" || (program.plan.semiMarkov && program.discount < 1);
  const steps =
    stepsUntil(program, NEGLIGIBLE) ??
    (isOpenEnded ? Math.min(MOST_STEPS, defaultSteps(program)) : undefined);
  const following = program.plan.beliefs?.inAnything
    ? RATES.followedCase * program.beliefs.size
    : 0;
  const length = await runLength(
    problem,
    asPolicy(decoded(program, scheduleEncoding(program, false))),
    steps,
  );
  const runCost = length * (RATES.followedStep + survey.sums + survey.step + following);
  const wanted = Math.min(CANDIDATES.most, CANDIDATES.eachGene * Math.max(1, genes.length));
  const affordable = Math.max(
    BUDGET.least / wanted / runCost,
    Math.min(RUNS.usual, BUDGET.most / wanted / runCost),
  );
  const runs =
    survey.outcomes === 1 && program.plan.startOutcomes <= 1
      ? 1
      : within(RUNS.least, affordable * Math.sqrt(effort), RUNS.most * effort);
  const candidates = Math.sqrt(effort) * within(wanted / 5, BUDGET.most / runs / runCost, wanted);

  const pool = new Pool(
    problem,
    SCORES,
    [program],
    { encoding, from, nodes: survey.nodes, seed, runs, steps },
    { tasks: MOST_AT_ONCE, numbers: MOST_AT_ONCE },
  );
  const scores = new Map<string, number>();
  const search = optimiser(genes, candidates, uniform);
  try {
    for (let asked = search.next(), count = 0; !asked.done;) {
      const genomes = asked.value;
      const fresh = [...new Map(genomes.map((genome) => [genome.join(), genome]))].filter(
        ([key]) => !scores.has(key),
      );
      if (
        await monitor.stopped({ task: "Trying candidates", done: Math.min(1, count / candidates) })
      )
        break;
      const found = await pool.map(
        fresh.map(([, genome]) => genome),
        fresh.length,
        1,
      );
      if (!found) break;
      fresh.forEach(([key, genome], k) => {
        scores.set(key, found[k]);
        if (found[k] > best.score) best = { genome, score: found[k] };
      });
      count += genomes.length;
      asked = search.next(genomes.map((genome) => scores.get(genome.join())!));
    }
  } finally {
    pool.close();
  }
  const failed = [...scores.values()].filter((score) => score === -Infinity).length;
  return {
    policy: decoded(program, encoding, best.genome),
    cost: survey.step,
    candidates: { tried: scores.size, failed },
  };
}
