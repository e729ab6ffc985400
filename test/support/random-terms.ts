// Seeded random expressions, each as source text and as a plain function that says the same.
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { uniformInt } from "pure-rand/distribution/uniformInt";

export const range = (count) => Array.from({ length: count }, (_, k) => k);
export const clamp = (x, low, high) => Math.min(high, Math.max(low, x));

// A term is its text, and its value given the names in scope. Every number is a short binary
// fraction, so that comparisons are exact.
export const term = (text, at) => ({ text, at });
export const constant = (value) => term(value < 0 ? `(${value})` : `${value}`, () => value);
export const named = (name) => term(name, (scope) => scope[name]);
export const branch = (c, a, b) =>
  term(`(if ${c.text} then ${a.text} else ${b.text})`, (s) => (c.at(s) ? a.at(s) : b.at(s)));
export const call = (name, f, ...args) =>
  term(`${name}(${args.map(({ text }) => text).join(", ")})`, (s) =>
    f(...args.map((arg) => +arg.at(s))),
  );
const OPERATORS = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "<": (a, b) => a < b,
  ">=": (a, b) => a >= b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  and: (a, b) => Boolean(a && b),
  or: (a, b) => Boolean(a || b),
};
export const infix = (a, operator, b) =>
  term(`(${a.text} ${operator} ${b.text})`, (s) => OPERATORS[operator](+a.at(s), +b.at(s)));
export const is = ({ name }, value) => term(`(${name} == ${value})`, (s) => s[name] === value);

export class Writer {
  lines = [];
  params = {};

  constructor(seed) {
    this.generator = xoroshiro128plus(seed);
    this.generator.jump();
  }

  int = (low, high) => uniformInt(this.generator, low, high);
  chance = (p) => this.int(0, 999) < 1000 * p;
  pick = (list) => list[this.int(0, list.length - 1)];
  some = (list, p) => list.filter(() => this.chance(p));

  /** A constant, or now and then a parameter whose default is something else. */
  setting(values) {
    const value = this.pick(values);
    if (this.chance(0.8)) return constant(value);
    const name = `p${Object.keys(this.params).length}`;
    this.params[name] = value;
    this.lines.push(`param ${name} = ${this.pick(values)}`);
    return term(name, () => value);
  }

  variable(keyword, name, size, { mayBeGrid = keyword === "state" } = {}) {
    const kinds = ["integer", "integer", "listed"];
    if (size === 2) kinds.push("bool", "bool");
    if (size <= 4) kinds.push("label");
    if (mayBeGrid && size > 1) kinds.push("grid", "grid");
    const kind = this.pick(kinds);
    const first = this.int(-1, 1);
    const values = {
      bool: [false, true],
      label: range(size).map((k) => `${name}_${k}`),
      integer: range(size).map((k) => first + k),
      listed: range(size).map((k) => first + k / 2),
      grid: range(size).map((k) => first + k + (k > 1 && first > 0 ? 1 : 0)),
    }[kind];
    const listed = `{${values.join(", ")}}`;
    const spanned = `${values[0]}..${values.at(-1)}`;
    const set = { bool: "bool", integer: spanned, grid: `grid ${first > 0 ? listed : spanned}` };
    this.lines.push(`${keyword} ${name} in ${set[kind] ?? listed}`);
    return { name, kind, values };
  }

  number(pool, depth) {
    if (pool.length === 0 || this.chance(0.12)) return this.setting([-1, 0, 0.5, 1, 2]);
    if (depth === 0) {
      const variable = this.pick(pool);
      if (variable.kind !== "label") return named(variable.name);
      const results = variable.values.map(() => this.int(-1, 2));
      const arms = variable.values.map((label, k) => `${label}: ${results[k]}`);
      return term(
        `(match ${variable.name} {${arms.join(", ")}})`,
        (s) => results[variable.values.indexOf(s[variable.name])],
      );
    }
    const [a, b] = [this.number(pool, depth - 1), this.number(pool, this.int(0, depth - 1))];
    return this.pick([
      () => infix(a, "+", b),
      () => infix(a, "-", b),
      () => infix(a, "*", b),
      () => call("min", Math.min, a, b),
      () => call("max", Math.max, a, b),
      () => call("abs", Math.abs, infix(a, "-", b)),
      () => branch(this.condition(pool, 0), a, b),
    ])();
  }

