// What to do now, why, and how sure that is, in sentences that a committee could read aloud.
import { listed } from "../../base/diagnostics/wording.js";
import { splitName } from "../../base/values/domain.js";
import { boundsText, estimateText, figure } from "../../base/values/numbers.js";
import { lossUnit, periodOf, valueUnit } from "../../base/values/units.js";
import type { Model } from "../../compiler/model/model.js";
import { checkedAt, type CheckedModel } from "../../runtime/checking/solve.js";
import { type Situation, startsOf } from "../../runtime/mdp/situation.js";
import { answerAt } from "../../runtime/planning/solved-model.js";
import { type Bounded, rangeOf } from "../../runtime/solving/solution.js";
import type { Attained } from "../../runtime/solving/tabular.js";
import type { Call } from "../../tasks/report/now.js";
import { isRisk, limitSaid, priceText } from "./limits.js";
import {
  amountText,
  capitalised,
  chanceText,
  claimText,
  goalOf,
  isToldByComment,
  measureText,
  orderText,
  said,
  situationText,
  spoken,
  subjectOf,
  valueSaid,
} from "./terms.js";

/** Each text is whole sentences, in which backticks mark the model's own names. */
export interface Advice {
  /** To be shown first, where the rest must not be relied on. */
  warnings: string[];
  /** A situation, and the decision to take in it. Either may be "". */
  now: { situation: string; decision: string }[];
  /** What the model says of the names in those, each as "`name`: its comment". */
  terms: string[];
  why: string[];
  /** The value, as the start of a sentence, its amount, and what that measures. */
  worth?: { opening: string; amount: string; meaning: string };
  sure: string[];
}

export interface Grounds {
  model: Model;
  solved: CheckedModel;
  asked: Situation[];
  calls: Call[];
  limits?: Attained[];
  /** What the policy earns in a longer simulation than that of the check. */
  simulated?: { mean: number; se: number; isUnlearnt?: boolean };
}

/** A loss under this share of the value is a close call. */
const CLOSE = 1e-3;
/** A simulation agrees within three standard errors and this share of the value. */
export const AGREEMENT = 0.02;
/** A simulation may well never meet a risk under this. */
const RARE = 1e-3;
const MOST_RIVALS = 3;
/** More terms, or longer ones, would push the reasons out of sight. They are in the model's tables. */
const MOST_TERMS = { count: 8, letters: 200 };

function situationSaid({ model, solved, asked, calls }: Grounds, call: Call, k: number): string {
  const { program } = solved.manager;
  const before = call.isAhead ? calls[k - 1]?.answer : undefined;
  const told = { ...before?.state, ...before?.action };
  const { seen, believed } = situationText(model, program, call, told);
  const stage = program.stageAt(call.x).name;
  const isOne = program.plan.beliefs
    ? startsOf(program).length === 1
    : program.plan.startOutcomes === 1;
  const when = call.isAhead
    ? k === 0
      ? "The first decision comes"
      : "If things go as is likeliest, the next comes"
    : asked.length > 0
      ? "Now"
      : `At the ${isOne ? "" : "likeliest "}start`;
  const place = stage ? `${call.isAhead ? "" : ","} in the stage “${spoken(stage)}”` : "";
  const beliefs = believed && `As far as is known, ${believed}.`;
  if (!seen && !stage) return believed && `${when}, ${believed}.`;
  const facts = call.isAhead ? seen && `, when ${seen}` : seen && `, ${seen}`;
  if (!call.isAhead && !seen) return `${when}, the process is${place.slice(1)}. ${beliefs}`.trim();
  return `${when}${place}${facts}. ${k > 0 && call.isAhead ? "" : beliefs}`.trim();
}

function decisionSaid({ model, solved }: Grounds, { answer: { action, choices } }: Call): string {
  if (!action) return "The process has ended.";
  if (Object.keys(action).length === 0)
    return solved.manager.program.actions.length > 0 ? "There is nothing to decide yet." : "";
  const drawn = choices.filter(({ probability = 0 }) => probability > 0);
  if (drawn.length < 2) return `${capitalised(orderText(model, action))}.`;
  const lots = drawn.map(
    (own) => `${orderText(model, own.action)} (${chanceText(own.probability!)})`,
  );
  return `Draw lots: ${listed(lots, "or")}.`;
}

