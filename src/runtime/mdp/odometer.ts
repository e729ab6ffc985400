import type { Point } from "./definition.js";
import type { Program } from "./program.js";

/** By the first slot of a joint action, the values that its slots take together. */
export type JointSettings = ReadonlyMap<number, Float64Array[]>;

/** Steps a point through every combination of some slots, the last one changing fastest. */
export class Odometer {
  readonly count: number;
  private readonly slots: number[];
  private readonly sizes: number[];
  private readonly settings: (Float64Array[] | undefined)[];
  private readonly positions: Int32Array;

  /** The first slot of a joint action stands for all of its slots. */
  constructor(
    private readonly program: Program,
    slots: number[],
    private readonly x: Point,
    joint: JointSettings = new Map(),
  ) {
    const isCarried = (slot: number): boolean =>
      [...joint].some(([first, [{ length }]]) => slot > first && slot < first + length);
    this.slots = slots.filter((slot) => !isCarried(slot));
    this.settings = this.slots.map((slot) => joint.get(slot));
    this.sizes = this.slots.map((slot) => joint.get(slot)?.length ?? program.slots[slot].size);
    this.count = this.sizes.reduce((count, size) => count * size, 1);
    this.positions = new Int32Array(this.slots.length);
    this.slots.forEach((_, k) => this.show(k));
  }

  private show(k: number): void {
    const slot = this.slots[k];
    const settings = this.settings[k];
    if (settings) this.x.set(settings[this.positions[k]], slot);
    else this.x[slot] = this.program.slots[slot].domain.valueAt(this.positions[k]);
  }

  /** The sum of its positions, each times its stride. */
  offset(strides: number[]): number {
    let offset = 0;
    for (let k = 0; k < strides.length; k++) offset += strides[k] * this.positions[k];
    return offset;
  }

  /** False once it has come round to the first combination again. */
  advance(): boolean {
    const { sizes, positions } = this;
    for (let k = sizes.length - 1; k >= 0; k--) {
      if (++positions[k] === sizes[k]) positions[k] = 0;
      this.show(k);
      if (positions[k] > 0) return true;
    }
    return false;
  }
}
