// Where counts add up, holding the last of them fixed would leave a map with a single line of cells.
import type { Shown, Slice } from "../tables/policy-slice.js";

const MOST_STATES = 3e5;

/** Takes away the held states that `states where` fixes, given the others. */
export function withoutImplied(shown: Shown, slice: Slice): [Shown, Slice] {
  const { program, space } = shown;
  if (!space.numbering.existing || space.size > MOST_STATES) return [shown, slice];
  const x = slice.anchor.slice();
  /** Undefined if two states agree in these slots. */
  const statesBy = (slots: number[]): Map<number, number> | undefined => {
    const found = new Map<number, number>();
    for (let state = 0; state < space.size; state++) {
      space.assign(x, state);
      if (program.stageAt(x) !== program.stageAt(slice.anchor)) continue;
      const key = program.combinationAt(x, slots);
      if (found.has(key)) return undefined;
      found.set(key, state);
    }
    return found;
  };
  let { states } = slice;
  let lookup: Map<number, number> | undefined;
  for (const slot of slice.states.filter((own) => !slice.axes.includes(own))) {
    const fewer = states.filter((own) => own !== slot);
    const found = statesBy(fewer);
    if (found) [states, lookup] = [fewer, found];
  }
  if (!lookup) return [shown, slice];
  const entryAt: Shown["entryAt"] = (point, weights) => {
    const state = lookup.get(program.combinationAt(point, states));
    if (state === undefined) return undefined;
    x.set(point);
    space.assign(x, state);
    return shown.entryAt(x, weights);
  };
  return [
    { ...shown, entryAt },
    { ...slice, states },
  ];
}
