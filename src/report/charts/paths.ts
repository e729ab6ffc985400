// Simulated courses, with a panel for each policy.
import type { Course, Courses } from "../courses.js";
import {
  INK,
  labelledBy,
  namesAsParameters,
  orderedColours,
  PALETTE,
  quantity,
  type Spec,
} from "../theme.js";

const ROW_WIDTH = 720;
const MOST_IN_ROW = 3;
const AXIS_ROOM = 40;

type Row = Record<string, number>;

const rounded = (x: number): number => Number(x.toPrecision(5));

function bands({ part, name, summaries, badCase }: Course, times: number[]): [Row[], object] {
  const rows = summaries.flatMap((own, policy) =>
    own.flatMap((summary, k) => {
      if (!summary || !("mean" in summary)) return [];
      const [low, lower, upper, high, bad] = [0.025, 0.25, 0.75, 0.975, badCase ?? 0.5].map(
        (level) => rounded(summary.quantiles[level]),
      );
      return [
        { policy, time: times[k], mean: rounded(summary.mean), low, lower, upper, high, bad },
      ];
    }),
  );
  const isWeight = part === "beliefs" && !name.endsWith(":mean");
  const y = (field: string): object =>
    quantity(field, {
      title: null,
      scale: isWeight ? { domain: [0, 1] } : {},
      axis: { tickCount: 5, minExtent: AXIS_ROOM, format: isWeight ? "%" : undefined },
    });
  const band = (from: string, to: string, opacity: number): object => ({
    mark: { type: "area", color: PALETTE[0], opacity },
    encoding: { y: y(from), y2: { field: to } },
  });
  const bad = {
    mark: { type: "line", color: PALETTE[5], strokeDash: [5, 3], strokeWidth: 1.8 },
    encoding: { y: y("bad") },
  };
  const mean = {
    mark: { type: "line", color: INK, strokeWidth: 2, point: times.length < 4 && { color: INK } },
    encoding: { y: y("mean") },
  };
  return [
    rows,
    [band("low", "high", 0.18), band("lower", "upper", 0.3), ...(badCase ? [bad] : []), mean],
  ];
}

function shares({ summaries }: Course, labels: string[], times: number[]): [Row[], object] {
  const rows = summaries.flatMap((own, policy) =>
    own.flatMap((summary, k) => {
      let above = 1;
      return (summary?.shares ? labels : []).map((label, colour) => {
        const [from, to] = [above, (above -= summary!.shares![label])].map(rounded);
        const half = (times[1] - times[0] || 1) / 2;
        const [time, until] = [times[k] - half, times[k] + half].map(rounded);
        return { policy, time, until, from, to, colour };
      });
    }),
  );
  const color = {
    field: "colour",
    type: "ordinal",
    scale: { domain: [...labels.keys()], range: orderedColours(labels.length) },
  };
  const legend = {
    ...labelledBy("colourNames"),
    title: null,
    orient: "bottom",
    columns: 3 * Math.min(2, summaries.length),
  };
  const layer = {
    mark: { type: "rect", strokeWidth: 1, clip: true },
    encoding: {
      x2: { field: "until" },
      y: quantity("from", {
        title: null,
        scale: { domain: [0, 1] },
        axis: { format: "%", tickCount: 4, minExtent: AXIS_ROOM },
      }),
      y2: { field: "to" },
      fill: { ...color, legend },
      stroke: { ...color, legend },
    },
  };
  return [rows.filter(({ from, to }) => from - to > 1e-9), [layer]];
}

export function courseChart({ clock, timeName, times, policies }: Courses, course: Course): Spec {
  const { labels } = course;
  const [rows, layer] = labels ? shares(course, labels, times) : bands(course, times);
  const columns = Math.min(policies.length, MOST_IN_ROW);
  const x = quantity("time", {
    title: timeName,
    scale: { domain: [times[0], times.at(-1)], nice: false },
    axis: { grid: false, tickCount: 5, tickMinStep: clock === "step" ? 1 : undefined },
  });
  const panel = { width: ROW_WIDTH / Math.max(2, columns), height: 140, encoding: { x }, layer };
  const header = { ...labelledBy("policyNames"), title: null, labelPadding: 4 };
  return {
    title: { text: labels ? `${course.title}, in shares of the runs` : course.title },
    params: namesAsParameters({ policyNames: policies, colourNames: labels ?? [] }),
    datasets: { rows },
    data: { name: "rows" },
    ...(policies.length > 1
      ? { facet: { field: "policy", type: "ordinal", header }, columns, spec: panel }
      : panel),
  } as Spec;
}

/** What the lines and bands of these charts mean. */
export function courseKey({ courses }: Courses): string[] {
  const bad = courses.find(({ badCase }) => badCase);
  return [
    "The black line is the mean. Half of the runs lie in the dark band, and 95% in the light one.",
    ...(bad
      ? [
          `The dashed line is the bad case: in 1 run of 20, ${bad.name} is ${bad.badCase! < 0.5 ? "lower" : "higher"}.`,
        ]
      : []),
  ];
}
