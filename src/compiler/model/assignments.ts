// `start`, `goto` and policies, which each give several states or actions their values.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Span } from "../../base/diagnostics/source.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import type * as Tree from "../syntax/tree.js";
import { partFor } from "./elements.js";
import { type Clause, nodesOf } from "./model.js";
import { type Node, readsOf } from "./node.js";
import { existsIn, type Placed } from "./parts.js";
import type { Stage } from "./stage-scopes.js";
import { assignedElements, defined, lookUp } from "./unroll-elements.js";
import { unroll, unrollChoice } from "./unroll-expressions.js";
import { valueOfPart } from "./unroll-ranges.js";
import { EMPTY_SCOPE, type Unroller } from "./unroller.js";

/** One clause for each of the parts, from the lines of `start` or of a policy. */
export function assigned(
  unroller: Unroller,
  parts: Placed[],
  lines: Tree.Assignment[],
  owner: string,
  span: Span,
): Clause[] {
  const elements = assignedElements(unroller, lines, "a value");
  const missing = parts
    .filter(({ part }) => !elements.has(part.key))
    .map(({ part }) => quoted(part.key));
  if (missing.length > 0)
    fail("missing", `\`${owner}\` gives no value for ${listed(missing)}.`, span);
  return parts.map(({ part }) => {
    const [line, element] = elements.get(part.key)!;
    return {
      node: defined(unroller, line, element, `${owner} `, line.span),
      span: line.value.span,
    };
  });
}

/** A part may be given in terms of other parts: puts their values in its place. */
export function resolved({ graph }: Unroller, parts: Placed[], clauses: Clause[]): Clause[] {
  const variables = parts.map(({ part }) => graph.variable(part));
  const own = readsOf(variables) & ~graph.believed;
  let nodes = nodesOf(clauses);
  for (let left = Infinity; ;) {
    const pending = nodes.filter((node) => node.reads & own);
    if (pending.length === 0) return clauses.map(({ span }, k) => ({ node: nodes[k], span }));
    if (pending.length === left) {
      const k = nodes.indexOf(pending[0]);
      fail(
        "circular",
        `The value given for \`${parts[k].part.name}\` depends on a value that is not yet settled.`,
        clauses[k].span,
      );
    }
    left = pending.length;
    const settled = nodes.flatMap((node, k): [Node, Node][] =>
      node.reads & own ? [] : [[variables[k], node]],
    );
    nodes = graph.substitute(nodes, new Map(settled), true);
  }
}

/** An indexed state may take all its elements from one indexed name. */
function argumentFor(unroller: Unroller, { element }: Placed, value: Tree.Expression): Node {
  const whole =
    value.kind === "name" ? unroller.typer.symbols.names.get(value.name.text) : undefined;
  if (!whole || !("indices" in whole) || whole.indices.length === 0)
    return unroll(unroller, partFor(unroller, value, element!), EMPTY_SCOPE);
  return lookUp(
    unroller,
    whole,
    element!.indices.map(({ domain, position }) => unroller.graph.constant(domain.at(position))),
    value.span,
  );
}

/** What a `goto`, or the stage of `start`, makes of the stage or of a state that belongs to one. */
export function afterGoto(
  unroller: Unroller,
  state: Placed,
  goto: Tree.Expression,
  from?: Stage,
): Clause {
  const { graph, loaded } = unroller;
  const spans: Span[] = [];
  const valueFor = (target: Tree.Expression): Node => {
    if (target.kind === "if" || target.kind === "match")
      return unrollChoice(unroller, target, EMPTY_SCOPE, valueFor, "unmatched");
    const { name, args } = target as Tree.ExpressionOf<"call">;
    const code = loaded.stages.findIndex((stage) => stage.name === name.text);
    if (!state.symbol) return graph.constant(code);
    if (!existsIn(state, loaded.stages[code])) return graph.constant(state.part.domain.at(0));
    const given = args.find((argument) => argument.name!.text === state.symbol!.name.text)?.value;
    if (!given)
      return valueOfPart(graph, state.holds && state.owner === from ? state.holds : state.part);
    spans.push(given.span);
    return argumentFor(unroller, state, given);
  };
  return { node: valueFor(goto), span: spans.length === 1 ? spans[0] : goto.span };
}
