// The results of `simulate` and `evaluate`.
import { textOf } from "../../diagnostics/source.js";
import type { Model } from "../../model/model.js";
import type { Evaluation } from "../../runtime/evaluation/evaluate.js";
import type { Simulation } from "../../runtime/simulation/simulate.js";
import type { Summary } from "../../runtime/summary.js";
import { boundsText, counted, figure, percent } from "./numbers.js";
import { heldText, objectiveText } from "./solution.js";
import { tableText, thinned } from "./table.js";

const MOST_STEPS = 11;
const MOST_COLUMNS = 6;
const SPREAD_KEY = "mean (5% to 95%), or the commonest values";

interface Step {
  step: number;
  running: number;
  states: Record<string, Summary>;
  rewards: Record<string, Summary | { mean: number }>;
}

function summaryText(summary: Summary | { mean: number } | undefined): string {
  if (!summary) return "";
  if ("mean" in summary) {
    const spread =
      "quantiles" in summary
        ? ` (${figure(summary.quantiles[0.05], 3)} to ${figure(summary.quantiles[0.95], 3)})`
        : "";
    return figure(summary.mean, 3) + spread;
  }
  if ("true" in summary.shares) return `true ${percent(summary.shares.true)}`;
  const commonest = Object.entries(summary.shares)
    .filter(([, share]) => share > 0)
    .sort(([, a], [, b]) => b - a);
  return commonest
    .slice(0, 3)
    .map(([label, share]) => `${label} ${percent(share)}`)
    .join(", ");
}

function courseText(
  model: Model,
  name: string,
  steps: Step[],
  longRun?: Record<string, Summary>,
): string[] {
  if (steps.length === 0) return [];
  const states = Object.keys(steps[0].states).slice(0, MOST_COLUMNS - 1);
  const rewards = Object.keys(steps[0].rewards).slice(0, MOST_COLUMNS - states.length);
  const stops = model.stops.length > 0;
  const rows = thinned(steps, MOST_STEPS).map((step) => [
    String(step.step),
    ...states.map((state) => summaryText(step.states[state])),
    ...rewards.map((reward) => summaryText(step.rewards[reward])),
    ...(stops ? [percent(step.running)] : []),
  ]);
  if (longRun) rows.push(["long run", ...states.map((state) => summaryText(longRun[state]))]);
  const isCut =
    states.length + rewards.length <
    Object.keys({ ...steps[0].states, ...steps[0].rewards }).length;
  const heading = `Under ${name}, by step: ${SPREAD_KEY}${isCut ? "; --json has every column" : ""}`;
  return [
    heading,
    tableText([["step", ...states, ...rewards, ...(stops ? ["running"] : [])], ...rows], Infinity),
  ];
}

function stopsText({ stops }: Model, shares: number[] = []): string[] {
  return shares.map(
    (share, k) =>
      `  Chance of stopping with \`${textOf(stops[k].span).replace(/\s+/g, " ")}\`: ${percent(share)}`,
  );
}

function criterionText({ objective }: Model): string {
  if (objective?.criterion === "average") return "Average reward a step";
  return objective && objective.discount.value !== 1 ? "Discounted total reward" : "Total reward";
}

export function describeSimulation(
  model: Model,
  { runs, steps, seed, burnIn, pathRuns, policies }: Simulation,
): string {
  const compares = policies.length > 1;
  const rows = model.rewards.flatMap(({ name: reward }) =>
    policies.map(({ name, rewards }) => {
      const { mean, se, quantiles, difference } = rewards[reward];
      const lead = difference
        ? [
            `${difference.mean > 0 ? "+" : ""}${figure(difference.mean, 3)} ± ${figure(1.96 * difference.se, 2)}`,
          ]
        : [];
      return [
        reward,
        name,
        `${figure(mean, 5)} ± ${figure(1.96 * se, 2)}`,
        `${figure(quantiles[0.05], 4)} to ${figure(quantiles[0.95], 4)}`,
        ...lead,
      ];
    }),
  );
  const header = [
    "reward",
    "policy",
    "mean (95%)",
    "90% of runs",
    ...(compares ? [`against ${policies[0].name}`] : []),
  ];
  const notes = [
    burnIn > 0 && `the first ${burnIn} left out of averages`,
    pathRuns < runs && `the tables by step use ${counted(pathRuns, "run")}`,
  ].filter(Boolean);
  return [
    `${model.path}: ${objectiveText(model)}\n${[`${counted(runs, "run")} of up to ${counted(steps, "step")}`, ...notes, `seed ${seed}`].join("; ")}`,
    ...(rows.length > 0 ? [`${criterionText(model)}:\n${tableText([header, ...rows], 2)}`] : []),
    ...policies.map(({ name, byStep, stops, held }) =>
      [
        ...courseText(model, name, byStep),
        ...stopsText(model, stops),
        ...heldText(held).map((line) => `  ${line}`),
      ].join("\n"),
    ),
  ].join("\n\n");
}

export function describeEvaluation(
  model: Model,
  { policies }: Evaluation,
  planning: boolean,
): string {
  const rows = model.rewards.flatMap(({ name: reward }) =>
    policies.map(({ name, rewards }) => {
      const { mean, lower, upper } = rewards[reward];
      return [reward, name, figure(mean), lower < upper ? boundsText(lower, upper) : ""];
    }),
  );
  const header = [
    "reward",
    "policy",
    "mean",
    rows.some((row) => row[3] !== "") ? "proved to lie in" : "",
  ];
  const over = model.objective ? "" : ` over ${counted(policies[0].byStep.length - 1, "step")}`;
  const basis = `On the model as discretised${planning ? ", with each unknown drawn afresh every step" : ""}.`;
  return [
    `${model.path}: ${objectiveText(model)}\n${basis}`,
    ...(rows.length > 0
      ? [`${criterionText(model)}${over}:\n${tableText([header, ...rows], 2)}`]
      : []),
    ...policies.map(({ name, byStep, longRun, stops }) =>
      [...courseText(model, name, byStep, longRun), ...stopsText(model, stops)].join("\n"),
    ),
  ].join("\n\n");
}
