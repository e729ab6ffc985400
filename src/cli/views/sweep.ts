import { flag } from "../../base/diagnostics/spelling.js";
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { describeWitness } from "../../base/values/witness.js";
import { objectiveText } from "../../report/phrases/model.js";
import { type Findings, type Found, settingsOf, verdictText } from "../../tasks/sweep/findings.js";
import type { Model } from "../../compiler/model/model.js";
import { counted, figure, thinned, valueText } from "../../base/values/numbers.js";
import { tableText } from "./table.js";
import { headingOf, labelled, valueUnit } from "../../base/values/units.js";

const MOST = { rows: 30, switches: 12 };

function switchText({ axes, rows }: Findings, found: Found): string {
  const { axis, above, from, to, value, low, high } = found;
  const { name } = axes[axis];
  // Only the digits that the bracket vouches for.
  const digits = Math.min(12, Math.round(Math.log10(Math.abs(value) / (high - low))));
  const where = found.located
    ? `at ${name} = ${digits > 0 ? figure(value, digits) : 0}`
    : `between ${name} = ${figure(low)} and ${figure(high)}`;
  const others = describeWitness(settingsOf(axes, rows[above].scenario, axis));
  const changed = (own: Witness | null, other: Witness | null): string =>
    own && other && Object.keys(own).length > 1
      ? describeWitness(
          Object.fromEntries(Object.entries(own).filter(([key, one]) => other[key] !== one)),
        )
      : verdictText(own);
  return `  ${changed(from, to)} → ${changed(to, from)} ${where}${others && `, where ${others}`}`;
}

function placeText(
  model: Model,
  findings: Findings,
  [place, name]: [number, string],
  isComplete: boolean,
): string {
  const { axes, rows } = findings;
  const shown = thinned(rows, MOST.rows);
  const decides = rows.some(({ result }) => verdictText(result?.verdicts[place].action));
  const body = shown.map(({ scenario, result, error }) => {
    const { action, value, tied, probability = 1 } = result?.verdicts[place] ?? {};
    const remark = tied ? " (tied)" : probability < 1 ? ` (chance ${figure(probability, 3)})` : "";
    return [
      ...scenario.map((cell) => (cell === null ? "" : valueText(cell))),
      ...(decides ? [verdictText(action) + remark] : []),
      result ? figure(value ?? NaN) : error ? "failed" : "not solved",
      result?.finding?.code === "contradicted"
        ? "CONTRADICTED as written"
        : result?.converged === false
          ? "stopped short"
          : "",
    ];
  });
  const header = [
    ...axes.map((axis) => headingOf(model.units, axis.name)),
    ...(decides ? ["decision"] : []),
    labelled("value", axes.some(({ kind }) => kind === "objective") ? undefined : valueUnit(model)),
  ];
  const lines = [
    place === 0 ? "From the start:" : `At ${name}:`,
    tableText([header, ...body], header.length - 1),
  ];
  if (shown.length < rows.length)
    lines.push(
      `  (${shown.length} of ${counted(rows.length, "scenario")}: ${flag("out")} writes all)`,
    );
  const switches = findings.switches.filter((found) => found.place === place);
  if (isComplete && switches.length > 0) {
    lines.push("", "The best decision switches:");
    lines.push(...switches.slice(0, MOST.switches).map((found) => switchText(findings, found)));
    if (switches.length > MOST.switches)
      lines.push(`  (and ${switches.length - MOST.switches} more: ${flag("out")} writes all)`);
  }
  if (!decides && findings.places.length === 1 && rows.some(({ result }) => result))
    lines.push("", `To see decisions, name a state with ${flag("at")}.`);
  return lines.join("\n");
}

export function describeSweep(
  model: Model,
  findings: Findings,
  reused: number,
  isComplete: boolean,
): string {
  const { axes, rows, places } = findings;
  const objective = axes.some(({ kind }) => kind === "objective")
    ? ""
    : `: ${objectiveText(model)}`;
  const earlier = reused > 0 ? `, ${reused} of them from an earlier run` : "";
  return [
    `${model.path}${objective}\n${counted(rows.length, "scenario")}${earlier}.`,
    ...places.map((place) => placeText(model, findings, place, isComplete)),
  ].join("\n\n");
}
