// Splits the transition into factors, with whichever auxiliaries make solving cheapest.
import { isStaged, type Model, stagesOf, type Step } from "../model/model.js";
import { fixedNumber, isNumeric, type Node, reachable, readsOf } from "../model/node.js";
import { valueCount } from "../../base/math/range.js";
import { RATES, tableCost, USUAL } from "../../runtime/cost/rates.js";
import type { Block, Factor, JointAction, Payoff, Plan } from "../../runtime/mdp/definition.js";
import {
  joinSchedules,
  type Outline,
  scheduleOf,
} from "../../runtime/engines/factored/schedule.js";
import { rowCount, shapeOf, type Structure } from "../../runtime/engines/factored/steps.js";
import { type Auxiliary, candidatesOf, rewritten, type Tail } from "./auxiliaries.js";
import { AuxiliaryChoice } from "./auxiliary-choice.js";
import { clockOf } from "./clock.js";
import { joined } from "./groups.js";
import { hypothesisCount } from "./outcomes.js";
import { computedMove } from "./payoff.js";
import type { PostDecisions } from "./post-decision.js";
import type { RowLengths } from "./row-lengths.js";
import { Slots } from "./slots.js";
import { stakesOf, staysWithin } from "./stakes.js";
import { type Summation, summationOf } from "./summation.js";
import type { Target } from "./usage.js";

/** The transitions of the stages so far. */
export interface Factoring {
  auxiliaries: Auxiliary[];
  slots: Slots;
  factors: Factor[];
  summations: Summation[];
  blocks: Block[];
  /** The tabulated parts of the payoffs, and then of the computed moves. */
  tables: Node[];
  joint?: JointAction[];
  isLumped?: boolean;
  /** In nanoseconds: of filling the last stage's tables, and of its part in a usual number of sweeps. */
  cost: number;
}

/** Below this many nanoseconds, looking for auxiliaries takes longer than it could save. */
const CHEAP = 1e7;
/** With fewer outcomes and entries than this, explicit rows are built before kernels could be, and auxiliaries only slow them. */
const QUICK_ROWS = 1e6;
/** Past this many pairs of a state and a decision no plan helps, so none is sought. */
const HOPELESS = 1e14;
/** Joint actions that leave one combination in this many are taken without a look at the plan without them. */
const SURE_SAVING = 32;

/** The kernels pack the positions of a factor's auxiliaries into one word. */
const MOST_JOINT_VALUES = 2 ** 16;
const FEW_CONTEXTS = 16;
/** A row with no more outcomes than this is taken to have them all. */
const SHORT_ROW = 8;
/** Tables of this many bytes are read from memory in every sweep, and crowd a laptop, so they count as doubling the cost. */
const CROWDING = 2 ** 30;

export interface Search {
  /** Whether the model is solved on counts, and has more states than the factored engine could hold. */
  isLumped: boolean;
  /** By stage, the next states and then the duration. */
  roots: Node[][];
  /** Those of the payoffs. */
  tables: Node[];
  /** Absent where post-decision states are not sought. */
  postDecisions?: PostDecisions;
  thorough: boolean;
  nests?: boolean;
  /** Absent where the plan goes by bounds on the lengths of rows. */
  lengths?: RowLengths;
}

/** Without a slot, it is the duration, which comes last. */
type Placed = Target & { slot?: number };

export function targetsOf(model: Model, nodes: Node[]): Placed[] {
  return model.states.map(({ name, domain, grid, unseen }, slot) => ({
    node: nodes[slot],
    slot,
    stakes: stakesOf(model, model.states[slot]),
    ...(grid ? { grid: domain, curved: unseen } : { member: name }),
  }));
}

export function isSemiMarkov({ steps }: Model): boolean {
  return steps.some(({ duration }) => fixedNumber(duration.node) !== 1);
}

/** How many kinds of decision some formulas tell apart, if they read any and few. */
function contextsOf({ actions }: Model, roots: Node[]): number | undefined {
  const others = ~actions.reduce((bits, { bit }) => bits | bit, 0n);
  const isDecided = (node: Node): boolean => (node.reads & others) === 0n && isNumeric(node);
  const count = reachable(roots, isDecided)
    .filter((node) => node.reads !== 0n && isDecided(node))
    .reduce((all, { variable, range }) => all * (variable?.domain?.size ?? valueCount(range)), 1);
  return count > 1 && count <= FEW_CONTEXTS ? count : undefined;
}

