import type { Point } from "./definition.js";
import type { Program } from "./program.js";

/** Steps a point through every combination of some slots, the last one changing fastest. */
export class Odometer {
  private readonly positions: Int32Array;

  constructor(
    private readonly program: Program,
    private readonly slots: number[],
    private readonly x: Point,
  ) {
    this.positions = new Int32Array(slots.length);
    program.assign(x, slots, 0);
  }

  /** False once it has come round to the first combination again. */
  advance(): boolean {
    const { slots, positions, x } = this;
    for (let k = slots.length - 1; k >= 0; k--) {
      const { domain, size } = this.program.slots[slots[k]];
      if (++positions[k] === size) positions[k] = 0;
      x[slots[k]] = domain.valueAt(positions[k]);
      if (positions[k] > 0) return true;
    }
    return false;
  }
}
