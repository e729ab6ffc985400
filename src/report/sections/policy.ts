// The policy as a whole.
import { callOf } from "../../base/diagnostics/spelling.js";
import { listed } from "../../base/diagnostics/wording.js";
import { counted, percent } from "../../base/values/numbers.js";
import { stateCountOf } from "../../runtime/planning/solved-model.js";
import type { Findings } from "../../tasks/report/findings.js";
import type { BeliefPolicy } from "../../tasks/solve/belief-policy.js";
import { policyFigures } from "../charts/maps.js";
import { commonestOf } from "../commonest.js";
import { splitSummary } from "../courses.js";
import type { Figures } from "../figures.js";
import { type Content, heading, list, markup, paragraph, prose, table } from "../html.js";
import { graphLines } from "../phrases/beliefs.js";
import {
  capitalised,
  claimText,
  goalOf,
  orderText,
  stateText,
  type Terms,
} from "../phrases/terms.js";
import { timeText } from "../../base/values/units.js";
import { firstSelection, isThinned, type Sheet } from "../sheet.js";

const MOST = { steps: 20, visits: 12 };
/** A map of no more cells than this says little by itself. */
const SMALL_MAP = 16;

function thresholdsContent(
  terms: Terms,
  { weight, states }: NonNullable<BeliefPolicy["thresholds"]>,
): Content {
  const [name, value] = splitSummary(weight);
  const rows = states.flatMap(({ state, stretches }) =>
    stretches.map(({ from, to, action }, k) => [
      k === 0 && stateText(terms, state),
      `${percent(from)} to ${percent(to)}`,
      orderText(terms, action),
    ]),
  );
  const chance = value ? `that ${claimText(terms, name, value)}` : `of ${name}`;
  return table(["Situation", `The chance ${chance}`, "Decision"], rows);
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
  { model, program, simulated }: Findings,
  [{ dimensions, axes }]: Sheet[],
): Content {
  const states = dimensions.filter(({ kind }) => kind === "state");
  const cells = axes.reduce((product, k) => product * dimensions[k].size, 1);
  if (!simulated || program.actions.length === 0 || states.length <= 2 || cells > SMALL_MAP)
    return false;
  const rows = commonestOf(program, simulated, MOST.steps, MOST.visits).map(
    ({ state, action, share }) => [
      stateText(model, state),
      orderText(model, action),
      percent(share),
    ],
  );
  return [
    heading("The situations most often met"),
    table(["Situation", "Decision", `Share of the first ${MOST.steps} steps`], rows, 2),
  ];
}

export function policyContent(found: Findings, figures: Figures): Content {
  const { model, program, optimum } = found;
  if (!optimum) return false;
  const { sheets, beliefPolicy, solved } = optimum;
  const { graph, thresholds } = beliefPolicy;
  const hasSelectors = sheets.length > 1 || sheets[0].dimensions.length > sheets[0].axes.length;
  const stages = sheets.flatMap((sheet) => policyFigures(sheet, firstSelection(sheet)));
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
    thresholds && [
      heading(`Where the decision changes${program.criterion === "horizon" ? ", at time 0" : ""}`),
      thresholdsContent(model, thresholds),
    ],
    graph && [
      heading(`The same policy, step by step from ${found.asked.length > 0 ? "now" : "the start"}`),
      list(
        graphLines(graph, {
          decision: (action) => capitalised(orderText(model, action)),
          seen: (seen) => stateText(model, seen),
          steps: (count) =>
            program.plan.semiMarkov ? counted(count, "step") : timeText(model.units, count),
        }).map((line) => `${line}.`),
        "ol",
      ),
    ],
  ];
}
