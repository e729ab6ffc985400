// The kernels that sweep explicit rows. They add in the same order as `SparseBackup`, and so give the same numbers.
import { CLOSENESS } from "../../../base/math/scalar.js";
import { STOPPED } from "../../../base/values/decision-code.js";
import { get, increment, plus, set } from "./wat.js";

/** After the range of states or rows, each kernel takes the addresses of these, then the discount and the tie. */
export const ARRAYS = [
  ...["pairStart", "decision", "reward", "row", "start", "next", "probability"],
  ...["values", "future", "out", "choices"],
] as const;

/** Those that end in "Shared" read each row's discounted mean from `future`, which "means" fills. */
export const SWEEPS = [
  ...["means", "policy", "best", "choose", "codes"],
  ...["bestShared", "chooseShared", "codesShared"],
];

const at = (array: string, index: string, shift: number): string =>
  `(i32.add ${get(array)} (i32.shl ${index} (i32.const ${shift})))`;
const word = (array: string, index: string): string => `(i32.load ${at(array, index, 2)})`;
const real = (array: string, index: string): string => `(f64.load ${at(array, index, 3)})`;

/** Runs `body` while the local `counter` is below the local `end`. */
function upTo(counter: string, end: string, body: string): string {
  const isBelow = `(i32.lt_u ${get(counter)} ${get(end)})`;
  return `(if ${isBelow} (then (loop ${body} ${increment(counter)} (br_if 0 ${isBelow}))))`;
}

function meanOver(row: string): string {
  const term = `(f64.mul ${real("probability", get("entry"))} ${real("values", word("next", get("entry")))})`;
  return `(block (result f64) ${set("own", row)} ${set("mean", "(f64.const 0)")}
${set("entry", word("start", get("own")))} ${set("entries", word("start", plus("own", 1)))}
${upTo("entry", "entries", set("mean", `(f64.add ${get("mean")} ${term})`))}
(f64.mul ${get("discount")} ${get("mean")}))`;
}

const tieAt = (value: string): string =>
  `(f64.min ${get("tie")} (f64.mul (f64.const ${CLOSENESS}) (f64.max (f64.const 1) (f64.abs ${value}))))`;
const putOut = (value: string): string => `(f64.store ${at("out", get("k"), 3)} ${value})`;
const putChoice = (value: string): string => `(i32.store ${at("choices", get("k"), 2)} ${value})`;
const ifChosen = (body: string): string =>
  `${set("chosen", word("choices", get("k")))} (if (i32.ne ${get("chosen")} (i32.const ${STOPPED})) (then ${body}))`;
const FIRST_PAIR = `${set("pair", word("pairStart", get("k")))} ${set("pairs", word("pairStart", plus("k", 1)))}`;

/** The bodies for one state, given how a pair's Q-value is found. */
function bodiesWith(qValue: (pair: string) => string): Record<string, string> {
  const best = `${FIRST_PAIR} ${set("most", "(v128.const f64x2 -inf -inf)")}
${upTo("pair", "pairs", set("most", `(f64x2.pmax ${get("most")} (f64x2.splat ${qValue("pair")}))`))}
${set("q", `(f64x2.extract_lane 0 ${get("most")})`)}`;
  const firstWithinTie = `${set("least", `(f64.sub ${get("q")} ${tieAt(get("q"))})`)} ${FIRST_PAIR}
(loop ${set("q", qValue("pair"))} (if (f64.lt ${get("q")} ${get("least")}) (then ${increment("pair")} (br 1))))
${putChoice(get("pair"))}`;
  const isTied = `(i32.and (i32.ne ${get("pair")} ${get("chosen")}) (f64.le (f64.abs (f64.sub ${qValue("pair")} ${get("q")})) ${get("least")}))`;
  return {
    best: `${best} ${putOut(get("q"))}`,
    choose: `${best} (if (f64.ne ${get("q")} (f64.const -inf)) (then ${firstWithinTie})) ${putOut(get("q"))}`,
    codes: ifChosen(`${set("q", qValue("chosen"))} ${set("least", tieAt(get("q")))} ${FIRST_PAIR}
${set("code", `(i32.shl ${word("decision", get("chosen"))} (i32.const 1))`)}
${upTo("pair", "pairs", set("code", `(i32.or ${get("code")} ${isTied})`))} ${putChoice(get("code"))}`),
  };
}

export function sweepsText(): string {
  const withFuture = (future: (row: string) => string): Record<string, string> =>
    bodiesWith(
      (pair) => `(f64.add ${real("reward", get(pair))} ${future(word("row", get(pair)))})`,
    );
  const shared = Object.entries(withFuture((row) => real("future", row)));
  const bodies: Record<string, string> = {
    means: `(f64.store ${at("future", get("k"), 3)} ${meanOver(get("k"))})`,
    policy: `${putOut("(f64.const 0)")} ${ifChosen(putOut(meanOver(word("row", get("chosen")))))}`,
    ...withFuture(meanOver),
    ...Object.fromEntries(shared.map(([name, body]) => [`${name}Shared`, body])),
  };
  const declared = (kind: string, type: string, names: string): string =>
    names.replace(/\w+/g, `(${kind} $$$& ${type})`);
  const head = `${declared("param", "i32", `k end ${ARRAYS.join(" ")}`)} ${declared("param", "f64", "discount tie")}
${declared("local", "i32", "pair pairs chosen code own entry entries")} ${declared("local", "f64", "mean q least")} (local $most v128)`;
  const functions = SWEEPS.map(
    (name) => `(func (export "${name}") ${head}\n${upTo("k", "end", bodies[name])})`,
  );
  return `(module (import "engine" "memory" (memory 1 65536 shared))\n${functions.join("\n")})`;
}
