// The kernels that take one decision in each state. They do the last sum state by state.
import { scatter } from "./entries.js";
import { stridesOf } from "./layout.js";
import { atClasses, type Operands, rowsOf } from "./operands.js";
import { preparePayoff } from "./payoff.js";
import { type Dimension, sizeOf } from "./steps.js";
import {
  type Cursor,
  type Cursors,
  get,
  i32,
  type Kernel,
  load,
  plus,
  splat,
  times,
  type Vector,
} from "./wat.js";
import { policyStepOf } from "./work.js";

const ONE_LANE: Vector = [new Map()];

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

/** `follow` is P v, `collect` adds the rewards to that, and `push` is the transpose of `follow`. */
function underPolicy(operands: Operands, name: "follow" | "collect" | "push"): Kernel {
  const { shape, edges, outer, payoff } = operands.layout;
  const kernel = operands.kernel(name);
  const steps = edges.map((edge) => edge.steps[policyStepOf(shape, edge.steps, outer)]);
  const cursors = {
    ...operands.inputs(kernel, steps),
    ...(name === "collect" ? operands.payoffTables(kernel) : {}),
    out: operands.byState(kernel, "out"),
    choices: operands.byState(kernel, "choices"),
  };
  kernel.loops(operands.innerStates, cursors, (state) => {
    const code = get(kernel.local("i32", `(i32.load ${get(state.choices.at)})`));
    if (name !== "push")
      kernel.when(`(i32.lt_s ${code} ${i32(0)})`, () =>
        kernel.store(state.out, ONE_LANE, splat(0)),
      );
    atDecision(operands, kernel, state, code, (decided) => {
      const rows = rowsOf(steps, atClasses(kernel, steps, decided), false);
      if (name === "push") {
        const mass = kernel.held(load(state.out, ONE_LANE));
        return rows.forEach((row) => scatter(kernel, row, [ONE_LANE], [mass]));
      }
      const [future] = operands.sums(kernel, steps, rows, [ONE_LANE]);
      if (name === "follow") return kernel.store(state.out, ONE_LANE, future);
      const { reward } = preparePayoff(kernel, payoff, [], decided, false)(decided, ONE_LANE);
      kernel.store(state.out, ONE_LANE, `(f64x2.add ${future} ${reward})`);
    });
  });
  return kernel;
}

export function policyKernels(operands: Operands): Kernel[] {
  return (["follow", "collect", "push"] as const).map((name) => underPolicy(operands, name));
}
