// A condition on the columns of a table, such as `Farm == North and Date Farrowed >= 2020-06-01`.
// Its names are headings as they stand, with their spaces, so it is not a formula of the language.
import { fail } from "../base/diagnostics/diagnostic.js";
import { suggestion } from "../base/diagnostics/wording.js";
import { isDate, readDays } from "./dates.js";
import { folded } from "./header.js";
import { isPlainNumber } from "./numbers.js";
import type { Selection } from "./selection.js";

interface Comparison {
  heading: string;
  relation: string;
  values: string[];
}

/** It holds if all the comparisons of any one list do. */
export type Condition = Comparison[][];

const QUOTED = /"[^"]*"|`[^`]*`|(?<![\p{L}\d])'[^']*'/gu;
const COMPARISON = /^(.+?)\s*(==|!=|<>|<=|>=|<|>|=|\s(?:not )?in(?=\s*\{))\s*([^<>=!&|]+)$/d;

const unquoted = (text: string): string => text.trim().replace(/^(["'`])(.*)\1$/, "$2");
const masked = (text: string): string => text.replace(QUOTED, (part) => "_".repeat(part.length));

function split(text: string, separator: RegExp): string[] {
  const marks = [...masked(text).matchAll(separator)];
  const starts = [0, ...marks.map((mark) => mark.index + mark[0].length)];
  return starts.map((start, k) => text.slice(start, marks[k]?.index).trim());
}

/** `about` names the option that gave it. */
export function parseCondition(text: string, about: string): Condition {
  const comparison = (part: string): Comparison => {
    const spans = COMPARISON.exec(masked(part))?.indices;
    if (!spans || /^[(!]/.test(part))
      fail(
        "usage",
        `${about} compares headings with values, as in "Farm == North and Date >= 2020-06-30", and "${part}" does not.`,
      );
    const [heading, relation, value] = spans.slice(1).map((span) => part.slice(...span!).trim());
    const values = relation.endsWith("in") ? split(value.replace(/^\{|\}$/g, ""), /,/g) : [value];
    return { heading: unquoted(heading), relation, values: values.map(unquoted) };
  };
  return split(text, /\sor\s|\|\|?/gi).map((all) => split(all, /\sand\s|&&?/gi).map(comparison));
}

const ORDERINGS: Record<string, (a: number, b: number) => boolean> = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

type RowTest = (row: number) => boolean;

/** The value and each cell on one scale: as days, as numbers, or for a test of equality as text. */
function scaleOf(
  cells: Selection,
  { heading, relation }: Comparison,
  value: string,
): [wanted: number | string, at: (row: number) => number | string | undefined] {
  const isOrdering = relation in ORDERINGS;
  if (value === "NA" && !isOrdering)
    return ["", (row) => cells.asItStands(row, heading).replace(/^NA$/, "")];
  if (isDate(value) && (isOrdering || cells.hasDates(heading))) {
    const [day] = readDays([value], (_, fault) => fail("usage", `${value} ${fault}`));
    // Eight digits are a date only beside other dates.
    if (!isPlainNumber(value) || cells.hasDates(heading)) {
      const days = cells.days(heading);
      return [day, (row) => days[row]];
    }
  }
  if (isPlainNumber(value)) {
    if (cells.hasDates(heading))
      fail("usage", `Column ${heading} holds dates, so compare it with one, as in 2020-06-30.`);
    return [
      Number(value),
      (row) => (isOrdering ? cells.number(row, heading) : cells.tryNumber(row, heading)),
    ];
  }
  if (isOrdering)
    fail("usage", `\`${relation}\` compares numbers or dates, and ${value} is neither.`);
  return [folded(value), (row) => folded(cells.asItStands(row, heading))];
}

function testOf(cells: Selection, comparison: Comparison): RowTest {
  const { relation, values } = comparison;
  const scales = values.map((value) => scaleOf(cells, comparison, value));
  const ordering = ORDERINGS[relation];
  if (ordering) {
    const [[wanted, at]] = scales;
    return (row) => ordering((at(row) ?? NaN) as number, wanted as number);
  }
  const isDenied = ["!=", "<>", "not in"].includes(relation);
  return (row) => scales.some(([wanted, at]) => at(row) === wanted) !== isDenied;
}

/** An empty cell is equal only to `NA`, and is neither less nor more than anything. */
export function rowTest(cells: Selection, condition: Condition): RowTest {
  const tests = condition.map((all) => all.map((comparison) => testOf(cells, comparison)));
  return (row) => tests.some((all) => all.every((test) => test(row)));
}

/** A sentence for each word that its column never has, since a misspelt one would drop rows unnoticed. */
export function unmetWords(cells: Selection, condition: Condition): string[] {
  return condition.flat().flatMap(({ heading, values }) => {
    const words = values.filter((own) => own !== "NA" && !isDate(own) && !isPlainNumber(own));
    if (words.length === 0) return [];
    const texts = new Set<string>();
    for (let row = 0; row < cells.rowCount; row++) texts.add(cells.asItStands(row, heading));
    const known = new Set([...texts].map(folded));
    return words
      .filter((word) => !known.has(folded(word)))
      .map((word) => `No row has \`${word}\` in column ${heading}.${suggestion(word, [...texts])}`);
  });
}