function termsText({ model, solved, calls }: Grounds): string[] {
  const actions = calls.flatMap(({ answer }) => Object.keys(answer.action ?? {}));
  const others = [
    ...calls.flatMap(({ answer }) => Object.entries(answer.state)),
    ...solved.manager.program.beliefs.variables.map(
      ({ name, domain }) => [name, domain.show(domain.at(0))] as const,
    ),
  ].flatMap(([name, value]) => (isToldByComment(model, name, value) ? [] : name));
  return [...new Set([...actions, ...others].map((name) => splitName(name).name))]
    .flatMap((name) => {
      const meaning = model.meanings.get(name);
      return meaning && meaning.length <= MOST_TERMS.letters
        ? `\`${spoken(name)}\`: ${meaning}`
        : [];
    })
    .slice(0, MOST_TERMS.count);
}

/** The next state that the best decision and its rival move furthest apart. */
function aftermathText({ model, solved }: Grounds, { contrast }: Call): string | undefined {
  const { program } = solved.manager;
  const [best, rival] = contrast!.outlooks;
  const when = program.plan.semiMarkov ? "afterwards" : `one ${periodOf(model.units)} on`;
  const chances = (claim: string, a: number, b: number): [number, string] => [
    Math.abs(a - b),
    `The chance that ${claim} ${when} would be ${chanceText(b)} instead of ${chanceText(a)}.`,
  ];
  const moves = program.states.flatMap((slot): [number, string][] => {
    const { name, domain, counted } = program.slots[slot];
    const [a, b] = [best, rival].map(({ summaries }) =>
      Object.hasOwn(summaries, program.qualifiedName(slot))
        ? summaries[program.qualifiedName(slot)]
        : undefined,
    );
    const isDecision = program.actions.some((own) => program.slots[own].name === name);
    if (!a || !b || counted || isDecision) return [];
    if (!("mean" in a && "mean" in b)) {
      const labels = Object.keys(a.shares!);
      const [usual, other] = [a, b].map(({ shares }) =>
        labels.find((own) => shares![own] > 1 - 1e-9),
      );
      const subject =
        program.definition.stages && slot === 0
          ? "The next stage"
          : `${capitalised(when)}, ${subjectOf(model, name)}`;
      if (usual && other && usual !== other)
        return [[1, `${subject} would be “${spoken(other)}” instead of “${spoken(usual)}”.`]];
      return labels
        .filter((label) => label !== "false")
        .map((label) => chances(claimText(model, name, label), a.shares![label], b.shares![label]))
        .sort(([one], [another]) => another - one)
        .slice(0, 1);
    }
    const [before, after] = [a, b].map(({ mean }) =>
      valueSaid(model, name, Number(figure(mean, 3))),
    );
    const text = `On average, ${subjectOf(model, name)} would be ${after} ${when} instead of ${before}.`;
    return before === after ? [] : [[Math.abs(a.mean - b.mean) / (domain.high - domain.low), text]];
  });
  const told = [chances("the process has ended", best.ends, rival.ends), ...moves]
    .filter(([size]) => size > 1e-3)
    .sort(([a], [b]) => b - a);
  return (
    told
      .slice(0, 2)
      .map(([, text]) => text)
      .join(" ") || undefined
  );
}

/** A continuous action has no next best value, and its rivals are only examples. */
function hasContinuum({ model }: Grounds): boolean {
  return model.actions.some(({ within }) => within);
}

