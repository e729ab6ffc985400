// What an expression can be while some of its nodes keep within given ranges.
import { fold } from "../../compiler/intervals/fold.js";
import { isEmpty, type Ranges, rangesWithin } from "../../compiler/intervals/numeric.js";
import { type Node, reachable } from "../../compiler/model/node.js";
import type { Range } from "../../base/math/range.js";

/** Every variable and draw may be all that it can. */
export function rangeFinder(root: Node): (given?: Map<Node, Range>) => Range {
  const varying = reachable([root]).filter(({ value }) => value === undefined);
  const plain = rangesWithin();
  const computed = (node: Node, ranges: Ranges): Range => {
    // No draw is narrowed here, so a mean lies among the values of what it is the mean of.
    const found =
      node.op === "expected"
        ? { ...ranges.of(node.args[0]), whole: false }
        : plain.transfer(node, ranges);
    // What is undefined may have been taken out of a branch that guards it.
    return isEmpty(found) ? node.range : found;
  };
  return (given) =>
    fold(varying, {
      ...plain,
      transfer: (node, ranges) => given?.get(node) ?? computed(node, ranges),
    }).of(root);
}
