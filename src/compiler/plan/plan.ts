import { fail } from "../../base/diagnostics/diagnostic.js";
import { boundsOf } from "../intervals/symbolic.js";
import { clausesOf, isStaged, type Model, nodesOf, pairsIn, type Step } from "../model/model.js";
import { drawsUnder, isExpectation, type Node, reachable, readsOf } from "../model/node.js";
import { isFiniteRange, valueCount } from "../../base/math/range.js";
import { RATES, SAMPLING_RATES, USUAL } from "../../runtime/cost/rates.js";
import type { FinitenessCheck, Plan } from "../../runtime/mdp/definition.js";
import { type AlikePlan, alikePlanOf } from "./alike.js";
import { clockOf } from "./clock.js";
import { type Concave, concaveOf } from "./concave.js";
import { evidenceOf } from "./evidence.js";
import { cheapestFactoring, isSemiMarkov, targetsOf } from "./factoring.js";
import { type Formulas, formulasOf, readsBeliefs } from "./formulas.js";
import { jointActionsOf } from "./joint-actions.js";
import { type Mean, meanFor } from "./means.js";
import { isIntegrated } from "./outcomes.js";
import { payoffOf } from "./payoff.js";
import { PostDecisions } from "./post-decision.js";
import { type Listing, listingOf } from "./requirements.js";
import { rowKeysOf } from "./row-key.js";
import { RowLengths } from "./row-lengths.js";
import { Slots } from "./slots.js";
import { type Summation, summationOf } from "./summation.js";

/** `states where` for a whole box of states: `test` is 0 only if none of them exists. */
export interface Pruning {
  test: Node;
  /** For each state, the variable that holds the box's upper end. The state itself holds the lower. */
  uppers: Node[];
}

/** The plan that the runtime follows, and the formulas that must be generated for it. */
export interface Planned {
  model: Model;
  plan: Plan;
  slots: Slots;
  /** As in `PlanOptions`. */
  thorough: boolean;
  /** One for each stage. */
  formulas: Formulas[];
  factors: Summation[];
  evidence: Summation[];
  prior?: Summation;
  start?: Summation;
  tables: Node[];
  /** One for each stage. */
  rowKeys: Node[];
  pruning?: Pruning;
  concave?: Concave;
  listing?: Listing;
  alike?: AlikePlan;
  expectation(node: Node): Mean;
  /** The argument over whose few values a costly operation is computed once, if it has one. */
  tabulatedOver(node: Node): Node | undefined;
}

export interface PlanOptions {
  /** Uses every device of the factored engine however small the model, so that tests reach them. */
  thorough?: boolean;
  /** Whether likelihoods are wanted even though nothing is unseen, for fitting. */
  records?: boolean;
  /** Passes to leave out, so that tests can compare results with and without them. */
  without?: ("listing" | "convolution" | "exchangeability" | "post-decision" | "nesting")[];
}

const COSTLY = ["power", "exp", "log", "log10", "sin", "cos", "logistic", "logit"];
const COUNTS = ["binomial", "poisson", "negbinomial"];
const LONGEST_HOISTED_TABLE = 1e5;
/** A mean over more outcomes than this is listed even if it is finite, so that its cost is known. */
const MANY_OUTCOMES = 1e6;
/** With fewer pairs of a state and a decision, finding post-decision states takes longer than it saves. */
const WORTH_POST_DECISIONS = 2000;
/** The states whose vectors fit in WebAssembly's memory. */
const MOST_FACTORED = 2 ** 28;
/** The same for sampling the factors' rows. */
const WORTH_SAMPLING = 1e6;
const WORTH_PRUNING = 1e4;
/** Bounds take several nodes for each of the condition's. */
const MOST_NODES_BOUNDED = 5000;

/** What a node takes in a simulated step, in nanoseconds. */
function nodeCost({ op }: Node): number {
  if (op === "draw") return RATES.draw;
  const making = COUNTS.includes(op) ? RATES.valueMade * USUAL.countValues : 0;
  return making + (SAMPLING_RATES[op as keyof typeof SAMPLING_RATES] ?? RATES.operation);
}

