// The unit of a formula, as far as the units of its names tell. A number or a name without a unit may be
// a conversion, or have a unit that nobody wrote down, so a term that has one is judged leniently.
import { type Measure, measureOf, PLAIN, times } from "../base/values/dimensions.js";

export interface Term extends Measure {
  /** The declared names that it takes its unit from. With none, it fits any other term. */
  named: { name: string; unit: string }[];
  /** The product of the numbers, and of the parameters without units, that multiply it. */
  factor: number;
  /** Whether anything without a unit multiplies it, and whether that is a variable. */
  isLoose: boolean;
  isVarying: boolean;
  /** How many of its factors are counted in thousands or the like. A divisor counts twice. */
  magnitudes: number;
}

/** Two units within this ratio are the same, as 30 days and a month are. */
const SAME = 1.1;

export function bare(factor?: number): Term {
  const isVarying = factor === undefined;
  return { ...PLAIN, named: [], factor: factor || 1, isLoose: true, isVarying, magnitudes: 0 };
}

/** A yes or no, which multiplies without any doubt about its unit. */
export const SWITCH: Term = { ...bare(1), isLoose: false };

export function termIn(name: string, unit: string): Term {
  const measure = measureOf(unit);
  const isMagnitude = measure.scale > 1 && !measure.powers.time;
  return { ...SWITCH, ...measure, named: [{ name, unit }], magnitudes: Number(isMagnitude) };
}

export function product(a: Term, b: Term, power = 1): Term {
  const term = {
    ...times(a, b, power),
    named: [...a.named, ...b.named].slice(0, 4),
    factor: Math.abs(a.factor * b.factor ** power),
    isLoose: a.isLoose || b.isLoose,
    isVarying: a.isVarying || b.isVarying,
    magnitudes: a.magnitudes + (power === 1 ? 1 : 2) * b.magnitudes,
  };
  // In `0.01 * n * n`, the coefficient must have a unit of its own.
  return term.isLoose && term.magnitudes > 1 ? bare() : term;
}

/** Whether it is a share, or a share for each unit of time, to which 1 can be added. */
export function isRate({ named, powers, nouns, magnitudes }: Term): boolean {
  const isPure = Object.keys(powers).every((name) => name === "time") && nouns.length === 0;
  return named.length > 0 && isPure && magnitudes === 0 && !(powers.time > 0);
}

export type Clash = { ratio: number; isOfTime: boolean } | "kind";

/**
 * How `b` fails to be in the unit of `a`, if it surely does. `ratio` is what `b` should be multiplied by.
 * Where each step takes `stepDays`, a rate for that time is also an amount.
 */
export function clashOf(a: Term, b: Term, stepDays?: number): Clash | undefined {
  if (a.named.length === 0 || b.named.length === 0) return undefined;
  const { powers, scale } = times(b, a, -1);
  const { time = 0, ...others } = powers;
  const isLoose = a.isLoose || b.isLoose;
  if (Object.keys(others).length > 0) return isLoose ? undefined : "kind";
  if (time !== 0 && stepDays === undefined) return undefined;
  const factor = b.factor / a.factor;
  // A variable, or a number above 1, may well be a number of days.
  if (time !== 0 && (a.isVarying || b.isVarying || Math.max(a.factor, b.factor) > 1))
    return undefined;
  const differ = !a.nouns.some((noun) => b.nouns.includes(noun));
  if (isLoose && differ && a.nouns.length * b.nouns.length > 0) return undefined;
  const ratio = scale / (stepDays ?? 1) ** time;
  const distance = (x: number): number => Math.abs(Math.log(x));
  const isConverted = distance(ratio / factor) < distance(factor);
  if (distance(ratio) < distance(SAME) || isConverted) return undefined;
  return { ratio, isOfTime: time !== 0 };
}
