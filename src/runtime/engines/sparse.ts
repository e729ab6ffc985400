import { near } from "../../base/math/scalar.js";
import { sparseCost } from "../cost/engines.js";
import type { Program } from "../mdp/program.js";
import { refuseTimelessLoops } from "./loops.js";
import { StateSpace } from "../mdp/state-space.js";
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import { codeOf, STOPPED } from "../../base/values/decision-code.js";
import {
  applyStops,
  type Backup,
  type Choices,
  type Codes,
  type Engine,
  type Objective,
  type PolicyChain,
  type Stops,
  type TabularPolicy,
  tieAt,
} from "./backup.js";
import { type Change, changeOf } from "./change.js";
import { addRow, meanOver, type RowStore } from "./row-store.js";
import { buildRows } from "./rows/build.js";
import { RowSweeper } from "./rows/sweeper.js";
import type { SparseEstimate } from "./size.js";
import { ChainRows } from "./sparse-chain.js";
import { channelOf, roundingOf, type SparseMdp } from "./sparse-mdp.js";

/** In nanoseconds. A worker takes about 0.1 s to load and compile, while the main thread goes on alone. */
const WORTH_BUILDERS = 2.5e8;

export class SparseBackup implements Backup {
  /** For each distinct row, the discounted mean of the values last given. */
  protected future = new Float64Array(0);

  constructor(
    public sparse: SparseMdp,
    readonly discount: number,
  ) {}

  get size(): number {
    return this.sparse.size;
  }

  get stops(): Stops {
    return this.sparse.stops;
  }

  get rounding(): number {
    return roundingOf(this.sparse);
  }

  get sweepCost(): number {
    const { rows, row } = this.sparse;
    return rows.start[rows.count] + row.length;
  }

  get productShare(): number {
    return Math.min(1, (this.size * (1 + this.sparse.longestRow / 2)) / this.sweepCost);
  }

  vectors(count: number): Float64Array[] {
    return Array.from({ length: count }, () => new Float64Array(this.size));
  }

  release(): void {}

  choices(): Choices {
    return new Int32Array(this.size);
  }

  protected lookAhead(values: Float64Array): Float64Array {
    const { rows } = this.sparse;
    if (this.future.length !== rows.count) this.future = new Float64Array(rows.count);
    for (let row = 0; row < rows.count; row++)
      this.future[row] = this.discount * meanOver(rows, row, values);
    return this.future;
  }

  /** The kernels, where they can read these rows. */
  protected get sweeper(): RowSweeper | undefined {
    const { sweeper } = this.sparse;
    return sweeper?.suits(this.sparse) ? sweeper : undefined;
  }

  bellman(values: Float64Array, out: Float64Array, choices?: Choices, tie = 0): Change {
    const { sweeper } = this;
    if (sweeper) sweeper.bellman(this.sparse, this.discount, values, out, choices, tie);
    else this.maximise(values, out, choices, tie);
    applyStops(this.stops, out, choices);
    return changeOf(values, out);
  }

  private maximise(
    values: Float64Array,
    out: Float64Array,
    choices: Choices | undefined,
    tie: number,
  ): void {
    const { size, pairStart, reward, row } = this.sparse;
    const future = this.lookAhead(values);
    for (let state = 0; state < size; state++) {
      const end = pairStart[state + 1];
      let best = -Infinity;
      for (let pair = pairStart[state]; pair < end; pair++) {
        const qValue = reward[pair] + future[row[pair]];
        if (qValue > best) best = qValue;
      }
      out[state] = best;
      if (!choices || best === -Infinity) continue;
      let pair = pairStart[state];
      const least = best - tieAt(tie, best);
      while (reward[pair] + future[row[pair]] < least) pair++;
      choices[state] = pair;
      out[state] = reward[pair] + future[row[pair]];
    }
  }

  applyPolicy(choices: Choices, values: Float64Array, out: Float64Array): void {
    const { sweeper } = this;
    if (sweeper) return sweeper.applyPolicy(this.sparse, this.discount, choices, values, out);
    const { size, rows, row } = this.sparse;
    for (let state = 0; state < size; state++) {
      out[state] =
        choices[state] === STOPPED
          ? 0
          : this.discount * meanOver(rows, row[choices[state]], values);
    }
  }
}

/** Each of some whole numbers below `count`, once. */
function distinct(numbers: Int32Array, count: number): Int32Array {
  const isSeen = new Uint8Array(count);
  const found = new Int32Array(numbers.length);
  let length = 0;
  for (let k = 0; k < numbers.length; k++) {
    if (!isSeen[numbers[k]]) found[length++] = numbers[k];
    isSeen[numbers[k]] = 1;
  }
  return found.subarray(0, length);
}

/** A chain shares the whole model's rows, and uses few of them. */
class ChainBackup extends SparseBackup {
  private readonly used = distinct(this.sparse.row, this.sparse.rows.count);

  protected override lookAhead(values: Float64Array): Float64Array {
    const { rows } = this.sparse;
    if (this.future.length === 0) this.future = new Float64Array(rows.count);
    for (const row of this.used) this.future[row] = this.discount * meanOver(rows, row, values);
    return this.future;
  }
}

