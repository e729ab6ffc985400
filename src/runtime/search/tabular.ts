// Q-learning (Watkins, 1989) and SARSA (Rummery & Niranjan, 1994), with an entry for each time, grid
// point and decision. After a step from x by a,
//   Q(x, a) += α × (r - gain × q + discount ^ duration × Q(next x, b) - Q(x, a)),
// where b is the best decision for Q-learning, and for SARSA the one that is taken next. Under
// `average` the gain moves by the mean error of the greedy steps (Wan, Naik & Sutton, 2021).
//
// Three things make it settle. α falls with an entry's visits only as fast as the problem's reach
// allows (Wainwright, 2019). The n-th visit of a state meets the same draws whatever is decided, from
// an evenly spread sequence. And the policy is read from the mean of the entries' later values
// (Polyak & Juditsky, 1992). It stops after a fixed number of steps.
import type { Draw, Point } from "../mdp/definition.js";
import { forEachDecision } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { Streams, type Uniform } from "../context/random.js";
import { StateSpace } from "../mdp/state-space.js";
import { type Finding, type Problem, type Visits, within } from "./problem.js";
import { anyOf, sampling, Walker } from "../policies/found/walker.js";
import { discretisedWorld } from "../simulation/discretised.js";
import { simplified } from "../policies/found/worlds.js";

export const MOST_ENTRIES = 5e6;
/** In nanoseconds: what is spent in any case, and at most. */
const BUDGET = { least: 2.5e9, most: 3e10, step: 150, eachDecision: 4 };
const STEPS = { eachEntry: { least: 300, most: 20_000 }, episode: 40 };
const ROUNDS = 200;
/** The chance of a decision at random, at first and at last. */
const EXPLORING = { first: 0.5, last: 0.05 };
const SHARE_FROM_START = 0.5;
/**
 * Each seed and each state start at their own place in the evenly spread sequence. These primes only
 * keep the places apart, and small enough that their multiples keep their fractions.
 */
const OFFSETS = { seeds: 9973, states: 9967, apart: 1009 };
const [ENOUGH_VISITS, MOST_SHOWN] = [10, 10];

export function timeCount(program: Program): number {
  return program.slots[program.timeSlot].size;
}

/** Square roots of primes, whose multiples spread evenly together (Richtmyer, 1951). */
function* irrationals(): Generator<number, never> {
  const primes: number[] = [];
  for (let n = 2; ; n++) {
    if (primes.some((prime) => n % prime === 0)) continue;
    primes.push(n);
    yield Math.sqrt(n) % 1;
  }
}

class Learner {
  gain = 0;
  /** The Q-values, by time and state, then decision. A decision that is not allowed has the value -Infinity. */
  readonly values: Float64Array;
  readonly visits: Float64Array;
  /** Means of the later values, and how many each is of. */
  readonly means: Float64Array;
  private readonly counted: Float64Array;
  private readonly isOpen: Uint8Array;
  private readonly walker: Walker;
  private readonly width: number;
  private readonly reach: number;
  private readonly strides: number[] = [];
  private readonly source = irrationals();
  /** Which draw of the step comes next, and the step's place in the sequence. */
  private readonly turn = { place: 0, count: NaN };

  constructor(
    private readonly problem: Problem,
    private readonly space: StateSpace,
    private readonly uniform: Uniform,
  ) {
    const { program, survey } = problem;
    const { discount, horizon, criterion, stages } = program;
    this.walker = new Walker(discretisedWorld(simplified(program, survey)));
    this.width = program.decisionCount;
    this.isOpen = new Uint8Array(space.size * timeCount(program));
    [this.values, this.visits, this.means, this.counted] = [0, 0, 0, 0].map(
      () => new Float64Array(this.isOpen.length * this.width),
    );
    const effectiveHorizon = discount < 1 ? 1 / (1 - discount) : criterion === "average" ? 20 : 50;
    this.reach =
      horizon < Infinity
        ? Math.min(horizon, effectiveHorizon, 5)
        : stages.length * effectiveHorizon;
  }

  /** The first entry of a grid point, whose decisions are sorted out when it is first met. */
  rowAt(x: Point, like?: number): number {
    const { program } = this.problem;
    const place = x[program.timeSlot] * this.space.size + this.space.indexAt(x);
    const row = place * this.width;
    if (this.isOpen[place]) return row;
    this.isOpen[place] = 1;
    this.values.fill(-Infinity, row, row + this.width);
    forEachDecision(program, x, (decision) => (this.values[row + decision] = like ?? 0));
    return row;
  }

  /** Gives the greedy entry among those that have been tried, if any has. */
  best(row: number, values = this.values): number {
    let [best, untried] = [-1, -1];
    for (let entry = row; entry < row + this.width; entry++) {
      if (this.values[entry] === -Infinity) continue;
      if (this.visits[entry] === 0) untried = untried < 0 ? entry : untried;
      else if (best < 0 || values[entry] > values[best]) best = entry;
    }
    return best < 0 ? untried : best;
  }

  /** The allowed decision that has been tried least, or one at random. */
  private explored(row: number): number {
    let chosen = -1;
    for (let k = 0, first = anyOf(this.width, this.uniform); k < this.width; k++) {
      const entry = row + ((first + k) % this.width);
      if (
        this.values[entry] > -Infinity &&
        (chosen < 0 || this.visits[entry] < this.visits[chosen])
      )
        chosen = entry;
    }
    return chosen;
  }

