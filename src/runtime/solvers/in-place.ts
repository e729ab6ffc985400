// Topological value iteration (Dai and Goldsmith 2007): each strongly connected component is solved
// once, after those that it leads to, by Gauss-Seidel sweeps outwards from its exits. A component that
// sweeps settle too slowly goes over to policy iteration. This proves nothing; the caller does.
import { applyStops } from "../engines/backup.js";
import { Chain } from "./chain.js";
import { Component, type InPlaceProblem, type Precision } from "./component.js";
import { orderOutwards, type Outwards } from "./outwards.js";
import { relaxingSweeps } from "./step-control.js";
import { largestSize, type Task } from "./solved.js";

/**
 * In layers: the depth from which a front saves sweeps, how far it moves in each, and how much may lie
 * unsettled behind it, also as a share of the depth. On a grid where one move in ten goes back, about 100 do.
 */
const FRONT = { leastLayers: 100, step: 4, mostBehind: 800, shareBehind: 1 / 3, shortTail: 80 };
/** An evaluation costs as much as sweeping this many entries for each of the policy's, and so many more. */
const EVALUATION = { perEntry: 60, atLeast: 3e4 };
/** Policy iteration is taken to need this many evaluations, or with nothing to choose one, and is given up after so many. */
const EVALUATIONS = { usual: 4, most: 200 };
/** The rate of convergence is watched for this share of what those would cost, before they are chosen. */
const EVIDENCE = 1 / 4;
/** Evaluations are discounted this little, so that a policy which never ends has a value too. */
const OPTIONS = { discount: 1 - 1e-10, precision: 1e-3 };
/** A policy that gains for this many steps is taken never to end. */
const ENDLESS_STEPS = 1e8;
/** A sweep in place takes about as long as this many by the kernels, and does as much. */
const IN_PLACE_SWEEP = 3;
/** The rate of convergence is the mean over this many sweeps. */
const WINDOW = 4;
/** With residuals of this share on either side, the first sweep after a guess meets the tolerance. */
const SHARE_OF_TOLERANCE = 1 / 16;
/** Sweeps of this many entries take a few milliseconds. */
const WORK_BETWEEN_PAUSES = 2e6;

class InPlaceSolver {
  /** The entries swept so far. */
  work = 0;
  private pauseAt = WORK_BETWEEN_PAUSES;
  private readonly part: Component;
  private component = -1;
  private chain?: Chain;

  constructor(
    private readonly problem: InPlaceProblem,
    private readonly order: Outwards,
    private readonly values: Float64Array,
    precision: Precision,
    private readonly task: Pick<Task, "monitor" | "algorithms">,
    /** Whether a few sweeps of each component will do. */
    private readonly isRough = false,
  ) {
    this.part = new Component(problem, order, precision);
  }

  async solve(): Promise<boolean> {
    const { pairStart } = this.problem;
    const { part, order, values } = this;
    const { start, items } = order.members;
    for (let component = 0; component < order.count; component++) {
      const first = start[component];
      if (pairStart[items[first]] === pairStart[items[first] + 1]) continue;
      this.component = component;
      if (!part.load(component, values)) return false;
      if (part.size === 1) this.sweep(0, 1);
      else if (!(await this.solveComponent())) return false;
      for (let own = 0; own < part.size; own++) values[items[first + own]] = part.values[own];
      if (this.work >= this.pauseAt && (await this.stopped())) return false;
    }
    return true;
  }

  private stopped(): Promise<boolean> {
    this.pauseAt = this.work + WORK_BETWEEN_PAUSES;
    const done = this.order.members.start[this.component] / this.problem.size;
    return this.task.monitor.stopped({ task: "Solving", done });
  }

  private sweep(first: number, end: number): number {
    this.work += (this.part.entries * (end - first)) / this.part.size;
    return this.part.sweep(first, end);
  }

  /**
   * In a deep component, each step back from the exits would cost one more sweep of all of it. So the
   * front moves out by a few layers a sweep, and the sweeps leave behind the states that have settled.
   * Where too many do not, a short tail follows the front, which still gives each state a fair guess.
   */
  private async moveFront(): Promise<void> {
    const { size } = this.part;
    const { members, distance } = this.order;
    const first = members.start[this.component];
    const layerOf = (state: number): number => distance[members.items[first + state]];
    const depth = layerOf(size - 1) - layerOf(0);
    if (depth < FRONT.leastLayers) return;
    const mostBehind = Math.min(FRONT.mostBehind, FRONT.shareBehind * depth);
    let settles = !this.isRough;
    for (let tail = 0, front = 0, layer = layerOf(0); ; layer += FRONT.step) {
      while (front < size && layerOf(front) < layer + FRONT.step) front++;
      const unsettled = this.sweep(tail, front);
      if (unsettled === size || (!settles && front === size)) return;
      // A state that moved unsettles those just before it.
      const unsettledFrom = layerOf(Math.min(unsettled, front - 1)) - FRONT.step;
      settles &&= layer - unsettledFrom <= mostBehind;
      const from = settles ? unsettledFrom : layer - FRONT.shortTail;
      while (tail > 0 && layerOf(tail - 1) >= from) tail--;
      while (layerOf(tail) < from) tail++;
      if (this.work >= this.pauseAt && (await this.stopped())) return;
    }
  }

