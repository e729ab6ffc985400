// What the readers share: saying where a file is wrong, and holding it to the limits.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { positionOf, type Span } from "../../base/diagnostics/source.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { checkLimit } from "../failure.js";
import { LIMITS, type Row, sumOf } from "./process.js";

/** A binary file has only its name for a place. */
export type Where = string | Span;

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** Rows nearer to 1 than this keep their digits, since the language rescales them itself. */
const SLIGHT = 1e-6;
/** Three thirds of 0.333 pass. */
const ROUNDING = 1e-3;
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

/** Takes in a file's rows of probabilities, and mends what rounding did to their sums. */
export class RowCheck {
  private entries = 0;
  private rescaled = 0;

  constructor(
    private readonly file: string,
    private readonly tolerance = ROUNDING,
  ) {}

  /** `complain` is given the rest of a sentence that begins "The probabilities …". */
  take(row: Row, complain: (fault: string) => never): Row {
    checkLimit(this.file, (this.entries += row.index.length), LIMITS.imported, "probabilities");
    const wrong = row.chance.find((chance) => !(chance > 0));
    if (wrong !== undefined) complain(`include ${wrong}`);
    if (row.index.length === 0) complain("are all 0, or were never given");
    const sum = sumOf(row.chance);
    if (Math.abs(sum - 1) <= SLIGHT) return row;
    if (!(Math.abs(sum - 1) <= this.tolerance + SLIGHT))
      complain(`add up to ${Number(sum.toPrecision(7))}, not 1`);
    this.rescaled++;
    return { index: row.index, chance: row.chance.map((chance) => chance / sum) };
  }

  get notes(): string[] {
    const note = `Rows of probabilities that missed 1 by rounding were rescaled (${roughCount(this.rescaled)} of them).`;
    return this.rescaled > 0 ? [note] : [];
  }
}
