// Finds a row of totals or means at the foot of a table, which would pass for one more record.
import type { Body } from "./body.js";
import { isPlainNumber, readingsOf } from "./numbers.js";
import { cellText, isFilled, type Cell } from "./sheet.js";

/** Labels that no record has. */
const TOTAL = /^(Grand [Tt]otal|Totals?|TOTALS?|Sum|SUM|Weighted (average|mean)):?$/;
/** Labels that a record may have too, as in poor, good and average. */
const STATISTIC =
  /(^|\P{L})((sub)?tota+l[ets]?|sum|summ[ae]|som|somme|suma|all|overall|combined|average|avg|mean|median|min|max|sd|se|std|stdev|count|gesamt\p{L}*|insgesamt|mittel\p{L}*|durchschnitt|i ?alt|gennemsnit|snitt?|medel|gemiddelde?|moyenne|m[eé]dia|promedio|razem|yhteensä)(\P{L}|$)/iu;
/** A table may end in several such rows, as with a total, a mean and a standard deviation. */
const MOST_ROWS = 5;

// A record may equal a sum or a mean by coincidence, as in 1, 2, 3. These are the odds of that below
// which a row is refused. The tables in test/formats/summary.test.ts lie on either side of them.
const ODDS = { named: 0.2, labelled: 0.02, unlabelled: 1e-5 };
/** What the odds are multiplied by for a column that does not fit, and for a row laid out unlike the others. */
const WEIGHT = { misfit: 20, layout: 0.1 };

export interface Summary {
  row: number;
  label?: string;
  kind: "totals" | "means";
}

function numbersIn(cells: Cell[], prefersComma: boolean): number[] {
  return cells.map((cell) => {
    if (typeof cell !== "string") return typeof cell === "number" ? cell : NaN;
    if (isPlainNumber(cell)) return Number(cell);
    const { ".": point, ",": comma } = readingsOf(cellText(cell));
    return (prefersComma ? (comma ?? point) : (point ?? comma)) ?? NaN;
  });
}

/** The place of the last digit that is not 0: 0.01 for 1.25, and 100 for 300. */
function lastPlace(x: number): number {
  const [digits, power] = Number(x.toPrecision(12)).toExponential().split("e");
  return x === 0 ? Infinity : 10 ** (Number(power) - (digits.split(".")[1]?.length ?? 0));
}

interface Fit {
  kind: Summary["kind"];
  /** Those that a record would come as near. */
  odds: number;
}

function oddsOf(fits: (Fit | undefined)[]): number {
  return fits.reduce((product, fit) => product * (fit?.odds ?? WEIGHT.misfit), 1);
}

/** Undefined if the value is near neither the sum nor the mean of `above`. */
function fitOf(value: number, above: number[]): Fit | undefined {
  const sum = above.reduce((a, b) => a + b, 0);
  const mean = sum / above.length;
  const spread = Math.sqrt(above.reduce((a, b) => a + (b - mean) ** 2, 0) / above.length);
  const grain = above.slice(0, 100).reduce((least, x) => Math.min(least, lastPlace(x)), Infinity);
  const place = Math.min(lastPlace(value), 1);
  // A spreadsheet sums the digits that it hides as well.
  const hidden = grain < 1 ? grain / 2 : 0;
  const slack = (terms: number): number => place / 2 + hidden * terms + 1e-12 * Math.abs(sum);
  // Two round numbers often have a third as their sum or midpoint.
  const round = above.length === 2 ? 5 * Math.min(grain, lastPlace(value)) : 0;
  const terms = above.filter((x) => x !== 0).length;
  if (terms > 1 && Math.abs(value - sum) <= Math.min(slack(terms ** 0.5), 0.05 * Math.abs(sum))) {
    const isShare = [1, 100].some((whole) => Math.abs(sum + value - whole) < 1e-9);
    const isSeries = above.length === 2 && Math.abs(above[1] - 2 * above[0]) < 1e-12;
    const odds = Math.max(2 * slack(terms ** 0.5), round) / Math.abs(sum);
    return { kind: "totals", odds: isShare || isSeries ? 1 : Math.min(odds, terms > 2 ? 0.01 : 1) };
  }
  if (!(Math.abs(value - mean) <= slack(1))) return undefined;
  // The peak of a normal density is 1 / (2.5 sd).
  return { kind: "means", odds: Math.min(1, Math.max(2 * slack(1), round) / (2.5 * spread)) };
}

/** The first text of a row, if no row above has it. */
function labelOf(rows: Cell[][], row: number): string | undefined {
  const column = rows[row].findIndex((cell) => /\p{L}/u.test(cellText(cell)) && cell !== "NA");
  const label = cellText(rows[row][column]);
  const first = column < 0 ? -1 : rows.findIndex((own) => cellText(own[column]) === label);
  return first === row ? label : undefined;
}

export function namedTotal({ rows }: Body): Summary | undefined {
  const row = rows.length - 1;
  if (!TOTAL.test(cellText(rows[row].find(isFilled)))) return undefined;
  const label = labelOf(rows, row);
  return label === undefined ? undefined : { row, label, kind: "totals" };
}

/** Judges by the numbers in all columns, so that the row may be called anything. */
export function computedSummary({ rows, lines }: Body, prefersComma: boolean): Summary | undefined {
  const width = rows.slice(-MOST_ROWS).reduce((most, { length }) => Math.max(most, length), 0);
  const columns = Array.from({ length: width }, (_, column) => {
    const cells = rows.map((row) => row[column]);
    const firstBlank = cells.findIndex((cell) => !isFilled(cell));
    const numbers = numbersIn(cells, prefersComma);
    return { numbers, firstBlank, firstText: numbers.findIndex(Number.isNaN) };
  });
  const fitsOf = (row: number, records: number): (Fit | undefined)[] =>
    columns.flatMap(({ numbers }) => {
      const above = numbers.slice(0, records).filter(Number.isFinite);
      return Number.isFinite(numbers[row]) && above.length > 1 ? [fitOf(numbers[row], above)] : [];
    });
  let isFoot = true;
  for (let row = rows.length - 1; row >= Math.max(2, rows.length - MOST_ROWS); row--) {
    const label = labelOf(rows, row);
    const fits = fitsOf(row, row);
    const best = fits.filter((fit) => fit !== undefined).sort((a, b) => a.odds - b.odds)[0];
    const isNamed: boolean = isFoot && STATISTIC.test(label ?? "");
    const breaksColumn = columns.some(({ firstBlank, firstText }) =>
      [firstBlank, firstText].includes(row),
    );
    const isSetOff = lines[row] - lines[row - 1] > 1 && lines[row - 1] - lines[0] === row - 1;
    // A mean below a total bears it out.
    const below = row + 1 < rows.length ? Math.min(1, oddsOf(fitsOf(row + 1, row))) : 1;
    const odds = oddsOf(fits) * below * (breaksColumn || isSetOff ? WEIGHT.layout : 1);
    const standsOut = isFoot && (label !== undefined || isSetOff || !isFilled(rows[row][0]));
    const bearsOutName =
      fits.length > 0 && (fits.every(Boolean) || best?.odds < ODDS.named || isSetOff);
    if ((isNamed && bearsOutName) || (best && odds < (standsOut ? ODDS.labelled : ODDS.unlabelled)))
      return { row, label, kind: best?.kind ?? "means" };
    isFoot = isNamed;
  }
  return undefined;
}
