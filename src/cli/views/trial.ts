// The results of `simulate` and `evaluate`.
import { flag } from "../../base/diagnostics/spelling.js";
import { textOf } from "../../base/diagnostics/source.js";
import { isStaged, type Model } from "../../compiler/model/model.js";
import { ownMeasures } from "../../report/phrases/limits.js";
import { objectiveText } from "../../report/phrases/model.js";
import type { CheckedEvaluation } from "../../runtime/checking/evaluate.js";
import type { EvaluatedPolicy } from "../../runtime/evaluation/evaluate.js";
import type { Simulation } from "../../runtime/simulation/simulate.js";
import type { Summary } from "../../runtime/simulation/summary.js";
import {
  boundsText,
  counted,
  estimateText,
  figure,
  percent,
  provedText,
} from "../../base/values/numbers.js";
import { describeLimits } from "./limits.js";
import { CONTRADICTED, heldText } from "./check.js";
import { tableText } from "./table.js";
import {
  headingOf,
  inUnit,
  labelled,
  periodOf,
  timeText,
  totalUnit,
  valueUnit,
} from "../../base/values/units.js";

const MOST_COLUMNS = 7;
const SPREAD_KEY = "mean (5% to 95%), or the commonest values";

type Cell = Summary | { mean: number };

interface Step {
  step: number;
  running: number;
  states: Record<string, Cell>;
  actions?: Record<string, Cell>;
  rewards: Record<string, Cell>;
  beliefs?: Record<string, Cell>;
}

function summaryText(summary: Cell | undefined): string {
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
    .filter(([, share]) => share >= 0.005)
    .sort(([, a], [, b]) => b - a);
  return commonest
    .slice(0, 2)
    .map(([label, share]) => `${label} ${Math.round(100 * share)}%`)
    .join(", ");
}

/** The first steps one by one, then ever fewer, and the last. */
function isShown(step: number, last: number): boolean {
  return step <= 3 || step === last || /^[125]0*$/.test(String(step));
}

function stepTable(
  { units }: Model,
  steps: Step[],
  columns: [part: "states" | "actions" | "rewards" | "beliefs", name: string][],
  running: boolean,
  longRun?: Record<string, Cell>,
): string {
  const rows = steps
    .filter(({ step }) => isShown(step, steps.length - 1))
    .map((step) => [
      String(step.step),
      ...columns.map(([part, name]) => summaryText(step[part]?.[name])),
      ...(running ? [percent(step.running)] : []),
    ]);
  if (longRun)
    rows.push([
      "long run",
      ...columns.map(([part, name]) => (part === "states" ? summaryText(longRun[name]) : "")),
    ]);
  return tableText(
    [
      [
        "step",
        ...columns.map(([, name]) => headingOf(units, name)),
        ...(running ? ["running"] : []),
      ],
      ...rows,
    ],
    Infinity,
  );
}

function courseText(
  model: Model,
  name: string,
  steps: Step[],
  longRun?: Record<string, Cell>,
): string[] {
  if (steps.length === 0) return [];
  const namesIn = <Part extends "states" | "actions" | "rewards" | "beliefs">(
    part: Part,
    most: number,
  ): [Part, string][] =>
    [...new Set(steps.flatMap((step) => Object.keys(step[part] ?? {})))]
      .slice(0, most)
      .map((own) => [part, own]);
  const states = namesIn("states", Infinity);
  // With stages, a decision goes on as a state of the same name.
  const actions = namesIn("actions", Infinity).filter(
    ([, own]) => !states.some(([, state]) => state === own),
  );
  const all = [...states, ...actions, ...namesIn("rewards", Infinity)];
  const columns =
    all.length > MOST_COLUMNS
      ? [
          ...states.slice(0, 4),
          ...(isStaged(model) ? actions.slice(-1) : actions.slice(0, 1)),
          ...namesIn("rewards", 2),
        ]
      : all;
  const heading = `${model.actions.length > 0 ? `Under ${name}, by` : "By"} step: ${SPREAD_KEY}${columns.length < all.length ? `; ${flag("json")} has every column` : ""}`;
  const beliefs = namesIn("beliefs", MOST_COLUMNS - 1);
  return [
    heading,
    stepTable(model, steps, columns, model.stops.length > 0, longRun),
    ...(beliefs.length > 0
      ? ["\n  What the manager believes:", stepTable(model, steps, beliefs, false)]
      : []),
  ];
}

function stopsText({ stops }: Model, shares: number[] = []): string[] {
  return shares.map(
    (share, k) =>
      `  Chance of stopping with \`${textOf(stops[k]).replace(/\s+/g, " ")}\`: ${percent(share)}`,
  );
}

function viabilityText(
  { objective, units }: Model,
  { timeToStop, quasiStationary }: EvaluatedPolicy,
): string[] {
  const lines: string[] = [];
  if (timeToStop !== undefined)
    lines.push(
      `  Mean time to a stop: ${timeToStop === Infinity ? "infinite, as it may never come" : units?.time ? timeText(units, timeToStop) : figure(timeToStop)}`,
    );
  if (quasiStationary) {
    const { states, hazard } = quasiStationary;
    const where = Object.entries(states).map(
      ([name, summary]) => `${name} ${summaryText(summary)}`,
    );
    lines.push(
      `  In runs that have lasted long (the quasi-stationary distribution): ${where.join(", ")}`,
      `  Their chance of stopping in each step: ${figure(hazard)}`,
    );
  }
  if (lines.length > 0 && objective && objective.horizon.value !== Infinity)
    lines.unshift("  If there were no horizon, and the decisions of time 0 were kept:");
  return lines;
}

