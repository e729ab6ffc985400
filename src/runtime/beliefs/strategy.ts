// A solved problem with beliefs, in whichever way it was solved.
import { near } from "../../base/math/scalar.js";
import { dot } from "../../base/math/vector.js";
import type { Program } from "../mdp/program.js";
import type { Answer, Bounded, Solution } from "../solving/solution.js";
import type { Weights } from "./beliefs.js";
import type { Gridded } from "./gridded.js";
import type { PointBased } from "./point-based.js";
import { seenState, type Situation } from "./situation.js";

export interface Strategy {
  /** What the bounds are about: the planning problem, the grid of beliefs, or all beliefs. */
  readonly covers: "fixed weights" | "belief grid" | "all beliefs";
  readonly converged: boolean;
  readonly sweeps: number;
  /** Where the process goes on. */
  decide(situation: Situation): number;
  answer(situation: Situation): Answer;
}

export class FixedWeights implements Strategy {
  readonly covers = "fixed weights";
  readonly converged: boolean;
  readonly sweeps: number;

  constructor(
    readonly solution: Solution,
    /** Those that it was solved for. */
    readonly weights: Weights,
  ) {
    ({ converged: this.converged, sweeps: this.sweeps } = solution.data);
  }

  /** Other weights than its own count in this one step. */
  decide({ x, weights }: Situation): number {
    const { beliefs } = this.solution.program;
    beliefs.weights = weights;
    return beliefs.inPassing(() =>
      this.solution.decide(
        x,
        weights.every((weight, k) => near(weight, this.weights[k])),
      ),
    );
  }

  answer({ x }: Situation): Answer {
    this.solution.program.beliefs.weights = this.weights;
    return this.solution.answer(x.slice());
  }
}

export class OnGrid implements Strategy {
  readonly covers = "belief grid";
  readonly converged: boolean;
  readonly sweeps: number;

  constructor(
    readonly program: Program,
    readonly gridded: Gridded,
    readonly solution: Solution,
  ) {
    ({ converged: this.converged, sweeps: this.sweeps } = solution.data);
  }

  decide(situation: Situation): number {
    return this.program.beliefs.inPassing(() =>
      this.solution.decide(this.gridded.pointOf(situation)),
    );
  }

  answer(situation: Situation): Answer {
    return {
      ...this.solution.answer(this.gridded.pointOf(situation)),
      state: seenState(this.program, situation.x),
    };
  }
}

export class ByVectors implements Strategy {
  readonly covers = "all beliefs";
  readonly converged: boolean;
  readonly sweeps: number;

  /** `bounds` are the solver's own, as maximised, at the situations that it was asked about. */
  constructor(
    readonly solver: PointBased,
    private readonly bounds: Map<Situation, [lower: number, upper: number]>,
  ) {
    ({ converged: this.converged, rounds: this.sweeps } = solver);
  }

  private options({ x, weights }: Situation): {
    decisions: number[];
    worths: number[];
    best: number;
    terminal?: number;
  } {
    const { places } = this.solver;
    const [place, belief] = [places.at(x), places.tracking.project(weights)];
    const worths = this.solver.worths(place, belief);
    const most = Math.max(...worths);
    return {
      decisions: place.moves.map(({ decision }) => decision),
      worths,
      best: worths.findIndex((worth) => near(worth, most)),
      terminal: place.terminal && dot(place.terminal, belief),
    };
  }

  decide(situation: Situation): number {
    const { decisions, best } = this.options(situation);
    return decisions[best];
  }

  answer(situation: Situation): Answer {
    const { program } = this.solver.places;
    const { decisions, worths, best, terminal } = this.options(situation);
    const [low, high] =
      terminal === undefined
        ? (this.bounds.get(situation) ?? [
            worths[best],
            this.solver.upperAt(
              this.solver.places.at(situation.x),
              this.solver.places.tracking.project(situation.weights),
            ),
          ])
        : [terminal, terminal];
    const value = (low + high) / 2;
    const [lower, upper] = [Math.min(low, high), Math.max(low, high)];
    const bounded: Bounded =
      program.sign > 0
        ? { value, lower, upper }
        : { value: 0 - value, lower: 0 - upper, upper: 0 - lower };
    const x = situation.x.slice();
    const choices = decisions.map((decision, k) => {
      program.decide(x, decision);
      return {
        action: program.show(x, program.actions),
        loss: near(worths[k], worths[best]) ? 0 : worths[best] - worths[k],
      };
    });
    return {
      state: seenState(program, situation.x),
      action: choices[best]?.action ?? null,
      ...bounded,
      tied: choices.filter(({ loss }) => loss === 0).length > 1,
      choices,
    };
  }
}
