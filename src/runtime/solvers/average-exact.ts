// Long-run average reward on explicit rows, by multichain policy iteration (Puterman 1994, 9.2 and
// 10.3): improve the gain g, then the bias h, then the next term, which makes the bias optimal too.
// The gain of an end component is at most the largest r + P h - h within it, and that of a closed
// class of the policy at least the smallest; where gains differ, slack.ts bounds the ways into them.
// For a ratio to a divisor q, such as the duration, r - g q takes the place of r - g: nothing is
// divided by q, which is often 0, and the bounds are divided by its least long-run mean.
import { CLOSENESS } from "../../base/math/scalar.js";
import { sumOf } from "../../base/math/vector.js";
import type { Choices } from "../engines/backup.js";
import { mapped } from "../engines/row-store.js";
import { roundingOf, type SparseMdp } from "../engines/sparse-mdp.js";
import type { ProgressMonitor } from "../context/progress.js";
import { closedClasses, endComponents, ownersOf } from "../engines/graph.js";
import { advantages, firstOfTies, improve, type PairReward } from "./improve.js";
import { Recurrence } from "./recurrence.js";
import { leastMeanDivisor, slackOf } from "./slack.js";
import { largestSize, meets, smallestSize, type Solved, type Task } from "./solved.js";

const MOST_ITERATIONS = 500;
/** A better bias may cost a gain too small to tell from rounding, which later steps win back, and so on for ever. */
const MOST_SETBACKS = 3;
/** Classes whose gains differ by a smaller share than this are ranked by their bias instead. */
const SAME_GAIN = 1e-11;
const TIGHT = 1e-11;

interface Evaluation {
  recurrence: Recurrence;
  gains: Float64Array;
  bias: Float64Array;
  /** By pair: how much it raises the gain, and then the bias. The second is minus infinity for a loss of gain. */
  gainAdvantage: Float64Array;
  biasAdvantage: Float64Array;
  /** What rounding and the linear solver leave uncertain in each. */
  gainNoise: number;
  biasNoise: number;
  /** Whether some pair raises the gain by more than that. */
  mayGain: boolean;
}

function worstOn(choices: Choices, advantage: Float64Array): number {
  return choices.reduce(
    (worst, pair) => (pair >= 0 ? Math.max(worst, Math.abs(advantage[pair])) : worst),
    0,
  );
}

function withNearOnesEqual(gains: number[], closeness: number): number[] {
  const equalised = new Map<number, number>();
  let leader = -Infinity;
  for (const gain of Float64Array.from(gains).sort())
    equalised.set(gain, gain - leader > closeness ? (leader = gain) : leader);
  return gains.map((gain) => equalised.get(gain)!);
}

function excessOver({ reward, divisor }: SparseMdp, gains: Float64Array): PairReward {
  return (pair, state) => reward[pair] - gains[state] * (divisor ? divisor[pair] : 1);
}

async function evaluate(
  mdp: SparseMdp,
  choices: Choices,
  monitor: ProgressMonitor,
  before?: Evaluation,
): Promise<Evaluation> {
  const recurrence = await Recurrence.of(mdp, choices, monitor, before?.recurrence);
  const rewards = mapped(choices, (pair) => mdp.reward[pair] ?? 0);
  const divisors = recurrence.meansOf(mapped(choices, (pair) => mdp.divisor?.[pair] ?? 1));
  const byClass = recurrence
    .meansOf(rewards)
    .map((mean, k) => (mdp.divisor ? mean / divisors[k] : mean));
  const gains = await recurrence.spread(
    withNearOnesEqual(byClass, SAME_GAIN * largestSize(byClass)),
  );
  const excess = excessOver(mdp, gains);
  const bias = await recurrence.deviation(
    mapped(choices, (pair, state) => (pair < 0 ? 0 : excess(pair, state))),
  );
  const gainAdvantage = advantages(mdp, gains, () => 0);
  const gainNoise = 2 * (worstOn(choices, gainAdvantage) + roundingOf(mdp) * largestSize(gains));
  const biasAdvantage = advantages(mdp, bias, (pair, state) =>
    gainAdvantage[pair] < -gainNoise ? -Infinity : excess(pair, state),
  );
  const biasNoise =
    2 *
    (worstOn(choices, biasAdvantage) +
      roundingOf(mdp) * (largestSize(bias) + largestSize(rewards)));
  const mayGain = gainAdvantage.some((advantage) => advantage > gainNoise);
  return { recurrence, gains, bias, gainAdvantage, biasAdvantage, gainNoise, biasNoise, mayGain };
}

async function improved(
  mdp: SparseMdp,
  choices: Choices,
  evaluation: Evaluation,
): Promise<boolean> {
  const { recurrence, gains, bias, biasAdvantage, gainNoise, biasNoise, mayGain } = evaluation;
  if (mayGain && improve(mdp, gains, choices, () => 0, gainNoise)) return true;
  const plain = excessOver(mdp, gains);
  const excess: PairReward = (pair, state) =>
    biasAdvantage[pair] === -Infinity ? -Infinity : plain(pair, state);
  if (
    biasAdvantage.some((advantage) => advantage > biasNoise) &&
    improve(mdp, bias, choices, excess, biasNoise)
  )
    return true;
  const ties = (pair: number): boolean => biasAdvantage[pair] >= -biasNoise;
  let isTied = false;
  for (let state = 0; state < mdp.size && !isTied; state++)
    for (let pair = mdp.pairStart[state]; pair < mdp.pairStart[state + 1]; pair++)
      isTied ||= ties(pair) && mdp.row[pair] !== mdp.row[choices[state]];
  if (!isTied) return false;
  const nextTerm = await recurrence.deviation(bias.map((value) => -value));
  const sooner = (pair: number, state: number): number => (ties(pair) ? -bias[state] : -Infinity);
  return improve(
    mdp,
    nextTerm,
    choices,
    sooner,
    1e-9 * (largestSize(nextTerm) + largestSize(bias)) + biasNoise,
  );
}

