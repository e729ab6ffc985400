// What the simulation shows: paths, policies side by side, and how beliefs move.
import { textOf } from "../../base/diagnostics/source.js";
import { callOf } from "../../base/diagnostics/spelling.js";
import { outcomeChart } from "../charts/curves.js";
import { courseChart, courseKey } from "../charts/paths.js";
import {
  constantsText,
  type Course,
  type Courses,
  coursesOf,
  type Simulated,
  varying,
} from "../courses.js";
import type { Figures } from "../figures.js";
import { type Content, markup, paragraph, table } from "../html.js";
import { isRisk, ownMeasures } from "../phrases/limits.js";
import { hasFreeUnknowns } from "../../runtime/solving/solve.js";
import { counted, estimateText, figure, percent } from "../../base/values/numbers.js";
import type { Findings } from "../../tasks/report/findings.js";
import { UNLEARNT } from "../phrases/beliefs.js";
import { breachText, levelsContent, openLevelsText } from "./limits.js";
import { policyName, sourceText } from "./words.js";
import { amountText, goalOf, measureText, said, spoken } from "../phrases/terms.js";
import { grouped, labelled, timeText, valueUnit } from "../../base/values/units.js";

const MOST_CHARTS = { states: 8, actions: 4, rewards: 4, beliefs: 8 };
const MOST_REWARDS = 30;

function inSimulation({ simulation: { settled, steps } }: Simulated): string {
  return settled === false
    ? `In simulation of only the first ${counted(steps, "step")}, before things have settled`
    : "In simulation";
}

/** A sentence for each policy after the first. */
export function comparisons(found: Findings): string[] {
  const { model, program, simulated } = found;
  if (!simulated || !program.definition.objective) return [];
  const [first, ...others] = simulated.simulation.policies;
  const goal = goalOf(program);
  return others.map((policy) => {
    const { mean, se } = policy.rewards[goal].difference!;
    const subject = `${inSimulation(simulated)}, ${policyName(policy.name)}`;
    const outcome =
      Math.abs(mean) > 1.96 * se
        ? `${program.sign > 0 ? "earns" : "costs"} ${amountText(mean, first.rewards[goal].mean, valueUnit(model))} ${mean > 0 ? "more" : "less"} than ${policyName(first.name)}`
        : `cannot be told apart from ${policyName(first.name)}`;
    const breach = breachText(found, policy);
    if (breach) return `${subject} ${breach}. Its \`${goal}\` is therefore no fair comparison.`;
    const levels = openLevelsText(found, policy);
    return `${subject} ${outcome}${levels ? `, while its ${levels}` : ""}.`;
  });
}

/** Where there is no best policy to give a value. */
export function earningsText({
  model,
  program,
  optimum,
  simulated,
  asked,
}: Findings): string | false {
  if (optimum || !simulated) return false;
  const [{ name, rewards }] = simulated.simulation.policies;
  const [reward] = program.definition.objective ? [goalOf(program)] : model.rewards;
  if (reward === undefined) return false;
  const under = program.actions.length > 0 ? ` under ${policyName(name)}` : "";
  const measure = measureText(model, program, `\`${reward}\``, asked[0]?.x[program.timeSlot]);
  const amount = said(estimateText(rewards[reward]), valueUnit(model, reward));
  return `${inSimulation(simulated)}${under}, ${amount} can be expected for ${measure}.`;
}

export function badCaseText({ model, program, simulated }: Findings): string | false {
  if (!simulated || !program.definition.objective) return false;
  const { policies, steps, burnIn } = simulated.simulation;
  const [{ name, rewards }] = policies;
  const span = program.plan.semiMarkov
    ? counted(steps - burnIn, "step")
    : timeText(model.units, steps - burnIn);
  const what = program.criterion === "average" ? `the average over ${span}` : "the total";
  const { quantiles, se } = rewards[goalOf(program)];
  const under = program.actions.length > 0 ? ` under ${policyName(name)}` : "";
  const [level, way] = program.sign > 0 ? [0.05, "less"] : [0.95, "more"];
  const bad = `${said(figure(quantiles[level], 3), valueUnit(model))} or ${way}`;
  return (
    se > 0 &&
    !isRisk(model, model.objective!) &&
    `Luck matters too: in the worst 1 of 20 simulated futures${under}, ${what} comes to ${bad}.`
  );
}

