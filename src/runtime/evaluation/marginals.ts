import type { StateSpace } from "../mdp/state-space.js";
import { type Summary, summaryOfShares } from "../simulation/summary.js";

/** In the long run, a number with no more members than this is also given member by member. */
const MOST_LISTED = 50;

/** Each state's own distribution; with stages, among the stages that have it. */
export function marginals(
  space: StateSpace,
  distribution: Float64Array,
  listsMembers = false,
): Record<string, Summary> {
  const { program, strides, numbering, size } = space;
  const { states, slots, definition } = program;
  const shares = states.map((slot) => new Float64Array(slots[slot].size));
  const x = program.point();
  for (let state = 0; state < size && definition.stages; state++) {
    if (!(distribution[state] > 0)) continue;
    space.assign(x, state);
    for (const slot of program.stageAt(x).states)
      shares[slot][slots[slot].domain.position(x[slot])] += distribution[state];
  }
  for (const slot of definition.stages ? [] : states) {
    for (let state = 0; state < size; state++) {
      if (distribution[state] > 0)
        shares[slot][
          Math.floor((numbering.existing?.[state] ?? state) / strides[slot]) % slots[slot].size
        ] += distribution[state];
    }
  }
  const summaries = states
    .filter((slot) => !definition.states[slot].internal)
    .flatMap((slot) => {
      const total = shares[slot].reduce((a, b) => a + b);
      const own = shares[slot].map((share) => share / total);
      return total > 0
        ? [
            [
              program.qualifiedName(slot),
              summaryOfShares(slots[slot].domain, own, listsMembers && own.length <= MOST_LISTED),
            ],
          ]
        : [];
    });
  return Object.fromEntries(summaries);
}
