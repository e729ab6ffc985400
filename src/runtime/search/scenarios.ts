// The mean of a function of several draws, by the same outcomes each time it is asked for, so that
// decisions are compared on equal luck and a policy depends on nothing but the state.
//
// Where the joint outcomes are few, all are listed with their probabilities. Otherwise there are n
// scenarios, a Latin hypercube (McKay, Beckman & Conover, 1979) in mirrored pairs: each draw takes
// the middle of each of n equally likely slices once. Slices are too coarse for a rare outcome, so
// each of those is tried on its own in the first scenario, and the change it makes there is added
// with the probability that the slices miss.
import { Continuous } from "../../base/math/continuous.js";
import { Discrete } from "../../base/math/discrete.js";
import type { Distribution } from "../../base/math/distribution.js";
import type { Draw } from "../mdp/definition.js";
import { Streams, type Uniform } from "../context/random.js";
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
  /** In listing, the outcome at hand, and how many there are. */
  choice = 0;
  count = 1;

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
  mean = 0.5;
  private readonly places: Place[] = [];
  private readonly uniform = new Streams(0).stream(0);
  private readonly rare: { place: number; value: number; weight: number }[] = [];
  private isListing = false;
  private place = 0;
  /** Past the last scenario, it counts the rare outcomes. */
  private scenario = 0;
  private weight = 0.5;
  private paths = 0.5;
  private first = 0.5;

  constructor(private readonly sampling: Sampling) {}

  begin(isListing = this.sampling.listed > 0): void {
    this.isListing = isListing;
    this.mean = this.place = this.scenario = this.rare.length = 0;
    this.weight = this.paths = 1;
  }

  readonly draw: Draw = (distribution) => {
    const { scenarios } = this.sampling;
    const at = this.place++;
    const place = (this.places[at] ??= new Place(scenarios, this.uniform));
    if (this.isListing) return this.listed(place, distribution);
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
    const known = samples[scenario];
    return known === known ? known : (samples[scenario] = distribution.sample(uniforms[scenario]));
  };

  private listed(place: Place, distribution: Distribution): number {
    this.paths *= place.count = outcomeCount(distribution);
    if (this.paths > this.sampling.listed) return distribution.sample(0.5);
    const { values, probabilities } = distribution.outcomes();
    this.weight *= probabilities[place.choice];
    return values[place.choice];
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
    const { places, sampling } = this;
    const drawn = this.place;
    this.place = 0;
    if (!this.isListing) {
      const extra = this.scenario - sampling.scenarios;
      if (this.scenario === 0) this.first = value;
      this.mean +=
        extra < 0 ? value / sampling.scenarios : this.rare[extra].weight * (value - this.first);
      return ++this.scenario < sampling.scenarios + this.rare.length;
    }
    if (this.paths > sampling.listed) {
      for (const place of places) place.choice = 0;
      this.begin(false);
      return true;
    }
    this.mean += this.weight * value;
    this.weight = this.paths = 1;
    for (let at = drawn - 1; at >= 0; at--) {
      if (++places[at].choice < places[at].count) return true;
      places[at].choice = 0;
    }
    return false;
  }
}