  private async solveComponent(): Promise<boolean> {
    const { part } = this;
    const { size, entries, pairs } = part;
    const evaluationCost = (EVALUATION.perEntry * size) / pairs + EVALUATION.atLeast / entries;
    const cost = (pairs === size ? 1 : EVALUATIONS.usual) * evaluationCost;
    const excesses: number[] = [];
    await this.moveFront();
    if (this.isRough) {
      for (let swept = 0; swept < WINDOW; swept++) this.sweep(0, size);
      return !part.values.subarray(0, size).includes(NaN);
    }
    for (let evaluations = 0, swept = 1, relaxUntil = 0; evaluations < EVALUATIONS.most; swept++) {
      if (this.sweep(0, size) === size) return true;
      if (this.work >= this.pauseAt && (await this.stopped())) return false;
      excesses.push(part.excess);
      const rate = (part.excess / excesses.at(-1 - WINDOW)!) ** (1 / WINDOW);
      const remaining = rate < 1 ? Math.log(part.excess) / -Math.log(rate) : Infinity;
      const isSlow = swept >= EVIDENCE * cost && remaining > cost;
      if (evaluations === 0 ? !isSlow : swept < relaxUntil) continue;
      // A state that sweeps have not reached has no policy yet.
      if (part.values.subarray(0, size).includes(NaN)) {
        if (swept > size + evaluationCost) return false;
        continue;
      }
      if (!(await this.evaluate())) return false;
      evaluations++;
      relaxUntil = swept + relaxingSweeps(this.chain!.work, entries) / IN_PLACE_SWEEP;
    }
    return false;
  }

  /** False if the policy gains without end. */
  private async evaluate(): Promise<boolean> {
    const { part, task } = this;
    const choices = part.choices.subarray(0, part.size + 1);
    const options = { precision: OPTIONS.precision, similar: this.chain };
    this.chain = new Chain(part.transitions(), choices, OPTIONS.discount, task.monitor, options);
    const residual = part.residual();
    const endless = ENDLESS_STEPS * largestSize(residual);
    const correction = await this.chain.solve(residual);
    for (let state = 0; state < part.size; state++) {
      if (!(correction[state] <= endless)) return false;
      part.values[state] += correction[state];
    }
    for (const algorithm of this.chain.algorithms) task.algorithms?.add(algorithm);
    this.work += (EVALUATION.perEntry * part.entries * part.size) / part.pairs;
    return true;
  }
}

/**
 * Writes the `values` of the states that have pairs, and gives its work in entries swept. Undefined if
 * it was stopped or they did not settle, as when some are infinite. No loop may collect nothing.
 */
export async function solveInPlace(
  problem: InPlaceProblem,
  order: Outwards,
  values: Float64Array,
  precision: Precision,
  task: Pick<Task, "monitor" | "algorithms">,
): Promise<number | undefined> {
  const solver = new InPlaceSolver(problem, order, values, precision, task);
  return (await solver.solve()) ? solver.work : undefined;
}

function isDeep({ distance }: Outwards): boolean {
  return distance.some((steps) => steps >= FRONT.leastLayers);
}

/** Whether solving in place should beat policy iteration: no component holds most of the states, or the way out is long. */
function isLayered(order: Outwards): boolean {
  const {
    members: { start },
    distance,
  } = order;
  const isLarge = (first: number, k: number): boolean =>
    2 * (start[k + 1] - first) > distance.length;
  return !start.some(isLarge) || isDeep(order);
}

/** The same problem, but the process ends in `state`. */
function endingAt(problem: InPlaceProblem, state: number): InPlaceProblem {
  const { pairStart, row, reward } = problem;
  const [first, end] = pairStart.subarray(state);
  return {
    ...problem,
    pairStart: pairStart.map((pair, own) => (own > state ? pair - (end - first) : pair)),
    row: row.slice().copyWithin(first, end),
    reward: reward.slice().copyWithin(first, end),
  };
}

/**
 * Where the process never ends, the way to the best state takes the place of the way out. That state's
 * value is held at what its last change, from `values` to `swept`, would add up to. Without a discount, that
 * change is taken for the gain.
 */
async function guessTowardsBest(
  task: Task,
  problem: InPlaceProblem,
  [values, swept]: Float64Array[],
): Promise<boolean> {
  const best = swept.reduce((own, value, state) => (value > swept[own] ? state : own), 0);
  const ending = endingAt(problem, best);
  const order = orderOutwards(ending);
  if (!order || !isDeep(order)) return false;
  const guess = swept.slice();
  const change = swept[best] - values[best];
  if (problem.discount < 1) guess[best] = values[best] + change / (1 - problem.discount);
  else ending.reward = ending.reward.map((reward) => reward - change);
  const precision = { absolute: 0, ofValue: 0, ofReward: 0 };
  if (!(await new InPlaceSolver(ending, order, guess, precision, task, true).solve())) return false;
  values.set(guess);
  return true;
}

/**
 * Takes `values` close to those of a discounted or average problem on explicit rows, if it is layered, and says
 * whether it did. `swept` are the same after one more sweep.
 */
export async function guessInPlace(
  task: Task,
  [values, swept]: Float64Array[],
  largestReward: number,
): Promise<boolean> {
  const { sparse, discount, rounding, stops } = task.backup;
  const order = discount < 1 ? orderOutwards(sparse!) : undefined;
  const problem = { ...sparse!, discount };
  if (order && isLayered(order)) {
    const ofValue = SHARE_OF_TOLERANCE * task.tolerance * (1 - discount) + 4 * rounding;
    const precision = { absolute: ofValue * largestReward, ofValue, ofReward: 0 };
    applyStops(stops, values);
    await solveInPlace(problem, order, values, precision, task);
  } else if (task.guess || !(await guessTowardsBest(task, problem, [values, swept]))) return false;
  task.algorithms?.add("strongly connected components");
  return true;
}
