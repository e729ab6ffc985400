// Rates that are learnt by counting. Where every use of a conjugate prior is a draw that is seen, the
// posterior's parameters become states, and each such draw follows its posterior predictive
// distribution. What is left is an ordinary MDP, the Bayes-adaptive one (Martin 1967).
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Span } from "../../base/diagnostics/source.js";
import { Domain, splitName } from "../../base/values/domain.js";
import { Measurer } from "./clock.js";
import {
  ConjugateDraw,
  type Gains,
  type Lesson,
  OtherUse,
  posteriorMean,
  type Surroundings,
} from "./conjugate-draws.js";
import { type ConjugatePrior, conjugatePriors, type PriorParameter } from "./conjugate-priors.js";
import {
  type Clause,
  clausesOf,
  mapStep,
  type Model,
  nodesOf,
  type Part,
  type Step,
} from "./model.js";
import { drawsUnder, isExpectation, type Node, reachable } from "./node.js";
import { Deductions } from "./deductions.js";

/** What the draws of one stage add to the counts, which are the model's last states. */
export interface StepCounts {
  /** By count: what is seen, and that together with the draws that go unseen in this step. */
  seen: Node[];
  drawn: Node[];
  /** By draw and count, in terms of `Counting.quantities`. */
  recorded: Node[][];
}

export interface Counting {
  priors: ConjugatePrior[];
  /** By count, the number that it grows by multiples of. */
  units: number[];
  /** Whether the counts' sets hold all that they can come to. */
  isBounded: boolean;
  /** Variables for what is seen of a step, by the ids of `Quantity`. */
  quantities: Node[];
  steps: StepCounts[];
}

/** The size of the set of a count that has no greatest value. No engine can list so many states. */
const ENDLESS = 1e9 + 1;
const COUNTABLE = {
  beta: "the chance of a Bernoulli, binomial, categorical or multinomial draw",
  dirichlet: "the chances of a categorical or multinomial draw",
  gamma: "the rate of a Poisson draw",
};

function refuse({ prior, reason }: OtherUse, span = prior.span): never {
  const { name } = prior.unknowns[0].parameter;
  return fail(
    "needs-rule",
    `\`${prior.family === "dirichlet" ? splitName(name).name : name}\` can be learnt by counting only as ${COUNTABLE[prior.family]} that is seen, but here ${reason}. Give its prior a quadrature, such as \`nodes 7\` or \`quantiles 9\`.`,
    span,
  );
}

/** A step's clauses, with the words for each kind. */
function usesIn(step: Step): [string, (Clause | undefined)[]][] {
  return [
    ["a next state", step.next],
    ["an observation", step.observations],
    ["a reward", step.rewards.flatMap((parts) => [parts.step, parts.end, parts.terminal])],
    ["a `require`", step.requirements],
    ["a `stop when`", step.stops],
    ["a policy", step.policies.flat()],
    ["the duration", [step.duration]],
  ];
}

class Counter {
  readonly parameters: PriorParameter[];
  readonly states: Part[];
  readonly quantities: Node[];
  private readonly priorOf = new Map<Node, ConjugatePrior>();

  constructor(
    private readonly model: Model,
    private readonly priors: ConjugatePrior[],
    private readonly truths: ReadonlyMap<Node, Node>,
  ) {
    const { graph, states, observations } = model;
    for (const prior of priors)
      for (const { node } of prior.unknowns) this.priorOf.set(node, prior);
    this.parameters = priors.flatMap(({ parameters }) => parameters);
    this.states = priors.flatMap(({ parameters, span }) =>
      parameters.map(({ name, value }) => {
        const state = Object.assign(graph.declare({ role: "state", name, span }), {
          key: name,
          counted: true,
        });
        // Its set waits for what the steps add to it, and a posterior may lie beyond that set.
        graph.variable(state, {
          low: value,
          high: Number.MAX_SAFE_INTEGER,
          whole: false,
          defined: true,
        });
        return state as Part;
      }),
    );
    this.quantities = Array.from({ length: states.length + observations.length + 1 }, () =>
      graph.variable(graph.declare({ role: "auxiliary", name: "seen" }), {
        low: -Infinity,
        high: Infinity,
        whole: false,
        defined: false,
      }),
    );
  }

