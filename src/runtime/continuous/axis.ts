// One dimension of a mesh. Between the knots of a continuous one, values follow the cubic through four
// of them. Each cell has its own four, chosen to keep clear of kinks and jumps as in ENO schemes
// (Harten, Engquist, Osher & Chakravarthy 1987), and takes a straight line where no cubic can be trusted.
import type { MemberSet } from "../../base/math/member-set.js";
import { boxCox, type Scale } from "./scale.js";

/** The weights that an axis gives a value: those of the interpolant, or its share in its cell's error. */
export type Reading = "cubic" | "linear" | "error";

/** A stencil is four times its first knot, plus its degree. */
export interface AxisData {
  slot: number;
  knots: Float64Array;
  stencils: Int32Array;
  scale?: Scale | undefined;
}

/** As a share of a range: how far from a jump its neighbouring knots lie, and from a pole its stand-in. */
export const INSET = 1e-9;
/** A cubic through a cell this much narrower than its own would magnify what is wrong there. */
const NARROWEST_NEIGHBOUR = 0.2;
/** An off-centre stencil is less stable, so it must be this many times as smooth. */
const CENTRE_BIAS = 4;
/** A cubic is trusted while its curvature changes by no more than these times itself, or the cell's rise. */
const TRUSTED = { ofCurvature: 4, ofRise: 0.1 };

export class Axis implements AxisData {
  readonly size: number;
  readonly stencils: Int32Array;
  /** The knots on its scale, which is where lines are straight. */
  readonly places: Float64Array;
  /** Nearer to a pole than this, values stay as they are there. */
  private readonly nearest: number = 0;
  /** What `locate` found: the first knot that has a weight, and the weights. */
  first = 0;
  readonly weights = new Float64Array(4);
  /** For each cell, the reciprocals of Lagrange's denominators. */
  private readonly divisors: Float64Array;
  private lastCell = 0;

  /** One that has `members` takes only those. Only an `adaptive` one is refined, and has cubics. */
  constructor(
    readonly slot: number,
    readonly knots: Float64Array,
    readonly adaptive: boolean,
    readonly members?: MemberSet,
    stencils?: Int32Array,
    readonly scale?: Scale,
  ) {
    this.size = knots.length;
    if (scale && scale.power <= 0) {
      const second = Math.abs(knots[scale.end <= knots[0] ? 1 : this.size - 2] - scale.end);
      this.nearest = Math.min(INSET * (knots[this.size - 1] - knots[0]), second / 2);
    }
    this.places = scale ? knots.map((knot) => this.placeOf(knot)) : knots;
    this.stencils = new Int32Array(this.size - 1);
    this.divisors = new Float64Array(adaptive ? 4 * this.size : 0);
    this.stencils.forEach((_, cell) => this.setStencil(cell, stencils?.[cell] ?? 4 * cell + 1));
  }

  private placeOf(value: number): number {
    if (!this.scale) return value;
    const { end, power } = this.scale;
    const place = boxCox(Math.max(Math.abs(value - end), this.nearest), power);
    return end <= this.knots[0] ? place : -place;
  }

  /** About how many times larger values are at a knot than far from any pole. */
  magnitudeAt(knot: number): number {
    const { scale, places, size } = this;
    if (!scale || scale.power >= 0) return 1;
    return places[knot] / places[scale.end <= this.knots[0] ? size - 1 : 0];
  }

  private setStencil(cell: number, stencil: number): void {
    const { places, divisors } = this;
    this.stencils[cell] = stencil;
    const first = stencil >> 2;
    for (let k = 0; k < 4 && stencil % 4 === 3; k++) {
      let product = 1;
      for (let j = 0; j < 4; j++) if (j !== k) product *= places[first + k] - places[first + j];
      divisors[4 * cell + k] = 1 / product;
    }
  }

  width(cell: number): number {
    return this.knots[cell + 1] - this.knots[cell];
  }

  /** Such a cell stands for a jump, and is not halved. */
  isFinest(cell: number): boolean {
    return !(this.width(cell) > 4 * INSET * (this.knots[this.size - 1] - this.knots[0]));
  }

