// The model's `subject to`, in words that the terminal and the page share.
import type { Range } from "../../base/math/range.js";
import type { Attained } from "../../runtime/solving/tabular.js";
import type { Constraint, Model } from "../../compiler/model/model.js";
import type { LimitLevel } from "../../runtime/simulation/limits.js";
import { estimateText, exactText, figure } from "../../base/values/numbers.js";
import { measuredUnit, valueUnit } from "../../base/values/units.js";
import { amountText, said, spoken } from "./terms.js";

export const VERDICTS: Record<LimitLevel["verdict"], string> = {
  kept: "keeps the limit",
  broken: "BREAKS the limit",
  "too close to tell": "too near the limit to tell",
  "not judged": "",
};

export const NOT_JUDGED =
  "A limit holds for whole runs from the model's start, so it says nothing of these.";

export function discountText(discount: number): string {
  return discount === 1 ? "not discounted" : `discounted by ${exactText(discount)}`;
}

/** The rewards that are measured as their limit is and not as the objective is, each with how. */
export function ownMeasures({ objective, rewards }: Model): [reward: string, measure: string][] {
  return rewards.flatMap((name, k) => {
    const discount = objective?.constraints.find(({ reward }) => reward === k)?.discount.value;
    const isOwn = discount !== undefined && k !== objective!.reward;
    return isOwn && discount !== objective!.discount.value
      ? [[name, discountText(discount as number)]]
      : [];
  });
}

/** As it is written, but with the numbers that its parameters stand for. */
export function limitText({ objective, rewards }: Model, k: number): string {
  const { criterion, reward, per, atMost, bound, discount } = objective!.constraints[k];
  return [
    `${criterion} ${rewards[reward]}`,
    per === undefined ? "" : ` per ${rewards[per]}`,
    ` ${atMost ? "<=" : ">="} ${exactText(bound.value as number)}`,
    discount.value === 1 ? "" : `, discount ${exactText(discount.value as number)}`,
  ].join("");
}

export function levelText({ level, se }: LimitLevel): string {
  return se > 0 ? estimateText({ mean: level, se }) : figure(level);
}

export function limitUnit({ objective, rewards, units }: Model, k: number): string | undefined {
  const { criterion, reward, per } = objective!.constraints[k];
  return measuredUnit(units, rewards[reward], criterion, per === undefined ? per : rewards[per]);
}

/** Whether a total is a chance: that of a yes-or-no reward which is collected once, at the end. */
export function isRisk(
  { steps }: Model,
  {
    reward,
    criterion,
    discount,
  }: Pick<Constraint, "reward" | "criterion"> & { discount: { value?: unknown } },
): boolean {
  const parts = steps.map(({ rewards }) => rewards[reward]);
  const isFlag = ({ low, high, whole }: Range): boolean => whole && low >= 0 && high <= 1;
  return (
    criterion === "total" &&
    discount.value === 1 &&
    parts.some(({ terminal }) => terminal) &&
    parts.every(
      ({ step, end, terminal }) =>
        [step, end].every((own) => !own || own.node.value === 0) &&
        (!terminal || isFlag(terminal.node.range)),
    )
  );
}

/** A level or a bound of a limit, with its unit. */
export function levelSaid(model: Model, k: number, level: number, digits = 4): string {
  const isChance = isRisk(model, model.objective!.constraints[k]) && !(level > 0 && level < 1e-4);
  return isChance
    ? `${figure(100 * level, digits)}%`
    : said(figure(level, digits), limitUnit(model, k));
}

function limitedText(model: Model, k: number): string {
  const { rewards, objective } = model;
  const own = objective!.constraints[k];
  const name = spoken(rewards[own.reward]);
  if (isRisk(model, own)) return `the chance of ${name}`;
  if (own.criterion === "total")
    return `the expected ${own.discount.value === 1 ? "" : "discounted "}total of ${name}`;
  return `the long-run average of ${name}${own.per === undefined ? "" : ` per ${spoken(rewards[own.per])}`}`;
}

/** As a clause, such as "the chance of collapse is at most 5%". */
export function limitSaid(model: Model, k: number): string {
  const { atMost, bound } = model.objective!.constraints[k];
  return `${limitedText(model, k)} is at ${atMost ? "most" : "least"} ${levelSaid(model, k, bound.value as number, 10)}`;
}

/**
 * A price, for a round step of up to a fifth of the limit. The value is concave in the limit, so the
 * price times the step is the most that it can gain.
 */
export function priceText(model: Model, k: number, own: Attained, value?: number): string {
  const { atMost } = model.objective!.constraints[k];
  const { bound, price } = own;
  const subject = limitedText(model, k);
  if (!(price > 0))
    return `Loosening the limit would gain nothing, and ${subject} comes to ${levelSaid(model, k, own.level, 3)}.`;
  const isChance = isRisk(model, model.objective!.constraints[k]);
  const size = (isChance ? Math.min(bound, 1 - bound) : Math.abs(bound)) || (isChance ? 0.05 : 5);
  const step = 10 ** Math.floor(Math.log10(size / 5) + 1e-9);
  const [looser, now] = [bound + (atMost ? step : -step), bound].map((level) =>
    levelSaid(model, k, level, 10),
  );
  const gain = isRisk(model, model.objective!)
    ? `${figure(100 * price * step, 2)} percentage points`
    : amountText(price * step, value, valueUnit(model));
  const gives = model.objective!.direction === "maximize" ? "gain" : "save";
  const most = gain.startsWith("less") ? gain : `up to ${gain}`;
  return `Allowing ${subject} to be ${looser} instead of ${now} would ${gives} ${Number.isFinite(price) ? most : "more than any price can say"}.`;
}
