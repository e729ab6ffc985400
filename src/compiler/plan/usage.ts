// How a continuous draw without a rule is used: where the model jumps or bends as the draw moves,
// and what it is like in between. math/integration.ts turns that into outcomes.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import type { Distribution } from "../../base/math/distribution.js";
import type { Graph } from "../model/graph.js";
import {
  drawsUnder,
  fixedNumber,
  isExpectation,
  isNumeric,
  type Node,
  reachable,
} from "../model/node.js";
import { isContinuousFamily } from "../../base/math/operations.js";
import { isFiniteRange } from "../../base/math/range.js";
import type { Domain } from "../../base/values/domain.js";
import { alternatives, isIntegrated } from "./outcomes.js";
import { PAST_JUMP, type Stakes, staysWithin, STEPWISE } from "./stakes.js";

/** A value that is wanted for each outcome. With a `grid`, it is split between the grid's points. */
export interface Target {
  node: Node;
  grid?: Domain;
  /** Whether its spread within a cell of the grid matters, besides its mean there. */
  curved?: boolean;
  /** The name of the state that it goes to, if it must be a member of that state's set. */
  member?: string;
  /** Whether only its mean is wanted. */
  averaged?: boolean;
  /** For a next state. */
  stakes?: Stakes;
  /** Whether it is an observation, which may take any value and has nothing at stake. */
  isReading?: boolean;
}

export interface BendPlan {
  signal: Node;
  /** With none, the signal is an integrand that the cells are refined against. */
  levels: number[] | Domain | "whole";
  far?: boolean;
}

export interface UsagePlan {
  bends: BendPlan[];
  degree: number;
  rough: boolean;
  /** What the tails are weighed by: these, or the sum over the later draws. */
  results?: Node[] | "sum";
  least?: number;
}

interface Found extends BendPlan {
  /** A kink costs little if it is missed; a jump costs the probability of the cell. */
  kind: "jump" | "kink" | "grid";
  /** For a signal that is a staircase itself: what it rises with. */
  climbs?: Node;
}

/** Steep but smooth curves are cut where they pass these heights. */
const STEEP_LEVELS = [0.002, 0.03, 0.2, 0.5, 0.8, 0.97, 0.998];
/** A later draw blurs a jump; it is traced at these quantiles of that draw. */
const BLUR = [0.001, 0.1, 0.5, 0.9, 0.999];
/** An integrand that reads later draws is checked at these, which are cut at as part of BLUR. */
const CHECKED = [0.1, 0.5, 0.999];
const RULES = ["nodes", "quantiles", "rounded"];
const PIECEWISE = ["add", "subtract", "negate", "min", "max", "abs", "if", "list", "element"];

/** Under a rule, `cdf` and `quantile` are those of the continuous distribution. */
function isDiscrete({ op }: Node): boolean {
  return !isContinuousFamily(op) && !RULES.includes(op);
}

function isStaircase({ op, args }: Node): boolean {
  return (op === "cdf" || op === "quantile") && alternatives(args[0]).some(isDiscrete);
}

/** The jumps of a discrete `cdf` or `quantile`; undefined if only refining cells can find them. */
function stairsOf(graph: Graph, node: Node): Found[] | undefined {
  const [a, b] = node.args;
  if (a.value && !a.open) {
    const distribution = a.value as Distribution;
    const values = distribution.outcomes().values.toSorted((x, y) => x - y);
    const levels = node.op === "cdf" ? values : values.map((value) => distribution.cdf(value));
    return [{ signal: b, levels: levels.filter(Number.isFinite), kind: "jump" }];
  }
  if (!a.range.whole) return undefined;
  if (node.op === "cdf") return [{ signal: b, levels: "whole", kind: "jump" }];
  const signal = graph.apply("add", [node, graph.constant(0.5)]);
  return [{ signal, levels: "whole", kind: "jump", climbs: b }];
}

