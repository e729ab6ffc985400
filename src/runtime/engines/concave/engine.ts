import { codeOf, decisionIn, STOPPED } from "../../../base/values/decision-code.js";
import { type ProgressMonitor, monitored } from "../../context/progress.js";
import { RATES } from "../../cost/rates.js";
import type { Program } from "../../mdp/program.js";
import { StateSpace } from "../../mdp/state-space.js";
import {
  applyStops,
  type Backup,
  type Choices,
  type Codes,
  type Engine,
  type PolicyChain,
  type Stops,
  type TabularPolicy,
  tieAt,
} from "../backup.js";
import { type Change, changeOf } from "../change.js";
import type { Transitions } from "../graph.js";
import { meanOver } from "../row-store.js";
import { chainOf, SparseBackup } from "../sparse.js";
import type { SparseMdp } from "../sparse-mdp.js";
import { buildConcave, type ConcaveMdp } from "./build.js";
import type { Piece } from "./pieces.js";
import { Search, SLACK } from "./search.js";

/** Searches one action's values by branch and bound, and stores nothing for a state and a decision. Its choices are codes. */
export class ConcaveEngine implements Engine {
  readonly kind = "sparse";
  readonly size: number;
  private mdp!: ConcaveMdp;
  private search!: Search;
  private future!: Float64Array;
  /** By state, the position that its last search found, from which the next one starts. */
  private readonly found: Int32Array;

  private constructor(
    public space: StateSpace,
    private time: number,
    private readonly memory: number,
    readonly discount: number,
  ) {
    this.size = space.size;
    this.found = new Int32Array(space.size);
  }

  static async create(
    space: StateSpace,
    time: number,
    memory: number,
    monitor: ProgressMonitor,
    discount = space.program.discount,
  ): Promise<ConcaveEngine> {
    const engine = new ConcaveEngine(space, time, memory, discount);
    await engine.reload(monitor);
    return engine;
  }

  async reload(monitor: ProgressMonitor, program?: Program): Promise<void> {
    if (program) this.space = new StateSpace(program, this.space.numbering);
    const { space, time, memory } = this;
    this.mdp = await monitored(buildConcave(space, time, memory), "Building rows", monitor);
    if (this.search) return;
    const { places, values } = this.mdp.cutter;
    const { length } = space.program.plan.concave!;
    const coordinates = new Float64Array(places);
    for (let place = 0; place < places; place++)
      coordinates[place] = length > values.length ? place % length : values[place % length];
    this.search = new Search(values, coordinates);
    this.future = new Float64Array(places);
  }

  async setTime(time: number, monitor: ProgressMonitor): Promise<void> {
    const isStale = this.space.program.plan.timed && time !== this.time;
    this.time = time;
    if (isStale) await this.reload(monitor);
  }

  get stops(): Stops {
    return this.mdp.stops;
  }

  get rounding(): number {
    return (this.mdp.rows.longest + 4 + 2 * SLACK) * Number.EPSILON;
  }

  /** In entries of sparse rows that take as long. */
  get sweepCost(): number {
    return (
      this.mdp.rows.entryCount + (this.mdp.pieces.length * RATES.searchedPiece) / RATES.sweptEntry
    );
  }

  get productShare(): number {
    const { rows } = this.mdp;
    return Math.min(1, (this.size * (1 + rows.entryCount / rows.count)) / this.sweepCost) || 1;
  }

  vectors(count: number): Float64Array[] {
    return Array.from({ length: count }, () => new Float64Array(this.size));
  }

  release(): void {}

  choices(): Choices {
    return new Int32Array(this.size);
  }

  private lookAhead(values: Float64Array): void {
    const { future, discount } = this;
    const { row, rows, reward } = this.mdp;
    for (let place = 0; place < future.length; place++)
      future[place] =
        row[place] < 0 ? NaN : reward[place] + discount * meanOver(rows, row[place], values);
    this.search.load(future);
  }

  bellman(values: Float64Array, out: Float64Array, choices?: Choices, tie = 0): Change {
    this.lookAhead(values);
    this.maximise(out, choices, tie);
    applyStops(this.stops, out, choices);
    return changeOf(values, out);
  }

