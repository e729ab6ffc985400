// Seeded random models that cross stages, durations, `per`, `states where`, beliefs and constraints.
// Each is kept in parts, so that a test can rewrite it, and each stage has its step as plain
// functions for test/support/crossed-values.ts.
import {
  branch,
  call,
  combinations,
  constant,
  infix,
  is,
  named,
  range,
  term,
  Writer,
} from "./random-terms.js";

/** Each list of features, in an order in which neighbours differ in several. */
export const CROSSINGS = combinations([
  { name: "criterion", values: ["horizon", "discounted", "total", "average", "per"] },
  { name: "unseen", values: ["", "passive", "active", "hidden"] },
  ...["stages", "durations", "where", "constraint"].map((name) => ({ name, values: ["", name] })),
])
  // Without a discount or a horizon, learning costs nothing in the long run, so it has no optimum.
  .filter(({ criterion, unseen }) => unseen !== "active" || /horizon|discounted/.test(criterion))
  .map((chosen) => Object.values(chosen).filter(Boolean))
  .map((_, k, all) => all[(k * 103) % all.length]);

/**
 * With this chance in every step, an undiscounted process stops, or begins again under an average.
 * So all its totals are finite, and each policy has one recurrent class.
 */
const RENEWAL = 0.25;

const literal = (value) => term(`${value}`, () => value);
const bernoulli = (p) =>
  term(`bernoulli(${p.text})`, (s) => [
    [false, 1 - p.at(s)],
    [true, p.at(s)],
  ]);

/** Runs `write`, and takes the declarations that it made out of the top level. */
function declared(writer, write) {
  const from = writer.lines.length;
  return [write(), writer.lines.splice(from)];
}

function stagesOf(writer, has) {
  const count = has("stages") ? writer.int(2, 3) : 1;
  const isNested = count > 1 && writer.chance(0.3);
  const stages = [];
  for (const k of range(count)) {
    const [states, stateLines] = declared(writer, () =>
      k > 0 && writer.chance(0.5)
        ? [writer.variable("state", `s${k}`, 2, { mayBeGrid: false })]
        : [],
    );
    const [actions, actionLines] = declared(writer, () =>
      k === 0 || writer.chance(0.7) ? [writer.variable("action", `a${k}`, writer.int(2, 3))] : [],
    );
    const isInner = isNested && k > 0;
    const known = [...(isInner ? stages[0].actions : []), ...states];
    const name = has("stages") ? `phase${k}` : undefined;
    stages.push({ name, isInner, states, known, actions, choice: [...stateLines, ...actionLines] });
  }
  return stages;
}

/** Its `at` gives the next stage with that stage's own states. */
function gotoOf(writer, targets, pool) {
  const target = () => {
    const { name, states } = writer.pick(targets);
    const given = states.map((state) => {
      const value = () => literal(writer.pick(state.values));
      return [state.name, branch(writer.condition(pool, 0), value(), value())];
    });
    const args = given.map(([state, value]) => `${state}: ${value.text}`);
    return term(args.length > 0 ? `${name}(${args})` : name, (s) => ({
      stage: name,
      ...Object.fromEntries(given.map(([state, value]) => [state, value.at(s)])),
    }));
  };
  return branch(writer.condition(pool, 0), target(), target());
}

