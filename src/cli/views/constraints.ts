import { flag } from "../../base/diagnostics/spelling.js";
import { describeWitness } from "../../base/values/witness.js";
import type { Constrained } from "../../tasks/solve/constraints.js";
import { textOf } from "../../base/diagnostics/source.js";
import { listed } from "../../base/diagnostics/wording.js";
import type { Model } from "../../compiler/model/model.js";
import { figure, percent } from "../../base/values/numbers.js";
import { tableText } from "./table.js";
import { inUnit } from "../../base/values/units.js";
import { limitUnit } from "../../report/phrases/limits.js";

const MOST_RANDOMISED = 10;

/** What a level is a level of, where that is not the model itself. */
export function scopeLines({
  covers,
  planning,
}: {
  covers?: string;
  planning?: boolean;
}): string[] {
  return [
    ...(covers === "belief grid"
      ? ["Levels and values are proved for the model with its beliefs on a grid."]
      : []),
    ...(planning
      ? [
          "Levels hold for the planning model, which draws each unknown afresh every step. `simulate` shows them for a truth that stays.",
        ]
      : []),
  ];
}

export function describeConstraints(
  model: Model,
  { constraints, randomised, tossedOnce }: Constrained,
  scope: string[],
): string {
  const { objective, rewards } = model;
  const rows = constraints.map(({ level, price }, k) => [
    textOf(objective!.constraints[k].span).replace(/\s+/g, " "),
    inUnit(figure(level), limitUnit(model, k)),
    figure(price, 4),
  ]);
  const randomisedRows = randomised.slice(0, MOST_RANDOMISED).map(({ state, choices }) => {
    const chances = choices.map(
      ({ action, probability }) => `${describeWitness(action)} (${percent(probability)})`,
    );
    return `  At ${describeWitness(state)}: ${listed(chances, "or")}`;
  });
  const heading = tossedOnce
    ? "The decision is taken by chance in these states, with one toss for the whole run:"
    : "The decision is taken by chance, afresh at each visit, in these states:";
  return [
    tableText([["", "from the start", "price"], ...rows]),
    `A price is by how much \`${rewards[objective!.reward]}\` improves for each unit by which that limit is loosened.`,
    ...scope,
    "",
    randomisedRows.length > 0 ? heading : "No decision needs to be taken by chance.",
    ...randomisedRows,
    ...(randomised.length > randomisedRows.length
      ? [`  (and more: ${flag("out")} writes all)`]
      : []),
  ].join("\n");
}
