// The long-run distribution of a policy without explicit rows, by steps m → m P. A small
// change proves nothing, as a slow leak shows. So take one anchor in each closed class, and let T
// bound the expected steps from any state to an anchor. Then m lies within T × |m P - m| of a
// stationary distribution, and so within twice that of its own limit. If every state meets an anchor
// within n steps with probability h or more, n / h will do for T. It ends when that bound is small,
// and gives up when doubling the steps has not halved it. Where steps are slow, a Krylov method adds
// a correction. Its rounding can move mass between closed classes, so it stands only where there is one.
import { sumOf } from "../../base/math/vector.js";
import { type Engine, type PolicyChain, STOPPED } from "../engines/backup.js";
import { bicgstab, KRYLOV_VECTORS } from "../solvers/krylov.js";
import { DAMPING } from "../solvers/step-control.js";
import type { ProgressMonitor } from "../context/progress.js";

/** The shares are within this of their limit, in all. */
const CERTIFIED = 1e-6;
/** Anchors are picked once the shares seem to be within the first, or change by less than the second. */
const SEEMS_SETTLED = 1e-7;
const SEEMS_STILL = 1e-12;
/** Cheap steps may be many: up to this much work, with this much for starting each one. */
const BUDGET = { steps: 15_000, work: 1e9, perStep: 5000 };
const FIRST_REVIEW = 64;
/** A step is damped, against periodicity, if the change is still this share of the last one. */
const SLOW = 0.9;
/** A correction is tried after this many steps, or sooner if they are slow, as far as rounding allows. From a herd with a yearly cycle. */
const CORRECTION = { after: 32, ifSlow: 6, residual: 1e-13, patience: 60 };
/** Once more steps towards the anchors leave this share of T, they are taken only now and then. */
const HITTING = { gain: 0.9, every: 4 };

/** With one closed class, mass that has yet to leak into it is better put there. Otherwise nothing may be corrected. */
interface Retry {
  from?: number;
}

class Settling {
  private steps = 0;
  /** The changes in the last two steps. */
  private changes = [Infinity, Infinity];
  private readonly mostSteps: number;
  private readonly anchors: Uint8Array;

  constructor(
    private readonly engine: Engine,
    private readonly chain: PolicyChain,
    private readonly reached: Uint8Array,
    private readonly monitor: ProgressMonitor,
    private readonly mass: Float64Array,
    private readonly hits: Float64Array,
    private readonly out: Float64Array,
  ) {
    const work = engine.sweepCost + engine.size + BUDGET.perStep;
    this.mostSteps = Math.max(BUDGET.steps, BUDGET.work / work);
    this.anchors = new Uint8Array(mass.length);
    for (let state = 0; state < mass.length; state++)
      if (chain.choices[state] === STOPPED) this.anchors[state] = 1;
  }

  /** Moves the mass until it is certain to be near its limit. Says whether it got there, or else how to try again. */
  async settle(mayCorrect: boolean, isLast: boolean): Promise<boolean | Retry> {
    let change = Infinity;
    let isCorrected = false;
    for (let seemsSettled = false; !seemsSettled;) {
      if (!(await this.mayStep())) return false;
      const [earlier, last] = this.changes;
      const isSlow = this.steps >= CORRECTION.ifSlow && last > SLOW * earlier;
      if (mayCorrect && (isSlow || this.steps === CORRECTION.after)) {
        isCorrected = await this.correct();
        mayCorrect = false;
      }
      const before = change;
      change = this.advance();
      // What is left to move, if the changes go on shrinking as they do now.
      const left = change < before ? change / (1 - change / before) : Infinity;
      seemsSettled = change < SEEMS_STILL || left < SEEMS_SETTLED;
    }
    if (!(await this.pickAnchors())) return false;
    const sole = this.soleAnchor();
    if (sole < 0 && isCorrected) return isLast ? false : {};
    if (!isLast && sole >= 0 && this.mass.some((share) => share > this.mass[sole]))
      return { from: sole };

    this.hits.set(this.anchors);
    let longest = Infinity;
    let reviewed = Infinity;
    let review = Math.max(FIRST_REVIEW, this.steps / 2);
    for (let n = 1, hitting = 0, isGaining = true; await this.mayStep(); n++) {
      if (isGaining || n % HITTING.every === 0) {
        const bound = ++hitting / this.leastHit();
        isGaining = longest === Infinity || bound < HITTING.gain * longest;
        longest = Math.min(longest, bound);
      }
      change = Math.min(change, this.advance());
      const error = 2 * longest * (change + this.engine.rounding);
      if (error <= CERTIFIED) return true;
      if (n < review || longest === Infinity) continue;
      if (!(error < reviewed / 2)) return false;
      reviewed = error;
      review = 2 * n;
    }
    return false;
  }

  /** -1 if there are several. */
  private soleAnchor(): number {
    const { anchors, reached } = this;
    let sole = -1;
    for (let state = -1; (state = anchors.indexOf(1, state + 1)) >= 0;) {
      if (!reached[state]) continue;
      if (sole >= 0) return -1;
      sole = state;
    }
    return sole;
  }

