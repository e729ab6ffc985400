// The mean of a function of several draws, by the same outcomes each time it is asked for, so that
// decisions are compared on equal luck and a policy depends on nothing but the state.
//
// Where the joint outcomes are few, all are listed with their probabilities. Otherwise there are n
// scenarios, a Latin hypercube (McKay, Beckman & Conover, 1979) in mirrored pairs: each draw takes
// the middle of each of n equally likely slices once. Slices are too coarse for a rare outcome, so
// each of those is tried on its own in the first scenario, and the change it makes there is added
// with the probability that the slices miss.
import { Continuous } from "../../../base/math/continuous.js";
import { Discrete } from "../../../base/math/discrete.js";
import type { Distribution } from "../../../base/math/distribution.js";
import { JointOutcomes } from "../../../base/math/joint-outcomes.js";
import type { Draw } from "../../mdp/definition.js";
import { Streams, type Uniform } from "../../context/random.js";
import { anyOf } from "./walker.js";

/** Rare outcomes are looked for in distributions with no more values than this. */
const FEW_VALUES = 6;

export function outcomeCount(distribution: Distribution): number {
  return distribution instanceof Continuous ? Infinity : distribution.outcomes().values.length;
}

/** What is kept of the draw that comes at one place in the order. */
class Place {
  distribution?: Distribution;
  readonly uniforms: number[] = [];
  /** By scenario; NaN until it is needed. */
  readonly samples: Float64Array;

  constructor(scenarios: number, uniform: Uniform) {
    this.samples = new Float64Array(scenarios);
    const slices = Array.from({ length: scenarios / 2 }, (_, k) => (k + 0.5) / scenarios);
    while (slices.length > 0) {
      const [slice] = slices.splice(anyOf(slices.length, uniform), 1);
      this.uniforms.push(...(uniform() < 0.5 ? [slice, 1 - slice] : [1 - slice, slice]));
    }
  }
}

export interface Sampling {
  /** An even number. */
  scenarios: number;
  /** The most joint outcomes that are listed instead. */
  listed: number;
  /** The most rare outcomes that are tried besides. */
  rare: number;
}

export class Scenarios {
  // Numbers start as NaN, since a whole number would make V8 change their storage later.
  mean = NaN;
  private readonly joint = new JointOutcomes();
  private readonly places: Place[] = [];
  private readonly uniform = new Streams(0).stream(0);
  private readonly rare: { place: number; value: number; weight: number }[] = [];
  private isListing = false;
  private place = 0;
  /** Past the last scenario, it counts the rare outcomes. */
  private scenario = 0;
  /** In listing, the product of the numbers of outcomes of this run's draws. */
  private combinations = NaN;
  /** The function's value in the first scenario. */
  private first = NaN;

  constructor(private readonly sampling: Sampling) {}

  begin(isListing = this.sampling.listed > 0): void {
    this.isListing = isListing;
    if (isListing) this.joint.restart();
    this.mean = this.place = this.scenario = this.rare.length = 0;
    this.combinations = 1;
  }

  readonly draw: Draw = (distribution) => {
    if (this.isListing) return this.listed(distribution);
    const { scenarios } = this.sampling;
    const at = this.place++;
    const place = (this.places[at] ??= new Place(scenarios, this.uniform));
    let { scenario } = this;
    if (scenario >= scenarios) {
      const forced = this.rare[scenario - scenarios];
      if (forced.place === at) return forced.value;
      scenario = 0;
    } else if (scenario === 0 && distribution instanceof Discrete) this.noteRare(at, distribution);
    const { samples, uniforms } = place;
    if (place.distribution !== distribution) {
      place.distribution = distribution;
      for (let k = 0; k < scenarios; k++) samples[k] = NaN;
    }
    if (Number.isNaN(samples[scenario]))
      samples[scenario] = distribution.sample(uniforms[scenario]);
    return samples[scenario];
  };

  private listed(distribution: Distribution): number {
    this.combinations *= outcomeCount(distribution);
    // With too many to list, the run only has to end, and will be made again by scenarios.
    return this.combinations > this.sampling.listed
      ? distribution.sample(0.5)
      : this.joint.draw(distribution);
  }

  private noteRare(place: number, { values, probabilities }: Discrete): void {
    const { scenarios, rare } = this.sampling;
    for (let k = 0, below = 0; k < values.length && values.length <= FEW_VALUES; k++) {
      const share = probabilities[k] * scenarios;
      const taken = Math.round(below + share) - Math.round(below);
      below += share;
      if (share < 2 && this.rare.length < rare)
        this.rare.push({ place, value: values[k], weight: (share - taken) / scenarios });
    }
  }

  /** Takes the function's value under the draws just made, and says whether to draw again. */
  add(value: number): boolean {
    const { joint, sampling } = this;
    this.place = 0;
    if (!this.isListing) {
      const extra = this.scenario - sampling.scenarios;
      if (this.scenario === 0) this.first = value;
      this.mean +=
        extra < 0 ? value / sampling.scenarios : this.rare[extra].weight * (value - this.first);
      return ++this.scenario < sampling.scenarios + this.rare.length;
    }
    if (this.combinations > sampling.listed) {
      this.begin(false);
      return true;
    }
    this.mean += joint.probability * value;
    this.combinations = 1;
    return joint.advance();
  }
}
