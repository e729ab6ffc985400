// What one draw teaches about conjugate priors, and its distribution given the counts so far. The
// draw's distribution is split by the conditions in it, until each chance is a multiple of one unknown.
import { near } from "../../base/math/scalar.js";
import type { ConjugatePrior, PriorParameter } from "./conjugate-priors.js";
import type { Graph } from "./graph.js";
import { fixedNumber, isExpectation, type Node, reachable } from "./node.js";
import type { Operation } from "../../base/math/operations.js";

/** A use that counting cannot follow. The `reason` goes on from "but here". */
export class OtherUse extends Error {
  constructor(
    readonly prior: ConjugatePrior,
    readonly reason: string,
  ) {
    super(reason);
  }
}

export type Gains = Map<PriorParameter, Node>;

export interface Lesson {
  /** The posterior predictive distribution. */
  predictive: Node;
  /** What the draw adds to each parameter. */
  gains: Gains;
}

/** What the draws of one step share. */
export interface Surroundings {
  graph: Graph;
  /** By the node that the model reads an unknown through. */
  priors: Map<Node, ConjugatePrior>;
  /** A parameter of the posterior, after the step's earlier draws. */
  posterior(parameter: PriorParameter): Node;
  isKnown(node: Node): boolean;
}

const MOST_CASES = 4096;
/** A condition on one variable with no more values than this is split by those values. */
const FEW_VALUES = 64;
const CHANCES = ["bernoulli", "binomial", "multinomial", "categorical"];

/** The posterior mean of the unknown that this node reads. */
export function posteriorMean({ graph, priors, posterior }: Surroundings, unknown: Node): Node {
  const { family, unknowns, parameters } = priors.get(unknown)!;
  const all = parameters.map(posterior);
  const total = family === "gamma" ? all[1] : all.reduce((a, b) => graph.apply("add", [a, b]));
  return graph.apply("divide", [all[unknowns.findIndex(({ node }) => node === unknown)], total]);
}

/** A node as something plus a constant. */
function offsetForm(node: Node): [Node | undefined, number] {
  if (typeof node.value === "number") return [undefined, node.value];
  const amount = node.args[1]?.value;
  if (typeof amount !== "number" || (node.op !== "add" && node.op !== "subtract")) return [node, 0];
  return [node.args[0], node.op === "add" ? amount : -amount];
}

function alwaysDiffer(a: Node, b: Node): boolean {
  const [[first, x], [second, y]] = [a, b].map(offsetForm);
  return (
    (first === second && !near(x, y)) || a.range.low > b.range.high || b.range.low > a.range.high
  );
}

export class ConjugateDraw {
  /** For a cell of a multinomial: whether later cells hold the rest of what it teaches. */
  continues = false;
  private readonly graph: Graph;
  private readonly reading = new Map<Node, Node | undefined>();
  private cases = 0;

  constructor(
    private readonly around: Surroundings,
    private readonly draw: Node,
  ) {
    this.graph = around.graph;
  }

  /** The first of the unknowns that a node reads, other than through a draw or an `expected`. */
  unknownIn(node: Node): Node | undefined {
    if (this.around.priors.has(node)) return node;
    if (node.variable || !this.graph.isRandom(node)) return undefined;
    if (!this.reading.has(node))
      this.reading.set(
        node,
        node.args.map((arg) => this.unknownIn(arg)).find((found) => found),
      );
    return this.reading.get(node);
  }

  private refuse(node: Node, reason: string): never {
    throw new OtherUse(this.around.priors.get(this.unknownIn(node)!)!, reason);
  }

  private apply(op: Operation, ...args: Node[]): Node {
    return this.graph.apply(op, args, this.draw.span);
  }

  /** The draws under `root` stay as they are, since other nodes share them. */
  private replaced(root: Node, replacement: (node: Node) => Node | undefined): Node {
    const isLeaf = (node: Node): boolean => node.op === "draw" || isExpectation(node);
    const replacements = new Map<Node, Node>();
    for (const node of reachable([root], isLeaf)) {
      const other = replacement(node) ?? (node.op === "draw" ? node : undefined);
      if (other) replacements.set(node, other);
    }
    return this.graph.substitute([root], replacements)[0];
  }

  private atMeans(root: Node): Node {
    const { around } = this;
    return this.replaced(root, (node) =>
      around.priors.has(node) ? posteriorMean(around, node) : undefined,
    );
  }

