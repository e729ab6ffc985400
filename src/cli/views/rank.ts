import { flag } from "../../base/diagnostics/spelling.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { figure, valueText } from "../../base/values/numbers.js";
import { objectiveText } from "../../report/phrases/model.js";
import { cellsOf, type RankOptions, type RankOutcome } from "../../tasks/rank/task.js";
import { CONTRADICTED } from "./check.js";
import { tableText } from "./table.js";
import { headingOf, labelled, lossUnit } from "../../base/values/units.js";

const MOST_ROWS = 30;
const MOST_OTHERS = 4;

export function describeRanking(
  { result: { ranking }, model, check, columns, summary }: RankOutcome,
  { at = [] }: RankOptions,
): string {
  const defaults = new Map(at.flat());
  const varying = columns.states.filter(
    (name) =>
      !defaults.has(name) || ranking.some(({ state }) => state[name] !== ranking[0].state[name]),
  );
  const others = columns.others.slice(0, MOST_OTHERS);
  const rows = ranking
    .slice(0, MOST_ROWS)
    .map((one) => [
      ...cellsOf(one, { ...columns, states: varying }).map((cell) =>
        cell === null ? "" : typeof cell === "number" ? figure(cell, 3) : valueText(cell),
      ),
      one.retention === null ? "" : figure(one.retention, 4),
      ...others.map((heading) => one.columns?.[heading] ?? ""),
      one.note ?? "",
    ]);
  const headings = [...varying, ...columns.actions].map((name) => headingOf(model.units, name));
  return [
    `${model.path}: ${objectiveText(model)}\n${check.contradicted ? `${CONTRADICTED}.\n` : ""}${summary}`,
    tableText([
      [columns.identity, ...headings, labelled("pay-off", lossUnit(model)), ...others, ""],
      ...rows,
    ]) +
      (ranking.length > MOST_ROWS
        ? `\n  (and ${roughCount(ranking.length - MOST_ROWS)} more: ${flag("out")} writes all)`
        : ""),
  ].join("\n\n");
}
