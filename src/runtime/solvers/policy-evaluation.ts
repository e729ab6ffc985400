import { addScaled, sumOf } from "../../base/math/vector.js";
import type { Choices } from "../engines/backup.js";
import { Chain } from "./chain.js";
import { bicgstab, KRYLOV_VECTORS } from "./krylov.js";
import type { Task } from "./solved.js";

/** Iterations without progress: at first, their growth after a failure, and the work they may take. */
const PATIENCE = { first: 60, growth: 4, work: 1e9 };

/**
 * Relative values are found as those under a discount this far below 1. That leaves about this share
 * of the residual for each step that the chain takes to mix, and costs half of the digits.
 */
const VANISHING = 1e-8;

/** Takes steps of policy iteration, and learns from those that fail how long to keep at one. */
export class PolicyEvaluator {
  /** The products with the policy's matrix that the last evaluation took. */
  products = 0;
  /** The constant part of the last residual, which a step of the policy still adds to the values. */
  leftOut = 0;
  patience = PATIENCE.first;
  private chain?: Chain;

  constructor(private readonly task: Task) {}

  /** The entries that iterating went through in the last evaluation on rows. */
  get work(): number {
    return this.chain?.work ?? 0;
  }

  /**
   * Solves x = residual + discount × P x for a policy, and adds x to `values`. With the policy's
   * Bellman residual, that is one step of policy iteration. `upToConstant` leaves out the part of x
   * that is the same everywhere, which is slow to find and, without a discount, infinite.
   * Overwrites `residual`. Says whether it succeeded; if not, `values` are as they were.
   */
  async evaluate(
    choices: Choices,
    values: Float64Array,
    residual: Float64Array,
    { upToConstant, precision }: { upToConstant: boolean; precision: number },
  ): Promise<boolean> {
    const { patience } = this;
    const { backup, monitor, algorithms } = this.task;
    const { size, sparse, discount } = backup;
    const meanOf = (vector: Float64Array): number => (upToConstant ? sumOf(vector) / size : 0);
    this.leftOut = meanOf(residual);
    shift(residual, -this.leftOut);
    this.products = 0;
    if ((sparse || backup.rowsUnder) && (discount < 1 || upToConstant)) {
      const [rows, taken] = sparse ? [sparse, choices] : backup.rowsUnder!(choices);
      const options = { precision, similar: this.chain };
      this.chain = new Chain(
        rows,
        taken,
        discount < 1 ? discount : 1 - VANISHING,
        monitor,
        options,
      );
      await this.chain.solve(residual);
      for (const algorithm of this.chain.algorithms) algorithms?.add(algorithm);
      if (discount === 1) shift(residual, -meanOf(residual));
      addScaled(values, 1, residual);
      return true;
    }
    const work = backup.vectors(KRYLOV_VECTORS);
    if (!work) return false;
    const apply = (x: Float64Array, out: Float64Array): void => {
      this.products++;
      backup.applyPolicy(choices, x, out);
      const mean = discount * meanOf(x);
      for (let state = 0; state < size; state++) out[state] = x[state] - out[state] + mean;
    };
    const succeeded = await bicgstab({ apply, precision, patience, monitor }, residual, work);
    if (succeeded) addScaled(values, 1, work[0]);
    else this.growPatience();
    backup.release(work);
    return succeeded;
  }

  /** On a long chain nothing improves until the iterations have crossed it. */
  private growPatience(): void {
    const { size, sweepCost, productShare } = this.task.backup;
    const affordable = PATIENCE.work / (size + sweepCost * productShare);
    const longer = Math.min(this.patience * PATIENCE.growth, 4 * size, affordable);
    this.patience = Math.max(this.patience, longer);
  }
}

function shift(vector: Float64Array, amount: number): void {
  for (let k = 0; k < vector.length; k++) vector[k] += amount;
}
