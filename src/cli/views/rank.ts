import { flag } from "../../base/diagnostics/spelling.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { counted, figure, valueText } from "../../base/values/numbers.js";
import { objectiveText } from "../../report/phrases/model.js";
import { cellsOf, type RankOptions, type RankOutcome } from "../../tasks/rank/task.js";
import { CONTRADICTED } from "./check.js";
import { tableText } from "./table.js";
import { headingOf, labelled, lossUnit } from "../../base/values/units.js";

const MOST_ROWS = 30;

export function describeRanking(
  { result: { ranking }, model, check, cull, columns }: RankOutcome,
  { at = [], by = "row" }: RankOptions,
): string {
  const defaults = new Map(at.flat());
  const varying = columns.states.filter(
    (name) =>
      !defaults.has(name) || ranking.some(({ state }) => state[name] !== ranking[0].state[name]),
  );
  const rows = ranking
    .slice(0, MOST_ROWS)
    .map((one) => [
      ...cellsOf(one, { ...columns, states: varying }).map((cell) =>
        cell === null ? "" : typeof cell === "number" ? figure(cell, 3) : valueText(cell),
      ),
      one.retention === null ? "" : figure(one.retention, 4),
      one.note ?? "",
    ]);
  const headings = [...varying, ...columns.actions].map((name) => headingOf(model.units, name));
  const culled = ranking.filter(({ action }) => action?.[cull.action] === cull.value).length;
  return [
    `${model.path}: ${objectiveText(model)}\n${check.contradicted ? `${CONTRADICTED}.\n` : ""}${roughCount(culled)} of ${counted(ranking.length, by)} should have ${cull.action} = ${cull.value}. The retention pay-off is what the best other decision gains over that.`,
    tableText([
      [columns.identity, ...headings, labelled("pay-off", lossUnit(model)), ""],
      ...rows,
    ]) +
      (ranking.length > MOST_ROWS
        ? `\n  (and ${roughCount(ranking.length - MOST_ROWS)} more: ${flag("out")} writes all)`
        : ""),
  ].join("\n\n");
}
