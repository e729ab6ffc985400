// Finds a row of totals or means at the foot of a table, which would pass for one more record.
import type { Body } from "./body.js";
import { isPlainNumber, readingsOf } from "./numbers.js";
import { cellText, isFilled, type Cell } from "./sheet.js";

/** Labels that no record has. */
const TOTAL = /^(Grand [Tt]otal|Totals?|TOTALS?|Sum|SUM|Weighted (average|mean)):?$/;
/** Labels that a record may have too, as in poor, good and average. */
const STATISTIC =
  /(^|\P{L})((sub)?tota+l[ets]?|sum|summ[ae]|som|somme|suma|all|both|whole|entire|altogether|overall|combined|pooled|aggregate|typical|average|avg|mean|median|min|max|sd|se|std|stdev|count|gesamt\p{L}*|insgesamt|mittel\p{L}*|durchschnitt|i ?alt|gennemsnit|snitt?|medel|gemiddelde?|moyenne|m[eé]dia|promedio|razem|yhteensä)(\P{L}|$)/iu;
/** A table may end in several such rows, as with a total, a mean and a standard deviation. */
const MOST_ROWS = 5;
/** The columns of totals that are tried as the weights of a mean. */
const MOST_WEIGHTS = 5;
/** Labels of a group's total, which may stand anywhere. */
const SUBTOTAL = /(^|\P{L})((sub-?)?totals?|sum)(\P{L}|$)/iu;

// A record may equal a sum or a mean by coincidence, as in 1, 2, 3. These are the odds of that below
// which a row is refused. Of random tables with 3 to 10 rows, they refuse about 1% that have one
// column of numbers, and under 0.5% that have three.
const ODDS = { named: 0.2, labelled: 0.02, unlabelled: 1e-5 };
/** What the odds are multiplied by for a column that does not fit, and for a row laid out unlike the others. */
const WEIGHT = { misfit: 20, layout: 0.1 };