  condition(pool, depth) {
    if (depth > 0) {
      const operator = this.pick(["and", "or"]);
      return infix(this.condition(pool, depth - 1), operator, this.condition(pool, 0));
    }
    const listed = pool.filter(({ values }) => values);
    if (listed.length > 0 && this.chance(0.5)) {
      const variable = this.pick(listed);
      return is(variable, this.pick(variable.values));
    }
    return infix(this.number(pool, 0), this.pick(["<", ">=", "!="]), this.number(pool, 0));
  }

  probability(pool) {
    const one = () => this.setting([0, 0.125, 0.25, 0.25, 0.5, 0.5, 0.75, 1]);
    return pool.length > 0 && this.chance(0.6)
      ? branch(this.condition(pool, 0), one(), one())
      : one();
  }

  /** Its `at` gives pairs of an outcome and its probability. */
  categorical(pool, outcome) {
    const [a, b, c, p] = [outcome(), outcome(), outcome(), this.probability(pool)];
    return term(
      `categorical {${a.text}: ${p.text} / 4, ${b.text}: rest, ${c.text}: 0.75 * ${p.text}}`,
      (s) => [
        [a.at(s), p.at(s) / 4],
        [b.at(s), 1 - p.at(s)],
        [c.at(s), 0.75 * p.at(s)],
      ],
    );
  }

  distribution(pool) {
    if (this.chance(0.4)) return this.categorical(pool, () => this.number(this.some(pool, 0.3), 0));
    if (this.chance(0.2)) return term("choice(-1..1)", () => [-1, 0, 1].map((x) => [x, 1 / 3]));
    const p = this.probability(pool);
    if (this.chance(0.6))
      return term(`bernoulli(${p.text})`, (s) => [
        [0, 1 - p.at(s)],
        [1, p.at(s)],
      ]);
    return term(`binomial(size: 2, prob: ${p.text})`, (s) => [
      [0, (1 - p.at(s)) ** 2],
      [1, 2 * p.at(s) * (1 - p.at(s))],
      [2, p.at(s) ** 2],
    ]);
  }

  /** A value that the state can take next. */
  member({ name, kind, values }, pool) {
    const [low, high] = [values[0], values.at(-1)];
    if (kind === "bool") return this.condition(pool, this.int(0, 1));
    if (kind === "label") {
      const label = () => ((text) => term(text, () => text))(this.pick(values));
      const otherwise = branch(this.condition(pool, 0), label(), label());
      return branch(this.condition(pool, 0), this.chance(0.5) ? named(name) : label(), otherwise);
    }
    const change = this.number(pool, this.int(0, 2));
    const moves = values.length > 4 ? this.chance(0.9) : this.chance(0.6);
    const moved = moves ? infix(named(name), "+", change) : change;
    if (kind === "grid") return infix(moved, "*", constant(this.pick([0.5, 0.75, 1, 1])));
    const step = constant(kind === "listed" ? 0.5 : 1);
    const whole = call("floor", Math.floor, infix(moved, "*", constant(1 / step.at())));
    if (this.chance(0.7))
      return call("clamp", clamp, infix(whole, "*", step), constant(low), constant(high));
    const wrapped = call("mod", (x, n) => ((x % n) + n) % n, whole, constant(values.length));
    return infix(constant(low), "+", infix(wrapped, "*", step));
  }
}

/** Every way to give the variables values, the first changing slowest. */
export function combinations(variables) {
  return variables.reduce(
    (all, { name, values }) => all.flatMap((some) => values.map((x) => ({ ...some, [name]: x }))),
    [{}],
  );
}

/** Pairs of a position among the values and its share. */
export function positionsOf({ kind, values }, value) {
  if (kind !== "grid") return [[values.indexOf(value), 1]];
  const cell = Math.max(0, values.findIndex((point) => point >= value) - 1);
  const share = (value - values[cell]) / (values[cell + 1] - values[cell]);
  return [
    [cell, 1 - share],
    [cell + 1, share],
  ];
}
