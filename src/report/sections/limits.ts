// The model's `subject to`: what each limit is, which policies keep it, and what it costs.
import { callOf } from "../../base/diagnostics/spelling.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import { figure, percent } from "../../base/values/numbers.js";
import { tradeOffChart } from "../charts/curves.js";
import type { Figures } from "../figures.js";
import { type Content, heading, paragraph, table } from "../html.js";
import { decisionText } from "../phrases/beliefs.js";
import { levelText, limitText, NOT_JUDGED, VERDICTS } from "../phrases/limits.js";
import type { SimulatedPolicy } from "../../runtime/simulation/statistics.js";
import type { Findings } from "../../tasks/report/findings.js";
import { goalOf, policyName, stateText } from "./words.js";

const MOST_TOSSES = 20;

/** As a clause; undefined if the policy is not known to break any limit. */
export function breachText({ model }: Findings, { limits }: SimulatedPolicy): string | undefined {
  const broken = limits?.flatMap((own, k) =>
    own.verdict === "broken" ? `the limit \`${limitText(model, k)}\`, with ${levelText(own)}` : [],
  );
  return broken?.length ? `breaks ${broken.join(", and ")}` : undefined;
}

/** As a clause: the levels of which it cannot be said whether they keep their limits. */
export function openLevelsText({ limits }: SimulatedPolicy): string | undefined {
  const open = limits?.flatMap((own) =>
    own.verdict === "kept" || own.verdict === "broken"
      ? []
      : `\`${own.reward}\` comes to ${levelText(own)}`,
  );
  return open?.length ? listed([...new Set(open)]) : undefined;
}

export function limitsSummary(found: Findings): (string | false | undefined)[] {
  const { model, optimum, simulated, asked } = found;
  const first = simulated?.simulation.policies[0];
  const breach = first && breachText(found, first);
  const broken = breach && `In simulation, ${policyName(first.name)} ${breach}.`;
  if (!optimum?.constrained) return [broken];
  const limits = listed(model.objective!.constraints.map((_, k) => quoted(limitText(model, k))));
  if (asked.length === 0) return [`It is the best of the policies that keep to ${limits}.`, broken];
  const levels = first && openLevelsText(first);
  return [
    `The policy was chosen to keep to ${limits} from the model's start. From anywhere else, no limit is promised.`,
    levels &&
      `In simulation from ${asked.length > 1 ? "the first situation above" : "the situation above"}, ${levels}.`,
  ];
}

export function levelsContent({ model, simulated }: Findings): Content {
  const { policies } = simulated!.simulation;
  const rows = (model.objective?.constraints ?? []).flatMap((_, k) =>
    policies.map(({ name, limits }, policy) => [
      policy === 0 && limitText(model, k),
      policies.length > 1 && name,
      VERDICTS[limits![k].verdict],
      levelText(limits![k]),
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
  const tosses = randomised.slice(0, MOST_TOSSES).map(({ state, choices }) => [
    stateText(state),
    listed(
      choices.map(({ action, probability }) => `${decisionText(action)} (${percent(probability)})`),
      "or",
    ),
  ]);
  const curves = optimum.curves.map((curve) => {
    const { level } = constraints.find(({ reward }) => reward === curve.reward)!;
    return tradeOffChart(curve, { level, value: optimum.solved.headline!.value });
  });
  return [
    paragraph(
      "The policy is the best of those that keep to these limits, measured from the model's start.",
      `A limit's price is how much \`${goalOf(program)}\` would improve for each unit by which it were loosened.`,
    ),
    table(
      ["Limit", "This policy's level", "Price"],
      constraints.map(({ level, price }, k) => [
        limitText(model, k),
        figure(level, 4),
        figure(price, 4),
      ]),
      1,
    ),
    figures.place({ specs: curves }),
    tosses.length > 0 && [
      heading("Where lots are drawn"),
      paragraph(
        `To meet a limit exactly, the decision in these situations is left to chance, ${tossedOnce ? "with one draw for the whole run" : "afresh at each visit"}.`,
        randomised.length > tosses.length &&
          `There are more, and ${callOf("solve", "out")} writes them all.`,
      ),
      table(["Situation", "Decision"], tosses),
    ],
  ];
}
