// Large undiscounted totals on explicit rows: values v are found in place, and then proved. The proof
// takes any weights w that are not negative at the stops. Let a pair's advantage be a = r + P v - v,
// and its fall d = w - P w. If a ≤ η d for all pairs, no sweep raises v + η w, so that lies above the
// optimum. If -a ≤ η′ d for a policy's pairs, it earns at least v - η′ w. Rounding is allowed for, so
// both hold strictly wherever a reward is not 0. Since no loop is idle, the policy must then end, and
// any that does not end loses without bound. Where all rewards have one sign, v gives the weights
// itself (Hansen 2017). Otherwise they are the most that nearly best pairs can add up of the values' sizes.
import { CLOSENESS } from "../../base/math/scalar.js";
import { type Choices, STOPPED, tieAt } from "../engines/backup.js";
import type { InPlaceProblem, Precision } from "./component.js";
import { solveInPlace } from "./in-place.js";
import { orderOutwards } from "./outwards.js";
import { withoutIdleLoops } from "./quotient.js";
import { largestSize, meets, smallestSize, type Solved, type Task } from "./solved.js";

/** States settle to these shares of the tolerance. The second leaves room for 10,000 steps. */
const SETTLED = { ofReward: 1 / 8, ofValue: 1e-5 };
/** Up to this cost of a sweep they settle to rounding error, which takes under a second and shows true ties. */
const POLISHED_SWEEP = 3e6;
/** Values below this share of the largest reward are found only as closely as those that have it. */
const SMALLEST_SHARE = 1e-9;
/** Weights are settled once each falls by all but this share of what it should. */
const WEIGHT_PRECISION = 1 / 16;
/** Rewards of one sign give the weights if the least is at least this share of the largest. */
const EVEN_REWARDS = 1e-4;
/** The share of the tolerance that ties may take. */
const FOR_TIES = 1 / 8;

interface Proof {
  choices: Choices;
  /** η′ and η. */
  below: number;
  above: number;
}

/** Takes the first pair that ties and loses at most `loss` of its fall. Undefined if the weights prove nothing. */
function prove(
  { size, pairStart, row, rows, reward }: InPlaceProblem,
  [values, weights]: Float64Array[],
  rounding: number,
  { tie, loss }: { tie: number; loss: number },
): Proof | undefined {
  const { start, next, probability } = rows;
  const choices = new Int32Array(size).fill(STOPPED);
  let [below, above, mostAbove] = [0, 0, Infinity];
  for (let state = 0; state < size; state++) {
    const value = values[state];
    const allowance = tieAt(tie, value);
    let least = Infinity;
    let isTied = false;
    for (let pair = pairStart[state], last = pairStart[state + 1]; pair < last; pair++) {
      let mean = 0;
      let meanSize = 0;
      let meanWeight = 0;
      for (let k = start[row[pair]], end = start[row[pair] + 1]; k < end; k++) {
        const term = probability[k] * values[next[k]];
        mean += term;
        meanSize += Math.abs(term);
        meanWeight += probability[k] * weights[next[k]];
      }
      const advantage = reward[pair] + mean - value;
      const noise = rounding * (Math.abs(reward[pair]) + meanSize + Math.abs(value));
      const fall = weights[state] - meanWeight - rounding * (weights[state] + meanWeight);
      if (!(fall > 0)) {
        if (!(advantage + noise <= mostAbove * fall))
          mostAbove = advantage + noise < 0 ? (advantage + noise) / fall : -Infinity;
        if (!(mostAbove > 0)) return undefined;
        continue;
      }
      if (advantage + noise > above * fall) above = (advantage + noise) / fall;
      if (isTied || !(noise - advantage < least * fall)) continue;
      least = (noise - advantage) / fall;
      choices[state] = pair;
      isTied = advantage >= -allowance && least <= loss;
    }
    if (pairStart[state] < pairStart[state + 1]) below = Math.max(below, least);
  }
  return above <= mostAbove && below < Infinity ? { choices, below, above } : undefined;
}

function rangeOf(numbers: Float64Array): [number, number] {
  let [least, most] = [Infinity, -Infinity];
  for (let k = 0; k < numbers.length; k++) {
    if (numbers[k] < least) least = numbers[k];
    if (numbers[k] > most) most = numbers[k];
  }
  return [least, most];
}

/** How far each value lies from the furthest that the rewards' sign leads towards. */
function weightsFromValues(values: Float64Array, sign: number): Float64Array {
  const end = rangeOf(values)[sign > 0 ? 0 : 1];
  const weights = new Float64Array(values.length);
  for (let state = 0; state < values.length; state++) weights[state] = sign * (values[state] - end);
  return weights;
}

