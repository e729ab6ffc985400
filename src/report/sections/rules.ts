// The policy in a few plain rules.
import type { RuleSet } from "../../tasks/rules/simple-rules.js";
import type { WordedList } from "../../tasks/rules/wording.js";
import { type Content, heading, list, markup, paragraph, table } from "../html.js";
import { figure } from "../../base/values/numbers.js";
import type { Findings } from "../../tasks/report/findings.js";
import { amountText, short, sourceText, stateText } from "./words.js";

const IN_SUMMARY = 2;

function linesOf({ rules, otherwise }: WordedList): string[] {
  return [
    ...rules.map(({ when, then }) => `If \`${when}\`, then \`${then}\`.`),
    `${rules.length > 0 ? "Otherwise" : "Always"} \`${otherwise}\`.`,
  ];
}

function lossText({ loss, worst }: RuleSet, optimum: number | null): string {
  if (loss === null) return worst.loss > 0 ? `at most ${figure(worst.loss, 3)}` : "nothing";
  return loss > 0 ? amountText(loss, optimum) : "nothing";
}

export function rulesSummary({ optimum }: Findings): string | undefined {
  if (!optimum?.rules) return undefined;
  const { chosen, optimum: best, covers } = optimum.rules;
  const basis = covers === "belief grid" ? ", judged on a grid of beliefs" : "";
  const isShort = chosen.count <= IN_SUMMARY && chosen.lists.length === 1;
  const opening = `${chosen.count > 1 ? "Simple rules lose" : "A simple rule loses"} ${lossText(chosen, best)} against the best policy${basis}`;
  return isShort ? `${opening}. ${linesOf(chosen.lists[0]).join(" ")}` : `${opening}: see below.`;
}

export function rulesContent({ optimum, declarations }: Findings): Content {
  if (!optimum?.rules) return false;
  const { chosen, bySize, optimum: best, covers, planning, converged } = optimum.rules;
  const { lists, loss, worst, policy } = chosen;
  const words = new Set(policy?.match(/[\p{L}\p{M}\p{N}_]+/gu));
  const terms = declarations.flatMap((own) =>
    own.kind === "let" && words.has(own.name.text)
      ? [`\`${short(sourceText(own.span).replace(/^let /, ""))}\` ${short(own.description)}`]
      : [],
  );
  return [
    paragraph(
      "Rules are easier to agree on and to follow than a map.",
      lists.some(({ rules }) => rules.length > 1) && "The first that applies decides.",
    ),
    lists.map((own) => [own.stage && heading(`In the stage ${own.stage}`), list(linesOf(own))]),
    terms.length > 0 && [paragraph("They use these terms of the model:"), list(terms)],
    paragraph(
      `Following them in place of the best policy loses ${lossText(chosen, best)}${loss === null ? "" : " from the model's start"}.`,
      worst.loss > 0 &&
        !worst.isEverywhere &&
        `The greatest loss is ${figure(worst.loss, 3)}, from ${stateText(worst.state)}.`,
      planning && "They are for today's beliefs, and should be found again when those have moved.",
      covers === "belief grid" &&
        "They were judged on a grid of beliefs. In them, `expected(…)` is the mean under the beliefs of the day.",
      !converged && "The search for rules was cut short, so there may be better ones.",
    ),
    bySize.length > 1 &&
      table(
        ["With this many ifs", "The loss is"],
        bySize.map((own) => [
          own === chosen ? markup`<strong>${own.count} (above)</strong>` : own.count,
          lossText(own, best),
        ]),
        1,
      ),
    policy &&
      markup`<details class="unprinted"><summary>To paste into the model</summary><pre>${policy}</pre></details>\n`,
  ];
}
