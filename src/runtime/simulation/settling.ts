// Whether runs were long enough to stand for an average or a total that has no last step.
//
// Runs show a drift in their rewards or states, but not an event too rare for any of them to have met.
// So where it is cheap, they are also held against the exact result of the model as discretised.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { figure } from "../../base/values/numbers.js";
import { evaluate, type EvaluatedPolicy, type Observer } from "../evaluation/evaluate.js";
import type { Host } from "../context/host.js";
import type { Program } from "../mdp/program.js";
import { hasFreeUnknowns, hasGrids } from "../solving/solve.js";
import { type Estimate, estimateOf } from "./summary.js";
import type { Trial } from "./trial.js";
import { Interrupted, type ProgressMonitor } from "../context/progress.js";
import { CUT_SHORT, type Design, type Records } from "./records.js";
import { samplesOf } from "./statistics.js";
import { EARLY, LATE, MIDDLE, MOST_WATCHED, SIZE, TAIL, TREND_ROWS, trendWidth } from "./trend.js";

/** An error below this share of a reward's size is less than the usual runs' margin. */
const IMMATERIAL = 1e-3;
const ROUNDING = 1e-9;
/** A grid's error does not move the mean of another state by this share of its range. */
const BEYOND_GRID_ERROR = 0.25;
/** Up to these, exact evaluation takes about as long as the usual runs. */
const EXACT = { states: 20_000, sweepCost: 2e7, memory: 2 ** 27 };

export interface Round {
  design: Design;
  records: Records[];
  runs: number;
}

interface Exact {
  rewards: EvaluatedPolicy["rewards"];
  /** By slot, the mean in the long run. */
  states?: number[];
}

/** In standard errors: what chance alone exceeds in about 1 of 100 sets of so many estimates. */
function noiseLimit(estimates: number, runs: number): number {
  return Math.sqrt(2 * Math.log(estimates / 0.05)) * (1 + 3 / Math.max(1, runs - 1));
}

/** One policy's sums over windows, for the runs that did not end by themselves. */
class Trends {
  readonly going: number[];
  private readonly traced: number;
  private readonly width: number;

  constructor(
    private readonly world: Program,
    private readonly records: Records,
    runs: number,
  ) {
    this.width = trendWidth(world);
    this.traced = Math.min(runs, MOST_WATCHED);
    this.going = Array.from({ length: this.traced }, (_, run) => run).filter(
      (run) => records.endings[run] === CUT_SHORT,
    );
  }

  private at(run: number, row: number, column: number): number {
    return this.records.trends[(run * TREND_ROWS + row) * this.width + column];
  }

  /** Over all runs. */
  sum(row: number, column: number): number {
    let sum = 0;
    for (let run = 0; run < this.traced; run++) sum += this.at(run, row, column);
    return sum / this.traced;
  }

  /** By run, a number with the mean and the spread of the row's pooled ratio. */
  means(row: number, column: number): Float64Array {
    const under = this.width - (column < this.world.definition.rewards.length ? 2 : 1);
    const [amounts, divisors] = [column, under].map((own) =>
      Float64Array.from(this.going, (run) => this.at(run, row, own)),
    );
    const typical = estimateOf(divisors).mean;
    const ratio = estimateOf(amounts).mean / typical;
    return amounts.map((amount, k) => ratio + (amount - ratio * divisors[k]) / typical);
  }

  change(from: number, to: number, column: number): Estimate {
    const before = this.means(from, column);
    return estimateOf(this.means(to, column).map((after, k) => after - before[k]));
  }
}

export class Settling {
  private exact?: Promise<Exact[] | undefined>;
  /** By policy and column, the largest size in any round, so that what dies out is small at last. */
  private readonly sizes: number[][];
  private isAsDiscretised = false;

  /** `run` makes other runs of the same trial. */
  constructor(
    private readonly trial: Trial,
    private readonly run: (design: Design) => Promise<Round>,
    private readonly host: Host,
    private readonly monitor: ProgressMonitor,
  ) {
    this.sizes = trial.policies.map(() => new Array(trendWidth(trial.world)).fill(0));
  }

  /** What shows that the runs were too short, as a clause; undefined if nothing does. */
  async doubtAbout(round: Round): Promise<string | undefined> {
    const { world } = this.trial;
    const isAverage = world.criterion === "average";
    const isGoing = ({ endings }: Records): boolean =>
      endings.subarray(0, round.runs).includes(CUT_SHORT);
    if (!round.records.some(isGoing)) return undefined;
    const all = round.records.map((records) => new Trends(world, records, round.runs));
    all.forEach((trends, policy) => {
      this.sizes[policy] = this.sizes[policy].map((size, column) => {
        const isTotal = !isAverage && column < world.definition.rewards.length;
        const own = isTotal
          ? trends.sum(SIZE, column)
          : estimateOf(trends.means(SIZE, column)).mean;
        return Math.max(size, own || 0);
      });
    });
    const exact = await (this.exact ??= this.exactResults());
    const first = (
      find: (trends: Trends, policy: number) => string | undefined,
    ): string | undefined => this.firstOf((policy) => find(all[policy], policy));
    const remainder = isAverage ? undefined : first((own, policy) => this.remainder(own, policy));
    if (remainder) return remainder;
    const drift = first((trends, policy) => this.drift(trends, policy));
    if (!exact) return drift;
    if (hasGrids(world))
      return drift ?? first((trends, policy) => this.unmet(trends, exact[policy]));

    const gap = this.gap(round, exact);
    if (!gap || this.isAsDiscretised) return gap;
    // A rule such as `nodes 5` may be what sets the two apart, so runs that follow the rules decide.
    const ruled = await this.run({ ...round.design, discretised: true, pathRuns: 0 });
    if (ruled.runs < round.runs) return gap;
    this.isAsDiscretised = ruled.records.every(({ totals }, policy) =>
      totals.every((total, k) => total === round.records[policy].totals[k]),
    );
    return this.gap(ruled, exact) ?? drift;
  }