export interface Summary {
  row: number;
  label?: string;
  kind: "totals" | "means";
  /** Whether it stands above the rows that it sums. */
  leads?: boolean;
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

/** A column's numbers in the rows that are taken as records. */
interface Sample {
  count: number;
  /** How many are not 0. */
  terms: number;
  sum: number;
  spread: number;
  /** The finest place that they are written to. */
  grain: number;
  /** Whether they are like 10 and 20, which 30 continues. */
  isSeries: boolean;
}

function sampleOf(column: number[], rows: number): Sample {
  const values = column.filter((x, row) => row < rows && Number.isFinite(x));
  const count = values.length;
  const sum = values.reduce((a, b) => a + b, 0);
  return {
    count,
    terms: values.reduce((a, b) => a + Number(b !== 0), 0),
    sum,
    spread: Math.sqrt(values.reduce((a, b) => a + (b - sum / count) ** 2, 0) / count),
    grain: Math.min(...values.slice(0, 100).map(lastPlace)),
    isSeries: count === 2 && Math.abs(values[1] - 2 * values[0]) < 1e-12,
  };
}

/** Undefined if the value is near neither the sum nor the mean. */
function fitOf(
  value: number,
  { count, terms, sum, spread, grain, isSeries }: Sample,
): Fit | undefined {
  /** The width of the least window around `target` that rounding explains and that holds the value. */
  const windowAt = (target: number, roundings: number): number | undefined => {
    const own = Math.min(lastPlace(value), grain, 1) + 1e-12 * Math.abs(sum);
    // The value may have fewer digits than the others, and a spreadsheet sums those that it hides.
    const widest = Math.min(lastPlace(value), 1) + (grain < 1 ? grain * roundings : 0);
    const miss = 2 * Math.abs(value - target);
    if (!(miss <= widest + 1e-12 * Math.abs(sum))) return undefined;
    // Two round numbers often have a third as their sum or midpoint.
    return Math.max(miss, own, count === 2 ? 5 * Math.min(grain, lastPlace(value)) : 0);
  };
  const nearSum = terms > 1 ? windowAt(sum, Math.sqrt(terms)) : undefined;
  if (nearSum !== undefined && Math.abs(value - sum) <= 0.05 * Math.abs(sum)) {
    const isShare = [1, 100].some((whole) => Math.abs(sum + value - whole) < 1e-9);
    const odds = Math.min(nearSum / Math.abs(sum), terms > 2 ? 0.01 : 1);
    return { kind: "totals", odds: isShare || isSeries ? 1 : odds };
  }
  const nearMean = windowAt(sum / count, 1);
  if (nearMean === undefined) return undefined;
  // The peak of a normal density is 1 / (2.5 sd).
  return { kind: "means", odds: Math.min(1, nearMean / (2.5 * spread)) };
}

/** The first text of a row, if no row above has it. */
function labelOf(rows: Cell[][], row: number): string | undefined {
  const column = rows[row].findIndex((cell) => /\p{L}/u.test(cellText(cell)) && cell !== "NA");
  const label = cellText(rows[row][column]);
  const first = column < 0 ? -1 : rows.findIndex((own) => cellText(own[column]) === label);
  return first === row ? label : undefined;
}

/** Whether a label alone has a capital, or alone lacks a digit. */
function breaksStyle(rows: Cell[][], row: number, column: number): boolean {
  const label = cellText(rows[row][column]);
  const allAbove = (style: RegExp): boolean =>
    rows.every((own, k) => k >= row || style.test(cellText(own[column])));
  return (
    (/^\p{Lu}/u.test(label) && allAbove(/^\p{Ll}/u)) || (/^\D+$/.test(label) && allAbove(/\d/))
  );
}

/** Whether a label goes on counting as those above do: C after A and B, or "plot 3" after "plot 2". */
function countsOn(rows: Cell[][], row: number): boolean {
  const [a, b, c] = [row - 2, row - 1, row].map((k) => {
    const [, stem, digits, letter] =
      /^(\D*\p{L}\D*)(\d+)$|^(\p{L})$/u.exec(cellText(rows[k][0])) ?? [];
    return { stem, place: letter ? letter.codePointAt(0)! : Number(digits) };
  });
  return (
    a.stem === c.stem && b.stem === c.stem && a.place + 1 === b.place && b.place + 1 === c.place
  );
}

/** The sample whose mean is a column's mean under these weights. An empty cell makes it NaN. */
function weightedBy(sample: Sample, column: number[], weights: number[], row: number): Sample {
  let [sum, total] = [0, 0];
  for (let k = 0; k < row; k++) [sum, total] = [sum + weights[k] * column[k], total + weights[k]];
  return { ...sample, terms: 0, sum: (sample.count * sum) / total };
}

/** A row that is named as a total, and in some column sums the group above it, or all rows below it. */
export function subtotal({ rows }: Body, prefersComma: boolean): Summary | undefined {
  const labelAt = (row: number): string => cellText(rows[row].find(isFilled));
  const named = [...rows.keys()].filter((row) => SUBTOTAL.test(labelAt(row)));
  for (const [k, row] of named.entries()) {
    const leads = row === 0;
    const group = leads ? rows.slice(1, named[1]) : rows.slice((named[k - 1] ?? -1) + 1, row);
    const sums = rows[row].some((cell, column) => {
      const cells = [...group.map((own) => own[column]), cell];
      const numbers = numbersIn(cells, prefersComma);
      return fitOf(numbers[group.length], sampleOf(numbers, group.length))?.kind === "totals";
    });
    if (sums) return { row, label: labelAt(row), kind: "totals", leads };
  }
  return undefined;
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
    const endsInText = numbersIn(cells.slice(-MOST_ROWS - 1), prefersComma).every(Number.isNaN);
    const numbers = endsInText ? [] : numbersIn(cells, prefersComma);
    return { numbers, firstBlank, firstText: numbers.findIndex(Number.isNaN) };
  });
  const fitsOf = (row: number, samples: Sample[]): (Fit | undefined)[] => {
    const judged = columns.flatMap(({ numbers }, k) =>
      Number.isFinite(numbers[row]) && samples[k].count > 1
        ? [{ numbers, sample: samples[k], fit: fitOf(numbers[row], samples[k]) }]
        : [],
    );
    // Beside a total of head or of hectares, a mean may be weighted by them.
    const totalled = judged.filter(({ fit }) => fit?.kind === "totals");
    return judged.map(
      ({ numbers, sample, fit }) =>
        fit ??
        totalled
          .slice(0, MOST_WEIGHTS)
          .map((weights) => fitOf(numbers[row], weightedBy(sample, numbers, weights.numbers, row)))
          .find(Boolean),
    );
  };
  let isFoot = true;
  for (let row = rows.length - 1; row >= Math.max(2, rows.length - MOST_ROWS); row--) {
    const label = labelOf(rows, row);
    const samples = columns.map(({ numbers }) => sampleOf(numbers, row));
    const fits = fitsOf(row, samples);
    const best = fits.filter((fit) => fit !== undefined).sort((a, b) => a.odds - b.odds)[0];
    const isNamed: boolean = isFoot && STATISTIC.test(label ?? "");
    const breaksColumn = columns.some(
      ({ firstBlank, firstText }, k) =>
        firstBlank === row || firstText === row || breaksStyle(rows, row, k),
    );
    const isSetOff = lines[row] - lines[row - 1] > 1 && lines[row - 1] - lines[0] === row - 1;
    // A mean below a total bears it out.
    const below = row + 1 < rows.length ? Math.min(1, oddsOf(fitsOf(row + 1, samples))) : 1;
    const odds = oddsOf(fits) * below * (breaksColumn || isSetOff ? WEIGHT.layout : 1);
    const isLabelled = label !== undefined && !countsOn(rows, row);
    const standsOut = isFoot && (isLabelled || isSetOff || !isFilled(rows[row][0]));
    const bearsOutName =
      fits.length > 0 && (fits.every(Boolean) || best?.odds < ODDS.named || isSetOff);
    if ((isNamed && bearsOutName) || (best && odds < (standsOut ? ODDS.labelled : ODDS.unlabelled)))
      return { row, label, kind: best?.kind ?? "means" };
    isFoot = isNamed;
  }
  return undefined;
}
