// The reward and the requirements, computed in vectors from their tabulated parts.
import { CLOSENESS } from "../../../base/math/scalar.js";
import { CHANNEL, type Instruction, type Payoff } from "../../mdp/definition.js";
import { HEADER } from "./layout.js";
import { BINARY, UNARY } from "./operations.js";
import type { Dimension } from "./steps.js";
import { type Cursors, type Kernel, load, splat, splatAt, type Vector } from "./wat.js";

export const select = (mask: string, then: string, otherwise: string): string =>
  `(v128.bitselect ${then} ${otherwise} ${mask})`;
export const isTrue = (condition: string): string => `(f64x2.eq ${condition} ${splat(1)})`;
export const isDefined = (value: string): string => `(f64x2.eq ${value} ${value})`;

export const closeness = (size: string): string =>
  `(f64x2.mul ${splat(CLOSENESS)} (f64x2.pmax ${splat(1)} ${size}))`;

/** The language's comparison, with its allowance for rounding. */
function comparison(kernel: Kernel, op: string, a: string, b: string): string {
  const gap = kernel.held(`(f64x2.abs (f64x2.sub ${a} ${b}))`);
  const allowance = closeness(`(f64x2.pmax (f64x2.abs ${a}) (f64x2.abs ${b}))`);
  const close = `(v128.and (f64x2.le ${gap} ${allowance}) (f64x2.lt ${gap} ${splat("inf")}))`;
  const near = `(v128.or (f64x2.eq ${a} ${b}) ${close})`;
  const below = `(f64x2.lt ${a} ${b})`;
  const holds =
    op === "equal"
      ? near
      : op === "less"
        ? `(v128.andnot ${below} ${near})`
        : `(v128.or ${below} ${near})`;
  return select(
    `(v128.and ${isDefined(a)} ${isDefined(b)})`,
    `(v128.and ${holds} ${splat(1)})`,
    splat("nan"),
  );
}

function operation(kernel: Kernel, op: string, [a, b, c]: string[], careful: boolean): string {
  if (op in UNARY) return `(f64x2.${UNARY[op]} ${a})`;
  if (op in BINARY) return `(f64x2.${BINARY[op]} ${a} ${b})`;
  // The fast forms may drop an undefined value, which matters only while looking for one.
  if (op === "min" || op === "max") return `(f64x2.${careful ? "" : "p"}${op} ${a} ${b})`;
  if (op !== "if") return comparison(kernel, op, a, b);
  return select(isTrue(a), b, select(isDefined(a), c, a));
}

export interface PayoffValues {
  reward: string;
  allowed?: string;
}

/** The value of the last of some instructions, which read no weight. Table `k` is at the cursor `table${k}`. */
export function computedBy(
  kernel: Kernel,
  instructions: Instruction[],
  cursors: Cursors,
  careful: boolean,
): string {
  const known: string[] = [];
  for (const { op, args } of instructions) {
    const value =
      op === "table"
        ? load(cursors[`table${args[0]}`], [new Map()])
        : operation(
            kernel,
            op,
            args.map((k) => known[k]),
            careful,
          );
    known.push(kernel.held(value));
  }
  return known.at(-1)!;
}

/** The number under which the ratios by state are read as a table, in the kernels that have them. */
export const RATIOS = -1;

/** The payoff's instructions, and more that end with the weighted sum of its channels. */
function withWeights({ instructions, channels }: Payoff, isCharged: boolean): Instruction[] {
  const all = [...instructions];
  const add = (op: string, ...args: number[]): number => all.push({ op, args }) - 1;
  const weighted = (channel: number, k: number): number =>
    isCharged && k === CHANNEL.divisor
      ? add("multiply", add("table", RATIOS), add("subtract", add("weight", k), channel))
      : add("multiply", channel, add("weight", k));
  // The objective goes last, since the others are more often the same in every lane.
  channels
    .flatMap((channel, k) => (channel === null ? [] : [weighted(channel, k)]))
    .reduceRight((sum, term) => add("add", sum, term));
  return all;
}

/**
 * Computes now what is the same in every lane, and gives a function that computes the rest for
 * one vector. Table `k` is at the cursor `table${k}`.
 */
export function preparePayoff(
  kernel: Kernel,
  payoff: Payoff,
  lanes: Dimension[],
  cursors: Cursors,
  careful: boolean,
): (cursors: Cursors, vector: Vector) => PayoffValues {
  const [instructions, { allowed }] = [withWeights(payoff, `table${RATIOS}` in cursors), payoff];
  const compute = (
    { op, args }: Instruction,
    known: string[],
    at: Cursors,
    vector: Vector,
  ): string => {
    if (op === "table") return kernel.held(load(at[`table${args[0]}`], vector));
    if (op === "weight") return kernel.held(splatAt(HEADER.weights + 8 * args[0]));
    return kernel.held(
      operation(
        kernel,
        op,
        args.map((k) => known[k]),
        careful,
      ),
    );
  };
  const uniform: string[] = [];
  instructions.forEach((instruction, k) => {
    const { op, args } = instruction;
    const varies =
      op === "table"
        ? lanes.some((d) => cursors[`table${args[0]}`].strides.has(d))
        : op !== "weight" && args.some((arg) => !uniform[arg]);
    if (!varies) uniform[k] = compute(instruction, uniform, cursors, [new Map()]);
  });
  return (at, vector) => {
    const known: string[] = [];
    instructions.forEach(
      (instruction, k) => (known[k] = uniform[k] ?? compute(instruction, known, at, vector)),
    );
    return { reward: known.at(-1)!, allowed: allowed === undefined ? undefined : known[allowed] };
  };
}
