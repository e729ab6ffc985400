// The points at which values are kept: for each stage a product of its states' axes, and perhaps
// another over its post-decision state. All are numbered in one sequence, the states first.
import { MemberSet } from "../../base/math/member-set.js";
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { Axis, type AxisData, type Reading } from "./axis.js";
import type { Row } from "./rows.js";

export interface MeshData {
  /** The adaptive axes of the states. */
  states: AxisData[];
  /** By stage, those of its post-decision state; undefined where means are taken afresh for each decision. */
  inputs: (AxisData[] | undefined)[];
}

/** How to read each axis. Where one is singled out, it gives its error and the others are linear. */
export function readingOf(axis: Axis, erring?: Axis): Reading {
  return !erring ? "cubic" : axis === erring ? "error" : "linear";
}

export class Block {
  /** The first axis changes fastest, so an enclosing stage's states have the same strides in all its stages. */
  readonly strides: number[] = [];
  readonly size: number;

  constructor(
    readonly stage: number,
    readonly axes: Axis[],
    readonly first: number,
    readonly isPost: boolean,
  ) {
    let size = 1;
    for (const axis of axes) {
      this.strides.push(size);
      size *= axis.size;
    }
    this.size = size;
  }

  positionOn(k: number, node: number): number {
    return Math.floor((node - this.first) / this.strides[k]) % this.axes[k].size;
  }

  assign(x: Point, node: number): void {
    const { axes } = this;
    for (let k = 0; k < axes.length; k++) x[axes[k].slot] = axes[k].knots[this.positionOn(k, node)];
  }

  covers(x: Point): boolean {
    const { axes } = this;
    for (let k = 0; k < axes.length; k++) if (!axes[k].covers(x[axes[k].slot])) return false;
    return true;
  }

  /** Fills `row` with the weights of the nodes around a point. */
  weigh(x: Point, row: Row, erring?: Axis): void {
    const { axes, strides } = this;
    row.begin(this.first, 1);
    for (let k = 0; k < axes.length; k++) {
      const axis = axes[k];
      const count = axis.locate(x[axis.slot], readingOf(axis, erring));
      row.multiplyAlong(axis.first, count, axis.weights, strides[k]);
    }
  }

  nearest(x: Point): number {
    return this.axes.reduce((node, axis, k) => {
      const count = axis.locate(x[axis.slot], "linear");
      const position = axis.first + Number(count > 1 && axis.weights[1] > 0.5);
      return node + position * this.strides[k];
    }, this.first);
  }

  /** The share of the block's volume that is nearer to a node than to any other. */
  volumeAt(node: number): number {
    return this.axes.reduce((volume, { adaptive, knots, size }, k) => {
      if (!adaptive || size === 1) return volume / size;
      const at = this.positionOn(k, node);
      const span = knots[Math.min(at + 1, size - 1)] - knots[Math.max(at - 1, 0)];
      return (volume * span) / (2 * (knots[size - 1] - knots[0]));
    }, 1);
  }

  forEachLine(axis: Axis, values: Float64Array, visit: (line: Float64Array) => void): void {
    const k = this.axes.indexOf(axis);
    const line = new Float64Array(axis.size);
    for (let node = this.first; k >= 0 && node < this.first + this.size; node++) {
      if (this.positionOn(k, node) > 0) continue;
      for (let at = 0; at < axis.size; at++) line[at] = values[node + at * this.strides[k]];
      visit(line);
    }
  }
}

function listedAxis(slot: number, members: MemberSet): Axis {
  return new Axis(slot, members.values, false, members);
}

function adaptiveAxis({ slot, knots, stencils, scale }: AxisData): Axis {
  return new Axis(slot, knots, true, undefined, stencils, scale);
}

