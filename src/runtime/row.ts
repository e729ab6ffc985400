import { near } from "../math/scalar.js";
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

  put(index: number, weight: number): void {
    const place = this.dense ? this.dense[index] : (this.sparse.get(index) ?? this.count);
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

  /** `strides` say how far each target moves the index that `offset` gives. */
  constructor(
    private readonly targets: Slot[],
    private readonly strides: number[],
  ) {
    super(targets.reduce((count, { size }) => count * size, 1));
  }

  override clear(): void {
    super.clear();
    this.stray = undefined;
  }

  offset(entry: number): number {
    let combination = this.index[entry];
    let offset = 0;
    for (let k = this.targets.length - 1; k > 0; k--) {
      const rest = Math.floor(combination / this.targets[k].size);
      offset += (combination - rest * this.targets[k].size) * this.strides[k];
      combination = rest;
    }
    return offset + combination * this.strides[0];
  }

  add(probability: number, value: number): void {
    const place = this.locate(0, value);
    if (place !== place) return;
    const below = Math.floor(place);
    if (below === place) return this.put(below, probability);
    const share = this.share(0, below, value);
    this.put(below, probability * (1 - share));
    this.put(below + 1, probability * share);
  }

  addAll(probability: number, values: number[], target = 0, index = 0): void {
    if (target === this.targets.length) return this.put(index, probability);
    const place = this.locate(target, values[target]);
    if (place !== place) return;
    const below = Math.floor(place);
    const share = below === place ? 0 : this.share(target, below, values[target]);
    const first = index * this.targets[target].size + below;
    this.addAll(probability * (1 - share), values, target + 1, first);
    if (share > 0) this.addAll(probability * share, values, target + 1, first + 1);
  }

  /** A member's position, or that and a half for a value between it and the next grid point. */
  private locate(target: number, value: number): number {
    const { domain, grid, size } = this.targets[target];
    if (grid && Number.isFinite(value)) {
      if (value <= domain.low) return 0;
      if (value >= domain.high) return size - 1;
      const cell = domain.cell(value);
      // A sliver of probability from rounding would join states that the model keeps apart.
      if (near(value, domain.valueAt(cell))) return cell;
      return near(value, domain.valueAt(cell + 1)) ? cell + 1 : cell + 0.5;
    }
    const position = domain.position(value);
    if (position === position) return position;
    if (size > domain.size) return domain.size;
    this.stray ??= { target, value };
    return NaN;
  }

  private share(target: number, cell: number, value: number): number {
    const { domain } = this.targets[target];
    const left = domain.valueAt(cell);
    return (value - left) / (domain.valueAt(cell + 1) - left);
  }
}
