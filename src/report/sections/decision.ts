// What to do and what that is worth, and the policy as a whole.
import { callOf } from "../../base/diagnostics/spelling.js";
import { listed } from "../../base/diagnostics/wording.js";
import { policyCharts } from "../charts/maps.js";
import { commonestOf } from "../commonest.js";
import { splitGauge } from "../courses.js";
import type { Figures } from "../figures.js";
import { type Content, heading, list, markup, paragraph, prose, table } from "../html.js";
import { graphLines, thresholdTable, decisionText } from "../phrases/beliefs.js";
import { firstSelection, isThinned, type Sheet } from "../sheet.js";
import type { Answer } from "../../runtime/solving/solution.js";
import { stateCountOf } from "../../runtime/planning/solved-model.js";
import { startsOf } from "../../runtime/mdp/situation.js";
import { boundedText, estimateText, counted, figure, percent } from "../../base/values/numbers.js";
import type { Findings } from "../../tasks/report/findings.js";
import { checkedAt } from "../../runtime/checking/solve.js";
import type { Optimum } from "../../tasks/report/optimum.js";
import {
  amountText,
  goalOf,
  measureText,
  settingText,
  situationText,
  sourceText,
  stateText,
  BEST_POLICY,
} from "./words.js";

const MOST = { rivals: 3, letters: 80, steps: 20, visits: 12 };
/** A map of no more cells than this says little by itself. */
const SMALL_MAP = 16;

function rivalsText({ action, choices, value }: Answer, isAverage: boolean): string | false {
  const rivals = choices
    .filter((choice) => decisionText(choice.action) !== decisionText(action!))
    .sort((a, b) => (a.loss ?? Infinity) - (b.loss ?? Infinity));
  if (rivals.length === 0) return "No other decision is allowed there.";
  const losses = rivals.slice(0, MOST.rivals).map(({ action: own, loss }) => {
    const lost =
      loss === null
        ? "lowers the long run for good"
        : loss === 0
          ? "is just as good"
          : `loses ${amountText(loss, isAverage ? null : value)}`;
    return `\`${decisionText(own)}\` ${lost}`;
  });
  const rest =
    rivals.length > losses.length
      ? ` The other ${rivals.length - losses.length} do no better.`
      : "";
  return `Deciding otherwise this once: ${losses.join("; ")}.${rest}`;
}

function answerContent(
  { program, asked }: Findings,
  { x, weights, answer }: Optimum["answers"][number],
): Content {
  const { action, choices } = answer;
  const where = situationText(program, answer.state, x[program.timeSlot], weights);
  const isOne = program.plan.beliefs
    ? startsOf(program).length === 1
    : program.plan.startOutcomes === 1;
  const opening =
    asked.length > 0
      ? `Where ${where}`
      : `At the ${isOne ? "" : "likeliest "}start${where && `, where ${where}`}`;
  if (!action) return paragraph(`${opening}, the process has ended.`);
  if (Object.keys(action).length === 0)
    return (
      program.actions.length > 0 &&
      paragraph(
        "Nothing is decided at the very start. The maps below show the decisions of each stage.",
      )
    );
  const chances = choices.filter(({ probability = 0 }) => probability > 0);
  const decision =
    chances.length > 1
      ? listed(
          chances.map((own) => `${settingText(own.action)} (${percent(own.probability!)})`),
          "or",
        )
      : settingText(action);
  return [
    paragraph(`${opening}, the best decision is${chances.length > 1 ? " to draw lots" : ""}:`),
    markup`<p class="big">${decision}</p>\n`,
    chances.length === 0 && paragraph(rivalsText(answer, program.criterion === "average")),
  ];
}

/** In its author's words, or else by its formula if that is short. */
function goalText({ model, program, meanings }: Findings): string | false | undefined {
  const goal = goalOf(program);
  if (meanings.has(goal)) return `\`${goal}\`: ${meanings.get(goal)}`;
  const { step, end, terminal } = model.steps[0].rewards[model.objective!.reward];
  const formula = model.steps.length === 1 && step && !end && !terminal && sourceText(step.span);
  return formula && formula.length <= MOST.letters && `Here \`${goal}\` is \`${formula}\`.`;
}