function reasonText(grounds: Grounds, call: Call): string | false {
  const { model, solved, calls } = grounds;
  const { program } = solved.manager;
  const { answer, rivals, contrast } = call;
  if (Object.keys(answer.action ?? {}).length === 0) return false;
  if (rivals.length === 0) return calls.length === 1 && "No other decision is allowed there.";
  if (rivals[0].probability !== undefined) return false;
  const unit = lossUnit(model);
  const whole = program.criterion === "average" ? null : answer.value;
  const losing = (loss: number | null): string =>
    loss === null || loss === Infinity
      ? "would do lasting harm"
      : loss === 0
        ? "would be just as good"
        : `would ${program.sign > 0 ? "lose" : "add"} ${amountText(loss, whole, unit)}`;
  const [{ action, loss }, ...others] = rivals;
  const stage = program.stageAt(call.x).name;
  const place =
    calls.length === 1
      ? ""
      : stage && grounds.asked.length < 2
        ? `In “${spoken(stage)}”, `
        : `In situation ${calls.indexOf(call) + 1}, `;
  const isOne = hasContinuum(grounds);
  const opening = `${isOne ? "one alternative" : others.length > 0 ? "the next best course" : "the alternative"} is to ${orderText(model, action)}`;
  const sentences = [
    `${capitalised(place + opening)}, which ${losing(loss)}${loss ? " if done just this once" : ""}.`,
  ];
  if (!contrast) return sentences[0];
  const { gain } = contrast;
  const [now, later] = [gain ?? 0, loss! + (gain ?? 0)].map((own) => amountText(own, null, unit));
  const [more, less] = program.sign > 0 ? ["bring", "lose"] : ["save", "cost"];
  if (gain !== undefined)
    sentences.push(
      Math.abs(gain) < 1e-6 * loss!
        ? "The difference lies wholly in what follows."
        : gain > 0
          ? `It would ${more} ${now} at once, but ${less} ${later} later.`
          : loss! + gain < -1e-6 * loss!
            ? `It would ${less} ${now} at once, and win back only ${later} later.`
            : `It would ${less} ${now} at once, and win nothing back later.`,
    );
  sentences.push(aftermathText(grounds, call) ?? "");
  if (isOne) return sentences.filter(Boolean).join(" ");
  if (others.length >= MOST_RIVALS) sentences.push(`The other ${others.length} do no better.`);
  else
    for (const own of others)
      sentences.push(`To ${orderText(model, own.action)} ${losing(own.loss)}.`);
  return sentences.filter(Boolean).join(" ");
}

function limitsText({ model, limits = [], asked, solved }: Grounds): string[] {
  if (limits.length === 0) return [];
  const all = listed(limits.map((_, k) => limitSaid(model, k)));
  if (asked.length > 0)
    return [
      `The policy was chosen so that, from the model's start, ${all}. From anywhere else, no limit is promised.`,
    ];
  return [
    `This is the best of the policies under which ${all}.`,
    ...limits.map((own, k) => priceText(model, k, own, solved.headline?.value)),
  ];
}

function valueOf({ solved, asked }: Grounds): Bounded | undefined {
  return asked.length > 0 ? answerAt(solved, asked[0]) : solved.headline;
}

function worthOf(grounds: Grounds, bounded: Bounded): Advice["worth"] {
  const { model, solved, asked } = grounds;
  const { check, manager } = solved;
  const { program } = manager;
  const from =
    asked.length > 1
      ? "from the first of these"
      : asked.length > 0
        ? "from now"
        : program.equations.start
          ? "from the start"
          : "from any start";
  const asWritten =
    asked.length > 0
      ? checkedAt(check, asked[0], {}).asWritten
      : check.contradicted && check.asWritten;
  const goal = goalOf(program);
  const isChance = isRisk(model, model.objective!);
  const subject =
    program.actions.length > 0 ? `Following the best policy ${from}` : `The process, ${from},`;
  const measure = measureText(model, program, `\`${goal}\``, asked[0]?.x[program.timeSlot]);
  const amount = asWritten ? estimateText(asWritten) : figure(bounded.value, 4);
  return {
    opening: `${subject} ${isChance ? `puts the chance of “${spoken(goal)}” at` : program.sign > 0 ? "is worth" : "costs"}`,
    amount:
      isChance && !asWritten && bounded.value >= 1e-4
        ? chanceText(bounded.value)
        : said(amount, valueUnit(model)),
    meaning: [
      `That is what can be expected for ${measure}.`,
      model.meanings.has(goal) &&
        `The model explains \`${goal}\` as: “${model.meanings.get(goal)}”`,
      asWritten &&
        `It comes from simulating the model as written. The ${figure(bounded.value, 4)} found ${solved.where} does not hold.`,
    ]
      .filter(Boolean)
      .join(" "),
  };
}

