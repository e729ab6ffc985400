// The text of `ConcaveEquations`.
import { type Node, reachable } from "../model/node.js";
import type { Concave } from "../plan/concave.js";
import { Block } from "./block.js";
import { formulaText } from "./functions.js";
import { bodyText } from "./loops.js";
import type { Writer } from "./writer.js";

export function concaveText(writer: Writer, concave: Concave): string {
  const { action, last, shift, before, after, shape } = concave;
  const blockWith = (
    roots: Node[],
    known: (node: Node) => string | undefined,
    named?: Node[],
  ): Block => {
    const outside = (node: Node): string | undefined =>
      known(node) ?? writer.inFunction.outside(node);
    const block = new Block({ ...writer.inFunction, outside }, roots, named);
    block.declareReady();
    return block;
  };
  const isFixed = (node: Node): boolean => (node.reads & action.reads) === 0n;
  const parts = reachable([before], isFixed).filter(
    (node) => isFixed(node) && node.value === undefined,
  );
  const [value, upper] = [writer.nameOf(action), writer.nameOf(last)];
  const outer = blockWith(parts, () => undefined, parts);
  const inner = blockWith([before], (node) => (node === action ? value : outer.known(node)));
  const test = blockWith([shape], (node) => (node === last ? upper : undefined));
  const along = `(${value}) => ${bodyText(inner, inner.textOf(before))}`;
  return `{
shift: ${formulaText(writer, shift)},
before: (x) => ${bodyText(outer, along)},
after: ${formulaText(writer, after)},
shape: (x, ${upper}) => ${bodyText(test, test.textOf(shape))},
}`;
}
