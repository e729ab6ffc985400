// The long run of one policy. One state of each closed class is cut out as its renewal state; the
// visits between two renewals give the class's stationary distribution, and every other question
// is a linear system that ends at the renewals.
import { type Choices, STOPPED } from "../engines/backup.js";
import { addRow } from "../engines/row-store.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";
import type { ProgressMonitor } from "../context/progress.js";
import { Chain } from "./chain.js";
import { closedClasses } from "../engines/graph.js";

const WARM_UP_STEPS = 20;
/** A renewal state visited this much less than another costs too many digits. */
const TOO_RARE = 1000;

/** On a large chain the first renewal state is often rare, and a rough solution is enough to find a better one. */
const ROUGH = { states: 1e4, precision: 1e-3 };

function commonest(states: Int32Array, weights: Float64Array): number {
  return states.reduce((best, state) => (weights[state] > weights[best] ? state : best));
}

export class Recurrence {
  private constructor(
    readonly classes: Int32Array[],
    /** Within each class; 0 for a transient state. */
    readonly stationary: Float64Array,
    private readonly renewals: number[],
    private readonly chain: Chain,
    private readonly hasStops: boolean,
  ) {}

  /** `similar` is the long run of a policy much like this one, which shows the common states. */
  static async of(
    mdp: SparseMdp,
    choices: Choices,
    monitor: ProgressMonitor,
    similar?: Recurrence,
  ): Promise<Recurrence> {
    const { size, rows, row } = mdp;
    const classes = closedClasses(mdp, choices);
    const isGuided =
      similar && classes.every((states) => states.some((state) => similar.stationary[state] > 0));
    let weights: Float64Array = isGuided ? similar.stationary : new Float64Array(size).fill(1);
    for (let step = 0; step < WARM_UP_STEPS && !isGuided; step++) {
      const from = weights;
      weights = from.slice();
      for (const states of classes)
        for (const state of states) addRow(rows, row[choices[state]], from[state], weights);
    }
    for (let attempt = 1; ; attempt++) {
      const renewals = classes.map((states) => commonest(states, weights));
      const cut = choices.slice();
      const mass = new Float64Array(size);
      for (const state of renewals) {
        addRow(rows, row[choices[state]], 1, mass);
        cut[state] = STOPPED;
      }
      const isRough = attempt === 1 && !isGuided && classes.length > 0 && size > ROUGH.states;
      const chain = new Chain(mdp, cut, 1, monitor, isRough ? ROUGH : {});
      weights = classes.length > 0 ? await chain.visits(mass) : mass;
      if (isRough && !chain.direct) continue;
      if (attempt < 8 && weights.some((visits) => visits > TOO_RARE)) continue;
      for (const states of classes) {
        const total = states.reduce((sum, state) => sum + weights[state], 0);
        for (const state of states) weights[state] /= total;
      }
      return new Recurrence(classes, weights, renewals, chain, choices.includes(STOPPED));
    }
  }

  get isSure(): boolean {
    return this.chain.isSure;
  }

  /** The long-run mean of a number by state, in each class. */
  meansOf(values: Float64Array): number[] {
    return this.classes.map((states) =>
      states.reduce((sum, state) => sum + this.stationary[state] * values[state], 0),
    );
  }

  /** For each state, the mean of a number by class over the class that it ends in; 0 for a stop. */
  async spread(byClass: number[]): Promise<Float64Array> {
    const values = new Float64Array(this.stationary.length);
    if (!this.hasStops && byClass.every((value) => value === byClass[0]))
      return values.fill(byClass[0]);
    this.renewals.forEach((state, k) => (values[state] = byClass[k]));
    await this.chain.solve(values);
    this.classes.forEach((states, k) => states.forEach((state) => (values[state] = byClass[k])));
    return values;
  }

  /** The expected sum for ever of `excess`, whose long-run mean is 0. Overwrites it. */
  async deviation(excess: Float64Array): Promise<Float64Array> {
    for (const state of this.renewals) excess[state] = 0;
    const sums = await this.chain.solve(excess);
    const offsets = await this.spread(this.meansOf(sums));
    return sums.map((sum, state) => sum - offsets[state]);
  }

  /** How much of `mass` reaches each stop and each renewal state. Other entries mean nothing. */
  private async arrivals(mass: Float64Array, choices: Choices): Promise<Float64Array> {
    const ends = [...this.renewals];
    choices.forEach((choice, state) => choice === STOPPED && ends.push(state));
    if (ends.length !== 1) return this.chain.visits(mass.slice());
    // With only one way to end, all the mass gets there, however long that takes.
    const arrived = new Float64Array(mass.length);
    arrived[ends[0]] = mass.reduce((sum, part) => sum + part, 0);
    return arrived;
  }

  /** The share of the long run spent in each state from `mass`; for a stop, the chance of ending there. */
  async longRun(mass: Float64Array, choices: Choices): Promise<Float64Array> {
    const visits = await this.arrivals(mass, choices);
    const shares = visits.map((count, state) => (choices[state] === STOPPED ? count : 0));
    this.classes.forEach((states, k) => {
      for (const state of states) shares[state] = visits[this.renewals[k]] * this.stationary[state];
    });
    return shares;
  }
}
