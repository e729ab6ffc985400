import { near } from "../../base/math/scalar.js";
import type { Program } from "../mdp/program.js";
import { refuseTimelessLoops } from "../solvers/loops.js";
import { StateSpace } from "../mdp/state-space.js";
import { type Watch, watched } from "../context/watch.js";
import {
  applyStops,
  type Backup,
  type Choices,
  type Codes,
  type Engine,
  STOPPED,
  type Stops,
  tieAt,
} from "./backup.js";
import { type Change, changeOf } from "./change.js";
import { addRow, meanOver } from "./row-store.js";
import type { SparseEstimate } from "./size.js";
import { buildSparse, roundingOf, type SparseMdp } from "./sparse-mdp.js";

export class SparseBackup implements Backup {
  /** For each distinct row, the discounted mean of the values last given. */
  private future = new Float64Array(0);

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

  get followShare(): number {
    return Math.min(1, (this.size * (1 + this.sparse.longestRow / 2)) / this.sweepCost);
  }

  vectors(count: number): Float64Array[] {
    return Array.from({ length: count }, () => new Float64Array(this.size));
  }

  release(): void {}

  close(): void {}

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

  best(values: Float64Array, out: Float64Array, choices?: Choices, tie = 0): Change {
    const { size, pairStart, reward, row } = this.sparse;
    const future = this.lookAhead(values);
    for (let state = 0; state < size; state++) {
      const end = pairStart[state + 1];
      let best = -Infinity;
      for (let pair = pairStart[state]; pair < end; pair++) {
        const worth = reward[pair] + future[row[pair]];
        if (worth > best) best = worth;
      }
      out[state] = best;
      if (!choices || best === -Infinity) continue;
      let pair = pairStart[state];
      while (reward[pair] + future[row[pair]] < best - tieAt(tie, best)) pair++;
      choices[state] = pair;
      out[state] = reward[pair] + future[row[pair]];
    }
    applyStops(this.stops, out, choices);
    return changeOf(values, out);
  }

  follow(choices: Choices, values: Float64Array, out: Float64Array): void {
    const { size, rows, row } = this.sparse;
    for (let state = 0; state < size; state++) {
      out[state] =
        choices[state] === STOPPED
          ? 0
          : this.discount * meanOver(rows, row[choices[state]], values);
    }
  }
}

/** Every allowed pair of a state and a decision, as a sparse row in typed arrays. */
export class SparseEngine extends SparseBackup implements Engine {
  readonly kind = "sparse";

  private constructor(
    public space: StateSpace,
    mdp: SparseMdp,
    private time: number,
    private readonly rebuild: (space: StateSpace, time: number, watch: Watch) => Promise<SparseMdp>,
  ) {
    super(mdp, space.program.stepDiscount);
  }

  static async create(
    space: StateSpace,
    time: number,
    expected: SparseEstimate,
    memory: number,
    watch: Watch,
    discount?: number,
  ): Promise<SparseEngine> {
    const build = async (own: StateSpace, at: number, by: Watch): Promise<SparseMdp> => {
      const mdp = await watched(
        buildSparse(own, at, expected, memory, discount),
        "Building rows",
        by,
      );
      refuseTimelessLoops(own, mdp);
      return mdp;
    };
    return new SparseEngine(space, await build(space, time, watch), time, build);
  }

  async setTime(time: number, watch: Watch): Promise<void> {
    if (this.space.program.plan.timed && time !== this.time)
      this.sparse = await this.rebuild(this.space, time, watch);
    this.time = time;
  }

  async reload(watch: Watch, program?: Program): Promise<void> {
    if (program) this.space = new StateSpace(program, this.space.numbering);
    this.sparse = await this.rebuild(this.space, this.time, watch);
  }

  codesOf(
    choices: Choices,
    values: Float64Array,
    tie: number,
    gains?: number | Float64Array,
  ): Codes {
    const { pairStart, row, rows, decision, divisor } = this.sparse;
    const gainOf = (pair: number): number =>
      typeof gains === "object" ? meanOver(rows, row[pair], gains) : (gains ?? 0);
    const reward = divisor
      ? this.sparse.reward.map((own, pair) => own - gainOf(pair) * divisor[pair])
      : this.sparse.reward;
    const future = this.lookAhead(values);
    return choices.map((chosen, state) => {
      if (chosen === STOPPED) return STOPPED;
      const worth = reward[chosen] + future[row[chosen]];
      let tied = false;
      for (let pair = pairStart[state]; pair < pairStart[state + 1]; pair++) {
        tied ||=
          pair !== chosen &&
          Math.abs(reward[pair] + future[row[pair]] - worth) <= tieAt(tie, worth) &&
          near(gainOf(pair), gainOf(chosen));
      }
      return 2 * decision[chosen] + Number(tied);
    });
  }

  choicesOf(codes: Codes, choices: Choices): void {
    const { pairStart, decision } = this.sparse;
    codes.forEach((code, state) => {
      choices[state] = code === STOPPED ? STOPPED : decision.indexOf(code >> 1, pairStart[state]);
    });
  }

  push(choices: Choices, mass: Float64Array, out: Float64Array): void {
    const { rows, row } = this.sparse;
    out.fill(0);
    choices.forEach((pair, state) => {
      if (pair !== STOPPED && mass[state] !== 0) addRow(rows, row[pair], mass[state], out);
    });
  }

  restricted(choices: Choices, rewards: Float64Array, stops: Stops): Backup {
    const pairStart = new Int32Array(this.size + 1);
    const live = Int32Array.from(choices.keys()).filter((state) => choices[state] !== STOPPED);
    choices.forEach(
      (pair, state) => (pairStart[state + 1] = pairStart[state] + Number(pair !== STOPPED)),
    );
    const [decision, row] = [this.sparse.decision, this.sparse.row].map((byPair) =>
      live.map((state) => byPair[choices[state]]),
    );
    const reward = Float64Array.from(live, (state) => rewards[state]);
    const { divisor: byPair } = this.sparse;
    const divisor = byPair && Float64Array.from(live, (state) => byPair[choices[state]]);
    return new SparseBackup(
      { ...this.sparse, pairStart, decision, reward, row, stops, divisor },
      this.discount,
    );
  }
}
