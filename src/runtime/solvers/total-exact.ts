// Undiscounted total reward on explicit rows. A state in an end component of reward 0 may stay
// there for a total of 0. Policy iteration starts from a policy that always stops or stays, and
// changes a choice only for a strictly better one; a loop can then close only if its gain is
// positive, and the total unbounded (Bertsekas and Tsitsiklis 1991).
import { CLOSENESS } from "../../base/math/scalar.js";
import { applyStops, type Choices, STOPPED } from "../engines/backup.js";
import { meanOver } from "../engines/row-store.js";
import { mapped } from "../engines/row-store.js";
import { roundingOf, type SparseMdp } from "../engines/sparse-mdp.js";
import { Chain } from "./chain.js";
import {
  closedClasses,
  type EndComponents,
  endComponents,
  everySuccessor,
  listOf,
  membersOf,
  ownersOf,
  predecessors,
  subgraph,
} from "../engines/graph.js";
import { advantages, firstOfTies, improve } from "./improve.js";
import { slackOf } from "./slack.js";
import { EndlessLoop, largestSize, meets, smallestSize, type Solved, type Task } from "./solved.js";

const STAYING = -2;
const MOST_ITERATIONS = 2000;

/** Heads for the nearest state where the process can stop or stay. */
function endingPolicy(mdp: SparseMdp, idle: EndComponents): Choices {
  const { size, pairStart, rows, row } = mdp;
  const owner = ownersOf(mdp);
  const choices = new Int32Array(size).fill(STOPPED);
  idle.inside.forEach((stays, pair) => stays && (choices[owner[pair]] = STAYING));
  const isEnd = (state: number): boolean =>
    choices[state] === STAYING || pairStart[state] === pairStart[state + 1];
  const distance = mapped(choices, (_, state) => (isEnd(state) ? 0 : Infinity));
  const queue = Array.from(distance.keys()).filter(isEnd);
  const into = predecessors(
    mdp,
    subgraph(mdp, () => true),
  );
  for (const state of queue) {
    for (const pair of listOf(into, state)) {
      if (distance[owner[pair]] < Infinity) continue;
      distance[owner[pair]] = distance[state] + 1;
      queue.push(owner[pair]);
    }
  }
  if (queue.length < size) {
    const first = choices.map((_, state) =>
      distance[state] < Infinity ? STOPPED : pairStart[state],
    );
    throw new EndlessLoop(Array.from(closedClasses(mdp, first)[0]), "trapped");
  }
  distance.forEach((own, state) => {
    for (
      let pair = pairStart[state], least = Infinity;
      own > 0 && pair < pairStart[state + 1];
      pair++
    ) {
      const mean = meanOver(rows, row[pair], distance);
      if (mean < least && !everySuccessor(mdp, pair, (next) => distance[next] >= own))
        [least, choices[state]] = [mean, pair];
    }
  });
  return choices;
}

/** A loop whose rewards cancel beats ending wherever it passes a state that is worth less than 0. */
function refuseSwings(
  mdp: SparseMdp,
  values: Float64Array,
  advantage: Float64Array,
  noise: number,
): void {
  if (!mdp.reward.some((reward) => reward > 0) || !values.some((value) => value < -noise)) return;
  const owner = ownersOf(mdp);
  const loops = endComponents(mdp, (pair) => advantage[pair] >= -noise);
  const swinging = new Set<number>();
  loops.inside.forEach(
    (stays, pair) => stays && mdp.reward[pair] > 0 && swinging.add(loops.of[owner[pair]]),
  );
  const losing = values.findIndex(
    (value, state) => value < -noise && swinging.has(loops.of[state]),
  );
  if (losing >= 0)
    throw new EndlessLoop(Array.from(listOf(membersOf(loops), loops.of[losing])), "swings");
}

/** Turns staying into decisions: where one state of an idle component stays, all of it does. */
function decideStays(mdp: SparseMdp, choices: Choices, { of, inside }: EndComponents): void {
  const staying = new Set(of.filter((_, state) => choices[state] === STAYING));
  of.forEach(
    (component, state) =>
      staying.has(component) && (choices[state] = inside.indexOf(1, mdp.pairStart[state])),
  );
}