/** Targets that share a draw are one factor, and so are all that read an unknown which beliefs weigh. */
function factorsOf(
  model: Model,
  slots: Slots,
  targets: Placed[],
  stage: number,
  lengths?: RowLengths,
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
  const isKept = ({ node, slot }: Placed): boolean =>
    node.op === "variable" && node.variable === model.states[slot ?? -1];
  const isSure = ([{ node, slot }, ...others]: Placed[]): boolean =>
    others.length === 0 &&
    !graph.isRandom(node) &&
    slot !== undefined &&
    (slot > 0 || !isStaged(model));
  const summations = groups.map((group) => summationOf(graph, group));
  const factors = groups.map((group, k): Factor => {
    const reads = readsOf(summations[k].roots);
    const mixed = (reads & unknowns) !== 0n;
    const outcomes = summations[k].outcomes * (mixed ? hypothesisCount(model) : 1);
    const own = group.flatMap(({ slot }) => slot ?? []);
    const corners = 2 ** group.filter(({ grid }) => grid).length;
    const most = Math.min(outcomes * corners, rowCount(slots, own));
    const sampled = outcomes > SHORT_ROW ? lengths?.of(summations[k]) : undefined;
    const entries = Math.min(most, Math.max(SHORT_ROW, Math.ceil((sampled ?? Infinity) * corners)));
    return {
      targets: own,
      parents: slots.of(reads),
      outcomes,
      entries,
      stage: stage || undefined,
      mixed: mixed || undefined,
      lasts: own.length < group.length || undefined,
      sure: (isSure(group) && !mixed) || undefined,
      contexts: contextsOf(model, summations[k].roots),
      keeps: (group.length === 1 && isKept(group[0])) || undefined,
      far: summations[k].loops.some(({ usage }) => usage?.least) || undefined,
    };
  });
  return { factors, summations };
}

/** None where every step takes 1, since the solvers then discount and the rows must not. */
export function durationTargets(model: Model, node: Node): Placed[] {
  const { graph, objective } = model;
  if (!isSemiMarkov(model)) return [];
  // A continuous draw must be integrated for `discount ^ duration`, which its mean does not give.
  const discount = graph.apply("power", [objective?.discount ?? graph.constant(1), node]);
  return discount.reads & graph.random & ~graph.unseen
    ? [{ node: discount }, { node }]
    : [{ node }];
}

/** `roots` are the next states and then the duration. A stage leaves out the states that are sure to be at their first value. */
function transitionOf(model: Model, roots: Node[]): Placed[] {
  const moving = targetsOf(model, roots).filter(
    ({ node, slot }) => !isStaged(model) || fixedNumber(node) !== model.states[slot!].domain.at(0),
  );
  return [...moving, ...durationTargets(model, roots.at(-1)!)];
}

/** The stages that a step can lead to: the ends of the branches of its `goto`. */
function stagesAfter(model: Model, step: Step): number[] {
  if (!isStaged(model)) return [0];
  const ends = new Set([step.next[0].node]);
  for (const { op, args } of ends) if (op === "if") ends.add(args[1]).add(args[2]);
  const stages = [...ends].flatMap((node) => fixedNumber(node) ?? []).filter(Number.isFinite);
  return stages.length > 0 ? stages : [0];
}

function structureOf(
  model: Model,
  { slots, factors, joint }: Pick<Factoring, "slots" | "factors" | "joint">,
): Structure {
  const [stateCount, actionCount] = [model.states.length, model.actions.length];
  return { sizes: slots.sizes, stateCount, actionCount, stages: stagesOf(model), factors, joint };
}

/** The pairs of a state and a decision that the kernels go through in the next stage. */
function pairsAfter(model: Model, { slots, joint, blocks, isLumped }: Factoring): number {
  if (isLumped) return Infinity;
  const { states, actions } = model.steps[blocks.length];
  const decided = [
    ...states.slice(Number(isStaged(model))),
    ...actions.map((k) => model.states.length + k),
  ];
  return rowCount({ sizes: slots.sizes, joint }, decided);
}

