// How policies stand to the model's `subject to`.
import type { Model } from "../../compiler/model/model.js";
import {
  levelText,
  limitText,
  limitUnit,
  NOT_JUDGED,
  VERDICTS,
} from "../../report/phrases/limits.js";
import type { LimitLevel } from "../../runtime/simulation/limits.js";
import { tableText } from "./table.js";
import { inUnit } from "../../base/values/units.js";

export function describeLimits(
  model: Model,
  policies: { name: string; limits?: LimitLevel[] }[],
): string[] {
  const rows = (model.objective?.constraints ?? []).flatMap((_, k) =>
    policies.map(({ name, limits }) => [
      limitText(model, k),
      name,
      inUnit(levelText(limits![k]), limitUnit(model, k)),
      VERDICTS[limits![k].verdict],
    ]),
  );
  if (rows.length === 0) return [];
  const table = tableText([["limit", "policy", "level", ""], ...rows], Infinity);
  const isJudged = rows.every((row) => row[3] !== "");
  return [["Subject to:", table, ...(isJudged ? [] : [`  ${NOT_JUDGED}`])].join("\n")];
}