  private maximise(out: Float64Array, choices: Choices | undefined, tie: number): void {
    const { search, found, size } = this;
    const { pieceStart, pieces, cutter } = this.mdp;
    const { length } = this.space.program.plan.concave!;
    const allowanceAt = choices && ((best: number): number => tieAt(tie, best));
    // A choice tends to move from sweep to sweep as did that of the state before it on the same line.
    const moved = new Int32Array(cutter.places / length);
    for (let state = 0; state < size; state++) {
      const first = pieceStart[state];
      const end = pieceStart[state + 1];
      if (first === end) continue;
      const line = Math.floor(pieces[first].place / length);
      const mayTie = search.maximise(pieces, first, end, found[state] + moved[line], allowanceAt);
      moved[line] = search.position - found[state];
      found[state] = search.position;
      if (mayTie && allowanceAt)
        search.takeFirst(pieces, first, end, search.best - allowanceAt(search.best), cutter.stride);
      out[state] = search.best;
      if (choices)
        choices[state] = codeOf(
          search.piece.decision + cutter.stride * search.position,
          search.isTied,
        );
    }
  }

  /** The piece that holds an allowed decision. */
  private pieceOf(state: number, decision: number): Piece {
    const { pieceStart, pieces } = this.mdp;
    let k = pieceStart[state];
    for (; k + 1 < pieceStart[state + 1]; k++) {
      const position = this.positionIn(pieces[k], decision);
      if (Number.isInteger(position) && position >= pieces[k].first && position <= pieces[k].last)
        break;
    }
    return pieces[k];
  }

  private positionIn(piece: Piece, decision: number): number {
    return (decision - piece.decision) / this.mdp.cutter.stride;
  }

  rowsUnder(choices: Choices): [Transitions, Choices] {
    const { size, mdp } = this;
    const places = new Int32Array(size).fill(STOPPED);
    for (let state = 0; state < size; state++) {
      if (choices[state] === STOPPED) continue;
      const piece = this.pieceOf(state, decisionIn(choices[state]));
      places[state] = piece.place + this.positionIn(piece, decisionIn(choices[state]));
    }
    return [{ size, row: mdp.row, rows: mdp.rows }, places];
  }

  applyPolicy(choices: Choices, values: Float64Array, out: Float64Array): void {
    const [{ row, rows }, places] = this.rowsUnder(choices);
    for (let state = 0; state < this.size; state++)
      out[state] =
        places[state] < 0 ? 0 : this.discount * meanOver(rows, row[places[state]], values);
  }

  /** Explicit rows for the decisions that a policy may take. */
  private restrictedTo({ codes, mixed }: TabularPolicy): SparseMdp {
    const { size, stops } = this;
    const { rows, cutter, pieceStart } = this.mdp;
    const pairStart = new Int32Array(size + 1);
    const [decisions, row, reward]: number[][] = [[], [], []];
    for (let state = 0; state < size; state++) {
      const isDecided = codes[state] !== STOPPED && pieceStart[state] < pieceStart[state + 1];
      const others = mixed?.get(state)?.map(([decision]) => decision) ?? [];
      for (const decision of isDecided ? [decisionIn(codes[state]), ...others] : []) {
        const piece = this.pieceOf(state, decision);
        const position = this.positionIn(piece, decision);
        decisions.push(decision);
        row.push(this.mdp.row[piece.place + position]);
        reward.push(
          piece.reward(cutter.values[position]) + this.mdp.reward[piece.place + position],
        );
      }
      pairStart[state + 1] = row.length;
    }
    return {
      ...{ size, pairStart, rows, stops, longestRow: rows.longest },
      decision: Int32Array.from(decisions),
      row: Int32Array.from(row),
      reward: Float64Array.from(reward),
    };
  }

  under(choices: Choices): Backup {
    return new SparseBackup(this.restrictedTo({ codes: choices }), this.discount);
  }

  chain(policy: TabularPolicy): PolicyChain {
    return chainOf(this.restrictedTo(policy), policy, this.discount);
  }

  weighted(): Backup {
    throw new Error("A model with limits is never planned for this engine.");
  }

  codesOf(choices: Choices): Codes {
    return choices;
  }

  decisionsOf(choices: Choices): Codes {
    return choices.map((code) => codeOf(decisionIn(code)));
  }

  scoped<Result>(work: () => Promise<Result>): Promise<Result> {
    return work();
  }

  close(): void {}
}
