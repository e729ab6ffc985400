// The opening of a report, for a reader who reads nothing else.
import type { Findings } from "../../tasks/report/findings.js";
import { type Content, list, markup, paragraph, prose } from "../html.js";
import { cautions } from "./accuracy.js";
import { badCaseText, comparisons, earningsText } from "./futures.js";
import { limitsSummary } from "./limits.js";
import { changesText } from "./model.js";
import { rulesSummary } from "./rules.js";
import { BEST_POLICY } from "./words.js";

export function summaryContent(found: Findings): Content {
  const { advice, extras, program, simulated } = found;
  const missing = extras.leftOut.find(({ part }) => part === BEST_POLICY);
  const { warnings = [], now = [], terms = [], why = [], worth, sure = [] } = advice ?? {};
  const isDecided = advice && program.actions.length > 0;
  const lead = [
    missing &&
      paragraph(
        simulated
          ? "This report shows what may happen, but no best policy."
          : "This report only describes the model, and has no best policy.",
        missing.why,
      ),
    now.map(({ situation, decision }) => [
      paragraph(situation),
      decision && markup`<p class="big">${decision}</p>\n`,
    ]),
    terms.length > 0 &&
      markup`<p class="glossary">${terms.map((own) => markup`<span>${prose(own)}</span> `)}</p>\n`,
    paragraph(changesText(found)),
  ];
  const reasons = [
    why.map((own) => paragraph(own)),
    worth &&
      markup`<p>${worth.opening} <strong>${worth.amount}</strong>. ${prose(worth.meaning)}</p>\n`,
    paragraph(earningsText(found), ...comparisons(found)),
    rulesSummary(found),
  ];
  const doubts = list([
    ...sure,
    ...limitsSummary(found),
    badCaseText(found),
    cautions(found),
    extras.leftOut.some((own) => own !== missing) &&
      "Some parts were left out, as the last section says.",
    "All of this holds only as far as the model and its numbers are true to life.",
  ]);
  return [
    warnings.map((own) => markup`<p class="warning">${prose(own)}</p>\n`),
    markup`<div class="summary"><h2>${isDecided ? "What to do now" : "In short"}</h2>\n${lead}${isDecided && worth && markup`<h2>Why</h2>\n`}${reasons}<h2>How sure this is</h2>\n${doubts}</div>\n`,
  ];
}
