// The places where a feature's values can be cut in two, each at the roundest number that will do.
import { less, near } from "../../base/math/scalar.js";
import type { Feature } from "./list.js";

export interface Cut {
  threshold: number;
  isStrict: boolean;
  /** How many digits it takes to place it within the feature's range. */
  digits: number;
}

export interface Column {
  feature: Feature;
  /** By row: its value, and how many of the cuts lie below that. */
  values: number[];
  ranks: Int32Array;
  cuts: Cut[];
}

/** A gap this narrow, as a share of the range, marks where a requirement fails between grid points. */
const HAIR = 1e-4;

/** After `x < 5`, a cut `x <= 5` would leave a continuous state one single value between them. */
function cutBetween(low: number, high: number, range: number, isWhole?: boolean, below?: Cut): Cut {
  const isTaken = below && near(below.threshold, low) && high - low > HAIR * range;
  for (let power = Math.ceil(Math.log10(range)); ; power--)
    for (const unit of [10 ** power, 10 ** power / 2]) {
      const digits = Math.max(0, Math.log10(range / unit));
      const nearest = (x: number): number =>
        Number((unit * Math.round(x / unit)).toPrecision(15)) + 0;
      const inside = [(low + high) / 2, high]
        .map(nearest)
        .find((x) => less(low, x) && !less(high, x) && (!isWhole || Number.isInteger(x)));
      if (inside !== undefined) return { threshold: inside, isStrict: false, digits };
      if (!isWhole && !isTaken && near(nearest(low), low))
        return { threshold: nearest(low), isStrict: true, digits };
    }
}

/** A feature that is undefined somewhere has no cuts. */
function columnOf(feature: Feature, values: number[]): Column {
  const ranks = new Int32Array(values.length);
  const cuts: Cut[] = [];
  if (!values.every(Number.isFinite)) return { feature, values, ranks, cuts };
  const order = Array.from(values.keys()).sort((a, b) => values[a] - values[b]);
  const range = values[order[order.length - 1]] - values[order[0]];
  for (let k = 1; k < order.length; k++) {
    const [low, high] = [values[order[k - 1]], values[order[k]]];
    if (!near(low, high))
      cuts.push(
        feature.says
          ? { threshold: 1, isStrict: false, digits: 0 }
          : cutBetween(low, high, range, feature.isWhole, cuts.at(-1)),
      );
    ranks[order[k]] = cuts.length;
  }
  return { feature, values, ranks, cuts };
}

/** Gives no cuts to a feature that orders the rows as an earlier one does, or just the other way. */
export function columnsOf(features: Feature[], values: number[][]): Column[] {
  const isAlike = (a: Column, b: Column): boolean =>
    a.cuts.length === b.cuts.length &&
    (a.ranks.every((rank, row) => rank === b.ranks[row]) ||
      a.ranks.every((rank, row) => rank === b.cuts.length - b.ranks[row]));
  return features
    .map((feature, k) => columnOf(feature, values[k]))
    .map((column, k, all) =>
      all.slice(0, k).some((other) => isAlike(column, other)) ? { ...column, cuts: [] } : column,
    );
}
