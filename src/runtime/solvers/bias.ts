// Bias optimality without explicit rows. Policies with the same gain can differ in what they collect
// on the way, and a greedy one may wait for ever to take a one-off reward. Policy iteration mends
// that with three terms of each policy's Laurent series: the gain g, the bias h, and the next term w,
// which favours the sooner reward (Puterman 1994, 10.3). One backup of M g + h + ε w ranks by all three.
import { CLOSENESS } from "../../base/math/scalar.js";
import type { Choices } from "../engines/backup.js";
import { changeOf } from "../engines/change.js";
import { PolicyEvaluator } from "./policy-evaluation.js";
import { closedClasses, endComponents } from "../engines/graph.js";
import { advantages } from "./improve.js";
import { DAMPING } from "./step-control.js";
import { HUGE, Reach, type StateSet } from "./reach.js";
import { largestSize, type Solved, type Task } from "./solved.js";

/** Relative values are less certain than the gain, so a decision this many widths behind may tie. */
const NEARLY_BEST = 100;
/** States tried as one that every state can reach. Running out costs only time. */
const ROOTS = 12;
const GOLDEN = (Math.sqrt(5) - 1) / 2;
const MOST_ITERATIONS = 200;
/** Each lies two or three digits above the last, so that no term is lost in another's error. */
const PRECISION = 1e-13;
const NOISE = 1e-11;
const NEXT_TERM = 1e-6;

/**
 * Whether the best decisions could keep the process in either of two separate sets of states. If
 * they all lead back to one state, the relative values are unique and no reward can wait for ever.
 */
export async function mayPostpone({ backup, monitor }: Task, solved: Solved): Promise<boolean> {
  const { sparse, size } = backup;
  const { basis, choices, values, below, above } = solved;
  const margin = NEARLY_BEST * (below + above);
  if (sparse) {
    const classes = closedClasses(sparse, choices);
    const hasChoice = sparse.row.length + sparse.stops.states.length > size;
    if (classes.length !== 1 || !hasChoice) return classes.length > 1;
    const advantage = advantages(
      sparse,
      basis,
      (pair, state) => sparse.reward[pair] - gainAt(solved, state),
    );
    const root = classes[0][classes[0].length >> 1];
    const avoidsRoot = (pair: number, state: number): boolean =>
      state !== root && advantage[pair] >= -margin;
    return endComponents(sparse, avoidsRoot).inside.includes(1);
  }
  if (backup.isSurelyUnichain?.()) return false;
  // The engine may have no room for more vectors, so the solution's own two are borrowed.
  const [relative, backedUp] = [basis.slice(), values.slice()];
  const reach = new Reach(backup, monitor, basis, values);
  const isForced = (avoiding: number, state: number): boolean =>
    avoiding < backedUp[state] - margin;
  try {
    // Some best policy avoids the earlier roots from what is left, so that holds a recurrent state.
    const reaching = new Uint8Array(size);
    const addRoot = (root: number): Promise<StateSet> => {
      reaching[root] = 1;
      return reach.grow(reaching, -HUGE, isForced, { outside: relative });
    };
    for (let tried = 1; tried <= ROOTS; tried++) {
      const later = reaching.indexOf(0, Math.floor(size * ((tried * GOLDEN) % 1)));
      const likely = tried === 1 ? backup.lateState?.(choices) : undefined;
      const root = likely ?? (later < 0 ? reaching.indexOf(0) : later);
      if ((await addRoot(root)).includes(0)) continue;
      if (tried === 1) return false;
      reaching.fill(0);
      return (await addRoot(root)).includes(0);
    }
    return true;
  } finally {
    basis.set(relative);
    values.set(backedUp);
  }
}

/** The linear algebra of a policy's long run, however many closed classes it has. */
class LongRunAlgebra {
  hasFailed = false;
  private readonly evaluator: PolicyEvaluator;

  constructor(
    private readonly task: Task,
    private readonly x: Float64Array,
    private readonly out: Float64Array,
  ) {
    this.evaluator = new PolicyEvaluator(task);
  }

  next(policy: Choices, values: Float64Array): Float64Array {
    this.x.set(values);
    this.task.backup.applyPolicy(policy, this.x, this.out);
    return this.out.slice();
  }

  /** What a policy collects in one backup. */
  rewards(policy: Choices): Float64Array {
    this.task.backup.under!(policy).bellman(this.x.fill(0), this.out);
    return this.out.slice();
  }

  /** The Bellman backup, whose decisions go into `greedy`. */
  backUp(values: Float64Array, greedy: Choices, tie: number): Float64Array {
    this.x.set(values);
    this.task.backup.bellman(this.x, this.out, greedy, tie);
    return this.out.slice();
  }

