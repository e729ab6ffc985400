import { describeWitness } from "../../base/values/witness.js";
import { decisionText } from "../../report/phrases/beliefs.js";
import type { Bounded } from "../../runtime/solving/solution.js";
import type { Forbidden, Quotation } from "../../tasks/explain/decisions.js";
import type { Choice, Explanation } from "../../tasks/explain/explain.js";
import type { Outcome, Outlook } from "../../tasks/explain/outlook.js";
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { listed } from "../../base/diagnostics/wording.js";
import type { Marginals } from "../../runtime/beliefs/marginals.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Summary } from "../../runtime/simulation/summary.js";
import { splitName } from "../../base/values/domain.js";
import {
  boundedText,
  counted,
  estimateText,
  figure,
  percent,
  valueText,
} from "../../base/values/numbers.js";
import type { Explained } from "../../tasks/explain/task.js";
import { earnedText } from "./check.js";
import { tableText } from "./table.js";
import {
  amountIn,
  headingOf,
  inUnit,
  labelled,
  leadingIn,
  lossUnit,
  unitBeside,
  unitOf,
  type Units,
  valueUnit,
} from "../../base/values/units.js";

const MOST = { outlooks: 4, forbidden: 4, shares: 4, lets: 12 };
/** Single outcomes are listed if those few have this much of the probability. */
const COVERED = 0.8;

const shortText = (witness: Witness): string =>
  Object.entries(witness)
    .map(([name, value]) => `${name} = ${valueText(value)}`)
    .join(", ");

const isSame = (a: Witness, b?: Witness | null): boolean => JSON.stringify(a) === JSON.stringify(b);

function quotationText(keyword: string, { condition, description, file, line }: Quotation): string {
  const why = description ? `\n    ${description.replace(/\s+/g, " ")}` : "";
  return `  ${keyword} ${condition}  (${file}, line ${line})${why}`;
}

/** The state and its `let`s, then what the model says of the actions and rewards. */
function glossary(
  { explanation: { state, lets }, descriptions }: Explained,
  units?: Units,
): string[] {
  const left = new Map(descriptions);
  const described = (name: string): string => {
    const description = left.get(splitName(name).name)?.text ?? "";
    left.delete(splitName(name).name);
    return description;
  };
  const rows = [
    ...Object.entries(state).filter(([name]) => left.has(splitName(name).name)),
    ...Object.entries(lets).slice(0, MOST.lets),
  ].map(([name, value]) => [
    `${name} = ${inUnit(valueText(value), unitBeside(units, name))}`,
    described(name),
  ]);
  for (const [name, { kind, text }] of left) if (kind !== "let") rows.push([name, text]);
  return rows.length > 0 ? [tableText(rows, 2)] : [];
}

function summaryText(summary: Summary, digits: number): string {
  if (!("mean" in summary)) {
    const shares = Object.entries(summary.shares).flatMap(([value, share]): [string, number][] =>
      share > 0 ? [[Number.isFinite(Number(value)) ? figure(Number(value), 4) : value, share]] : [],
    );
    const shown = shares.sort(([, a], [, b]) => b - a).slice(0, MOST.shares);
    return shares.length === 1
      ? shown[0][0]
      : [
          ...shown.map(([value, share]) => `${value} (${percent(share)})`),
          ...(shares.length > shown.length ? ["…"] : []),
        ].join(", ");
  }
  const [low, high] = [0.05, 0.95].map((level) => figure(summary.quantiles[level], digits));
  const mean = figure(summary.mean, digits);
  return low === high && low === mean ? mean : `${mean} (${low} to ${high})`;
}

function marginalsText(marginals: Marginals): string {
  return Object.entries(marginals)
    .map(([name, shares]) => {
      const entries = Object.entries(shares);
      const mean = entries.reduce((sum, [value, share]) => sum + Number(value) * share, 0);
      return `${name}: ${entries.length > MOST.shares && !Number.isNaN(mean) ? `mean ${figure(mean, 3)}` : summaryText({ shares }, 3)}`;
    })
    .join("; ");
}

function outcomeRows({ likeliest }: Outlook, from: Explanation): string[][] {
  const told = ({ state, seen, ends, beliefs }: Outcome): string => {
    const moved = Object.entries(state).filter(
      ([name, value]) =>
        value !== from.state[name] || likeliest.some((other) => other.state[name] !== value),
    );
    const learnt = beliefs && marginalsText(beliefs) !== marginalsText(from.beliefs!);
    return [
      shortText({ ...Object.fromEntries(moved), ...seen }) || "no change",
      ends && ", and the process ends",
      learnt && `; then believing ${marginalsText(beliefs)}`,
    ]
      .filter(Boolean)
      .join("");
  };
  const rest = likeliest.reduce((left, { probability }) => left - probability, 1);
  return [
    ...likeliest.map((outcome) => [percent(outcome.probability), told(outcome)]),
    ...(rest > 1e-9 ? [[percent(rest), "something else"]] : []),
  ];
}

