// The occupancy measure of a policy without a horizon: how often it is in each state. Every reward's
// total or average is linear in it. Explicit rows give it by elimination, and otherwise it is the fixed
// point of x = start + discount × Pᵀ x. No bound comes with it, so callers check what they make of it.
import { dot } from "../../base/math/vector.js";
import type { ProgressMonitor } from "../context/progress.js";
import { type Engine, type PolicyChain, STOPPED } from "../engines/backup.js";
import { CHANNEL } from "../mdp/definition.js";
import { Chain } from "./chain.js";
import { closedClasses } from "../engines/graph.js";
import { bicgstab, KRYLOV_VECTORS } from "./krylov.js";
import { DAMPING } from "./step-control.js";
import { Recurrence } from "./recurrence.js";
import { largestSize, moveTowards } from "./solved.js";

/** The least residual that is aimed for, as a share of the whole. Rounding leaves about a tenth of this. */
const FINEST = 1e-13;
/** Iterations that BiCGSTAB gets to make progress, and plain steps if it makes none. Each failure doubles them. */
const PATIENCE = { first: 60, most: 30_000 };
/** A long-run share within this many residuals of 0 is what is left of a transient state. */
const TRANSIENT = 100;

/** For finding visits without explicit rows. */
export interface Iteration {
  monitor: ProgressMonitor;
  /** The share by which they may be wrong. By default that is as little as rounding allows. */
  precision?: number;
  /** The visits of a policy much like this one. */
  guess?: Float64Array;
}

function sizeOf(vector: Float64Array): number {
  let sum = 0;
  for (let k = 0; k < vector.length; k++) sum += Math.abs(vector[k]);
  return sum;
}

/**
 * The x with x = start + A x, or if `isLimit` the long-run mean of Aⁿ start. Corrections lie in the
 * range of I - A, so they keep that mean. Undefined if it does not settle.
 */
async function fixedPoint(
  engine: Engine,
  step: (x: Float64Array, out: Float64Array) => void,
  start: Float64Array,
  isLimit: boolean,
  { monitor, precision = 0, guess = start }: Iteration,
): Promise<Float64Array | undefined> {
  const [x, out] = engine.vectors(2) ?? [];
  if (!x) return undefined;
  const work = engine.vectors(KRYLOV_VECTORS);
  const advance = (): void => {
    step(x, out);
    if (!isLimit) for (let state = 0; state < x.length; state++) out[state] += start[state];
  };
  const apply = (change: Float64Array, to: Float64Array): void => {
    step(change, to);
    for (let state = 0; state < to.length; state++) to[state] = change[state] - to[state];
  };
  x.set(guess);
  const allowed = precision * sizeOf(start);
  for (let patience = PATIENCE.first, record = Infinity; patience <= PATIENCE.most;) {
    await monitor.proceed("Following the policy");
    advance();
    for (let state = 0; state < x.length; state++) out[state] -= x[state];
    const residual = sizeOf(out);
    const goal = Math.max(allowed, Math.max(FINEST, 4 * engine.rounding) * sizeOf(x));
    if (residual <= goal) {
      const noise = isLimit ? TRANSIENT * largestSize(out) : 0;
      return x.map((visits) => (visits > noise ? visits : 0));
    }
    const task = { apply, precision: Math.min(0.1, goal / residual / 4), patience, monitor };
    const isGaining = residual < record / 2;
    record = Math.min(record, residual);
    if (work && isGaining && (await bicgstab(task, out, work))) {
      for (let state = 0; state < x.length; state++) x[state] += work[0][state];
      continue;
    }
    for (let k = 0; k < patience && !(await monitor.stopped()); k++) {
      advance();
      moveTowards(x, out, isLimit ? DAMPING : 1);
    }
    patience *= 2;
    record = Infinity;
  }
  return undefined;
}

/** The share of the long run's steps in each state, from `start`, where the chain has no stops to reach. */
export function longRunShares(
  engine: Engine,
  chain: PolicyChain,
  start: Float64Array,
  monitor: ProgressMonitor,
): Promise<Float64Array | undefined> {
  const step = (x: Float64Array, out: Float64Array): void => {
    chain.applyTransposed(x, out);
    for (let state = 0; state < x.length; state++)
      if (chain.choices[state] === STOPPED) out[state] += x[state];
  };
  return engine.scoped(() => fixedPoint(engine, step, start, true, { monitor }));
}

/** For each unit of what the average is taken over. */
async function averageVisits(
  engine: Engine,
  chain: PolicyChain,
  start: Float64Array,
  monitor: ProgressMonitor,
): Promise<Float64Array | undefined> {
  const { sparse, choices } = chain;
  if (!sparse) {
    const shares = await longRunShares(engine, chain, start, monitor);
    const divisor = shares && engine.isSemiMarkov ? dot(shares, chain.rewards(CHANNEL.divisor)) : 1;
    return shares?.map((share) => share / divisor);
  }
  const recurrence = await Recurrence.of(sparse, choices, monitor);
  const shares = await recurrence.longRun(start, choices);
  if (!sparse.divisor) return shares;
  const divisors = recurrence.meansOf(chain.rewards(CHANNEL.divisor));
  recurrence.classes.forEach((states, k) => states.forEach((s) => (shares[s] /= divisors[k])));
  return shares;
}

/** Marks the states from which the chain can still stop or collect something. */
async function liveStates(
  engine: Engine,
  chain: PolicyChain,
  rewards: Float64Array[],
  monitor: ProgressMonitor,
): Promise<Float64Array> {
  const [live, out] = engine.vectors(2)!;
  chain.choices.forEach((choice, state) => {
    live[state] = Number(choice === STOPPED || rewards.some((own) => own[state] !== 0));
  });
  for (let grew = true; grew && live.includes(0);) {
    chain.apply(live, out);
    grew = out.some((chance, state) => chance > live[state] && live[state] === 0);
    out.forEach((chance, state) => (live[state] ||= Number(chance > 0)));
    await monitor.proceed("Finding where the process ends");
  }
  return live;
}

/**
 * Discounted visits from `start`, or under `average` their long-run rate. Without a discount, a loop that
 * is never left must collect none of `rewards`, and counts as visited once. Undefined if it does not settle.
 */
export async function occupancyOf(
  engine: Engine,
  chain: PolicyChain,
  start: Float64Array,
  rewards: Float64Array[],
  { monitor, precision, guess }: Iteration,
): Promise<Float64Array | undefined> {
  const { criterion, stepDiscount } = engine.space.program;
  const { sparse, choices } = chain;
  if (criterion === "average") return averageVisits(engine, chain, start, monitor);
  if (sparse) {
    const cut = choices.slice();
    for (const states of stepDiscount === 1 ? closedClasses(sparse, choices) : [])
      for (const state of states) cut[state] = STOPPED;
    return new Chain(sparse, cut, stepDiscount, monitor).visits(start.slice());
  }
  return engine.scoped(async () => {
    const live = criterion === "total" && (await liveStates(engine, chain, rewards, monitor));
    const [moving] = engine.vectors(1) ?? [];
    const step = (x: Float64Array, out: Float64Array): void => {
      for (let state = 0; state < x.length; state++)
        moving[state] = (live ? live[state] : stepDiscount) * x[state];
      chain.applyTransposed(moving, out);
    };
    // A guess leaves traces in states that are never reached, and without a discount those could form a loop.
    const iteration = { monitor, precision, guess: live ? undefined : guess };
    return moving && fixedPoint(engine, step, start, false, iteration);
  });
}