/** The problem of adding up the sizes of the values, over the pairs that lose at most `share` of those. */
function sizesProblem(
  { size, pairStart, row, rows, reward }: InPlaceProblem,
  values: Float64Array,
  floor: number,
  share: number,
): InPlaceProblem {
  const { start, next, probability } = rows;
  const firsts = new Int32Array(size + 1);
  const [kept, sizes] = [new Int32Array(row.length), new Float64Array(row.length)];
  let count = 0;
  for (let state = 0; state < size; state++) {
    for (let pair = pairStart[state]; pair < pairStart[state + 1]; pair++) {
      let qValue = reward[pair];
      let total = floor + Math.abs(qValue);
      for (let k = start[row[pair]], end = start[row[pair] + 1]; k < end; k++) {
        qValue += probability[k] * values[next[k]];
        total += probability[k] * Math.abs(values[next[k]]);
      }
      if (qValue < values[state] - share * total) continue;
      kept[count] = row[pair];
      sizes[count++] = total;
    }
    firsts[state + 1] = count;
  }
  const [ownRows, ownRewards] = [kept.subarray(0, count), sizes.subarray(0, count)];
  return { size, pairStart: firsts, row: ownRows, rows, reward: ownRewards, discount: 1 };
}

/** Undefined if it cannot prove the tolerance, which leaves the problem to exact policy iteration. */
export async function solveTotalInPlace(task: Task): Promise<Solved | undefined> {
  const { backup, tolerance, asked, algorithms } = task;
  const { rounding, sweepCost, stops } = backup;
  const { problem, values, lift, liftPolicy } = withoutIdleLoops(backup.sparse!);
  const [least, most] = rangeOf(problem.reward);
  const largestReward = Math.max(-least, most);
  const leastReward = Math.max(least, -most, 0);
  const isSigned = leastReward > EVEN_REWARDS * largestReward;
  const floor = SMALLEST_SHARE * Math.max(largestReward, largestSize(stops.values));
  const aim = sweepCost > POLISHED_SWEEP ? tolerance : 0;
  const ofValue = (isSigned ? 0 : SETTLED.ofValue * aim) + 4 * rounding;
  const ofReward = isSigned ? SETTLED.ofReward * aim : ofValue;
  const precision = { absolute: ofValue * floor, ofValue, ofReward };
  const solve = (
    own: InPlaceProblem,
    found: Float64Array,
    within: Precision,
  ): Promise<number | undefined> | undefined => {
    const order = orderOutwards(own);
    return order && solveInPlace(own, order, found, within, task);
  };
  const work = await solve(problem, values, precision);
  if (work === undefined) return undefined;

  let weights: Float64Array;
  if (isSigned) weights = weightsFromValues(values, Math.sign(most));
  else {
    const sizes = sizesProblem(problem, values, floor, tolerance);
    const rough = { absolute: 0, ofValue: 4 * rounding, ofReward: WEIGHT_PRECISION };
    weights = new Float64Array(problem.size);
    if ((await solve(sizes, weights, rough)) === undefined) return undefined;
  }

  const [largest, heaviest] = [largestSize(values), largestSize(weights)];
  const lifted = lift(values);
  const loss = (FOR_TIES * tolerance * largest) / heaviest || 0;
  const wanted = Math.min(largest, smallestSize(asked?.(lifted) ?? [], 0));
  const tie = Math.min(CLOSENESS * largest, loss * (isSigned ? leastReward : wanted));
  const proof = prove(problem, [values, weights], rounding, { tie, loss });
  if (!proof) return undefined;
  const [below, above] = [proof.below * heaviest, proof.above * heaviest];
  if (!meets(tolerance, below + above, largest, largestReward, true)) return undefined;
  const moved = (share: number): Float64Array =>
    lift(
      values.map((value, state) => {
        const bound = value + share * weights[state];
        return bound + Math.sign(share) * Number.EPSILON * Math.abs(bound);
      }),
    );
  const isTooWide = below + above > tolerance * wanted;
  algorithms?.add("strongly connected components");
  return {
    values: lifted,
    below,
    above,
    enclosure: isTooWide ? { lower: moved(-proof.below), upper: moved(proof.above) } : undefined,
    choices: liftPolicy(proof.choices),
    basis: lifted,
    tie,
    converged: true,
    sweeps: Math.ceil(work / sweepCost) + 1,
  };
}
