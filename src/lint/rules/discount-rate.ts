import { isSemiMarkov } from "../../compiler/plan/factoring.js";
import { textOf } from "../../base/diagnostics/source.js";
import { declarationsOf } from "../../compiler/model/symbols.js";

import { shortNumber } from "../../base/values/domain.js";
import { everyExpressionIn } from "../names.js";
import type { Lint, Subject } from "../subject.js";

/** Few rates are higher, and few factors lower. */
const HIGHEST_RATE = 0.3;

export function* discountRate({ model, flattened }: Subject): Iterable<Lint> {
  const { objective } = model;
  if (!objective) return;
  const definitions = new Map(
    [...declarationsOf(flattened, "param"), ...declarationsOf(flattened, "let")].map(
      ({ name, value }) => [name.text, value],
    ),
  );
  const written = [
    ...declarationsOf(flattened, "objective"),
    ...declarationsOf(flattened, "constraint"),
  ];
  for (const [k, { discount: node }] of [objective, ...objective.constraints].entries()) {
    const [value, { discount }] = [node.value as number, written[k].criterion];
    if (!discount || value === 0 || value >= HIGHEST_RATE) continue;
    const parts = everyExpressionIn(discount, (one) =>
      one.kind === "name" ? definitions.get(one.name.text) : undefined,
    );
    const operators = parts.map((part) =>
      part.kind === "arithmetic" ? part.operator : part.kind === "call" ? part.name.text : "",
    );
    // A yearly factor compounded over a step of many years is rightly small.
    if (operators.includes("^") || (operators.includes("exp") && operators.includes("*"))) continue;
    const isConverted = operators.some((operator) => ["exp", "+", "-"].includes(operator));
    const shown = shortNumber(Number(value.toPrecision(3)));
    const period = isSemiMarkov(model) ? "unit of time" : "step";
    const factor = `1 / (1 + ${textOf(discount.span)})`;
    yield {
      code: "discount-rate",
      message: `A discount of ${shown} counts the next ${period} at only ${shortNumber(Number((100 * value).toPrecision(3)))}% of this one, so the future hardly matters. ${isConverted ? "If it comes from a rate in percent, divide that by 100: 5% is 0.05." : `\`discount\` is a factor: for a rate of ${shown} it is about ${(1 / (1 + value)).toFixed(3)}.`}`,
      span: discount.span,
      fix: isConverted
        ? undefined
        : { title: "Turn the rate into a factor", edits: [{ span: discount.span, text: factor }] },
    };
  }
}
