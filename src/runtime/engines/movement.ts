// How fast the process moves, from a sample of its steps. A sweep carries values one step, so a
// state that creeps across its set needs as many sweeps as it takes steps.
import type { Point } from "../mdp/definition.js";
import type { StateSpace } from "../mdp/state-space.js";

export class Movement {
  /** By state, how many positions it moved in each step in which it did. */
  private readonly moves: number[][];
  private readonly reached: Point;
  private steps = 0;

  constructor(private readonly space: StateSpace) {
    this.moves = space.program.states.map(() => []);
    this.reached = space.program.point();
  }

  /** Notes a step from `x` to a state. */
  add(x: Point, state: number): void {
    const { space, reached } = this;
    if (state < 0) return;
    space.assign(reached, state);
    this.steps++;
    this.moves.forEach((own, slot) => {
      const { domain } = space.program.slots[slot];
      if (reached[slot] !== x[slot])
        own.push(Math.abs(domain.nearest(reached[slot]) - domain.nearest(x[slot])));
    });
  }

  /** The usual move is the lower quartile, since a decision that resets a state does not speed up the others. */
  get crossing(): number {
    const times = this.moves.map((own, slot) => {
      const usual = Float64Array.from(own).sort()[own.length >> 2];
      const { size } = this.space.program.slots[slot];
      return own.length === 0 ? 0 : ((size - 1) / usual) * (this.steps / own.length);
    });
    return Math.max(1, ...times);
  }
}
