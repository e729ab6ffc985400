import { describeWitness } from "../../base/values/witness.js";
import { decisionText } from "../../report/phrases/beliefs.js";
import { sizeOfMove } from "../../report/phrases/refinement.js";
import type { Refined, Refinement } from "../../tasks/refine/refine.js";
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import type { Program } from "../../runtime/mdp/program.js";
import { counted, figure, percent } from "../../base/values/numbers.js";
import { tableText } from "./table.js";
import { labelled, valueUnit } from "../../base/values/units.js";

function moveText(move: number, from?: number | null): string {
  if (move === 0) return "none";
  return `${move > 0 ? "+" : ""}${figure(move, 3)}${from ? ` (${percent(Math.abs(move / from))})` : ""}`;
}

function trialsText(done: Refined[], value: number | null, unit?: string): string {
  const columns: [string, keyof Refined, (trial: Refined) => string][] = [
    [labelled("value", unit), "value", (trial) => figure(trial.value!)],
    ["move", "move", ({ move }) => moveText(move!, value)],
    ["largest in a state", "largestMove", ({ largestMove }) => moveText(largestMove!)],
    [
      "decisions changed",
      "changed",
      ({ changed, compared }) => percent(changed! / (compared || 1)),
    ],
  ];
  const used = columns.filter(
    ([, key]) =>
      done.every((trial) => typeof trial[key] === "number") &&
      (key !== "largestMove" || done.some(({ move, largestMove }) => move !== largestMove)),
  );
  return tableText(
    [
      ["", "", ...used.map(([heading]) => heading)],
      ...done.map((trial) => [trial.name, trial.change, ...used.map(([, , cell]) => cell(trial))]),
    ],
    2,
  );
}

/** Of several actions, only those that differ. */
function differingText(action: Witness, other: Witness): string {
  const differing = Object.entries(action).filter(([name, value]) => value !== other[name]);
  return Object.keys(action).length > 1
    ? describeWitness(Object.fromEntries(differing))
    : decisionText(action);
}

function changesText(trial: Refined, program: Program): string[] {
  const { name, changed, compared, isSample, examples = [], policyLoss, value } = trial;
  if (changed === undefined) return [];
  const finer = trial.change ? `With \`${name}\` finer` : "With these finer together";
  const states = `${counted(compared!, "state")}${isSample ? " drawn at random" : ""}${program.criterion === "horizon" ? " at time 0" : ""}${program.plan.beliefs ? ", at the first beliefs" : ""}`;
  const rows = examples.map(({ state, from, to, loss }) => [
    describeWitness(state),
    differingText(from, to),
    differingText(to, from),
    loss === null ? "lowers the long run" : figure(loss, 3),
  ]);
  const share = policyLoss && value ? ` (${percent(policyLoss / Math.abs(value))})` : "";
  return [
    changed === 0
      ? `${finer}, the decision stays best in all ${states}.`
      : `${finer}, the decision changes in ${changed} of ${states}. It matters most here:\n${tableText([["state", "was", "becomes", "loss"], ...rows], 3)}`,
    ...(policyLoss === undefined
      ? []
      : [
          `On that finer model, the first policy's table loses ${policyLoss > 0 ? figure(policyLoss, 3) + share : "nothing"} from the start.`,
        ]),
  ];
}

export function describeRefinement(
  { value, trials, mattersMost }: Refinement,
  program: Program,
): string {
  if (trials.length === 0)
    return "There is nothing to refine: the model has no grid, and no draw with `nodes` or `quantiles`.";
  const done = trials.filter(({ skipped }) => !skipped);
  const skips = trials.flatMap(({ name, change, skipped }) =>
    skipped ? [`Skipped ${name}${change && ` (${change})`}. ${skipped}`] : [],
  );
  if (done.length === 0) return ["Nothing could be refined.", ...skips].join("\n");
  const finest =
    done.find(({ change }) => !change) ?? done.find(({ name }) => name === mattersMost) ?? done[0];
  const verdict = done.some((trial) => sizeOfMove(trial) > 0)
    ? `${mattersMost && done.length > 1 ? `\`${mattersMost}\` matters most. ` : ""}A move shows the size of the error, but is no bound on it.`
    : `The value${value === null ? "" : " from the start"} does not move.`;
  return [
    `Solved again on finer grids and draws:\n${[trialsText(done, value, valueUnit(program.definition)), ...skips, verdict].join("\n")}`,
    changesText(finest, program).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}
