// The Q-value of a decision, by one step of lookahead and a fitted value function:
//   Q(x, a) = E[r - gain × q + discount ^ duration × V(next x)],
// where q is what an average is taken over, and the gain is 0 unless the objective is an average.
import type { Point } from "../../mdp/definition.js";
import type { Program } from "../../mdp/program.js";
import { stageOf } from "./chooser.js";
import { type Sampling, Scenarios } from "./scenarios.js";
import { Surface, type SurfaceData } from "./surface.js";
import { Walker } from "./walker.js";
import { drawUnknowns } from "../../mdp/stepper.js";
import { simplified, type Simplified } from "./worlds.js";

export interface LookaheadData extends Sampling, Simplified {
  /** The fitted value function of each stage. */
  surfaces: SurfaceData[];
  gain: number;
}

export class Lookahead {
  readonly walker: Walker;
  private readonly program: Program;
  private readonly surfaces: Surface[];
  private readonly scenarios: Scenarios;
  private readonly after: Point;
  private x: Point;

  constructor(
    manager: Program,
    private readonly data: LookaheadData,
  ) {
    const program = (this.program = simplified(manager, data));
    this.walker = new Walker(program);
    this.surfaces = data.surfaces.map((surface) => new Surface(program, surface));
    this.scenarios = new Scenarios(data);
    [this.x, this.after] = [program.point(), program.point()];
  }

  value(x: Point): number {
    const ending = this.walker.ending(x);
    return Number.isNaN(ending) ? this.surfaces[stageOf(this.program, x)].at(x) : ending;
  }

  /** The policy is never told the truth: it draws its own unknowns, unless it supposes some. */
  private drawUnknowns(): void {
    if (!this.data.supposes) drawUnknowns(this.program, this.x, this.scenarios.draw);
  }

  private readonly again = (): boolean => {
    const { walker, after } = this;
    walker.read(this.x, after);
    const earned = walker.reward - this.data.gain * walker.divisor;
    if (!this.scenarios.add(earned + walker.discount * this.value(after))) return false;
    this.drawUnknowns();
    return true;
  };

  /** Gives the Q-value of the decision that `x` holds. */
  readonly qValue = (x: Point): number => {
    this.x = x;
    this.scenarios.begin();
    this.drawUnknowns();
    this.walker.stepper.evaluate(x, this.scenarios.draw, this.again);
    return this.scenarios.mean;
  };
}
