// Draws the sample of a finite problem from its states, by where a policy leads.
//
// What rules lose from the start is the sum, over the states, of how often they visit each times the
// loss of their decision there (Kakade & Langford, 2002). Of many states, each is drawn with a known
// chance, and its visits are divided by that (Horvitz & Thompson, 1952).
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { Streams } from "../../runtime/context/random.js";
import { outcomesOf } from "../../runtime/cost/engines.js";
import { RATES } from "../../runtime/cost/rates.js";
import { guessedRowLengthIn } from "../../runtime/engines/size.js";
import type { Option } from "../../runtime/solving/tabular.js";
import { choicesAt, MOST_DECISIONS } from "./choices.js";
import { featuresIn, type RuleSubject } from "./features.js";
import type { Follower } from "./follower.js";
import type { Lists } from "./list.js";
import type { Problem } from "./problem.js";
import { type Offer, type Row, Sample } from "./sample.js";
import { Visits } from "./visits.js";

/** How many states to draw, and how many outcomes their decisions may have in all. */
const ROWS = { least: 1000, most: 4000, outcomes: 1.5e8 };
/** The share that is drawn without regard to visits. */
const EVENLY = 0.25;
const MOST_STARTS = 200;
/** A decision that lowers the long run does so for about as many steps as visits are counted for. */
const LONG_RUN = 400;

/** By where the rules lead, or else the optimal policy. */
async function drawRows(
  problem: Problem,
  visiting: Visits,
  lists?: Lists,
  most = ROWS.most,
): Promise<Row[]> {
  const { solution, program } = problem;
  const { space } = solution;
  const times = program.criterion === "horizon" ? program.horizon : 1;
  const count = space.size * times;
  const { discount } = program;
  const length = discount < 1 ? (1 - discount ** times) / (1 - discount) : times;
  const outcomes = guessedRowLengthIn(space) * Math.min(program.decisionCount, MOST_DECISIONS);
  const wanted = Math.max(ROWS.least, Math.min(most, ROWS.outcomes / outcomes));
  const uniform = new Streams(1).stream(0);
  const rows: Row[] = [];
  await visiting.under(lists, (time, visits) => {
    const isStop = new Uint8Array(visits.length);
    for (const state of visiting.follower.engine.stops.states) isStop[state] = 1;
    let total = 0;
    for (let state = 0; state < visits.length; state++) if (!isStop[state]) total += visits[state];
    const scale = total && ((1 - EVENLY) * discount ** time) / length / total;
    for (let state = 0; state < visits.length; state++) {
      const weight = visits[state];
      const chance =
        count <= 1.5 * wanted ? 1 : Math.min(1, wanted * (scale * weight + EVENLY / count));
      if (!isStop[state] && uniform() < chance)
        rows.push({
          ...problem.situationAt(state, time),
          weight: weight / chance,
          drawn: { state, chance },
        });
    }
  });
  return rows;
}

function startsBetween(problem: Problem): Row[] {
  const { starts, solution, program } = problem;
  return starts
    .filter(
      (start) =>
        solution.space.indexAt(problem.pointOf(start)) < 0 &&
        program.writtenAt(start.weights).stopAt(start.x) < 0,
    )
    .slice(0, MOST_STARTS)
    .map(({ x, weights, probability }) => ({ x, weights, weight: probability }));
}

/** By decision. The first option is the best. */
function lossesAmong({ solution, program }: Problem, options: Option[]): Map<number, number> {
  const [best] = options;
  // Where even the best total is infinite, no decision loses anything.
  if (!Number.isFinite(best?.q)) return new Map();
  const { below, above } = solution.data;
  // Without a discount a tie may put the reward off for ever, so the solver's own pick is favoured.
  const least = program.criterion === "total" ? 1e-6 * Math.abs(best.q) : 0;
  return new Map(
    options.map(({ decision, q, gain }, k) => {
      const loss =
        Math.max(0, best.q - q) + LONG_RUN * Math.max(0, best.gain - gain - below - above);
      return [decision, k === 0 ? 0 : Math.max(least, loss)];
    }),
  );
}

export class Drawing {
  readonly sample: Sample;

  private constructor(
    private readonly problem: Problem,
    private readonly visits: Visits,
    private readonly offers: Offer[],
    private readonly monitor: ProgressMonitor,
  ) {
    this.sample = new Sample(problem, offers);
  }