  /**
   * The expected sum for ever of `excess`, whose long-run mean is 0 but for rounding of `scale`.
   * Krylov steps and sweeps from 0 both add only vectors of that kind, so the sum's mean is 0 too.
   */
  async deviation(policy: Choices, excess: Float64Array, scale: number): Promise<Float64Array> {
    const { backup, monitor } = this.task;
    const sum = new Float64Array(excess.length);
    const size = largestSize(excess);
    if (size <= PRECISION * scale) return sum;
    const options = { upToConstant: false, precision: (PRECISION * scale) / size };
    // The evaluator grows more patient after each failure, up to what a long chain needs.
    for (let patience = 0; patience < this.evaluator.patience;) {
      patience = this.evaluator.patience;
      this.out.set(excess);
      if (await this.evaluator.evaluate(policy, sum, this.out, options)) break;
    }
    // A sum that dwarfs the number of steps to be taken is a Krylov step along a constant.
    if (largestSize(sum) * NOISE > size) sum.fill(0);
    for (let sweep = 0, before = Infinity; !(await monitor.stopped()); sweep++) {
      const residual = this.next(policy, sum).map((mean, k) => excess[k] + mean - sum[k]);
      const worst = largestSize(residual);
      if (worst <= (PRECISION + backup.rounding) * (scale + largestSize(sum))) return sum;
      if (sweep % (1000 + 2 * backup.size) === 0) {
        if (!(worst < before / 2)) {
          this.hasFailed ||= !(worst <= NOISE * (scale + largestSize(sum)));
          return sum;
        }
        before = worst;
      }
      residual.forEach((step, state) => (sum[state] += DAMPING * step));
    }
    this.hasFailed = true;
    return sum;
  }

  /** `values` less their long-run mean from each state. */
  centred(policy: Choices, values: Float64Array): Promise<Float64Array> {
    const fall = this.next(policy, values).map((mean, state) => values[state] - mean);
    return this.deviation(policy, fall, largestSize(values));
  }
}

async function laurentTerms(
  algebra: LongRunAlgebra,
  policy: Choices,
  rewards: Float64Array,
): Promise<{ gains: Float64Array; bias: Float64Array; delay: Float64Array; scale: number }> {
  const excess = await algebra.centred(policy, rewards);
  const gains = rewards.map((reward, state) => reward - excess[state]);
  const bias = await algebra.deviation(policy, excess, largestSize(rewards));
  const scale = largestSize(bias) + largestSize(rewards);
  const delay = await algebra.deviation(policy, bias, scale);
  return { gains, bias, delay, scale };
}

/** Keeps the gains and their bounds. Ends unconverged if it cannot rank the policies that earn them. */
export async function optimiseBias(task: Task, solved: Solved): Promise<Solved> {
  const { backup, monitor } = task;
  const spare = backup.vectors(2);
  if (!spare) return { ...solved, converged: false };
  const algebra = new LongRunAlgebra(task, spare[0], spare[1]);
  try {
    const [policy, greedy] = [backup.choices(), backup.choices()];
    algebra.backUp(solved.basis, policy, solved.tie);
    let gainWeight = typeof solved.gains === "number" ? 0 : solved.sweeps;
    for (let iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
      const rewards = algebra.rewards(policy);
      const { gains, bias, delay, scale } = await laurentTerms(algebra, policy, rewards);
      if (algebra.hasFailed || (await monitor.stopped({ task: "Improving the policy" }))) break;
      // A policy that collects nothing has a scale of 0.
      const epsilon = scale && (NEXT_TERM * scale) / Math.max(scale, largestSize(delay) / 100);
      const ranking = bias.map((own, k) => gainWeight * gains[k] + own - epsilon * delay[k]);
      const noise = NOISE * (scale + largestSize(ranking));
      const held = algebra.next(policy, ranking);
      const best = algebra.backUp(ranking, greedy, 0);
      const improving = Array.from(best.keys()).filter(
        (state) => best[state] > rewards[state] + held[state] + noise,
      );
      if (improving.length === 0) {
        const earns = (gain: number, state: number): boolean =>
          gain + NOISE * scale >= gainAt(solved, state) - solved.below;
        if (!gains.every(earns)) break;
        const tie = CLOSENESS * scale;
        await preferFirstOfTies(algebra, policy, greedy, { gains, bias, gainWeight, tie });
        return { ...solved, values: bias, basis: bias, choices: policy, greedy, tie };
      }
      const nextGains = algebra.next(greedy, gains);
      if (gainWeight > 0 && improving.some((k) => nextGains[k] < gains[k] - CLOSENESS * scale)) {
        gainWeight *= 8;
        continue;
      }
      for (const state of improving) policy[state] = greedy[state];
    }
    return { ...solved, converged: false };
  } finally {
    backup.release(spare);
  }
}

function gainAt({ gains }: Solved, state: number): number {
  return typeof gains === "number" ? gains : gains![state];
}

/** Takes the first of the decisions that tie, in the states from which that gives up nothing. */
async function preferFirstOfTies(
  algebra: LongRunAlgebra,
  policy: Choices,
  greedy: Choices,
  terms: { gains: Float64Array; bias: Float64Array; gainWeight: number; tie: number },
): Promise<void> {
  const { gains, bias, gainWeight, tie } = terms;
  const ranking = bias.map((own, state) => gainWeight * gains[state] + own);
  const backedUp = algebra.backUp(ranking, greedy, tie);
  const { low, high } = changeOf(
    gains,
    backedUp.map((value, state) => value - ranking[state]),
  );
  const collected = await algebra.centred(greedy, bias);
  if (algebra.hasFailed || high - low > 4 * tie) return;
  bias.forEach((due, state) => {
    if (collected[state] >= due - tie) policy[state] = greedy[state];
  });
}
