// Generates the kernels of a plan, block by block. `sum0`, `sum1`, … are the steps before the last
// of each edge. The last steps are fused with the payoff and the maximum, in one of several forms,
// so that nothing of the size of states times decisions is ever stored.
import { requireWasmRoom } from "../../context/wasm.js";
import { listRow, type Row, scatter, sumsOver } from "./entries.js";
import { widestOf } from "./lanes.js";
import {
  type BlockLayout,
  FRAME,
  HEADER,
  type Layout,
  type PlacedStep,
  stridesOf,
} from "./layout.js";
import { type PayoffValues, preparePayoff } from "./payoff.js";
import { keepBest, keepChoice, keepFaults } from "./reductions.js";
import { type Dimension, sizeOf } from "./steps.js";
import {
  type Cursor,
  type Cursors,
  get,
  i32,
  Kernel,
  load,
  plus,
  splat,
  splatAt,
  type Vector,
} from "./wat.js";
import { isListed, policyStepOf } from "./work.js";

const header = (field: keyof typeof HEADER): string => `(i32.load ${i32(HEADER[field])})`;
const ONE_LANE: Vector = [new Map()];

class Generator {
  /** The last step of each edge, and the one among them whose order the fused loops follow. */
  private readonly lasts: PlacedStep[];
  private readonly last: PlacedStep;
  private readonly actions: Dimension[];

  constructor(
    private readonly layout: BlockLayout,
    private readonly sourcesAt: number,
  ) {
    const chains = layout.edges.map(({ steps }) => steps);
    this.lasts = chains.map((steps) => steps.at(-1)!);
    this.last = widestOf(layout.shape, chains).at(-1)!;
    this.actions = layout.shape.actions;
  }

  private kernel(name: string): Kernel {
    const { shape } = this.layout;
    return new Kernel(`${shape.block} ${name}`, shape);
  }

  /** The edge that begins with this step; -1 if none does. */
  private edgeFrom(step: PlacedStep): number {
    return this.layout.edges.findIndex(({ steps }) => steps[0] === step);
  }

  private counter(slot: Dimension): string {
    return `(i32.load offset=${FRAME.counters + 4 * this.layout.outer.indexOf(slot)} (local.get $frame))`;
  }

  /** A cursor at `base`, moved on by the outer loops. */
  private cursor(kernel: Kernel, base: string, strides: Map<Dimension, number>): Cursor {
    const moves = this.layout.outer.filter((slot) => strides.has(slot));
    const at = moves.reduce(
      (sum, slot) => plus(sum, `(i32.mul ${this.counter(slot)} ${i32(strides.get(slot)!)})`),
      base,
    );
    return { at: kernel.local("i32", at), strides };
  }

  private source(kernel: Kernel, step: PlacedStep): Cursor {
    const edge = this.edgeFrom(step);
    const base =
      edge >= 0
        ? `(i32.load ${i32(this.sourcesAt + 4 * edge)})`
        : plus("(local.get $frame)", i32(step.source.address));
    return this.cursor(kernel, base, step.source.strides);
  }

  /** What a step reads, which `rowOf` finds again among other cursors. */
  private inputs(kernel: Kernel, step: PlacedStep, edge = 0): Cursors {
    const cursors: Cursors = { [`source ${edge}`]: this.source(kernel, step) };
    step.terms.forEach(({ table }, k) => {
      cursors[`term ${edge} ${k}`] = this.cursor(kernel, i32(table.address), table.strides);
    });
    return cursors;
  }

  private inputsOfEach(kernel: Kernel, steps: PlacedStep[]): Cursors {
    return Object.assign({}, ...steps.map((step, edge) => this.inputs(kernel, step, edge)));
  }

  /** The sum over the edges of one step of each. */
  private futures(
    kernel: Kernel,
    steps: PlacedStep[],
    rowIn: (step: PlacedStep, edge: number) => Row,
    vectors: Vector[],
  ): string[] {
    return steps
      .map((step, edge) => this.sums(kernel, step, rowIn(step, edge), vectors))
      .reduce((sums, more) => sums.map((sum, k) => `(f64x2.add ${sum} ${more[k]})`));
  }

  private byState(kernel: Kernel, field: "before" | "out" | "choices"): Cursor {
    const { shape, stateOrder } = this.layout;
    return this.cursor(
      kernel,
      header(field),
      stridesOf(shape, stateOrder, field === "choices" ? 4 : 8)[0],
    );
  }

  /** In the order of what the step reads, so that neighbouring rows find their slices in the cache. */
  private loopsOf({ output, source, parents, lanes }: PlacedStep): Dimension[] {
    const order = [...source.strides.keys(), ...parents, ...output];
    return [...new Set(order)].filter(
      (dimension) => output.includes(dimension) && !lanes.includes(dimension),
    );
  }

