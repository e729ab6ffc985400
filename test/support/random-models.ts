// Seeded random models. Each comes as source text and as plain functions that say the same, so
// that a test can work out its transitions without the compiler.
import {
  branch,
  call,
  clamp,
  combinations,
  constant,
  infix,
  is,
  positionsOf,
  range,
  Writer,
} from "./random-terms.js";

export const CRITERIA = ["horizon", "discounted", "total", "average"];

/** A quick run takes only `fewest`. MDPC_CASES and MDPC_SEED ask for a longer run, or for other models. */
export function seeds(count, fewest = Math.ceil(count / 3)) {
  const first = Number(process.env.MDPC_SEED ?? 0);
  const usual = process.env.MDPC_TESTS === "all" ? count : fewest;
  return range(Number(process.env.MDPC_CASES ?? usual)).map((k) => first + k);
}

/** Adds the model to the message of a failure. */
export async function showing({ source, params }, seed, work) {
  try {
    return await work();
  } catch (thrown) {
    thrown.message += `\nseed ${seed}, ${JSON.stringify(params)}\n${source}`;
    throw thrown;
  }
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