/** With stages, a step is no unit of anything, so the long run is shown by time instead. */
function steadyText(model: Model, { name, longRun = {}, perTime }: EvaluatedPolicy): string[] {
  const shares = Object.entries(longRun).map(([state, summary]) => {
    const all =
      "shares" in summary
        ? Object.entries(summary.shares!).filter(([, share]) => share >= 5e-4)
        : [];
    return [
      headingOf(model.units, state),
      all.length > 0 && all.length <= 12
        ? all.map(([value, share]) => `${value}: ${percent(share)}`).join("  ")
        : summaryText(summary),
    ];
  });
  const rates = Object.entries(perTime ?? {}).map(
    ([reward, rate]) => `${reward} ${inUnit(figure(rate), totalUnit(model.units, reward))}`,
  );
  const heading = `${model.actions.length > 0 ? `Under ${name}, in` : "In"} the long run:`;
  return [
    heading,
    ...(rates.length > 0
      ? [`  For each ${periodOf(model.units, "unit of time")}: ${rates.join(", ")}\n`]
      : []),
    "  Shares of time, or the mean (5% to 95%). A state counts only while it exists, so a step that takes no time has no share.",
    tableText(shares, Infinity),
  ];
}

function criterionText({ objective, rewards, units }: Model): string {
  if (objective?.criterion === "average")
    return `Average reward for each ${objective.per === undefined ? periodOf(units, "unit of time") : `unit of ${rewards[objective.per]}`}`;
  return objective && objective.discount.value !== 1 ? "Discounted total reward" : "Total reward";
}

/** A model without decisions has no policy to name. */
function rewardTable(model: Model, header: string[], rows: string[][]): string {
  const named = model.actions.length > 0;
  const cells = [["reward", "policy", ...header], ...rows].map((row) =>
    named ? row : row.toSpliced(1, 1),
  );
  const notes = ownMeasures(model).map(
    ([reward, measure]) => `  \`${reward}\` is ${measure}, as in its \`subject to\`.`,
  );
  return [tableText(cells, named ? 2 : 1), ...notes].join("\n");
}

export function describeSimulation(
  model: Model,
  { runs, steps, seed, burnIn, pathRuns, settled, policies }: Simulation,
): string {
  const rows = model.rewards.flatMap((reward) =>
    policies.map(({ name, rewards }) => {
      const { quantiles, difference } = rewards[reward];
      const lead = difference
        ? [`${difference.mean > 0 ? "+" : ""}${estimateText(difference)}`]
        : [];
      return [
        labelled(reward, valueUnit(model, reward)),
        name,
        estimateText(rewards[reward]),
        `${figure(quantiles[0.05], 4)} to ${figure(quantiles[0.95], 4)}`,
        ...lead,
      ];
    }),
  );
  const header = [
    "mean (95%)",
    "90% of runs",
    ...(policies.length > 1 ? [`against ${policies[0].name}`] : []),
  ];
  const notes = [
    burnIn > 0 && `the first ${burnIn} left out of averages`,
    pathRuns < runs && `the tables by step use ${counted(pathRuns, "run")}`,
  ].filter(Boolean);
  const span = settled === false ? `, over steps ${burnIn} to ${steps} only (NOT SETTLED)` : "";
  return [
    `${model.path}: ${objectiveText(model)}\n${[`${counted(runs, "run")} of up to ${counted(steps, "step")}`, ...notes, `seed ${seed}`].join("; ")}`,
    ...(rows.length > 0
      ? [`${criterionText(model)}${span}:\n${rewardTable(model, header, rows)}`]
      : []),
    ...describeLimits(model, policies),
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
  { policies, planning }: CheckedEvaluation,
  where: string,
): string {
  const isContradicted = policies.some(({ discretised }) => discretised);
  const isEstimated = Object.values(policies[0].rewards).some(({ error }) => error !== undefined);
  const rows = model.rewards.flatMap((reward) =>
    policies.map(({ name, rewards, discretised }) => {
      const { mean, lower, upper, error } = (discretised ?? rewards)[reward];
      const written = discretised ? estimateText(rewards[reward]) : "";
      return [
        labelled(reward, valueUnit(model, reward)),
        name,
        ...(isContradicted ? [written] : []),
        figure(mean),
        error !== undefined ? figure(error, 1) : lower < upper ? boundsText(lower, upper) : "",
      ];
    }),
  );
  const header = [
    ...(isContradicted ? ["as written", "as discretised"] : ["mean"]),
    isEstimated
      ? "estimated error"
      : rows.some((row) => row.at(-1) !== "")
        ? provedText(where)
        : "",
  ];
  const over = model.objective ? "" : ` over ${counted(policies[0].byStep.length - 1, "step")}`;
  const basis = `${isEstimated ? "The courses and the long run are on a grid" : "On the model as discretised"}${planning ? ", with fixed weights and each unknown drawn afresh every step" : ""}.`;
  const course = (policy: EvaluatedPolicy): string[] =>
    isStaged(model) && policy.perTime
      ? steadyText(model, policy)
      : courseText(model, policy.name, policy.byStep, policy.longRun);
  return [
    `${model.path}: ${objectiveText(model)}\n${basis}${isContradicted ? `\n${CONTRADICTED}.` : ""}`,
    ...(rows.length > 0
      ? [`${criterionText(model)}${over}:\n${rewardTable(model, header, rows)}`]
      : []),
    ...describeLimits(model, policies),
    ...policies.map((policy) =>
      [...course(policy), ...stopsText(model, policy.stops), ...viabilityText(model, policy)].join(
        "\n",
      ),
    ),
  ].join("\n\n");
}
