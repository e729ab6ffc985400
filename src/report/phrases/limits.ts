// The model's `subject to`, in words that the terminal and the page share.
import type { Model } from "../../compiler/model/model.js";
import type { LimitLevel } from "../../runtime/simulation/limits.js";
import { estimateText, exactText, figure } from "../../base/values/numbers.js";
import { measuredUnit } from "../../base/values/units.js";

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
