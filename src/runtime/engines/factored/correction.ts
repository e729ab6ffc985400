// Iterative refinement (Wilkinson 1963): under one policy only the correction to the values is swept,
// and that needs so few digits that it has single precision.
import type { Choices, Relaxation } from "../backup.js";
import type { Change } from "../change.js";
import { HEADER } from "./layout.js";
import type { Operands } from "./operands.js";
import type { Sweeper } from "./sweeper.js";
import { type Cursors, type Kernel, load, splatAt, swapped, type Vector } from "./wat.js";

/** The kernels that go through the states one by one. Each takes a shift and a factor from the header. */
export function correctionKernels(operands: Operands): Kernel[] {
  const { innerStates } = operands;
  const kernelFor = (
    name: string,
    doubles: ("before" | "out")[],
    visit: (kernel: Kernel, at: Cursors, vector: Vector, [shift, factor]: string[]) => void,
  ): Kernel => {
    const kernel = operands.kernel(name, true);
    const fields = (["before", "out", "residual"] as const).map((field) => [
      field,
      operands.byState(
        kernel,
        field,
        doubles.some((own) => own === field),
      ),
    ]);
    const numbers = [0, 8].map((offset) => kernel.held(splatAt(HEADER.numbers + offset)));
    kernel.loops(innerStates.slice(0, -1), Object.fromEntries(fields), (row) =>
      kernel.tiles(innerStates.slice(-1), row, (tile, vectors) =>
        vectors.forEach((vector) => visit(kernel, tile, vector, numbers)),
      ),
    );
    return kernel;
  };
  const pairsOf = (vector: Vector): Vector[] =>
    [vector.slice(0, 2), vector.slice(2)].filter(({ length }) => length > 0);
  return [
    kernelFor(
      "narrow",
      ["before", "out"],
      (kernel, { before, out, residual }, vector, [shift, factor]) => {
        const [low, high = low] = pairsOf(vector).map((pair) =>
          kernel.held(
            `(f32x4.demote_f64x2_zero (f64x2.mul ${factor} (f64x2.sub (f64x2.sub ${load(out, pair)} ${load(before, pair)}) ${shift})))`,
          ),
        );
        kernel.store(
          residual,
          vector,
          `(i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 ${low} ${high})`,
        );
      },
    ),
    kernelFor("move", [], (kernel, { before, out }, vector, numbers) => {
      const [shift, factor] = numbers.map((number) => kernel.narrowed(number));
      const from = kernel.held(load(before, vector));
      const change = `(f32x4.sub (f32x4.sub ${load(out, vector)} ${from}) ${shift})`;
      kernel.store(out, vector, `(f32x4.add ${from} (f32x4.mul ${factor} ${change}))`);
    }),
    kernelFor("widen", ["out"], (kernel, { before, out, residual }, vector, [, factor]) => {
      const change = kernel.held(`(f32x4.sub ${load(before, vector)} ${load(residual, vector)})`);
      pairsOf(vector).forEach((pair, k) => {
        const wide = `(f64x2.promote_low_f32x4 ${k === 0 ? change : swapped(change, 8)})`;
        kernel.store(out, pair, `(f64x2.add ${load(out, pair)} (f64x2.mul ${factor} ${wide}))`);
      });
    }),
  ];
}

/**
 * A whole sweep has taken `before` to `values`. Its `change`, in units of its span and less its constant
 * part, is the residual. That keeps the correction clear of tiny numbers, which are slow to multiply.
 */
export function correcting(
  sweeper: Sweeper,
  {
    choices,
    discount,
    residual,
  }: { choices: Choices; discount: number; residual: ArrayBufferView },
  [values, before]: Float64Array[],
  { low, high }: Change,
): Relaxation {
  const unit = high - low;
  sweeper.inSingle("narrow", { before, out: values, residual }, [(low + high) / 2, 1 / unit]);
  const { buffer, byteOffset, length } = before;
  const halves = [0, 1].map(
    (half) => new Float32Array(buffer, byteOffset + 4 * half * length, length),
  );
  let [correction, out] = [residual, halves[0]];
  return {
    floor: 1e-5,
    sweep() {
      const change = sweeper.inSingle(
        "relax",
        { before: correction, out, residual, choices },
        [],
        discount,
      );
      return { low: unit * change.low, high: unit * change.high };
    },
    step(share, drift) {
      if (share !== 1) sweeper.inSingle("move", { before: correction, out }, [drift / unit, share]);
      [correction, out] = [out, halves[Number(out === halves[0])]];
    },
    finish() {
      sweeper.inSingle("widen", { before: correction, out: values, residual }, [0, unit]);
      return [values, before];
    },
  };
}
