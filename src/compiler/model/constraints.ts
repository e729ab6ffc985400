// `subject to`: limits on other rewards, measured from the start.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { textOf } from "../../base/diagnostics/source.js";
import { near } from "../../base/math/scalar.js";
import type { DeclarationOf, Expression } from "../syntax/tree.js";
import { DISCOUNT_RULE, isDiscount } from "../../base/values/criterion.js";
import { shortNumber } from "../../base/values/domain.js";
import { type Constraint, type Model, type Objective, isStaged } from "./model.js";
import { fixedNumber, type Node } from "./node.js";
import type { Report } from "./report.js";
import { clauseOf } from "./unroll-expressions.js";
import type { Unroller } from "./unroller.js";

/** A number of an objective or a constraint, which may read parameters only. */
export function settingOf(
  unroller: Unroller,
  written: Expression | undefined,
  what: string,
  absent: number,
  valid: (x: number) => boolean,
  rule: string,
): Node {
  if (!written) return unroller.graph.constant(absent);
  const { node } = clauseOf(unroller, written);
  unroller.requireConstant(node, `The ${what}`, written.span);
  const value = node.value as number;
  if (valid(value)) return node;
  const shown = Number.isNaN(value) ? "undefined" : shortNumber(value);
  return fail("bad-value", `The ${what} is ${shown}, but it must be ${rule}.`, written.span);
}

export function constraintOf(
  unroller: Unroller,
  rewards: string[],
  { criterion, operator, bound, span }: DeclarationOf<"constraint">,
): Constraint {
  return {
    criterion: criterion.kind,
    reward: rewards.indexOf(criterion.reward.text),
    per: criterion.per && rewards.indexOf(criterion.per.text),
    discount: settingOf(unroller, criterion.discount, "discount", 1, isDiscount, DISCOUNT_RULE),
    atMost: operator === "<=",
    bound: settingOf(unroller, bound, "limit", NaN, (x) => !Number.isNaN(x), "a number"),
    span,
  };
}

export interface SlackLimit {
  reward: number;
  atMost: boolean;
  /** Whether it has the objective's discount, or none. */
  isDiscounted: boolean;
}

/** Adds a constraint that never binds, so that the engines can weigh its reward. */
export function withSlackLimit(model: Model, { reward, atMost, isDiscounted }: SlackLimit): Model {
  const { graph } = model;
  const objective = model.objective!;
  const { criterion, per, span } = objective;
  const discount = isDiscounted ? objective.discount : graph.constant(1);
  const bound = graph.constant(atMost ? Infinity : -Infinity);
  const constraints = [
    ...objective.constraints,
    { criterion, reward, per, discount, atMost, bound, span },
  ];
  return { ...model, objective: { ...objective, constraints } };
}

/** The constraint as it would read if it were measured as the objective is. */
function likeObjective({ rewards }: Model, objective: Objective, constraint: Constraint): string {
  const { criterion, per, discount } = objective;
  const ratio = per === undefined ? "" : ` per ${rewards[per]}`;
  const written = /,\s*discount\s+([^]*?)(?:,\s*horizon\b[^]*)?$/.exec(textOf(objective.span));
  const clause = written && discount.value !== 1 ? `, discount ${written[1]}` : "";
  return `subject to ${criterion} ${rewards[constraint.reward]}${ratio} ${constraint.atMost ? "<=" : ">="} …${clause}`;
}

export function checkConstraints(model: Model, report: Report): void {
  const { objective, steps } = model;
  if (!objective?.constraints.length) return;
  const [{ span }] = objective.constraints;
  if (!model.start && objective.criterion === "total")
    report.error("missing", "`subject to` is measured from the start. Add a `start`.", span);

  const isSemiMarkov = steps.some(({ duration }) => fixedNumber(duration.node) !== 1);
  const isEndless = objective.horizon.value === Infinity;
  // The first unrolling of a staged model still has its horizon, and the second has the clock for it.
  const hasClock = model.clock || (isStaged(model) && !isEndless);
  const keepsTime = hasClock ? objective.discount.value !== 0 : !isSemiMarkov && !isEndless;
  for (const constraint of objective.constraints) {
    const discounts = [constraint, objective].map(({ discount }) => discount.value as number);
    const isAlike =
      constraint.criterion === objective.criterion && constraint.per === objective.per;
    const why = isAlike
      ? `${isSemiMarkov ? "With durations" : "Without a horizon"} another discount would make the best decision depend on the time that has passed, which is no state. So`
      : "Two kinds of measure cannot be traded at one price. So";
    if (!isAlike || (!keepsTime && !near(discounts[0], discounts[1])))
      report.error(
        "not-supported",
        `${why} a constraint must be measured as the objective is: \`${likeObjective(model, objective, constraint)}\`.`,
        constraint.span,
      );
  }
}