/** How far the gains of end components can lie above `gains`, and those of the policy's classes below. */
function gainErrors(
  mdp: SparseMdp,
  choices: Choices,
  { gains, bias }: Evaluation,
  classes: Int32Array[],
): [number, number] {
  const excess = advantages(mdp, bias, excessOver(mdp, gains));
  const sizes = bias.map(Math.abs);
  const noise = advantages(
    mdp,
    sizes,
    (pair, state) => Math.abs(mdp.reward[pair]) + 2 * sizes[state],
  ).map((size) => roundingOf(mdp) * size);
  let below = 0;
  let above = excess.reduce((most, own, pair) => Math.max(most, own + noise[pair]), 0);
  // With one gain, all pairs together give a bound too, and it is usually tight enough.
  if (!gains.every((gain) => gain === gains[0]) || !(above <= TIGHT * Math.abs(gains[0]))) {
    const owner = ownersOf(mdp);
    const { inside, of } = endComponents(mdp, () => true);
    const lowest = new Float64Array(mdp.size).fill(Infinity);
    of.forEach(
      (component, state) => (lowest[component] = Math.min(lowest[component], gains[state])),
    );
    above = inside.reduce(
      (most, stays, pair) =>
        stays
          ? Math.max(
              most,
              excess[pair] + noise[pair] + gains[owner[pair]] - lowest[of[owner[pair]]],
            )
          : most,
      0,
    );
  }
  for (const states of classes) {
    const highest = states.reduce((most, state) => Math.max(most, gains[state]), -Infinity);
    for (const state of states)
      below = Math.max(
        below,
        noise[choices[state]] - excess[choices[state]] + highest - gains[state],
      );
  }
  return [below, above];
}

/** `start` is any policy, and is overwritten; a good one saves iterations. */
export async function solveAverageExactly(
  { backup, tolerance, monitor, checkpoint, asked }: Task,
  start: Choices,
): Promise<Solved> {
  const mdp = backup.sparse!;
  const reached = checkpoint?.take<{ choices: Choices; sweeps: number }>("average policy");
  if (reached) start.set(reached.choices);
  let sweeps = reached?.sweeps ?? 0;
  let evaluation!: Evaluation;
  let [record, setbacks] = [-Infinity, 0];
  let isCircling = false;
  do {
    checkpoint?.leave("average policy", () => ({ choices: start, sweeps }));
    evaluation = await evaluate(mdp, start, monitor, evaluation);
    const { gains, mayGain } = evaluation;
    const sum = sumOf(gains);
    if (sum > record) [record, setbacks] = [sum, 0];
    else if (mayGain && sum < record) setbacks++;
    isCircling = setbacks >= MOST_SETBACKS && !mayGain;
  } while (
    ++sweeps < MOST_ITERATIONS &&
    !isCircling &&
    !(await monitor.stopped({ task: "Improving the policy", sweeps })) &&
    (await improved(mdp, start, evaluation))
  );

  const { gains, bias, gainAdvantage, biasAdvantage, biasNoise } = evaluation;
  const largest = largestSize(gains);
  const scale = largest + largestSize(bias);
  const wanted = Math.min(largest, smallestSize(asked?.(gains) ?? [], 0));
  const tie = Math.min(CLOSENESS * scale, Math.max((tolerance * wanted) / 8, biasNoise));
  const choices = await firstOfTies(mdp, start, biasAdvantage, bias, tie, async (candidate) => {
    const recurrence = await Recurrence.of(mdp, candidate, monitor);
    const postponed = recurrence.meansOf(bias);
    return recurrence.classes.filter((_, k) => postponed[k] > 1e-9 * scale);
  });
  const classes = choices === start ? evaluation.recurrence.classes : closedClasses(mdp, choices);
  const leastDivisor = await leastMeanDivisor(mdp, monitor);
  const [below, above] = gainErrors(mdp, choices, evaluation, classes).map(
    (error) => error / leastDivisor,
  );
  const isUniform = gains.every((gain) => gain === gains[0]);
  const range = gains.reduce((a, b) => Math.max(a, b)) - gains.reduce((a, b) => Math.min(a, b));
  const error = isUniform
    ? 0
    : Math.min(range, (await slackOf(mdp, gains, gainAdvantage, choices, 0, monitor)).error);
  const converged = meets(
    tolerance,
    below + above + 2 * error,
    largest,
    largestSize(mdp.reward),
    true,
  );
  return {
    values: bias,
    gains: isUniform ? gains[0] : gains,
    below: below + error,
    above: above + error,
    choices,
    basis: bias,
    tie,
    converged,
    sweeps,
  };
}
