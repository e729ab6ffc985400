// `0..1` is only 0 and 1. That is often meant, so it takes a use that suits only a share: a curve,
// which does nothing at those two numbers, or taking that part of a continuous state.
import { textOf } from "../../base/diagnostics/source.js";
import { clausesOf, nodesOf } from "../../compiler/model/model.js";
import { type Node, reachable } from "../../compiler/model/node.js";
import { declarationsOf } from "../../compiler/model/symbols.js";
import type { Lint, Subject } from "../subject.js";

const ARITHMETIC = ["add", "subtract", "multiply", "divide", "negate"];
const CURVES = ["sqrt", "log", "log10", "power"];
const TESTS = ["equal", "position", "contains"];

export function* wholeShare({ model, flattened }: Subject): Iterable<Lint> {
  const { graph, steps, states } = model;
  const continuous = states.reduce((bits, { grid, bit }) => (grid ? bits | bit : bits), 0n);
  for (const { set, name, indices, within } of declarationsOf(flattened, "action")) {
    const isPair = !within && set.kind === "range" && /^0\s*\.\.\s*1$/.test(textOf(set.span));
    const action = model.actions.find(({ span }) => span === name.span);
    if (!isPair || !action) continue;
    const variable = graph.variable(action);
    const nodes = reachable(nodesOf(steps.flatMap(clausesOf)));
    if (nodes.some(({ op, args }) => TESTS.includes(op) && args.includes(variable))) continue;
    const scaled = new Set([variable]);
    for (const node of nodes)
      if (ARITHMETIC.includes(node.op) && node.args.some((arg) => scaled.has(arg)))
        scaled.add(node);
    const isCurved = ({ op, args }: Node): boolean =>
      CURVES.includes(op) &&
      scaled.has(args[0]) &&
      args[0].op !== "add" &&
      args[1]?.value !== 2 &&
      !(args[1]?.reads ?? 0n);
    const isShare = (node: Node): boolean => scaled.has(node) && node.reads === action.bit;
    const takesPart = ({ op, args }: Node): boolean =>
      op === "multiply" &&
      args.some((arg) => isShare(arg) && arg.range.low === 0 && arg.range.high === 1) &&
      args.some(({ reads }) => reads & continuous);
    const moves = reachable(steps.flatMap(({ next }) => nodesOf(next)));
    if (!nodes.some(isCurved) && !moves.some(takesPart)) continue;

    const from = (indices.at(-1)?.set.span ?? name.span).end;
    const at = set.span.source.text.lastIndexOf("in", set.span.start);
    const word = { ...set.span, start: at, end: at + 2 };
    yield {
      code: "whole-share",
      message: `\`${textOf(name.span)}\` is used as a share, but \`in 0..1\` allows only 0 and 1. For any number between, write \`within 0..1\`. If it is all or nothing, write \`in bool\`.`,
      span: set.span,
      fix:
        at < from
          ? undefined
          : { title: "Allow any number from 0 to 1", edits: [{ span: word, text: "within" }] },
    };
  }
}
