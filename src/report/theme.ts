// What all charts share.
import type { Config, TopLevelSpec } from "vega-lite";

export type Spec = TopLevelSpec;
/** A chart, or a sentence in place of one that would show nothing. */
export type Shown = Spec | string;

/** For things in no order (Okabe & Ito 2008). */
export const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
/** A generous mean, in pixels, for the text of axes and legends. */
export const LETTER_WIDTH = 7;
export const [INK, GREY] = ["#1d2733", "#b9bfc6"];

/** From light to dark, so that their order survives colour blindness and a grey printer. */
const RAMPS = {
  decision: [0xf7eeb4, 0xa9d9a2, 0x43aeb5, 0x2a68ad, 0x1a2464],
  value: [0xfdf0dd, 0xfac57e, 0xe5804b, 0xa8385a, 0x4a1455],
};

export function orderedColours(count: number, ramp: keyof typeof RAMPS = "decision"): string[] {
  const stops = RAMPS[ramp];
  // Two need not be as far apart as the ends.
  const reach = (stops.length - 1) * (count > 2 ? 1 : 0.75);
  return Array.from({ length: count }, (_, k) => {
    const place = k && (k * reach) / (count - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    const channel = (shift: number): number => {
      const [from, to] = [below, below + 1].map((stop) => (stops[stop] >> shift) & 255);
      return Math.round(from + (to - from) * (place - below));
    };
    return `rgb(${[16, 8, 0].map(channel)})`;
  });
}

/** What can be read on one of those colours, or on grey. */
export function inkOn(colour: string): string {
  const green = Number(/,(\d+),/.exec(colour)?.[1]);
  return green < 150 ? "white" : INK;
}

const guide = {
  labelColor: INK,
  labelFontSize: 12,
  labelLimit: 220,
  titleColor: INK,
  titleFontSize: 12,
  titleFontWeight: 600,
} as const;

export const THEME: Config = {
  font: "Helvetica, Arial, sans-serif",
  background: "white",
  // Vega-Lite would build descriptions as expressions out of users' names.
  aria: false,
  view: { stroke: null },
  title: {
    anchor: "start",
    color: INK,
    fontSize: 14,
    fontWeight: 600,
    offset: 8,
    subtitleColor: "#55606c",
    subtitleFontSize: 12,
  },
  axis: { ...guide, domainColor: GREY, tickColor: GREY, gridColor: "#e9ecef", titlePadding: 8 },
  legend: { ...guide, titleLimit: 220, symbolLimit: 0 },
  header: guide,
  mark: { color: PALETTE[0] },
  range: { category: PALETTE },
};

/**
 * Users' names reach a chart only as titles, or through this. Fields hold positions in lists, and
 * each list is a parameter, so that a name is never part of an expression, a field or a key.
 */
export function namesAsParameters(
  lists: Record<string, string[]>,
): { name: string; value: string[] }[] {
  return Object.entries(lists).map(([name, value]) => ({ name, value }));
}

/** For an axis, legend or header whose values are positions in such a list. */
export function labelledBy(list: string): { labelExpr: string } {
  return { labelExpr: `${list}[datum.value]` };
}

export function quantity(field: string, more?: object): object {
  return { field, type: "quantitative", ...more };
}
