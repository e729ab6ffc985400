// Constrained solving by column generation (Dantzig and Wolfe 1960; Altman 1999). Measures are linear
// in a policy's visits, so the optimum mixes a few deterministic policies. A small linear program
// finds the best mixture of those known, and a price for each floor. The ordinary problem with those
// prices then gives a better policy, or shows that there is none. For any prices, its value less the
// priced floors bounds the optimum from above.
import { dot } from "../../base/math/vector.js";
import type { Choices } from "../engines/backup.js";
import { loopFault } from "../solvers/loops.js";
import { EndlessLoop, largestSize } from "../solvers/solved.js";
import { Interrupted, type Watch } from "../context/watch.js";
import { bestMixture, type Candidate, type Mixture } from "./master.js";
import { bestLoop, type Priced, solvePriced, totalsOf, visitsOf } from "./priced.js";
import type { Process } from "./process.js";

/** The objective and each floor have at least this price, which breaks ties in its favour and keeps its total finite. */
const LEAST_PRICE = 1e-10;
const LEAST_GAIN = 1e-11;
/** A floor near 0 is judged by these shares of the gains and losses that cancel, and of the largest total. */
const LEAST_SCALE = { cancelling: 1e-6, largest: 1e-12 };
/** Values at prices this many times higher would drown the new ones, so they are no start. */
const FAR = 1e3;
const MOST_ROUNDS = 1000;

export interface Column extends Candidate {
  choices: Choices[];
  /** A loop's; a policy's take too much room to keep. */
  visits?: Float64Array[];
}

export interface Optimum {
  isFeasible: boolean;
  parts: { column: Column; share: number }[];
  /** By measure. */
  totals: number[];
  prices: number[];
  scales: number[];
}

export class Columns {
  sweeps = 0;
  /** The solution at the latest prices. */
  latest?: Priced;
  private readonly known: Column[] = [];
  private readonly bounds: { weights: number[]; upper: number }[] = [];
  /** By measure: the most that one step collects. */
  private readonly steps: number[];
  /** By measure: a total below this is what rounding leaves of gains and losses that cancel. */
  private readonly noise: number[];
  private loop?: EndlessLoop;

  constructor(
    private readonly process: Process,
    private readonly watch: Watch,
  ) {
    const [{ earned, ends }] = process.layers;
    this.steps = earned.map((own, k) => Math.max(largestSize(own), largestSize(ends[k])));
    this.noise = earned.map((own, k) => {
      const has = (sign: number): boolean =>
        [own, ends[k]].some((amounts) => amounts.some((amount) => sign * amount > 0));
      return has(1) && has(-1) ? LEAST_SCALE.largest * this.steps[k] : 0;
    });
  }

  /** `floors` are by measure, and -∞ where there is none. */
  async maximise(goal: number, floors: number[]): Promise<Optimum> {
    let mixture: Mixture | undefined;
    let scales = this.scalesOf(floors);
    if (this.known.length === 0) await this.add(this.weightsOf(goal, floors, scales), scales);
    for (let round = 0; ; round++) {
      scales = this.scalesOf(floors, mixture);
      mixture = await bestMixture(this.known, goal, floors, scales);
      const progress = { task: "Pricing the constraints", sweeps: this.sweeps };
      if (!mixture || round === MOST_ROUNDS || (await this.watch.stopped(progress))) break;
      if (!(await this.add(this.weightsOf(goal, floors, scales, mixture), scales))) break;
    }
    if (!mixture) throw this.endless();
    const { shares, prices, isFeasible } = mixture;
    const parts = shares.flatMap((share, k) => (share > 0 ? { column: this.known[k], share } : []));
    const totals = floors.map((_, k) =>
      parts.reduce((sum, { column, share }) => sum + share * column.totals[k], 0),
    );
    return { isFeasible, parts, totals, prices, scales };
  }