function pruningOf({ graph, states, existence }: Model): Pruning | undefined {
  const combinations = states.reduce((count, { domain }) => count * domain.size, 1);
  if (existence.length === 0 || combinations < WORTH_PRUNING) return undefined;
  const condition = graph.all(nodesOf(existence));
  if (reachable([condition]).length > MOST_NODES_BOUNDED) return undefined;
  const uppers = states.map(({ name, domain }) =>
    graph.variable(graph.declare({ role: "auxiliary", name: `upper ${name}`, domain })),
  );
  const ends = new Map(states.map((state, k) => [graph.variable(state), uppers[k]]));
  return { test: boundsOf(graph, condition, ends).high, uppers };
}

function priorOf({ graph, unknowns, believed }: Model): Summation | undefined {
  const priors = unknowns.map(({ prior }) => prior);
  const unruled = believed ? drawsUnder(priors).find(isIntegrated) : undefined;
  if (unruled)
    fail(
      "needs-rule",
      `Beliefs about \`${unruled.name}\` need a finite list of values. Give its prior a quadrature, such as \`nodes 7\` or \`quantiles 9\`.`,
      unruled.span,
    );
  return believed
    ? summationOf(
        graph,
        priors.map((node) => ({ node })),
      )
    : undefined;
}

/** The mean duration, and what an average is taken over. */
function lengthsOf({ objective }: Model, { duration, means }: Formulas): [Node, Node] {
  return [duration, objective?.per === undefined ? duration : means[objective.per]];
}

/** In the order of `CHANNEL`. The duration matters by itself only where a loop could take no time. */
function channelsOf(model: Model, stage: Formulas, instant: boolean): (Node | undefined)[] {
  const { graph, objective } = model;
  if (!objective) return [graph.constant(0), instant ? stage.duration : undefined];
  const signed = (node: Node, isCost: boolean): Node =>
    isCost ? graph.apply("negate", [node]) : node;
  const [duration, divisor] = lengthsOf(model, stage);
  const isRatio =
    objective.criterion === "average" &&
    (isStaged(model) ||
      isSemiMarkov(model) ||
      objective.per !== undefined ||
      clockOf(model) !== undefined);
  const isDivisor = isRatio && objective.per === undefined;
  return [
    signed(stage.means[objective.reward], objective.direction === "minimize"),
    instant && !isDivisor ? duration : undefined,
    isRatio ? divisor : undefined,
    ...stage.limited.map((mean, k) => signed(mean, objective.constraints[k].atMost)),
  ];
}

