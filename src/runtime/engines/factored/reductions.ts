// What a fused kernel keeps of each Q-value: the greatest, the decision that has it, or whether it is faulty.
import { HEADER } from "./layout.js";
import { closeness, isDefined, isTrue, type PayoffValues, select } from "./payoff.js";
import { sizeOf } from "./steps.js";
import {
  type Cursor,
  type Cursors,
  get,
  type Kernel,
  load,
  offsetOf,
  splat,
  splatAt,
  type Vector,
} from "./wat.js";

/** From this many, a branch that passes over most of them pays for the times that it is guessed wrong. */
const MANY_DECISIONS = 32;

function ifAllowed(qValue: string, { allowed }: PayoffValues): string {
  return allowed ? select(isTrue(allowed), qValue, splat("-inf")) : qValue;
}

function keepBest(
  kernel: Kernel,
  { out }: Cursors,
  vector: Vector,
  qValue: string,
  payoff: PayoffValues,
): void {
  kernel.store(out, vector, `(f64x2.pmax ${load(out, vector)} ${ifAllowed(qValue, payoff)})`);
}

/** Leaves infinity in each state where an allowed decision meets something that is not finite. */
function keepFaults(
  kernel: Kernel,
  tile: Cursors,
  vector: Vector,
  qValue: string,
  payoff: PayoffValues,
): void {
  const flagged = ifAllowed(
    select(`(f64x2.lt (f64x2.abs ${qValue}) ${splat("inf")})`, splat(0), splat("inf")),
    payoff,
  );
  const verdict = payoff.allowed
    ? select(isDefined(payoff.allowed), flagged, splat("inf"))
    : flagged;
  keepBest(kernel, tile, vector, verdict, { reward: payoff.reward });
}

/** Each lane's code, in its low half. */
function codesAt(choices: Cursor, vector: Vector): string {
  const [first, second] = vector.map((lane) => offsetOf(choices, lane));
  const at = get(choices.at);
  const one = `(v128.load32_zero offset=${first} ${at})`;
  return second === undefined ? one : `(v128.load32_lane offset=${second} 2 ${at} ${one})`;
}

function storeCodes(kernel: Kernel, choices: Cursor, vector: Vector, codes: string): void {
  const held = kernel.held(codes);
  vector.forEach((lane, k) =>
    kernel.emit(
      `(v128.store32_lane offset=${offsetOf(choices, lane)} ${2 * k} ${get(choices.at)} ${held})`,
    ),
  );
}

function keepChoice(
  kernel: Kernel,
  tile: Cursors,
  vector: Vector,
  given: string,
  payoff: PayoffValues,
): void {
  const [qValue, held] = [ifAllowed(given, payoff), load(tile.out, vector)].map((value) =>
    kernel.held(value),
  );
  if (sizeOf(kernel.shape, kernel.shape.actions) < MANY_DECISIONS) {
    const isClose = `(f64x2.le (f64x2.abs (f64x2.sub ${qValue} ${held})) ${splatAt(HEADER.tie)})`;
    return kernel.when(
      `(v128.any_true ${isClose})`,
      () => compare(kernel, tile, vector, qValue, held),
      () => keepGreater(kernel, tile, vector, qValue, held),
    );
  }
  // Among many decisions, few come near the best so far.
  const isNear = `(f64x2.ge (f64x2.add ${qValue} (f64x2.add ${splatAt(HEADER.tie)} ${splatAt(HEADER.tie)})) ${held})`;
  kernel.when(`(v128.any_true ${isNear})`, () => compare(kernel, tile, vector, qValue, held));
}

/** Decisions do not come in declared order, so a tie goes to the smaller code. */
function compare(
  kernel: Kernel,
  { out, choices, code }: Cursors,
  vector: Vector,
  qValue: string,
  held: string,
): void {
  const tie = kernel.held(
    `(f64x2.pmin ${splatAt(HEADER.tie)} ${closeness(`(f64x2.abs ${qValue})`)})`,
  );
  const heldCode = kernel.held(codesAt(choices, vector));
  const ownCode = kernel.held(`(i64x2.splat (i64.extend_i32_u ${get(code.at)}))`);
  const advantage = kernel.held(`(f64x2.sub ${qValue} ${held})`);
  const close = kernel.held(`(f64x2.le (f64x2.abs ${advantage}) ${tie})`);
  const takes = kernel.held(
    `(v128.or (f64x2.gt ${advantage} ${tie}) (v128.and ${close} (i64x2.lt_s ${ownCode} ${heldCode})))`,
  );
  kernel.store(out, vector, select(takes, qValue, held));
  const tied = `(v128.and ${close} (v128.const i64x2 1 1))`;
  storeCodes(kernel, choices, vector, `(v128.or ${select(takes, ownCode, heldCode)} ${tied})`);
}

/** Keeps the first decision met that has the greatest value, with no thought for ties. */
function keepGreedy(
  kernel: Kernel,
  tile: Cursors,
  vector: Vector,
  given: string,
  payoff: PayoffValues,
): void {
  const qValue = kernel.held(ifAllowed(given, payoff));
  keepGreater(kernel, tile, vector, qValue, kernel.held(load(tile.out, vector)));
}

function keepGreater(
  kernel: Kernel,
  { out, choices, code }: Cursors,
  vector: Vector,
  qValue: string,
  held: string,
): void {
  kernel.store(out, vector, `(f64x2.pmax ${held} ${qValue})`);
  const takes = kernel.held(`(f64x2.gt ${qValue} ${held})`);
  const ownCode = `(i32x4.splat ${get(code.at)})`;
  const [first, second] = vector.map((lane) => offsetOf(choices, lane));
  const at = get(choices.at);
  if (second !== first + 4)
    return storeCodes(kernel, choices, vector, select(takes, ownCode, codesAt(choices, vector)));
  const packed = `(i8x16.shuffle 0 1 2 3 8 9 10 11 0 1 2 3 8 9 10 11 ${takes} ${takes})`;
  const kept = select(packed, ownCode, `(v128.load64_zero offset=${first} ${at})`);
  kernel.emit(`(v128.store64_lane offset=${first} 0 ${at} ${kept})`);
}

export const REDUCTIONS = {
  best: keepBest,
  improve: keepGreedy,
  choose: keepChoice,
  audit: keepFaults,
};
