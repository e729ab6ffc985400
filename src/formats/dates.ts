// Dates as people write them. One column has one order of day and month, and it is never guessed.
import { cellText, type Cell } from "./sheet.js";

export const ORDERS = ["day first", "month first", "year first"] as const;
export type Order = (typeof ORDERS)[number];

const MONTHS =
  "january february march april may june july august september october november december".split(
    " ",
  );
const TIME_OF_DAY = /[T ,]+\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(Z|UTC|[+-]\d\d:?\d\d)?$/i;
const DAY = 86_400_000;

/** Days since 1970, or NaN if there is no such date. Two digits stand for 1969 to 2068, as in R. */
function dayOf(year: string, month: string, day: string): number {
  if (!/^\d\d(\d\d)?$/.test(year) || !/^\d\d?$/.test(day)) return NaN;
  const fullYear = Number(year) + (year.length > 2 ? 0 : Number(year) < 69 ? 2000 : 1900);
  const index = /^\d\d?$/.test(month)
    ? Number(month) - 1
    : MONTHS.findIndex((name) => month.length >= 3 && name.startsWith(month.toLowerCase()));
  const date = new Date(Date.UTC(fullYear, index, Number(day)));
  return date.getUTCMonth() === index && date.getUTCDate() === Number(day) ? +date / DAY : NaN;
}

/** The day that a cell means in each of the `ORDERS`, with NaN where it means none. */
export function daysOf(cell: Cell): number[] {
  const text = cellText(cell).replace(TIME_OF_DAY, "");
  const parts =
    /^((?:19|20)\d\d)(\d\d)(\d\d)$/.exec(text)?.slice(1) ??
    text.replace(/(?<=\d)(st|nd|rd|th)\b/i, "").match(/\d+|\p{L}+/gu) ??
    [];
  if (parts.length !== 3) return ORDERS.map(() => NaN);
  const [a, b, c] = parts;
  const isNamed = (part: string): boolean => /\D/.test(part);
  if (a.length === 4 && !isNamed(a)) return ORDERS.map(() => dayOf(a, b, c));
  if (isNamed(a)) return ORDERS.map(() => dayOf(c, a, b));
  if (isNamed(b)) return ORDERS.map(() => dayOf(c, b, a));
  // Only with hyphens does a year of two digits come first.
  return [dayOf(c, b, a), dayOf(c, a, b), text.includes("-") ? dayOf(a, b, c) : NaN];
}

export function isDate(cell: Cell): boolean {
  return !daysOf(cell).every(Number.isNaN);
}

export function dayText(day: number): string {
  return new Date(day * DAY).toISOString().slice(0, 10);
}

/** The days of some cells in the one order that fits them all. `refuse` gets the cell at fault, and why. */
export function readDays(cells: Cell[], refuse: (at: number, fault: string) => never): number[] {
  const known = new Map<string, number[]>();
  const readings = cells.map((cell) => {
    const text = cellText(cell);
    if (!known.has(text)) known.set(text, daysOf(text));
    return known.get(text)!;
  });
  let orders = [...ORDERS.keys()];
  readings.forEach((days, at) => {
    if (days.every(Number.isNaN)) refuse(at, "is not a date. Write it as in 2020-06-30.");
    const left = orders.filter((order) => !Number.isNaN(days[order]));
    if (left.length === 0)
      refuse(at, `cannot have the ${ORDERS[orders[0]]}, as the dates above it do.`);
    orders = left;
  });
  readings.forEach((days, at) => {
    const [one, other] = new Set(orders.map((order) => days[order]));
    if (other !== undefined)
      refuse(
        at,
        `could mean ${dayText(one)} or ${dayText(other)}, and no other date settles it. Write dates as in ${dayText(one)}.`,
      );
  });
  return readings.map((days) => days[orders[0]]);
}
