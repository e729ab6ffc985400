// A draw that several next states share, or a value that makes each of them depend on everything,
// can become a variable with a factor of its own. Given it, the others are small and independent.
// So can a post-decision value, which then stands for all that it is computed from.
import type { Distribution } from "../../base/math/distribution.js";
import type { Graph } from "../model/graph.js";
import { type Model } from "../model/model.js";
import { isExpectation, isNumeric, type Node, reachable, type Variable } from "../model/node.js";
import { valueCount } from "../../base/math/range.js";
import { Domain, splitName } from "../../base/values/domain.js";
import { alternatives, isEndless, mostOutcomes } from "./outcomes.js";
import { Slots } from "./slots.js";
import { wholeNumbers } from "./value-sets.js";

const MOST_VALUES = 256;
const MOST_CANDIDATES = 8;

export interface Auxiliary {
  /** What it stands in for. */
  node: Node;
  variable: Variable;
  /** Present where the variable says which outcome of a draw came up, rather than its value. */
  index?: Variable;
  /** The least probability to which the tails of its draws are followed; 1 if they are not. */
  least: number;
}

/** A draw whose far tail the plan without auxiliaries follows. */
export interface Tail {
  bit: bigint;
  least: number;
  /** Whether it may lead outside a state's set. It ends there, which an auxiliary cannot know. */
  mayStray: boolean;
}

/** The values of a node, if they are few and the same in every state. */
function valuesOf({ op, args, open, range }: Node, least = 1): Domain | undefined {
  const distribution =
    op === "draw" && !open && mostOutcomes(args[0]) !== undefined
      ? (args[0].value as Distribution | undefined)
      : undefined;
  const usage = { bends: [], degree: Infinity, rough: false, results: [Number], least };
  const values = distribution && [
    ...new Set(distribution.outcomes(least < 1 ? usage : undefined).values),
  ];
  if (values?.every(Number.isFinite) && values.length <= MOST_VALUES)
    return new Domain({ kind: "number", members: values });
  return range.whole && range.low < range.high && valueCount(range) <= MOST_VALUES
    ? wholeNumbers(range.low, valueCount(range))
    : undefined;
}

function auxiliaryFor(graph: Graph, node: Node, tails: Tail[]): Auxiliary | undefined {
  const name = node.name ?? "shared";
  const followed = tails.filter(({ bit }) => node.reads & bit);
  if (followed.some(({ mayStray }) => mayStray)) return undefined;
  const least = Math.min(1, ...followed.map((tail) => tail.least));
  const values = valuesOf(node, least);
  const isEndlessTail = least < 1 && node.op === "draw" && isEndless(node);
  const counts =
    node.op === "draw"
      ? alternatives(node.args[0]).map((one) => mostOutcomes(one) ?? Infinity)
      : [Infinity];
  const outcomes = Math.max(...counts);
  if (values && (values.size <= 2 * outcomes || outcomes > MOST_VALUES || isEndlessTail)) {
    return {
      node,
      least,
      variable: graph.declare({
        role: "auxiliary",
        name,
        domain: values,
        partial: !node.range.defined,
      }),
    };
  }
  if (outcomes > MOST_VALUES || isEndlessTail) return undefined;
  const variable = graph.declare({
    role: "auxiliary",
    name: `${name} outcome`,
    domain: wholeNumbers(0, outcomes),
  });
  return { node, variable, least, index: graph.declare({ role: "draw", name: `${name} outcome` }) };
}

/** `values` hold the node's at the points of the model's sets. Between grid points it takes others. */
export function postDecisionAuxiliary(graph: Graph, node: Node, values: Domain): Auxiliary {
  const variable = graph.declare({
    role: "auxiliary",
    name: node.name ?? "post-decision value",
    domain: values,
    partial: !node.range.defined,
  });
  graph.variable(variable, node.range);
  return { node, variable, least: 1 };
}

export interface Candidates {
  /** The draws that several next states share, and the most promising shared values. */
  draws: Auxiliary[];
  values: Auxiliary[];
  /** The last random values that they share, which are all that matters of the draws behind them. */
  totals: Auxiliary[];
  /** The draws again, with the elements of each name together. */
  families: Auxiliary[][];
}

export function candidatesOf(model: Model, roots: Node[], tails: Tail[]): Candidates {
  const { graph } = model;
  const users = new Map<Node, number>();
  for (const root of roots) {
    for (const node of reachable([root], isExpectation))
      users.set(node, (users.get(node) ?? 0) + 1);
  }
  const shared = [...users]
    .filter(([node, count]) => count > 1 && node.op !== "variable" && isNumeric(node))
    .map(([node]) => node);
  const slots = new Slots(model);
  const saving = (node: Node): number =>
    (slots.combinations(node.reads) * (graph.isRandom(node) ? 100 : 1)) / valueCount(node.range);
  const values = shared
    .filter((node) => node.op !== "draw" && saving(node) >= 2 && valuesOf(node))
    .sort((a, b) => saving(b) - saving(a) || b.id - a.id)
    .slice(0, MOST_CANDIDATES);
  const drawn = new Set(shared.filter((node) => graph.isRandom(node) && valuesOf(node)));
  const totals = reachable(roots, (node) => drawn.has(node) || !graph.isRandom(node)).filter(
    (node) => drawn.has(node),
  );
  const known = new Map<Node, Auxiliary | undefined>();
  const made = (nodes: Node[]): Auxiliary[] =>
    nodes.flatMap((node) => {
      if (!known.has(node)) known.set(node, auxiliaryFor(graph, node, tails));
      return known.get(node) ?? [];
    });
  const draws = shared.filter(({ op }) => op === "draw");
  const nameOf = ({ name }: Node): string => splitName(name ?? "").name;
  const families = [...new Set(draws.map(nameOf))].map((name) =>
    made(draws.filter((draw) => nameOf(draw) === name)),
  );
  return { families, draws: made(draws), values: made(values), totals: made(totals) };
}

/** The `roots` in terms of these auxiliaries, and each auxiliary in terms of those before it. */
export function rewritten(
  graph: Graph,
  roots: Node[],
  auxiliaries: Auxiliary[],
): { definitions: Node[]; next: Node[] } {
  const replacements = new Map<Node, Node>();
  const definitions = auxiliaries.map(({ node, variable, index }) => {
    const [own] = graph.substitute([index ? node.args[0] : node], replacements);
    const stand = graph.variable(variable);
    replacements.set(node, index ? graph.apply("outcomeValue", [own, stand]) : stand);
    return index ? graph.draw(index, graph.apply("outcomeIndex", [own])) : own;
  });
  return { definitions, next: graph.substitute(roots, replacements) };
}
