// Generates the kernels of a plan, block by block. `sum0`, `sum1`, … are the steps before the last
// of each edge. The last steps are fused with the payoff and the maximum, in one of several forms,
// so that nothing of the size of states times decisions is ever stored.
import { assemble } from "../../context/wasm.js";
import { correctionKernels } from "./correction.js";
import { listRow, type Row, scatter } from "./entries.js";
import { widestOf } from "./lanes.js";
import { type Layout, type PlacedStep, stridesOf } from "./layout.js";
import { atClasses, Operands, rowsOf } from "./operands.js";
import { preparePayoff } from "./payoff.js";
import { backwards, markRows, policyKernels } from "./policy-kernels.js";
import { REDUCTIONS } from "./reductions.js";
import type { Dimension } from "./steps.js";
import { type Cursors, get, i32, type Kernel, load, splat, swapped, type Vector } from "./wat.js";
import { isListed, policyStepOf } from "./work.js";

/** In the order of what the step reads, so that neighbouring rows find their slices in the cache. */
function loopsOf({ output, source, parents, lanes }: PlacedStep): Dimension[] {
  const order = [...source.strides.keys(), ...parents, ...output];
  return [...new Set(order)].filter(
    (dimension) => output.includes(dimension) && !lanes.includes(dimension),
  );
}

/** One step of each of some edges, which all follow the loops of the `leading` one. */
interface Nest {
  steps: PlacedStep[];
  leading: PlacedStep;
  careful: boolean;
  /** Whether only the first decision of each class is needed. */
  skips: boolean;
}

/** Runs `body` at each position of the loops, with what gives the steps' rows at any tile there. */
function overRows(
  kernel: Kernel,
  { steps, leading, careful, skips }: Nest,
  cursors: Cursors,
  body: (cursors: Cursors, rowsAt: (tile: Cursors) => Row[]) => void,
): void {
  const loops = loopsOf(leading).filter((dimension) => dimension !== leading.shared);
  const rowsAt = (at: Cursors): Row[] => rowsOf(steps, at, careful);
  const within = (decided: Cursors): void => {
    if (!isListed(kernel.shape, leading))
      return kernel.loops(loops, decided, (row) => body(row, rowsAt));
    const reading = loops.filter((dimension) => leading.parents.includes(dimension));
    const sharing = loops.filter((dimension) => !reading.includes(dimension));
    kernel.loops(reading, decided, (parents) => {
      const terms = listRow(kernel, rowsAt(parents)[0]);
      kernel.loops(sharing, parents, (row) => body(row, (tile) => [{ ...rowsAt(tile)[0], terms }]));
    });
  };
  if (leading.shared === undefined) return within(cursors);
  kernel.loops([leading.shared], cursors, (decided) => {
    const isWanted = skips ? `(i32.load ${get(decided["classes 0"].at)})` : i32(1);
    kernel.when(isWanted, () => within(atClasses(kernel, steps, decided)));
  });
}

/** A step before the last: all of it, its transpose, or only the rows that a policy has `taken`. */
function inner(
  operands: Operands,
  form: "sum" | "back" | "taken",
  number: number,
  [step, next]: PlacedStep[],
  isSingle = false,
): Kernel {
  const kernel = operands.kernel(form + number, isSingle);
  const steps = [step];
  const cursors: Cursors = {
    ...operands.inputs(kernel, steps),
    out: operands.source(kernel, next),
  };
  if (form === "taken") cursors.marks = markRows(operands, kernel);
  const sumRow = (row: Cursors, rowsAt: (tile: Cursors) => Row[]): void =>
    kernel.tiles(step.lanes, row, (tile, vectors) => {
      const store = (results: string[]): void =>
        vectors.forEach((vector, k) => kernel.store(tile.out, vector, results[k]));
      if (form !== "back") return store(operands.sums(kernel, steps, rowsAt(tile), vectors));
      const masses = vectors.map((vector) => kernel.held(load(tile.out, vector)));
      kernel.whenAny(masses, () => {
        scatter(kernel, rowsAt(tile)[0], vectors, masses);
        store(vectors.map(() => splat(0)));
      });
    });
  overRows(kernel, { steps, leading: step, careful: true, skips: true }, cursors, (row, rowsAt) =>
    row.marks
      ? kernel.when(`(i32.load8_u ${get(row.marks.at)})`, () => sumRow(row, rowsAt))
      : sumRow(row, rowsAt),
  );
  return kernel;
}

/** The last step among the edges' whose order the fused loops follow. */
function leadingOf({ layout: { shape, edges } }: Operands): PlacedStep {
  return widestOf(
    shape,
    edges.map(({ steps }) => steps),
  ).at(-1)!;
}

