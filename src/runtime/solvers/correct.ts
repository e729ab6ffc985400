import type { Backup, Choices } from "../engines/backup.js";
import type { Watch } from "../watch.js";
import { Chain } from "./chain.js";
import { bicgstab, KRYLOV_VECTORS } from "./krylov.js";

const PATIENCE = 60;

/**
 * Solves x = residual + discount × P x for a policy, and adds x to `values`. With the policy's
 * Bellman residual, that is one step of policy iteration. `upToConstant` leaves out the part of x
 * that is the same everywhere, which is slow to find and, without a discount, infinite.
 * Overwrites `residual`. Says whether it succeeded; if not, `values` are as they were.
 */
export async function correct(
  backup: Backup,
  choices: Choices,
  values: Float64Array,
  residual: Float64Array,
  { upToConstant, precision, watch }: { upToConstant: boolean; precision: number; watch: Watch },
): Promise<boolean> {
  const { size, sparse, discount } = backup;
  const add = (correction: Float64Array): void =>
    correction.forEach((change, state) => (values[state] += change));
  const meanOf = (vector: Float64Array): number =>
    upToConstant ? vector.reduce((a, b) => a + b) / size : 0;
  const shift = meanOf(residual);
  for (let state = 0; state < size; state++) residual[state] -= shift;
  if (sparse && discount < 1) {
    add(await new Chain(sparse, choices, discount, watch, precision).solve(residual));
    return true;
  }
  const work = backup.vectors(KRYLOV_VECTORS);
  if (!work) return false;
  const apply = (x: Float64Array, out: Float64Array): void => {
    backup.follow(choices, x, out);
    const mean = discount * meanOf(x);
    for (let state = 0; state < size; state++) out[state] = x[state] - out[state] + mean;
  };
  const succeeded = await bicgstab({ apply, precision, patience: PATIENCE, watch }, residual, work);
  if (succeeded) add(work[0]);
  backup.release(work);
  return succeeded;
}
