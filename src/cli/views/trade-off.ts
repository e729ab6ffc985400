import { scopeLines } from "./constraints.js";
import { objectiveText } from "../../report/phrases/model.js";
import type { TradeOffOutcome } from "../../tasks/solve/trade-off.js";
import { CONTRADICTED } from "./check.js";
import type { TradeOff } from "../../runtime/planning/trade-off.js";
import { figure } from "../../base/values/numbers.js";
import { tableText } from "./table.js";
import { labelled, valueUnit } from "../../base/values/units.js";
import type { Model } from "../../compiler/model/model.js";

/** What each point's last step along the curve cost, for each unit of the reward. */
function costsOf({ points }: TradeOff): (number | undefined)[] {
  return points.map(({ level, value }, k) =>
    k > 0 ? Math.abs((value - points[k - 1].value) / (level - points[k - 1].level)) : undefined,
  );
}

function describe(curve: TradeOff, model: Model): string {
  const { criterion } = model.objective!;
  const { objective, reward, wanted, discount, points, gap } = curve;
  const measured = `${criterion} \`${reward}\`${criterion === "total" ? (discount < 1 ? ` (discount ${figure(discount)})` : " (undiscounted)") : ""}`;
  if (points.length === 1)
    return `There is no trade-off: the best policy for \`${objective}\`, worth ${figure(points[0].value)}, also gives the ${wanted === "less" ? "least" : "most"} ${measured}, ${figure(points[0].level)}.`;
  const costs = costsOf(curve);
  const rows = points.map(({ level, value }, k) => [
    figure(level),
    figure(value),
    k > 0 ? figure(costs[k]!, 4) : "",
  ]);

  return [
    `The best \`${objective}\` for each level of ${measured}:\n`,
    tableText(
      [
        [
          ...[reward, objective].map((name) => labelled(name, valueUnit(model, name))),
          "cost of each unit",
        ],
        ...rows,
      ],
      0,
    ),
    `\nBetween rows the curve is a straight line${gap < 1e-7 ? "" : `, to within ${figure(100 * gap, 2)}% of its ranges`}.\nFor a row's policy, put its level in a \`subject to\`.`,
    ...scopeLines(curve),
  ].join("\n");
}

export function describeTradeOff({ result, model, check }: TradeOffOutcome): string {
  return `${model.path}: ${objectiveText(model)}\n${check.contradicted ? `${CONTRADICTED}.\n` : ""}\n${describe(result.tradeOff, model)}`;
}