  /** The value must lie strictly between the ends. */
  private cellOf(value: number): number {
    const { knots, lastCell } = this;
    if (value >= knots[lastCell] && value < knots[lastCell + 1]) return lastCell;
    let low = 0;
    let high = this.size - 2;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (knots[middle] <= value) low = middle;
      else high = middle - 1;
    }
    return (this.lastCell = low);
  }

  private atKnot(knot: number, reading: Reading): number {
    this.first = knot;
    this.weights[0] = reading === "error" ? 0 : 1;
    return 1;
  }

  covers(value: number): boolean {
    if (this.members) return this.members.position(value) >= 0;
    return value >= this.knots[0] && value <= this.knots[this.size - 1];
  }

  /** Gives how many weights there are; 0 if the value is not one that the axis can take. */
  locate(value: number, reading: Reading): number {
    const { knots, places, weights, size } = this;
    if (this.members) {
      const position = this.members.position(value);
      return position >= 0 ? this.atKnot(position, reading) : 0;
    }
    if (!Number.isFinite(value)) return 0;
    if (value <= knots[0]) return this.atKnot(0, reading);
    if (value >= knots[size - 1]) return this.atKnot(size - 1, reading);
    const cell = this.cellOf(value);
    if (value === knots[cell]) return this.atKnot(cell, reading);
    const stencil = this.stencils[cell];
    const place = this.placeOf(value);
    if (reading === "cubic" && stencil % 4 === 3) {
      const first = (this.first = stencil >> 2);
      const { divisors } = this;
      const a = place - places[first];
      const b = place - places[first + 1];
      const c = place - places[first + 2];
      const d = place - places[first + 3];
      weights[0] = b * c * d * divisors[4 * cell];
      weights[1] = a * c * d * divisors[4 * cell + 1];
      weights[2] = a * b * d * divisors[4 * cell + 2];
      weights[3] = a * b * c * divisors[4 * cell + 3];
      return 4;
    }
    const share = (place - places[cell]) / (places[cell + 1] - places[cell]);
    this.first = cell;
    if (reading === "error") {
      // The error is measured in the middle of a cell. Beside a kink or a jump it is up to twice that.
      weights[0] = stencil % 4 === 3 ? 1 : 1.5;
      return 1;
    }
    weights[0] = 1 - share;
    weights[1] = share;
    return 2;
  }

  straighten(): void {
    this.stencils.forEach((_, cell) => this.setStencil(cell, 4 * cell + 1));
  }

  /** `lines` visits each line of values along this axis. */
  chooseStencils(lines: (visit: (line: Float64Array) => void) => void): void {
    const { size, places } = this;
    const widthOf = (cell: number): number => places[cell + 1] - places[cell];
    // Sums over the lines: of the rise in each cell, the curvature at each knot, and its change to the next.
    const [rises, curvatures, changes] = [0, 1, 2].map(() => new Float64Array(size));
    lines((line) => {
      let [slopeBefore, curvatureBefore] = [0, 0];
      for (let cell = 0; cell + 1 < size; cell++) {
        const slope = (line[cell + 1] - line[cell]) / widthOf(cell);
        const curvature = cell && (slope - slopeBefore) / (places[cell + 1] - places[cell - 1]);
        rises[cell] += Math.abs(line[cell + 1] - line[cell]);
        curvatures[cell] += Math.abs(curvature);
        if (cell > 1) changes[cell - 2] += Math.abs(curvature - curvatureBefore);
        [slopeBefore, curvatureBefore] = [slope, curvature];
      }
    });
    for (let cell = 0; cell + 1 < size; cell++) {
      const width = widthOf(cell);
      let [stencil, least] = [4 * cell + 1, Infinity];
      for (const first of [cell - 1, cell - 2, cell]) {
        if (first < 0 || first + 3 >= size) continue;
        if ([0, 1, 2].some((k) => widthOf(first + k) < NARROWEST_NEIGHBOUR * width)) continue;
        const trusted = Math.max(
          TRUSTED.ofCurvature * Math.min(curvatures[first + 1], curvatures[first + 2]),
          (TRUSTED.ofRise * 4 * rises[cell]) / width ** 2,
        );
        const roughness = changes[first] * (first === cell - 1 ? 1 : CENTRE_BIAS);
        if (changes[first] <= trusted && roughness < least)
          [stencil, least] = [4 * first + 3, roughness];
      }
      this.setStencil(cell, stencil);
    }
  }

  /** With these cells halved, and as many others as keeps neighbours alike in width. */
  refined(cells: Set<number>): Axis {
    const split = new Set(cells);
    for (const cell of split)
      for (const other of [cell - 1, cell + 1])
        if (this.width(other) > 1.5 * this.width(cell)) split.add(other);
    const knots = Array.from(this.knots).flatMap((knot, cell) =>
      split.has(cell) ? [knot, knot + this.width(cell) / 2] : [knot],
    );
    return new Axis(this.slot, Float64Array.from(knots), true, undefined, undefined, this.scale);
  }
}
