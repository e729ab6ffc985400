import { flag } from "../../base/diagnostics/spelling.js";
import { describeWitness } from "../../base/values/witness.js";
import type { RuleSet, SimpleRules } from "../../tasks/rules/simple-rules.js";
import type { WordedList } from "../../tasks/rules/wording.js";
import { counted, figure, percent } from "../../base/values/numbers.js";
import { tableText } from "./table.js";
import { amountIn } from "../../base/values/units.js";

function listText({ stage, rules, otherwise }: WordedList): string {
  const lines = [
    ...rules.map(({ when, then }, k) => `${k + 1}. If ${when}, then ${then}.`),
    `${rules.length > 0 ? "Otherwise" : "Always"} ${otherwise}.`,
  ];
  return [...(stage ? [`In the stage ${stage}:`] : []), ...lines.map((line) => `  ${line}`)].join(
    "\n",
  );
}

function lossText(
  { value, loss, worst, accuracy }: RuleSet,
  optimum: number | null,
  unit?: string,
): string[] {
  const isRough = (size: number): boolean =>
    accuracy > Math.max(size / 100, 1e-9 * Math.abs(optimum ?? 1));
  const within = (size: number): string =>
    isRough(size) ? `, to within ${figure(accuracy, 1)}` : "";
  const share = loss && optimum ? ` (${percent(loss / Math.abs(optimum))})` : "";
  const lost = loss ? `a loss of ${amountIn(loss, unit, 3)}${share}` : "no loss";
  return [
    ...(loss === null
      ? []
      : [
          `From the start this gives ${amountIn(value!, unit, 6)}, against the best ${amountIn(optimum!, unit, 6)}: ${lost}${within(loss)}.`,
        ]),
    worst.loss === 0
      ? `It loses nothing in any state${within(0)}.`
      : worst.isEverywhere
        ? `The loss is ${amountIn(worst.loss, unit, 3)} from every state.`
        : `The greatest loss is ${amountIn(worst.loss, unit, 3)}, from ${describeWitness(worst.state)}.`,
  ];
}

export function describeRules(
  { chosen, bySize, optimum, planning, covers }: SimpleRules,
  hasGrids: boolean,
  unit?: string,
): string {
  const hasOrder = chosen.lists.some(({ rules }) => rules.length > 1);
  const table = [
    ["rules", ...(optimum === null ? [] : ["loss from the start"]), "greatest loss"],
    ...bySize.map(({ count, loss, worst }) => [
      String(count),
      ...(loss === null ? [] : [figure(loss, 3)]),
      figure(worst.loss, 3),
    ]),
  ];
  const basis = [
    ...(hasGrids
      ? ["That is on the grid. Between its points rules can lose more, which `simulate` shows."]
      : []),
    ...(covers === "belief grid" ? ["The values are for beliefs on a grid."] : []),
    ...(JSON.stringify(chosen.lists).includes("expected(")
      ? ["`expected(…)` is a mean under the present beliefs, which `update` keeps up to date."]
      : []),
    ...(planning
      ? ["These are planning values, with the weights on the unknowns held as they are now."]
      : []),
  ];
  return [
    `${chosen.count === 0 ? "Without any condition" : counted(chosen.count, "rule")}${hasOrder ? ", of which the first that applies decides" : ""}:`,
    ...chosen.lists.map(listText),
    [...lossText(chosen, optimum, unit), ...basis].join("\n"),
    ...(bySize.length > 1
      ? [`What other numbers of rules lose; ${flag("rules")} N shows them:\n${tableText(table, 0)}`]
      : []),
    chosen.policy
      ? `To paste into the model:\n\n${chosen.policy}`
      : "There is no `policy` block to paste, since the language cannot spell one of these labels.",
  ].join("\n\n");
}
