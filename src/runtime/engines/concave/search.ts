// The best decision of one state, without trying them all. A Q-value is a reward that is concave in
// the action, plus the value of a post-decision state, which may have any shape. A local search from
// the neighbouring state's choice gives a guess. Branch and bound then proves it or finds a better:
// beyond two values of the action, the reward lies below the line through them, and a run of
// post-decision states can rise no faster than its steepest step.
import type { Piece } from "./pieces.js";

/** A Q-value may be missed if it beats the best by no more than this many rounding errors, so that a plateau is crossed in long steps. */
export const SLACK = 64;
/** What rounding may have done to a difference, as a share of the sizes of its terms. */
const NOISE = 4 * Number.EPSILON;

/** The values of the post-decision states, as they are met going one way along the action. */
class Side {
  /** By place, in this side's order. A place that no decision leads to has NaN. */
  readonly values: Float64Array;
  readonly coordinates: Float64Array;
  /** The steepest step from each place to the end of its line. */
  readonly onwards: Float64Array;
  /** By level, the steepest step in each aligned run of 2 ^ level. */
  readonly steepest: Float64Array[] = [];

  constructor(
    coordinates: Float64Array,
    readonly direction: 1 | -1,
  ) {
    const count = coordinates.length;
    this.coordinates = direction > 0 ? coordinates : coordinates.map((own) => -own).reverse();
    this.values = new Float64Array(count);
    this.onwards = new Float64Array(count);
    for (let width = 1; width < 2 * count; width *= 2)
      this.steepest.push(new Float64Array(Math.ceil(count / width)));
  }

  load(future: Float64Array): void {
    const { values, coordinates, onwards, steepest } = this;
    const [steps] = steepest;
    values.set(future);
    if (this.direction < 0) values.reverse();
    onwards[values.length - 1] = steps[values.length - 1] = -Infinity;
    for (let place = values.length - 2; place >= 0; place--) {
      const gap = coordinates[place + 1] - coordinates[place];
      const slope = (values[place + 1] - values[place]) / gap;
      const isStep = gap > 0 && !Number.isNaN(slope);
      steps[place] = isStep ? slope + NOISE * Math.abs(slope) : -Infinity;
      onwards[place] = isStep ? Math.max(steps[place], onwards[place + 1]) : -Infinity;
    }
    for (let level = 1; level < steepest.length; level++) {
      const [finer, own] = [steepest[level - 1], steepest[level]];
      for (let k = 0; k < own.length; k++)
        own[k] = Math.max(finer[2 * k], finer[Math.min(2 * k + 1, finer.length - 1)]);
    }
  }
}

export class Search {
  /** What the last search found. */
  best = 0;
  piece!: Piece;
  position = 0;
  isTied = false;
  private readonly up: Side;
  private readonly down: Side;
  /** By position, the rewards that were worked out for the piece `knownOf`, which have the present stamp. */
  private readonly rewards: Float64Array;
  private readonly stamps: Float64Array;
  private stamp = 0;
  private knownOf?: Piece;
  private readonly peaks: number[] = [];

  /** `coordinates` give each place's distance along its line, in proportion to the action's `values`. */
  constructor(
    private readonly values: Float64Array,
    coordinates: Float64Array,
  ) {
    this.up = new Side(coordinates, 1);
    this.down = new Side(coordinates, -1);
    this.rewards = new Float64Array(values.length);
    this.stamps = new Float64Array(values.length);
  }

  /** `future` has the value of each post-decision state. */
  load(future: Float64Array): void {
    this.up.load(future);
    this.down.load(future);
  }

  private rewardAt(piece: Piece, position: number): number {
    if (piece !== this.knownOf) {
      this.knownOf = piece;
      this.stamp++;
    }
    if (this.stamps[position] !== this.stamp) {
      this.stamps[position] = this.stamp;
      this.rewards[position] = piece.reward(this.values[position]);
    }
    return this.rewards[position];
  }

  private qValueAt(piece: Piece, position: number): number {
    return this.rewardAt(piece, position) + this.up.values[piece.place + position];
  }