/** The auxiliaries' factors, each after those whose targets it reads, and then the rest. Undefined if there is no such order. */
function inOrder(factors: Factor[], firstAuxiliary: number): number[] | undefined {
  const isAuxiliary = (slot: number): boolean => slot >= firstAuxiliary;
  const all = [...factors.keys()];
  const left = all.filter((k) => factors[k].targets.some(isAuxiliary));
  const rest = all.filter((k) => !left.includes(k));
  const order: number[] = [];
  while (left.length > 0) {
    const pending = left.flatMap((k) => factors[k].targets);
    const next = left.findIndex(
      (k) => !factors[k].parents.some((slot) => isAuxiliary(slot) && pending.includes(slot)),
    );
    if (next < 0) return undefined;
    order.push(...left.splice(next, 1));
  }
  return [...order, ...rest];
}

/**
 * Adds the next stage. Undefined if an auxiliary would share its factor with a state, or nothing would
 * read it. It is not scheduled if filling its tables alone exceeds `costToBeat`.
 */
function factoringWith(
  model: Model,
  earlier: Factoring,
  outline: Outline,
  search: Search,
  chosen: Auxiliary[],
  costToBeat = Infinity,
): Factoring | undefined {
  const { graph, states, actions } = model;
  const stage = earlier.blocks.length;
  const own = chosen.toSorted((a, b) => a.node.id - b.node.id);
  const auxiliaries = [...earlier.auxiliaries, ...own];
  const slots = new Slots(
    model,
    auxiliaries.map(({ variable }) => variable),
  );
  const { definitions, next } = rewritten(graph, search.roots[stage], own);
  const firstOwn = states.length + actions.length + 1 + earlier.auxiliaries.length;
  const read = readsOf([...definitions, ...next]);
  if (own.some(({ variable }) => !(variable.bit & read))) return undefined;
  const moving = transitionOf(model, next);
  const given = own.map(({ variable, least }, k): Placed => ({
    node: definitions[k],
    slot: firstOwn + k,
    stakes: { domain: variable.domain!, least: () => least },
  }));
  const found = factorsOf(model, slots, [...given, ...moving], stage, search.lengths);
  const isTied = ({ targets, lasts }: Factor): boolean => {
    const joint = targets.filter((slot) => slot >= firstOwn);
    if (joint.length === 0) return false;
    return !!lasts || joint.length < targets.length || rowCount(slots, joint) > MOST_JOINT_VALUES;
  };
  const order = inOrder(found.factors, firstOwn);
  if (!order || found.factors.some(isTied)) return undefined;
  const tables = [...earlier.tables];
  const withMove = (factor: Factor, { roots: [move] }: Summation): Factor => {
    const { grid, domain } = states[factor.targets[0]] ?? {};
    const isPlaced = factor.sure && grid && domain.step > 0 && domain.size > 1 && !model.believed;
    return isPlaced
      ? { ...factor, computed: computedMove(slots, move, tables, search.thorough) }
      : factor;
  };
  const added = {
    factors: order.map((k) => withMove(found.factors[k], found.summations[k])),
    summations: order.map((k) => found.summations[k]),
  };

  const { joint } = earlier;
  const rowsOf = ({ parents }: Factor): number => rowCount({ sizes: slots.sizes, joint }, parents);
  const filling = added.factors.reduce(
    (sum, factor) => sum + tableCost(rowsOf(factor), factor),
    tables
      .slice(earlier.tables.length)
      .reduce((sum, { reads }) => sum + RATES.outcome * slots.combinations(reads), 0),
  );
  const factors = [...earlier.factors, ...added.factors];
  const block =
    pairsAfter(model, earlier) > HOPELESS || filling > costToBeat
      ? {
          edges: outline.targets.map((to) => ({ to, order: [[]] })),
          outer: [],
          payoff: outline.payoff,
          cost: Infinity,
        }
      : scheduleOf(shapeOf(structureOf(model, { slots, factors, joint }), stage), outline);
  const sweeping = USUAL.sweeps * RATES.solver.factored * RATES.multiplyAdd * block.cost;
  const bytes = added.factors
    .filter(({ computed }) => !computed)
    .reduce(
      (sum, factor) => sum + rowsOf(factor) * (8 + (factor.sure ? 0 : 12 * factor.entries)),
      0,
    );
  return {
    auxiliaries,
    slots,
    factors,
    summations: [...earlier.summations, ...added.summations],
    blocks: [...earlier.blocks, block],
    tables,
    joint,
    cost: (filling + sweeping) * (1 + bytes / CROWDING),
  };
}