  /** The outermost thing that chooses whether an unknown is read, with its values. */
  private choiceIn(distribution: Node): [Node, number[]] | undefined {
    const isSwitch = (node: Node): boolean =>
      !this.unknownIn(node) && node.range.whole && node.range.low === 0 && node.range.high === 1;
    for (const node of reachable([distribution], (own) => !this.unknownIn(own)).reverse()) {
      if (!this.unknownIn(node)) continue;
      const { op, args } = node;
      const chooser =
        op === "multiply"
          ? args.find(isSwitch)
          : op === "if"
            ? args[0]
            : op === "element" && args[1];
      if (!chooser) continue;
      if (this.unknownIn(chooser)) this.refuse(chooser, "a condition or an index reads it");
      if (!this.around.isKnown(chooser))
        this.refuse(
          node,
          `whether \`${this.draw.name}\` uses it depends on something that is not seen`,
        );
      const [only, ...others] = reachable([chooser]).filter(({ variable }) => variable);
      const domain = only?.op === "variable" && !only.variable!.grid && only.variable!.domain;
      if (
        domain &&
        others.length === 0 &&
        domain.size <= FEW_VALUES &&
        !chooser.args.some(isExpectation)
      )
        return [only, Array.from(domain.values)];
      return [chooser, op === "element" ? [...args[0].args.keys()] : [1, 0]];
    }
    return undefined;
  }

  lesson(distribution = this.draw.args[0]): Lesson {
    const { graph } = this;
    if (!this.unknownIn(distribution)) return { predictive: distribution, gains: new Map() };
    if (++this.cases > MOST_CASES)
      this.refuse(distribution, `the distribution of \`${this.draw.name}\` has too many cases`);
    const choice = this.choiceIn(distribution);
    if (!choice) return this.plainLesson(distribution);
    const [chooser, values] = choice;
    const lessons = values.map((value) =>
      this.lesson(
        this.replaced(distribution, (node) =>
          node === chooser ? graph.constant(value) : undefined,
        ),
      ),
    );
    return lessons.reduceRight((rest, own, k) => {
      const holds = this.apply("equal", chooser, graph.constant(values[k]));
      const either = (a = graph.constant(0), b = graph.constant(0)): Node =>
        this.apply("if", holds, a, b);
      const parameters = [...new Set([...own.gains.keys(), ...rest.gains.keys()])];
      return {
        predictive: either(own.predictive, rest.predictive),
        gains: new Map(
          parameters.map((one) => [one, either(own.gains.get(one), rest.gains.get(one))]),
        ),
      };
    });
  }

  private plainLesson(distribution: Node): Lesson {
    const { op, args } = distribution;
    const prior = this.around.priors.get(this.unknownIn(distribution)!)!;
    if (prior.family === "gamma" && op === "poisson") return this.ofPoisson(prior, args[0]);
    if (prior.family === "gamma" || !CHANCES.includes(op)) {
      const family = ["nodes", "quantiles", "rounded"].includes(op) ? args[0].op : op;
      this.refuse(distribution, `it is an argument of \`${family.replace("ByMean", "")}\``);
    }
    if (op === "categorical") return this.ofCategorical(prior, distribution);
    const one = this.graph.constant(1);
    const [size, chance, left = one] = op === "bernoulli" ? [one, ...args] : args;
    if (this.unknownIn(size)) this.refuse(size, `it is in the size of \`${this.draw.name}\``);
    if (op === "multinomial" && this.unknownIn(args[3])) this.requireFixedSum(prior, [args[3]]);
    return this.ofTrials(prior, distribution, size, chance, left);
  }

  /**
   * A linear function of the prior's outcomes' chances, by its value where each is certain. A beta
   * has two outcomes, whose chances are its unknown and 1 less that.
   */
  private corners(prior: ConjugatePrior, node: Node): number[] {
    const { op, args } = node;
    const constant = fixedNumber(node);
    const own = prior.unknowns.findIndex((unknown) => unknown.node === node);
    if (constant !== undefined || own >= 0)
      return prior.parameters.map((_, k) => constant ?? Number(k === own));
    const isLinear =
      op === "add" ||
      op === "subtract" ||
      (op === "multiply" && args.some((arg) => !this.unknownIn(arg))) ||
      (op === "divide" && !this.unknownIn(args[1]));
    if (!isLinear) throw this.notPlain(prior);
    const [a, b] = args.map((arg) => this.corners(prior, arg));
    return a.map(
      (x, k) => ({ add: x + b[k], subtract: x - b[k], multiply: x * b[k], divide: x / b[k] })[op],
    );
  }

  private notPlain(prior: ConjugatePrior): OtherUse {
    const what = prior.family === "gamma" ? "mean" : "chance";
    return new OtherUse(prior, `it is only a part of the ${what} of \`${this.draw.name}\``);
  }

  /** The outcomes whose chances a function is a sum of, all with the same weight. */
  private outcomesIn(prior: ConjugatePrior, corners: number[]): PriorParameter[] {
    const weight = Math.max(...corners);
    if (!corners.every((corner) => near(corner, 0) || near(corner, weight)))
      throw this.notPlain(prior);
    return prior.parameters.filter((_, k) => !near(corners[k], 0));
  }

  private sumOf(prior: ConjugatePrior, chances: Node[]): number[] {
    const all = chances.map((chance) => this.corners(prior, chance));
    return prior.parameters.map((_, k) => all.reduce((sum, corners) => sum + corners[k], 0));
  }

