import { CLOSENESS } from "../../base/math/scalar.js";
import type { Sink } from "./definition.js";
import type { Slot } from "./program.js";

const LARGEST_DENSE = 2 ** 24;

/** A sparse row of probabilities being put together; entries for one index add up. */
export class Entries {
  count = 0;
  index = new Float64Array(16);
  weight = new Float64Array(16);
  /** Where each index is among the entries, if it is. Stale places are told by looking there. */
  private readonly dense?: Int32Array;
  private readonly sparse = new Map<number, number>();

  constructor(indexCount: number) {
    if (indexCount <= LARGEST_DENSE) this.dense = new Int32Array(indexCount);
  }

  clear(): void {
    this.count = 0;
    if (!this.dense) this.sparse.clear();
  }

  /** It means nothing for an index that has no entry. */
  placeOf(index: number): number {
    return this.dense ? this.dense[index] : (this.sparse.get(index) ?? this.count);
  }

  put(index: number, weight: number): void {
    const place = this.placeOf(index);
    if (place < this.count && this.index[place] === index) this.weight[place] += weight;
    else if (weight > 0) {
      if (this.count === this.index.length) this.grow();
      if (this.dense) this.dense[index] = this.count;
      else this.sparse.set(index, this.count);
      this.index[this.count] = index;
      this.weight[this.count++] = weight;
    }
  }

  private grow(): void {
    const [index, weight] = [new Float64Array(2 * this.count), new Float64Array(2 * this.count)];
    index.set(this.index);
    weight.set(this.weight);
    [this.index, this.weight] = [index, weight];
  }
}

/**
 * One row of a factor. It finds each outcome's members, splitting a value between grid points in
 * proportion, and numbers their combinations with the first target changing slowest.
 */
export class FactorRow extends Entries implements Sink {
  /** The first outcome that no member stands for: which target, and its value. */
  stray?: { target: number; value: number };
  /** How far the value last located lies towards the next grid point. An array keeps it unboxed. */
  private readonly share = new Float64Array(1);

  /** Where the first target is an even grid: its low end, its step, its cells, and the share that is surely no rounding error. */
  private readonly even = new Float64Array(4);

  /** `strides` say how far each target moves the index that `offset` gives. */
  constructor(
    private readonly targets: Slot[],
    private readonly strides: number[],
  ) {
    super(targets.reduce((count, { size }) => count * size, 1));
    if (!targets[0]?.grid || targets[0].domain.step === 0) return;
    const { low, high, step, size } = targets[0].domain;
    this.even.set([low, step, size - 1, (2 * CLOSENESS * Math.max(1, -low, high)) / step]);
  }

  override clear(): void {
    super.clear();
    this.stray = undefined;
  }

  /** Turns each entry's index into its offset by the strides, in units of `unit`. */
  toOffsets(unit: number): void {
    const { index, count, targets, strides } = this;
    if (targets.length === 1) {
      const stride = (strides[0] ?? 0) / unit;
      for (let entry = 0; entry < count; entry++) index[entry] *= stride;
      return;
    }
    if (targets.length !== 2) {
      for (let entry = 0; entry < count; entry++) index[entry] = this.offset(entry) / unit;
      return;
    }
    // Neighbouring entries mostly share their first target, which saves the division.
    const [size, outer, inner] = [targets[1].size, strides[0] / unit, strides[1] / unit];
    for (let entry = 0, first = 0; entry < count; entry++) {
      let rest = index[entry] - first * size;
      if (rest < 0 || rest >= size) {
        first = Math.floor(index[entry] / size);
        rest = index[entry] - first * size;
      }
      index[entry] = first * outer + rest * inner;
    }
  }

  offset(entry: number): number {
    let combination = this.index[entry];
    let offset = 0;
    for (let k = this.targets.length - 1; k > 0; k--) {
      const rest = Math.floor(combination / this.targets[k].size);
      offset += (combination - rest * this.targets[k].size) * this.strides[k];
      combination = rest;
    }
    return offset + combination * (this.strides[0] ?? 0);
  }

  add(probability: number, value: number): void {
    const { even } = this;
    const place = (value - even[0]) / even[1];
    let below = place | 0;
    let share = place - below;
    if (!(place > 0 && place < even[2] && share > even[3] && share < 1 - even[3])) {
      below = this.locate(0, value);
      if (below < 0) return;
      share = this.share[0];
    }
    this.put(below, probability * (1 - share));
    if (share > 0) this.put(below + 1, probability * share);
  }

  addAll(probability: number, values: number[], target = 0, index = 0): void {
    for (const { targets } = this; target < targets.length; target++) {
      const below = this.locate(target, values[target]);
      if (below < 0) return;
      const share = this.share[0];
      index = index * targets[target].size + below;
      if (!(share > 0)) continue;
      this.addAll(probability * (1 - share), values, target + 1, index++);
      probability *= share;
    }
    this.put(index, probability);
  }

  /** The position of a value's member, or of the grid point below it; -1 if it has none. */
  private locate(target: number, value: number): number {
    const { domain, grid } = this.targets[target];
    const { low, high, step } = domain;
    this.share[0] = 0;
    if (step === 0 || !(value >= low && value <= high)) return this.locateSlowly(target, value);
    // On an evenly spaced set, one division gives both the cell and the share.
    const place = (value - low) / step;
    const nearest = Math.floor(place + 0.5);
    // A sliver of probability from rounding would join states that the model keeps apart.
    if (Math.abs(place - nearest) * step <= CLOSENESS * Math.max(1, Math.abs(value)))
      return nearest;
    if (!grid) return this.locateSlowly(target, value);
    const below = Math.floor(place);
    this.share[0] = place - below;
    return below;
  }

  private locateSlowly(target: number, value: number): number {
    const { domain, grid, counted, size } = this.targets[target];
    if (counted && Number.isFinite(value)) return domain.nearest(value);
    const isHeld = grid && Number.isFinite(value);
    if (isHeld && (value <= domain.low || value >= domain.high))
      return value <= domain.low ? 0 : size - 1;
    const position = Number.isNaN(value) ? NaN : domain.position(value);
    if (position >= 0) return position;
    if (isHeld) {
      const below = domain.cell(value);
      this.share[0] = domain.share(below, value);
      return below;
    }
    if (size > domain.size) return domain.size;
    this.stray ??= { target, value };
    return -1;
  }
}
