// The policy in a few plain rules.
import { splitName } from "../../base/values/domain.js";
import { valueUnit } from "../../base/values/units.js";
import type { Findings } from "../../tasks/report/findings.js";
import type { RuleSet } from "../../tasks/rules/simple-rules.js";
import { type Content, heading, list, markup, paragraph, table } from "../html.js";
import { spokenLists } from "../phrases/rules.js";
import { amountText, isToldByComment, spoken, stateText } from "../phrases/terms.js";
import { short, sourceText } from "./words.js";

const IN_SUMMARY = 2;

function lossText({ model, optimum }: Findings, { loss, worst }: RuleSet): string {
  const unit = valueUnit(model);
  if (loss === null)
    return worst.loss > 0 ? `at most ${amountText(worst.loss, null, unit)}` : "nothing";
  return loss > 0 ? amountText(loss, optimum!.rules!.rules.optimum, unit) : "nothing";
}

/** The meaning of each name that the rules use. A `let` without a comment has its formula. */
function glossary({ model, declarations, optimum }: Findings): string[] {
  const { lists } = optimum!.rules!;
  const inConditions = lists.flatMap(({ rules }) =>
    rules
      .flatMap(({ conditions }) => conditions.map(({ feature }) => feature.about))
      .flatMap(({ name, member = "" }) => (isToldByComment(model, name, member) ? [] : name)),
  );
  const inFormulas = lists.flatMap(({ rules, otherwise }) =>
    [otherwise, ...rules.map(({ choice }) => choice)]
      .flatMap(({ values }) => values)
      .flatMap((own) =>
        typeof own === "object" ? (own.formula.match(/[\p{L}\p{M}\p{N}_]+/gu) ?? []) : [],
      ),
  );
  const words = [...inConditions, ...inFormulas];
  return [...new Set(words.map((word) => splitName(word).name))].flatMap((name) => {
    const own = declarations.find((one) => one.kind === "let" && one.name.text === name);
    const formula = own?.kind === "let" && `This is \`${short(sourceText(own.value.span))}\`.`;
    const meaning = short(model.meanings.get(name)) || formula;
    return meaning ? `\`${spoken(name)}\`: ${meaning}` : [];
  });
}

export function rulesSummary(found: Findings): Content {
  const { model, program, optimum } = found;
  if (!optimum?.rules) return false;
  const { chosen, covers } = optimum.rules.rules;
  const [only, another] = spokenLists(model, program, optimum.rules.lists);
  const basis = covers === "belief grid" ? ", judged on a grid of beliefs" : "";
  const opening = `${chosen.count > 1 ? "Simple rules lose" : "A simple rule loses"} ${lossText(found, chosen)} against the best policy${basis}`;
  return chosen.count <= IN_SUMMARY && !another
    ? [paragraph(`${opening}:`), list(only.lines)]
    : paragraph(`${opening}. They are given below.`);
}

export function rulesContent(found: Findings): Content {
  const { model, program, optimum } = found;
  if (!optimum?.rules) return false;
  const { chosen, bySize, covers, planning, converged } = optimum.rules.rules;
  const { loss, worst, policy } = chosen;
  const terms = glossary(found);
  return [
    paragraph("Rules are easier to agree on and to follow than a map."),
    spokenLists(model, program, optimum.rules.lists).map(({ stage, lines }) => [
      stage && heading(`In the stage “${spoken(stage)}”`),
      list(lines),
    ]),
    terms.length > 0 && [paragraph("They use these terms of the model:"), list(terms)],
    paragraph(
      `Following them in place of the best policy loses ${lossText(found, chosen)}${loss === null ? "" : " from the model's start"}.`,
      worst.loss > 0 &&
        !worst.isEverywhere &&
        `The greatest loss is ${amountText(worst.loss, null, valueUnit(model))}, where ${stateText(model, worst.state)}.`,
      planning && "They are for today's beliefs, and should be found again when those have moved.",
      covers === "belief grid" && "They were judged on a grid of beliefs.",
      !converged && "The search for rules was cut short, so there may be better ones.",
    ),
    bySize.length > 1 &&
      table(
        ["With this many ifs", "The loss is"],
        bySize.map((own) => [
          own === chosen ? markup`<strong>${own.count} (above)</strong>` : own.count,
          lossText(found, own),
        ]),
        1,
      ),
    policy &&
      markup`<details class="unprinted"><summary>To paste into the model</summary><pre>${policy}</pre></details>\n`,
  ];
}
