// Finds the states with infinite totals on explicit rows, from their end components.
import { STOPPED } from "../engines/backup.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";
import { SparseBackup } from "../engines/sparse.js";
import { solveAverageExactly } from "./average-exact.js";
import {
  closedClasses,
  endComponents,
  everySuccessor,
  firstChoices,
  listOf,
  membersOf,
  ownersOf,
  predecessors,
  subgraph,
} from "../engines/graph.js";
import { kindOf, type Split, stopsWith } from "./infinite.js";
import type { StateSet } from "./reach.js";
import { EndlessLoop, largestSize, type Solved, type Task } from "./solved.js";

/** A gain below this share of its loop's largest reward is rounding error. */
const NO_GAIN = 1e-11;
/** Loops tried as the one that an asked state leads to, before the first is named. */
const SUSPECTS = 50;

/** The MDP of some pairs, and each one's number in the whole. */
function withPairs(
  mdp: SparseMdp,
  keep: (pair: number, state: number) => boolean,
): [SparseMdp, Int32Array] {
  const { start, items } = subgraph(mdp, keep);
  const pairs = items.subarray(0, start[mdp.size]);
  const part = {
    ...mdp,
    pairStart: start,
    decision: pairs.map((pair) => mdp.decision[pair]),
    row: pairs.map((pair) => mdp.row[pair]),
    reward: Float64Array.from(pairs, (pair) => mdp.reward[pair]),
    duration: undefined,
  };
  return [part, pairs];
}

function solveAverage(mdp: SparseMdp, { tolerance, monitor }: Task): Promise<Solved> {
  const backup = new SparseBackup(mdp, 1);
  return solveAverageExactly({ backup, tolerance, monitor }, firstChoices(mdp));
}

/** `swinging` are states already found to lie on loops whose rewards never settle. */
export async function splitRows(task: Task, swinging: number[]): Promise<Split> {
  const mdp = task.backup.sparse!;
  const { size, pairStart, reward } = mdp;
  const owner = ownersOf(mdp);
  const into = predecessors(
    mdp,
    subgraph(mdp, () => true),
  );
  const states = Array.from({ length: size }, (_, state) => state);
  const ancestors = (targets: Iterable<number>, usable?: Uint8Array): StateSet => {
    const found = new Uint8Array(size);
    const queue = [...targets];
    for (const state of queue) found[state] = 1;
    for (const state of queue) {
      for (const pair of listOf(into, state)) {
        if (found[owner[pair]] || (usable && !usable[pair])) continue;
        found[owner[pair]] = 1;
        queue.push(owner[pair]);
      }
    }
    return found;
  };

  // The states that can be sure of ending: those that can end without risking one that cannot.
  const idle = endComponents(mdp, (pair) => reward[pair] === 0);
  const ends = states.filter((state) =>
    pairStart[state] === pairStart[state + 1]
      ? true
      : idle.inside.subarray(pairStart[state], pairStart[state + 1]).includes(1),
  );
  const safe = new Uint8Array(reward.length).fill(1);
  const safeLeft = states.map((state) => pairStart[state + 1] - pairStart[state]);
  const trapped = new Uint8Array(size);
  for (let found = true; found;) {
    const canEnd = ancestors(ends, safe);
    const queue = states.filter((state) => !canEnd[state] && !trapped[state]);
    for (const state of queue) trapped[state] = 1;
    for (const state of queue) {
      for (const pair of listOf(into, state)) {
        if (!safe[pair]) continue;
        safe[pair] = 0;
        if (--safeLeft[owner[pair]] > 0 || trapped[owner[pair]]) continue;
        trapped[owner[pair]] = 1;
        queue.push(owner[pair]);
      }
    }
    found = queue.length > 0;
    await task.monitor.proceed("Finding where the process ends");
  }

  // Only an end component with a positive reward can gain, or have rewards that cancel.
  const loops = endComponents(mdp, () => true);
  const [pays, costs] = [new Float64Array(loops.count), new Float64Array(loops.count)];
  loops.inside.forEach((stays, pair) => {
    const own = loops.of[owner[pair]];
    if (stays) pays[own] = Math.max(pays[own], reward[pair]);
    if (stays) costs[own] = Math.max(costs[own], -reward[pair]);
  });
  const isMixed = (state: number): boolean =>
    pays[loops.of[state]] > 0 && costs[loops.of[state]] > 0;
  const [mixed] = withPairs(mdp, (pair, state) => loops.inside[pair] === 1 && isMixed(state));
  const { gains = 0 } = mixed.row.length > 0 ? await solveAverage(mixed, task) : {};
  const signOfGain = (state: number): number => {
    const own = loops.of[state];
    if (!isMixed(state)) return pays[own] > 0 ? 1 : -1;
    const gain = typeof gains === "number" ? gains : gains[state];
    return Math.abs(gain) > NO_GAIN * largestSize([pays[own], costs[own]]) ? Math.sign(gain) : 0;
  };
  const gaining = ancestors(states.filter((state) => signOfGain(state) > 0));
  const cancelling = [...swinging, ...states.filter((k) => trapped[k] && signOfGain(k) === 0)];
  const unsettled = ancestors(cancelling);
  const totals = Float64Array.from(states, (state) =>
    gaining[state] ? Infinity : unsettled[state] ? NaN : trapped[state] ? -Infinity : 0,
  );

  const isFinite = (state: number): boolean => totals[state] === 0;
  const [finite, pairs] = withPairs(
    mdp,
    (pair, state) => isFinite(state) && everySuccessor(mdp, pair, isFinite),
  );
  // Among infinite totals, the best is the one that grows fastest.
  const [unbounded, unboundedPairs] = withPairs(mdp, (_, state) => !isFinite(state));
  const { choices: fastest } = await solveAverage(unbounded, task);
  return {
    totals,
    finite: new SparseBackup({ ...finite, stops: stopsWith(mdp.stops, totals) }, 1),
    complete: (choices) =>
      choices.forEach((pair, state) => {
        if (!isFinite(state)) choices[state] = unboundedPairs[fastest[state]];
        else if (pair !== STOPPED) choices[state] = pairs[pair];
      }),
    async blame(isAsked) {
      const members = membersOf(loops);
      const faulty = states.filter((state) => signOfGain(state) > 0).concat(cancelling);
      const suspects = [
        ...closedClasses(unbounded, fastest),
        ...Array.from(new Set(faulty.map((k) => loops.of[k])), (own) => listOf(members, own)),
      ].slice(0, SUSPECTS);
      const loop = suspects.find((suspect) => isAsked(ancestors(suspect))) ?? suspects[0];
      return new EndlessLoop(
        Array.from(loop),
        trapped[loop[0]] ? "trapped" : kindOf(totals[loop[0]]),
      );
    },
  };
}
