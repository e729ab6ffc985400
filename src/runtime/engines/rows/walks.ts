// How many states can be reached, at least, from how seldom independent random walks meet. Two draws
// from any distribution over n states are equal with a chance of at least 1 / n.
import { Streams } from "../../context/random.js";
import { Dynamics } from "../../mdp/dynamics.js";
import type { StateSpace } from "../../mdp/state-space.js";

/** Each walk counts after its first `unnoted` steps. Together they can tell of 2e7 states, in about 0.2 s. */
const WALKS = { count: 1000, steps: 40, unnoted: 20 };
/** Meetings are counted as this many more, and then as twice as many, so that chance gives no figure too large. */
const UNSEEN_MEETINGS = 4;
/** With this many, further walks would change the figure little. */
const ENOUGH_MEETINGS = 200;
const TRIES_FOR_A_DECISION = 20;

export function fewestReachable(whole: StateSpace, roots: number[]): number {
  const { program } = whole;
  const dynamics = new Dynamics(whole, 1);
  const uniform = new Streams(1).stream(0);
  const anyOf = (items: ArrayLike<number>): number => items[Math.floor(uniform() * items.length)];
  const x = program.point();
  const stepFrom = (state: number, time: number): number => {
    whole.assign(x, state);
    x[program.timeSlot] = program.plan.timed ? time % program.horizon : 0;
    if (program.equations.exists(x) !== 1 || program.stopAt(x) !== -1) return -1;
    const decisions = program.decisionsAt(x);
    for (let tried = 0; tried < TRIES_FOR_A_DECISION && decisions.length > 0; tried++) {
      program.decide(x, anyOf(decisions));
      if (program.equations.allows(x) === 1) return dynamics.sample(x, uniform);
    }
    return -1;
  };
  const visits = new Map<number, number>();
  let [noted, pairs, meetings] = [0, 0, 0];
  for (let walk = 0; walk < WALKS.count && meetings < ENOUGH_MEETINGS; walk++) {
    const own: number[] = [];
    for (let step = 0, state = anyOf(roots); step < WALKS.steps && state >= 0; step++) {
      if (step >= WALKS.unnoted) own.push(state);
      state = stepFrom(state, step);
    }
    for (const state of own) meetings += visits.get(state) ?? 0;
    for (const state of own) visits.set(state, (visits.get(state) ?? 0) + 1);
    pairs += noted * own.length;
    noted += own.length;
  }
  return pairs / (2 * (meetings + UNSEEN_MEETINGS));
}