  /** Goes to a local maximum, in steps that double while they gain and then halve. */
  private climb(piece: Piece, from: number): number {
    let position = from;
    let height = this.qValueAt(piece, position);
    for (let step = 1, misses = 0, isGrowing = true; step !== 0;) {
      const tried = Math.min(piece.last, Math.max(piece.first, position + step));
      const qValue = tried === position ? height : this.qValueAt(piece, tried);
      if (qValue > height) {
        position = tried;
        height = qValue;
        misses = 0;
        if (isGrowing) step *= 2;
      } else if (isGrowing && position !== from) {
        isGrowing = false;
        step /= 2;
      } else if (++misses === 1) step = -step;
      else {
        misses = 0;
        step = Math.trunc(step / 2);
      }
    }
    if (height > this.best) {
      this.best = height;
      this.piece = piece;
      this.position = position;
    }
    return position;
  }

  /** The first position beyond `from` on this side whose Q-value is at least `least`, or else -1. */
  private seek(piece: Piece, side: Side, from: number, least: number): number {
    const { values, coordinates, onwards, steepest, direction } = side;
    const origin = direction > 0 ? piece.place : values.length - 1 - piece.place;
    const end = origin + (direction > 0 ? piece.last : -piece.first);
    let known = origin + direction * from;
    let reward = this.rewardAt(piece, from);
    let slope = Infinity;
    for (let place = known + 1; place <= end;) {
      const gap = coordinates[place] - coordinates[known];
      const bound = reward + slope * gap + values[place];
      if (bound >= least) {
        const position = direction * (place - origin);
        const next = this.rewardAt(piece, position);
        if (next + values[place] >= least) return position;
        const size = Math.abs(reward) + Math.abs(next) + Math.abs(values[place]);
        slope = (next - reward + NOISE * size) / gap;
        reward = next;
        known = place++;
        continue;
      }
      if (slope + onwards[place] <= 0) break;
      let level = 0;
      while (((place >> level) & 1) === 0 && place + (1 << level) <= end) {
        const width = coordinates[Math.min(end, place + (2 << level) - 1)] - coordinates[place];
        if (bound + width * (slope + steepest[level + 1][place >> (level + 1)]) >= least) break;
        level++;
      }
      place += 1 << level;
    }
    return -1;
  }

  /** Searches some of the pieces from the position `guess`. Says whether another decision may lie within `allowance` of the best. */
  maximise(
    pieces: Piece[],
    first: number,
    end: number,
    guess: number,
    allowanceAt?: (best: number) => number,
  ): boolean {
    const { peaks } = this;
    this.best = -Infinity;
    this.isTied = false;
    for (let k = first; k < end; k++)
      peaks[k - first] = this.climb(
        pieces[k],
        Math.min(pieces[k].last, Math.max(pieces[k].first, guess)),
      );
    let isNear = false;
    let least = allowanceAt ? this.best - allowanceAt(this.best) : this.beyondBest();
    for (let k = first; k < end; k++) {
      const piece = pieces[k];
      const peak = peaks[k - first];
      isNear ||= piece !== this.piece && this.qValueAt(piece, peak) >= least;
      for (let turn = 0; turn < 2; turn++) {
        const side = turn === 0 ? this.up : this.down;
        for (let at = this.seek(piece, side, peak, least); at >= 0;) {
          isNear = true;
          this.climb(piece, at);
          least = this.beyondBest();
          at = this.seek(piece, side, at, least);
        }
      }
    }
    return isNear;
  }

  private beyondBest(): number {
    const size = Math.abs(this.best) + Math.abs(this.up.values[this.piece.place + this.position]);
    return this.best + SLACK * Number.EPSILON * size + Number.MIN_VALUE;
  }

  /** Takes the first decision whose Q-value is at least `least`, and finds whether there is another. */
  takeFirst(pieces: Piece[], first: number, end: number, least: number, stride: number): void {
    let found = 0;
    for (let k = first; k < end; k++) {
      const piece = pieces[k];
      const isFirst = this.qValueAt(piece, piece.first) >= least;
      const position = isFirst ? piece.first : this.seek(piece, this.up, piece.first, least);
      if (position < 0) continue;
      found += this.seek(piece, this.up, position, least) < 0 ? 1 : 2;
      if (piece.decision + stride * position >= this.piece.decision + stride * this.position)
        continue;
      this.piece = piece;
      this.position = position;
      this.best = this.qValueAt(piece, position);
    }
    this.isTied = found > 1;
  }
}