  private firstOf(find: (policy: number) => string | undefined): string | undefined {
    const { policies } = this.trial;
    for (const [policy, { name }] of policies.entries()) {
      const found = find(policy);
      if (found) return policies.length > 1 ? `under \`${name}\`, ${found}` : found;
    }
    return undefined;
  }

  private remainder(trends: Trends, policy: number): string | undefined {
    const reward = this.trial.world.definition.rewards.find(
      (_, k) => trends.going.length > 0 && trends.sum(TAIL, k) > IMMATERIAL * this.sizes[policy][k],
    );
    return reward && `\`${reward}\` is still being collected`;
  }

  /** A state that moves may reach other rewards later, so it counts too. */
  private drift(trends: Trends, policy: number): string | undefined {
    const { world, policies } = this.trial;
    const { rewards } = world.definition;
    const names = [...rewards, ...world.states.map((slot) => world.qualifiedName(slot))];
    const limit = noiseLimit(names.length * policies.length, trends.going.length);
    const moving = names.find((_, column) => {
      if (column < rewards.length && world.criterion !== "average") return false;
      const size = this.sizes[policy][column];
      const { mean, se } = trends.change(EARLY, LATE, column);
      if (!(Math.abs(mean) > limit * se + ROUNDING * size)) return false;
      // A small change that keeps its pace adds up to a large one.
      const keepsPace = trends.change(MIDDLE, LATE, column).mean / mean > 1 / 3;
      return keepsPace || Math.abs(mean) > IMMATERIAL * size;
    });
    return moving && `the mean of \`${moving}\` is still changing`;
  }

  private gap({ records, runs }: Round, exact: Exact[]): string | undefined {
    const { world } = this.trial;
    const { rewards } = world.definition;
    // A false alarm here could last through every round, so the limit is that for 1 in 1,000.
    const limit = noiseLimit(10 * rewards.length * records.length, runs);
    return this.firstOf((policy) => {
      const name = rewards.find((reward, k) => {
        const { mean, se } = estimateOf(samplesOf(world, records[policy], runs, k).pooled);
        const { lower, upper } = exact[policy].rewards[reward];
        const margin = limit * se + IMMATERIAL * this.sizes[policy][k];
        return mean < lower - margin || mean > upper + margin;
      });
      return (
        name &&
        `\`${name}\` is not yet at the ${figure(exact[policy].rewards[name].mean, 4)} that \`evaluate\` finds`
      );
    });
  }

  /** Grids may have traps that the model has not, so only the states without a grid are compared. */
  private unmet(trends: Trends, { states }: Exact): string | undefined {
    const { world } = this.trial;
    if (!states || world.criterion !== "average" || world.plan.semiMarkov) return undefined;
    const limit = noiseLimit(states.length, trends.going.length);
    const slot = world.states.find((own) => {
      const { grid, domain } = world.slots[own];
      const { mean, se } = estimateOf(trends.means(LATE, world.definition.rewards.length + own));
      const margin = limit * se + BEYOND_GRID_ERROR * (domain.high - domain.low);
      return !grid && domain.size > 1 && Math.abs(mean - states[own]) > margin;
    });
    return slot === undefined
      ? undefined
      : `\`${world.qualifiedName(slot)}\` is not yet where \`evaluate\` finds it in the long run`;
  }

  private async exactResults(): Promise<Exact[] | undefined> {
    const { trial, host, monitor } = this;
    const { world } = trial;
    const isCheap = world.stateCount <= EXACT.states && world.plan.sweepCost <= EXACT.sweepCost;
    if (!isCheap || world.plan.beliefs || hasFreeUnknowns(world)) return undefined;
    const states = new Map<string, number[]>();
    const observer: Observer = {
      begin() {},
      see(policy, step, space, shares) {
        if (step < Infinity) return;
        const [x, means] = [world.point(), world.states.map(() => 0)];
        for (let state = 0; state < space.size; state++) {
          space.assign(x, state);
          for (const slot of world.states)
            if (world.has(x, slot)) means[slot] += shares[state] * x[slot];
        }
        states.set(policy, means);
      },
    };
    try {
      const { policies } = await evaluate(
        trial,
        { ...host, memory: Math.min(host.memory, EXACT.memory) },
        { steps: Number(hasGrids(world)), threads: 1, observer },
        monitor,
      );
      return policies.map(({ name, rewards }) => ({ rewards, states: states.get(name) }));
    } catch (thrown) {
      // What cannot be evaluated may still be simulated, and the runs are then judged by themselves.
      if (thrown instanceof DiagnosticError || thrown instanceof Interrupted) return undefined;
      throw thrown;
    }
  }
}