  /** For answers that have no bounds to show that they were cut short. */
  async settle(goal: number, floors: number[]): Promise<Optimum> {
    const optimum = await this.maximise(goal, floors);
    if (this.watch.expired) throw new Interrupted();
    return optimum;
  }

  /** The least bound on the first measure that any prices so far prove. */
  upper(floors: number[]): number {
    const offset = (weights: number[]): number =>
      floors.reduce((sum, floor, k) => (floor > -Infinity ? sum + weights[k] * floor : sum), 0);
    return Math.min(
      ...this.bounds.map(({ weights, upper }) => (upper - offset(weights)) / weights[0]),
    );
  }

  endless(): Error {
    return loopFault(this.process.space, this.loop!);
  }

  /** A size for each measure: its floor, what the mixture's policies collect, or else the most that one step does. */
  private scalesOf(floors: number[], mixture?: Mixture): number[] {
    const used = this.known.filter((_, k) => !mixture || mixture.shares[k] > 0);
    return floors.map((floor, k) => {
      const totalOf = ({ totals }: Column): number =>
        Math.abs(totals[k]) > this.noise[k] ? totals[k] : 0;
      const all = this.known.map(totalOf);
      const cancelling = Math.min(Math.max(0, ...all), -Math.min(0, ...all));
      const least = LEAST_SCALE.cancelling * cancelling + LEAST_SCALE.largest * largestSize(all);
      return (
        (floor > -Infinity && floor && Math.max(Math.abs(floor), least)) ||
        largestSize(used.map(totalOf)) ||
        largestSize(all) ||
        this.steps[k] ||
        1
      );
    });
  }

  private weightsOf(goal: number, floors: number[], scales: number[], mixture?: Mixture): number[] {
    // At the exact prices, a loop that is in use gains nothing and could be kept up for ever.
    const looped = this.known.reduce(
      (sum, { isLoop, totals }, k) =>
        sum + (isLoop ? (mixture?.shares[k] || 1e-9) * totals[goal] : 0),
      0,
    );
    const nudge = 1 + 1e-8 * Math.sign(looped);
    return scales.map((scale, k) => {
      const size = largestSize([
        scale,
        this.steps[k],
        ...this.known.map(({ totals }) => totals[k]),
      ]);
      if (k === goal) return 1;
      return k > 0 && floors[k] === -Infinity
        ? 0
        : Math.max(nudge * (mixture?.prices[k] ?? 0), (LEAST_PRICE * scales[goal]) / size);
    });
  }

  /** Solves at these prices, and says whether that found anything better than what was known. */
  private async add(weights: number[], scales: number[]): Promise<boolean> {
    const { process, watch, known } = this;
    let column: Column;
    try {
      const isNear = this.bounds.at(-1)?.weights.every((old, k) => old <= FAR * weights[k]);
      const priced = await solvePriced(process, weights, watch, isNear ? this.latest : undefined);
      this.latest = priced;
      this.sweeps += priced.sweeps;
      this.bounds.push({ weights, upper: priced.value + priced.above });
      const visits = await visitsOf(process, priced.choices, watch);
      const totals = totalsOf(process, priced.choices, visits);
      column = { choices: priced.choices, totals, isLoop: false };
    } catch (thrown) {
      if (!(thrown instanceof EndlessLoop)) throw thrown;
      this.loop = thrown;
      if (thrown.kind !== "gains") throw this.endless();
      const { choices, visits } = await bestLoop(process, weights, thrown.states, watch);
      column = { choices, visits, totals: totalsOf(process, choices, visits), isLoop: true };
    }
    // Visits that were cut short would give the policy totals that it does not have.
    if (watch.expired) return false;
    const worth = dot(weights, column.totals) - LEAST_GAIN * dot(weights, scales);
    const isBetter = known.every(
      ({ isLoop, totals }) => isLoop !== column.isLoop || dot(weights, totals) < worth,
    );
    if (isBetter) known.push(column);
    return isBetter;
  }
}