function worthContent(
  found: Findings,
  { solved, converged, answers, isPlanning }: Optimum,
): Content {
  const { program, asked } = found;
  const worth = asked.length > 0 ? answers[0].answer : solved.headline;
  if (!worth)
    return paragraph(
      "The model has no `start`, so there is no one decision or value to give. The charts below have those of every situation.",
    );
  const from =
    asked.length > 1
      ? "from the first of these"
      : asked.length > 0
        ? "from there"
        : program.equations.start
          ? "from the start"
          : "from any start";
  const subject =
    program.actions.length > 0 ? `Following the best policy ${from}` : `The process, ${from},`;
  const measure = measureText(program, `\`${goalOf(program)}\``, asked[0]?.x[program.timeSlot]);
  const { check, where } = solved;
  const asWritten =
    asked.length > 0
      ? checkedAt(check, asked[0], {}).asWritten
      : check.contradicted && check.asWritten;
  const amount = asWritten
    ? estimateText(asWritten)
    : converged
      ? figure(worth.value, 4)
      : boundedText(worth, where);
  return [
    paragraph(`${subject} ${program.sign > 0 ? "is worth" : "costs"}:`),
    markup`<p class="big">${amount}</p>\n`,
    paragraph(
      `That is what can be expected for ${measure}.`,
      asWritten &&
        `It comes from simulating the model as written. The ${figure(worth.value, 4)} found ${where} does not hold.`,
      isPlanning && "It is a planning value, which takes today's beliefs to hold for ever.",
    ),
    paragraph(goalText(found)),
  ];
}

/** `points` are what the other sections come to, a sentence each. */
export function summaryContent(found: Findings, points: (string | false | undefined)[]): Content {
  const { optimum } = found;
  const lead = optimum
    ? [optimum.answers.map((own) => answerContent(found, own)), worthContent(found, optimum)]
    : paragraph(
        "This report shows what may happen, but no best policy.",
        found.extras.leftOut.find(({ part }) => part === BEST_POLICY)!.why,
      );
  return [
    optimum?.converged === false &&
      markup`<p class="warning">The model was not solved to the tolerance, so the policy shown here may not be the best.</p>\n`,
    optimum?.solved.check.contradicted &&
      markup`<p class="warning">Do not act on this report. ${optimum.solved.check.diagnostics[0].message.replaceAll("`", "")}</p>\n`,
    markup`<div class="summary">${lead}${list(points)}</div>\n`,
  ];
}

function slicingText(sheets: Sheet[], states: number): Content {
  const thinned = sheets.flatMap(({ dimensions }) =>
    dimensions.filter((own) => own.kind !== "belief" && isThinned(own)),
  );
  const parts = new Set(
    thinned.map(
      ({ name, labels, size }) =>
        `${labels.length} of the ${counted(size, "value")} of \`${name}\``,
    ),
  );
  const text = `These are slices, since the whole policy (${counted(states, "state")}) is too much for one page. They have ${listed([...parts])}. ${callOf("solve", "at")} answers for any other.`;
  return parts.size > 0 && markup`<p class="warning">${prose(text)}</p>\n`;
}

function commonestContent(
  { program, simulated }: Findings,
  [{ dimensions, axes }]: Sheet[],
): Content {
  const states = dimensions.filter(({ kind }) => kind === "state");
  const cells = axes.reduce((product, k) => product * dimensions[k].size, 1);
  if (!simulated || program.actions.length === 0 || states.length <= 2 || cells > SMALL_MAP)
    return false;
  const rows = commonestOf(program, simulated, MOST.steps, MOST.visits).map(
    ({ state, action, share }) => [stateText(state), decisionText(action), percent(share)],
  );
  return [
    heading("The situations most often met"),
    table(["Situation", "Decision", `Share of the first ${MOST.steps} steps`], rows, 2),
  ];
}

export function policyContent(found: Findings, figures: Figures): Content {
  const { program, optimum } = found;
  if (!optimum) return false;
  const { sheets, beliefPolicy, solved } = optimum;
  const { graph, thresholds } = beliefPolicy;
  const hasSelectors = sheets.length > 1 || sheets[0].dimensions.length > sheets[0].axes.length;
  const [header, ...rows] = thresholds
    ? thresholdTable({
        ...thresholds,
        weight: `belief that ${splitGauge(thresholds.weight).filter(Boolean).join(" is ")}`,
      })
    : [];
  const stages = sheets.flatMap((sheet) => policyCharts(sheet, firstSelection(sheet)));
  return [
    paragraph(
      program.actions.length > 0 &&
        "A policy says what to decide in every situation that may come.",
      sheets[0].isRelative
        ? "In the long run it does not matter where one starts, so the chart of value shows how much better or worse each situation is along the way. Only its differences mean anything."
        : `The value of a situation is what \`${goalOf(program)}\` can be expected to come to from there on.`,
    ),
    hasSelectors &&
      markup`<p class="unprinted">Each chart holds some things fixed, and the menus change them.</p>\n`,
    slicingText(sheets, stateCountOf(solved)),
    figures.place({ sheets }),
    commonestContent(found, sheets),
    sheets.length > 1 &&
      markup`<div class="printed">${heading("Every stage")}${figures.place({ specs: stages })}</div>\n`,
    header && [
      heading(`Where the decision changes${program.criterion === "horizon" ? ", at time 0" : ""}`),
      table(header, rows),
    ],
    graph && [
      heading(`The same policy, step by step from ${found.asked.length > 0 ? "now" : "the start"}`),
      list(graphLines(graph), "ol"),
    ],
  ];
}