export function bendsOf(graph: Graph, node: Node): Found[] {
  const [a, b] = node.args;
  const zero = (signal: Node, kind: Found["kind"]): Found[] => [{ signal, levels: [0], kind }];
  const whole = (signal: Node): Found[] => [{ signal, levels: "whole", kind: "jump" }];
  if (isStaircase(node)) return stairsOf(graph, node) ?? [];
  switch (node.op) {
    case "equal":
    case "less":
    case "atMost":
      return zero(graph.apply("subtract", [a, b]), "jump");
    case "min":
    case "max":
      return zero(graph.apply("subtract", [a, b]), "kink");
    case "abs":
    case "power":
    case "sqrt":
      return a.range.low < 0 ? zero(a, "kink") : [];
    case "divide":
      // Either side of a pole is monotone, but not the two together.
      return b.range.low < 0 && b.range.high > 0 ? zero(b, "kink") : [];
    case "floor":
    case "ceil":
      return whole(a);
    case "round":
      return whole(graph.apply("add", [a, graph.constant(0.5)]));
    case "mod":
      return whole(graph.apply("divide", [a, b]));
    case "interpolate":
      return b.args.flatMap((knot) => zero(graph.apply("subtract", [a, knot]), "kink"));
    case "logistic":
    case "cdf":
      return [{ signal: node, levels: STEEP_LEVELS, kind: "kink" }];
    default:
      return [];
  }
}

/** Each node's degree in the draw between bends, and whether it only rises or only falls there. */
class Shapes {
  private readonly degrees = new Map<Node, number>();
  private readonly wandering = new Set<Node>();

  constructor(private readonly draw: Node) {
    this.degrees.set(draw, 1);
  }

  readonly moves = (node: Node): boolean => (node.reads & this.draw.variable!.bit) !== 0n;

  /** The nodes under `roots` that move with the draw, arguments first. */
  cone(roots: Node[]): Node[] {
    return reachable(
      roots,
      (node) => !this.moves(node) || node === this.draw || isExpectation(node),
    ).filter(this.moves);
  }

  degree(root: Node): number {
    if (!this.degrees.has(root))
      for (const node of this.cone([root])) if (!this.degrees.has(node)) this.learn(node);
    return this.degrees.get(root) ?? 0;
  }

  isMonotone(root: Node): boolean {
    return this.degree(root) <= 1 || !this.wandering.has(root);
  }

  private learn(node: Node): void {
    const { op, args } = node;
    const degrees = args.map((arg) => this.degrees.get(arg) ?? 0);
    const [a, b] = degrees;
    const highest = degrees.reduce((x, y) => Math.max(x, y), 0);
    const exponent = op === "power" ? fixedNumber(args[1]) : undefined;
    let degree = Infinity;
    if (highest === 0 || STEPWISE.includes(op)) degree = 0;
    else if (isStaircase(node) && alternatives(args[0]).every(isDiscrete))
      degree = op === "cdf" && a > 0 ? Infinity : 0;
    else if (PIECEWISE.includes(op)) degree = highest;
    else if (op === "multiply") degree = a + b;
    else if (
      (op === "divide" || op === "mod" || op === "interpolate") &&
      highest === a &&
      degrees.slice(1).every((d) => d === 0)
    )
      degree = a;
    else if (exponent !== undefined && Number.isInteger(exponent) && exponent > 0)
      degree = a * exponent;
    this.degrees.set(node, degree);
    const moving = args.filter((_, k) => degrees[k] > 0);
    const picksOne = ["min", "max", "if", "list", "element"].includes(op);
    const mixes = op === "sin" || op === "cos" || (moving.length > 1 && !picksOne);
    if (degree > 1 && (mixes || moving.some((arg) => this.wandering.has(arg))))
      this.wandering.add(node);
  }
}

/** `root` with each of `inner` held at its quantile `p`. */
export function tracedAt(graph: Graph, root: Node, inner: Node[], p: number): Node {
  const fixed = new Map<Node, Node>();
  for (const other of inner) {
    const [distribution] = graph.substitute(other.args, fixed);
    fixed.set(other, graph.apply("quantile", [distribution, graph.constant(p)]));
  }
  return graph.substitute([root], fixed)[0];
}