  /** The step's weighted sum of slices, for each vector of a tile. The first step also discounts. */
  private sums(kernel: Kernel, step: PlacedStep, row: Row, vectors: Vector[]): string[] {
    const sums = sumsOver(kernel, row, vectors);
    if (this.edgeFrom(step) < 0) return sums;
    const discount = kernel.held(splatAt(HEADER.discount));
    return sums.map((sum) => `(f64x2.mul ${sum} ${discount})`);
  }

  /** Runs `body` at each position of a step's loops, with what gives its row at any tile there. */
  private overRows(
    kernel: Kernel,
    step: PlacedStep,
    cursors: Cursors,
    body: (cursors: Cursors, rowAt: (tile: Cursors) => Row) => void,
    careful = true,
  ): void {
    const loops = this.loopsOf(step);
    const edge = Math.max(0, this.lasts.indexOf(step));
    const nested = (at: Cursors): Row => rowOf(step, at, edge, careful);
    if (!isListed(kernel.shape, step))
      return kernel.loops(loops, cursors, (row) => body(row, nested));
    const reading = loops.filter((dimension) => step.parents.includes(dimension));
    const sharing = loops.filter((dimension) => !reading.includes(dimension));
    kernel.loops(reading, cursors, (parents) => {
      const terms = listRow(kernel, nested(parents));
      kernel.loops(sharing, parents, (row) => body(row, (tile) => ({ ...nested(tile), terms })));
    });
  }

  private inner(name: string, step: PlacedStep, next: PlacedStep, backwards: boolean): Kernel {
    const kernel = this.kernel(name);
    const cursors = { ...this.inputs(kernel, step), out: this.source(kernel, next) };
    this.overRows(kernel, step, cursors, (row, rowAt) => {
      kernel.tiles(step.lanes, row, (tile, vectors) => {
        if (backwards)
          scatter(
            kernel,
            rowAt(tile),
            vectors,
            vectors.map((vector) => kernel.held(load(tile.out, vector))),
          );
        const results = backwards
          ? vectors.map(() => splat(0))
          : this.sums(kernel, step, rowAt(tile), vectors);
        vectors.forEach((vector, k) => kernel.store(tile.out, vector, results[k]));
      });
    });
    return kernel;
  }

  private innerStates(): Dimension[] {
    return this.layout.stateOrder.filter((slot) => this.last.output.includes(slot));
  }

  /** Visits the present slab of states, in the order of memory. */
  private overSlab(kernel: Kernel, visit: (cursors: Cursors, vector: Vector) => void): void {
    const { lanes } = this.last;
    const cursors = { values: this.byState(kernel, "before"), out: this.byState(kernel, "out") };
    kernel.loops(
      this.innerStates().filter((slot) => !lanes.includes(slot)),
      cursors,
      (row) => {
        kernel.tiles(lanes, row, (tile, vectors) =>
          vectors.forEach((vector) => visit(tile, vector)),
        );
      },
    );
  }

  private clear(): Kernel {
    const kernel = this.kernel("clear");
    this.overSlab(kernel, ({ out }, vector) => kernel.store(out, vector, splat("-inf")));
    return kernel;
  }

  /** Keeps the greatest of minus the change, the change, minus the value and the value, while the slab is in the cache. */
  private measure(): Kernel {
    const kernel = this.kernel("measure");
    const extremes = [0, 1, 2, 3].map((k) =>
      kernel.local("v128", `(v128.load offset=${16 * k} (local.get $frame))`),
    );
    this.overSlab(kernel, ({ values, out }, vector) => {
      const value = kernel.held(load(out, vector));
      const change = kernel.held(`(f64x2.sub ${value} ${load(values, vector)})`);
      [`(f64x2.neg ${change})`, change, `(f64x2.neg ${value})`, value].forEach((measured, k) => {
        kernel.emit(`(local.set ${extremes[k]} (f64x2.pmax ${get(extremes[k])} ${measured}))`);
      });
    });
    extremes.forEach((extreme, k) =>
      kernel.emit(`(v128.store offset=${16 * k} (local.get $frame) ${get(extreme)})`),
    );
    return kernel;
  }

  private fused(
    name: string,
    finish: (
      kernel: Kernel,
      tile: Cursors,
      vector: Vector,
      worth: string,
      payoff: PayoffValues,
    ) => void,
  ): Kernel {
    const { last, layout } = this;
    const kernel = this.kernel(name);
    const cursors: Cursors = {
      ...this.inputsOfEach(kernel, this.lasts),
      out: this.byState(kernel, "out"),
    };
    layout.tables.forEach(
      ({ address, strides }, k) =>
        (cursors[`table${k}`] = this.cursor(kernel, i32(address), strides)),
    );
    if (name === "choose") {
      cursors.choices = this.byState(kernel, "choices");
      cursors.code = this.cursor(kernel, i32(0), stridesOf(layout.shape, this.actions, 2)[0]);
    }
    const careful = name === "audit";
    const body = (row: Cursors, rowAt: (tile: Cursors) => Row): void => {
      const payoffAt = preparePayoff(kernel, layout.payoff, last.lanes, row, careful);
      kernel.tiles(last.lanes, row, (tile, vectors) => {
        const rowIn = (step: PlacedStep, edge: number): Row =>
          step === last ? rowAt(tile) : rowOf(step, tile, edge, careful);
        this.futures(kernel, this.lasts, rowIn, vectors).forEach((future, k) => {
          const payoff = payoffAt(tile, vectors[k]);
          finish(
            kernel,
            tile,
            vectors[k],
            kernel.held(`(f64x2.add ${future} ${payoff.reward})`),
            payoff,
          );
        });
      });
    };
    this.overRows(kernel, last, cursors, body, careful);
    return kernel;
  }

