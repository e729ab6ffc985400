// Solves a model with `subject to`. The lower bound is what the randomised policy is found to earn.
import { quoted } from "../../base/diagnostics/wording.js";
import { shortNumber } from "../../base/values/domain.js";
import type { Host } from "../context/host.js";
import { Interrupted, type ProgressMonitor } from "../context/progress.js";
import { Refusal } from "../mdp/fault.js";
import type { Program } from "../mdp/program.js";
import { type Chances, keyOfPoint, type RandomisedPolicy } from "../solving/randomised-policy.js";
import { largestSize, meets } from "../solvers/solved.js";
import {
  checkpointOn,
  DEFAULT_TOLERANCE,
  type SolveSettings,
  withEngine,
} from "../solving/solve.js";
import { type SolutionData, TabularSolution } from "../solving/tabular.js";
import { Columns } from "./columns.js";
import { Lagrangian, Unsettled } from "./lagrangian.js";
import { floorsOf } from "./measures.js";
import { realise, type Realised } from "./mixture.js";

/** A multiplier is the gain from loosening a limit, so it is read just on that side. */
const LOOSENING = 1e-7;

/** Names the first constraint that cannot be added to those before it. */
export async function refuseInfeasible(
  program: Program,
  columns: Columns,
  floors: number[],
): Promise<never> {
  const { constraints } = program.equations;
  const upTo = (count: number): number[] =>
    floors.map((floor, k) => (k <= count ? floor : -Infinity));
  const last = floors.findLastIndex((floor) => floor > -Infinity);
  let k = 1;
  while (k < last && floors[k] < Infinity && (await columns.settle(0, upTo(k))).isFeasible) k++;
  const { reward, atMost, bound } = constraints![k - 1];
  const bestWith = async (count: number): Promise<string> => {
    const { totals } = await columns.settle(k, upTo(count));
    return shortNumber(Number(((atMost ? -1 : 1) * totals[k]).toPrecision(10)));
  };
  const [alone, together] = [await bestWith(0), await bestWith(k - 1)];
  const name = `${program.definition.objective!.criterion} ${quoted(program.definition.rewards[reward])}`;
  const others =
    alone === together ? "" : ` along with the constraints before it, and ${alone} without them`;
  throw new Refusal(
    program,
    k - 1,
    "infeasible",
    `No policy keeps ${name} at or ${atMost ? "below" : "above"} ${shortNumber(bound)}. The ${atMost ? "least" : "most"} that can be had is ${together}${others}.`,
  );
}

/** Runs `work` on the quicker engine, and again on explicit rows if that falls short and they fit. */
export async function withColumns<Result extends { converged: boolean }>(
  program: Program,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
  work: (problem: Lagrangian, columns: Columns) => Promise<Result>,
): Promise<Result> {
  const { tolerance = DEFAULT_TOLERANCE, starts } = settings;
  const { result } = await withEngine<{ converged: boolean; result?: Result }>(
    program,
    host,
    settings,
    monitor,
    0,
    async (engine, hasFallback) => {
      const problem = new Lagrangian(engine, { tolerance, hasFallback, starts });
      const checkpoint = checkpointOn(engine, settings);
      try {
        const result = await work(
          problem,
          await Columns.of(problem, host.memory, monitor, checkpoint),
        );
        return { converged: result.converged, result };
      } catch (thrown) {
        if (thrown instanceof Unsettled) return { converged: false };
        throw thrown;
      }
    },
  );
  if (result) return result;
  if (monitor.expired) throw new Interrupted();
  throw new Refusal(
    program,
    "objective",
    "not-supported",
    "No policy could be proved to keep the limits, as iteration does not settle on this model. That happens where a policy can go round for ever at no cost, or mixes very slowly. A discount or a horizon avoids it.",
  );
}

function randomisationOf(
  { program, start }: Lagrangian,
  { policy, once }: Realised,
): RandomisedPolicy {
  const starts = start.between.flatMap(({ x }, k): [string, Chances][] =>
    policy.starts[k].length === 0 ? [] : [[keyOfPoint(program, x), policy.starts[k]]],
  );
  return {
    mixed: new Map(
      policy.tables.flatMap(({ mixed }, time) => (mixed?.size ? [[time, mixed]] : [])),
    ),
    starts: new Map(starts),
    once,
  };
}

/** By measure, those of an earlier solution. Without a discount, a wrong one can make a loop pay for ever. */
function multipliersIn(program: Program, earlier?: SolutionData): number[] {
  const limits = earlier?.constrained?.limits ?? [];
  const isAlike = limits.length === program.equations.constraints!.length;
  return isAlike && program.criterion !== "total" ? [0, ...limits.map(({ price }) => price)] : [];
}

async function solveOn(
  problem: Lagrangian,
  columns: Columns,
  { from, isLenient }: SolveSettings,
  monitor: ProgressMonitor,
): Promise<SolutionData> {
  const { program, engine, measures, options } = problem;
  const { space } = engine;
  let floors = floorsOf(program);
  let optimum = floors.includes(Infinity)
    ? undefined
    : await columns.maximise(0, floors, multipliersIn(program, from));
  if (optimum && !optimum.isFeasible && isLenient) {
    const { totals } = await columns.settle(0, floors);
    floors = floors.map((floor, k) => Math.min(floor, totals[k]));
    optimum = await columns.maximise(0, floors);
  }
  if (!optimum?.isFeasible) {
    // Only a finished search shows that there is no feasible policy.
    if (optimum) await columns.settle(0, floors);
    return refuseInfeasible(program, columns, floors);
  }
  const { scales } = optimum;
  const looser = floors.map((floor, k) => floor - LOOSENING * scales[k]);
  const { multipliers } = await columns.maximise(0, looser);
  const realised = await realise(problem, columns, optimum, floors, monitor);

  const { policy, found } = realised;
  const [{ value, values, gains, below, above }] = found;
  const [lower, upper] = [value - below, Math.max(value + above, columns.tightest(floors)!.upper)];
  const onStates = <T extends Float64Array | Int32Array>(array: T): T =>
    array.length > space.size ? (array.slice(0, space.size) as T) : array;
  const codesAt = (time: number): Int32Array | undefined =>
    policy.tables[time] && onStates(policy.tables[time].codes);
  const largest = largestSize(
    typeof gains === "number" ? [gains] : (gains ?? values[0].filter(Number.isFinite)),
  );
  return {
    numbering: space.numbering,
    engine: engine.kind,
    frames: new Map(
      values.map((own, time) => [time, { values: onStates(own), codes: codesAt(time) }]),
    ),
    gains: typeof gains === "object" ? onStates(gains) : gains,
    below,
    above,
    tie: 0,
    converged: meets(options.tolerance, upper - lower, largest, columns.steps[0] || 1, true),
    sweeps: columns.sweeps,
    constrained: {
      randomisation: randomisationOf(problem, realised),
      fromStart: { value, below, above: upper - value },
      limits: program.equations.constraints!.map(({ reward, atMost, bound }, k) => ({
        reward: program.definition.rewards[reward],
        relation: atMost ? "<=" : ">=",
        bound,
        level: measures[k + 1].sign * found[k + 1].value + 0,
        price: multipliers[k + 1],
      })),
    },
  };
}

export async function solveConstrained(
  program: Program,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<TabularSolution> {
  const data = await withColumns(program, host, settings, monitor, (problem, columns) =>
    solveOn(problem, columns, settings, monitor),
  );
  return new TabularSolution(program, data);
}
