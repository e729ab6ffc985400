import { flag } from "../../base/diagnostics/spelling.js";
import { estimateText, figure, percent } from "../../base/values/numbers.js";
import { describeWitness } from "../../base/values/witness.js";
import { beliefText } from "../../report/phrases/beliefs.js";
import { objectiveText } from "../../report/phrases/model.js";
import type { Information } from "../../tasks/voi/information.js";
import type { VoiOutcome } from "../../tasks/voi/task.js";
import { tableText } from "./table.js";
import { inUnit, valueUnit } from "../../base/values/units.js";

const METHODS = {
  solved: "from the solved values",
  "belief grid": "by following the beliefs",
  simulated: "by simulation, with 95% margins",
};

function describe(information: Information, mode: string, unit?: string): string {
  const { method, value, perfect, partial, gridStep, se } = information;
  const shown = (mean: number, digits: number, error?: number): string =>
    inUnit(error === undefined ? figure(mean, digits) : estimateText({ mean, se: error }), unit);
  const row = (name: string, mean: number, error?: number): string[] => [
    name,
    shown(mean, 4, error),
    value === 0 ? "-" : percent(Math.abs(mean) < 1e-12 ? 0 : mean / Math.abs(value)),
  ];
  const each = Object.entries(partial);
  const rows =
    each.length === 1
      ? [row(each[0][0], perfect, se?.perfect)]
      : [
          row("every unknown", perfect, se?.perfect),
          ...each.map(([name, mean]) => row(`${name} alone`, mean, se?.partial[name])),
        ];
  return [
    `Under \`learning ${mode}\` the objective comes to ${shown(value, 5, se?.value)}.`,
    `What knowing the truth from the start is worth, ${METHODS[method]}:`,
    "",
    tableText([["knowing", "is worth", "of the objective"], ...rows]),
    ...(gridStep
      ? [
          "",
          `Beliefs are on a grid, in steps of ${figure(gridStep, 3)}. See whether more ${flag("points")} move these values.`,
        ]
      : []),
  ].join("\n");
}

export function describeInformation({ result, model, program, from, weights }: VoiOutcome): string {
  const where = describeWitness(from);
  return `${model.path}: ${objectiveText(model)}${where && `\nFrom ${where}`}\nBeliefs: ${beliefText(program, weights)}\n\n${describe(result, model.learning.mode, valueUnit(model))}`;
}
