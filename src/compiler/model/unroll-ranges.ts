// `within`: a state or an action that may be any number between two ends. Each also has a list of
// round numbers, which tables show and which serves wherever a finite model is needed.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { textOf } from "../../base/diagnostics/source.js";
import { type Members, roundMembers } from "../../base/math/member-set.js";
import { Domain, shortNumber, splitName } from "../../base/values/domain.js";
import { fold } from "../intervals/fold.js";
import { rangesWithin } from "../intervals/numeric.js";
import type { DeclarationOf, Expression } from "../syntax/tree.js";
import { elementsOf } from "./elements.js";
import type { Graph } from "./graph.js";
import type { Clause, Part } from "./model.js";
import { type Node, reachable, type Variable } from "./node.js";
import { unqualified } from "./stage-scopes.js";
import { clauseOf } from "./unroll-expressions.js";
import type { Scope, Unroller } from "./unroller.js";

type Ranged = DeclarationOf<"state" | "action">;

/** About how many gaps a list has, by how many continuous parts of its kind one stage has. */
const GAPS = { state: [100, 40, 12, 6, 4], action: [20, 10, 4, 2], hidden: [20, 8, 4] };

function kindOf(symbol: Ranged): keyof typeof GAPS {
  return symbol.kind === "state" && symbol.hidden ? "hidden" : symbol.kind;
}

function gapsFor(unroller: Unroller, symbol: Ranged): number {
  const { declarations, owners } = unroller.loaded;
  const owner = owners.get(symbol);
  const meets = (other: Ranged): boolean => {
    const own = owners.get(other);
    return !own || !owner || own === owner || owner.enclosing.includes(own);
  };
  const count = declarations
    .flatMap((other) => (other.kind === "state" || other.kind === "action" ? [other] : []))
    .filter((other) => other.within && kindOf(other) === kindOf(symbol) && meets(other))
    .reduce((sum, { indices }) => sum + [...elementsOf(unroller, indices)].length, 0);
  const gaps = GAPS[kindOf(symbol)];
  return gaps[Math.min(count, gaps.length) - 1];
}

function endsAsWritten({ set, name, kind }: Ranged): [Expression, Expression] {
  if (set.kind === "range" && !set.by && !set.points) return [set.low, set.high];
  const listed = `${textOf(name.span)} in ${kind === "state" && set.kind === "range" ? "grid " : ""}${textOf(set.span)}`;
  return fail(
    "bad-set",
    `Here \`within\` takes just two ends, as in \`0..100\`, and mdpc chooses the points. To choose them yourself, write \`${listed}\`.`,
    set.span,
  );
}

/** The least or the greatest that an action's end can be in any state. */
function extremeOf(
  unroller: Unroller,
  symbol: Ranged,
  { node, span }: Clause,
  side: "low" | "high",
): number {
  const nodes = reachable([node]);
  const { declarations, owners } = unroller.loaded;
  // An enclosing stage's action has been taken, and is as good as a state.
  const taken = declarations.flatMap((other) =>
    other.kind === "action" && owners.get(symbol)?.enclosing.includes(owners.get(other)!)
      ? unqualified(other.name.text)
      : [],
  );
  const isKnown = ({ role, unseen, name }: Variable): boolean =>
    role === "state" ? !unseen : taken.includes(unqualified(splitName(name).name));
  const culprit = nodes.find(
    ({ variable }) => variable && variable.bit & node.reads && !isKnown(variable),
  )?.variable;
  if (culprit)
    fail(
      "dependency",
      `The ends of an action may read only states that are seen, and this reads \`${culprit.name}\`. Declare the widest range, and narrow it with a \`require\`.`,
      span,
    );
  for (const { op, name } of nodes) if (op === "parameter") unroller.structural.add(name!);
  const varying = nodes.filter(({ value }) => value === undefined);
  const extreme = fold(varying, rangesWithin()).of(node)[side];
  if (Number.isFinite(extreme)) return extreme;
  return fail(
    "bad-set",
    `This end has no limit that holds in all states. Give it one, as in \`${side === "low" ? "max" : "min"}(${textOf(span)}, …)\`.`,
    span,
  );
}

/** `key` names the element. Only an action has `ends`, since only its ends can move. */
export function rangeOfPart(
  unroller: Unroller,
  symbol: Ranged,
  scope: Scope,
  key: string,
): Pick<Part, "domain" | "ends"> {
  const [first, last] = endsAsWritten(symbol).map((end) => clauseOf(unroller, end, scope));
  const [low, high] =
    symbol.kind === "action"
      ? [extremeOf(unroller, symbol, first, "low"), extremeOf(unroller, symbol, last, "high")]
      : [first, last].map(({ node, span }) => unroller.valueOf(node, "An end of a state", span));
  if (!Number.isFinite(high - low))
    fail("bad-set", "The ends of a state must be finite.", symbol.set.span);
  if (high < low)
    fail(
      "bad-set",
      `${shortNumber(low)}..${shortNumber(high)} is empty. Write the lower end first.`,
      symbol.set.span,
    );
  const members: Members =
    unroller.lists[key] ?? roundMembers(low, high, gapsFor(unroller, symbol));
  const domain = new Domain({ kind: "number", members });
  return symbol.kind === "action" ? { domain, ends: [first, last] } : { domain };
}

/** What formulas read for a part. An action's list spans all states, so it is held within this state's ends. */
export function valueOfPart(graph: Graph, part: Part): Node {
  const variable = graph.variable(part);
  if (!part.ends) return variable;
  const [low, high] = part.ends.map(({ node }) => node);
  const above = low.value === undefined ? graph.apply("max", [variable, low]) : variable;
  return high.value === undefined ? graph.apply("min", [above, high]) : above;
}

/** Ends that may cross allow no decision where they do. */
export function endsInOrder(graph: Graph, { ends }: Part): Clause[] {
  if (!ends) return [];
  const [low, high] = ends;
  const { range: below } = low.node;
  const { range: above } = high.node;
  if (below.defined && above.defined && below.high <= above.low) return [];
  const span = { ...low.span, end: high.span.end };
  return [{ node: graph.apply("atMost", [low.node, high.node]), span }];
}

/** All members beyond an end stand for that end, so of a list that was chosen only the nearest is allowed. */
export function withinReach({ graph, lists }: Unroller, part: Part): Clause[] {
  if (!part.ends || !lists[part.key]) return [];
  const { values } = part.domain;
  const gap = graph.constant(
    values.reduce((most, own, k) => Math.max(most, own - values[k - 1] || 0), 0),
  );
  const variable = graph.variable(part);
  return part.ends.flatMap(({ node, span }, side) => {
    const beyond = graph.apply("subtract", side === 0 ? [node, variable] : [variable, node]);
    return node.value === undefined && values.length > 1
      ? { node: graph.apply("less", [beyond, gap]), span }
      : [];
  });
}
