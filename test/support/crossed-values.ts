// The optimal value of a model from crossed-models.ts, by the textbook recursions and without the compiler.
import { combinations, positionsOf } from "./random-terms.js";

function memoised(make) {
  const made = new Map();
  return (...args) => {
    const key = JSON.stringify(args);
    if (!made.has(key)) made.set(key, make(...args));
    return made.get(key);
  };
}

/** The states that a step may end in, with their shares, once everything in `scope` has happened. */
function arrivals({ lasting, stages }, scope) {
  const target = stages.find(({ name }) => name === scope.goto?.stage);
  const own = target.known.map(({ name }) => [name, scope.goto[name] ?? scope[name]]);
  let all = [[{ stage: target.name, ...Object.fromEntries(own) }, 1]];
  for (const state of lasting) {
    const { name, kind, values } = state;
    const next = scope[`next ${name}`] ?? scope[name];
    const held = kind === "grid" ? Math.min(values.at(-1), Math.max(values[0], next)) : next;
    all = all.flatMap(([point, p]) =>
      positionsOf(state, held).map(([k, share]) => [{ ...point, [name]: values[k] }, p * share]),
    );
  }
  return all.filter(([, p]) => p > 0);
}

/** Calls `visit` with the scope and the chance of each way that a step can go. */
function eachOutcome(events, scope, p, visit) {
  if (p === 0) return;
  if (events.length === 0) return visit(scope, p);
  const [{ name, outcomes }, ...later] = events;
  for (const [value, share] of outcomes(scope))
    eachOutcome(later, { ...scope, [name]: value }, p * share, visit);
}

/** A decision's expected rewards, and the successors that the manager can tell apart. */
function rowOf(model, stage, known, belief) {
  const { has, unseen, discount, sign } = model;
  const row = { r: 0, effort: 0, divisor: 0 };
  const successors = new Map();
  const visit = (scope, p) => {
    const { duration = 1 } = scope;
    const weight = discount ** duration;
    row.r += p * sign * (+scope.r + weight * (scope.end ?? 0));
    row.effort += p * scope.effort;
    row.divisor += p * (has("per") ? scope.amount : duration);
    if (scope.renewal && !has("total")) return;
    const time = has("horizon") ? known.time + (has("stages") ? duration : 1) : 0;
    for (const [point, share] of arrivals(model, scope)) {
      const key = JSON.stringify([point, duration, scope.sighting]);
      if (!successors.has(key)) successors.set(key, { point, time, weight, p: 0, ifTrue: 0 });
      successors.get(key).p += p * share;
      successors.get(key).ifTrue += p * share * (scope["next h"] ?? scope.u ?? 0);
    }
  };
  for (const truth of [false, true])
    eachOutcome(
      stage.events,
      { ...known, [unseen.name]: truth },
      truth ? belief : 1 - belief,
      visit,
    );
  return { ...row, successors: [...successors.values()] };
}

/** The situations that can be reached from the start, which is the first. A renewal leads nowhere. */
function processOf(model) {
  const { has, stages, stop, terminal, horizon, sign, unseen } = model;
  const situations = [];
  const numberOf = memoised((point, time, belief) => situations.push({ point, time, belief }) - 1);
  numberOf({ stage: stages[0].name, ...model.start }, 0, unseen ? unseen.prior : 0);
  const rows = [];
  for (const { point, time, belief } of situations) {
    const stage = stages.find(({ name }) => name === point.stage);
    if (time >= horizon || stop.at(point)) {
      const r = sign * terminal.at({ ...point, time: Math.min(time, horizon) });
      rows.push([{ r, effort: 0, divisor: 0, next: [] }]);
      continue;
    }
    const allowed = combinations(stage.actions)
      .map((action) => ({ ...point, ...action, time }))
      .filter((known) => stage.allows?.at(known) ?? true);
    rows.push(
      allowed.map((known) => {
        const row = rowOf(model, stage, known, belief);
        const next = row.successors.map(({ point, time, weight, p, ifTrue }) => ({
          to: numberOf(point, time, has("passive") ? belief : ifTrue / p),
          weight: weight * p,
        }));
        return { ...row, next };
      }),
    );
  }
  return rows;
}

/** Value iteration on `rewardOf`. It gives the greedy policy's totals from the start. */
function bestTotals(rows, rewardOf) {
  const totals = rows.map(() => ({ r: 0, effort: 0, divisor: 0 }));
  const qValues = ({ r, effort, divisor, next }) => {
    for (const { to, weight } of next) {
      r += weight * totals[to].r;
      effort += weight * totals[to].effort;
      divisor += weight * totals[to].divisor;
    }
    return { r, effort, divisor };
  };
  for (let change = Infinity; change > 1e-13;) {
    change = 0;
    for (let i = rows.length - 1; i >= 0; i--) {
      const best = rows[i].map(qValues).reduce((a, b) => (rewardOf(b) > rewardOf(a) ? b : a));
      change = Math.max(change, Math.abs(rewardOf(best) - rewardOf(totals[i])));
      totals[i] = best;
    }
  }
  return totals[0];
}

/** The best value when effort has a price. An average is a ratio over one cycle, by Dinkelbach's iteration. */
function pricedValue({ has }, rows, price) {
  const net = ({ r, effort }) => r - price * effort;
  if (!has("average") && !has("per")) return net(bestTotals(rows, net));
  for (let gain = 0; ;) {
    const totals = bestTotals(rows, (some) => net(some) - gain * some.divisor);
    const excess = net(totals) - gain * totals.divisor;
    if (Math.abs(excess) < 1e-11) return gain;
    gain += excess / totals.divisor;
  }
}

function goldenMinimum(f, low, high) {
  const ratio = (Math.sqrt(5) - 1) / 2;
  let inner = high - ratio * (high - low);
  let least = f(inner);
  // The ends swap places, so that the new point always lies towards `high`.
  while (Math.abs(high - low) > 1e-8) {
    const tried = low + ratio * (high - low);
    const value = f(tried);
    if (value < least) [low, inner, least] = [inner, tried, value];
    else [low, high] = [tried, low];
  }
  return least;
}

/** It is undefined where the beliefs that can be reached are endless, or lie on a grid. */
export function optimumOf(model) {
  const { has, sign, limit, points } = model;
  if ((has("active") || has("hidden")) && (points || !has("horizon"))) return undefined;
  const rows = processOf(model);
  if (limit === undefined) return sign * pricedValue(model, rows, 0);
  // By duality, the constrained optimum is the least Lagrangian over the multipliers.
  return sign * goldenMinimum((price) => pricedValue(model, rows, price) + price * limit, 0, 200);
}
