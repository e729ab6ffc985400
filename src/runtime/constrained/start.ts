// The start, from which limits are measured. A start between grid points is no state of the engine's,
// so its first step is taken here, from the model's equations.
import { near } from "../../base/math/scalar.js";
import type { Engine } from "../engines/backup.js";
import { type Beginning, beginningOf } from "../solving/beginning.js";
import type { Point } from "../mdp/definition.js";
import { Dynamics } from "../mdp/dynamics.js";
import {
  channelAt,
  deadEnd,
  forEachDecision,
  meanDivisor,
  stopAt,
  terminalReward,
} from "../mdp/formulas.js";
import { forEachStart, type Starts } from "../mdp/start.js";
import { type Chances, keyOfPoint, likeliest } from "../solving/randomised-policy.js";
import type { DerivedSolution } from "../solvers/derived.js";
import type { Measure } from "./measures.js";

type Values = Pick<DerivedSolution, "values" | "later" | "gains">;

interface Option {
  decision: number;
  gain: number;
  q: number;
}

export class Start {
  /** The part that is on states. An average without a start begins anywhere. */
  readonly mass: Float64Array;
  readonly between: { x: Point; probability: number }[];
  private readonly dynamics: Dynamics;

  /** `starts` replace the model's own. */
  constructor(
    private readonly engine: Engine,
    private readonly measures: Measure[],
    starts?: Starts,
  ) {
    const { space, size } = engine;
    const { program } = space;
    const between = new Map<string, { x: Point; probability: number }>();
    const visit = (x: Point, probability: number): void => {
      const state = space.indexAt(x);
      if (state >= 0) return void (this.mass[state] += probability);
      const key = keyOfPoint(program, x);
      if (!between.has(key)) between.set(key, { x: x.slice(), probability: 0 });
      between.get(key)!.probability += probability;
    };
    this.mass = new Float64Array(size);
    if (starts) starts(visit);
    else if (program.equations.start) forEachStart(program, visit);
    else this.mass.fill(1 / size);
    this.between = [...between.values()];
    this.dynamics = new Dynamics(space);
  }

  private optionsAt(
    x: Point,
    weights: number[],
    discount: number,
    { later, gains = 0 }: Values,
  ): Option[] {
    const { program } = this.engine.space;
    const options: Option[] = [];
    forEachDecision(program, x, (decision) => {
      const reward = this.measures.reduce(
        (sum, { channel }, k) => sum + weights[k] * channelAt(program, x, channel),
        0,
      );
      const gain = typeof gains === "number" ? gains : this.dynamics.expectation(x, gains);
      const forgone = program.criterion === "average" ? gain * meanDivisor(program, x) : 0;
      const q = reward - forgone + discount * this.dynamics.expectation(x, later);
      options.push({ decision, gain, q });
    });
    return options;
  }

  /** The best first decisions between grid points for the weighted measures, and the value of the whole start. */
  best(weights: number[], discount: number, solved: Values): { chances: Chances[]; value: number } {
    const { program } = this.engine.space;
    const { values, gains } = solved;
    let value = 0;
    this.mass.forEach((mass, state) => {
      if (mass > 0) value += mass * (typeof gains === "number" ? gains : (gains ?? values)[state]);
    });
    const chances = this.between.map(({ x, probability }): Chances => {
      if (stopAt(program, x) >= 0) {
        for (const [k, { reward, sign }] of gains === undefined ? this.measures.entries() : [])
          value += probability * weights[k] * sign * terminalReward(program, x, reward);
        return [];
      }
      const options = this.optionsAt(x, weights, discount, solved);
      const gain = options.reduce((most, option) => Math.max(most, option.gain), -Infinity);
      const chosen = options
        .filter((option) => near(option.gain, gain))
        .reduce((best, option) => (option.q > best.q ? option : best));
      value += probability * (gains === undefined ? chosen.q : gain);
      return [[chosen.decision, 1]];
    });
    return { chances, value };
  }

  /** With these first decisions between grid points. Its rewards are by measure, and signed. */
  beginning(chances: Chances[]): Pick<Beginning, "mass" | "later" | "rewards"> {
    const { engine, measures, between, mass } = this;
    const { program } = engine.space;
    if (between.length === 0) return { mass, later: new Map(), rewards: measures.map(() => 0) };
    const byPoint = new Map(between.map(({ x }, k) => [x, chances[k]]));
    const { later, rewards } = beginningOf(
      engine,
      {
        decide: (x) => likeliest(byPoint.get(x)!),
        chances: (x) => byPoint.get(x)!,
        fault: (x) => deadEnd(program, x),
      },
      (visit) => between.forEach(({ x, probability }) => visit(x, probability)),
      program.discount,
    );
    const firstLimit = program.definition.rewards.length - 1;
    return {
      mass,
      later,
      rewards: measures.map(({ reward, sign }, k) => sign * rewards[k ? firstLimit + k : reward]),
    };
  }
}
