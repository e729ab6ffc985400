// Which endless counts are followed past their listed outcomes; math/counts.ts does the following.
import type { Graph } from "../model/graph.js";
import { drawsUnder, type Node, reachable } from "../model/node.js";
import { leastThatMatters, PAST_JUMP, STEPWISE, staysWithin } from "./stakes.js";
import { heldWithin, resultsOf, type Target, tracedAt, type UsagePlan } from "./usage.js";

function ofMean(graph: Graph, draw: Node, later: Node[], target: Target): UsagePlan | undefined {
  const { bit } = draw.variable!;
  // Where draws are nested, the cost of looking multiplies.
  if (drawsUnder([target.node]).length > 1 && leastThatMatters([target.node], bit) === 1)
    return undefined;
  const jumps = reachable([target.node]).filter(
    ({ op, reads }) => reads & bit && STEPWISE.includes(op),
  );
  // Strides may step over a band of values, or a single one.
  const rough = jumps.length > 1 || jumps.some(({ op }) => op === "equal" || op === "contains");
  return { bends: [], degree: Infinity, rough, results: resultsOf(graph, draw, later, [target]) };
}

function ofStates(
  graph: Graph,
  draw: Node,
  later: Node[],
  targets: Target[],
): UsagePlan | undefined {
  const { bit } = draw.variable!;
  const results: Node[] = [];
  let least = 1;
  for (const { node, stakes, isReading } of targets.filter(({ node }) => node.reads & bit)) {
    if (isReading) continue;
    if (!stakes) return undefined;
    const { domain, isHeld } = stakes;
    const inner = drawsUnder([node]).filter((other) => later.includes(other));
    // A few values of the later draws cannot show that the state stays within its set.
    if (inner.length > 0 && !isHeld && !staysWithin(node, domain)) return undefined;
    least = Math.min(least, stakes.least(), Math.max(PAST_JUMP, leastThatMatters([node], bit)));
    const place = isHeld
      ? heldWithin(graph, node, domain)
      : graph.apply("position", [graph.constant(domain), node]);
    results.push(...[0.001, 0.999].map((p) => tracedAt(graph, place, inner, p)));
  }
  if (least === 1) return undefined;
  return { bends: [], degree: Infinity, rough: false, results: [...new Set(results)], least };
}

/** `later` are the draws that are summed inside this one. */
export function countUsageOf(
  graph: Graph,
  draw: Node,
  later: Node[],
  targets: Target[],
): UsagePlan | undefined {
  return targets[0].averaged
    ? ofMean(graph, draw, later, targets[0])
    : ofStates(graph, draw, later, targets);
}
