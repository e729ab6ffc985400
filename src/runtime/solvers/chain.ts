// The linear equations of one policy, solved one strongly connected block at a time: directly where
// elimination stays sparse, and by BiCGSTAB where it would fill in.
import type { Choices } from "../engines/backup.js";
import { addRow, meanOver } from "../engines/row-store.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";
import type { Watch } from "../context/watch.js";
import {
  type Block,
  eliminate,
  eliminationOrder,
  type Factors,
  substitute,
} from "./elimination.js";
import {
  type Components,
  components,
  listOf,
  type Lists,
  membersOf,
  policyGraph,
} from "../engines/graph.js";
import { bicgstab, KRYLOV_VECTORS } from "./krylov.js";

const QUICK_ELIMINATION = { perEntry: 40, atLeast: 1e6 };
const SLOW_ELIMINATION = 3e9;
const PATIENCE = { first: 100, last: 5000 };

interface Piece {
  states: Int32Array;
  block: Block;
  factors?: Factors;
  triedSlowly?: boolean;
}

/** A state whose choice is negative is fixed. Without a discount, all others must reach one. */
export class Chain {
  /** Whether every solution so far came from elimination. */
  direct = true;
  private readonly found: Components;
  private readonly members: Lists;
  private readonly pieces = new Map<number, Piece>();
  private readonly local: Int32Array;

  constructor(
    private readonly mdp: SparseMdp,
    private readonly choices: Choices,
    private readonly discount: number,
    private readonly watch: Watch,
    private readonly precision = 1e-14,
  ) {
    this.found = components(mdp, policyGraph(choices));
    this.members = membersOf(this.found);
    this.local = new Int32Array(mdp.size);
  }

  /** Overwrites `b` with x, where x = b + discount × P x, and x = b in fixed states. */
  async solve(b: Float64Array): Promise<Float64Array> {
    const { rows, row } = this.mdp;
    const { start, items } = this.members;
    const known = new Float64Array(b.length);
    for (let component = 0; component < this.found.count; component++) {
      for (let k = start[component]; k < start[component + 1]; k++) {
        const pair = this.choices[items[k]];
        if (pair >= 0) b[items[k]] += this.discount * meanOver(rows, row[pair], known);
      }
      if (start[component + 1] - start[component] > 1) await this.solveBlock(component, b, false);
      else this.solveAlone(items[start[component]], b);
      for (let k = start[component]; k < start[component + 1]; k++) known[items[k]] = b[items[k]];
    }
    return b;
  }

  /** The expected visits to each state from `mass`, which it uses up; a fixed state is visited once. */
  async visits(mass: Float64Array): Promise<Float64Array> {
    const { rows, row } = this.mdp;
    const { start, items } = this.members;
    const visits = new Float64Array(mass.length);
    for (let component = this.found.count - 1; component >= 0; component--) {
      if (start[component + 1] - start[component] > 1) await this.solveBlock(component, mass, true);
      else this.solveAlone(items[start[component]], mass);
      for (let k = start[component]; k < start[component + 1]; k++)
        visits[items[k]] = mass[items[k]];
      for (let k = start[component]; k < start[component + 1]; k++) {
        const pair = this.choices[items[k]];
        if (pair >= 0) addRow(rows, row[pair], this.discount * visits[items[k]], mass);
      }
    }
    return visits;
  }

  private solveAlone(state: number, b: Float64Array): void {
    if (this.choices[state] < 0) return;
    const { start, next, probability } = this.mdp.rows;
    const row = this.mdp.row[this.choices[state]];
    let leaving = 0;
    let returns = false;
    for (let k = start[row]; k < start[row + 1]; k++) {
      if (next[k] === state) returns = true;
      else leaving += probability[k];
    }
    if (returns) b[state] /= 1 - this.discount + this.discount * leaving;
  }

  /** The rows among `states`, in that order. */
  private blockOf(states: Int32Array, component: number): Block {
    const { local, discount, choices } = this;
    const { rows, row } = this.mdp;
    const count = states.length;
    let room = 0;
    for (let k = 0; k < count; k++) {
      local[states[k]] = k;
      room += rows.start[row[choices[states[k]]] + 1] - rows.start[row[choices[states[k]]]];
    }
    const block = {
      count,
      start: new Int32Array(count + 1),
      next: new Int32Array(room),
      probability: new Float64Array(room),
      leak: new Float64Array(count).fill(1 - discount),
    };
    let filled = 0;
    for (let k = 0; k < count; k++) {
      const own = row[choices[states[k]]];
      for (let entry = rows.start[own]; entry < rows.start[own + 1]; entry++) {
        const next = rows.next[entry];
        if (this.found.of[next] !== component) block.leak[k] += discount * rows.probability[entry];
        else if (next !== states[k]) {
          block.next[filled] = local[next];
          block.probability[filled++] = discount * rows.probability[entry];
        }
      }
      block.start[k + 1] = filled;
    }
    return block;
  }

  private piece(component: number): Piece {
    const members = listOf(this.members, component);
    const states = eliminationOrder(this.blockOf(members, component)).map((k) => members[k]);
    const block = this.blockOf(states, component);
    const budget =
      QUICK_ELIMINATION.perEntry * block.start[block.count] + QUICK_ELIMINATION.atLeast;
    return { states, block, factors: eliminate(block, budget) };
  }

  private async solveBlock(component: number, b: Float64Array, transposed: boolean): Promise<void> {
    if (!this.pieces.has(component)) this.pieces.set(component, this.piece(component));
    const piece = this.pieces.get(component)!;
    const given = Float64Array.from(piece.states, (state) => b[state]);
    let solution: Float64Array | undefined;
    if (!piece.factors && !piece.triedSlowly) {
      solution = await this.iterated(piece.block, given, transposed, PATIENCE.first);
      piece.triedSlowly = !solution;
      if (!solution && !this.watch.expired)
        piece.factors = eliminate(piece.block, SLOW_ELIMINATION);
    }
    if (piece.factors) substitute(piece.factors, given, transposed);
    else {
      // A poor answer does no harm: every solver's bounds are checked against the equations.
      solution ??= await this.iterated(piece.block, given, transposed, PATIENCE.last);
      this.direct = false;
    }
    piece.states.forEach((state, k) => (b[state] = (solution ?? given)[k]));
  }

  /** Each equation is divided by what leaves its state, so that lingering states slow nothing. */
  private async iterated(
    block: Block,
    b: Float64Array,
    transposed: boolean,
    patience: number,
  ): Promise<Float64Array | undefined> {
    const { count } = block;
    const ones = new Float64Array(count).fill(1);
    const leaving = block.leak.map((leak, k) => leak + meanOver(block, k, ones));
    const apply = (x: Float64Array, out: Float64Array): void => {
      if (transposed) {
        out.set(x);
        for (let k = 0; k < count; k++) addRow(block, k, -x[k] / leaving[k], out);
      } else for (let k = 0; k < count; k++) out[k] = x[k] - meanOver(block, k, x) / leaving[k];
    };
    const scaled = (vector: Float64Array): Float64Array =>
      vector.map((value, k) => value / leaving[k]);
    const work = Array.from({ length: KRYLOV_VECTORS }, () => new Float64Array(count));
    const task = { apply, precision: this.precision, patience, watch: this.watch };
    if (!(await bicgstab(task, transposed ? b.slice() : scaled(b), work))) return undefined;
    return transposed ? scaled(work[0]) : work[0];
  }
}