function outlooksText(explanation: Explanation, choices: Choice[]): string[] {
  const outlooks = choices.map(({ outcomes }) => outcomes!);
  const { samples } = outlooks.find((outlook) => outlook.samples) ?? {};
  const source = samples ? `, estimated from ${counted(samples, "simulated step")}` : "";
  const isListed = outlooks.every(
    ({ likeliest }) => likeliest.reduce((sum, { probability }) => sum + probability, 0) >= COVERED,
  );
  if (isListed)
    return choices.map(({ action, outcomes }) => {
      const after = Object.keys(action).length > 0 ? `After ${decisionText(action)}` : "Next";
      return `${after}${outcomes!.samples ? source : ""}:\n${tableText(outcomeRows(outcomes!, explanation), 2)}`;
    });
  const names = [...new Set(outlooks.flatMap(({ summaries }) => Object.keys(summaries)))];
  const rows = names.flatMap((name) => {
    const cells = outlooks.map(({ summaries }) =>
      summaries[name] ? summaryText(summaries[name], samples ? 3 : 4) : "",
    );
    return cells.every((cell) => cell === valueText(explanation.state[name] ?? ""))
      ? []
      : [[name, ...cells]];
  });
  if (outlooks.some(({ ends }) => ends > 0))
    rows.push(["the process ends", ...outlooks.map(({ ends }) => percent(ends))]);
  const heads = Object.keys(choices[0].action).map((name) => [
    `after ${name}`,
    ...choices.map(({ action }) => valueText(action[name])),
  ]);
  const isCommon = (row: string[]): boolean => row.slice(1).every((cell) => cell === row[1]);
  const common = rows.filter(isCommon).map(([name, cell]) => [name, cell]);
  const differing = rows.filter((row) => !isCommon(row));
  const lines = [
    `What comes next${source}, with the range of 90% of outcomes:`,
    differing.length > 0 && tableText([...heads, ...differing], Infinity),
    common.length > 0 && choices.length > 1 && "After any of these decisions:",
    common.length > 0 && tableText(common, 2),
  ];
  return [lines.filter(Boolean).join("\n")];
}

function choicesText(program: Program, explanation: Explanation, shown: Choice[]): string {
  const { choices, policy, action: best } = explanation;
  const { rewards, units } = program.definition;
  const summed = (name: string): string => labelled(name, lossUnit(program.definition));
  const has = (key: keyof Choice): boolean =>
    shown.some((choice) => (choice[key] ?? null) !== null);
  const number = (value: number | undefined, digits = 5): string =>
    value === undefined ? "" : figure(Math.abs(value) < 1e-12 ? 0 : value, digits);
  const columns: [string, (choice: Choice) => string, boolean?][] = [
    ...rewards.map((name): [string, (choice: Choice) => string] => [
      headingOf(units, name),
      (choice) =>
        choice.estimated?.includes(name)
          ? `about ${number(choice.rewards![name], 3)}`
          : number(choice.rewards![name]),
    ]),
    [
      labelled("duration", unitOf(units, "time")),
      ({ duration }) => number(duration, 4),
      has("duration"),
    ],
    ["now", ({ now }) => number(now), program.criterion === "average" && has("later")],
    ["later", ({ later }) => number(later, program.criterion === "average" ? 4 : 6), has("later")],
    [
      summed("loss"),
      ({ loss }) => (loss === null ? "lowers the long run" : figure(loss, 4)),
      has("loss"),
    ],
    ["probability", ({ probability }) => number(probability, 4), has("probability")],
    ["value", ({ value }) => estimateText(value!), has("value") && program.criterion !== "average"],
    ["difference", ({ difference }) => estimateText(difference!), has("difference")],
  ];
  const used = columns.filter(([, , isUsed = true]) => isUsed);
  const marks = ({ action, loss }: Choice): string =>
    [
      loss === 0 && choices.length > 1 && (isSame(action, best) ? "best" : "as good"),
      isSame(action, policy?.action) && policy!.name,
    ]
      .filter(Boolean)
      .join(", ");
  const names = Object.keys(shown[0].action);
  const lines = tableText(
    [
      [...names, ...used.map(([heading]) => heading)],
      ...shown.map((choice) => [
        ...Object.values(choice.action).map(valueText),
        ...used.map(([, cell]) => cell(choice)),
      ]),
    ],
    names.length,
  )
    .split("\n")
    .map((line, k) => (k > 0 && marks(shown[k - 1]) ? `${line}  < ${marks(shown[k - 1])}` : line));
  const more = choices.length - shown.length;
  const which = best
    ? "none of them better"
    : policy
      ? "further from the policy's"
      : "later in order";
  return [
    ...lines,
    ...(more > 0 ? [`  (and ${counted(more, "other decision")}, ${which})`] : []),
  ].join("\n");
}

function forbiddenText(forbidden: Forbidden): string {
  const { count, actions } = forbidden;
  const named = actions
    .slice(0, Object.keys(actions[0]).length > 1 ? 1 : MOST.forbidden)
    .map(decisionText);
  const which =
    count > named.length ? `${counted(count, "decision")}, such as ${named[0]}` : listed(named);
  return `Forbidden: ${which}, by\n${quotationText("require", forbidden)}`;
}

