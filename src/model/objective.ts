import { fail } from "../diagnostics/diagnostic.js";
import type { Expression } from "../syntax/tree.js";
import { DISCOUNT_RULE, HORIZON_RULE, isDiscount, isHorizon } from "../values/criterion.js";
import { shortNumber } from "../values/domain.js";
import type { Learning, Objective } from "./model.js";
import type { Node } from "./node.js";
import { atMostOne } from "./report.js";
import { declarationsOf } from "./symbols.js";
import { clauseOf } from "./unroll-expressions.js";
import type { Unroller } from "./unroller.js";

export function objectiveOf(unroller: Unroller, rewards: string[]): Objective | undefined {
  const declaration = atMostOne(declarationsOf(unroller.loaded, "objective"), "an objective");
  if (!declaration) return undefined;
  const { direction, criterion, span } = declaration;
  const setting = (
    written: Expression | undefined,
    what: string,
    absent: number,
    valid: (x: number) => boolean,
    rule: string,
  ): Node => {
    if (!written) return unroller.graph.constant(absent);
    const { node } = clauseOf(unroller, written);
    unroller.requireConstant(node, `The ${what}`, written.span);
    const value = node.value as number;
    if (valid(value)) return node;
    const shown = Number.isNaN(value) ? "undefined" : shortNumber(value);
    return fail("bad-value", `The ${what} is ${shown}, but it must be ${rule}.`, written.span);
  };
  return {
    direction,
    criterion: criterion.kind,
    reward: rewards.indexOf(criterion.reward.text),
    per: criterion.per && rewards.indexOf(criterion.per.text),
    discount: setting(criterion.discount, "discount", 1, isDiscount, DISCOUNT_RULE),
    horizon: setting(criterion.horizon, "horizon", Infinity, isHorizon, HORIZON_RULE),
    span,
  };
}

export function learningOf(unroller: Unroller): Learning {
  const declaration = atMostOne(declarationsOf(unroller.loaded, "learning"), "a `learning` line");
  if (!declaration?.points) return { mode: declaration?.mode ?? "active", span: declaration?.span };
  const { node, span } = clauseOf(unroller, declaration.points);
  const points = unroller.valueOf(node, "The number of points", span);
  if (!(Number.isInteger(points) && points >= 2))
    fail(
      "bad-value",
      `The number of points must be a whole number, 2 or more, not ${points}.`,
      span,
    );
  return { mode: declaration.mode, points, span: declaration.span };
}
