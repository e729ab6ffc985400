// What the readers share: saying where a file is wrong, and holding it to the limits.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { positionOf, type Span } from "../../base/diagnostics/source.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { checkLimit } from "../failure.js";
import { entriesOf, LIMITS, type Row, rowOf, sumOf } from "./process.js";

/** A binary file has only its name for a place. */
export type Where = string | Span;

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** Rows nearer to 1 than this keep their digits, since the language rescales them itself. */
const SLIGHT = 1e-6;
/** A row may miss 1 by this much, however many digits it has. */
const ROUNDING = 1e-3;
/** A slip such as 0.5, 0.3 and 0.1 is likelier than rounding to tenths, and so is any miss of over 0.05. */
const COARSEST = { place: 0.01, miss: 0.05 };
const LONGEST_SHOWN_LINE = 1000;

export function refuse(where: Where, message: string): never {
  let place;
  if (typeof where === "string") place = { place: { file: where } };
  else {
    const { line, column } = positionOf(where.source, where.start);
    place =
      column < LONGEST_SHOWN_LINE ? { span: where } : { place: { file: where.source.path, line } };
  }
  throw new DiagnosticError([{ severity: "error", code: "format", message, ...place }]);
}

/** NaN unless the text is a finite number. */
export function numberIn(text: string): number {
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : NaN;
}

export function checkSize(file: string, states: number, actions: number): void {
  checkLimit(file, Math.max(states, actions), LIMITS.members, "states or actions");
  checkLimit(file, states * actions, LIMITS.pairs, "pairs of a state and an action");
}

/** The powers of ten of a number's first and last digits, as it is written. */
function placesOf(text: string): { first: number; last: number } {
  const [, fraction = "", power = 0] = /^[^.e]*(?:\.(\d*))?(?:e(.*))?$/i.exec(text)!;
  const first = Math.floor(Math.log10(Math.abs(Number(text))));
  return { first, last: Number(power) - fraction.length };
}

/** Takes in a file's rows of probabilities, and mends what rounding did to their sums. */
export class RowCheck {
  private entries = 0;
  private rescaled = 0;
  /** Only chances that were written with zeros at the end, which their values do not show. */
  private readonly spellings = new Map<number, string>();

  constructor(
    private readonly file: string,
    private readonly tolerance = ROUNDING,
  ) {}

  /** Notes how a number was written, since 0.330 was rounded more finely than 0.33. */
  written(text: string, value: number): void {
    if (value < 1 && /\.\d*0(e|$)/i.test(text) && !this.spellings.has(value))
      this.spellings.set(value, text);
  }

  /** How far printing can have moved the sum, whether to so many decimals or so many digits. */
  private rounding({ chance }: Row): number {
    // Seven digits undo the error of single precision.
    const places = chance.map((x) =>
      placesOf(this.spellings.get(x) ?? String(Number(x.toPrecision(7)))),
    );
    const finest = places.reduce((least, { last }) => Math.min(least, last), 0);
    const longest = places.reduce((most, { first, last }) => Math.max(most, first - last), 0);
    const units = places.map(({ first }) =>
      Math.min(COARSEST.place, 10 ** Math.max(finest, first - longest)),
    );
    return Math.min(COARSEST.miss, sumOf(units) / 2);
  }

  /** `complain` is given the rest of a sentence that begins "The probabilities …". */
  take(given: Row, complain: (fault: string) => never): Row {
    checkLimit(this.file, (this.entries += given.index.length), LIMITS.imported, "probabilities");
    // A last chance worked out as 1 less the others may fall just below 0.
    const isDust = (chance: number): boolean => chance < 0 && chance > -SLIGHT;
    const row = given.chance.some(isDust)
      ? rowOf(entriesOf(given).filter(([, chance]) => !isDust(chance)))
      : given;
    const wrong = row.chance.find((chance) => !(chance > 0));
    if (wrong !== undefined) complain(`include ${Number.isNaN(wrong) ? "NA or NaN" : wrong}`);
    if (row.index.length === 0) complain("are all 0, or were never given");
    const sum = sumOf(row.chance);
    if (Math.abs(sum - 1) <= SLIGHT) return row;
    const miss = Math.abs(sum - 1) - SLIGHT;
    if (!(miss <= this.tolerance || (miss < 1 && miss <= this.rounding(row))))
      complain(`add up to ${Number(sum.toPrecision(7))}, not 1`);
    this.rescaled++;
    return { index: row.index, chance: row.chance.map((chance) => chance / sum) };
  }

  get notes(): string[] {
    const note = `Rows of probabilities that missed 1 by rounding were rescaled (${roughCount(this.rescaled)} of them).`;
    return this.rescaled > 0 ? [note] : [];
  }
}
