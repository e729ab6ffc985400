import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Span } from "../../base/diagnostics/source.js";
import { MAX_TREE_DEPTH } from "./limits.js";

/** Refuses a tree that a recursive pass could not walk. `depth` is that of `root` itself. */
export function checkTreeDepth(root: { span: Span }, depth: number): void {
  if (root.span.end - root.span.start <= MAX_TREE_DEPTH) return;
  const pending: [node: object, depth: number][] = [[root, depth]];
  while (pending.length > 0) {
    const [node, level] = pending.pop()!;
    if (level > MAX_TREE_DEPTH) {
      const message =
        `This expression is too long: it chains more than ${MAX_TREE_DEPTH} operations. Write a ` +
        "long sum as `sum(... for ...)`, and a long run of `else if` as a `match`.";
      fail("limit", message, root.span);
    }
    for (const child of Object.values(node)) {
      if (typeof child !== "object" || "source" in child) continue;
      pending.push([child, "kind" in child ? level + 1 : level]);
    }
  }
}