/** The numbers that a distribution or a list is made from. */
function numbersIn(node: Node): Node[] {
  return isNumeric(node) ? [node] : node.args.flatMap(numbersIn);
}

export function heldWithin(graph: Graph, node: Node, { low, high }: Domain): Node {
  const above = graph.apply("max", [node, graph.constant(low)]);
  return graph.apply("min", [above, graph.constant(high)]);
}

/** The targets and the arguments of later draws, as functions of the draw alone. */
function integrandsOf(graph: Graph, shapes: Shapes, later: Node[], targets: Target[]): Node[] {
  const roots = [
    ...targets.map(({ node, grid }) => (grid ? heldWithin(graph, node, grid) : node)),
    ...later.flatMap(({ args }) => numbersIn(args[0])),
  ];
  const traced = roots.flatMap((root) => {
    if (!isNumeric(root) || !shapes.moves(root)) return [];
    const inner = drawsUnder([root]).filter((other) => later.includes(other));
    // The steps of a moving count's quantile are not the integrand's, which sums over the count.
    const isTraceable = (other: Node): boolean =>
      isIntegrated(other) ||
      alternatives(other.args[0]).every(
        (one) => one.op === "bernoulli" || (one.op !== "observed" && !shapes.moves(one)),
      );
    return inner.every(isTraceable) ? CHECKED.map((p) => tracedAt(graph, root, inner, p)) : [];
  });
  return [...new Set(traced)];
}

/** A peak can hide between a cell's points. It tends to lie where an exponent or a factor is 0. */
function peaksOf(shapes: Shapes, integrands: Node[]): Node[] {
  const centres = shapes
    .cone(integrands.filter((integrand) => !shapes.isMonotone(integrand)))
    .filter(({ op }) => op === "exp" || op === "multiply")
    .flatMap(({ args }) => (args.every((arg) => shapes.degree(arg) > 0) ? args : []));
  return [...new Set(centres)].filter(({ range }) => range.low < 0 && range.high > 0);
}

/** What the draw's tails add to, with the later draws held at a middling and at a high value. */
export function resultsOf(graph: Graph, draw: Node, later: Node[], targets: Target[]): Node[] {
  const results = targets.flatMap(({ node, grid, averaged }) => {
    if (!(grid || averaged) || !(node.reads & draw.variable!.bit)) return [];
    const root = grid ? heldWithin(graph, node, grid) : node;
    const inner = drawsUnder([root]).filter((other) => later.includes(other));
    if (inner.some(({ args }) => args[0].op === "observed")) return [];
    return CHECKED.slice(1).map((p) => tracedAt(graph, root, inner, p));
  });
  return [...new Set(results)];
}

