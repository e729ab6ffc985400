// What a fused kernel keeps of each Q-value: the greatest, the decision that has it, or whether it is faulty.
import { HEADER } from "./layout.js";
import { closeness, isDefined, isTrue, type PayoffValues, select } from "./payoff.js";
import {
  type Cursors,
  get,
  type Kernel,
  load,
  offsetOf,
  splat,
  splatAt,
  type Vector,
} from "./wat.js";

function ifAllowed(qValue: string, { allowed }: PayoffValues): string {
  return allowed ? select(isTrue(allowed), qValue, splat("-inf")) : qValue;
}

export function keepBest(
  kernel: Kernel,
  { out }: Cursors,
  vector: Vector,
  qValue: string,
  payoff: PayoffValues,
): void {
  kernel.store(out, vector, `(f64x2.pmax ${load(out, vector)} ${ifAllowed(qValue, payoff)})`);
}

/** Leaves infinity in each state where an allowed decision meets something that is not finite. */
export function keepFaults(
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

/** Decisions do not come in declared order, so a tie goes to the smaller code. */
export function keepChoice(
  kernel: Kernel,
  { out, choices, code }: Cursors,
  vector: Vector,
  given: string,
  payoff: PayoffValues,
): void {
  const [qValue, held] = [ifAllowed(given, payoff), load(out, vector)].map((value) =>
    kernel.held(value),
  );
  const tie = kernel.held(
    `(f64x2.pmin ${splatAt(HEADER.tie)} ${closeness(`(f64x2.abs ${qValue})`)})`,
  );
  const offsets = vector.map((lane) => offsetOf(choices, lane));
  const at = get(choices.at);
  const first = `(v128.load32_zero offset=${offsets[0]} ${at})`;
  const heldCode = kernel.held(
    offsets.length > 1 ? `(v128.load32_lane offset=${offsets[1]} 2 ${at} ${first})` : first,
  );
  const ownCode = kernel.held(`(i64x2.splat (i64.extend_i32_u ${get(code.at)}))`);
  const advantage = kernel.held(`(f64x2.sub ${qValue} ${held})`);
  const close = kernel.held(`(f64x2.le (f64x2.abs ${advantage}) ${tie})`);
  const takes = kernel.held(
    `(v128.or (f64x2.gt ${advantage} ${tie}) (v128.and ${close} (i64x2.lt_s ${ownCode} ${heldCode})))`,
  );
  kernel.store(out, vector, select(takes, qValue, held));
  const kept = kernel.held(
    `(v128.or ${select(takes, ownCode, heldCode)} (v128.and ${close} (v128.const i64x2 1 1)))`,
  );
  offsets.forEach((offset, k) =>
    kernel.emit(`(v128.store32_lane offset=${offset} ${2 * k} ${at} ${kept})`),
  );
}
