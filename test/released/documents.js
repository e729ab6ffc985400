// How a command's JSON is shortened to be pinned, and how a later document is held against it.

/** These tell how a result was reached, or are wording. Only their types are pinned. */
const INCIDENTAL = new Set(
  "engine sweeps seconds bytes multiplyAdds refusal tables message title description".split(" "),
);
/** Numbers with no bounds of their own come from solves to 1e-6 of a largest value, or from fits. */
const TOLERANCE = 1e-4;
const STANDARD_ERRORS = 5;

const isObject = (value) => typeof value === "object" && value !== null;
const typeOf = (value) => (Array.isArray(value) ? "list" : value === null ? "null" : typeof value);

/** A long list becomes its length with its first, middle and last items. Later releases may warn of more. */
export function abridged(value, key) {
  if (typeof value === "number") return Number(value.toPrecision(9));
  if (!isObject(value)) return value;
  if (!Array.isArray(value))
    return Object.fromEntries(Object.entries(value).map(([k, field]) => [k, abridged(field, k)]));
  const items = key === "diagnostics" ? value.filter((one) => one.severity === "error") : value;
  const { length } = items;
  if (length <= 3 || key === "models") return items.map((item) => abridged(item));
  return {
    length,
    ...abridged({ first: items[0], middle: items[length >> 1], last: items.at(-1) }),
  };
}

/** How far the numbers of an object may move, if it states its own error. */
function allowanceOf({ lower, upper, se }, now) {
  if (se > 0) return STANDARD_ERRORS * Math.hypot(se, now.se);
  if (Number.isFinite(lower) && Number.isFinite(upper))
    return upper - lower + (now.upper - now.lower) + 1e-8 * Math.abs(upper);
}

/** Lists each place where `now` departs from `pinned`. It may have more fields. */
export function departures(pinned, now, { isSampled, path = "", allowance }) {
  const departure = [`${path}: was ${JSON.stringify(pinned)}, is ${JSON.stringify(now)}`];
  if (typeOf(pinned) !== typeOf(now)) return departure;
  const key = path.split(".").at(-1);
  if (INCIDENTAL.has(key)) return [];
  if (typeof pinned === "number") {
    if (isSampled && allowance === undefined && key !== "status") return [];
    const most = allowance ?? TOLERANCE * Math.max(Math.abs(pinned), 0.1);
    return Math.abs(now - pinned) <= most ? [] : departure;
  }
  if (!isObject(pinned)) return pinned === now ? [] : departure;
  if (Array.isArray(pinned) && pinned.length !== now.length) return departure;
  const isEstimate = "mean" in pinned && pinned.se > 0;
  const bounded = isEstimate
    ? ["mean"]
    : "lower" in pinned
      ? ["value", "mean", "lower", "upper"]
      : [];
  return Object.entries(pinned).flatMap(([name, field]) =>
    departures(field, now[name], {
      isSampled: isSampled || isEstimate,
      path: `${path}.${name}`,
      allowance: bounded.includes(name) ? allowanceOf(pinned, now) : undefined,
    }),
  );
}
