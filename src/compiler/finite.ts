// Proves by intervals that next states are finite, so that `check` need not go through their tables.
// The compiler's own ranges cannot: they hold for every value of the parameters, and know no outcomes.
import type { Distribution } from "../base/math/distribution.js";
import { fold } from "./intervals/fold.js";
import { rangesWithin } from "./intervals/numeric.js";
import type { Model } from "./model/model.js";
import { isExpectation, reachable } from "./model/node.js";
import { isFiniteRange, rangeOfValue } from "../base/math/range.js";
import { isIntegrated } from "./plan/outcomes.js";

/** The grid states, by position, whose next value is finite in every state and under every decision. */
export function finiteGrids({ states, steps: [{ next }], unknowns }: Model): number[] {
  const priors = new Map(unknowns.map(({ node, prior }) => [node, prior]));
  const grids = [...states.keys()].filter((k) => states[k].grid);
  const nodes = reachable(
    grids.map((k) => next[k].node),
    isExpectation,
  );
  const plain = rangesWithin();
  const ranges = fold(
    nodes.filter(({ value }) => value === undefined),
    {
      ...plain,
      transfer(node, facts) {
        const source = priors.get(node) ?? node;
        const distribution = source.op === "draw" && source.args[0].value;
        return distribution && !isIntegrated(source)
          ? rangeOfValue((distribution as Distribution).outcomes().values)
          : plain.transfer(source, facts);
      },
    },
  );
  return grids.filter((k) => isFiniteRange(ranges.of(next[k].node)));
}
