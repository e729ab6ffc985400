// The posteriors of counted unknowns. Their parameters are a model's last states.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import { atMost } from "../../base/math/scalar.js";
import { numberOf } from "../../base/values/domain.js";
import type { CountedPrior, Point } from "./definition.js";
import type { Program } from "./program.js";

/** For each unknown, its posterior's parameters by their names in the prior, and its mean and sd. */
export type Posteriors = Record<string, Record<string, number>>;

/**
 * Posteriors share a plan if their parameters' log ratios round alike to this step, which is 0.05 in
 * an even chance, and their first parameters to the same power of this factor.
 */
const ALIKE = { step: 0.2, factor: 4 };

export function countSlots({ definition }: Program): number[] {
  return definition.counting?.priors.flatMap(({ slots }) => slots) ?? [];
}

/** Whether the counts are all that a plan must follow. Any other model with counts lists them as it does all states. */
export function onlyCounts({ definition, plan, equations }: Program): boolean {
  return !!definition.counting && !plan.beliefs && !equations.constraints;
}

/** The unknown that a count is about, and which of its parameters it is. */
function namesOf({ slots }: Program, slot: number): [unknown: string, parameter: string] {
  const { name } = slots[slot];
  const colon = name.lastIndexOf(":");
  return [name.slice(0, colon), name.slice(colon + 1)];
}

function momentsOf(family: CountedPrior["family"], values: number[], k: number): object {
  if (family === "gamma") return { mean: values[0] / values[1], sd: values[0] ** 0.5 / values[1] };
  const total = values.reduce((a, b) => a + b);
  const mean = values[k] / total;
  return { mean, sd: Math.sqrt((mean * (1 - mean)) / (total + 1)) };
}

export function posteriorsOf(program: Program, x: ArrayLike<number>): Posteriors {
  const posteriors: Posteriors = {};
  for (const { family, slots } of program.definition.counting?.priors ?? []) {
    const values = slots.map((slot) => Number(x[slot].toPrecision(14)));
    slots.forEach((slot, k) => {
      const [unknown, parameter] = namesOf(program, slot);
      (posteriors[unknown] ??= {})[parameter] = values[k];
      if (family === "dirichlet") Object.assign(posteriors[unknown], momentsOf(family, values, k));
    });
    if (family !== "dirichlet")
      Object.assign(posteriors[namesOf(program, slots[0])[0]], momentsOf(family, values, 0));
  }
  return posteriors;
}

type Named = [name: string, value: unknown];

/** Whether a name in `--at` is about a counted unknown. */
export function isCounted(program: Program, written: string): boolean {
  const name = written.replace(/\s/g, "");
  return countSlots(program).some((slot) => {
    const unknown = namesOf(program, slot)[0].replace(/\s/g, "");
    return name === unknown || name.startsWith(`${unknown}:`);
  });
}

/** The two parameters of a beta or a gamma that has this mean and sd. */
function parametersFor(family: CountedPrior["family"], mean: number, sd: number): number[] {
  if (family === "gamma") return [(mean / sd) ** 2, mean / sd ** 2];
  const weight = (mean * (1 - mean)) / sd ** 2 - 1;
  return [mean * weight, (1 - mean) * weight];
}

/** Writes posteriors given as `p:shape1=3`, or as `p:mean=0.6` with `p:sd=0.1`, into a point. */
export function setPosteriors(program: Program, named: Named[], x: Point): void {
  const given = new Map(named.map(([name, value]) => [name.replace(/\s/g, ""), value]));
  const take = (name: string): number | undefined => {
    const key = name.replace(/\s/g, "");
    const value = given.get(key);
    if (!given.delete(key)) return undefined;
    const number = numberOf(value);
    return number > 0 && number < Infinity
      ? number
      : fail("usage", `\`${name}\` must be a positive number, not ${String(value)}.`);
  };
  for (const { family, slots } of program.definition.counting?.priors ?? []) {
    const values = slots.map((slot) => take(program.slots[slot].name));
    slots.forEach((slot, k) => (x[slot] = values[k] ?? x[slot]));
    const [unknown] = namesOf(program, slots[0]);
    if (family === "dirichlet") continue;
    const [mean, sd] = [take(`${unknown}:mean`), take(`${unknown}:sd`)];
    if (!mean && !sd) continue;
    if (!mean || !sd || values.some((value) => value))
      fail(
        "usage",
        `Give \`${unknown}:mean\` and \`${unknown}:sd\` together, and no other parameter.`,
      );
    const parameters = parametersFor(family, mean, sd);
    if (!parameters.every((value) => value > 0))
      fail(
        "usage",
        `No beta has that mean and sd: \`${unknown}:sd\` must be below sqrt(mean * (1 - mean)).`,
      );
    slots.forEach((slot, k) => (x[slot] = Number(parameters[k].toPrecision(12))));
  }
  for (const name of given.keys()) {
    const own = countSlots(program).filter((slot) =>
      `${name}:`.startsWith(`${namesOf(program, slot)[0].replace(/\s/g, "")}:`),
    );
    const parameters = listed(own.map((slot) => quoted(program.slots[slot].name)));
    fail(
      "usage",
      `\`${name}\` cannot be given, since \`${namesOf(program, own[0])[0]}\` is learnt by counting. Give ${parameters}, or fix its value for the whole model.`,
    );
  }
}

export function countsKey(program: Program, x: Point): string {
  const { definition, states } = program;
  let key = "";
  for (let slot = states.length - definition.counting!.units.length; slot < states.length; slot++)
    key += `${Math.round(1e11 * Math.log(x[slot]))},`;
  return key;
}

/** The point with a posterior near its own, that many others round to. */
export function withRoundedCounts({ definition }: Program, x: Point): Point {
  const rounded = x.slice();
  const toPower = (value: number, step: number): number =>
    Math.exp(Math.round(Math.log(value) / step) * step);
  for (const { slots } of definition.counting!.priors) {
    const first = toPower(x[slots[0]], Math.log(ALIKE.factor));
    for (const slot of slots) rounded[slot] = first * toPower(x[slot] / x[slots[0]], ALIKE.step);
  }
  return rounded;
}

/** The model whose counts stay as they are at `x`, as if its unknowns were drawn afresh in each step. */
export function withCountsHeld(program: Program, x = program.point()): Program {
  return program.definition.counting ? program.pinned(countSlots(program), x) : program;
}

/** Whether it came from `withCountsHeld`, which makes each count's set a list of one. */
export function areCountsHeld(program: Program): boolean {
  return countSlots(program).some((slot) => Array.isArray(program.slots[slot].domain.members));
}

/** The model as written, but with the counts staying as they are in any run. */
export function withoutCounting(program: Program): Program {
  const slots = countSlots(program);
  return program.adapted(({ step }) => ({
    step(x, draw, out, again) {
      step(x, draw, out, again);
      for (const slot of slots) out[slot] = x[slot];
    },
  }));
}

/** The engines list each count's set, which holds what it can come to by the horizon from its first value. */
export function requireListedCounts(program: Program, points: Point[]): void {
  const slots = countSlots(program);
  for (const x of points) {
    const share = x[program.timeSlot] / program.horizon;
    const stray = slots.find((slot) => {
      const { domain } = program.slots[slot];
      return (
        !domain.contains(x[slot]) ||
        !atMost(x[slot], domain.low + share * (domain.high - domain.low))
      );
    });
    if (stray !== undefined)
      fail(
        "usage",
        `Here \`${program.slots[stray].name}\` must be what the prior can have come to by that time. To start from another posterior, write it as the prior.`,
      );
  }
}
