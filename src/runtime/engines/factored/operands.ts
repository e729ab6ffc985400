// Where a block's kernels find what they read and write, and the sums that they all have in common.
import { type Row, sumsOver } from "./entries.js";
import { type BlockLayout, FRAME, HEADER, type PlacedStep, stridesOf } from "./layout.js";
import { RATIOS } from "./payoff.js";
import type { Dimension } from "./steps.js";
import {
  type Cursor,
  type Cursors,
  get,
  i32,
  Kernel,
  plus,
  splatAt,
  times,
  type Vector,
} from "./wat.js";

export class Operands {
  constructor(
    readonly layout: BlockLayout,
    private readonly sourcesAt: number,
    /** Whether the payoff charges for the divisor at a ratio for each state. */
    private readonly isCharged: boolean,
  ) {}

  kernel(name: string, isSingle = false): Kernel {
    const { shape } = this.layout;
    return new Kernel(`${shape.block} ${name}${isSingle ? "Single" : ""}`, shape, isSingle);
  }

  /** The edge that begins with this step; -1 if none does. */
  private edgeFrom(step: PlacedStep): number {
    return this.layout.edges.findIndex(({ steps }) => steps[0] === step);
  }

  counter(slot: Dimension): string {
    return `(i32.load offset=${FRAME.counters + 4 * this.layout.outer.indexOf(slot)} (local.get $frame))`;
  }

  /** A cursor at `base`, moved on by the outer loops. */
  cursor(kernel: Kernel, base: string, strides: Map<Dimension, number>): Cursor {
    const moves = this.layout.outer.filter((slot) => strides.has(slot));
    const at = moves.reduce(
      (sum, slot) => plus(sum, times(this.counter(slot), strides.get(slot)!)),
      base,
    );
    return { at: kernel.local("i32", at), strides };
  }

  /** As `cursor`, for values, which unless told otherwise have the kernel's own precision. */
  private values(
    kernel: Kernel,
    base: string,
    strides: Map<Dimension, number>,
    isSingle = kernel.isSingle,
  ): Cursor {
    return { ...this.cursor(kernel, isSingle ? times(base, 2) : base, strides), isSingle };
  }

  source(kernel: Kernel, step: PlacedStep): Cursor {
    const edge = this.edgeFrom(step);
    const base =
      edge >= 0
        ? `(i32.load ${i32(this.sourcesAt + 4 * edge)})`
        : plus("(local.get $frame)", i32(step.source.address));
    return this.values(kernel, base, step.source.strides);
  }

  /** What one step of each edge reads, which `rowOf` finds again among other cursors. */
  inputs(kernel: Kernel, steps: PlacedStep[]): Cursors {
    const cursors: Cursors = {};
    steps.forEach((step, edge) => {
      const { terms, classes } = step;
      cursors[`source ${edge}`] = this.source(kernel, step);
      terms.forEach(({ table, operands }, k) => {
        for (const [number, { address, strides }] of operands)
          cursors[`operand ${number}`] ??= this.cursor(kernel, i32(address), strides);
        cursors[`term ${edge} ${k}`] = this.cursor(kernel, i32(table.address), table.strides);
      });
      if (classes)
        cursors[`classes ${edge}`] = this.cursor(kernel, i32(classes.address), classes.strides);
    });
    return cursors;
  }

  payoffTables(kernel: Kernel): Cursors {
    const cursors: Cursors = {};
    for (const [k, { address, strides }] of this.layout.payoffTables)
      cursors[`table${k}`] = this.cursor(kernel, i32(address), strides);
    if (this.isCharged) cursors[`table${RATIOS}`] = this.byState(kernel, "ratios");
    return cursors;
  }

  byState(
    kernel: Kernel,
    field: "before" | "out" | "choices" | "ratios" | "residual",
    isDouble = false,
  ): Cursor {
    const { shape, stateOrder } = this.layout;
    const [strides] = stridesOf(shape, stateOrder, field === "choices" ? 4 : 8);
    const base = `(i32.load ${i32(HEADER[field])})`;
    return this.values(kernel, base, strides, kernel.isSingle && !isDouble && field !== "choices");
  }

  /** The states within one slab, in the order of memory. */
  get innerStates(): Dimension[] {
    const { stateOrder, edges } = this.layout;
    return stateOrder.filter((slot) => edges[0].steps.at(-1)!.output.includes(slot));
  }

  /** The sum over the edges of one step of each, for each vector of a tile. A first step also discounts. */
  sums(kernel: Kernel, steps: PlacedStep[], rows: Row[], vectors: Vector[]): string[] {
    const byEdge = steps.map((step, edge) => {
      const sums = sumsOver(kernel, rows[edge], vectors);
      if (this.edgeFrom(step) < 0) return sums;
      const discount = kernel.narrowed(kernel.held(splatAt(HEADER.discount)));
      return sums.map((sum) => `(${kernel.floats}.mul ${sum} ${discount})`);
    });
    return byEdge.reduce((sums, more) =>
      sums.map((sum, k) => `(${kernel.floats}.add ${sum} ${more[k]})`),
    );
  }
}

export function rowsOf(steps: PlacedStep[], cursors: Cursors, careful: boolean): Row[] {
  return steps.map(({ terms }, edge) => ({
    source: cursors[`source ${edge}`],
    terms: terms.map((term, k) => ({ ...term, cell: cursors[`term ${edge} ${k}`] })),
    operands: Object.fromEntries(
      terms.flatMap(({ operands }) =>
        [...operands.keys()].map((k) => [`table${k}`, cursors[`operand ${k}`]]),
      ),
    ),
    careful,
  }));
}

/** Moves each source to the decision whose partial sums stand for the present one's. */
export function atClasses(kernel: Kernel, steps: PlacedStep[], cursors: Cursors): Cursors {
  const moved = { ...cursors };
  steps.forEach(({ classes }, edge) => {
    if (!classes) return;
    const source = cursors[`source ${edge}`];
    const shift = `(i32.load offset=4 ${get(cursors[`classes ${edge}`].at)})`;
    moved[`source ${edge}`] = { ...source, at: kernel.local("i32", plus(get(source.at), shift)) };
  });
  return moved;
}
