import type { Operation } from "../../base/math/operations.js";

/** The least and greatest number of arguments of each function of numbers. */
export const FUNCTIONS = new Map<string, [number, number]>([
  ..."abs sqrt exp log log10 sin cos floor ceil round logistic logit"
    .split(" ")
    .map((name): [string, [number, number]] => [name, [1, 1]]),
  ["mod", [2, 2]],
  ["clamp", [3, 3]],
  ["min", [2, Infinity]],
  ["max", [2, Infinity]],
]);

/** Functions whose arguments are not all numbers, and how many they take. */
export const SPECIAL_FUNCTIONS = new Map([
  ["interpolate", 3],
  ["cdf", 2],
  ["quantile", 2],
  ["expected", 1],
]);

export const AGGREGATES = ["sum", "product", "min", "max", "mean", "count", "any", "all"];

export const CONSTANTS = new Map([
  ["pi", Math.PI],
  ["inf", Infinity],
]);

/** One way to write a distribution: the names of its arguments, and the operation that makes it. */
export interface Form {
  names: string[];
  op: Operation;
}

const form = (op: Operation, ...names: string[]): Form => ({ op, names });

export const DISTRIBUTIONS = new Map<string, Form[]>([
  ["bernoulli", [form("bernoulli", "prob"), form("bernoulli", "p")]],
  ["binomial", [form("binomial", "size", "prob")]],
  ["poisson", [form("poisson", "mean")]],
  ["negbinomial", [form("negbinomial", "mean", "size")]],
  ["multinomial", [form("multinomial", "size", "prob")]],
  ["normal", [form("normal", "mean", "sd")]],
  ["uniform", [form("uniform", "min", "max")]],
  ["lognormal", [form("lognormal", "meanlog", "sdlog"), form("lognormalByMean", "mean", "sd")]],
  ["gamma", [form("gamma", "shape", "rate"), form("gammaByMean", "mean", "sd")]],
  ["beta", [form("beta", "shape1", "shape2"), form("betaByMean", "mean", "sd")]],
  ["dirichlet", [form("dirichlet", "alpha")]],
]);

/** The form that arguments with these names fit. A lone argument needs no name. */
export function formOf(distribution: string, given: (string | undefined)[]): Form | undefined {
  return DISTRIBUTIONS.get(distribution)?.find(
    ({ names }) =>
      names.length === given.length &&
      ((given.length === 1 && given[0] === undefined) ||
        names.every((name) => given.includes(name))),
  );
}

export function isBuiltinCall(name: string): boolean {
  return FUNCTIONS.has(name) || SPECIAL_FUNCTIONS.has(name) || DISTRIBUTIONS.has(name);
}
