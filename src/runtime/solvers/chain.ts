// The linear equations of one policy, solved one strongly connected block at a time.
import type { ProgressMonitor } from "../context/progress.js";
import type { Choices } from "../engines/backup.js";
import { addRow, meanOver } from "../engines/row-store.js";
import { BlockSolver, FULL_PRECISION } from "./block-solver.js";
import type { Block } from "./elimination.js";
import {
  type Components,
  components,
  listOf,
  type Lists,
  membersOf,
  policyGraph,
  type Transitions,
} from "../engines/graph.js";
import { lumpByRows, type Lumping } from "./lumping.js";
import { type Algorithm, largestSize } from "./solved.js";

/** A block that mixed slowly speaks for later ones from this share of its size. */
const SIMILAR_SIZE = 0.8;

export interface ChainOptions {
  /** The share of the residual that iteration may leave; 0 asks for elimination. */
  precision?: number;
  /** The chain of a policy much like this one, which shows what method will be needed. */
  similar?: Chain;
}

/** A state whose choice is negative is fixed. Without a discount, all others must reach one. */
export class Chain {
  private readonly lumping?: Lumping;
  /** The equations of the lumps, or else of the states. */
  private readonly blocks: Blocks;

  constructor(
    private readonly mdp: Transitions,
    choices: Choices,
    private readonly discount: number,
    monitor: ProgressMonitor,
    { precision = FULL_PRECISION, similar }: ChainOptions = {},
  ) {
    this.lumping = lumpByRows(mdp, choices);
    const own = this.lumping ?? { transitions: mdp, choices };
    const slowFrom = similar?.blocks.slowFrom ?? Infinity;
    this.blocks = new Blocks(own.transitions, own.choices, discount, monitor, precision, slowFrom);
  }

  /** Whether every solution so far came from elimination. */
  get direct(): boolean {
    return this.blocks.direct;
  }

  /** Whether all the visits so far can be trusted. */
  get isSure(): boolean {
    return [...this.blocks.solvers.values()].every(({ isSure }) => isSure);
  }

  /** The entries that iterating has gone through. */
  get work(): number {
    return [...this.blocks.solvers.values()].reduce((sum, { work }) => sum + work, 0);
  }

  /** What has solved the equations so far, in the words of `Task.algorithms`. */
  get algorithms(): Algorithm[] {
    return [...(this.lumping ? (["shared rows"] as const) : []), ...this.blocks.algorithms];
  }

  /** Overwrites `b` with x, where x = b + discount × P x, and x = b in fixed states. */
  async solve(b: Float64Array): Promise<Float64Array> {
    if (!this.lumping) return this.blocks.solve(b);
    const { lumpOf, rowOf } = this.lumping;
    const future = new Float64Array(rowOf.length + 1);
    for (let lump = 0; lump < rowOf.length; lump++)
      future[lump] = meanOver(this.mdp.rows, rowOf[lump], b);
    await this.blocks.solve(future);
    for (let state = 0; state < b.length; state++)
      b[state] += this.discount * future[lumpOf[state]];
    return b;
  }

  /** The expected visits to each state from `mass`, which it uses up; a fixed state is visited once. */
  async visits(mass: Float64Array): Promise<Float64Array> {
    if (!this.lumping) return this.blocks.visits(mass);
    const { lumpOf, rowOf } = this.lumping;
    const lumped = new Float64Array(rowOf.length + 1);
    for (let state = 0; state < mass.length; state++) lumped[lumpOf[state]] += mass[state];
    const visits = await this.blocks.visits(lumped);
    for (let lump = 0; lump < rowOf.length; lump++)
      addRow(this.mdp.rows, rowOf[lump], this.discount * visits[lump], mass);
    return mass;
  }
}

class Blocks {
  direct = true;
  readonly algorithms = new Set<Algorithm>();
  private readonly found: Components;
  private readonly members: Lists;
  readonly solvers = new Map<number, BlockSolver>();
  private readonly local: Int32Array;

  /** Blocks of `slowFrom` states or more are taken to mix slowly. */
  constructor(
    private readonly mdp: Transitions,
    private readonly choices: Choices,
    private readonly discount: number,
    private readonly monitor: ProgressMonitor,
    private readonly precision: number,
    public slowFrom: number,
  ) {
    this.found = components(mdp, policyGraph(choices));
    this.members = membersOf(this.found);
    this.local = new Int32Array(mdp.size);
  }

  async solve(b: Float64Array): Promise<Float64Array> {
    const known = new Float64Array(b.length);
    const own = largestSize(b);
    for (let component = 0; ; component++) {
      component = this.substitute(component, b, known);
      if (component === this.found.count) return b;
      await this.solveBlock(component, b, (solver, part) => solver.solveBeside(part, own));
      for (const state of listOf(this.members, component)) known[state] = b[state];
    }
  }

  /** Solves single states from the component `first` on. Gives the first larger one, whose `b` it completes. */
  private substitute(first: number, b: Float64Array, known: Float64Array): number {
    const { rows, row } = this.mdp;
    const { start, items } = this.members;
    for (let component = first; component < this.found.count; component++) {
      for (let k = start[component]; k < start[component + 1]; k++) {
        const pair = this.choices[items[k]];
        if (pair >= 0) b[items[k]] += this.discount * meanOver(rows, row[pair], known);
      }
      if (start[component + 1] - start[component] > 1) return component;
      const state = items[start[component]];
      this.solveAlone(state, b);
      known[state] = b[state];
    }
    return this.found.count;
  }

  async visits(mass: Float64Array): Promise<Float64Array> {
    const { rows, row } = this.mdp;
    const { start, items } = this.members;
    const visits = new Float64Array(mass.length);
    for (let component = this.found.count - 1; component >= 0; component--) {
      if (start[component + 1] - start[component] > 1)
        await this.solveBlock(component, mass, (solver, part) => solver.solve(part, true));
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

  private async solveBlock(
    component: number,
    b: Float64Array,
    solve: (solver: BlockSolver, part: Float64Array) => Promise<void>,
  ): Promise<void> {
    const { solvers, precision, monitor } = this;
    const states = listOf(this.members, component);
    if (!solvers.has(component)) {
      const block = this.blockOf(states, component);
      solvers.set(
        component,
        new BlockSolver(block, precision, monitor, states.length >= this.slowFrom),
      );
    }
    const solver = solvers.get(component)!;
    const own = new Float64Array(states.length);
    for (let k = 0; k < own.length; k++) own[k] = b[states[k]];
    await solve(solver, own);
    for (let k = 0; k < own.length; k++) b[states[k]] = own[k];
    if (solver.isDirect) return;
    this.direct = false;
    if (!solver.isSlow) return;
    this.algorithms.add("multilevel aggregation");
    this.slowFrom = Math.min(this.slowFrom, SIMILAR_SIZE * states.length);
  }
}
