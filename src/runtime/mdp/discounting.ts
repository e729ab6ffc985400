import type { Sink } from "./definition.js";
import type { FactorRow } from "./row.js";

/** The target that a row names as stray when it is the duration that is negative or not finite. */
export const DURATION = -1;

/** Takes outcomes that end with a duration τ, and puts each in a row with the weight γ^τ. */
export class Discounting implements Sink {
  /** The probability that discounting has taken from the outcomes so far. */
  absorbed = 0;
  private readonly rate: number;

  constructor(
    private readonly row: FactorRow,
    discount: number,
  ) {
    this.rate = Math.log(discount);
  }

  add(probability: number, duration: number): void {
    this.addAll(probability, [duration]);
  }

  addAll(probability: number, values: number[]): void {
    const duration = values[values.length - 1];
    if (!(duration >= 0 && duration < Infinity)) {
      this.row.stray ??= { target: DURATION, value: duration };
      return;
    }
    const exponent = duration > 0 ? this.rate * duration : 0;
    this.absorbed -= probability * Math.expm1(exponent);
    this.row.addAll(probability * Math.exp(exponent), values);
  }
}