/** The axes of a post-decision state that are not continuous. */
export function listedInputs(program: Program, stage: number): Axis[] {
  const { firstInput, steps } = program.equations.continuous!;
  const { continuous, whole, reads } = steps[stage].shape;
  return [
    ...whole.map(({ low, high }, k) =>
      listedAxis(firstInput + continuous + k, new MemberSet({ low, high, count: high - low + 1 })),
    ),
    ...reads.map((slot) => listedAxis(slot, program.slots[slot].domain)),
  ];
}

export class Mesh {
  /** By slot. With stages, the first state picks a block and has no axis. */
  readonly stateAxes: Axis[] = [];
  /** By stage. */
  readonly states: Block[] = [];
  readonly posts: (Block | undefined)[] = [];
  readonly blocks: Block[];
  readonly adaptive: Axis[];
  /** How many nodes are states, and how many there are in all. */
  readonly stateCount: number;
  readonly size: number;

  constructor(
    readonly program: Program,
    data: MeshData,
  ) {
    const unstaged = (slots: number[]): number[] => slots.slice(program.definition.stages ? 1 : 0);
    for (const slot of unstaged(program.states)) {
      const { domain, grid } = program.slots[slot];
      const own = data.states.find((axis) => axis.slot === slot);
      if (own) this.stateAxes[slot] = adaptiveAxis(own);
      else this.stateAxes[slot] = new Axis(slot, domain.values, false, grid ? undefined : domain);
    }
    let size = 0;
    for (const [stage, { states }] of program.stages.entries()) {
      const axes = unstaged(states).map((slot) => this.stateAxes[slot]);
      this.states.push(new Block(stage, axes, size, false));
      size += this.states[stage].size;
    }
    this.stateCount = size;
    for (const [stage, inputs] of data.inputs.entries()) {
      const axes = inputs && [...inputs.map(adaptiveAxis), ...listedInputs(program, stage)];
      this.posts.push(axes ? new Block(stage, axes, size, true) : undefined);
      size += this.posts[stage]?.size ?? 0;
    }
    this.size = size;
    this.blocks = [...this.states, ...this.posts.flatMap((block) => block ?? [])];
    const axes = new Set(this.blocks.flatMap((block) => block.axes));
    this.adaptive = [...axes].filter(({ adaptive }) => adaptive);
  }

  /** For each node, what its axes give for its positions, combined. */
  overNodes(combine: (along: [axis: Axis, position: number][]) => number): Float64Array {
    const values = new Float64Array(this.size);
    for (const block of this.blocks)
      for (let node = block.first; node < block.first + block.size; node++)
        values[node] = combine(block.axes.map((axis, k) => [axis, block.positionOn(k, node)]));
    return values;
  }

  /** With room for the inputs, at the first state of a stage. */
  point(stage = 0, time = 0): Point {
    const { firstInput, steps } = this.program.equations.continuous!;
    const inputs = steps.map(({ shape }) => shape.continuous + shape.whole.length);
    const x = new Float64Array(firstInput + Math.max(...inputs));
    x.set(this.program.point(time).subarray(0, firstInput));
    if (this.program.definition.stages) x[0] = stage;
    return x;
  }

  stageOf(x: Point): number {
    return this.states.length > 1 ? x[0] : 0;
  }

  /** `change` may put another axis in the place of each adaptive one. */
  toData(change = (axis: Axis): Axis => axis): MeshData {
    const dataOf = (axes: Axis[]): AxisData[] =>
      axes
        .filter(({ adaptive }) => adaptive)
        .map(change)
        .map(({ slot, knots, stencils, scale }) => ({ slot, knots, stencils, scale }));
    return {
      states: dataOf(this.stateAxes),
      inputs: this.posts.map((block) => (block ? dataOf(block.axes) : undefined)),
    };
  }

  /** From the values at some times. */
  chooseStencils(layers: Float64Array[]): void {
    for (const axis of this.adaptive)
      axis.chooseStencils((visit) => {
        for (const values of layers)
          for (const block of this.blocks) block.forEachLine(axis, values, visit);
      });
  }
}
