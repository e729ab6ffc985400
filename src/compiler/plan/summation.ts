// The loops that go through the joint outcomes of some draws.
import type { Graph } from "../model/graph.js";
import { drawsUnder, isExpectation, isNumeric, type Node, reachable } from "../model/node.js";
import { valueCount } from "../model/range.js";
import { isIntegrated, likelyOutcomes } from "./outcomes.js";
import { type Target, usageOf, type UsagePlan } from "./usage.js";

export interface Loop {
  draw: Node;
  /** For a continuous draw without a rule. */
  usage?: UsagePlan;
  /** If present, all that later loops need of this one and those before: equal tuples are merged. */
  carried?: Node[];
}

export interface Summation {
  roots: Node[];
  /** Outermost first. */
  loops: Loop[];
  /** An estimate of how often the innermost bodies run. */
  outcomes: number;
}

const WORTH_MERGING = 32;
const ROUGH_OUTCOMES = 800;
const SMOOTH_OUTCOMES = 48;

/** Integrated draws go as far inside as they can, where all else that they meet is known. */
function inOrder(draws: Node[]): Node[] {
  const integrated = draws
    .filter(isIntegrated)
    .reduce((bits, { variable }) => bits | variable!.bit, 0n);
  const needed = draws
    .filter((draw) => !isIntegrated(draw))
    .reduce((bits, { reads }) => bits | reads, 0n);
  const rank = (draw: Node): number =>
    !(draw.reads & integrated) ? 0 : draw.variable!.bit & needed ? 1 : 2;
  return draws.toSorted((a, b) => rank(a) - rank(b));
}

/** The known random numbers that the unknown rest is computed from. */
function carriedPast(graph: Graph, roots: Node[], drawn: bigint): Node[] {
  const isKnown = (node: Node): boolean => (node.reads & graph.random & ~drawn) === 0n;
  const isLeaf = (node: Node): boolean =>
    !graph.isRandom(node) || isExpectation(node) || (isKnown(node) && isNumeric(node));
  return reachable(roots, isLeaf).filter((node) => graph.isRandom(node) && isLeaf(node));
}

function outcomesUnder({ bends, degree, rough }: UsagePlan): number {
  const cuts = bends.reduce(
    (sum, { levels }) =>
      sum +
      (levels === "whole" ? 20 : Math.min(40, "size" in levels ? levels.size : levels.length)),
    0,
  );
  return rough ? ROUGH_OUTCOMES : degree <= 1 ? 1 + cuts : SMOOTH_OUTCOMES + 2 * cuts;
}

export function summationOf(graph: Graph, targets: Target[]): Summation {
  const roots = targets.map(({ node }) => node);
  const draws = inOrder(drawsUnder(roots));
  const lastIntegrated = draws.findLastIndex(isIntegrated);
  let [drawn, paths, before] = [graph.unseen, 1, 0];
  const loops = draws.map((draw, k): Loop => {
    const usage = isIntegrated(draw)
      ? usageOf(graph, draw, draws.slice(k + 1), targets)
      : undefined;
    drawn |= draw.variable!.bit;
    paths *= usage ? outcomesUnder(usage) : likelyOutcomes(draw);
    if (paths < WORTH_MERGING || k < lastIntegrated || k === draws.length - 1 || paths === Infinity)
      return { draw, usage };
    const carried = carriedPast(graph, roots, drawn);
    const distinct = carried.reduce((count, { range }) => count * valueCount(range), 1);
    if (!(distinct <= paths / 2 || (paths > 1e4 && carried.every(({ range }) => range.whole))))
      return { draw, usage };
    // Counts that add up to a total take far fewer values together than their ranges suggest.
    [before, paths] = [before + paths, Math.min(distinct, paths / 2, 1e4)];
    return { draw, usage, carried };
  });
  return { roots, loops, outcomes: before + paths };
}