function closenessText(grounds: Grounds): string | false {
  const { calls, solved } = grounds;
  const [{ rivals = [], answer } = {} as Partial<Call>] = calls;
  const loss = rivals[0]?.loss;
  if (!loss || rivals[0].probability !== undefined || hasContinuum(grounds)) return false;
  const { lower, upper, value } = rangeOf(answer!);
  const subject = calls.length > 1 ? "The first decision" : "The decision";
  if (solved.manager.program.criterion !== "average" && loss < upper - lower)
    return `${subject} and the next best are too close for the computing to be sure which is better.`;
  return (
    loss < CLOSE * Math.abs(value) &&
    `${subject} is a close call, so little is lost if other concerns tip it.`
  );
}

function arithmeticText({ model, solved }: Grounds, bounded: Bounded): string | false {
  const { lower, upper, error, value } = bounded;
  const unit = valueUnit(model);
  const where = solved.where && `, for the model ${solved.where}`;
  if (error !== undefined)
    return `The error of the computing is estimated, and not proved, to be ${error > 0 ? `about ${said(figure(error, 1), unit)}` : "nothing"}.`;
  if (solved.check.contradicted || !Number.isFinite(upper - lower)) return false;
  return upper - lower <= 1e-4 * Math.abs(value)
    ? `The arithmetic behind the value is proved right to within 0.01%${where}.`
    : `The value is proved to lie in the range ${said(boundsText(lower, upper), unit)}${where}.`;
}

function trialText(
  { model, solved, asked, simulated }: Grounds,
  { value }: Bounded,
): string | false {
  const { check, planning, manager } = solved;
  const { asWritten } = check;
  const checked = asked.length === 0 && !asWritten?.from && !planning && asWritten;
  const trial = simulated ?? checked;
  const gives = trial && said(estimateText(trial), valueUnit(model));
  if (planning) {
    const isHeld = manager.program.definition.learning.mode === "none" || simulated?.isUnlearnt;
    const learning = isHeld ? "" : " and is learnt";
    return `It is a planning value, which takes today's beliefs to hold for ever.${gives ? ` In simulation, where one truth holds throughout${learning}, it comes to ${gives}.` : ""}`;
  }
  if (!trial || check.contradicted) return false;
  if (trial.mean === 0 && value > 0 && value < RARE && isRisk(model, model.objective!))
    return "That chance is too small to have come up in simulation.";
  return Math.abs(trial.mean - value) <= 3 * trial.se + AGREEMENT * Math.abs(value)
    ? `Simulation agrees, and gives ${gives}.`
    : `Simulation gives ${gives} instead, so treat the value with care.`;
}

export function adviceText(grounds: Grounds): Advice {
  const { solved, calls } = grounds;
  const bounded = valueOf(grounds);
  const texts = (all: (string | false | undefined)[]): string[] =>
    all.filter((own): own is string => !!own);
  const noStart =
    "The model has no `start`, so there is no one decision to give. The maps have that of every situation.";
  return {
    warnings: texts([
      !solved.manager.converged &&
        "The computing stopped short of the accuracy asked for, so the policy shown here may not be the best.",
      solved.check.contradicted && `Do not act on this. ${solved.check.diagnostics[0].message}`,
    ]),
    now:
      calls.length === 0
        ? [{ situation: noStart, decision: "" }]
        : calls.map((call, k) => ({
            situation: situationSaid(grounds, call, k),
            decision: decisionSaid(grounds, call),
          })),
    terms: termsText(grounds),
    why: texts([...calls.map((call) => reasonText(grounds, call)), ...limitsText(grounds)]),
    worth: bounded && worthOf(grounds, bounded),
    sure: texts([
      closenessText(grounds),
      bounded && texts([arithmeticText(grounds, bounded), trialText(grounds, bounded)]).join(" "),
    ]),
  };
}
