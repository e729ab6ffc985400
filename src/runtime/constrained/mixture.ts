// From a mixture of policies to one randomised policy, which takes in each state each policy's
// decision in proportion to that policy's visits there. It then has the occupancy of the mixture.
import type { ProgressMonitor } from "../context/progress.js";
import { codeOf, decisionIn, STOPPED } from "../../base/values/decision-code.js";
import type { Codes, TabularPolicy } from "../engines/backup.js";
import { Refusal } from "../mdp/fault.js";
import { type Chances, likeliest } from "../solving/randomised-policy.js";
import { EndlessLoop } from "../solvers/solved.js";
import type { Columns, Optimum } from "./columns.js";
import { type Lagrangian, type MarkovPolicy, Unsettled, type Valued } from "./lagrangian.js";

/** Rounding leaves traces of visits to states that a policy cannot reach. */
const TRACE = 1e-13;
/** The randomised policy must collect what its mixture does, to within this share. */
const AGREEMENT = 1e-7;

interface Component {
  share: number;
  codes: Codes;
  /** Absent where the policies are mixed once and for all, and so alike in every state. */
  visits?: Float64Array;
}

export interface Realised {
  policy: MarkovPolicy;
  /** By measure. */
  found: Valued[];
  /** Whether one toss at the start picks a policy for the whole run. */
  once: boolean;
}

/** A state that no component visits takes the decision of `otherwise`. */
function randomised(components: Component[], otherwise: Codes): TabularPolicy {
  const mixed = new Map<number, Chances>();
  const codes = otherwise.map((usual, state) => {
    if (usual === STOPPED || components.every((own) => own.codes[state] === usual)) return usual;
    const amounts = components.map(
      ({ share, visits }) => share * Math.max(0, visits?.[state] ?? 1),
    );
    const total = amounts.reduce((sum, amount) => sum + amount);
    if (!(total > 0)) return usual;
    const chances = components.flatMap((own, k): Chances =>
      amounts[k] > TRACE * total ? [[decisionIn(own.codes[state]), amounts[k] / total]] : [],
    );
    if (chances.some(([decision]) => decision !== chances[0][0])) mixed.set(state, chances);
    return codeOf(likeliest(chances));
  });
  return { codes, mixed };
}

/** `visits` are by part and time. */
function policyOf(
  { parts }: Optimum,
  otherwise: MarkovPolicy,
  visits?: Float64Array[][],
): MarkovPolicy {
  const policies = parts.filter(({ column }) => !column.isLoop);
  return {
    tables: otherwise.tables.map((usual, time) =>
      randomised(
        parts.map(({ column, share }, k) => ({
          share,
          codes: column.policy.tables[time].codes,
          visits: visits?.[k][time],
        })),
        usual.codes,
      ),
    ),
    starts: otherwise.starts.map((_, start) =>
      policies.flatMap(({ column, share }) =>
        column.policy.starts[start].map(([decision]): Chances[number] => [decision, share]),
      ),
    ),
  };
}

/** Each measure's values under a policy; undefined if one has no total. */
async function evaluated(
  problem: Lagrangian,
  policy: MarkovPolicy,
  monitor: ProgressMonitor,
): Promise<Valued[] | undefined> {
  const found: Valued[] = [];
  try {
    for (const k of problem.measures.keys()) found.push(await problem.evaluate(policy, k, monitor));
  } catch (thrown) {
    if (!(thrown instanceof EndlessLoop)) throw thrown;
  }
  // An evaluation that was cut short does not show that the limits are kept.
  await monitor.proceed("Evaluating the policy");
  return found.length === problem.measures.length ? found : undefined;
}

/** Where one policy stays for ever in a loop that another leaves, only a toss at the start mixes them. */
async function tossedOnce(
  problem: Lagrangian,
  { parts }: Optimum,
  monitor: ProgressMonitor,
): Promise<Valued[] | undefined> {
  const each: Valued[][] = [];
  for (const { column } of parts) {
    const found = await evaluated(problem, column.policy, monitor);
    if (!found) return undefined;
    each.push(found);
  }
  return each[0].map((first, k) => {
    const mean = (of: (valued: Valued) => number): number =>
      parts.reduce((sum, { share }, part) => sum + share * of(each[part][k]), 0);
    return {
      values: [first.values[0].map((_, state) => mean(({ values }) => values[0][state]))],
      value: mean(({ value }) => value),
      below: mean(({ below }) => below),
      above: mean(({ above }) => above),
    };
  });
}

/** The policy that earns what the best mixture does. It may take a little longer than `monitor` allows. */
export async function realise(
  problem: Lagrangian,
  columns: Columns,
  optimum: Optimum,
  floors: number[],
  monitor: ProgressMonitor,
): Promise<Realised> {
  const { program, options } = problem;
  const { parts, totals, scales } = optimum;
  const overtime = monitor.withOvertime();
  const policies = parts.filter(({ column }) => !column.isLoop);
  const heaviest = policies.reduce((a, b) => (b.share > a.share ? b : a)).column.policy;
  // Under `average`, the states that are only passed through must lead to those that count.
  const otherwise = program.criterion === "average" ? heaviest : (columns.latest ?? heaviest);
  const visits: Float64Array[][] = [];
  for (const { column } of parts)
    visits.push(column.visits ?? (await problem.occupancy(column.policy, overtime)).visits);

  const sizeOf = (k: number): number => Math.max(scales[k], Math.abs(totals[k]));
  const attains = ({ value, gains, below, above }: Valued, k: number): boolean => {
    const slack = below + above + AGREEMENT * sizeOf(k);
    const isBroken = (gain: number, state: number): boolean =>
      gain + slack < floors[k] && visits.some(([own]) => own[state] > 0);
    // A run settles in one recurrent class, so an average must keep its limit in each.
    if (typeof gains === "object" && gains.some(isBroken)) return false;
    return value + slack >= totals[k];
  };
  const isProved = ({ below, above }: Valued, k: number): boolean =>
    problem.engine.kind === "sparse" ||
    k === 0 ||
    below + above <= options.tolerance * Math.max(sizeOf(k), columns.steps[k]);
  const proved = (realised: Realised): Realised => {
    if (!realised.found.every(isProved)) throw new Unsettled();
    return realised;
  };
  const policy = policyOf(optimum, otherwise, visits);
  const found = await evaluated(problem, policy, overtime);
  if (found?.every(attains)) return proved({ policy, found, once: false });

  // A mixture met on the way says nothing of the best one.
  await monitor.proceed("Pricing the constraints");
  if (options.hasFallback) throw new Unsettled();
  if (policies.length < parts.length) throw columns.endless();
  const wholeRun = program.criterion === "total" && (await tossedOnce(problem, optimum, overtime));
  if (wholeRun)
    return proved({ policy: policyOf(optimum, otherwise), found: wholeRun, once: true });
  if (program.criterion !== "average") throw new Unsettled();
  throw new Refusal(
    program,
    0,
    "not-supported",
    "An `average` constraint needs a single recurrent class, but the best policy would settle for ever in one of several sets of states, and keep the limit only on the mean of them. Use `total`, with a discount or a horizon.",
  );
}
