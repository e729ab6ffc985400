// Splits the transition into factors, with whichever auxiliaries make solving cheapest.
import { isStaged, type Model, nodesOf, type Step } from "../model/model.js";
import { fixedNumber, type Node, readsOf } from "../model/node.js";
import type { Factor } from "../../runtime/mdp/definition.js";
import { type Schedule, scheduleOf } from "../../runtime/engines/factored/schedule.js";
import { type Auxiliary, candidatesOf, rewritten } from "./auxiliaries.js";
import { joined } from "./groups.js";
import { hypothesisCount } from "./outcomes.js";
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

/** Without a slot, it is the duration, which comes last. */
type Placed = Target & { slot?: number };

export function targetsOf({ states }: Model, nodes: Node[]): Placed[] {
  return states.map(({ name, domain, grid, unseen }, slot) => ({
    node: nodes[slot],
    slot,
    ...(grid ? { grid: domain, curved: unseen } : { member: name }),
  }));
}

export function isLasting({ steps }: Model): boolean {
  return steps.some(({ duration }) => fixedNumber(duration.node) !== 1);
}

/** Targets that share a draw are one factor, and so are all that read an unknown which beliefs weigh. */
function factorsOf(
  model: Model,
  slots: Slots,
  targets: Placed[],
  stage: number,
): Pick<Factoring, "factors" | "summations"> {
  const { graph } = model;
  const unknowns = model.unknowns.reduce(
    (bits, { variable }) => bits | (variable.bit & graph.unseen),
    0n,
  );
  const groups = joined(
    targets,
    ({ node: { reads } }) =>
      (reads & graph.random & ~graph.unseen) | (reads & unknowns ? graph.believed : 0n),
  );
  const summations = groups.map((group) => summationOf(graph, group));
  const factors = groups.map((group, k): Factor => {
    const reads = readsOf(summations[k].roots);
    const mixed = (reads & unknowns) !== 0n;
    const outcomes = summations[k].outcomes * (mixed ? hypothesisCount(model) : 1);
    const own = group.flatMap(({ slot }) => slot ?? []);
    const entries = Math.min(
      outcomes * 2 ** group.filter(({ grid }) => grid).length,
      own.reduce((count, slot) => count * slots.sizes[slot], 1),
    );
    return {
      targets: own,
      parents: slots.of(reads),
      outcomes,
      entries,
      stage: stage || undefined,
      mixed: mixed || undefined,
      lasts: own.length < group.length || undefined,
    };
  });
  return { factors, summations };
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
  const { states, actions } = model;
  const auxiliaries = chosen.toSorted((a, b) => a.node.id - b.node.id);
  const slots = new Slots(
    model,
    auxiliaries.map(({ variable }) => variable),
  );
  const { definitions, next } = rewritten(model, auxiliaries);
  const firstAuxiliary = states.length + actions.length + 1;
  const read = readsOf([...definitions, ...next]);
  if (auxiliaries.some(({ variable }) => !(variable.bit & read))) return undefined;
  const { factors, summations } = factorsOf(
    model,
    slots,
    [
      ...definitions.map((node, k) => ({ node, slot: firstAuxiliary + k })),
      ...targetsOf(model, next),
    ],
    0,
  );
  if (
    factors.some(
      ({ targets }) => targets.length > 1 && targets.some((slot) => slot >= firstAuxiliary),
    )
  )
    return undefined;

  const rowsOf = ({ parents }: Factor): number =>
    parents.reduce((count, slot) => count * slots.sizes[slot], 1);
  const tableCost = factors.reduce(
    (sum, factor) => sum + rowsOf(factor) * (factor.outcomes + factor.entries) * OUTCOME_COST,
    0,
  );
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

/** None where every step takes 1, since the solvers then discount and the rows must not. */
function durationTargets(model: Model, { duration: { node } }: Step): Placed[] {
  const { graph, objective } = model;
  if (!isLasting(model)) return [];
  // A continuous draw must be integrated for `discount ^ duration`, which its mean does not give.
  const wait = graph.apply("power", [objective?.discount ?? graph.constant(1), node]);
  return wait.reads & graph.random & ~graph.unseen ? [{ node: wait }, { node }] : [{ node }];
}

/** With stages or durations only the sparse engine serves, and it needs no schedule. */
function explicitFactoring(model: Model): Factoring {
  const slots = new Slots(model);
  const ofStep = (step: Step, stage: number): ReturnType<typeof factorsOf> => {
    // A state that is certain to be at its first value moves no index.
    const moving = targetsOf(model, nodesOf(step.next)).filter(
      ({ node, slot }) => fixedNumber(node) !== model.states[slot!].domain.at(0),
    );
    return factorsOf(model, slots, [...moving, ...durationTargets(model, step)], stage);
  };
  const byStage = model.steps.map(ofStep);
  const [factors, summations] = [
    byStage.flatMap((one) => one.factors),
    byStage.flatMap((one) => one.summations),
  ];
  return {
    auxiliaries: [],
    slots,
    factors,
    summations,
    schedule: { order: [], outer: [], cost: 0 },
    cost: 0,
  };
}

/** With `thorough`, auxiliaries are sought for even the smallest model, and taken wherever they can be. */
export function cheapestFactoring(model: Model, payoffCost: number, thorough: boolean): Factoring {
  if (isStaged(model) || isLasting(model)) return explicitFactoring(model);
  let best = factoringWith(model, [], payoffCost)!;
  if ((best.cost < CHEAP && !thorough) || pairCount(model) > HOPELESS || model.believed)
    return best;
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
