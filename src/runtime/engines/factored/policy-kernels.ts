// The kernels that take one decision in each state.
import { scatter } from "./entries.js";
import { type PlacedStep, stridesOf } from "./layout.js";
import { atClasses, type Operands, rowsOf } from "./operands.js";
import { preparePayoff, select } from "./payoff.js";
import { type Dimension, sizeOf } from "./steps.js";
import {
  type Cursor,
  type Cursors,
  get,
  i32,
  type Kernel,
  load,
  loadWords,
  offsetOf,
  plus,
  splat,
  swapped,
  times,
  type Vector,
} from "./wat.js";
import { policyStepOf } from "./work.js";

/** In vectors. A tile is summed once for each decision that it has, so a wider one was slower on the duck stocks. */
const RELAXED_TILE = 2;
const ONE_LANE: Vector = [new Map()];

function codeAt(kernel: Kernel, { choices }: Cursors): string {
  return get(kernel.local("i32", `(i32.load ${get(choices.at)})`));
}

/** Runs `body` with the cursors moved to the state's decision, if the outer loops are at that. */
function atDecision(
  operands: Operands,
  kernel: Kernel,
  state: Cursors,
  code: string,
  body: (cursors: Cursors) => void,
): void {
  const { shape, outer } = operands.layout;
  const [strides] = stridesOf(shape, shape.actions, 2);
  const digit = (slot: Dimension): string =>
    `(i32.rem_u (i32.div_u ${code} ${i32(strides.get(slot)!)}) ${i32(sizeOf(shape, [slot]))})`;
  const isDue = shape.actions
    .filter((slot) => outer.includes(slot))
    .map((slot) => `(i32.eq ${digit(slot)} ${operands.counter(slot)})`)
    .reduce((all, one) => `(i32.and ${all} ${one})`, `(i32.ge_s ${code} ${i32(0)})`);
  kernel.when(isDue, () => {
    const inner = shape.actions.filter(
      (slot) => !outer.includes(slot) && sizeOf(shape, [slot]) > 1,
    );
    const digits = inner.map((slot) => get(kernel.local("i32", digit(slot))));
    const decided = (cursor: Cursor): Cursor => {
      const moves = inner.flatMap((slot, k) =>
        cursor.strides.has(slot) ? times(digits[k], cursor.strides.get(slot)!) : [],
      );
      return { ...cursor, at: kernel.local("i32", moves.reduce(plus, get(cursor.at))) };
    };
    body(Object.fromEntries(Object.entries(state).map(([key, cursor]) => [key, decided(cursor)])));
  });
}

/** Runs `body` for each decision that some lane of a tile takes, with the lanes that take it. */
function forEachDecision(
  kernel: Kernel,
  choices: Cursor,
  vectors: Vector[],
  body: (code: string, masks: string[]) => void,
): void {
  const codes = vectors.map((vector) => {
    // A lane's mask must be as wide as its value.
    const offsets = vector.flatMap((lane) =>
      new Array<number>(kernel.isSingle ? 1 : 2).fill(offsetOf(choices, lane)),
    );
    return kernel.held(
      `(v128.and ${loadWords(get(choices.at), offsets)} (i32x4.splat ${i32(~1)}))`,
    );
  });
  // The codes are unsigned here, so that those below `from` wrap round to the end.
  const leastFrom = (from: string): string => {
    const shift = kernel.held(`(i32x4.splat ${from})`);
    const least = kernel.held(
      codes
        .map((code) => `(i32x4.sub ${code} ${shift})`)
        .reduce((a, b) => `(i32x4.min_u ${a} ${b})`),
    );
    const half = kernel.held(`(i32x4.min_u ${least} ${swapped(least, 8)})`);
    return plus(from, `(i32x4.extract_lane 0 (i32x4.min_u ${half} ${swapped(half, 4)}))`);
  };
  const [code, last] = [kernel.local("i32", leastFrom(i32(0))), kernel.local("i32", i32(0))];
  kernel.repeat(
    () => {
      const taken = kernel.held(`(i32x4.splat ${get(code)})`);
      body(
        get(code),
        codes.map((own) => `(i32x4.eq ${own} ${taken})`),
      );
      kernel.emit(`(local.set ${last} ${get(code)})`);
      kernel.emit(`(local.set ${code} ${leastFrom(plus(get(last), i32(2)))})`);
    },
    `(i32.gt_u ${get(code)} ${get(last)})`,
  );
}

