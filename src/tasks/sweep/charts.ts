// For each place, the value along the finest axis and, where more varies, a map of the decisions.
import { describeWitness } from "../../base/values/witness.js";
import { type Findings, settingsOf, verdictText } from "./findings.js";
import {
  GREY,
  INK,
  labelledBy,
  namesAsParameters,
  orderedColours,
  PALETTE,
  type Spec,
} from "../../report/theme.js";
import { thinned } from "../../base/values/numbers.js";
import { type Verdict, without } from "./solver.js";
import { headingOf, labelled, type Measured, valueUnit } from "../../base/values/units.js";

const MOST = { lines: 30, named: 6, points: 200 };
const labelLimit = 480;
const SIZE = { width: 420, height: 240 };

/** The axis of numbers along which most scenarios lie side by side; -1 if there is none. */
function mainAxis({ axes, rows }: Findings): number {
  const lineCounts = axes.map((_, axis) =>
    rows.every(({ scenario }) => typeof scenario[axis] === "number")
      ? new Set(rows.map(({ scenario }) => JSON.stringify(settingsOf(axes, scenario, axis)))).size
      : Infinity,
  );
  const fewest = Math.min(...lineCounts);
  return fewest < rows.length ? lineCounts.lastIndexOf(fewest) : -1;
}

/** An action that moves gets a chart of its own, and no colours. */
function switchingText(action: Verdict["action"], moving: string[]): string {
  return verdictText(action && without(moving, action));
}

function chartsAt(
  findings: Findings,
  model: Measured,
  decisionNames: string[],
  place: number,
  title: string,
): Spec[] {
  const { axes, rows, moving } = findings;
  const axis = mainAxis(findings);
  const named = axes.findIndex(({ kind, name }) => kind === "remark" && /scenario|name/.test(name));
  const lineOf = (row: number): string =>
    String(
      (axis < 0 && rows[row].scenario[named]) ||
        describeWitness(settingsOf(axes, rows[row].scenario, axis)),
    );
  const members = new Map<string, number[]>();
  rows.forEach(({ result }, row) => {
    if (result && !members.get(lineOf(row))?.push(row)) members.set(lineOf(row), [row]);
  });
  const lineNames = thinned([...members.keys()], MOST.lines);
  const points = lineNames.flatMap((name, line) =>
    thinned(members.get(name)!, MOST.points).map((row) => {
      const { action, value } = rows[row].result!.verdicts[place];
      return {
        line,
        x: rows[row].scenario[axis],
        value,
        decision: decisionNames.indexOf(switchingText(action, moving)),
        amounts: moving.map((own) => action?.[own]),
      };
    }),
  );
  const switches = findings.switches
    .filter((found) => found.place === place && found.axis === axis)
    .map(({ above, value }) => ({ line: lineNames.indexOf(lineOf(above)), x: value }))
    .filter(({ line }) => line >= 0);

  const count = decisionNames.length;
  const values = [...new Set(points.map(({ decision }) => decision))].sort((a, b) => a - b);
  const decides = values.some((decision) => decisionNames[decision]);
  const range = count <= PALETTE.length ? PALETTE : orderedColours(count);
  const legend = decides
    ? { ...labelledBy("decisionNames"), title: "best decision", values, labelLimit }
    : null;
  const fill = {
    field: "decision",
    type: "nominal",
    scale: { domain: [...decisionNames.keys()], range },
    legend,
  };
  const scale = { zero: false, padding: 10, nice: false };
  const x = {
    field: "x",
    type: "quantitative",
    title: axes[axis] && headingOf(model.units, axes[axis].name),
    scale,
  };
  const unit = axes.some(({ kind }) => kind === "objective") ? undefined : valueUnit(model);
  const value = { field: "value", type: "quantitative", title: labelled("value", unit), scale };
  const line = {
    field: "line",
    type: "ordinal",
    title: null,
    axis: { ...labelledBy("lineNames"), labelLimit },
  };
  const dots = (shape: string, encoding: object): object => ({
    mark: { type: "point", shape, filled: true, opacity: 1, size: 60 },
    encoding: { ...encoding, fill },
  });
  const chart = (subtitle: string, layer: object[], height = SIZE.height): Spec =>
    ({
      title: { text: title, subtitle },
      params: namesAsParameters({ lineNames, decisionNames }),
      data: { values: points },
      width: SIZE.width,
      height,
      layer,
    }) as Spec;
  const listHeight = 20 * lineNames.length + 20;
  if (axis < 0) return [chart("", [dots("circle", { x: value, y: line })], listHeight)];

  const isAlone = lineNames.length === 1;
  const dashes = {
    field: "line",
    type: "nominal",
    legend: { ...labelledBy("lineNames"), title: null, labelLimit },
  };
  const apart =
    isAlone || lineNames.length > MOST.named
      ? { detail: { field: "line" } }
      : { strokeDash: dashes };
  const curves = {
    mark: { type: "line", color: isAlone ? GREY : "#7b8591" },
    encoding: { x, y: value, ...apart },
  };
  const marked = (mark: object, encoding: object): object => ({
    data: { values: switches },
    mark,
    encoding,
  });
  const note = switches.length > 0 ? "A black line marks each switch of decision." : "";
  const valued = [curves, dots("circle", { x, y: value })];
  const moves = thinned(moving, MOST.named).map((name) => {
    const y = { ...value, field: `amounts[${moving.indexOf(name)}]`, title: `best ${name}` };
    return chart("", [{ ...curves, encoding: { x, y, ...apart } }, dots("circle", { x, y })]);
  });
  if (isAlone)
    return [chart(note, [marked({ type: "rule", color: INK }, { x }), ...valued]), ...moves];
  const ticks = marked({ type: "tick", color: INK, thickness: 2, opacity: 1 }, { x, y: line });
  const map = chart(note, [dots("square", { x, y: line }), ticks], listHeight);
  return [chart("", valued), ...(decides ? [map] : []), ...moves];
}

export function sweepCharts(findings: Findings, model: Measured): Spec[] {
  // A decision has one colour in all charts.
  const verdicts = findings.rows.flatMap(({ result }) => result?.verdicts ?? []);
  const decisions = [
    ...new Set(verdicts.map(({ action }) => switchingText(action, findings.moving))),
  ];
  return findings.places.flatMap(([place, name]) =>
    chartsAt(findings, model, decisions, place, place === 0 ? "From the start" : `At ${name}`),
  );
}
