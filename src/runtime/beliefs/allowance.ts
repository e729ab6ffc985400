// How much work a step gets beside the search: more while it narrows the gap faster than all else does.
import type { Meter } from "./shelf.js";

const SHARES = { first: 0.5, least: 0.05, most: 2, change: 1.6 };
/** At first, a step that takes fewer nanoseconds than this is always taken, and a round counts for no less. */
const FREE = { work: 3e6, until: 2e8 };

export class Allowance {
  /** Of the search's work. */
  private share = SHARES.first;
  /** The search's work since the step was last taken, and what the step took then. */
  private searched = 0;
  private cost = 0;
  private last?: { work: number; gap: number };

  constructor(
    private readonly meter: Meter,
    private readonly gapNow: () => number,
  ) {}

  /**
   * Takes the step once the search has done enough to pay for what it took last, or for its `estimate`.
   * One that can stop early may ask when to.
   */
  async spend(
    searched: number,
    step: (isSpent: () => boolean) => Promise<void>,
    estimate = (): number => 0,
  ): Promise<void> {
    const { meter, last } = this;
    const free = meter.work < FREE.until ? FREE.work : 0;
    this.searched += Math.max(searched, free);
    const allowed = this.share * this.searched;
    if (this.cost > free + allowed || estimate() > free + allowed) return;
    const before = { gap: this.gapNow(), work: meter.work };
    let isElastic = false;
    await step(
      () =>
        (isElastic ||=
          meter.work - before.work > Math.min(allowed, this.share * searched + this.cost)),
    );
    const after = { gap: this.gapNow(), work: meter.work };
    const spent = after.work - before.work;
    this.cost = isElastic ? Math.max(0, spent - allowed) : spent;
    this.searched = 0;
    this.last = after;
    if (!last) return;
    const pays =
      (before.gap - after.gap) / spent > (last.gap - before.gap) / (before.work - last.work);
    const share = pays ? this.share * SHARES.change : this.share / SHARES.change;
    this.share = Math.min(SHARES.most, Math.max(SHARES.least, share));
  }
}
