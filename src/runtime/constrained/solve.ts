// Solves a model with `subject to`. The lower bound is what the randomised policy is found to earn.
import { quoted } from "../../base/diagnostics/wording.js";
import { near } from "../../base/math/scalar.js";
import { shortNumber } from "../../base/values/domain.js";
import { type Engine, STOPPED } from "../engines/backup.js";
import { Refusal } from "../mdp/fault.js";
import type { Host } from "../context/host.js";
import { type Chances, keyOfPoint, type Lottery } from "../policies/lottery.js";
import type { Program } from "../mdp/program.js";
import { type SolutionData, TabularSolution } from "../solving/tabular.js";
import { DEFAULT_TOLERANCE, type SolveSettings, withEngine } from "../solving/solve.js";
import { closedClasses } from "../solvers/graph.js";
import { EndlessLoop, largestSize, meets } from "../solvers/solved.js";
import { Watch } from "../context/watch.js";
import { type Blend, blendOf, following } from "./blend.js";
import { Columns, type Optimum } from "./columns.js";
import { type Priced, solvePriced, visitsOf } from "./priced.js";
import { measureOf, objectiveMeasure, type Process, processOf } from "./process.js";

/** A price is the gain from loosening a limit, so it is read just on that side. */
const LOOSENING = 1e-7;
/** The randomised policy must collect what its mixture does, to within this share. */
const AGREEMENT = 1e-7;

/** By measure, the objective first. */
export function floorsOf({ equations }: Program): number[] {
  const limits = equations.constraints ?? [];
  return [-Infinity, ...limits.map(({ atMost, bound }) => (atMost ? -bound : bound))];
}

