// How the chance of an outcome changes with the counts. Its likelihood is a constant times a monomial
// in the unknowns, whose posterior mean is Z(counts + gains) / Z(counts) for the normalising constant Z.
import { enlarged } from "../context/arrays.js";
import type { CountedPrior, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";

/** log Γ(first + n) − log Γ(first), for whole n. */
class LogRising {
  private sums = new Float64Array(1);

  constructor(private readonly first: number) {}

  at(n: number): number {
    if (n >= this.sums.length) this.extend(2 * n);
    return this.sums[n];
  }

  private extend(length: number): void {
    const known = this.sums.length;
    const sums = (this.sums = enlarged(this.sums, length));
    for (let n = known; n < sums.length; n++) sums[n] = sums[n - 1] + Math.log(this.first + n - 1);
  }
}

/** One prior's part of a vector of counts. */
interface Part {
  isRate: boolean;
  from: number;
  to: number;
  total: LogRising;
}

/** Counts are whole numbers of their units, from the posterior at a root. */
export class Predictive {
  private readonly parts: Part[];
  /** The slot of the first count. */
  readonly firstSlot: number;
  readonly units: number[];
  /** The largest term of a log Z so far, which limits the accuracy of the ratios. */
  largest = 0;
  private readonly firsts: number[];
  private readonly rising: LogRising[];
  private readonly factorial = new LogRising(1);
  private readonly none: Int32Array;

  constructor({ definition, states }: Program, root: Point) {
    const { priors, units } = definition.counting!;
    this.units = units;
    this.firstSlot = states.length - units.length;
    this.firsts = Array.from(root.subarray(this.firstSlot, states.length));
    this.rising = this.firsts.map((first) => new LogRising(first));
    this.none = new Int32Array(units.length);
    this.parts = priors.map(({ family, slots }: CountedPrior) => ({
      isRate: family === "gamma",
      from: slots[0] - this.firstSlot,
      to: slots[0] - this.firstSlot + slots.length,
      total: new LogRising(slots.reduce((sum, slot) => sum + root[slot], 0)),
    }));
  }

  /** Whether a count can grow by any amount in one step. */
  get hasRates(): boolean {
    return this.parts.some(({ isRate }) => isRate);
  }

  /** A point's counts; undefined if they cannot have come from the root's. */
  countsAt(x: Point): number[] | undefined {
    const exact = this.firsts.map((first, k) => (x[this.firstSlot + k] - first) / this.units[k]);
    const counts = exact.map(Math.round);
    return counts.every((count, k) => count >= 0 && Math.abs(count - exact[k]) < 1e-6)
      ? counts
      : undefined;
  }

  /** Of the posterior at the counts that begin at `at`, plus `times` the gains. */
  logZ(counts: Int32Array, at: number, gains = this.none, times = 1): number {
    const { parts, rising, firsts, units } = this;
    let sum = 0;
    for (let part = 0; part < parts.length; part++) {
      const { isRate, from, to, total } = parts[part];
      let trials = 0;
      for (let k = from; k < (isRate ? from + 1 : to); k++) {
        const count = counts[at + k] + times * gains[k];
        sum += rising[k].at(count);
        trials += count;
      }
      const exposure = (counts[at + from + 1] + times * gains[from + 1]) * units[from + 1];
      const log = isRate
        ? (firsts[from] + trials) * Math.log(firsts[from + 1] + exposure)
        : total.at(trials);
      this.largest = Math.max(this.largest, Math.abs(log));
      sum -= log;
    }
    return sum;
  }

  /** The log of the mean, at the root, of the monomial that these gains make. */
  logMeanAtRoot(gains: Int32Array): number {
    return this.logZ(gains, 0) - this.logZ(this.none, 0);
  }

  /** The log of the chance of these counts, given the trials and exposures that they took. No policy meets them oftener. */
  logChance(counts: Int32Array, at: number): number {
    const { factorial } = this;
    let sum = this.logZ(counts, at) - this.logZ(this.none, 0);
    for (const { isRate, from, to } of this.parts) {
      let trials = 0;
      for (let k = from; k < (isRate ? from + 1 : to); k++) {
        trials += counts[at + k];
        sum -= factorial.at(counts[at + k]);
      }
      const exposure = counts[at + from + 1] * this.units[from + 1];
      sum += isRate ? trials && trials * Math.log(exposure) : factorial.at(trials);
    }
    return sum;
  }
}
