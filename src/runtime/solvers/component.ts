// One strongly connected component as an MDP of its own, copied so that a sweep goes through memory
// in order. What leaves it goes to one last state, and what that is worth is added to the reward.
// A pair that may stay where it is becomes one that repeats until it moves.
import { counting } from "../context/arrays.js";
import { STOPPED } from "../engines/backup.js";
import type { Transitions } from "../engines/graph.js";
import type { Outwards, Pairs } from "./outwards.js";

/** The problem to be solved in place. A state without pairs keeps the value that it is given. */
export interface InPlaceProblem extends Pairs {
  reward: Float64Array;
  discount: number;
}

/** A state has settled when a sweep moves it by no more than the sum of these. */
export interface Precision {
  absolute: number;
  /** Shares of its value, and of the least size of its rewards. */
  ofValue: number;
  ofReward: number;
}

export class Component {
  size = 0;
  /** By state, and then 0 for what lies outside. A state that no sweep has reached has NaN. */
  readonly values: Float64Array;
  readonly choices: Int32Array;
  /** The largest change in the last sweep, as a multiple of what its state allows. */
  excess = 0;
  private readonly allowed: Float64Array;
  private readonly pairStart: Int32Array;
  private readonly reward: Float64Array;
  private readonly start: Int32Array;
  private readonly next: Int32Array;
  private readonly probability: Float64Array;
  /** By state of the whole, its place among all components' members. */
  private readonly place: Int32Array;
  private ownRows: Int32Array = new Int32Array(0);

  /** There is room for any component, which costs no memory until it is written. */
  constructor(
    private readonly problem: InPlaceProblem,
    private readonly order: Outwards,
    private readonly precision: Precision,
  ) {
    const { size, pairStart } = problem;
    const pairs = pairStart[size];
    this.values = new Float64Array(size + 1);
    this.choices = new Int32Array(size + 1);
    this.allowed = new Float64Array(size);
    this.pairStart = new Int32Array(size + 1);
    this.reward = new Float64Array(pairs);
    this.start = new Int32Array(pairs + 1);
    this.next = new Int32Array(order.entries + pairs);
    this.probability = new Float64Array(this.next.length);
    this.place = new Int32Array(size);
    for (let k = 0; k < size; k++) this.place[order.members.items[k]] = k;
  }

  get pairs(): number {
    return this.pairStart[this.size];
  }

  get entries(): number {
    return this.start[this.pairs];
  }

  /** Copies a component, given the values of all that it leads to. False if some value is plainly infinite. */
  load(component: number, known: Float64Array): boolean {
    const { pairStart, row, reward, discount } = this.problem;
    const { start: rowStart, next: targets, probability: chances } = this.problem.rows;
    const { items, start: firsts } = this.order.members;
    const { place, start, next, probability } = this;
    const first = firsts[component];
    const size = firsts[component + 1] - first;
    let [pairs, filled, leaks] = [0, 0, false];
    for (let own = 0; own < size; own++) {
      const state = items[first + own];
      let least = Infinity;
      for (let pair = pairStart[state], last = pairStart[state + 1]; pair < last; pair++) {
        let collected = reward[pair];
        let leaving = 1 - discount;
        let moving = 0;
        let stays = false;
        for (let k = rowStart[row[pair]], end = rowStart[row[pair] + 1]; k < end; k++) {
          const target = place[targets[k]] - first;
          const chance = discount * chances[k];
          if (target === own) stays = true;
          else if (target < 0) {
            leaving += chance;
            collected += chance * known[targets[k]];
          } else {
            moving += chance;
            next[filled] = target;
            probability[filled++] = chance;
          }
        }
        if (leaving > 0) {
          leaks = true;
          next[filled] = size;
          probability[filled++] = leaving;
        } else if (moving === 0) {
          if (collected >= 0) return false;
          continue;
        }
        if (stays) {
          collected /= leaving + moving;
          for (let k = start[pairs]; k < filled; k++) probability[k] /= leaving + moving;
        }
        least = Math.min(least, Math.abs(reward[pair]));
        this.reward[pairs++] = collected;
        start[pairs] = filled;
      }
      this.pairStart[own + 1] = pairs;
      this.allowed[own] = this.precision.absolute + this.precision.ofReward * least;
      this.values[own] = NaN;
    }
    this.size = size;
    this.values[size] = 0;
    this.choices[size] = STOPPED;
    return leaks;
  }

  /** A Gauss-Seidel sweep over some states. Gives the first that has not settled, or else `end`. */
  sweep(first: number, end: number): number {
    const { values, choices, allowed, pairStart, reward, start, next, probability } = this;
    const { ofValue } = this.precision;
    let unsettled = end;
    let excess = 0;
    for (let state = first, pair = pairStart[first], k = start[pair]; state < end; state++) {
      let best = -Infinity;
      let choice = pair;
      for (const last = pairStart[state + 1]; pair < last; pair++) {
        let qValue = reward[pair];
        for (const stop = start[pair + 1]; k < stop; k++)
          qValue += probability[k] * values[next[k]];
        if (qValue <= best) continue;
        if (Number.isNaN(qValue)) qValue = this.amongReached(pair);
        if (!(qValue > best)) continue;
        best = qValue;
        choice = pair;
      }
      const change = Math.abs(best - values[state]);
      const limit = allowed[state] + ofValue * Math.abs(best);
      if (!(change <= limit)) {
        if (state < unsettled) unsettled = state;
        if (!(change <= excess * limit)) excess = change / limit || Infinity;
      }
      values[state] = best > -Infinity ? best : NaN;
      choices[state] = choice;
    }
    this.excess = excess;
    return unsettled;
  }

  /** A first guess at a Q-value, in which a move to a state that has no value yet is taken back. */
  private amongReached(pair: number): number {
    const { values, start, next, probability } = this;
    let sum = this.reward[pair];
    let reached = 0;
    for (let k = start[pair]; k < start[pair + 1]; k++) {
      if (Number.isNaN(values[next[k]])) continue;
      sum += probability[k] * values[next[k]];
      reached += probability[k];
    }
    return reached > 0 ? sum / reached : -Infinity;
  }

  /** By state, what a step of the policy would add to the values. */
  residual(): Float64Array {
    const { size, values, choices, reward, start, next, probability } = this;
    const residual = new Float64Array(size + 1);
    for (let state = 0; state < size; state++) {
      let qValue = reward[choices[state]];
      for (let k = start[choices[state]]; k < start[choices[state] + 1]; k++)
        qValue += probability[k] * values[next[k]];
      residual[state] = qValue - values[state];
    }
    return residual;
  }

  transitions(): Transitions {
    const { size, pairs, start, next, probability } = this;
    if (this.ownRows.length < pairs) this.ownRows = counting(pairs);
    return { size: size + 1, row: this.ownRows, rows: { count: pairs, start, next, probability } };
  }
}
