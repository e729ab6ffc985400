// Seeded random models. Each comes as source text and as plain functions that say the same, so
// that a test can work out its transitions without the compiler.
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { uniformInt } from "pure-rand/distribution/uniformInt";

export const CRITERIA = ["horizon", "discounted", "total", "average"];

const range = (count) => Array.from({ length: count }, (_, k) => k);
const clamp = (x, low, high) => Math.min(high, Math.max(low, x));

// A term is its text, and its value given the names in scope. Every number is a short binary
// fraction, so that comparisons are exact.
const term = (text, at) => ({ text, at });
const constant = (value) => term(value < 0 ? `(${value})` : `${value}`, () => value);
const named = (name) => term(name, (scope) => scope[name]);
const branch = (c, a, b) =>
  term(`(if ${c.text} then ${a.text} else ${b.text})`, (s) => (c.at(s) ? a.at(s) : b.at(s)));
const call = (name, f, ...args) =>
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
const infix = (a, operator, b) =>
  term(`(${a.text} ${operator} ${b.text})`, (s) => OPERATORS[operator](+a.at(s), +b.at(s)));
const is = ({ name }, value) => term(`(${name} == ${value})`, (s) => s[name] === value);

class Writer {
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

  variable(keyword, name, size) {
    const kinds = ["integer", "integer", "listed"];
    if (size === 2) kinds.push("bool", "bool");
    if (size <= 4) kinds.push("label");
    if (keyword === "state" && size > 1) kinds.push("grid", "grid");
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

function positionsOf({ kind, values }, value) {
  if (kind !== "grid") return [[values.indexOf(value), 1]];
  const cell = Math.max(0, values.findIndex((point) => point >= value) - 1);
  const share = (value - values[cell]) / (values[cell + 1] - values[cell]);
  return [
    [cell, 1 - share],
    [cell + 1, share],
  ];
}

const SMALL_SHAPES = [
  [[2, 2], [2]],
  [
    [2, 2],
    [2, 2],
  ],
  [[2, 2], [3]],
  [[2, 3], [2]],
  [[3, 2], [2]],
  [[3, 2], [3]],
  [[2, 2, 2], [2]],
  [[2, 4], [2]],
  [[4], [2, 2]],
  [[5], [3]],
  [
    [3, 1],
    [3, 2],
  ],
];

function largeShape({ int, pick, chance }) {
  const states = pick([
    [int(17, 40), int(17, 40)],
    [int(2, 5), int(17, 30), int(2, 7)],
    [int(17, 25), int(2, 3), int(17, 25)],
    [int(2, 4), int(2, 4), int(3, 5), int(17, 23)],
    [int(17, 40), int(3, 9), 2],
  ]);
  return [states, chance(0.5) ? [int(2, 9)] : [int(2, 3), int(2, 5)]];
}

/** A small model has few enough policies to try them all. */
export function randomModel(seed, criterion, { large = false } = {}) {
  const writer = new Writer(seed);
  const { lines, int, chance, pick, some } = writer;
  const [stateSizes, actionSizes] = large ? largeShape(writer) : pick(SMALL_SHAPES);
  const states = stateSizes.map((size, k) => writer.variable("state", `x${k}`, size));
  const actions = actionSizes.map((size, k) => writer.variable("action", `a${k}`, size));
  const clock = criterion === "horizon" && chance(0.5) ? [{ name: "time" }] : [];
  const known = [...states, ...actions, ...clock];

  // What happens in a step, in order: each gives a name its outcomes.
  const events = [];
  const define = (keyword, name, value) => {
    lines.push(`${keyword} ${name} = ${value.text}`);
    events.push({ name, outcomes: (s) => [[value.at(s), 1]] });
  };
  const draw = (keyword, name, distribution) => {
    lines.push(`${keyword} ${name} ~ ${distribution.text}`);
    events.push({ name, outcomes: distribution.at });
  };
  if (chance(0.5)) {
    const [a, b] = [writer.condition(states, 1), writer.condition(known, 0)];
    define("let", "few", infix(a, "+", b));
    known.push({ name: "few" }, { name: "few" });
  }
  const draws = [];
  for (const k of range(int(0, 3))) {
    draw("random", `w${k}`, writer.distribution(some([...known, ...draws], 0.4)));
    draws.push({ name: `w${k}` });
  }
  const later = [];
  for (const state of states) {
    const pool = [state, pick(actions), ...some(known, 0.25), ...some([...draws, ...draws], 0.6)];
    pool.push(...some(later, 0.15));
    const name = `next ${state.name}`;
    const member = () => writer.member(state, pool);
    if (chance(0.25)) draw("next", state.name, writer.categorical(pool, member));
    else define("next", state.name, member());
    const { outcomes } = events.pop();
    const held = (x) =>
      state.kind === "grid" ? clamp(x, state.values[0], state.values.at(-1)) : x;
    events.push({ name, outcomes: (s) => outcomes(s).map(([x, p]) => [held(x), p]) });
    if (state.kind !== "label") later.push({ name });
  }

  const direction = pick(["maximize", "minimize"]);
  const sign = direction === "maximize" ? 1 : -1;
  const paying = [...known, ...some(draws, 0.5), ...some(later, 0.4)];
  let reward = infix(writer.number(paying, 2), "+", writer.number(known, 1));
  if (criterion === "total" && chance(0.7))
    reward = infix(constant(-sign), "*", call("abs", Math.abs, reward));
  if (criterion === "total" && chance(0.5))
    reward = branch(writer.condition(known, 0), reward, constant(0));
  lines.push(`reward r = ${reward.text}`);

  // One decision stays allowed everywhere, so that no state is a dead end.
  const fallback = actions
    .map((action) => is(action, pick(action.values)))
    .reduce((a, b) => infix(a, "and", b));
  const allows =
    chance(0.4) && infix(fallback, "or", writer.condition([...states, ...actions, ...clock], 1));
  if (allows) lines.push(`require ${allows.text}`);
  const stopping = { horizon: 0.3, discounted: 0.3, total: 0.85, average: 0 }[criterion];
  const stopper = pick(states);
  const stop = chance(stopping) && is(stopper, pick(stopper.values));
  if (stop) lines.push(`stop when ${stop.text}`);
  const ends = (stop || criterion === "horizon") && chance(0.7);
  const terminal = ends && writer.number([...states, ...clock], 1);
  if (terminal) lines.push(`terminal r = ${terminal.text}`);

  const horizon = criterion === "horizon" ? int(1, 4) : Infinity;
  const discounts = { horizon: [1, 0.9], discounted: [0.5, 0.9, 0.99] }[criterion] ?? [1];
  const discount = pick(discounts);
  const clauses = [`${direction} ${criterion === "average" ? "average" : "total"} r`];
  if (discount < 1) clauses.push(`discount ${discount}`);
  if (horizon < Infinity) clauses.push(`horizon ${horizon}`);
  const points = combinations(states);
  const start = int(0, points.length - 1);
  const starts = states.map(({ name }) => `${name} = ${points[start][name]}`);
  lines.push(clauses.join(", "), `start ${starts.join(", ")}`);

  function row(scope) {
    const found = { reward: 0, next: new Map() };
    const land = (k, index, p) => {
      if (k === states.length) return found.next.set(index, (found.next.get(index) ?? 0) + p);
      for (const [position, share] of positionsOf(states[k], scope[`next ${states[k].name}`]))
        if (share > 0) land(k + 1, index * states[k].values.length + position, p * share);
    };
    const happen = (k, p) => {
      if (k === events.length) {
        found.reward += p * sign * reward.at(scope);
        return land(0, 0, p);
      }
      for (const [value, share] of events[k].outcomes(scope)) {
        scope[events[k].name] = value;
        if (share > 0) happen(k + 1, p * share);
      }
    };
    happen(0, 1);
    return found;
  }

  const decisions = combinations(actions);
  return {
    source: lines.join("\n"),
    params: writer.params,
    ...{ criterion, sign, discount, horizon, points, start, decisions },
    /** With the sign that is maximised, as are the rows' rewards. */
    terminal: (point, time) => (terminal ? sign * terminal.at({ ...point, time }) : 0),
    /** A row for each allowed decision; none at a stop. */
    rows: (point, time) =>
      stop && stop.at(point)
        ? []
        : decisions.flatMap((action) => {
            const scope = { ...point, ...action, time };
            return !allows || allows.at(scope) ? [{ action, ...row(scope) }] : [];
          }),
  };
}