  private readonly draw: Draw = (distribution) => {
    const stride = (this.strides[this.turn.place++] ??= this.source.next().value);
    return distribution.sample((this.turn.count * stride) % 1 || 0.5);
  };

  /** The start may lie between grid points. */
  private begin(): Point {
    const { walker, uniform } = this;
    const { program, from } = this.problem;
    const x =
      (uniform() >= SHARE_FROM_START && walker.anywhere(uniform)) ||
      walker.begin(sampling(uniform), from);
    for (const slot of program.states) {
      const { domain, grid } = program.slots[slot];
      if (grid) x[slot] = domain.valueAt(domain.nearest(x[slot] + (uniform() - 0.5) * domain.step));
    }
    return x;
  }

  round(steps: number, exploring: number, isOnPolicy: boolean, averages: boolean): void {
    const { walker, values, visits, means, counted, uniform, turn } = this;
    const { program, seed } = this.problem;
    let [errors, divisors] = [0, 0];
    for (let step = 0; step < steps; step++) {
      let x = this.begin();
      if (!Number.isNaN(walker.ending(x))) continue;
      let after: Point = x.slice();
      let row = this.rowAt(x);
      let [entry, isGreedy] = [this.explored(row), false];
      for (const last = step + STEPS.episode; entry >= 0 && step < last; step++) {
        program.decide(x, entry - row);
        const count = ++visits[entry];
        turn.place = 0;
        turn.count =
          count + (seed % OFFSETS.seeds) + OFFSETS.apart * ((row / this.width) % OFFSETS.states);
        walker.advance(x, this.draw, after);
        let [later, next, best] = [walker.ending(after), -1, -1];
        if (Number.isNaN(later)) {
          row = this.rowAt(after, values[entry]);
          best = this.best(row);
          next = uniform() < exploring ? this.explored(row) : best;
          later = values[isOnPolicy && visits[next] > 0 ? next : best];
        }
        const error =
          walker.reward - this.gain * walker.divisor + walker.discount * later - values[entry];
        values[entry] += (error * this.reach) / (this.reach + count - 1);
        means[entry] += (values[entry] - means[entry]) / (averages ? ++counted[entry] : 1);
        if (isGreedy || isOnPolicy)
          [errors, divisors] = [errors + error, divisors + walker.divisor];
        [x, after, entry, isGreedy] = [after, x, next, next === best];
      }
    }
    if (program.criterion === "average" && divisors > 0) this.gain += errors / divisors / 2;
  }
}

export async function tabular(problem: Problem, isOnPolicy: boolean): Promise<Finding> {
  const { program, survey, seed, effort, monitor } = problem;
  const space = await StateSpace.of(program, monitor);
  const learner = new Learner(problem, space, new Streams(seed).stream(0));
  const entries = learner.values.length;
  const cost =
    BUDGET.step + survey.sums + survey.step + BUDGET.eachDecision * program.decisionCount;
  const wanted = within(
    STEPS.eachEntry.least * entries,
    BUDGET.least / cost,
    STEPS.eachEntry.most * entries,
  );
  const steps = effort * Math.min(wanted, BUDGET.most / cost);
  for (let round = 0; round < ROUNDS; round++) {
    const done = round / ROUNDS;
    const exploring = EXPLORING.first * (EXPLORING.last / EXPLORING.first) ** Math.min(1, 2 * done);
    learner.round(steps / ROUNDS, exploring, isOnPolicy, done >= 0.6);
    if (await monitor.stopped({ task: "Learning", done })) break;
  }

  const walker = new Walker(program);
  const counts = new Float64Array(entries / program.decisionCount).fill(-1);
  const visits: Visits = {
    counts,
    enough: ENOUGH_VISITS,
    seldom: [],
    seldomCount: 0,
    stateCount: 0,
  };
  const shown =
    program.criterion === "horizon" ? [program.timeSlot, ...program.states] : program.states;
  const decisions = Array.from({ length: timeCount(program) }, (_, time) => {
    const x = program.point(time);
    return Array.from({ length: space.size }, (_, state) => {
      space.assign(x, state);
      if (!Number.isNaN(walker.ending(x))) return -1;
      const row = learner.rowAt(x);
      const own = (all: Float64Array): Float64Array =>
        all.subarray(row, row + program.decisionCount);
      const count = own(learner.visits).reduce((a, b) => a + b);
      counts[time * space.size + state] = count;
      visits.stateCount++;
      if (count < ENOUGH_VISITS * own(learner.values).filter(Number.isFinite).length) {
        visits.seldomCount++;
        if (!(count >= visits.seldom[MOST_SHOWN - 1]?.visits))
          visits.seldom = [...visits.seldom, { state: program.show(x, shown), visits: count }]
            .sort((a, b) => a.visits - b.visits)
            .slice(0, MOST_SHOWN);
      }
      return learner.best(row, learner.means) - row;
    });
  });
  return {
    policy: { form: "table", order: space.numbering.order, decisions },
    cost: BUDGET.step,
    visits,
  };
}