function policySteps({ layout: { shape, edges, outer } }: Operands): PlacedStep[] {
  return edges.map(({ steps }) => steps[policyStepOf(shape, steps, outer)]);
}

function cursorsOf(operands: Operands, kernel: Kernel, steps: PlacedStep[]): Cursors {
  return {
    ...operands.inputs(kernel, steps),
    out: operands.byState(kernel, "out"),
    choices: operands.byState(kernel, "choices"),
  };
}

/**
 * `follow` is P v. To that `collect` adds the rewards, and `relax` a residual in single precision.
 * Neighbouring states mostly decide alike, and then share vectors.
 */
export function backwards(operands: Operands, name: "follow" | "collect" | "relax"): Kernel {
  const { shape, payoff } = operands.layout;
  const kernel = operands.kernel(name, name === "relax");
  const steps = policySteps(operands);
  const [{ lanes: own }] = steps;
  const lanes = own.every((d) => d < shape.stateCount) && steps.length === 1 ? own : [];
  const cursors = {
    ...cursorsOf(operands, kernel, steps),
    ...(name === "collect" && operands.payoffTables(kernel)),
    ...(name === "relax" && { residual: operands.byState(kernel, "residual") }),
  };
  const decide = (tile: Cursors, vectors: Vector[], code: string, masks?: string[]): void => {
    const store = (values: string[]): void =>
      vectors.forEach((vector, k) =>
        kernel.store(
          tile.out,
          vector,
          masks ? select(masks[k], values[k], load(tile.out, vector)) : values[k],
        ),
      );
    kernel.when(`(i32.lt_s ${code} ${i32(0)})`, () => store(vectors.map(() => splat(0))));
    atDecision(operands, kernel, tile, code, (decided) => {
      const rows = rowsOf(steps, atClasses(kernel, steps, decided), false);
      const futures = operands.sums(kernel, steps, rows, vectors);
      if (name === "follow") return store(futures);
      if (name === "relax")
        return store(
          futures.map((own, k) => `(f32x4.add ${own} ${load(tile.residual, vectors[k])})`),
        );
      const payoffAt = preparePayoff(kernel, payoff, lanes, decided, false);
      store(
        futures.map((future, k) => `(f64x2.add ${future} ${payoffAt(decided, vectors[k]).reward})`),
      );
    });
  };
  const loops = operands.innerStates.filter((slot) => !lanes.includes(slot));
  kernel.loops(loops, cursors, (row) => {
    if (lanes.length === 0) return decide(row, [ONE_LANE], codeAt(kernel, row));
    kernel.tiles(
      lanes,
      row,
      (tile, vectors) =>
        forEachDecision(kernel, tile.choices, vectors, (code, masks) =>
          decide(tile, vectors, code, masks),
        ),
      name === "relax" ? RELAXED_TILE : undefined,
    );
  });
  return kernel;
}

/** The transpose of `follow`, one state at a time. */
function push(operands: Operands): Kernel {
  const kernel = operands.kernel("push");
  const steps = policySteps(operands);
  kernel.loops(operands.innerStates, cursorsOf(operands, kernel, steps), (state) => {
    const mass = kernel.held(load(state.out, ONE_LANE));
    kernel.whenAny([mass], () =>
      atDecision(operands, kernel, state, codeAt(kernel, state), (decided) => {
        for (const row of rowsOf(steps, atClasses(kernel, steps, decided), false))
          scatter(kernel, row, [ONE_LANE], [mass]);
      }),
    );
  });
  return kernel;
}

/** Marks the rows that the slab's states read under the policy, and gives a cursor on the marks. */
export function markRows(operands: Operands, kernel: Kernel): Cursor {
  const { address, strides, bytes } = operands.layout.marks!;
  const marks = operands.cursor(kernel, plus("(local.get $frame)", i32(address)), strides);
  kernel.emit(`(memory.fill ${get(marks.at)} ${i32(0)} ${i32(bytes)})`);
  const cursors = { marks, choices: operands.byState(kernel, "choices") };
  kernel.loops(operands.innerStates, cursors, (state) =>
    atDecision(operands, kernel, state, codeAt(kernel, state), (decided) =>
      kernel.emit(`(i32.store8 ${get(decided.marks.at)} ${i32(1)})`),
    ),
  );
  return marks;
}

export function policyKernels(operands: Operands): Kernel[] {
  return [backwards(operands, "follow"), backwards(operands, "collect"), push(operands)];
}