  static async of(
    compiled: RuleSubject,
    problem: Problem,
    follower: Follower,
    monitor: ProgressMonitor,
  ): Promise<Drawing> {
    const { program, solution } = problem;
    const visits = new Visits(follower, monitor);
    const rows = [...(await drawRows(problem, visits)), ...startsBetween(problem)];
    const offers = program.stages.map((_, stage): Offer => {
      const point = program.point();
      if (program.definition.stages) point[0] = stage;
      const features = featuresIn(compiled, program, stage);
      const examples = rows
        .filter(({ x }) => problem.stageOf(x) === stage)
        .map((row) => ({ ...row, best: solution.decide(problem.pointOf(row)) }));
      return { features, choices: choicesAt(program, point, features, examples) };
    });
    const drawing = new Drawing(problem, visits, offers, monitor);
    await drawing.add(rows);
    return drawing;
  }

  /** The best decision, and then the allowed ones that some choice takes. None if there is no choosing. */
  private decisionsAt(row: Row): number[] {
    const { problem } = this;
    const { choices } = this.offers[problem.stageOf(row.x)];
    if (choices.length === 1) return [];
    const taken = choices.map((choice) => choice.decide(row.x, row.weights));
    const best = problem.solution.decide(problem.pointOf(row));
    return [...new Set([best, ...taken.filter((decision) => problem.allows(row, decision))])];
  }

  /** By row, from the engine's sweeps, if those are quicker than summing over each row's next states. */
  private async swept(rows: Row[]): Promise<Map<Row, Option[]>> {
    const { problem } = this;
    const { follower } = this.visits;
    const { program, space } = problem.solution;
    const summing =
      RATES.outcome * outcomesOf(program) + RATES.sweptEntry * guessedRowLengthIn(space);
    const found = new Map<Row, Option[]>();
    if (rows.length * summing <= follower.sweepWork) return found;
    for (const [time, own] of byTime(problem, rows)) {
      const states = own.map(({ drawn }) => drawn!.state);
      const decisions = own.map((row) => this.decisionsAt(row));
      for (const [k, qValues] of (await follower.qValues(time, states, decisions)).entries())
        found.set(
          own[k],
          qValues.map((q, place) => ({ decision: decisions[k][place], q, gain: 0 })),
        );
    }
    return found;
  }

  private summed(row: Row): Option[] {
    const decisions = this.decisionsAt(row);
    const { problem } = this;
    return decisions.length > 0 ? problem.solution.options(problem.pointOf(row), decisions) : [];
  }

  /** Gives what some rules lose in these rows, if there are any rules. */
  private async add(rows: Row[], lists?: Lists): Promise<number> {
    const { problem, sample, monitor } = this;
    const swept = await this.swept(rows);
    let lost = 0;
    for (const [k, row] of rows.entries()) {
      await monitor.proceed("Weighing decisions", k / rows.length);
      const losses = lossesAmong(problem, swept.get(row) ?? this.summed(row));
      sample.add(row, (decision) => losses.get(decision) ?? 0);
      const decision = lists ? problem.decide(lists, row) : 0;
      if (lists) lost += decision < 0 ? Infinity : row.weight * (losses.get(decision) ?? 0);
    }
    return lost;
  }

  /** Whether it is quick to see where rules lead, and they may end up far from where the best policy does. */
  get canRehearse(): boolean {
    return !!this.visits.walks && this.visits.isFarSighted;
  }

  /** Gives half the weight to new rows, where these rules lead. It estimates their loss from those. */
  async rehearse(lists: Lists, mostRows?: number): Promise<number> {
    const rows = await drawRows(this.problem, this.visits, lists, mostRows);
    for (const row of [...this.sample.rows, ...rows]) row.weight /= 2;
    return 2 * (await this.add(rows, lists));
  }

  /**
   * Moves the weights half way to where these rules lead; all the way could swing back and forth. Rules
   * that go `astray` seldom meet the rows that there are, and neither do walks, so those get new ones.
   */
  async follow(lists: Lists, astray: boolean): Promise<void> {
    const isPartial = this.sample.rows.some(({ drawn }) => drawn && drawn.chance < 1);
    if ((astray && isPartial) || this.visits.walks)
      return void (await this.rehearse(lists, ROWS.least));
    const rows = byTime(this.problem, this.sample.rows);
    await this.visits.under(lists, (time, visits) => {
      for (const row of rows.get(time) ?? [])
        row.weight = (row.weight + visits[row.drawn!.state] / row.drawn!.chance) / 2;
    });
  }
}

/** Of those that are states. */
function byTime({ program }: Problem, rows: Row[]): Map<number, Row[]> {
  const found = new Map<number, Row[]>();
  for (const row of rows.filter(({ drawn }) => drawn)) {
    const time = row.x[program.timeSlot];
    if (!found.has(time)) found.set(time, []);
    found.get(time)!.push(row);
  }
  return found;
}
