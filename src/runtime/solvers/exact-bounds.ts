// Bounds by state where sweeps close in slowly. Policy iteration solves the problem with every reward
// moved outwards by a little more than its rounding error. Elimination keeps each state's own digits,
// so one outward backup then stays on the inner side of the result, which proves it a bound.
import type { ProgressMonitor } from "../context/progress.js";
import { type Backup, type Choices, STOPPED } from "../engines/backup.js";
import { meanOver } from "../engines/row-store.js";
import { Chain } from "./chain.js";
import { closedClasses } from "../engines/graph.js";

const MOST_ITERATIONS = 40;
/** In rounding errors of a backup, of which the outward backup itself takes up to four. */
const MARGIN = 16;

/**
 * A new lower (-1) or upper (1) bound for the `free` states, given `bound` for the others, with a
 * policy that earns a lower one. No policy may stay among the free states for ever at no loss.
 */
export async function exactBound(
  backup: Backup,
  bound: Float64Array,
  side: 1 | -1,
  { free, first }: { free: Int32Array; first: Choices },
  backUpOutwards: (values: Float64Array, greedy: Choices) => Float64Array,
  monitor: ProgressMonitor,
): Promise<{ values: Float64Array; policy: Choices } | undefined> {
  const { discount, rounding } = backup;
  const mdp = backup.sparse!;
  const policy = new Int32Array(mdp.size).fill(STOPPED);
  for (const state of free) policy[state] = first[state];
  const greedy = backup.choices();
  const margins = new Float64Array(mdp.size);

  for (let iteration = 0; iteration < MOST_ITERATIONS && !monitor.expired; iteration++) {
    if (discount === 1 && closedClasses(mdp, policy).length > 0) return undefined;
    const chain = new Chain(mdp, policy, discount, monitor, { precision: 0 });
    const solved = (): Promise<Float64Array> =>
      chain.solve(
        bound.map((fixed, state) =>
          policy[state] < 0 ? fixed : mdp.reward[policy[state]] + side * margins[state],
        ),
      );
    const sizes = (await solved()).map(Math.abs);
    if (!chain.direct) return undefined;
    for (const state of free)
      margins[state] =
        MARGIN * rounding * (sizes[state] + meanOver(mdp.rows, mdp.row[policy[state]], sizes));
    const values = await solved();
    const backedUp = backUpOutwards(values, greedy);
    const gainAt = (state: number): number => backedUp[state] - values[state];
    // The policy's own decision gains one margin on a lower bound, and loses one on an upper.
    const improvable = free.filter(
      (state) => greedy[state] !== policy[state] && gainAt(state) > (1 - side) * margins[state],
    );
    if (improvable.length === 0)
      return free.every((state) => side * gainAt(state) <= 0)
        ? { values, policy: greedy }
        : undefined;
    for (const state of improvable) policy[state] = greedy[state];
  }
  return undefined;
}