/** Fills in a stage's `body`, and its `events`, each of which gives a name its outcomes. */
function writeStep(writer, model, stage) {
  const { has, lasting, unseen, stages, start } = model;
  const { chance, pick, some } = writer;
  const place = stages.indexOf(stage);
  const [body, events] = [(stage.body = []), (stage.events = [])];
  const define = (line, name, value) => {
    body.push(`${line} ${value.text}`);
    events.push({ name, outcomes: (s) => [[value.at(s), 1]] });
  };
  const draw = (line, name, distribution) => {
    body.push(`${line} ~ ${distribution.text}`);
    events.push({ name, outcomes: distribution.at });
  };
  const clock = has("horizon") && chance(0.5) ? [{ name: "time" }] : [];
  const seen = [...lasting, ...stage.known, ...stage.actions, ...clock];

  const chances = () => writer.probability(some(seen, 0.4));
  const [w, v] = [{ name: `w${place}` }, { name: `v${place}` }];
  const telling = unseen ? branch(named(unseen.name), chances(), constant(0.375)) : chances();
  draw(`random ${w.name}`, w.name, bernoulli(telling));
  draw(`random ${v.name}`, v.name, writer.distribution(some(seen, 0.3)));
  const renews = has("total") || has("average") || has("per");
  const renewal = term(`renewal${place}`, (s) => s.renewal);
  if (renews) draw(`random ${renewal.text}`, "renewal", bernoulli(constant(RENEWAL)));
  const unlessRenewed = (first, value) =>
    renews && !has("total") ? branch(renewal, first, value) : value;

  for (const state of lasting) {
    const pool = [state, ...stage.actions, ...some(seen, 0.3), pick([w, v])];
    const first = literal(start[state.name]);
    let next = state.name === "over" ? renewal : writer.member(state, pool);
    if (state.onlyWhen) {
      const { name, value } = state.onlyWhen;
      next = branch(is({ name: `next ${name}` }, value), next, first);
    }
    const mayStay = has("stages") && !renews && !has("where") && chance(0.2);
    if (!mayStay) define(`next ${state.name} =`, `next ${state.name}`, unlessRenewed(first, next));
  }
  if (has("hidden")) {
    const stays = branch(named("h"), writer.probability(stage.actions), constant(0.25));
    draw("next h", "next h", bernoulli(stays));
    const sighted = branch(named("next h"), writer.probability(stage.actions), constant(0.125));
    if (chance(0.8)) draw(`observe sighting${place}`, "sighting", bernoulli(sighted));
  }

  // The first stage takes time, and one that may take none leads onward or back to the first.
  const mayBeInstant = place > 0 && chance(0.6);
  const lengths = [...(mayBeInstant ? [0, 0, 0] : []), 0.5, 1, 2];
  const length = () => writer.setting(lengths);
  if (has("durations")) {
    const cause = pick([stage.actions, seen, [w], [v]]);
    const duration =
      cause.length > 0 ? branch(writer.condition(cause, 0), length(), length()) : length();
    define("duration =", "duration", duration);
  } else if (has("stages")) define("duration =", "duration", constant(mayBeInstant ? 0 : 1));
  if (has("stages")) {
    const targets = stages.filter((_, k) => !mayBeInstant || k === 0 || k > place);
    const onward = gotoOf(writer, place === 0 ? targets.slice(1) : targets, [...seen, w, v]);
    const first = term(stages[0].name, () => ({ stage: stages[0].name }));
    define("goto", "goto", unlessRenewed(first, onward));
  }

  // One decision is allowed everywhere and takes no effort, so that any limit on effort can be kept.
  const resting = stage.actions.map((action) => is(action, pick(action.values)))[0];
  const paying = [...seen, ...some([w, v], 0.5)];
  let reward = infix(writer.number(paying, 2), "+", writer.number(seen, 1));
  if (resting) reward = infix(reward, "-", infix(resting, "*", constant(model.sign / 2)));
  if (unseen) reward = infix(reward, "+", infix(named(unseen.name), "*", writer.number(seen, 0)));
  define("reward r =", "r", reward);
  if (has("durations") && chance(0.5)) define("reward r at end =", "end", writer.number(paying, 1));
  define("reward effort =", "effort", resting ? infix(constant(1), "-", resting) : constant(0));
  if (has("per")) {
    const amount = call("abs", Math.abs, writer.number(paying, 1));
    define("reward amount =", "amount", infix(amount, "+", constant(mayBeInstant ? 0 : 0.5)));
  }
  if (resting && chance(0.4)) {
    stage.allows = infix(resting, "or", writer.condition(seen, 1));
    stage.choice.push(`require ${stage.allows.text}`);
  }
}

