import { fail } from "../../base/diagnostics/diagnostic.js";
import { DISCOUNT_RULE, HORIZON_RULE, isDiscount, isHorizon } from "../../base/values/criterion.js";
import type { Expression } from "../syntax/tree.js";
import { constraintOf, settingOf } from "./constraints.js";
import type { Learning, Objective } from "./model.js";
import type { Node } from "./node.js";
import { atMostOne } from "./report.js";
import { declarationsOf } from "./symbols.js";
import { clauseOf } from "./unroll-expressions.js";
import type { Unroller } from "./unroller.js";

function horizonOf(unroller: Unroller, written: Expression | undefined): Node {
  if (unroller.clock) return unroller.graph.constant(Infinity);
  return unroller.loaded.stages.length > 0
    ? settingOf(unroller, written, "horizon", Infinity, (time) => time > 0, "above 0")
    : settingOf(unroller, written, "horizon", Infinity, isHorizon, HORIZON_RULE);
}

export function objectiveOf(unroller: Unroller, rewards: string[]): Objective | undefined {
  const declaration = atMostOne(declarationsOf(unroller.loaded, "objective"), "an objective");
  const limits = declarationsOf(unroller.loaded, "constraint");
  if (!declaration && limits.length > 0)
    fail(
      "missing",
      "`subject to` needs an objective, such as `maximize total profit, horizon 20`.",
      limits[0].span,
    );
  if (!declaration) return undefined;
  const { direction, criterion, span } = declaration;
  return {
    direction,
    criterion: criterion.kind,
    reward: rewards.indexOf(criterion.reward.text),
    per: criterion.per && rewards.indexOf(criterion.per.text),
    discount: settingOf(unroller, criterion.discount, "discount", 1, isDiscount, DISCOUNT_RULE),
    horizon: horizonOf(unroller, criterion.horizon),
    constraints: limits.map((limit) => constraintOf(unroller, rewards, limit)),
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
