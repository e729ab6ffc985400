// The model's `subject to`: what each limit is, which policies keep it, and what it costs.
import { callOf } from "../../base/diagnostics/spelling.js";
import { listed } from "../../base/diagnostics/wording.js";
import { tradeOffChart } from "../charts/curves.js";
import type { Figures } from "../figures.js";
import { type Content, heading, paragraph, table } from "../html.js";
import {
  isRisk,
  levelSaid,
  levelText,
  limitSaid,
  limitUnit,
  NOT_JUDGED,
  priceText,
  VERDICTS,
} from "../phrases/limits.js";
import type { SimulatedPolicy } from "../../runtime/simulation/statistics.js";
import type { Findings } from "../../tasks/report/findings.js";
import { policyName } from "./words.js";
import {
  capitalised,
  chanceText,
  goalOf,
  orderText,
  said,
  spoken,
  stateText,
} from "../phrases/terms.js";
import type { Model } from "../../compiler/model/model.js";
import type { LimitLevel } from "../../runtime/simulation/limits.js";

const MOST_RANDOMISED = 20;

function simulatedLevel(model: Model, k: number, own: LimitLevel): string {
  return isRisk(model, model.objective!.constraints[k])
    ? said(levelText({ ...own, level: 100 * own.level, se: 100 * own.se }), "%")
    : said(levelText(own), limitUnit(model, k));
}

/** As a clause; undefined if the policy is not known to break any limit. */
export function breachText({ model }: Findings, { limits }: SimulatedPolicy): string | undefined {
  const broken = limits?.flatMap((own, k) =>
    own.verdict === "broken"
      ? `the limit that ${limitSaid(model, k)}, with ${simulatedLevel(model, k, own)}`
      : [],
  );
  return broken?.length ? `breaks ${broken.join(", and ")}` : undefined;
}

/** As a clause: the levels of which it cannot be said whether they keep their limits. */
export function openLevelsText(
  { model }: Findings,
  { limits }: SimulatedPolicy,
): string | undefined {
  const open = limits?.flatMap((own, k) =>
    own.verdict === "kept" || own.verdict === "broken"
      ? []
      : `\`${own.reward}\` comes to ${simulatedLevel(model, k, own)}`,
  );
  return open?.length ? listed([...new Set(open)]) : undefined;
}

export function limitsSummary(found: Findings): (string | false | undefined)[] {
  const { optimum, simulated, asked } = found;
  const first = simulated?.simulation.policies[0];
  const breach = first && breachText(found, first);
  const broken = breach && `In simulation, ${policyName(first.name)} ${breach}.`;
  if (!optimum?.constrained || asked.length === 0) return [broken];
  const levels = first && openLevelsText(found, first);
  return [
    levels &&
      `In simulation from ${asked.length > 1 ? "the first situation above" : "the situation above"}, ${levels}.`,
  ];
}

export function levelsContent({ model, simulated }: Findings): Content {
  const { policies } = simulated!.simulation;
  const rows = (model.objective?.constraints ?? []).flatMap((_, k) =>
    policies.map(({ name, limits }, policy) => [
      policy === 0 && capitalised(limitSaid(model, k)),
      policies.length > 1 && name,
      VERDICTS[limits![k].verdict],
      simulatedLevel(model, k, limits![k]),
    ]),
  );
  return [
    table(["Limit", "Policy", "Verdict", "Level"], rows, 3),
    policies.some(({ limits }) => limits?.[0].verdict === "not judged") && paragraph(NOT_JUDGED),
  ];
}

export function limitsContent({ model, program, optimum }: Findings, figures: Figures): Content {
  if (!optimum?.constrained) return false;
  const { constraints, randomised, tossedOnce } = optimum.constrained;
  const randomisedRows = randomised.slice(0, MOST_RANDOMISED).map(({ state, choices }) => [
    stateText(model, state),
    listed(
      choices.map(
        ({ action, probability }) => `${orderText(model, action)} (${chanceText(probability)})`,
      ),
      "or",
    ),
  ]);
  const curves = optimum.curves
    .filter(({ points }) => points.length > 1)
    .map((curve) => {
      const { level } = constraints.find(({ reward }) => reward === curve.reward)!;
      return tradeOffChart(curve, model, { level, value: optimum.solved.headline!.value });
    });
  return [
    paragraph(
      "The policy is the best of those that keep to these limits, measured from the model's start.",
      `A limit's price is how much \`${spoken(goalOf(program))}\` it costs.`,
    ),
    table(
      ["Limit", "Under this policy", "Price"],
      constraints.map((own, k) => [
        capitalised(limitSaid(model, k)),
        levelSaid(model, k, own.level),
        priceText(model, k, own, optimum.solved.headline?.value),
      ]),
    ),
    figures.place({ specs: curves }),
    randomisedRows.length > 0 && [
      heading("Where lots are drawn"),
      paragraph(
        `To meet a limit exactly, the decision in these situations is left to chance, ${tossedOnce ? "with one draw for the whole run" : "afresh at each visit"}.`,
        randomised.length > randomisedRows.length &&
          `There are more, and ${callOf("solve", "out")} writes them all.`,
      ),
      table(["Situation", "Decision"], randomisedRows),
    ],
  ];
}