/** `wanted`, but staying wherever it can; or `ending`, if that policy would not end. */
function endingLike(mdp: SparseMdp, wanted: Choices, ending: Choices): Choices {
  const choices = ending.map((pair, state) => (pair < 0 ? pair : wanted[state]));
  return closedClasses(mdp, choices).length > 0 ? ending : choices;
}

export async function solveTotalExactly({
  backup,
  tolerance,
  monitor,
  policy,
  checkpoint,
  asked,
}: Task): Promise<Solved> {
  const mdp = backup.sparse!;
  const rewardOf = (pair: number): number => mdp.reward[pair];
  const idle = endComponents(mdp, (pair) => mdp.reward[pair] === 0);
  let choices = endingPolicy(mdp, idle);
  if (policy) choices = endingLike(mdp, policy, choices);
  const collected = (): Float64Array => {
    const rewards = mapped(choices, (pair) => (pair >= 0 ? mdp.reward[pair] : 0));
    applyStops(mdp.stops, rewards);
    return rewards;
  };

  const reached = checkpoint?.take<{ choices: Choices; sweeps: number }>("total policy");
  if (reached) choices = reached.choices;

  for (let sweeps = reached?.sweeps ?? 1; ; sweeps++) {
    checkpoint?.leave("total policy", () => ({ choices, sweeps }));
    const chain = new Chain(mdp, choices, 1, monitor);
    const values = await chain.solve(collected());
    const advantage = advantages(mdp, values, rewardOf);
    const largest = largestSize(values);
    const noise =
      choices.reduce((worst, pair) => Math.max(worst, Math.abs(advantage[pair] ?? 0)), 0) +
      roundingOf(mdp) * largest;
    const better = choices.slice();
    const stopped =
      sweeps === MOST_ITERATIONS ||
      (await monitor.stopped({ task: "Improving the policy", sweeps }));
    if (!stopped && improve(mdp, values, better, rewardOf, 2 * noise)) {
      for (;;) {
        const loops = closedClasses(mdp, better);
        if (loops.length === 0) break;
        for (const loop of loops) {
          if (loop.some((state) => advantage[better[state]] > 100 * noise))
            throw new EndlessLoop(Array.from(loop), "gains");
          for (const state of loop) better[state] = choices[state];
        }
      }
      if (better.some((pair, state) => pair !== choices[state])) {
        choices = better;
        continue;
      }
    }

    if (!stopped) refuseSwings(mdp, values, advantage, 4 * noise);
    const slack = await slackOf(mdp, values, advantage, choices, CLOSENESS * largest, monitor);
    let { error } = slack;
    // A process may take too many steps for their rounding to be added up, yet be exactly solved.
    if (chain.direct && mdp.row.length === mdp.size - mdp.stops.states.length) {
      error = Math.min(
        error,
        mdp.size * roundingOf(mdp) * largestSize(await chain.solve(collected().map(Math.abs))),
      );
    }
    if (mdp.reward.every((reward) => reward === 0)) {
      const ends = idle.inside.includes(1)
        ? [...new Set(mdp.stops.values), 0]
        : [...new Set(mdp.stops.values)];
      if (ends.length === 1)
        error = Math.min(error, largestSize(values.map((value) => value - ends[0])));
    }
    const share = Math.min(CLOSENESS, tolerance / (8 * slack.steps));
    const wanted = smallestSize(asked?.(values) ?? [], error);
    const tie = Math.min(
      share * largest,
      Math.max((tolerance * wanted) / (8 * slack.steps) || 0, 2 * noise),
    );
    const fails = (state: number, candidate: Choices): boolean =>
      mdp.reward[candidate[state]] !== 0 || values[state] > 4 * noise;
    decideStays(mdp, choices, idle);
    const preferred = await firstOfTies(mdp, choices, advantage, values, tie, (candidate) =>
      closedClasses(mdp, candidate).filter((loop) => loop.some((state) => fails(state, candidate))),
    );
    const below = error + (tie > 0 ? tie * slack.steps : 0);
    const converged = meets(tolerance, below + error, largest, largestSize(mdp.reward), true);
    return {
      values,
      below,
      above: error,
      choices: preferred,
      basis: values,
      tie,
      converged,
      sweeps,
    };
  }
}
