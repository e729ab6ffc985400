import { Domain } from "../../base/values/domain.js";
import type { StateSpace } from "../mdp/state-space.js";
import { type Summary, summaryOfShares } from "../simulation/summary.js";

/** In the long run, a number with no more members than this is also given member by member. */
const MOST_LISTED = 50;
/** Up to this many members each have a share, whether or not a state has them. */
const MOST_KEPT = 1e5;

/** A set may be far larger than the states that can be reached, and then only the members that they have count. */
function membersIn(space: StateSpace, slot: number): Domain {
  const { domain } = space.program.slots[slot];
  if (domain.size <= Math.max(space.size, MOST_KEPT)) return domain;
  const x = space.program.point();
  const members = new Set<number>();
  for (let state = 0; state < space.size; state++) {
    space.assign(x, state);
    members.add(x[slot]);
  }
  return new Domain({ kind: "number", members: [...members] });
}

/** Sums out the fastest state of a product space, and adds to its shares. */
function summedOut(joint: Float64Array, shares: Float64Array): Float64Array {
  const rest = new Float64Array(joint.length / shares.length);
  for (let k = 0, at = 0; k < rest.length; k++) {
    let sum = 0;
    for (let position = 0; position < shares.length; position++, at++) {
      sum += joint[at];
      shares[position] += joint[at];
    }
    rest[k] = sum;
  }
  return rest;
}

function addByBlock(
  { blocks, program }: StateSpace,
  distribution: Float64Array,
  shares: Float64Array[],
): void {
  blocks.forEach(({ order, states }, block) => {
    const [total] = order.reduceRight(
      (joint, slot) => summedOut(joint, shares[slot]),
      distribution.subarray(...states),
    );
    if (program.definition.stages) shares[0][block] += total;
  });
}

/** Each state's own distribution; with stages, among the stages that have it. */
export function marginals(
  space: StateSpace,
  distribution: Float64Array,
  listsMembers = false,
): Record<string, Summary> {
  const { program, numbering, size } = space;
  const { states, definition } = program;
  const x = program.point();
  const domains = states.map((slot) => membersIn(space, slot));
  const shares = domains.map(({ size }) => new Float64Array(size));
  if (!numbering.existing) addByBlock(space, distribution, shares);
  for (let state = 0; state < size && numbering.existing; state++) {
    if (!(distribution[state] > 0)) continue;
    space.assign(x, state);
    for (const slot of program.stageAt(x).states)
      shares[slot][domains[slot].position(x[slot])] += distribution[state];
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
              summaryOfShares(domains[slot], own, listsMembers && own.length <= MOST_LISTED),
            ],
          ]
        : [];
    });
  return Object.fromEntries(summaries);
}
