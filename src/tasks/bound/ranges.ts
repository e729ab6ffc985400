// What an expression can be while some of its nodes keep within given intervals.
import { type Node, reachable } from "../../compiler/model/node.js";
import { EVERYTHING, type Interval, Intervals } from "../../compiler/intervals.js";

class Given extends Intervals {
  given = new Map<Node, Interval>();

  protected override computed(node: Node, box: Interval): Interval {
    if (this.given.has(node)) return this.given.get(node)!;
    // No draw is narrowed here, so a mean lies among the values of what it is the mean of.
    const found = node.op === "expected" ? this.of(node.args[0]) : super.computed(node, box);
    // What is undefined may have been taken out of a branch that guards it.
    return found.low <= found.high ? found : node.range;
  }
}

/** Every variable and draw may be all that it can. */
export function rangeFinder(root: Node): (given?: Map<Node, Interval>) => Interval {
  const intervals = new Given(reachable([root]).filter(({ value }) => value === undefined));
  return (given = new Map()) => {
    intervals.given = given;
    intervals.narrow(({ op, range }) => (op === "draw" ? EVERYTHING : range));
    return intervals.of(root);
  };
}
