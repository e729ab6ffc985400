// How a continuous draw without a rule is used: where the model jumps or bends as the draw moves,
// and what it is like in between. math/integration.ts turns that into outcomes.
import { fail } from "../diagnostics/diagnostic.js";
import { listed, quoted } from "../diagnostics/wording.js";
import type { Graph } from "../model/graph.js";
import {
  drawsUnder,
  fixedNumber,
  isExpectation,
  isNumeric,
  type Node,
  reachable,
} from "../model/node.js";
import type { Domain } from "../values/domain.js";
import { alternatives, isIntegrated } from "./outcomes.js";

/** A value that is wanted for each outcome. With a `grid`, it is split between the grid's points. */
export interface Target {
  node: Node;
  grid?: Domain;
  /** Whether its spread within a cell of the grid matters, besides its mean there. */
  curved?: boolean;
  /** The name of the state that it goes to, if it must be a member of that state's set. */
  member?: string;
}

export interface BendPlan {
  signal: Node;
  levels: number[] | Domain | "whole";
}

export interface UsagePlan {
  bends: BendPlan[];
  degree: number;
  rough: boolean;
}

interface Found extends BendPlan {
  /** A kink costs little if it is missed; a jump costs the probability of the cell. */
  kind: "jump" | "kink" | "grid";
}

/** Steep but smooth curves are cut where they pass these heights. */
const STEEP_LEVELS = [0.002, 0.03, 0.2, 0.5, 0.8, 0.97, 0.998];
/** A later draw blurs a jump; it is traced at these quantiles of that draw. */
const BLUR = [0.001, 0.1, 0.5, 0.9, 0.999];
const PIECEWISE = ["add", "subtract", "negate", "min", "max", "abs", "if", "list", "element"];
export const STEPWISE = ["equal", "less", "atMost", "floor", "ceil", "round", "contains"];

function bendsOf(graph: Graph, node: Node): Found[] {
  const [a, b] = node.args;
  const zero = (signal: Node, kind: Found["kind"]): Found[] => [{ signal, levels: [0], kind }];
  const whole = (signal: Node): Found[] => [{ signal, levels: "whole", kind: "jump" }];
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

  /** The nodes under `roots` that move with the draw, arguments first. */
  cone(roots: Node[]): Node[] {
    const moves = (node: Node): boolean => (node.reads & this.draw.variable!.bit) !== 0n;
    return reachable(
      roots,
      (node) => !moves(node) || node === this.draw || isExpectation(node),
    ).filter(moves);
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

  for (const { node, member, curved } of targets) {
    const degree = shapes.degree(node);
    if (member && degree > 0 && directly(node)) {
      const advice =
        "Declare the state with `grid`, or give the draw a rule such as `rounded to SET`.";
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

  for (const { signal, levels, kind } of found) {
    if (!isNumeric(signal) || shapes.degree(signal) === 0) continue;
    const inner = drawsUnder([signal]).filter((other) => later.includes(other));
    if (inner.length > 0) usage.degree = Infinity;
    if (!inner.every(isIntegrated)) {
      usage.rough ||= kind === "jump" && directly(signal);
      continue;
    }
    if (inner.length > 1 && kind !== "kink") {
      const names = listed([draw, ...inner].map(({ name }) => quoted(name!)));
      const message = `${names} meet in one comparison or grid, and so many draws cannot be integrated accurately together. Give all but two a rule, such as \`quantiles 15\`.`;
      fail("needs-rule", message, draw.span);
    }
    for (const p of inner.length === 0 || kind !== "jump" ? [0.5] : BLUR) {
      const fixed = new Map<Node, Node>();
      for (const other of inner) {
        const [distribution] = graph.substitute(other.args, fixed);
        fixed.set(other, graph.apply("quantile", [distribution, graph.constant(p)]));
      }
      const [traced] = graph.substitute([signal], fixed);
      usage.rough ||= kind === "jump" && !shapes.isMonotone(traced);
      if (!usage.bends.some((bend) => bend.signal === traced && bend.levels === levels))
        usage.bends.push({ signal: traced, levels });
    }
  }
  return usage;
}