  /** Otherwise the chances could add up to 1 at the prior's mean, and hide that they do not elsewhere. */
  private requireFixedSum(prior: ConjugatePrior, chances: Node[]): void {
    const sum = this.sumOf(prior, chances);
    if (!sum.every((corner) => near(corner, sum[0])))
      throw new OtherUse(
        prior,
        `the chances of \`${this.draw.name}\` do not add up to 1 for all its values`,
      );
  }

  /** `size` trials, each a success with `chance` out of what is `left`. */
  private ofTrials(
    prior: ConjugatePrior,
    distribution: Node,
    size: Node,
    chance: Node,
    left: Node,
  ): Lesson {
    const { draw, around } = this;
    const [hit, all] = [chance, left].map((node) => this.corners(prior, node));
    const miss = all.map((corner, k) => corner - hit[k]);
    const isFixed = (corners: number[]): boolean => corners.every((own) => near(own, corners[0]));
    const isZero = (corners: number[]): boolean => corners.every((own) => near(own, 0));
    if ((isFixed(hit) && isFixed(miss)) || isZero(hit) || isZero(miss))
      return { predictive: this.atMeans(distribution), gains: new Map() };
    const [hits, misses] = [hit, miss].map((corners) => this.outcomesIn(prior, corners));
    const isChain = distribution.op === "multinomial";
    if (
      hits.length > 1 ||
      misses.includes(hits[0]) ||
      (misses.length > 1 && !isChain) ||
      !near(Math.max(...hit), Math.max(...miss))
    )
      throw this.notPlain(prior);
    if (!around.isKnown(size))
      throw new OtherUse(prior, `the size of \`${draw.name}\` is not seen`);
    const gains: Gains = new Map([[hits[0], draw]]);
    if (misses.length === 1) gains.set(misses[0], this.apply("subtract", size, draw));
    else this.continues = true;
    if (distribution.op === "bernoulli") return { predictive: this.atMeans(distribution), gains };
    const others = misses.map(around.posterior).reduce((a, b) => this.apply("add", a, b));
    return {
      predictive: this.apply("betabinomial", size, around.posterior(hits[0]), others),
      gains,
    };
  }

  private ofCategorical(prior: ConjugatePrior, distribution: Node): Lesson {
    const { graph, draw } = this;
    const [{ args: values }, { args: chances }, { value: rest }] = distribution.args;
    if (this.unknownIn(distribution.args[0]))
      this.refuse(distribution.args[0], `it is in an outcome of \`${draw.name}\``);
    const live = [...chances.keys()].filter((k) => k === rest || fixedNumber(chances[k]) !== 0);
    if (rest === -1)
      this.requireFixedSum(
        prior,
        chances.filter((chance) => this.unknownIn(chance)),
      );
    const gains: Gains = new Map();
    for (const k of live.filter((own) => own === rest || this.unknownIn(chances[own]))) {
      const corners =
        k === rest
          ? this.sumOf(prior, chances).map((sum) => 1 - sum)
          : this.corners(prior, chances[k]);
      if (corners.every((corner) => near(corner, corners[0]))) continue;
      const [outcome, ...more] = this.outcomesIn(prior, corners);
      if (more.length > 0) throw this.notPlain(prior);
      const rivals = live.filter((other) => other !== k && !alwaysDiffer(values[k], values[other]));
      if (
        !live.every((own) => this.around.isKnown(values[own])) ||
        (rivals.length > 0 && live.length > 2)
      )
        throw new OtherUse(prior, `the outcomes of \`${draw.name}\` cannot always be told apart`);
      // Where the only two outcomes are the same, the draw shows nothing.
      const hit = graph.all([
        ...rivals.map((other) => graph.not(this.apply("equal", values[k], values[other]))),
        this.apply("equal", draw, values[k]),
      ]);
      gains.set(outcome, this.apply("add", gains.get(outcome) ?? graph.constant(0), hit));
    }
    return { predictive: this.atMeans(distribution), gains };
  }

  /** What a rate is multiplied by. */
  private exposureIn(prior: ConjugatePrior, node: Node): Node {
    if (node === prior.unknowns[0].node) return this.graph.constant(1);
    const { op, args } = node;
    const [rate, other] = op === "multiply" && !this.unknownIn(args[0]) ? args.toReversed() : args;
    if ((op !== "multiply" && op !== "divide") || this.unknownIn(other)) throw this.notPlain(prior);
    if (!this.around.isKnown(other))
      throw new OtherUse(prior, `it is multiplied by something that is not seen`);
    return this.apply(op, this.exposureIn(prior, rate), other);
  }

  private ofPoisson(prior: ConjugatePrior, mean: Node): Lesson {
    const [shape, rate] = prior.parameters;
    const exposure = this.exposureIn(prior, mean);
    return {
      predictive: this.apply("negbinomial", this.atMeans(mean), this.around.posterior(shape)),
      gains: new Map([
        [shape, this.draw],
        [rate, exposure],
      ]),
    };
  }
}
