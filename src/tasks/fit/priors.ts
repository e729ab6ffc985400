import { fail } from "../../base/diagnostics/diagnostic.js";
import { optionName } from "../../base/diagnostics/spelling.js";
import { Continuous } from "../../base/math/continuous.js";
import type { Distribution, Impossible } from "../../base/math/distribution.js";
import { formOf } from "../../compiler/model/builtins.js";
import { apply, isContinuousFamily } from "../../base/math/operations.js";
import { argumentNamed } from "../../compiler/model/unroll-distributions.js";
import { parseExpression } from "../../compiler/syntax/parse.js";
import { textOf } from "../../base/diagnostics/source.js";
import { elementName, numberOf, shortNumber, splitName } from "../../base/values/domain.js";
import type { Targets } from "./fit.js";

export interface Priors {
  /** Each parameter's prior, in words. */
  stated: Record<string, string>;
  /** These are bounded by the priors too, and start strictly inside. */
  targets: Targets;
  /** The parameters with a flat prior of infinite width. */
  improper: number[];
  logDensity(values: number[]): number;
}

function distributionFrom(text: string): Continuous {
  const { expression: call } = parseExpression({ path: optionName("prior"), text });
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
      `A prior is a continuous distribution with named numbers, such as "normal(mean: 0, sd: 1)" or "beta(shape1: 2, shape2: 3)", not "${text}".`,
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

/** The bounds that a prior leaves, and a start between them that it does not rule out. */
function confined({ names, ...targets }: Targets, k: number, prior?: Continuous): number[] {
  const low = Math.max(targets.low[k], prior?.quantile(0) ?? -Infinity);
  const high = Math.min(targets.high[k], prior?.quantile(1) ?? Infinity);
  const candidates = prior
    ? [prior.quantile((prior.cdf(low) + prior.cdf(high)) / 2)]
    : [(low + high) / 2, low + 0.1, high - 0.1];
  const start =
    [targets.start[k], ...candidates].find(
      (value) => low < value && value < high && (!prior || prior.density(value) > 1e-100),
    ) ??
    fail(
      "usage",
      `The prior of \`${names[k]}\` has no weight within its bounds, ${shortNumber(targets.low[k])}..${shortNumber(targets.high[k])}.`,
    );
  return [start, low, high];
}

/** Each of `given` is `name ~ DIST`. A parameter without one is equally likely anywhere within its bounds. */
export function priorsFrom(given: string[], targets: Targets): Priors {
  const { names, low, high } = targets;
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
  const all = names.map((_, k) => confined(targets, k, distributions.get(k)));
  const column = (j: number): number[] => all.map((one) => one[j]);
  return {
    stated,
    targets: { names, start: column(0), low: column(1), high: column(2) },
    improper: [...names.keys()].filter(
      (k) => !distributions.has(k) && high[k] - low[k] === Infinity,
    ),
    logDensity: (values) =>
      [...distributions].reduce(
        (sum, [k, distribution]) => sum + Math.log(distribution.density(values[k])),
        0,
      ),
  };
}