export function outcomesContent(found: Findings, figures: Figures): Content {
  const { model, program, simulated, asked, declarations } = found;
  if (!simulated || model.rewards.length + model.stops.length === 0) return false;
  const { policies, runs, steps, burnIn, settled } = simulated.simulation;
  const named = (name: string): string | false => policies.length > 1 && name;
  const rewards = model.rewards.slice(0, MOST_REWARDS).flatMap((reward) =>
    policies.map(({ name, rewards: own }, k) => {
      const { quantiles, difference } = own[reward];
      return [
        k === 0 && labelled(spoken(reward), valueUnit(model, reward)),
        named(name),
        grouped(estimateText(own[reward])),
        difference && `${difference.mean > 0 ? "+" : ""}${grouped(estimateText(difference))}`,
        ...[0.05, 0.5, 0.95].map((level) => grouped(figure(quantiles[level], 4))),
      ];
    }),
  );
  const stops = model.stops.flatMap((span, stop) =>
    policies.map(({ name, stops: own }, k) => [
      k === 0 && sourceText(span),
      named(name),
      percent(own[stop]),
    ]),
  );
  return [
    paragraph(
      `The model was run ${counted(runs, "time")} from ${asked.length > 0 ? "the present situation" : "the start"}, each time with other luck.`,
      policies.length > 1 &&
        "Every policy met the same luck, so the differences are the policies' own.",
      hasFreeUnknowns(program) &&
        "Each run drew its own truth about what is unknown, by today's beliefs.",
      simulated.isUnlearnt && UNLEARNT,
      program.criterion === "average"
        ? `Each figure is a run's average over steps ${burnIn} to ${steps}${settled === false ? "" : ", which stands in for the long run"}.`
        : `Each figure is ${measureText(model, program, "that quantity", asked[0]?.x[program.timeSlot])}.`,
      settled === false &&
        `The runs had not settled after ${counted(steps, "step")}, so these figures leave out what comes later.`,
      ...ownMeasures(model).map(
        ([reward, measure]) => `But \`${reward}\` is ${measure}, as in its limit.`,
      ),
      "The margins (±) are those of 95% confidence.",
      simulated.isHurried &&
        "To save work, some decisions leaned on the plan for the nearest beliefs that had been solved for.",
    ),
    declarations.map(
      (own) =>
        own.kind === "policy" &&
        policies.some(({ name }) => name === own.name.text) && [
          paragraph(`The model's own policy \`${own.name.text}\`:`, own.description),
          markup`<pre>${textOf(own.span)}</pre>\n`,
        ],
    ),
    model.objective &&
      !isRisk(model, model.objective) &&
      policies.some(({ rewards: own }) => own[goalOf(program)].se > 0) &&
      figures.place({ specs: [outcomeChart(policies, goalOf(program), valueUnit(model))] }),
    table(
      ["Quantity", "Policy", "Mean", "Difference", "Lowest 1 in 20", "Middle", "Highest 1 in 20"],
      rewards,
      2,
    ),
    model.rewards.length > MOST_REWARDS &&
      paragraph(`${callOf("simulate")} gives the other quantities.`),
    levelsContent(found),
    table(["The process ends with", "Policy", "Share of runs"], stops, 2),
  ];
}

function chartsOf(all: Courses, parts: Course["part"][], figures: Figures): Content {
  const own = parts.map((part) => all.courses.filter((course) => course.part === part));
  const shown = own.flatMap((courses, k) => courses.slice(0, MOST_CHARTS[parts[k]]));
  const left = own.flat().length - shown.length;
  return (
    shown.length > 0 && [
      figures.place({ specs: shown.map((course) => courseChart(all, course)) }),
      left > 0 &&
        paragraph(
          `There is no room for ${counted(left, "more chart")}. The JSON of ${callOf("simulate")} has their numbers.`,
        ),
    ]
  );
}

/** The paths of what happens, and those of what is believed. */
export function pathContents(
  { model, program, simulated, options }: Findings,
  figures: Figures,
): [Content, Content] {
  if (!simulated) return [false, false];
  const all = varying(coursesOf(program, simulated, options.steps, model));
  const [key, bad] = courseKey(all);
  const paths = chartsOf(all, ["states", "actions", "rewards"], figures);
  const beliefs = chartsOf(all, ["beliefs"], figures);
  const under =
    all.policies.length === 1 && program.actions.length > 0
      ? `, under ${policyName(all.policies[0])}`
      : "";
  return [
    (paths || all.constants.length > 0) && [
      paragraph(
        `How ${counted(simulated.simulation.pathRuns, "simulated future")} unfold${under}.`,
        paths ? key : "",
        bad,
        program.equations.stops.length > 0 && "A run that has ended keeps its last state.",
        program.definition.stages &&
          "What belongs to one stage is summarised over the runs that are in it.",
      ),
      paths,
      paragraph(all.constants.length > 0 && constantsText(all.constants)),
    ],
    beliefs && [
      paragraph(
        "Beliefs follow what is seen. The lines and bands mean the same as above.",
        hasFreeUnknowns(program) &&
          "The truth differs between runs, so the mean belief in a hypothesis hardly moves. Learning shows in how fast the bands spread apart.",
      ),
      beliefs,
    ],
  ];
}
