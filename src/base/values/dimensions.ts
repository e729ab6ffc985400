// What the text of a unit means, so that two can be compared. Any word that is not a known measure is a
// thing that is counted, such as ducks, and has no dimension.

export interface Measure {
  /** The power of each dimension: time, mass, length, or a currency. */
  powers: Record<string, number>;
  /** Its size in days, kilograms, metres and single things. */
  scale: number;
  /** What it counts, in the singular. */
  nouns: string[];
}

export const DAYS_IN_YEAR = 365;

type Word = [scale: number, dimension?: string, power?: number];

function spelt(spellings: string, ...word: Word): [string, Word][] {
  return spellings.split(" ").map((spelling) => [spelling, word]);
}

const WORDS = new Map([
  ...spelt("% percent", 0.01),
  ...spelt("hundred", 100),
  ...spelt("thousand", 1e3),
  ...spelt("million", 1e6),
  ...spelt("billion", 1e9),
  ...spelt("second s", 1 / 86_400, "time"),
  ...spelt("minute min", 1 / 1440, "time"),
  ...spelt("hour h", 1 / 24, "time"),
  ...spelt("day d", 1, "time"),
  ...spelt("week", 7, "time"),
  ...spelt("month", DAYS_IN_YEAR / 12, "time"),
  ...spelt("quarter", DAYS_IN_YEAR / 4, "time"),
  ...spelt("year yr", DAYS_IN_YEAR, "time"),
  ...spelt("decade", 10 * DAYS_IN_YEAR, "time"),
  ...spelt("gram g", 1e-3, "mass"),
  ...spelt("pound lb", 0.45359237, "mass"),
  ...spelt("kilogram kg", 1, "mass"),
  ...spelt("tonne t", 1e3, "mass"),
  ...spelt("kilotonne kt", 1e6, "mass"),
  ...spelt("mm", 1e-3, "length"),
  ...spelt("cm", 0.01, "length"),
  ...spelt("inch inches", 0.0254, "length"),
  ...spelt("metre meter m", 1, "length"),
  ...spelt("kilometre kilometer km", 1e3, "length"),
  ...spelt("acre", 4046.8564224, "length", 2),
  ...spelt("hectare ha", 1e4, "length", 2),
  ...spelt("litre liter l", 1e-3, "length", 3),
  ...spelt("euro eur", 1, "€"),
  ...spelt("dollar usd", 1, "$"),
  ...spelt("gbp", 1, "£"),
  ...spelt("kr", 1, "kr"),
]);

/** Each spelling of "per", with the space around it. */
export const PER = /\s*\/\s*|(?:^|\s+)(?:per|an?)\s+/;

export const PLAIN: Measure = { powers: {}, scale: 1, nouns: [] };

/** `a` times `b` to the power. */
export function times(a: Measure, b: Measure, power = 1): Measure {
  const powers = { ...a.powers };
  for (const [name, own] of Object.entries(b.powers))
    if ((powers[name] = (powers[name] ?? 0) + own * power) === 0) delete powers[name];
  const cancels = (noun: string): boolean => a.nouns.includes(noun) && b.nouns.includes(noun);
  const nouns = [...a.nouns, ...b.nouns].filter((noun) => !cancels(noun));
  return { powers, scale: a.scale * b.scale ** power, nouns };
}

function wordOf(text: string): Word | undefined {
  const [, prefix, currency] = /^([kM]?)([A-Z]{0,2}\p{Sc})$/u.exec(text) ?? [];
  if (currency) return [{ k: 1e3, M: 1e6 }[prefix] ?? 1, currency];
  const number = Number(text.replace(/,(?=\d{3})|s$/g, ""));
  if (number > 0) return [number];
  // A single capital is a prefix or a chemical element more often than a measure.
  const lower = text.length > 1 || text === "L" ? text.toLowerCase() : text;
  const known = WORDS.get(lower) ?? WORDS.get(lower.replace(/(?<=..)s$/, ""));
  return known ?? (/^(DKK|SEK|NOK|CHF|CAD|AUD|NZD)$/.test(text) ? [1, text] : undefined);
}

/** As in "million ducks", "€/day", "kg per ha" or "m^3". */
export function measureOf(unit: string): Measure {
  let measure = PLAIN;
  for (const [k, part] of unit.split(PER).entries())
    for (const text of part.split(/[\s*·()-]+/).filter((own) => own && own !== "of")) {
      const [, base, raised] = /^(.+?)(?:(?:\^|(?<=m))([23])|([²³]))?$/su.exec(text)!;
      const power = Number(raised ?? { "²": 2, "³": 3 }[text.at(-1)!] ?? 1);
      const [scale, dimension, own = 1] = wordOf(base) ?? [];
      const factor: Measure =
        scale === undefined
          ? { ...PLAIN, nouns: [base.toLowerCase().replace(/s$/, "")] }
          : { powers: dimension ? { [dimension]: own } : {}, scale, nouns: [] };
      measure = times(measure, factor, k === 0 ? power : -power);
    }
  return measure;
}

/** How long a unit of time is, if it is one that a calendar has. */
export function daysIn(unit: string | undefined): number | undefined {
  const { powers, scale, nouns } = measureOf(unit ?? "");
  return powers.time === 1 && Object.keys(powers).length + nouns.length === 1 ? scale : undefined;
}