/** How the loss of one decision comes about. */
function comparison(program: Program, best: Choice, other: Choice): string {
  if (other.loss === null) return `${decisionText(other.action)} lowers the long run itself.`;

  const part = (key: "now" | "later"): string => {
    const gap = other[key]! - best[key]!;
    const isNone =
      Math.abs(gap) <=
      1e-9 * Math.max(Math.abs(best[key]!), Number.isFinite(other.loss) ? other.loss! : 0);
    return `${isNone ? "the same" : `${figure(Math.abs(gap), 4)} ${gap > 0 ? "more" : "less"}`} ${key}`;
  };
  const outcome =
    other.loss === 0
      ? "it is as good"
      : `a loss of ${amountIn(other.loss, lossUnit(program.definition))}`;
  return `By comparison, ${decisionText(other.action)} ${program.sign > 0 ? "gives" : "costs"} ${part("now")} and ${part("later")}: ${outcome}.`;
}

function verdict(
  program: Program,
  { explanation, asWritten, where }: Explained,
  shown: Choice[],
): string[] {
  const { action, tied, policy, simulated, value, now, later } = explanation;
  const lines = policy
    ? [
        `${policy.name} ${policy.isRandomised ? "most likely " : ""}decides: ${describeWitness(policy.action)}`,
      ]
    : [];
  const own = shown.find((choice) => isSame(choice.action, policy?.action));
  if (simulated)
    return [
      ...lines,
      `Its ${program.criterion === "average" ? "average over the runs" : "value from here"} is about ${estimateText(own!.value!)}.`,
      "The model is too large to solve, so the best decision is not known. Each decision below is taken once,",
      `and ${policy!.name} followed afterwards. The values are estimates, with 95% margins, from ${counted(simulated.runs, "run")} of ${counted(simulated.steps, "step")}.`,
    ];
  if (value === null)
    return shown.length > 1
      ? [...lines, "The model has no objective, so no decision is better than another."]
      : lines;
  const best = shown.find((choice) => isSame(choice.action, action))!;
  const isChance = best.probability !== undefined && best.probability < 1;
  if (Object.keys(action!).length > 0)
    lines.push(
      `${isChance ? "Likeliest" : "Best"} decision: ${describeWitness(action!)}${tied ? "  (another is as good)" : ""}`,
    );
  const isAverage = program.criterion === "average";
  const unit = valueUnit(program.definition);
  const title = isAverage ? "Long-run average" : "Value";
  if (asWritten) lines.push(`${title} as written: ${earnedText(asWritten, unit)}`);
  lines.push(
    `${title}${asWritten ? " as discretised" : ""}: ${leadingIn(boundedText(explanation as Bounded, where), unit)}`,
  );
  if (now !== undefined)
    lines.push(`Of that, ${figure(now)} comes now and ${figure(later!)} later.`);
  if (best.later === undefined) return lines;
  const other = own && own !== best ? own : shown.find((choice) => choice !== best);
  return other ? [...lines, comparison(program, best, other)] : lines;
}

export function describeExplanation(program: Program, explained: Explained): string {
  const { explanation, beliefs } = explained;
  const { state, time, ended, choices, forbidden, action, policy } = explanation;
  const place = describeWitness({ ...state, ...(time !== undefined && { time }) });
  const head = [
    place ? `At ${place}${beliefs ? `,\nbelieving ${beliefs}` : ""}` : `Believing ${beliefs}`,
    ...glossary(explained, program.definition.units),
  ].join("\n");
  if (ended) {
    const why = ended.stop
      ? `The process has ended, by\n${quotationText("stop when", ended.stop)}`
      : "The horizon has been reached.";
    return `${head}\n\n${why}\nThere is no decision. What is left to collect: ${shortText(ended.rewards) || "nothing"}.`;
  }
  const merit = (choice: Choice): number =>
    isSame(choice.action, action)
      ? -Number.MAX_VALUE
      : (choice.loss ??
        -(
          choice.probability ??
          program.sign * (choice.difference?.mean ?? -program.sign * Number.MAX_VALUE)
        ));
  const shown = choices.filter(({ outcomes }) => outcomes).sort((a, b) => merit(a) - merit(b));
  const pictured = shown.filter(
    (choice, k) => k < MOST.outlooks - Number(!!policy) || isSame(choice.action, policy?.action),
  );
  const note =
    program.criterion === "average" && shown[0].later !== undefined
      ? "\n`now` is what the step gives beyond the long-run average, and `later` is measured from the best decision."
      : "";
  return [
    head,
    verdict(program, explained, shown).join("\n"),
    choicesText(program, explanation, shown) + note,
    ...forbidden.map(forbiddenText),
    ...outlooksText(explanation, pictured),
  ]
    .filter((part) => part.trim())
    .join("\n\n");
}
