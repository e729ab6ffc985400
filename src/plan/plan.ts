import { meanOf } from "../model/mean.js";
import { type Model, nodesOf } from "../model/model.js";
import { isExpectation, type Node, reachable, readsOf } from "../model/node.js";
import { isFiniteRange, valueCount } from "../model/range.js";
import type { Doubt, Plan } from "../runtime/definition.js";
import { cheapestFactoring, targetsOf } from "./factoring.js";
import { payoffOf } from "./payoff.js";
import { rowKeyOf } from "./row-key.js";
import { Slots } from "./slots.js";
import { type Summation, summationOf } from "./summation.js";

/** The plan that the runtime follows, and the formulas that must be generated for it. */
export interface Planned {
  model: Model;
  plan: Plan;
  slots: Slots;
  factors: Summation[];
  start?: Summation;
  tables: Node[];
  means: Node[];
  allows: Node;
  possible: Node;
  rowKey?: Node;
  expectation(node: Node): Summation;
  /** The argument over whose few values a costly operation is computed once, if it has one. */
  tabulatedOver(node: Node): Node | undefined;
}

export interface PlanOptions {
  /** Uses every device of the factored engine however small the model, so that tests reach them. */
  thorough?: boolean;
}

const COSTLY = ["power", "exp", "log", "log10", "sin", "cos", "logistic", "logit"];
/** Rough nanoseconds in a simulated step. */
const STEP_COSTS: Record<string, number> = {
  draw: 200,
  gamma: 5000,
  gammaByMean: 5000,
  beta: 10_000,
  betaByMean: 10_000,
  binomial: 1000,
  poisson: 1000,
};
const STEP_OVERHEAD = 1000;
const LONGEST_HOISTED_TABLE = 1e5;
/** A mean over more outcomes than this is listed even if it is finite, so that its cost is known. */
const MANY_OUTCOMES = 1e6;

export function planOf(model: Model, { thorough = false }: PlanOptions = {}): Planned {
  const { graph, objective, time } = model;
  const plain = new Slots(model);
  const zero = graph.constant(0);
  const means = model.rewards.map(({ step }) =>
    step ? meanOf(graph, step.node, step.span) : zero,
  );
  const requirements = nodesOf(model.requirements);
  const allows = graph.all(requirements);
  const actionBits = model.actions.reduce((bits, { bit }) => bits | bit, 0n);
  const possible = graph.all(requirements.filter(({ reads }) => (reads & ~actionBits) === 0n));

  const earned = objective ? means[objective.reward] : zero;
  const maximised = objective?.direction === "minimize" ? graph.apply("negate", [earned]) : earned;
  const { payoff, tables } = payoffOf(
    graph,
    plain,
    maximised,
    allows.value === 1 && !allows.open ? undefined : allows,
    thorough,
  );
  const { auxiliaries, slots, factors, summations, schedule } = cheapestFactoring(
    model,
    payoff.instructions.length / 2,
    thorough,
  );

  const expectations = new Map<Node, Summation>();
  const expectation = (node: Node): Summation => {
    if (!expectations.has(node))
      expectations.set(node, summationOf(graph, [{ node: node.args[0] }]));
    return expectations.get(node)!;
  };
  const doubtAbout = (node: Node): Doubt | null => {
    const outcomes = reachable([node])
      .filter(isExpectation)
      .reduce((sum, inner) => sum + expectation(inner).outcomes, 1);
    return isFiniteRange(node.range) && outcomes < MANY_OUTCOMES
      ? null
      : { reads: plain.of(node.reads), outcomes };
  };
  const stops = nodesOf(model.stops);
  const terminal = objective && model.rewards[objective.reward].terminal;
  const stepping = [
    ...nodesOf(model.next),
    ...means,
    allows,
    ...stops,
    ...(terminal && stops.length > 0 ? [terminal.node] : []),
  ];
  const start = model.start && summationOf(graph, targetsOf(model, nodesOf(model.start)));
  const rowKey = rowKeyOf(model, plain);
  const plan: Plan = {
    auxiliaries: auxiliaries.map(({ variable: { name, domain, partial } }) => ({
      name,
      domain: domain!.data,
      partial,
    })),
    factors,
    order: schedule.order,
    outer: schedule.outer,
    payoff,
    sweepCost: schedule.cost,
    rowKeys: rowKey?.count ?? 0,
    stepCost: reachable(
      nodesOf([...model.next, ...model.rewards.map(({ step }) => step)]),
      isExpectation,
    ).reduce(
      (cost, node) =>
        cost +
        (isExpectation(node) ? 60 * expectation(node).outcomes : (STEP_COSTS[node.op] ?? 10)),
      STEP_OVERHEAD,
    ),
    allowsReads: plain.of(allows.reads),
    stopsReads: plain.of(readsOf(stops)),
    restricted: model.existence.length > 0,
    timed: (readsOf(stepping) & time.bit) !== 0n,
    ends: terminal !== undefined,
    startOutcomes: start?.outcomes ?? 0,
    doubts: {
      rewards: means.map(doubtAbout),
      terminals: model.rewards.map((reward) => doubtAbout(reward.terminal?.node ?? zero)),
    },
  };

  const pairs = plain.sizes.reduce((count, size) => count * size);
  const tabulatedOver = ({ op, args }: Node): Node | undefined => {
    const [varying, ...more] = COSTLY.includes(op)
      ? args.filter(({ value }) => value === undefined)
      : [];
    const count =
      varying && more.length === 0 && varying.range.whole ? valueCount(varying.range) : Infinity;
    return count <= LONGEST_HOISTED_TABLE && (thorough || pairs >= Math.max(1e5, 10 * count))
      ? varying
      : undefined;
  };
  return {
    model,
    plan,
    slots,
    factors: summations,
    start,
    tables,
    means,
    allows,
    possible,
    rowKey: rowKey?.key,
    expectation,
    tabulatedOver,
  };
}
