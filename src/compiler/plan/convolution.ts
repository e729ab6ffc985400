// Finds where many draws matter only through a few sums, as the counts that multinomials move between
// classes do. Given the draws that they share, the others fall into independent parts. Each part's
// outcomes are then listed once, and the parts are convolved, in place of listing their product.
import { RATES } from "../../runtime/cost/rates.js";
import type { Graph } from "../model/graph.js";
import {
  drawsUnder,
  isExpectation,
  isNumeric,
  type Node,
  reachable,
  readsOf,
} from "../model/node.js";
import { type Range, valueCount } from "../../base/math/range.js";
import {
  alternatives,
  isEndless,
  isIntegrated,
  likelyOutcomes,
  MOST_DISTINCT,
} from "./outcomes.js";
import type { Summation } from "./summation.js";
import { isSum, termsOf, totalOf } from "./sums.js";
import type { Target } from "./usage.js";

export interface Convolution {
  /** The shared draws, and the variables that stand for them in the parts and the rest. */
  shared: Summation;
  given: Node[];
  /** The roots of each are its terms, one for each sum. */
  parts: Summation[];
  /** The variables that stand for the sums in the rest. */
  sums: Node[];
  rest: Summation;
}

/** Below this many outcomes, a convolution's own overhead of about a microsecond is not made up. */
const WORTH_CONVOLVING = 200;

/** Whether a draw has the same few outcomes whatever is done with it. */
export function isListed(draw: Node): boolean {
  const isObserved = alternatives(draw.args[0]).some(({ op }) => op === "observed");
  return !isIntegrated(draw) && !isEndless(draw) && !isObserved;
}

function bitsOf(draws: Node[]): bigint {
  return draws.reduce((bits, { variable }) => bits | variable!.bit, 0n);
}

/** A variable that holds a value which outer loops have settled. */
export function standIn(graph: Graph, name: string, range: Range): Node {
  return graph.variable(graph.declare({ role: "auxiliary", name }), range);
}

/**
 * Splits the draws into independent parts. A draw or a term that reads several parts joins them,
 * unless they would be more than half of all. Such a draw is left for after the convolution.
 */
function partsOf(roots: Node[], draws: Node[], excluded: bigint): bigint[] {
  const nodes = reachable(roots, isExpectation);
  const terms = new Set(nodes.flatMap((node) => (isSum(node) ? node.args : [])));
  let [parts, late] = [[] as bigint[], excluded];
  for (const node of nodes) {
    const isDraw = node.op === "draw";
    if (!isDraw && (isSum(node) || !terms.has(node))) continue;
    const own = isDraw ? node.variable!.bit : 0n;
    const read = parts.filter((bits) => bits & node.reads);
    const joined = read.reduce((all, bits) => all | bits, own);
    const isTooWide =
      read.length > 1 &&
      2 * draws.filter(({ variable }) => variable!.bit & joined).length > draws.length;
    if (node.reads & late || isTooWide) late |= own;
    else if (joined) parts = [...parts.filter((bits) => !read.includes(bits)), joined];
  }
  return parts;
}

/** The sums through which the roots read the parts, or else a draw that is read as it is and is not whole. */
function sumsOver(
  roots: Node[],
  parts: bigint[],
  all: bigint,
): Map<Node, { inParts: [Node, number][]; others: [Node, number][] }> | Node {
  const inParts = parts.reduce((bits, part) => bits | part, 0n);
  const isInOne = ({ reads }: Node): boolean =>
    (reads & all) !== 0n && parts.some((part) => (reads & all & ~part) === 0n);
  const isTerm = (node: Node): boolean => isInOne(node) && isNumeric(node) && node.range.whole;
  const sums = new Map();
  const met = new Set(roots);
  for (const node of met) {
    if (!(node.reads & inParts)) continue;
    if (!isSum(node) && !isTerm(node)) {
      if (node.op === "draw" && isInOne(node)) return node;
      for (const arg of node.args) met.add(arg);
      continue;
    }
    const terms = [...termsOf(node, (inner) => !!(inner.reads & inParts) && !isTerm(inner))];
    const others = terms.filter(([term]) => !isTerm(term));
    for (const [term] of others) met.add(term);
    if (others.length < terms.length)
      sums.set(node, { inParts: terms.filter(([term]) => isTerm(term)), others });
  }
  return sums;
}

/** Plans a part, which may itself be convolved. */
type Summing = (graph: Graph, targets: Target[]) => Summation;

/** The cells of a multinomial share its size, so together they have far fewer outcomes than their product. */
function likelyOutcomesOf({ roots, outcomes }: Summation): number {
  const draws = drawsUnder(roots);
  const counts = draws.map((draw) => {
    const [{ op, args }] = draw.args;
    if (op !== "multinomial") return likelyOutcomes(draw);
    const [size, cell, left] = args;
    const place = draws.filter(({ variable }) => variable!.bit & size.reads).length + 1;
    return cell === left ? 1 : (likelyOutcomes(draw) - 2 + place) / place;
  });
  return Math.min(outcomes, Math.ceil(counts.reduce((product, count) => product * count, 1)));
}

