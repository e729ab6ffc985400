// What one step of the model as written can lead to: every outcome where they are few, or a sample.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { Continuous } from "../../base/math/continuous.js";
import { Discrete } from "../../base/math/discrete.js";
import { JointOutcomes } from "../../base/math/joint-outcomes.js";
import { withoutRule } from "../../base/math/rules.js";
import { Tally } from "../../base/math/tally.js";
import { quantityCount, readingsOf } from "../../runtime/mdp/quantities.js";
import { type Marginals, marginalsOf } from "../../runtime/beliefs/marginals.js";
import type { Draw, Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { Streams } from "../../runtime/context/random.js";
import { seenState, type Situation } from "../../runtime/mdp/situation.js";
import { Learner } from "../../runtime/simulation/learner.js";
import { drawUnknowns, Stepper } from "../../runtime/mdp/stepper.js";
import { type Summary, summaryOfShares } from "../../runtime/simulation/summary.js";
import { Domain } from "../../base/values/domain.js";

/** In steps, and in estimated nanoseconds. */
const STEPS = { least: 200, most: 10_000, work: 2e8 };
const MOST_LISTED = 6;
/** An outcome that a sample has more rarely than this may well be a point of a continuum. */
const RAREST_SAMPLED = 0.02;

export interface Outcome {
  probability: number;
  /** The visible next state, and the observations. */
  state: Witness;
  seen?: Witness;
  ends?: true;
  beliefs?: Marginals;
}

export interface Outlook {
  /** Present if all this is estimated: from how many simulated steps. */
  samples?: number;
  /** The chance of reaching a `stop when`. */
  ends: number;
  /** The next states, hidden ones too, and the observations; with stages, where they exist. */
  summaries: Record<string, Summary>;
  likeliest: Outcome[];
}

/** Runs `step` with each joint outcome of its draws. Says whether they were discrete, and few enough. */
function enumerate(step: (draw: Draw) => (probability: number) => void, most: number): boolean {
  const joint = new JointOutcomes();
  for (let tried = 0; tried < most; tried++) {
    let combinations = 1;
    const keep = step((distribution) => {
      combinations *=
        withoutRule(distribution) instanceof Continuous
          ? Infinity
          : distribution.outcomes().values.length;
      return joint.draw(distribution);
    });
    if (combinations > most) return false;
    if (joint.probability > 0) keep(joint.probability);
    if (!joint.advance()) return true;
  }
  return false;
}

function summaryOf(weighted: [value: number, probability: number][], domain?: Domain): Summary {
  const own =
    domain && domain.kind !== "number"
      ? domain
      : new Domain({ kind: "number", members: [...new Set(weighted.map(([value]) => value))] });
  const total = weighted.reduce((sum, [, probability]) => sum + probability, 0);
  const shares = new Float64Array(own.size);
  for (const [value, probability] of weighted) shares[own.position(value)] += probability / total;
  return summaryOfShares(own, shares);
}

/** `x` holds the decision. The `rewards` are their means in these same steps. */
export function outlookAt(
  base: Program,
  { x, weights }: Situation,
  mostSteps = STEPS.most,
): { outlook: Outlook; rewards: number[] } {
  const program = base.writtenAt(weights);
  const { beliefs, definition, plan, slots, states, timeSlot } = program;
  const stepper = new Stepper(program);
  const seenCount = quantityCount(program);
  const unseen = new Discrete(Array.from(weights.keys()), Array.from(weights));
  const [from, after] = [x.slice(), x.slice()];
  after[timeSlot] += Number(program.criterion === "horizon");
  let [tally, rewards] = [new Tally(), definition.rewards.map(() => 0)];
  const keep = (probability: number): void => {
    stepper.place(from, after);
    const seen = Array.from({ length: seenCount }, (_, id) =>
      id < states.length ? after[id] : stepper.quantities[id],
    );
    tally.add(probability, seen);
    const discount = program.discount ** stepper.duration(from);
    rewards = rewards.map((sum, k) => sum + probability * stepper.reward(k, discount));
  };
  const step = (draw: Draw): typeof keep => {
    if (plan.beliefs) beliefs.assign(from, draw(unseen));
    else drawUnknowns(program, from, draw);
    stepper.evaluate(from, draw);
    return keep;
  };
  const most = Math.max(
    STEPS.least,
    Math.min(mostSteps, 100 * Math.floor(STEPS.work / plan.stepCost / 100)),
  );
  const samples = enumerate(step, 2 * most) ? undefined : most;
  if (samples) {
    [tally, rewards] = [new Tally(), rewards.fill(0)];
    const uniform = new Streams(1).stream(0);
    for (let k = 0; k < samples; k++)
      step((distribution) => distribution.sample(uniform()))(1 / samples);
  }

  const pointOf = (tuple: number[]): Point => {
    after.set(tuple.slice(0, states.length));
    return after;
  };
  const observed = readingsOf(program).map(({ name, domain }, k) => ({
    name,
    id: states.length + k,
    domain: domain && new Domain(domain),
  }));
  const summaries = [
    ...states.map((id) => ({ name: program.qualifiedName(id), id, domain: slots[id].domain })),
    ...observed,
  ].flatMap(({ name, id, domain }) => {
    const weighted = tally.tuples.flatMap((tuple, k): [number, number][] =>
      (id < states.length ? program.has(tuple, id) : !Number.isNaN(tuple[id]))
        ? [[tuple[id], tally.probabilities[k]]]
        : [],
    );
    return weighted.length > 0 ? [[name, summaryOf(weighted, domain)]] : [];
  });
  const visible = new Tally();
  tally.tuples.forEach((tuple, k) =>
    visible.add(
      tally.probabilities[k],
      tuple.map((value, id) =>
        id < states.length && slots[id].hidden ? slots[id].domain.at(0) : value,
      ),
    ),
  );
  const isEnd = (tuple: number[]): boolean => program.stopAt(pointOf(tuple)) >= 0;
  const ends = visible.tuples.reduce(
    (sum, tuple, k) => sum + (isEnd(tuple) ? visible.probabilities[k] : 0),
    0,
  );
  const learner =
    plan.beliefs &&
    plan.evidence.every((group) => group.quantities.every(({ problem }) => !problem))
      ? new Learner(program, definition.learning.mode)
      : undefined;
  const likeliest = Array.from(visible.tuples.keys())
    .filter((k) => !samples || visible.probabilities[k] >= RAREST_SAMPLED)
    .sort((a, b) => visible.probabilities[b] - visible.probabilities[a])
    .slice(0, MOST_LISTED)
    .map((k): Outcome => {
      const tuple = visible.tuples[k];
      const seen = observed.flatMap(({ name, id, domain }) =>
        Number.isNaN(tuple[id]) ? [] : [[name, domain?.show(tuple[id]) ?? tuple[id]]],
      );
      const updated = learner?.update(weights, x, pointOf(tuple), Float64Array.from(tuple));
      return {
        probability: visible.probabilities[k],
        state: seenState(program, pointOf(tuple)),
        seen: seen.length > 0 ? Object.fromEntries(seen) : undefined,
        ends: isEnd(tuple) || undefined,
        beliefs: updated && marginalsOf(program, updated.weights),
      };
    });

  return {
    outlook: { samples, ends, summaries: Object.fromEntries(summaries), likeliest },
    rewards,
  };
}