  /** The last sum under a policy, one state at a time; `push` is its transpose. */
  private underPolicy(name: "follow" | "push"): Kernel {
    const { layout } = this;
    const kernel = this.kernel(name);
    const [strides] = stridesOf(layout.shape, this.actions, 2);
    const steps = layout.edges.map(
      (edge) => edge.steps[policyStepOf(layout.shape, edge.steps, layout.outer)],
    );
    const cursors = {
      ...this.inputsOfEach(kernel, steps),
      out: this.byState(kernel, "out"),
      choices: this.byState(kernel, "choices"),
    };
    kernel.loops(this.innerStates(), cursors, (state) => {
      const code = get(kernel.local("i32", `(i32.load ${get(state.choices.at)})`));
      const digit = (slot: Dimension): string =>
        `(i32.rem_u (i32.div_u ${code} ${i32(strides.get(slot)!)}) ${i32(sizeOf(layout.shape, [slot]))})`;
      const matches = this.actions
        .filter((slot) => layout.outer.includes(slot))
        .map((slot) => `(i32.eq ${digit(slot)} ${this.counter(slot)})`);
      const decided = (cursor: Cursor): Cursor => {
        const moves = this.actions.filter(
          (slot) => cursor.strides.has(slot) && !layout.outer.includes(slot),
        );
        const at = moves.reduce(
          (sum, slot) => plus(sum, `(i32.mul ${digit(slot)} ${i32(cursor.strides.get(slot)!)})`),
          get(cursor.at),
        );
        return { ...cursor, at: kernel.local("i32", at) };
      };
      kernel.when(
        matches.reduce((all, one) => `(i32.and ${all} ${one})`, `(i32.ge_s ${code} ${i32(0)})`),
        () => {
          const rows = Object.fromEntries(
            Object.entries(state).map(([key, cursor]) => [key, decided(cursor)]),
          );
          const rowIn = (step: PlacedStep, edge: number): Row => rowOf(step, rows, edge, false);
          if (name === "follow")
            return kernel.store(
              state.out,
              ONE_LANE,
              this.futures(kernel, steps, rowIn, [ONE_LANE])[0],
            );
          const mass = kernel.held(load(state.out, ONE_LANE));
          steps.forEach((step, edge) => scatter(kernel, rowIn(step, edge), [ONE_LANE], [mass]));
        },
      );
    });
    return kernel;
  }

  all(): Kernel[] {
    const inner = this.layout.edges.flatMap(({ steps }) =>
      steps.slice(0, -1).map((step, k) => [step, steps[k + 1]]),
    );
    return [
      ...inner.flatMap(([step, next], k) => [
        this.inner(`sum${k}`, step, next, false),
        this.inner(`back${k}`, step, next, true),
      ]),
      this.clear(),
      this.measure(),
      this.fused("best", keepBest),
      this.fused("choose", keepChoice),
      this.fused("audit", keepFaults),
      this.underPolicy("follow"),
      this.underPolicy("push"),
    ];
  }
}

function rowOf({ terms }: PlacedStep, cursors: Cursors, edge: number, careful: boolean): Row {
  return {
    source: cursors[`source ${edge}`],
    terms: terms.map((term, k) => ({ ...term, cell: cursors[`term ${edge} ${k}`] })),
    careful,
  };
}

/** A sweep over parameters asks for the same kernels again and again. */
let last: { text: string; module: WebAssembly.Module } | undefined;

export async function compileKernels({ blocks, sourcesAt }: Layout): Promise<WebAssembly.Module> {
  const functions = blocks.flatMap((block) => new Generator(block, sourcesAt).all()).join("\n");
  const text = `(module (import "engine" "memory" (memory 1 65536 shared))\n${functions})`;
  if (last?.text === text) return last.module;
  requireWasmRoom();
  const wabt = await (await import("wabt")).default();
  const parsed = wabt.parseWat("kernels.wat", text, { simd: true, threads: true });
  try {
    const module = new WebAssembly.Module(parsed.toBinary({}).buffer as Uint8Array<ArrayBuffer>);
    last = { text, module };
    return module;
  } finally {
    parsed.destroy();
  }
}
