import * as math from "./index.js";

type Numbers = (...args: number[]) => number;

/** Those that generated code writes with an operator or as `Math.name`. */
const native = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
  negate: (a) => -a,
  min: Math.min,
  max: Math.max,
  abs: Math.abs,
  sqrt: Math.sqrt,
  exp: Math.exp,
  log: Math.log,
  log10: Math.log10,
  sin: Math.sin,
  cos: Math.cos,
} satisfies Record<string, Numbers>;

const continuous = {
  normal: math.normal,
  uniform: math.uniform,
  lognormal: math.lognormal,
  lognormalByMean: math.lognormalByMean,
  gamma: math.gamma,
  gammaByMean: math.gammaByMean,
  beta: math.beta,
  betaByMean: math.betaByMean,
  dirichlet: math.dirichlet,
};

const distributions = {
  ...continuous,
  categorical: math.categorical,
  bernoulli: math.bernoulli,
  choice: math.choice,
  binomial: math.binomial,
  betabinomial: math.betabinomial,
  poisson: math.poisson,
  negbinomial: math.negbinomial,
  multinomial: math.multinomial,
  nodes: math.nodes,
  quantiles: math.quantiles,
  rounded: math.rounded,
  outcomeIndex: math.outcomeIndex,
};

/** What each operation computes: for folding constants, and for tracing a fault to its cause. */
export const operations = {
  ...native,
  ...distributions,
  equal: math.equal,
  less: math.less,
  atMost: math.atMost,
  floor: math.floor,
  ceil: math.ceil,
  round: math.round,
  mod: math.mod,
  power: math.power,
  logistic: math.logistic,
  logit: math.logit,
  interpolate: math.interpolate,
  element: math.element,
  cdf: math.cdf,
  quantile: math.quantile,
  outcomeValue: math.outcomeValue,
  list: (...items: number[]) => items,
  position: (set: math.MemberSet, x: number) => set.position(x),
  contains: (set: math.MemberSet, x: number) => set.contains(x),
  if: (condition: number, then: unknown, otherwise: unknown) =>
    condition === 1
      ? then
      : condition === 0
        ? otherwise
        : typeof then === "number"
          ? NaN
          : math.unchosen,
  /** What a `match` gives when nothing matches. */
  unmatched: () => NaN,
  unchosen: () => math.unchosen,
};

export type Operation = keyof typeof operations;

export function isNative(op: string): boolean {
  return op in native;
}

export function isContinuousFamily(op: string): boolean {
  return op in continuous;
}

export function isDistributionFamily(op: string): boolean {
  return op in distributions;
}

export function apply<Result>(op: Operation, args: unknown[]): Result {
  return (op === "list" ? args : Reflect.apply(operations[op], undefined, args)) as Result;
}
