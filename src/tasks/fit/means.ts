// What was recorded at each time, beside what a fitted model expects for those same rows. The model
// is given each row's recorded state and decision, but not the unit's earlier observations. So where
// units left the records for doing badly, the raw means drift away from the fitted ones.
import { Discrete } from "../../base/math/discrete.js";
import { near } from "../../base/math/scalar.js";
import type { Draw } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { Stepper } from "../../runtime/mdp/stepper.js";
import { Streams } from "../../runtime/context/random.js";
import { type Estimate, estimateOf } from "../../runtime/simulation/summary.js";
import { Domain } from "../../base/values/domain.js";
import { firstWeightsBy, historiesOf } from "../records/history.js";
import type { Records } from "../records/rows.js";

/** The model's means are simulated. Their error is that of the raw ones over the root of the repeats. */
const REPEATS = { least: 100, most: 4000, steps: 4e5 };
const MOST_LABELS = 6;

export interface Means {
  /** A number's name, or as in "status = sick" for the share of one value. */
  name: string;
  isShare: boolean;
  points: { time: number; count: number; raw: Estimate; fitted: number }[];
}

interface Series extends Omit<Means, "points"> {
  /** Its place among a step's next states and observations. */
  id: number;
  score(value: number): number;
  /** By time: what was recorded, and the sum and count of what the model drew. */
  tallies: Map<number, { recorded: number[]; sum: number; draws: number }>;
  /** False as long as the model has drawn exactly what was recorded, as with an age. */
  isRandom: boolean;
}

function seriesOf({ states, slots, definition }: Program): Series[] {
  const quantities = [
    ...states.map((slot) => slots[slot]),
    ...definition.observations.map(({ name, domain }) => ({
      name,
      domain: domain && new Domain(domain),
    })),
  ];
  return quantities.flatMap(({ name, domain }, id): Series[] => {
    const blank = (): Pick<Series, "id" | "tallies" | "isRandom"> => ({
      id,
      tallies: new Map(),
      isRandom: false,
    });
    if (!domain || domain.kind === "number")
      return [{ ...blank(), name, isShare: false, score: (value: number) => value }];
    return Array.from(domain.values.subarray(Number(domain.size === 2), MOST_LABELS), (code) => ({
      ...blank(),
      name: `${name} = ${domain.show(code)}`,
      isShare: true,
      score: (value: number) => Number(value === code),
    }));
  });
}

/** Gives the means of each recorded quantity that is not certain. */
export function meansOf(program: Program, records: Records): Means[] {
  const { states, slots, timeSlot, beliefs } = program;
  // Its warnings have been given once already.
  const histories = historiesOf(program, { ...records, setAside: [], warnings: [] });
  const steps = histories.reduce((sum, { legs }) => sum + legs.length, 0);
  const repeats = Math.min(REPEATS.most, Math.max(REPEATS.least, Math.ceil(REPEATS.steps / steps)));
  const uniform = new Streams(1).stream(0);
  const draw: Draw = (distribution) => distribution.sample(uniform());
  const firstWeights = firstWeightsBy(program, false);
  const series = seriesOf(program);
  const stepper = new Stepper(program);
  const results = stepper.quantities;
  const x = program.point();

  for (const { first, legs } of histories) {
    const weights = firstWeights(first);
    const unseen = new Discrete(Array.from(weights.keys()), Array.from(weights));
    for (let repeat = 0; repeat < repeats; repeat++) {
      beliefs.assign(x, draw(unseen));
      for (const { transition, leaves, reaches } of legs) {
        if (!transition) continue;
        const { from, seen } = transition;
        for (let slot = 0; slot <= timeSlot; slot++)
          if (slot >= states.length || !(slots[slot].hidden || Number.isNaN(from[slot])))
            x[slot] = from[slot];
        stepper.evaluate(x, draw);
        for (const slot of states) results[slot] = x[slot] = slots[slot].domain.held(results[slot]);
        for (const own of series) {
          const { id, score, tallies } = own;
          if (Number.isNaN(seen[id] + results[id])) continue;
          const { time } = (id < states.length ? reaches : leaves)!;
          if (!tallies.has(time)) tallies.set(time, { recorded: [], sum: 0, draws: 0 });
          const tally = tallies.get(time)!;
          if (repeat === 0) tally.recorded.push(score(seen[id]));
          tally.sum += score(results[id]);
          tally.draws++;
          own.isRandom ||= !near(seen[id], results[id]);
        }
      }
    }
  }
  return series
    .filter(({ isRandom }) => isRandom)
    .map(({ name, isShare, tallies }) => ({
      name,
      isShare,
      points: [...tallies]
        .sort(([a], [b]) => a - b)
        .map(([time, { recorded, sum, draws }]) => ({
          time,
          count: recorded.length,
          raw: estimateOf(Float64Array.from(recorded)),
          fitted: sum / draws,
        })),
    }));
}
