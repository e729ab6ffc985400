import { fail } from "../../diagnostics/diagnostic.js";
import { Continuous } from "../../math/continuous.js";
import type { Distribution, Impossible } from "../../math/distribution.js";
import { formOf } from "../../model/builtins.js";
import { apply, isContinuousFamily } from "../../model/operations.js";
import { argumentNamed } from "../../model/unroll-distributions.js";
import { parseExpression } from "../../syntax/parse.js";
import { textOf } from "../../diagnostics/source.js";
import { elementName, numberOf, shortNumber, splitName } from "../../values/domain.js";
import type { Targets } from "./fit.js";

export interface Priors {
  /** For each parameter, in words. */
  stated: Record<string, string>;
  logDensity(values: number[]): number;
}

function distributionFrom(text: string): Continuous {
  const { expression: call } = parseExpression({ path: "--prior", text });
  const form =
    call?.kind === "call"
      ? formOf(
          call.name.text,
          call.args.map(({ name }) => name?.text),
        )
      : undefined;
  if (call?.kind !== "call" || !form || !isContinuousFamily(form.op)) {
    return fail(
      "usage",
      `A prior is a continuous distribution with named numbers, such as "normal(mean: 0, sd: 1)", not "${text}".`,
    );
  }
  const distribution = apply<Distribution>(
    form.op,
    form.names.map((name) => numberOf(textOf(argumentNamed(call, name).span))),
  );
  return distribution instanceof Continuous
    ? distribution
    : fail(
        "usage",
        `"${text}" is no prior: ${(distribution as Impossible).reason ?? "it has no spread"}.`,
      );
}

/** Each of `given` is `name ~ DIST`. A parameter without one is equally likely anywhere within its bounds. */
export function priorsFrom(given: string[], { names, low, high }: Targets): Priors {
  const stated = Object.fromEntries(
    names.map((name, k) => [name, `flat on ${shortNumber(low[k])}..${shortNumber(high[k])}`]),
  );
  const distributions = new Map<number, Continuous>();
  for (const line of given) {
    const [written, text] = line.split(/~(.*)/s).map((part) => part.trim());
    const { name, indices } = splitName(written);
    const elements = names.flatMap((own, k) =>
      [own, splitName(own).name].includes(elementName(name, indices)) ? [k] : [],
    );
    if (!text || elements.length === 0)
      fail(
        "usage",
        `Write a prior as "${names[0]} ~ normal(mean: 0, sd: 1)", for a parameter that is estimated, not "${line}".`,
      );
    for (const k of elements) {
      distributions.set(k, distributionFrom(text));
      stated[names[k]] = text;
    }
  }
  return {
    stated,
    logDensity: (values) =>
      [...distributions].reduce(
        (sum, [k, distribution]) => sum + Math.log(distribution.density(values[k])),
        0,
      ),
  };
}