export function planOf(
  model: Model,
  { thorough = false, records = false, without = [] }: PlanOptions = {},
): Planned {
  const { graph, objective, time, steps } = model;
  if (without.includes("convolution")) graph.convolves = "never";
  else if (thorough) graph.convolves = "always";
  const plain = new Slots(model);
  const formulas = steps.map((step) => formulasOf(model, step));
  const inEveryStage = (nodesIn: (formulas: Formulas) => Node[]): Node[] =>
    formulas.flatMap(nodesIn);
  const prior = priorOf(model);
  const listing = without.includes("listing") ? undefined : listingOf(model, thorough);

  const instant = formulas.some((stage) =>
    lengthsOf(model, stage).some(({ range }) => !(range.low > 0 && isFiniteRange(range))),
  );
  const ofPayoffs: Node[] = [];
  const payoffs = formulas.map((stage) => {
    const { allows } = stage;
    const allowed = allows.value === 1 && !allows.open ? undefined : allows;
    return payoffOf(graph, plain, channelsOf(model, stage, instant), allowed, ofPayoffs, thorough);
  });
  const pairs = Math.max(...steps.map((step) => pairsIn(model, step)));
  const postDecisions =
    (thorough || pairs >= WORTH_POST_DECISIONS) && !without.includes("post-decision")
      ? new PostDecisions(model)
      : undefined;
  const ofMoves = model.believed ? undefined : postDecisions;
  const roots = steps
    .map(({ next, duration }) => nodesOf([...next, duration]))
    .map((own) => ofMoves?.arranged(own) ?? own);
  const nests = without.includes("nesting") ? false : thorough || undefined;
  const alike = without.includes("exchangeability")
    ? undefined
    : alikePlanOf(model, formulas[0], thorough);
  const isLumped =
    !!alike && model.states.reduce((count, { domain }) => count * domain.size, 1) > MOST_FACTORED;
  const tied = listing ? jointActionsOf(model, listing, thorough) : [];
  const { auxiliaries, slots, factors, summations, blocks, tables, joint, stateOrder, sweepCost } =
    cheapestFactoring(model, payoffs, tied, {
      roots,
      tables: ofPayoffs,
      postDecisions: ofMoves,
      thorough,
      nests,
      lengths:
        pairs >= WORTH_SAMPLING && !model.believed && !isLumped ? new RowLengths() : undefined,
      isLumped,
    });
  const evidence =
    model.believed || records || model.observations.length > 0
      ? evidenceOf(model, plain, records)
      : { groups: [], summations: [] };
  const start = model.start && summationOf(graph, targetsOf(model, nodesOf(model.start)));
  const rowKeys = rowKeysOf(
    model,
    roots.map((own) => ofMoves?.of(own)),
  );
  const pruning = pruningOf(model);
  const concave = concaveOf(model, formulas, plain, thorough);

  const expectations = new Map<Node, Mean>();
  const expectation = (node: Node): Mean => {
    if (!expectations.has(node))
      expectations.set(node, meanFor(model, node, postDecisions, thorough));
    return expectations.get(node)!;
  };
  const doubtsAbout = (key: "means" | "terminals"): (FinitenessCheck | null)[] =>
    model.rewards.map((_, reward) => {
      const nodes = inEveryStage((stage) => [stage[key][reward]]);
      const outcomes = reachable(nodes)
        .filter(isExpectation)
        .reduce((sum, inner) => sum + expectation(inner).outcomes, 1);
      return nodes.every(({ range }) => isFiniteRange(range)) && outcomes < MANY_OUTCOMES
        ? null
        : { reads: plain.of(readsOf(nodes)), outcomes };
    });
  const stepCost = (step: Step): number =>
    reachable(
      nodesOf([...step.next, ...step.rewards.map((parts) => parts.step)]),
      isExpectation,
    ).reduce(
      (cost, node) =>
        cost + (isExpectation(node) ? RATES.outcome * expectation(node).outcomes : nodeCost(node)),
      RATES.simulatedStep,
    );
  const stops = inEveryStage(({ step }) => nodesOf(step.stops));
  const moves = inEveryStage(({ step }) =>
    nodesOf([...step.next, ...step.observations, step.duration]),
  );
  const aimedAt = inEveryStage(({ step }) =>
    objective ? nodesOf(Object.values(step.rewards[objective.reward])) : [],
  );
  const ends = inEveryStage(({ step }) =>
    objective ? nodesOf([step.rewards[objective.reward].terminal]) : [],
  );
  const decided = [...moves, ...stops, ...inEveryStage((stage) => [stage.allows])];
  const plan: Plan = {
    auxiliaries: auxiliaries.map(({ variable: { name, domain, partial } }) => ({
      name,
      domain: domain!.data,
      partial,
    })),
    factors,
    blocks,
    joint,
    alike: alike?.alike,
    convolves: summations.some(({ convolution }) => convolution) || undefined,
    tables: tables.map(({ reads }) => slots.of(reads)),
    stateOrder,
    sweepCost,
    rowKeys: rowKeys.count,
    concave: concave?.plan,
    stepCost: Math.max(...steps.map(stepCost)),
    allowsReads: plain.of(readsOf(inEveryStage((stage) => [stage.allows]))),
    stopsReads: plain.of(readsOf(stops)),
    existsReads: plain.of(readsOf(nodesOf(model.existence))),
    restricted: model.existence.length > 0,
    prunes: pruning && true,
    semiMarkov: isSemiMarkov(model),
    instant,
    timed:
      (readsOf([
        ...decided,
        ...inEveryStage((stage) => stage.means),
        ...(stops.length > 0 ? ends : []),
      ]) &
        time.bit) !==
      0n,
    ends: model.rewards.map((_, k) => steps.some(({ rewards }) => rewards[k].terminal)),
    startOutcomes: start?.outcomes ?? 0,
    doubts: { rewards: doubtsAbout("means"), terminals: doubtsAbout("terminals") },
    evidence: evidence.groups,
    beliefs: model.believed
      ? {
          inMoves: readsBeliefs(model, moves),
          inProblem: readsBeliefs(model, [...decided, ...aimedAt]),
          inAnything: readsBeliefs(model, nodesOf(steps.flatMap(clausesOf))),
          inStart: (readsOf(nodesOf(model.start ?? [])) & graph.unseen) !== 0n,
        }
      : undefined,
  };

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
    thorough,
    formulas,
    factors: summations,
    evidence: evidence.summations,
    prior,
    start,
    tables,
    rowKeys: rowKeys.keys,
    pruning,
    concave,
    listing,
    alike,
    expectation,
    tabulatedOver,
  };
}