function outcomesOf({ shared, parts, sums, rest }: Convolution): number {
  const possible = sums.reduce((count, { range }) => count * valueCount(range), 1);
  const isFedByOne = sums.map(
    (_, k) => parts.filter(({ roots }) => roots[k].reads !== 0n).length === 1,
  );
  let [distinct, work, apart] = [1, 0, 1];
  for (const part of parts) {
    const count = likelyOutcomesOf(part);
    // Outcomes that differ in a sum which is this part's alone never meet again.
    const own = part.roots.filter((_, k) => isFedByOne[k]).map(({ range }) => valueCount(range));
    apart *= Math.min(count, Math.max(1, ...own));
    work += count + (distinct * count * RATES.term) / RATES.outcome;
    distinct = Math.min(distinct * count, possible, Math.max(MOST_DISTINCT, count, apart));
  }
  return Math.ceil(shared.outcomes * (work + distinct * rest.outcomes));
}

function convolutionGiven(
  graph: Graph,
  targets: Target[],
  shared: Node[],
  summationOf: Summing,
): Convolution | undefined {
  const given = shared.map(({ name, range }) => standIn(graph, name ?? "shared", range));
  const roots = graph.substitute(
    targets.map(({ node }) => node),
    new Map(shared.map((draw, k) => [draw, given[k]])),
  );
  const draws = drawsUnder(roots);
  let excluded = bitsOf(draws.filter((draw) => !isListed(draw)));
  let parts = partsOf(roots, draws, excluded);
  let found = sumsOver(roots, parts, bitsOf(draws));
  while (!(found instanceof Map)) {
    excluded |= found.variable!.bit;
    parts = partsOf(roots, draws, excluded);
    found = sumsOver(roots, parts, bitsOf(draws));
  }
  const read = [...found].sort(([a], [b]) => a.id - b.id);
  const spansParts = (terms: [Node, number][]): boolean =>
    parts.filter((part) => part & readsOf(terms.map(([term]) => term))).length > 1;
  if (!read.some(([, { inParts }]) => spansParts(inParts))) return undefined;

  const replacements = new Map<Node, Node>();
  const sums = read.map(([, { inParts }]) => standIn(graph, "sum", totalOf(graph, inParts).range));
  const places = new Map(read.map(([node], k) => [node, k]));
  // A later draw is rewritten once, so that all who read it still share it.
  for (const node of reachable(roots, isExpectation)) {
    const k = places.get(node);
    if (k === undefined && node.op !== "draw") continue;
    const own =
      k === undefined ? node : graph.apply("add", [totalOf(graph, read[k][1].others), sums[k]]);
    replacements.set(node, graph.substitute([own], replacements)[0]);
  }
  const termsIn = (part: bigint): Target[] =>
    read.map(([, { inParts }]) => ({
      node: totalOf(
        graph,
        inParts.filter(([{ reads }]) => reads & part),
      ),
    }));
  const rewritten = graph.substitute(roots, replacements);
  return {
    shared: summationOf(
      graph,
      shared.map((node) => ({ node })),
    ),
    given,
    parts: parts.map((part) => summationOf(graph, termsIn(part))),
    sums,
    rest: summationOf(
      graph,
      targets.map((target, k) => ({ ...target, node: rewritten[k] })),
    ),
  };
}

/** The draws, such as the year's weather, that most other draws or most terms read. */
function sharedAmong(roots: Node[]): Node[] {
  const draws = drawsUnder(roots);
  const all = bitsOf(draws);
  const terms = reachable(roots, isExpectation)
    .flatMap((node) => (isSum(node) ? node.args : []))
    .filter((node) => !isSum(node) && node.reads & all);
  const isReadByMost = (draw: Node, readers: Node[]): boolean => {
    const count = readers.filter((node) => node !== draw && node.reads & draw.variable!.bit).length;
    return count > 1 && 2 * count > readers.length;
  };
  return draws.filter(
    (draw) =>
      (isReadByMost(draw, draws) || isReadByMost(draw, terms)) &&
      drawsUnder([draw]).every(isListed),
  );
}

/** The same outcomes as those of `plain`, by convolution where that is estimated to halve the work. */
export function convolved(
  graph: Graph,
  targets: Target[],
  plain: Summation,
  summationOf: Summing,
): Summation {
  const isForced = graph.convolves === "always";
  if (graph.convolves === "never" || plain.loops.length < 2) return plain;
  if (!isForced && plain.outcomes < WORTH_CONVOLVING) return plain;
  const shared = sharedAmong(plain.roots);
  let [best, least] = [plain, isForced ? Infinity : plain.outcomes / 2];
  for (const given of shared.length > 0 ? [[], shared] : [[]]) {
    const convolution = convolutionGiven(graph, targets, given, summationOf);
    const outcomes = convolution ? outcomesOf(convolution) : Infinity;
    if (!convolution || outcomes >= least) continue;
    best = { roots: plain.roots, loops: convolution.rest.loops, outcomes, convolution };
    least = outcomes;
  }
  return best;
}
