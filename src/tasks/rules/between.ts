// Looks between grid points for states in which rules break a `require`. From a state where they do
// not, it moves each continuous part in turn as far as the same choice is made. That ends in a corner
// of the choice's region, where a requirement that is linear or monotone fails first.
import { Streams } from "../../runtime/context/random.js";
import { choiceAt, type Lists } from "./list.js";
import type { Setting } from "./problem.js";
import type { Situation } from "../../runtime/mdp/situation.js";

const WALKS = 600;
const MOST_FOUND = 30;
const HALVINGS = 30;

function between(from: Situation, to: Situation, share: number): Situation {
  const mixed = (a: Float64Array, b: Float64Array): Float64Array =>
    a.map((value, k) => value + share * (b[k] - value));
  return { x: mixed(from.x, to.x), weights: mixed(from.weights, to.weights) };
}

/** The last situation on the way at which `holds` does, as it does at the first. */
function furthest(from: Situation, to: Situation, holds: (at: Situation) => boolean): Situation {
  if (holds(to)) return to;
  let [low, high] = [0, 1];
  for (let k = 0; k < HALVINGS; k++) {
    if (holds(between(from, to, (low + high) / 2))) low = (low + high) / 2;
    else high = (low + high) / 2;
  }
  const last = between(from, to, low);
  // The edge itself is usually a round number, and may be the one value that is forbidden.
  const edge = {
    ...last,
    x: last.x.map((value, k) => (from.x[k] === to.x[k] ? value : Number(value.toPrecision(7)))),
  };
  return holds(edge) ? edge : last;
}

/** The rules must give allowed decisions in all the `known` situations. */
export function straysBetween(problem: Setting, lists: Lists, known: Situation[]): Situation[] {
  const { program } = problem;
  const { slots, plan, beliefs } = program;
  const goesOn = ({ x, weights }: Situation): boolean =>
    program.writtenAt(weights).stopAt(x) === -1;
  const isStray = (at: Situation): boolean => goesOn(at) && problem.decide(lists, at) < 0;
  const found = problem.starts.filter(isStray).slice(0, MOST_FOUND) as Situation[];
  const grids = program.states.filter((slot) => slots[slot].grid && !slots[slot].hidden);
  const parts = [...grids, ...(plan.beliefs ? [undefined] : [])];
  const uniform = new Streams(1).stream(0);
  const anyOf = (count: number): number => Math.floor(uniform() * count);
  for (
    let walk = 0;
    walk < WALKS && parts.length > 0 && known.length > 0 && found.length < MOST_FOUND;
    walk++
  ) {
    const origin = known[anyOf(known.length)];
    const list = lists[problem.stageOf(origin.x)];
    const choice = choiceAt(list, origin);
    const isAlike = (at: Situation): boolean =>
      goesOn(at) && (choiceAt(list, at) ?? choice) === choice;
    let at = origin;
    for (const slot of parts.map((_, k) => parts[(k + walk) % parts.length])) {
      const end = { x: at.x.slice(), weights: at.weights };
      if (slot === undefined) end.weights = at.weights.map(() => 0).with(anyOf(beliefs.size), 1);
      else if (program.has(at.x, slot)) end.x[slot] = slots[slot].domain[anyOf(2) ? "low" : "high"];
      const corner = furthest(at, end, isAlike);
      const stray = [corner, between(at, corner, uniform())].find(isStray);
      // The stray that is nearest to an allowed state shows where a threshold must go.
      if (stray) found.push(furthest(stray, at, isStray));
      if (stray) break;
      at = corner;
    }
  }

  return found;
}