  /** The step with its draws predictive and the counts among its next states. */
  counted(step: Step): { step: Step; counts: StepCounts } {
    const { model, parameters, states } = this;
    const { graph } = model;
    const zero = graph.constant(0);
    const deductions = new Deductions(model, step, this.quantities);
    const [seen, drawn] = [parameters.map(() => zero), parameters.map(() => zero)];
    const recorded: Node[][] = [];
    const before = states.map((state) => graph.variable(state));
    const withCounts = (added: Node[]): Surroundings => ({
      graph,
      priors: this.priorOf,
      posterior: (parameter) => {
        const k = parameters.indexOf(parameter);
        return graph.apply("add", [before[k], added[k]]);
      },
      isKnown: (node) => deductions.isKnown(node),
    });
    const replaced = new Map(this.truths);
    const waiting = drawsUnder(nodesOf(clausesOf(step)));

    /** Gives the condition under which the draw is seen. The cells of a multinomial follow at once. */
    const count = (draw: Node): Node | undefined => {
      const reader = new ConjugateDraw(withCounts(drawn), draw);
      const prior = this.priorOf.get(reader.unknownIn(draw.args[0])!);
      if (!prior) return undefined;
      const { predictive, gains } = this.lessonOf(reader, draw);
      const guard = gains.size > 0 ? deductions.guardOf(draw) : zero;
      const name = `\`${draw.name}\``;
      if (guard === "unseen")
        refuse(
          new OtherUse(prior, `${name} is not seen: rewards are not, unless they are observed too`),
          draw.span,
        );
      if (guard === "blurred")
        refuse(
          new OtherUse(
            prior,
            `${name} cannot be worked out from what is seen, and is not observed itself`,
          ),
          draw.span,
        );
      const added = this.listed(gains);
      const shown = added.map((gain) => graph.apply("if", [guard, gain, zero]));
      if (gains.size > 0) recorded.push(deductions.asRecorded(shown, draw));
      parameters.forEach((_, k) => {
        drawn[k] = graph.apply("add", [drawn[k], added[k]]);
        seen[k] = graph.apply("add", [seen[k], shown[k]]);
      });
      // In a world with a truth the draw follows that, and the manager counts it all the same.
      const distribution = this.truths.has(prior.unknowns[0].node) ? draw.args[0] : predictive;
      replaced.set(draw, graph.draw(draw.variable!, graph.substitute([distribution], replaced)[0]));
      if (!reader.continues) return guard;
      const isNextCell = (other: Node): boolean =>
        reachable(other.args, ({ op }) => op !== "if").some(
          ({ op, args }) =>
            op === "multinomial" && args[0].op === "subtract" && args[0].args[1] === draw,
        );
      const next = waiting.findIndex(isNextCell);
      if (next < 0 || count(waiting.splice(next, 1)[0]) !== guard)
        refuse(
          new OtherUse(prior, `only some cells of \`${splitName(draw.name!).name}\` are seen`),
          draw.span,
        );
      return guard;
    };
    while (waiting.length > 0) count(waiting.shift()!);

    const means = this.meansIn(step, withCounts(parameters.map(() => zero)));
    const own = mapStep({ ...step, policies: means }, (nodes) => graph.substitute(nodes, replaced));
    const counts = {
      seen: graph.substitute(seen, replaced),
      drawn: graph.substitute(drawn, replaced),
      recorded,
    };
    const next = states.map(({ span }, k) => ({
      node: graph.apply("add", [before[k], counts.seen[k]]),
      span,
    }));
    const slots = states.map((_, k) => model.states.length + k);
    for (const [what, clauses] of usesIn(own)) this.refuseUse(what, clauses);
    return {
      step: { ...own, next: [...own.next, ...next], states: [...own.states, ...slots] },
      counts,
    };
  }

  private listed(gains: Gains): Node[] {
    return this.parameters.map((parameter) => gains.get(parameter) ?? this.model.graph.constant(0));
  }

  private lessonOf(reader: ConjugateDraw, draw: Node): Lesson {
    try {
      return reader.lesson();
    } catch (thrown) {
      if (thrown instanceof OtherUse) refuse(thrown, draw.span);
      throw thrown;
    }
  }

  /** The step's policies, with the posterior mean for each `expected` of an unknown itself. */
  private meansIn({ policies }: Step, around: Surroundings): Clause[][] {
    const { graph } = this.model;
    const isUnknown = (node: Node): boolean =>
      this.priorOf.has(node) ||
      (["element", "list", "if"].includes(node.op) &&
        node.args.every((arg) => isUnknown(arg) || !graph.isRandom(arg)));
    const ofUnknowns = new Map(
      [...this.priorOf.keys()].map((node) => [node, posteriorMean(around, node)]),
    );
    const means = new Map(
      reachable(nodesOf(policies.flat()))
        .filter((node) => isExpectation(node) && isUnknown(node.args[0]))
        .map((node) => [node, graph.substitute(node.args, ofUnknowns)[0]]),
    );
    return policies.map((actions) =>
      actions.map(({ node, span }) => ({ node: graph.substitute([node], means)[0], span })),
    );
  }