export function chainOf(whole: SparseMdp, policy: TabularPolicy, ownDiscount: number): PolicyChain {
  const chain = new ChainRows(whole, policy);
  const { mdp, choices } = chain;
  let byRow: { used: Int32Array; masses: Float64Array } | undefined;
  return {
    choices,
    sparse: mdp,
    rewards: (channel) => chain.byState(channelOf(whole, channel)),
    apply: (values, out) => new SparseBackup(mdp, ownDiscount).applyPolicy(choices, values, out),
    applyTransposed(mass, out) {
      out.fill(0);
      const { rows, row } = mdp;
      byRow ??= { used: distinct(row, rows.count), masses: new Float64Array(rows.count) };
      const { used, masses } = byRow;
      // States that share a row send their mass along it together.
      for (let state = 0; state < choices.length; state++)
        if (choices[state] !== STOPPED && mass[state] !== 0)
          masses[row[choices[state]]] += mass[state];
      for (let k = 0; k < used.length; k++) {
        if (masses[used[k]] === 0) continue;
        addRow(rows, used[k], masses[used[k]], out);
        masses[used[k]] = 0;
      }
    },
    backup: (rewards, stops, discount = ownDiscount) =>
      new ChainBackup({ ...mdp, reward: chain.byPair(rewards), stops }, discount),
  };
}

function bytesOf({ rows, row, limited = [] }: SparseMdp): number {
  return (rows as RowStore).bytes + row.length * (16 + 8 * limited.length);
}

/** Every allowed pair of a state and a decision, as a sparse row in typed arrays. */
export class SparseEngine extends SparseBackup implements Engine {
  readonly kind = "sparse";
  /** The rows of other times. */
  private readonly kept = new Map<number, SparseMdp>();

  private constructor(
    public space: StateSpace,
    mdp: SparseMdp,
    private time: number,
    /** The bytes that the rows of other times may take. */
    private readonly room: number,
    private readonly rebuild: (
      space: StateSpace,
      time: number,
      monitor: ProgressMonitor,
    ) => Promise<SparseMdp>,
  ) {
    super(mdp, space.program.stepDiscount);
  }

  static async create(
    space: StateSpace,
    time: number,
    expected: SparseEstimate,
    host: Host,
    threads: number,
    monitor: ProgressMonitor,
    discount = space.program.discount,
  ): Promise<SparseEngine> {
    const builders = sparseCost(space.program, expected).build > WORTH_BUILDERS ? threads : 1;
    const build = async (own: StateSpace, at: number, by: ProgressMonitor): Promise<SparseMdp> => {
      const mdp = await buildRows(own, { time: at, discount, expected }, host, builders, by);
      refuseTimelessLoops(own, mdp);
      // The rows of one time are swept only once.
      return own.program.plan.timed
        ? mdp
        : { ...mdp, sweeper: await RowSweeper.of(mdp, host, threads) };
    };
    // Column generation goes through the times again and again.
    const room = space.program.equations.constraints ? host.memory / 4 : 0;
    return new SparseEngine(space, await build(space, time, monitor), time, room, build);
  }

  async setTime(time: number, monitor: ProgressMonitor): Promise<void> {
    const { kept } = this;
    if (this.space.program.plan.timed && time !== this.time) {
      if ((kept.size + 1) * bytesOf(this.sparse) <= this.room) kept.set(this.time, this.sparse);
      this.sparse = kept.get(time) ?? (await this.rebuild(this.space, time, monitor));
    }
    this.time = time;
  }

  async reload(monitor: ProgressMonitor, program?: Program): Promise<void> {
    this.kept.clear();
    this.close();
    if (program) this.space = new StateSpace(program, this.space.numbering);
    this.sparse = await this.rebuild(this.space, this.time, monitor);
  }

  codesOf(
    choices: Choices,
    values: Float64Array,
    tie: number,
    gains?: number | Float64Array,
  ): Codes {
    const { pairStart, row, rows, decision, divisor } = this.sparse;
    const { sweeper } = this;
    if (sweeper && !divisor && typeof gains !== "object")
      return sweeper.codesOf(this.sparse, this.discount, choices, values, tie);
    const gainOf = (pair: number): number =>
      typeof gains === "object" ? meanOver(rows, row[pair], gains) : (gains ?? 0);
    const reward = divisor
      ? this.sparse.reward.map((own, pair) => own - gainOf(pair) * divisor[pair])
      : this.sparse.reward;
    const future = this.lookAhead(values);
    return choices.map((chosen, state) => {
      if (chosen === STOPPED) return STOPPED;
      const qValue = reward[chosen] + future[row[chosen]];
      let tied = false;
      for (let pair = pairStart[state]; pair < pairStart[state + 1]; pair++) {
        tied ||=
          pair !== chosen &&
          Math.abs(reward[pair] + future[row[pair]] - qValue) <= tieAt(tie, qValue) &&
          near(gainOf(pair), gainOf(chosen));
      }
      return codeOf(decision[chosen], tied);
    });
  }

  decisionsOf(choices: Choices): Codes {
    const { decision } = this.sparse;
    const codes = new Int32Array(choices.length);
    for (let state = 0; state < codes.length; state++)
      codes[state] = choices[state] === STOPPED ? STOPPED : codeOf(decision[choices[state]]);
    return codes;
  }

  weighted({ weights, stops, discount }: Objective): Backup {
    const reward = new Float64Array(this.sparse.row.length);
    weights.forEach((weight, channel) => {
      if (weight === 0) return;
      const own = channelOf(this.sparse, channel);
      for (let pair = 0; pair < reward.length; pair++) reward[pair] += weight * own[pair];
    });
    return new SparseBackup({ ...this.sparse, reward, stops }, discount);
  }

  chain(policy: TabularPolicy): PolicyChain {
    return chainOf(this.sparse, policy, this.discount);
  }

  scoped<Result>(work: () => Promise<Result>): Promise<Result> {
    return work();
  }

  close(): void {
    this.sparse.sweeper?.close();
  }
}
