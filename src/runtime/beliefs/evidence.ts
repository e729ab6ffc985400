// What is known of each continuous seen quantity a + b * w, and what that makes of its draw w.
import { Continuous } from "../../base/math/continuous.js";
import { certain, Discrete } from "../../base/math/discrete.js";
import type { Distribution } from "../../base/math/distribution.js";
import { atConditionalMeans, integrate } from "../../base/math/integration.js";
import { withoutRule } from "../../base/math/rules.js";
import { standardQuantile } from "../../base/math/scores.js";
import { FARTHEST } from "../../base/math/tails.js";
import { countBelow } from "../../base/math/vector.js";
import type { EvidenceReader } from "../mdp/definition.js";

export type Observable =
  /** Its value. At either end, it was held there. */
  | { kind: "value"; value: number; low: number; high: number }
  /** Its value, which is taken for granted. */
  | { kind: "given"; value: number }
  /** Nothing yet, but which of these cells it falls in is wanted. With `curved`, so is the mean of a curve in each. */
  | { kind: "cells"; cuts: ArrayLike<number>; curved?: boolean; least?: number }
  /** Nothing. Unless something else reads its draw, one outcome can stand for all. */
  | { kind: "nothing"; entangled: boolean };

/** Beyond this normal score lies less than any cell is given, unless a far tail matters. It is looked for only among many cuts. */
const REACH = { score: 8, cuts: 32 };
const NOTHING = new Discrete([], []);

/** Records are written with fewer digits than a float has. */
export function matches(recorded: number, value: number): boolean {
  return Math.abs(recorded - value) <= 1e-9 * Math.max(1, Math.abs(value));
}

/** That of `a + b * draw`. It is kept finite at a pole. */
export function densityAt(draw: Continuous, a: number, b: number, value: number): number {
  return Math.min(draw.density((value - a) / b) / Math.abs(b), 1e100);
}

function note(quantities: number[], quantity: number): void {
  if (!quantities.includes(quantity)) quantities.push(quantity);
}

/** The cuts of `a + b * draw` that it can fall between, as values of the draw. */
function cutsInReach(
  { cuts: all, least }: Observable & { kind: "cells" },
  draw: Continuous,
  a: number,
  b: number,
): number[] {
  const reach = least ? Math.min(FARTHEST, -standardQuantile(least)) : REACH.score;
  let [first, end] = [0, all.length];
  if (all.length > REACH.cuts) {
    const below = (score: number): number =>
      countBelow(all, a + b * draw.fromScore(Math.sign(b) * score));
    first = Math.max(first, below(-reach) - 1);
    end = Math.min(end, below(reach) + 1);
  }
  const cuts: number[] = [];
  for (let k = first; k < end; k++) cuts.push((all[k] - a) / b);
  return cuts;
}

export class Evidence implements EvidenceReader {
  /** The quantities whose value was hit with a positive probability, and those where only a density was. */
  private readonly hits: number[] = [];
  private readonly densities: number[] = [];
  private readonly withoutDensity: number[] = [];

  private readonly lists = [this.hits, this.densities, this.withoutDensity];

  /** The `observables` go by quantity. */
  constructor(private readonly observables: Observable[]) {}

  get hitCount(): number {
    return this.hits.length;
  }

  forget(): void {
    for (const list of this.lists) while (list.length > 0) list.pop();
  }

  /** A hit is infinitely likelier than a density. Where both were met, this rules the density out, and says to try again. */
  preferHits(): boolean {
    if (this.hits.length === 0 || !this.hits.some((quantity) => this.densities.includes(quantity)))
      return false;
    this.withoutDensity.push(...this.hits);
    this.hits.length = this.densities.length = 0;
    return true;
  }

  observed(given: Distribution, a: number, b: number, quantity: number): Distribution {
    const observable = this.observables[quantity];
    if (observable.kind === "given") return certain(observable.value);
    const draw = withoutRule(given);
    if (!Number.isFinite(a + b)) return certain(NaN);
    if (observable.kind === "nothing")
      return observable.entangled ? given : certain(draw.sample(0.5));
    const spreads = draw instanceof Continuous && b !== 0;
    if (observable.kind === "cells") {
      if (!spreads) return given;
      const cuts = cutsInReach(observable, draw, a, b);
      const levels = b > 0 ? cuts : cuts.reverse();
      const { values, probabilities } = observable.curved
        ? integrate(draw, { bends: [{ signal: (w) => w, levels }], degree: Infinity, rough: false })
        : atConditionalMeans(draw, levels, observable.least && 0);
      return new Discrete(values, probabilities);
    }
    const { value, low, high } = observable;
    if (!spreads) {
      const { values, probabilities } = given.outcomes();
      const fits = values.map(
        (w) => Number.isNaN(w) || matches(value, Math.min(Math.max(a + b * w, low), high)),
      );
      if (fits.includes(true)) note(this.hits, quantity);
      return new Discrete(
        values.filter((_, k) => fits[k]),
        probabilities.filter((_, k) => fits[k]),
      );
    }
    const w = (value - a) / b;
    if (value <= low || value >= high) {
      const isBelow = value <= low === b > 0;
      const tail = isBelow ? draw.cdf(w) : draw.upperTail(w);
      if (tail > 0) note(this.hits, quantity);
      return tail > 0
        ? new Discrete(
            [tail > 1e-12 ? draw.quantile(isBelow ? tail / 2 : 1 - tail / 2) : w],
            [tail],
          )
        : NOTHING;
    }
    const density = this.withoutDensity.includes(quantity) ? 0 : densityAt(draw, a, b, value);
    if (density > 0) note(this.densities, quantity);
    return density > 0 ? new Discrete([w], [density]) : NOTHING;
  }
}