/** Names the first constraint that cannot be added to those before it. */
export async function refuseInfeasible(
  program: Program,
  columns: Columns,
  floors: number[],
): Promise<never> {
  const { constraints } = program.equations;
  const upTo = (count: number): number[] =>
    floors.map((floor, k) => (k <= count ? floor : -Infinity));
  let k = 1;
  while (
    k < constraints!.length &&
    floors[k] < Infinity &&
    (await columns.settle(0, upTo(k))).isFeasible
  )
    k++;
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

/** Each measure's values under a policy; undefined if one has no total. */
async function evaluated(process: Process, blends: Blend[]): Promise<Priced[] | undefined> {
  const chain = following(process, blends);
  const found: Priced[] = [];
  try {
    for (const k of process.discounts.keys())
      found.push(
        await solvePriced(
          chain,
          process.discounts.map((_, own) => +(own === k)),
          new Watch(),
        ),
      );
  } catch (thrown) {
    if (thrown instanceof EndlessLoop) return undefined;
    throw thrown;
  }
  if (process.space.program.criterion !== "average") return found;
  const [[choices], [{ mdp }]] = [found[0].choices, chain.layers];
  const [visits] = await visitsOf(chain, [choices], new Watch());
  const reached = closedClasses(mdp, choices).filter((own) =>
    own.some((state) => visits[state] > 0),
  );
  return reached.length === 1 ? found : undefined;
}

/** Where one policy stays for ever in a loop that another leaves, only a toss at the start mixes them. */
async function tossedOnce(process: Process, { parts }: Optimum): Promise<Priced[] | undefined> {
  const each: Priced[][] = [];
  for (const { column } of parts) {
    const found = await evaluated(process, [{ choices: column.choices[0], mixed: new Map() }]);
    if (!found) return undefined;
    each.push(found);
  }
  return each[0].map((first, k) => {
    const mean = (of: (priced: Priced) => number): number =>
      parts.reduce((sum, { share }, part) => sum + share * of(each[part][k]), 0);
    return {
      ...first,
      values: [first.values[0].map((_, state) => mean(({ values }) => values[0][state]))],
      value: mean(({ value }) => value),
      below: mean(({ below }) => below),
      above: mean(({ above }) => above),
    };
  });
}

async function realised(
  process: Process,
  columns: Columns,
  optimum: Optimum,
  watch: Watch,
): Promise<{ blends: Blend[]; found: Priced[]; once: boolean }> {
  const { program } = process.space;
  const { parts, totals, scales } = optimum;
  const policies = parts.filter(({ column }) => !column.isLoop);
  const heaviest = policies.reduce((a, b) => (b.share > a.share ? b : a)).column;
  // Under `average`, the states that are only passed through must lead to those that count.
  const otherwise = program.criterion === "average" ? heaviest : (columns.latest ?? heaviest);
  const visits: Float64Array[][] = [];
  for (const { column } of parts)
    visits.push(column.visits ?? (await visitsOf(process, column.choices, new Watch())));
  const blendsWith = (counts?: Float64Array[][]): Blend[] =>
    otherwise.choices.map((usual, time) =>
      blendOf(
        parts.map(({ column, share }, k) => ({
          share,
          choices: column.choices[time],
          visits: counts?.[k][time],
        })),
        usual,
      ),
    );
  const blends = blendsWith(visits);
  const found = await evaluated(process, blends);
  const attains = ({ value, below, above }: Priced, k: number): boolean =>
    value + below + above >= totals[k] - AGREEMENT * Math.max(scales[k], Math.abs(totals[k]));
  if (found?.every(attains)) return { blends, found, once: false };
  // A mixture met on the way says nothing of the best one.
  await watch.proceed("Pricing the constraints");
  if (policies.length < parts.length) throw columns.endless();
  const tossed = program.criterion === "total" && (await tossedOnce(process, optimum));
  if (tossed) return { blends: blendsWith(), found: tossed, once: true };
  throw new Refusal(
    program,
    0,
    "not-supported",
    "An `average` constraint needs a single recurrent class, but the best policy would settle for ever in one of several sets of states, and keep the limit only on the mean of them. Use `total`, with a discount or a horizon.",
  );
}

function lotteryOf(
  { space, layers, between, start }: Process,
  blends: Blend[],
  once: boolean,
): Lottery {
  const first = start.length - between.length;
  const chancesAt = (time: number, state: number): Chances => {
    const { choices, mixed } = blends[time];
    const shares = mixed.get(state) ?? [[choices[state], 1]];
    return shares.map(([pair, share]) => [layers[time].mdp.decision[pair], share]);
  };
  const byTime = blends.map(({ mixed }, time) => {
    const states = [...mixed.keys()].filter((state) => state < first);
    return [time, new Map(states.map((state) => [state, chancesAt(time, state)]))] as const;
  });
  const starts = between.flatMap((x, k): [string, Chances][] =>
    blends[0].choices[first + k] === STOPPED
      ? []
      : [[keyOfPoint(space.program, x), chancesAt(0, first + k)]],
  );
  return {
    mixed: new Map(byTime.filter(([, { size }]) => size > 0)),
    starts: new Map(starts),
    once,
  };
}

async function solveOn(
  engine: Engine,
  host: Host,
  tolerance: number,
  watch: Watch,
): Promise<SolutionData> {
  const { space } = engine;
  const { program } = space;
  const limits = program.equations.constraints!;
  const measures = [objectiveMeasure(program), ...limits.map(measureOf)];
  if (
    (program.criterion !== "horizon" || program.plan.lasting) &&
    measures.some(({ discount }) => !near(discount, program.discount))
  )
    throw new Refusal(
      program,
      0,
      "not-supported",
      "With these parameters, a constraint's discount is not the objective's.",
    );
  const process = await processOf(engine, measures, host.memory, watch);
  const columns = new Columns(process, watch);
  const floors = floorsOf(program);
  const optimum = floors.includes(Infinity) ? undefined : await columns.maximise(0, floors);
  if (!optimum?.isFeasible) return refuseInfeasible(program, columns, floors);
  const looser = floors.map((floor, k) => floor - LOOSENING * optimum.scales[k]);
  const { prices } = await columns.maximise(0, looser);
  const { blends, found, once } = await realised(process, columns, optimum, watch);

  const [{ value, values, gains, below, above }] = found;
  const [lower, upper] = [value - below, Math.max(value + above, columns.upper(floors))];
  const onStates = <T extends Float64Array | Int32Array>(array: T): T =>
    array.slice(0, space.size) as T;
  const codesAt = (time: number): Int32Array | undefined =>
    blends[time] &&
    onStates(blends[time].choices).map((pair) =>
      pair === STOPPED ? STOPPED : 2 * process.layers[time].mdp.decision[pair],
    );
  const largest = largestSize(typeof gains === "number" ? [gains] : (gains ?? values[0]));
  return {
    numbering: space.numbering,
    engine: "sparse",
    frames: new Map(
      values.map((own, time) => [time, { values: onStates(own), codes: codesAt(time) }]),
    ),
    gains: typeof gains === "object" ? onStates(gains) : gains,
    below,
    above,
    tie: 0,
    converged: meets(
      tolerance,
      upper - lower,
      largest,
      largestSize(process.layers[0].earned[0]) || 1,
      true,
    ),
    sweeps: columns.sweeps,
    constrained: {
      lottery: lotteryOf(process, blends, once),
      fromStart: { value, below, above: upper - value },
      limits: limits.map(({ reward, atMost, bound }, k) => ({
        reward: program.definition.rewards[reward],
        relation: atMost ? "<=" : ">=",
        bound,
        level: measures[k + 1].sign * found[k + 1].value + 0,
        price: prices[k + 1],
      })),
    },
  };
}

export async function solveConstrained(
  program: Program,
  host: Host,
  settings: SolveSettings,
  watch: Watch,
): Promise<TabularSolution> {
  const { tolerance = DEFAULT_TOLERANCE } = settings;
  const data = await withEngine(program, host, settings, watch, 0, (engine) =>
    solveOn(engine, host, tolerance, watch),
  );
  return new TabularSolution(program, data);
}