function tailsOf(targets: Placed[], summations: Summation[]): Tail[] {
  return summations
    .flatMap(({ loops }) => loops)
    .flatMap(({ draw, usage }) => {
      if (!usage?.least) return [];
      const { bit } = draw.variable!;
      const mayStray = targets.some(
        ({ node, grid, stakes }) =>
          node.reads & bit && !grid && !(stakes && staysWithin(node, stakes.domain)),
      );
      return { bit, least: usage.least, mayStray };
    });
}

/** With `thorough`, auxiliaries are sought for even the smallest model, and taken wherever they can be. */
function withNextStage(
  model: Model,
  earlier: Factoring,
  outline: Outline,
  search: Search,
): Factoring {
  const { thorough, postDecisions } = search;
  const roots = search.roots[earlier.blocks.length];
  const plain = factoringWith(model, earlier, outline, search, [])!;
  const pairs = pairsAfter(model, earlier);
  const factors = plain.factors.slice(earlier.factors.length);
  const rowWork = factors.reduce(
    (sum, { outcomes }) => sum + outcomes,
    factors.reduce((product, { entries }) => product * entries, 1),
  );
  const isEasy = plain.cost < CHEAP || pairs * rowWork < QUICK_ROWS;
  if ((isEasy && !thorough) || pairs > HOPELESS || model.believed) return plain;

  const choice = new AuxiliaryChoice(model, roots, plain, thorough, (auxiliaries, costToBeat) =>
    factoringWith(model, earlier, outline, search, auxiliaries, costToBeat),
  );
  const summations = plain.summations.slice(earlier.summations.length);
  const tails = tailsOf(transitionOf(model, roots), summations);
  return choice.best(candidatesOf(model, roots, tails), postDecisions);
}

type Scheduled = Factoring & Pick<Plan, "stateOrder" | "sweepCost">;

function factoringOf(
  model: Model,
  payoffs: Payoff[],
  search: Search,
  joint?: JointAction[],
): Scheduled {
  const discounts = !!model.objective && fixedNumber(model.objective.discount) !== 1;
  const outlines = model.steps.map((step, stage) => ({
    targets: stagesAfter(model, step),
    payoff: payoffs[stage],
    discounts,
    clock: clockOf(model),
    nests: search.nests,
  }));
  const none = {
    auxiliaries: [],
    slots: new Slots(model),
    factors: [],
    summations: [],
    blocks: [],
    tables: search.tables,
    joint,
    isLumped: search.isLumped,
    cost: 0,
  };
  const factoring = outlines.reduce(
    (earlier: Factoring, outline) => withNextStage(model, earlier, outline, search),
    none,
  );
  return {
    ...factoring,
    ...joinSchedules(structureOf(model, factoring), outlines, factoring.blocks),
  };
}

/** `payoffs` are by stage. A factor that reads one part of a joint action reads it all, so joining can cost more than it saves. */
export function cheapestFactoring(
  model: Model,
  payoffs: Payoff[],
  joint: JointAction[],
  search: Search,
): Scheduled {
  if (joint.length === 0) return factoringOf(model, payoffs, search);
  const together = factoringOf(model, payoffs, search, joint);
  const { sizes } = together.slots;
  const saving = joint.reduce(
    (all, { slots, count }) => (all * rowCount({ sizes }, slots)) / count,
    1,
  );
  if (search.thorough || saving >= SURE_SAVING) return together;
  const apart = factoringOf(model, payoffs, search);
  return together.sweepCost < apart.sweepCost ? together : apart;
}