/** `later` are the draws that are summed inside this one. */
export function usageOf(graph: Graph, draw: Node, later: Node[], targets: Target[]): UsagePlan {
  const shapes = new Shapes(draw);
  const cone = shapes.cone(targets.map(({ node }) => node));
  const found = cone.flatMap((node) => bendsOf(graph, node));
  for (const { node, grid } of targets)
    if (grid) found.push({ signal: node, levels: grid, kind: "grid" });
  const directly = (root: Node): boolean =>
    reachable([root], ({ op }) => op === "draw" || op === "expected").includes(draw);
  const usage: UsagePlan = { bends: [], degree: 0, rough: false };
  usage.rough = cone.some(
    (node) =>
      isStaircase(node) &&
      ((node.op === "quantile" && shapes.degree(node.args[0]) > 0) || !stairsOf(graph, node)),
  );

  for (const { node, member, curved } of targets) {
    const degree = shapes.degree(node);
    if (member && degree > 0 && directly(node)) {
      const advice =
        "Declare the state with `grid`, or give the draw a quadrature such as `rounded to SET`.";
      fail(
        "needs-rule",
        `\`${member}\` takes only the members of its set, but this draw makes its next value continuous. ${advice}`,
        draw.span,
      );
    }
    usage.degree += curved ? 2 * degree : degree;
  }
  for (const other of later) {
    // Probabilities follow the draw smoothly; moving values, or many narrow outcomes, may not.
    const follows = (distribution: Node): boolean =>
      distribution.op === "bernoulli" ||
      distribution.op === "observed" ||
      (distribution.op === "categorical" && shapes.degree(distribution.args[0]) === 0);
    if (shapes.degree(other) === 0) continue;
    usage.degree = Infinity;
    usage.rough ||=
      !isIntegrated(other) &&
      !alternatives(other.args[0]).every((one) => shapes.degree(one) === 0 || follows(one));
  }

  // The far tails lengthen the rows of next states, and must not lead outside their sets.
  const [{ averaged, node: wanted }] = targets;
  const moved = targets.filter(({ node, isReading }) => !isReading && shapes.moves(node));
  const isSafe = moved.every(
    ({ node, stakes }) => stakes && (stakes.isHeld || staysWithin(node, stakes.domain)),
  );
  const least = isSafe ? Math.min(1, ...moved.map(({ stakes }) => stakes!.least())) : 1;

  const isCompared = found.some(({ levels, kind }) => kind === "jump" && levels !== "whole");

  for (const { signal, levels, kind, climbs } of found) {
    if (!isNumeric(signal) || shapes.degree(climbs ?? signal) === 0) continue;
    const inner = drawsUnder([signal]).filter((other) => later.includes(other));
    if (inner.length > 0) usage.degree = Infinity;
    if (!inner.every(isIntegrated)) {
      usage.rough ||= kind === "jump" && directly(signal);
      continue;
    }
    if (inner.length > 1 && kind !== "kink") {
      const names = listed([draw, ...inner].map(({ name }) => quoted(name!)));
      const message = `${names} meet in one comparison or grid, and so many draws cannot be integrated accurately together. Give all but two a quadrature, such as \`quantiles 15\`.`;
      fail("needs-rule", message, draw.span);
    }
    for (const p of inner.length === 0 || kind !== "jump" ? [0.5] : BLUR) {
      const traced = tracedAt(graph, signal, inner, p);
      const driver = climbs ? tracedAt(graph, climbs, inner, p) : traced;
      usage.rough ||= kind === "jump" && !shapes.isMonotone(driver);
      const isFew = Array.isArray(levels);
      const far = averaged
        ? isFew || isCompared
        : least < 1 || (isSafe && isFew && kind === "jump");
      if (far && !averaged) usage.least = Math.min(least, PAST_JUMP);
      if (!usage.bends.some((bend) => bend.signal === traced && bend.levels === levels))
        usage.bends.push({ signal: traced, levels, far });
    }
  }
  // The steps of a curve can be too many to cut at, and one point would not stand for the rest.
  const isEndlessCurve = ({ signal, levels }: Found): boolean =>
    levels === "whole" &&
    signal.range.high - signal.range.low === Infinity &&
    shapes.degree(signal) > 1;
  if (averaged && !isFiniteRange({ ...wanted.range, defined: true }) && found.some(isEndlessCurve))
    usage.degree = Infinity;
  // A draw held at a mean of 0 would hide the pole of a later one that divides it.
  const isDividedLater = ({ op, args }: Node): boolean =>
    op === "divide" && drawsUnder([args[1]]).some((other) => later.includes(other));
  if (averaged && usage.degree === 1 && usage.bends.length === 0 && cone.some(isDividedLater))
    usage.degree = 2;
  if (usage.degree <= 1 && !usage.rough) return usage;
  usage.results = resultsOf(graph, draw, later, targets);

  const integrands = integrandsOf(graph, shapes, later, targets).filter(
    (integrand) => usage.rough || shapes.degree(integrand) > 1,
  );
  const curves = integrands.filter((integrand) => shapes.degree(integrand) === Infinity);
  for (const signal of peaksOf(shapes, curves)) usage.bends.push({ signal, levels: [0] });
  for (const signal of integrands) usage.bends.push({ signal, levels: [] });
  return usage;
}
