// Numbers as people read them.
import { roughCount } from "../diagnostics/wording.js";
import { shortNumber, type Value } from "./domain.js";

export function figure(x: number, digits = 6): string {
  if (Number.isNaN(x)) return "none";
  if (!Number.isFinite(x)) return x > 0 ? "inf" : "-inf";
  const rounded = Number(x.toPrecision(digits));
  return rounded !== 0 && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
}

export function valueText(value: Value): string {
  return typeof value === "number" ? figure(value) : String(value);
}

/** For a state or a decision, which rounding would turn into another. */
export function exactText(value: Value): string {
  return typeof value === "number" ? shortNumber(value) : String(value);
}

/** Rounded outwards, so that what is printed still encloses the value. */
export function boundsText(lower: number, upper: number): string {
  if (!Number.isFinite(upper - lower)) return `${figure(lower)} to ${figure(upper)}`;
  const size = Math.max(Math.abs(lower), Math.abs(upper));
  const unit = 10 ** Math.floor(Math.log10(Math.max((upper - lower) / 2, size * 1e-5, 1e-300)));
  return `${figure(Math.floor(lower / unit) * unit, 12)} to ${figure(Math.ceil(upper / unit) * unit, 12)}`;
}

export function percent(share: number): string {
  return share > 0 && share < 1e-4 ? "<0.01%" : `${figure(100 * share, 3)}%`;
}

export function counted(count: number, noun: string): string {
  return `${roughCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** With its 95% margin, and no more digits than that supports. */
export function estimateText({ mean, se }: { mean: number; se: number }): string {
  if (!(se > 0)) return figure(mean, 5);
  const margin = 1.96 * se;
  const decimals = 1 - Math.floor(Math.log10(margin));
  const shown = (x: number): string =>
    decimals >= 0 && decimals <= 8
      ? x.toFixed(decimals)
      : figure(
          x,
          Math.min(12, Math.max(1, decimals + 1 + Math.floor(Math.log10(Math.abs(x) || 1)))),
        );
  return `${shown(mean)} ± ${shown(margin)}`;
}

/** At most `most` of the items, evenly spaced from the first. */
export function thinned<T>(items: T[], most: number): T[] {
  return thinnedBelow(items.length, most).map((k) => items[k]);
}

/** At most so many of the whole numbers below `count`, evenly spaced from 0. */
export function thinnedBelow(count: number, most: number): number[] {
  const stride = Math.max(1, Math.ceil((count - 1) / (most - 1)));
  return Array.from({ length: Math.ceil(count / stride) }, (_, k) => k * stride);
}

/** `where` is "on the grid" or the like, and is empty only if the model is solved as it is written. */
export function provedText(where: string): string {
  return where ? `proved, ${where}, to lie in` : "proved to lie in";
}

/** With no more digits than its bounds support; one that they cannot tell from 0 is not shown as 3e-17. `where` is as for `provedText`. */
export function boundedText(
  { value, lower, upper, error }: Record<"value" | "lower" | "upper", number> & { error?: number },
  where: string,
): string {
  if (error) return `${figure(value)}  (estimated error ${figure(error, 1)})`;
  if (error === 0) return figure(value);
  const digits = Math.min(
    6,
    Math.max(2, 2 + Math.floor(Math.log10(Math.abs(value) / (upper - lower)))),
  );
  const shown = figure(lower <= 0 && upper >= 0 && upper - lower < 1e-6 ? 0 : value, digits || 6);
  return lower === upper
    ? figure(value)
    : `${shown}  (${provedText(where)} ${boundsText(lower, upper)})`;
}
