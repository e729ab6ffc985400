import { distance } from "fastest-levenshtein";

/** The candidate that `name` may be a slip for. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.min(name.length, Math.max(2, Math.floor(name.length / 3)) + 1);
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - name.length) >= bestDistance) continue;
    const apart = distance(name.toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best;
}

/** " Did you mean `x`?", or "" where no candidate is near. */
export function suggestion(name: string, candidates: Iterable<string>): string {
  const best = nearest(name, candidates);
  return best === undefined ? "" : ` Did you mean \`${best}\`?`;
}

/** The guess that `suggestion` put in a message. */
export function suggestedIn(message: string): string | undefined {
  return / Did you mean `([^`]+)`\?/.exec(message)?.[1];
}

/** "a, b and c", cut short where the list is long. */
export function listed(items: readonly string[], conjunction = "and"): string {
  if (items.length > 12) return `${items.slice(0, 10).join(", ")} … ${items[items.length - 1]}`;
  if (items.length < 2) return items.join("");
  return `${items.slice(0, -1).join(", ")} ${conjunction} ${items[items.length - 1]}`;
}

export function quoted(name: string): string {
  return `\`${name}\``;
}

/** With commas between thousands. `toLocaleString` takes longer to start than a small model to solve. */
export function roughCount(count: number): string {
  if (count < 1e12) return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
  return Number.isFinite(count) ? count.toExponential(1).replace("+", "") : "over 1e308";
}

export function roughBytes(bytes: number): string {
  const units = ["kB", "MB", "GB", "TB", "PB"];
  const unit = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(bytes) / 3) - 1));
  const amount = bytes / 1000 ** (unit + 1);
  return `${amount < 1000 ? Number(amount.toPrecision(2)) : roughCount(amount)} ${units[unit]}`;
}
