// Splits the transition into factors, with whichever auxiliaries make solving cheapest.
import type { Model } from "../model/model.js";
import { readsOf } from "../model/node.js";
import type { Factor } from "../runtime/definition.js";
import { type Auxiliary, candidatesOf, rewritten } from "./auxiliaries.js";
import { type Schedule, scheduleOf } from "./order.js";
import { Slots } from "./slots.js";
import { type Summation, summationOf } from "./summation.js";
import type { Target } from "./usage.js";

export interface Factoring {
  auxiliaries: Auxiliary[];
  slots: Slots;
  factors: Factor[];
  summations: Summation[];
  schedule: Schedule;
  /** Of filling the tables and a usual number of sweeps. */
  cost: number;
}

const USUAL_SWEEPS = 60;
const OUTCOME_COST = 60;
/** Below this cost, looking for auxiliaries takes longer than it could save. */
const CHEAP = 2e7;
/** Past this many pairs of a state and a decision no plan helps, so none is sought. */
const HOPELESS = 1e14;

interface Group {
  slots: number[];
  targets: Target[];
  draws: bigint;
}

export function targetsOf({ states }: Model, nodes: Target["node"][]): Target[] {
  return states.map(({ name, domain, grid }, slot) =>
    grid ? { node: nodes[slot], grid: domain } : { node: nodes[slot], member: name },
  );
}

/** Targets that share a draw are one factor. */
function joined(singles: Group[]): Group[] {
  return singles.reduce((groups: Group[], single) => {
    const sharing = [...groups.filter(({ draws }) => draws & single.draws), single];
    const merged = {
      slots: sharing.flatMap(({ slots }) => slots),
      targets: sharing.flatMap(({ targets }) => targets),
      draws: sharing.reduce((bits, { draws }) => bits | draws, 0n),
    };
    return [...groups.filter((group) => !sharing.includes(group)), merged];
  }, []);
}

function pairCount({ states, actions }: Model): number {
  return [...states, ...actions].reduce((count, { domain }) => count * domain.size, 1);
}

/** Undefined if an auxiliary would not have a factor to itself, or nothing would read it. */
function factoringWith(
  model: Model,
  chosen: Auxiliary[],
  payoffCost: number,
): Factoring | undefined {
  const { graph, states, actions } = model;
  const auxiliaries = chosen.toSorted((a, b) => a.node.id - b.node.id);
  const slots = new Slots(
    model,
    auxiliaries.map(({ variable }) => variable),
  );
  const { definitions, next } = rewritten(model, auxiliaries);
  const firstAuxiliary = states.length + actions.length + 1;
  const single = (target: Target, slot: number): Group => ({
    slots: [slot],
    targets: [target],
    draws: target.node.reads & graph.random,
  });
  const groups = joined([
    ...definitions.map((node, k) => single({ node }, firstAuxiliary + k)),
    ...targetsOf(model, next).map(single),
  ]);
  const read = readsOf([...definitions, ...next]);
  if (
    groups.some(
      (group) => group.slots.length > 1 && group.slots.some((slot) => slot >= firstAuxiliary),
    )
  )
    return undefined;
  if (auxiliaries.some(({ variable }) => !(variable.bit & read))) return undefined;

  const summations = groups.map(({ targets }) => summationOf(graph, targets));
  let tableCost = 0;
  const factors = groups.map((group, k): Factor => {
    const { roots, outcomes } = summations[k];
    const corners = 2 ** group.targets.filter(({ grid }) => grid).length;
    const entries = Math.min(
      outcomes * corners,
      group.slots.reduce((count, slot) => count * slots.sizes[slot], 1),
    );
    tableCost += slots.combinations(readsOf(roots)) * (outcomes + entries) * OUTCOME_COST;
    return { targets: group.slots, parents: slots.of(readsOf(roots)), outcomes, entries };
  });
  const shape = {
    sizes: slots.sizes,
    stateCount: states.length,
    actionCount: actions.length,
    factors,
  };
  const schedule =
    pairCount(model) > HOPELESS
      ? { order: factors.map((_, k) => factors.length - 1 - k), outer: [], cost: Infinity }
      : scheduleOf(shape, payoffCost);
  return {
    auxiliaries,
    slots,
    factors,
    summations,
    schedule,
    cost: tableCost + USUAL_SWEEPS * schedule.cost,
  };
}

/** With `thorough`, auxiliaries are sought for even the smallest model, and taken wherever they can be. */
export function cheapestFactoring(model: Model, payoffCost: number, thorough: boolean): Factoring {
  let best = factoringWith(model, [], payoffCost)!;
  if ((best.cost < CHEAP && !thorough) || pairCount(model) > HOPELESS) return best;
  const consider = (auxiliaries: Auxiliary[]): void => {
    const tried = factoringWith(model, auxiliaries, payoffCost);
    if (tried && (thorough ? auxiliaries.length > best.auxiliaries.length : tried.cost < best.cost))
      best = tried;
  };
  const { draws, values } = candidatesOf(model);
  // Sharing one draw gains nothing while another still ties the same states together.
  if (draws.length > 0) consider(draws);
  for (const value of values) {
    const before = best.auxiliaries;
    consider([...before, value]);
    consider([...new Set([...before, ...draws, value])]);
    consider([value]);
  }
  for (const draw of draws.slice(0, 12)) {
    const others = best.auxiliaries.filter((other) => other !== draw);
    consider(others.length < best.auxiliaries.length ? others : [...others, draw]);
  }
  return best;
}