/** Visits the present slab of states, in the order of memory. */
function overSlab(
  operands: Operands,
  kernel: Kernel,
  visit: (cursors: Cursors, vector: Vector) => void,
): void {
  const { lanes } = leadingOf(operands);
  const cursors = {
    values: operands.byState(kernel, "before"),
    out: operands.byState(kernel, "out"),
  };
  const loops = operands.innerStates.filter((slot) => !lanes.includes(slot));
  kernel.loops(loops, cursors, (row) => {
    kernel.tiles(lanes, row, (tile, vectors) => vectors.forEach((vector) => visit(tile, vector)));
  });
}

function clear(operands: Operands): Kernel {
  const kernel = operands.kernel("clear");
  overSlab(operands, kernel, ({ out }, vector) => kernel.store(out, vector, splat("-inf")));
  return kernel;
}

/** Keeps the greatest of minus the change, the change, minus the value and the value, while the slab is in the cache. */
function measure(operands: Operands, isSingle = false): Kernel {
  const kernel = operands.kernel("measure", isSingle);
  const { floats } = kernel;
  const extremes = [0, 1, 2, 3].map(() => kernel.local("v128", kernel.narrowed(splat("-inf"))));
  overSlab(operands, kernel, ({ values, out }, vector) => {
    const value = kernel.held(load(out, vector));
    const change = kernel.held(`(${floats}.sub ${value} ${load(values, vector)})`);
    [`(${floats}.neg ${change})`, change, `(${floats}.neg ${value})`, value].forEach(
      (measured, k) => {
        kernel.emit(`(local.set ${extremes[k]} (${floats}.pmax ${get(extremes[k])} ${measured}))`);
      },
    );
  });
  extremes.map(get).forEach((own, k) => {
    const at = `offset=${16 * k} (local.get $frame)`;
    const pair = isSingle
      ? `(f64x2.promote_low_f32x4 (f32x4.pmax ${own} ${swapped(own, 8)}))`
      : own;
    kernel.emit(`(v128.store ${at} (f64x2.pmax (v128.load ${at}) ${pair}))`);
  });
  return kernel;
}

function fused(operands: Operands, name: keyof typeof REDUCTIONS): Kernel {
  const { shape, edges, payoff } = operands.layout;
  const kernel = operands.kernel(name);
  const steps = edges.map((edge) => edge.steps.at(-1)!);
  const leading = leadingOf(operands);
  const cursors: Cursors = {
    ...operands.inputs(kernel, steps),
    ...operands.payoffTables(kernel),
    out: operands.byState(kernel, "out"),
  };
  if (name === "choose" || name === "improve") {
    cursors.choices = operands.byState(kernel, "choices");
    cursors.code = operands.cursor(kernel, i32(0), stridesOf(shape, shape.actions, 2)[0]);
  }
  const careful = name === "audit";
  overRows(kernel, { steps, leading, careful, skips: false }, cursors, (row, rowsAt) => {
    const payoffAt = preparePayoff(kernel, payoff, leading.lanes, row, careful);
    kernel.tiles(leading.lanes, row, (tile, vectors) => {
      operands.sums(kernel, steps, rowsAt(tile), vectors).forEach((future, k) => {
        const own = payoffAt(tile, vectors[k]);
        const qValue = kernel.held(`(f64x2.add ${future} ${own.reward})`);
        REDUCTIONS[name](kernel, tile, vectors[k], qValue, own);
      });
    });
  });
  return kernel;
}

function kernelsOf(operands: Operands, relaxes: boolean): Kernel[] {
  const { shape, edges, outer, marks } = operands.layout;
  const skipping = policyStepOf(shape, edges[0].steps, outer) - 1;
  const pairs = edges.flatMap(({ steps }) =>
    steps.slice(0, -1).map((step, k) => [step, steps[k + 1]]),
  );
  const inSingle = (): Kernel[] => [
    ...pairs
      .slice(0, skipping + 1)
      .map((pair, k) => inner(operands, marks && k === skipping ? "taken" : "sum", k, pair, true)),
    measure(operands, true),
    backwards(operands, "relax"),
    ...correctionKernels(operands),
  ];
  return [
    ...pairs.flatMap((pair, k) => [
      inner(operands, "sum", k, pair),
      inner(operands, "back", k, pair),
    ]),
    ...(marks ? [inner(operands, "taken", skipping, pairs[skipping])] : []),
    clear(operands),
    measure(operands),
    ...(["best", "improve", "choose", "audit"] as const).map((name) => fused(operands, name)),
    ...policyKernels(operands),
    ...(relaxes ? inSingle() : []),
  ];
}

export function compileKernels(
  { blocks, sourcesAt, relaxes }: Layout,
  isCharged = false,
): Promise<WebAssembly.Module> {
  const functions = blocks
    .flatMap((block) => kernelsOf(new Operands(block, sourcesAt, isCharged), relaxes && !isCharged))
    .join("\n");
  return assemble(`(module (import "engine" "memory" (memory 1 65536 shared))\n${functions})`);
}
