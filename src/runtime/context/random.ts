import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

/** Gives numbers in (0, 1). */
export type Uniform = () => number;

/** Streams of random numbers that never overlap, so that a run draws the same on any thread. */
export class Streams {
  private generator;
  private position = 0;

  constructor(private readonly seed: number) {
    this.generator = xoroshiro128plus(seed);
  }

  /** Quickest in increasing order. */
  stream(number: number): Uniform {
    if (number + 1 < this.position)
      [this.generator, this.position] = [xoroshiro128plus(this.seed), 0];
    // A small seed starts in a poorly mixed state, so even the first stream is one jump on.
    for (; this.position <= number; this.position++) this.generator.jump();
    const generator = this.generator.clone();
    return () => uniformFloat64(generator) || Number.EPSILON / 4;
  }
}