  /** Refuses a clause that still reads one of the unknowns. */
  refuseUse(what: string, clauses: ({ node: Node; span?: Span } | undefined)[]): void {
    for (const clause of clauses) {
      const unknown = clause && reachable([clause.node]).find((node) => this.priorOf.has(node));
      if (!unknown) continue;
      const isOutside = reachable([clause.node], isExpectation).includes(unknown);
      const reason = isOutside ? `${what} reads it` : `${what} reads it inside \`expected\``;
      refuse(new OtherUse(this.priorOf.get(unknown)!, reason), clause.span);
    }
  }
}

/** The numbers that the counts grow by multiples of. Only a Poisson rate's exposure can be other than whole. */
function unitsOf(priors: ConjugatePrior[], steps: StepCounts[], measurer: Measurer): number[] {
  let count = -1;
  return priors.flatMap((prior) =>
    prior.parameters.map((_, k) => {
      count++;
      if (prior.family !== "gamma" || k === 0) return 1;
      const unit = measurer.measureOfAll(steps.map(({ drawn }) => drawn[count]));
      if (Number.isNaN(unit))
        refuse(new OtherUse(prior, "what it is multiplied by is not a multiple of any unit"));
      return unit || 1;
    }),
  );
}

/** Some outcomes of a Dirichlet that were certain would change the others' prior. */
function requireWholeTruth(prior: ConjugatePrior, truths: ReadonlyMap<Node, Node>): void {
  const missing = prior.unknowns.find(({ node }) => !truths.has(node));
  if (missing && prior.unknowns.some(({ node }) => truths.has(node)))
    fail(
      "usage",
      `The truth must give all the chances of a Dirichlet, and has no \`${missing.parameter.name}\`.`,
    );
}

/**
 * The model with its conjugate priors counted, if it has any. The counts start at `posterior`, if
 * that is given. `truths` fix unknowns for a simulated world.
 */
export function withCounts(
  model: Model,
  posterior?: number[],
  truths: ReadonlyMap<Node, Node> = new Map(),
): Model {
  const priors = conjugatePriors(model);
  if (priors.length === 0) return model;
  const { graph, objective, learning } = model;
  for (const prior of priors) requireWholeTruth(prior, truths);
  const counted = priors.flatMap(({ unknowns }) => unknowns);
  const unknowns = model.unknowns.filter((unknown) => !counted.includes(unknown));
  const own = new Map([...truths].filter(([node]) => counted.some((one) => one.node === node)));
  const counter = new Counter(model, priors, own);
  const { parameters, states, quantities } = counter;
  const results = model.steps.map((step) => counter.counted(step));
  const steps = results.map(({ counts }) => counts);
  counter.refuseUse("the start", model.start ?? []);
  for (const { prior, parameter } of unknowns) {
    const read = priors.find((other) =>
      other.unknowns.some((one) => one.prior !== prior && reachable([prior]).includes(one.prior)),
    );
    if (read) refuse(new OtherUse(read, `the prior of \`${parameter.name}\` reads it`), prior.span);
  }

  const measurer = new Measurer(new Map());
  const units = unitsOf(priors, steps, measurer);
  const horizon = (objective?.horizon.value as number | undefined) ?? Infinity;
  const most = units.map((unit, k) =>
    Math.round((horizon * Math.max(0, ...steps.map(({ seen }) => seen[k].range.high))) / unit),
  );
  const isBounded = learning.mode === "active" && most.every((count) => count < ENDLESS);
  const firsts = posterior ?? parameters.map(({ value }) => value);
  states.forEach((state, k) => {
    const count = isBounded ? most[k] + 1 : ENDLESS;
    const members = { low: firsts[k], high: firsts[k] + (count - 1) * units[k], count };
    state.domain = new Domain({ kind: "number", members });
  });
  const shaping = [
    ...counted.map(({ prior }) => prior),
    ...(isBounded ? [objective!.horizon] : []),
  ];
  for (const { op, name } of reachable(shaping))
    if (op === "parameter") measurer.parameters.add(name!);
  for (const parameter of model.parameters)
    parameter.structural ||= measurer.parameters.has(parameter.name);

  for (const { variable } of counted) graph.unseen &= ~variable.bit;
  if (graph.unseen === graph.believed) graph.unseen = 0n;
  return {
    ...model,
    states: [...model.states, ...states],
    unknowns,
    believed: graph.unseen !== 0n,
    steps: results.map(({ step }) => step),
    start: model.start?.concat(
      states.map(({ span }, k) => ({ node: graph.constant(firsts[k]), span })),
    ),
    // The ids of the observations and the duration come after the counts.
    counting: {
      priors,
      units,
      isBounded,
      steps,
      quantities: quantities.toSpliced(
        model.states.length,
        0,
        ...states.map((state) => graph.variable(state)),
      ),
    },
  };
}
