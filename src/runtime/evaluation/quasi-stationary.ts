// Where a process is, given that it has gone on for long without stopping: the limit of its start
// under damped steps m → m P, each rescaled. A small change alone could hide a rare but longer-lived
// set of states, so it ends only when no state's share grows by more than a tiny part of itself.
import type { ProgressMonitor } from "../context/progress.js";
import { type Choices, type Engine, type PolicyChain, STOPPED } from "../engines/backup.js";

const SETTLED = 1e-10;
/** Smaller shares have lost their digits to underflow. */
const LEAST_SHARE = 1e-280;
/** Where every run ends by a fixed age, the shares gather at that age, and what is kept falls to 0. */
const LEAST_KEPT = 1e-7;
/** About a second of multiply-adds, but at least this many steps. */
const BUDGET = { work: 5e8, perStep: 200, steps: 300 };
/** After this share of the steps, it is given up if its rate of settling would need so many times all of them. */
const REVIEW = { share: 1 / 3, hopeless: 3 };

export interface QuasiStationary {
  shares: Float64Array;
  /** The chance of stopping in one step from there. */
  hazard: number;
}

function sumsOf(mass: Float64Array, choices: Choices): [stopped: number, kept: number] {
  let stopped = 0;
  let kept = 0;
  for (let state = 0; state < mass.length; state++) {
    if (choices[state] === STOPPED) stopped += mass[state];
    else kept += mass[state];
  }
  return [stopped, kept];
}

/** Takes the shares half way to those `after` a step. Gives the most by which one would grow, as a part of itself. */
function growthIn(
  shares: Float64Array,
  after: Float64Array,
  kept: number,
  choices: Choices,
): number {
  let most = 1;
  for (let state = 0; state < after.length; state++) {
    if (choices[state] === STOPPED) continue;
    const next = after[state] / kept;
    if (next > LEAST_SHARE && next > shares[state] * most) most = next / shares[state];
    shares[state] = (shares[state] + next) / 2;
  }
  return most - 1;
}

/** Undefined if there is none, as when every run ends by a fixed age, or if it settles too slowly. */
export async function quasiStationary(
  engine: Engine,
  chain: PolicyChain,
  start: Float64Array,
  monitor: ProgressMonitor,
): Promise<QuasiStationary | undefined> {
  const { choices } = chain;
  const [shares, after] = engine.vectors(2) ?? [];
  if (!shares) return undefined;
  const work = engine.sweepCost * engine.productShare + 4 * engine.size + BUDGET.perStep;
  const steps = Math.max(BUDGET.steps, BUDGET.work / work);
  const half = Math.round((REVIEW.share * steps) / 2);
  let earlier = Infinity;
  const running = start.reduce((sum, mass, k) => (choices[k] === STOPPED ? sum : sum + mass), 0);
  start.forEach((mass, k) => (shares[k] = choices[k] === STOPPED ? 0 : mass / running));
  for (let step = 0; running > 0 && step < steps; step++) {
    chain.applyTransposed(shares, after);
    const [hazard, kept] = sumsOf(after, choices);
    if (kept < LEAST_KEPT) return undefined;
    const growth = growthIn(shares, after, kept, choices);
    if (growth <= SETTLED) return { shares: shares.slice(), hazard };
    if (step === half) earlier = growth;
    if (step === 2 * half) {
      const rate = Math.log(earlier / growth) / half;
      if (!(Math.log(growth / SETTLED) < rate * REVIEW.hopeless * steps)) break;
    }
    if (await monitor.stopped({ task: "Finding the quasi-stationary distribution", sweeps: step }))
      break;
  }
  return undefined;
}
