// Numbers and names with their units, as people read them.
import { DAYS_IN_YEAR, daysIn, PER } from "./dimensions.js";
import { exactText, figure, percent } from "./numbers.js";
import type { Value } from "./domain.js";

/** By the declared name, and `time` for the model's unit of time. */
export type Units = Record<string, string>;

/** An element, such as `ducks[west]`, has the unit of its declaration. */
export function unitOf(units: Units | undefined, name: string): string | undefined {
  const declared = name.replace(/\[.*/s, "");
  return units && Object.hasOwn(units, declared) ? units[declared] : undefined;
}

/** For a heading or an axis, as in "profit (€)" or "ducks (millions)". */
export function labelled(name: string, unit: string | undefined): string {
  const declared = name.replace(/\[.*/s, "");
  if (!unit || unit === declared) return name;
  const [, size, counts] = /^(thousand|million|billion)s? (?:of )?(.*)$/.exec(unit) ?? [];
  return `${name} (${counts === declared ? `${size}s` : unit.replace(/^\//, "per ")})`;
}

export function headingOf(units: Units | undefined, name: string): string {
  return labelled(name, unitOf(units, name));
}

function singular(unit: string): string {
  return unit.replace(/(?<=(?:ch|sh|x))es$|(?<=\p{L}[^siue]|[^i]e)s$/u, "");
}

const NUMBER = /(?<![\w.])(-?)(\d+)((?:\.\d+)?(?:e[+-]?\d+)?)/g;

/** Puts commas between thousands, and `sign` before each number of the text. */
export function grouped(text: string, sign = ""): string {
  return text.replace(NUMBER, (_, minus: string, whole: string, rest: string) => {
    const cents = sign && /^\.\d$/.test(rest) ? "0" : "";
    return `${minus}${sign}${whole.replace(/\B(?=(\d{3})+$)/g, ",")}${rest}${cents}`;
  });
}

/** `numbers` is one number, a range or an estimate. It becomes "€5,106", "8% a year" or "2 to 4 kg". */
export function inUnit(numbers: string, unit: string | undefined): string {
  if (!unit || unit === "1") return numbers;
  const [top, ...divisors] = unit.replace(/\b(thousand|million|billion)s of\b/, "$1").split(PER);
  const per = divisors
    .map((own) => (/^(day|week|month|year)$/.test(own) ? ` a ${own}` : ` per ${own}`))
    .join("");
  const [, size = "", sign] = /^(thousand |million |billion )?([A-Z]{0,2}\p{Sc})$/u.exec(top) ?? [];
  if (sign && !size) return `${grouped(numbers, sign)}${per}`;
  if (sign)
    return `${grouped(numbers).replace(/(?<![\w.,-])-?(?=\d)/g, `$&${sign}`)} ${size.trim()}${per}`;
  const counts = numbers === "1" && !top.includes(" ") ? singular(top) : top;
  const gap = /^\d/.test(top) ? " × " : top === "" || top === "1" || top === "%" ? "" : " ";
  return `${grouped(numbers)}${top === "1" ? "" : gap + counts}${per}`;
}

export function amountIn(amount: number, unit: string | undefined, digits = 4): string {
  return inUnit(figure(amount, digits), unit);
}

/** The value of a state, an action or a parameter. */
export function valueIn(units: Units | undefined, name: string, value: Value): string {
  return typeof value === "number"
    ? inUnit(exactText(value), unitBeside(units, name))
    : String(value);
}

/** The unit of time as one of its kind, such as "year". Without one, it is `otherwise`. */
export function periodOf(units: Units | undefined, otherwise = "step"): string {
  const unit = unitOf(units, "time");
  return unit === undefined ? otherwise : /^\d/.test(unit) ? unit : singular(unit);
}

/** As in "7 years", also where a step is "5 years". Without a unit of time, it counts steps. */
export function timeText(units: Units | undefined, time: number): string {
  const [, length = 1, unit] = /^(?:([\d.]+) )?(.*)$/s.exec(unitOf(units, "time") ?? "steps")!;
  return amountIn(time * Number(length), /s$|^.{1,2}$/.test(unit) ? unit : `${unit}s`, 6);
}

/** A reward for each year adds up to so many of its own unit. */
export function totalUnit(units: Units | undefined, reward: string): string | undefined {
  const unit = unitOf(units, reward);
  const parts = unit?.split(PER) ?? [];
  const isRate = parts.length > 1 && singular(parts.at(-1)!) === singular(periodOf(units));
  return isRate ? parts.slice(0, -1).join("/") : unit;
}

/** The unit of a reward's total, or of its average over time or over the reward `per`. */
export function measuredUnit(
  units: Units | undefined,
  reward: string,
  criterion: string | undefined,
  per?: string,
): string | undefined {
  const total = totalUnit(units, reward);
  if (!total || criterion !== "average") return total;
  const divisor = per === undefined ? unitOf(units, "time") : totalUnit(units, per);
  if (!divisor) return per === undefined ? unitOf(units, reward) : `${total}/unit of ${per}`;
  return `${total}/${/\s/.test(divisor) ? divisor : singular(divisor)}`;
}

/** What a model or its definition says of its objective. */
export interface Measured {
  units?: Units;
  rewards: string[];
  objective?: { criterion: string; reward: number; per?: number };
}

/** The unit of the value, or of another reward when that is measured as the objective is. */
export function valueUnit(
  { units, rewards, objective }: Measured,
  reward?: string,
): string | undefined {
  const per = objective?.per === undefined ? undefined : rewards[objective.per];
  const name = reward ?? (objective && rewards[objective.reward]);
  return name && measuredUnit(units, name, objective?.criterion, per);
}

/** The unit of what one decision loses, which is a sum under `average` too. */
export function lossUnit({ units, rewards, objective }: Measured): string | undefined {
  return objective && totalUnit(units, rewards[objective.reward]);
}

/**
 * A discount for each unit of time, as a clause. A short unit is scaled to a year. Of the three ways
 * to state a rate, it takes the one that gives a round number, which is the one that the author meant.
 */
export function discountingText(units: Units | undefined, discount: number, step = "step"): string {
  const days = daysIn(unitOf(units, "time"));
  const own: [period: string, factor: number] = [periodOf(units, step), discount];
  const yearly: typeof own = days ? ["year", discount ** (DAYS_IN_YEAR / days)] : own;
  const isRound = (rate: number): boolean =>
    Math.abs(Number(rate.toPrecision(2)) / rate - 1) < 1e-6;
  const fading = ([period, factor]: typeof own): string =>
    `where each ${period} counts ${percent(1 - factor)} less than the one before`;
  for (const [period, factor] of yearly[1] > 0.5 ? [yearly, own] : [own]) {
    const at = (rate: number): string =>
      `discounted at ${inUnit(figure(100 * rate, 2), `%/${period}`)}`;
    if (isRound(1 - factor)) return fading([period, factor]);
    if (isRound(1 / factor - 1)) return at(1 / factor - 1);
    if (isRound(-Math.log(factor))) return `${at(-Math.log(factor))}, compounded continuously`;
  }
  return fading(yearly[1] > 0.5 ? yearly : own);
}

/** Gives the unit to the number that `text` begins with, and leaves its bounds or margin in brackets. */
export function leadingIn(text: string, unit: string | undefined): string {
  return text.replace(/^.*?(?= {2}\(|$)/s, (numbers) => inUnit(numbers, unit));
}

/** For a value that stands beside its name, which may say the unit already, as `years` does. */
export function unitBeside(units: Units | undefined, name: string): string | undefined {
  return headingOf(units, name) === name ? undefined : unitOf(units, name);
}
