// Whether the counts are still too many, from a sample of the tallies. Listing the placements of all of
// them would take many seconds to show the same.
import { Streams } from "../context/random.js";
import { sparseBytes } from "../engines/choose.js";
import { LONGEST_SHARED_ROW } from "../engines/size.js";
import { Fault } from "../mdp/fault.js";
import type { Parts } from "./parts.js";
import { place, Placements } from "./placements.js";

/** Fewer tallies than this are listed about as quickly as they are sampled. */
const FEW_TALLIES = 2e4;
const SAMPLED_TALLIES = 100;
/** No more rows are tried once they have had this many entries in all. */
const SAMPLED_ENTRIES = 2e5;
/** How far a sample must be over a limit to be believed. */
const MARGIN = 1.5;

/** `budget` is the most placements that may be listed. */
export function isHopeless(parts: Parts, budget: number, memory: number): boolean {
  const { program, groups, sharedStates, sharedActions } = parts;
  const tallies = groups.reduce((count, { tallies }) => count * tallies.size, 1);
  if (tallies < FEW_TALLIES) return false;
  const uniform = new Streams(1).stream(0);
  const below = (count: number): number => Math.floor(uniform() * count);
  const shared = [...sharedStates, ...sharedActions];
  const lister = new Placements(parts);
  const x = program.point();
  let [placements, tried, entries] = [0, 0, 0];
  for (let k = 0; k < SAMPLED_TALLIES; k++) {
    const tallied = groups.map(({ tallies }) => below(tallies.size));
    const own = lister.at(tallied, budget);
    if (!own) return true;
    placements += (own.length * tallies) / SAMPLED_TALLIES;
    if (placements > MARGIN * budget) return true;
    if (own.length === 0 || entries > SAMPLED_ENTRIES) continue;
    tried++;
    program.assign(x, shared, below(program.combinations(shared)));
    parts.represent(x, tallied);
    place(parts, x, parts.all, own[below(own.length)]);
    if (program.stopAt(x) !== -1 || program.equations.allows(x) !== 1) continue;
    try {
      let length = 0;
      parts.forEachOutcome(x, "step", () => length++);
      // Branches may lead to the same states, and short rows may be shared, so neither counts in full.
      length /= program.plan.alike!.branches;
      if (length > LONGEST_SHARED_ROW) entries += length;
    } catch (thrown) {
      // Building the rows finds it again, in the first state that has it.
      if (!(thrown instanceof Fault)) throw thrown;
    }
  }
  const states = tallies * program.combinations(sharedStates);
  const pairs = placements * program.combinations(shared);
  const outlook = { states, pairs: 0, entries: (pairs * entries) / Math.max(1, tried) };
  return sparseBytes(outlook) > MARGIN * memory;
}