/** `features` is one of `CROSSINGS`. */
export function crossedModel(seed, features) {
  const writer = new Writer(seed);
  const { lines, int, chance, pick } = writer;
  const has = (feature) => features.includes(feature);
  const learns = has("active") || has("hidden");

  // A manager who learns would see a value between grid points, where the tests' own solver sees a point.
  const x = writer.variable("state", "x", int(2, 3), { mayBeGrid: false });
  const y = writer.variable("state", "y", int(2, 3), { mayBeGrid: !learns && !has("where") });
  const lasting = [x, y];
  const start = { x: pick(x.values), y: pick(y.values) };
  let exists = literal(true);
  if (has("where")) {
    y.onlyWhen = { name: "x", value: pick(x.values) };
    exists = infix(is(x, y.onlyWhen.value), "or", is(y, start.y));
    lines.push(`states where ${exists.text}`);
  }
  let stop = literal(false);
  if (has("total")) {
    lines.push("state over in bool", "stop when over");
    lasting.push({ name: "over", kind: "bool", values: [false, true] });
    [start.over, stop] = [false, named("over")];
  }
  const clock = has("horizon") ? [{ name: "time" }] : [];
  const ends = (has("total") || has("horizon")) && chance(0.7);
  const terminal = ends ? writer.number([x, y, ...clock], 1) : constant(0);
  if (ends) lines.push(`terminal r = ${terminal.text}`);

  const starts = Object.entries(start).map(([name, value]) => `${name} = ${value}`);
  const prior = pick([0.25, 0.5, 0.75]);
  const unseen = (has("passive") || learns) && { name: has("hidden") ? "h" : "u", prior };
  if (has("hidden")) {
    lines.push("hidden state h in bool");
    starts.push(`h ~ bernoulli(${prior})`);
  } else if (unseen) lines.push(`unknown u ~ bernoulli(${prior})`);
  const isOnGrid = learns && !has("horizon") && (!has("discounted") || chance(0.5));
  const points = isOnGrid || (learns && has("constraint")) ? 5 : undefined;
  if (has("passive")) lines.push("learning passive");
  else if (points) lines.push(`learning active, points ${points}`);

  const sign = pick([1, -1]);
  const horizon = has("horizon") ? int(1, 3) : Infinity;
  const discount = pick(has("horizon") ? [1, 0.75] : has("discounted") ? [0.5, 0.75] : [1]);
  const measure = (reward) =>
    has("per")
      ? `average ${reward} per amount`
      : `${has("average") ? "average" : "total"} ${reward}`;
  const discounting = discount < 1 ? `, discount ${discount}` : "";
  const ending = has("horizon") ? `, horizon ${horizon}` : "";
  lines.push(`${sign > 0 ? "maximize" : "minimize"} ${measure("r")}${discounting}${ending}`);
  const limitOf = (level) => `subject to ${measure("effort")} <= ${level}${discounting}`;
  const limit = has("constraint") ? pick([0.125, 0.25]) : undefined;
  if (limit) lines.push(limitOf(limit));

  const stages = stagesOf(writer, has);
  const model = {
    features: points ? [...features, "belief grid"] : features,
    ...{ has, lasting, unseen, points, stages, start, starts, exists, stop, terminal },
    ...{ sign, horizon, discount, limit, limitOf, lines, params: writer.params },
  };
  for (const stage of stages) writeStep(writer, model, stage);
  return { ...model, source: sourceOf(model) };
}

export function sourceOf({ lines, stages, starts }) {
  const [first] = stages;
  const block = ({ name, choice, body }, inner = []) =>
    name
      ? [`stage ${name} {`, ...[...choice, ...body, ...inner].map((line) => `  ${line}`), "}"]
      : [...choice, ...body];
  const others = (isInner) =>
    stages.slice(1).flatMap((stage) => (stage.isInner === isInner ? block(stage) : []));
  const start = `start ${[first.name ?? [], starts].flat().join(", ")}`;
  return [...lines, ...block(first, others(true)), ...others(false), start].join("\n");
}
