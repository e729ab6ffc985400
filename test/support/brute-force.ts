// Optimal values by trying every policy of a model from random-models.ts, with dense algebra.

/** Gauss-Jordan elimination with partial pivoting. It overwrites its arguments. */
function solveLinear(a, b) {
  for (let k = 0; k < b.length; k++) {
    let pivot = k;
    for (let i = k; i < b.length; i++) if (Math.abs(a[i][k]) > Math.abs(a[pivot][k])) pivot = i;
    [a[k], a[pivot], b[k], b[pivot]] = [a[pivot], a[k], b[pivot], b[k]];
    for (let i = 0; i < b.length; i++) {
      const factor = i === k ? 0 : a[i][k] / a[k][k];
      for (let j = k; factor !== 0 && j < b.length; j++) a[i][j] -= factor * a[k][j];
      b[i] -= factor * b[k];
    }
  }
  return b.map((x, k) => x / a[k][k]);
}

/** Solves v = reward + discount P v, with v = reward in the `fixed` states. */
function accumulate(rows, reward, discount, fixed = () => false) {
  const entry = (i, j) => +(i === j) - (fixed(i) ? 0 : discount * (rows[i].next.get(j) ?? 0));
  return solveLinear(
    rows.map((_, i) => rows.map((_, j) => entry(i, j))),
    rows.map((_, i) => reward(i)),
  );
}

/** For each state of a chain, the states that it reaches, and its gain if it is recurrent. */
function classesOf(rows) {
  const reached = rows.map((_, i) => {
    const seen = new Set([i]);
    for (const j of seen) for (const k of rows[j].next.keys()) seen.add(k);
    return [...seen];
  });
  const gains = [];
  reached.forEach((members, i) => {
    if (gains[i] !== undefined || members.some((j) => !reached[j].includes(i))) return;
    const balance = (j, k) => (j === i ? 1 : +(j === k) - (rows[k].next.get(j) ?? 0));
    const shares = solveLinear(
      members.map((j) => members.map((k) => balance(j, k))),
      members.map((j) => +(j === i)),
    );
    const gain = members.reduce((sum, j, k) => sum + shares[k] * rows[j].reward, 0);
    for (const j of members) gains[j] = gain;
  });
  return { reached, gains };
}

/**
 * The values of one row a state. A total is infinite where rewards come for ever, and NaN where
 * those cancel on average.
 */
function valuesOf({ criterion, discount }, rows) {
  if (criterion === "discounted") return accumulate(rows, (i) => rows[i].reward, discount);
  const { reached, gains } = classesOf(rows);
  const recurs = (i) => gains[i] !== undefined && rows[i].next.size > 0;
  if (criterion === "average") return accumulate(rows, (i) => gains[i] ?? 0, 1, recurs);
  const totals = accumulate(rows, (i) => (recurs(i) ? 0 : rows[i].reward), 1, recurs);
  return totals.map((total, i) => {
    const endless = reached[i].filter((j) => recurs(j) && Math.abs(rows[j].reward) > 1e-13);
    if (endless.some((j) => gains[j] > 1e-12)) return Infinity;
    if (endless.some((j) => gains[j] < -1e-12)) return -Infinity;
    return endless.length > 0 ? NaN : total;
  });
}

function optionsAt(description, time) {
  return description.points.map((point) => {
    const rows = description.rows(point, time);
    return rows.length > 0
      ? rows
      : [{ reward: description.terminal(point, time), next: new Map() }];
  });
}

/** The values that can be had when `keep(point, time, action)` says which decisions may be taken. */
export function bestValues(description, keep = () => true) {
  const { points, horizon, discount } = description;
  const kept = (time) =>
    optionsAt(description, time).map((rows, i) =>
      rows.filter(({ action }) => !action || keep(points[i], time, action)),
    );
  if (horizon < Infinity) {
    let values = points.map((point) => description.terminal(point, horizon));
    const worth = ({ reward, next }) =>
      [...next].reduce((sum, [j, p]) => sum + discount * p * values[j], reward);
    for (let time = horizon - 1; time >= 0; time--)
      values = kept(time).map((rows) => Math.max(...rows.map(worth)));
    return values;
  }
  const options = kept(0);
  let best = points.map(() => -Infinity);
  const extend = (policy) => {
    if (policy.length < points.length)
      return options[policy.length].forEach((row) => extend([...policy, row]));
    best = valuesOf(description, policy).map((value, i) => Math.max(value, best[i]));
  };
  extend([]);
  return best;
}