  private async mayStep(): Promise<boolean> {
    const progress = { task: "Finding the long run", sweeps: this.steps };
    return ++this.steps <= this.mostSteps && !(await this.monitor.stopped(progress));
  }

  /** Writes m P - m, where a stop keeps what it has. Gives its size. */
  private inflowOf(mass: Float64Array, out: Float64Array): number {
    const { choices } = this.chain;
    this.chain.applyTransposed(mass, out);
    let change = 0;
    for (let state = 0; state < mass.length; state++) {
      if (choices[state] !== STOPPED) out[state] -= mass[state];
      change += Math.abs(out[state]);
    }
    return change;
  }

  /** One step. Gives |m P - m|, which no later step raises. */
  private advance(): number {
    const { mass, out } = this;
    const [earlier, last] = this.changes;
    const step = last > SLOW * earlier ? DAMPING : 1;
    const change = this.inflowOf(mass, out);
    for (let state = 0; state < mass.length; state++) mass[state] += step * out[state];
    this.changes = [last, change];
    return change;
  }

  /** Leaves the mass as it is unless the correction is a clear gain, and says whether it was. */
  private async correct(): Promise<boolean> {
    const { engine, mass, out, monitor } = this;
    const work = engine.vectors(KRYLOV_VECTORS);
    if (!work) return false;
    const change = this.inflowOf(mass, out);
    const apply = (from: Float64Array, to: Float64Array): unknown => this.inflowOf(from, to);
    const { residual, patience } = CORRECTION;
    await bicgstab({ apply, precision: residual / change, patience, monitor }, out, work);
    const [corrected] = work;
    const scale = sumOf(mass) / (sumOf(mass) - sumOf(corrected));
    let size = 0;
    for (let state = 0; state < mass.length; state++)
      size += Math.abs((corrected[state] = scale * (mass[state] - corrected[state])));
    const isGain = size < 2 && this.inflowOf(corrected, out) < change / 2;
    if (isGain) mass.set(corrected);
    engine.release(work);
    return isGain;
  }

  /** Allows one more step for meeting an anchor, and gives the least chance of that. */
  private leastHit(): number {
    const { engine, anchors, reached, hits, out } = this;
    this.chain.apply(hits, out);
    const { discount } = engine;
    let least = 1;
    for (let state = 0; state < hits.length; state++) {
      hits[state] = anchors[state] ? 1 : out[state] / discount;
      if (reached[state]) least = Math.min(least, hits[state]);
    }
    return least;
  }

  /**
   * Stops are anchors. While some state leads to no anchor, the heaviest such becomes one. An
   * earlier anchor that leads to it is then known to lie in no closed class, and is given up.
   */
  private async pickAnchors(): Promise<boolean> {
    const { anchors, reached, mass, hits } = this;
    const covered = new Uint8Array(anchors.length);
    for (let state = 0; state < hits.length; state++) hits[state] = anchors[state] & reached[state];
    for (let newest = -1; ;) {
      if (!(await this.markWaysIn())) return false;
      let heaviest = -1;
      for (let state = 0; state < hits.length; state++) {
        if (hits[state] > 0) {
          covered[state] = 1;
          if (newest >= 0) anchors[state] = Number(state === newest);
        }
        if (reached[state] && !covered[state] && (heaviest < 0 || mass[state] > mass[heaviest]))
          heaviest = state;
      }
      if (heaviest < 0) return true;
      newest = heaviest;
      hits.fill(0)[newest] = 1;
    }
  }

  /** Adds to the marks in `hits` every reached state that leads to one. */
  private async markWaysIn(): Promise<boolean> {
    const { reached, hits, out } = this;
    for (let grew = hits.includes(1); grew;) {
      if (!(await this.mayStep())) return false;
      this.chain.apply(hits, out);
      grew = false;
      for (let state = 0; state < hits.length; state++) {
        if (!reached[state] || hits[state] > 0 || !(out[state] > 0)) continue;
        hits[state] = 1;
        grew = true;
      }
    }
    return true;
  }
}

/** `reachedFrom` marks the states that some mass leads to. Undefined if the limit is not certain. */
export async function iteratedShares(
  engine: Engine,
  chain: PolicyChain,
  start: Float64Array,
  reachedFrom: (mass: Float64Array) => Promise<Uint8Array>,
  monitor: ProgressMonitor,
): Promise<Float64Array | undefined> {
  let reached = await reachedFrom(start);
  // Looking a step ahead is discounted, so at a discount of 0 it shows nothing.
  const vectors = engine.discount > 0 ? engine.vectors(3) : undefined;
  if (!vectors) return undefined;
  const [mass, hits, out] = vectors;
  mass.set(start);
  try {
    const settle = (mayCorrect: boolean, isLast: boolean): Promise<boolean | Retry> =>
      new Settling(engine, chain, reached, monitor, mass, hits, out).settle(mayCorrect, isLast);
    let settled = await settle(true, false);
    if (typeof settled === "object") {
      const { from } = settled;
      if (from === undefined) mass.set(start);
      else {
        mass.fill(0)[from] = sumOf(start);
        reached = await reachedFrom(mass);
      }
      settled = await settle(from !== undefined, true);
    }
    return settled ? mass.map((share) => Math.max(0, share)) : undefined;
  } finally {
    engine.release(vectors);
  }
}
