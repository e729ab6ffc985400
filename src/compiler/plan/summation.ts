// The loops that go through the joint outcomes of some draws.
import type { Graph } from "../model/graph.js";
import { drawsUnder, isExpectation, isNumeric, type Node, reachable } from "../model/node.js";
import { valueCount } from "../../base/math/range.js";
import { type Convolution, convolved } from "./convolution.js";
import { countUsageOf } from "./count-tails.js";
import { isEndless, isIntegrated, likelyOutcomes, MOST_DISTINCT } from "./outcomes.js";
import { type Target, usageOf, type UsagePlan } from "./usage.js";

export interface Loop {
  draw: Node;
  /** For a continuous draw without a rule, or an endless count. */
  usage?: UsagePlan;
  /** If present, all that later loops need of this one and those before: equal tuples are merged. */
  carried?: Node[];
  /** Whether that is one continuous number, whose near values are merged too. */
  condensed?: boolean;
}

export interface Summation {
  roots: Node[];
  /** Outermost first. */
  loops: Loop[];
  /** An estimate of how often the innermost bodies run. */
  outcomes: number;
  /** Present where the draws are added up part by part. The loops are then those that come after. */
  convolution?: Convolution;
}

const WORTH_MERGING = 32;
const ROUGH_OUTCOMES = 800;
const SMOOTH_OUTCOMES = 48;
const CONDENSED_OUTCOMES = 300;
const WORTH_CONDENSING = 2e4;
/** Each draw whose tails are weighed by the sum over the later ones doubles the code of that sum. */
const MOST_SUMMED_AGAIN = 2;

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
  const usages = draws.map((draw, k) => {
    const plan = isIntegrated(draw) ? usageOf : isEndless(draw) ? countUsageOf : undefined;
    return plan?.(graph, draw, draws.slice(k + 1), targets);
  });
  const counts = draws.map((draw, k) =>
    isIntegrated(draw) ? outcomesUnder(usages[k]!) : likelyOutcomes(draw),
  );
  let [drawn, paths, before] = [graph.unseen, 1, 0];
  const loops = draws.map((draw, k): Loop => {
    const usage = usages[k];
    drawn |= draw.variable!.bit;
    paths *= counts[k];
    if (paths < WORTH_MERGING || k === draws.length - 1 || paths === Infinity)
      return { draw, usage };
    if (k < lastIntegrated) {
      const whole = counts.slice(k + 1).reduce((product, count) => product * count, paths);
      const isWorth = paths > 2 * CONDENSED_OUTCOMES && whole > WORTH_CONDENSING;
      if (!isWorth || !draws.slice(k + 1).every(isIntegrated)) return { draw, usage };
      // A number made of two integrated draws meets a third in no jump, since that needs a rule.
      const carried = carriedPast(graph, roots, drawn);
      if (carried.length !== 1 || drawsUnder(carried).filter(isIntegrated).length < 2)
        return { draw, usage };
      [before, paths] = [before + paths, CONDENSED_OUTCOMES];
      return { draw, usage, carried, condensed: !carried[0].range.whole };
    }
    const carried = carriedPast(graph, roots, drawn);
    const distinct = carried.reduce((count, { range }) => count * valueCount(range), 1);
    // Independent draws that are each carried on have no outcomes in common.
    const isKeptApart = (own: Node): boolean =>
      carried.includes(own) && !graph.isRandom(own.args[0]);
    if (distinct > paths / 2 && k > 0 && draws.slice(0, k + 1).every(isKeptApart))
      return { draw, usage };
    // A count whose tail is followed can have many more outcomes than it is likely to.
    const isMany = paths > 1e4 || (usage?.results && k > 0 && carried.length === 1);
    if (!(distinct <= paths / 2 || (isMany && carried.every(({ range }) => range.whole))))
      return { draw, usage };
    [before, paths] = [before + paths, Math.min(distinct, paths / 2, MOST_DISTINCT)];
    return { draw, usage, carried };
  });
  for (const [k, { usage }] of loops.entries()) {
    const later = loops.slice(k + 1);
    const isShort = later.length <= MOST_SUMMED_AGAIN && later.every(({ carried }) => !carried);
    if (usage?.results && targets[0].averaged && later.length > 0 && isShort) usage.results = "sum";
  }
  return convolved(graph, targets, { roots, loops, outcomes: before + paths }, summationOf);
}
