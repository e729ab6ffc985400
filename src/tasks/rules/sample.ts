// The situations that rules are fitted to, with what each choice loses there.
//
// What rules lose from the start is the sum, over the states, of how often they visit each times the
// loss of their decision there (Kakade & Langford, 2002). Of many states, each is drawn with a known
// chance, and its visits are divided by that (Horvitz & Thompson, 1952).
import { STOPPED } from "../../runtime/engines/backup.js";
import { guessSparse } from "../../runtime/engines/size.js";
import { Streams } from "../../runtime/context/random.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { choicesAt, MOST_DECISIONS } from "./choices.js";
import { type Column, columnsOf } from "./cuts.js";
import { featuresIn, type RuleSubject } from "./features.js";
import { Fitter } from "./fit.js";
import type { Follower, Judge } from "./follower.js";
import type { Choice, Feature, Lists } from "./list.js";
import type { Problem, Setting } from "./problem.js";
import type { Situation } from "../../runtime/mdp/situation.js";

/** How many states to draw, and how many outcomes their decisions may have in all. */
const ROWS = { least: 1000, most: 4000, outcomes: 1.5e8 };
/** The share that is drawn without regard to visits. */
const EVENLY = 0.25;
const MOST_STARTS = 200;
/** A decision that lowers the long run does so for about as many steps as visits are counted for. */
const LONG_RUN = 400;

export interface Row extends Situation {
  /** How much it counts; 0 for one that only shows what is allowed. */
  weight: number;
  /** Of the losses here. */
  greatest?: number;
  /** For a state of the problem: which, and its chance of having been drawn. */
  drawn?: { state: number; chance: number };
}

/** What one stage's rules may ask about, and prescribe. */
interface Offer {
  features: Feature[];
  choices: Choice[];
}

interface Table extends Offer {
  rows: Row[];
  /** By feature or choice, then by row. A choice that is not allowed has an infinite loss. */
  values: number[][];
  losses: number[][];
  columns?: Column[];
}

async function drawRows(problem: Problem, follower: Follower): Promise<Row[]> {
  const { solution, program } = problem;
  const { space } = solution;
  const times = program.criterion === "horizon" ? program.horizon : 1;
  const count = space.size * times;
  const { discount } = program;
  const length = discount < 1 ? (1 - discount ** times) / (1 - discount) : times;
  const { entries, pairs } = guessSparse(space);
  const outcomes = (entries / pairs) * Math.min(program.decisionCount, MOST_DECISIONS);
  const wanted = Math.max(ROWS.least, Math.min(ROWS.most, ROWS.outcomes / outcomes));
  const uniform = new Streams(1).stream(0);
  const rows: Row[] = [];
  await follower.visits(undefined, (time, visits) => {
    const codes = solution.frameAt(time)!.codes!;
    const total = visits.reduce(
      (sum, own, state) => (codes[state] === STOPPED ? sum : sum + own),
      0,
    );
    const scale = total && ((1 - EVENLY) * discount ** time) / length / total;
    visits.forEach((weight, state) => {
      const chance =
        count <= 1.5 * wanted ? 1 : Math.min(1, wanted * (scale * weight + EVENLY / count));
      if (codes[state] !== STOPPED && uniform() < chance)
        rows.push({
          ...problem.situationAt(state, time),
          weight: weight / chance,
          drawn: { state, chance },
        });
    });
  });
  const between = problem.starts.filter(
    (start) =>
      space.indexAt(problem.pointOf(start)) < 0 &&
      program.writtenAt(start.weights).stopAt(start.x) < 0,
  );
  return [
    ...rows,
    ...between
      .slice(0, MOST_STARTS)
      .map(({ x, weights, probability }) => ({ x, weights, weight: probability })),
  ];
}

/** By decision, for those that some choice takes. */
function lossesAt(problem: Problem, choices: Choice[], row: Row): Map<number, number> {
  const { solution, program } = problem;
  if (choices.length === 1) return new Map();
  const x = problem.pointOf(row);

  const best = solution.decide(x);
  const wanted = new Set([best, ...choices.map((choice) => choice.decide(row.x, row.weights))]);
  const options = solution.options(
    x,
    [...wanted].filter((decision) => decision >= 0),
  );
  const chosen = options.find(({ decision }) => decision === best)!;
  // Where even the best total is infinite, no decision loses anything.
  if (!Number.isFinite(chosen.q)) return new Map();
  const { below, above } = solution.data;
  // Without a discount a tie may put the reward off for ever, so the solver's own pick is favoured.
  const least = program.criterion === "total" ? 1e-6 * Math.abs(chosen.q) : 0;
  return new Map(
    options.map(({ decision, q, gain }) => {
      const loss =
        Math.max(0, chosen.q - q) + LONG_RUN * Math.max(0, chosen.gain - gain - below - above);
      return [decision, decision === best ? 0 : Math.max(least, loss)];
    }),
  );
}

export async function sampleOf(
  compiled: RuleSubject,
  problem: Problem,
  follower: Follower,
  monitor: ProgressMonitor,
): Promise<Sample> {
  const { program, solution } = problem;
  const rows = await drawRows(problem, follower);
  const offers = program.stages.map((_, stage): Offer => {
    const point = program.point();
    if (program.definition.stages) point[0] = stage;
    const features = featuresIn(compiled, program, stage);
    const examples = rows
      .filter(({ x }) => problem.stageOf(x) === stage)
      .map((row) => ({ ...row, best: solution.decide(problem.pointOf(row)) }));
    return { features, choices: choicesAt(program, point, features, examples) };
  });
  const sample = new Sample(problem, offers);
  for (const [k, row] of rows.entries()) {
    await monitor.proceed("Weighing decisions", k / rows.length);
    const losses = lossesAt(problem, offers[problem.stageOf(row.x)].choices, row);
    sample.add(row, (decision) => losses.get(decision) ?? 0);
  }
  return sample;
}

export class Sample {
  private readonly tables: Table[];

  /** `offers` are by stage. */
  constructor(
    private readonly problem: Setting,
    offers: Offer[],
  ) {
    this.tables = offers.map(({ features, choices }) => ({
      features,
      choices,
      rows: [],
      values: features.map(() => []),
      losses: choices.map(() => []),
    }));
  }

  get situations(): Situation[] {
    return this.tables.flatMap(({ rows }) => rows);
  }

  /** `lossOf` is asked about each allowed choice, with the row's point set to its decision. */
  add(row: Row, lossOf: (decision: number) => number = () => 0): void {
    const { problem } = this;
    const table = this.tables[problem.stageOf(row.x)];
    let greatest = 0;
    table.features.forEach(({ read }, k) => table.values[k].push(read(row.x, row.weights)));
    table.choices.forEach((choice, k) => {
      const decision = choice.decide(row.x, row.weights);
      const loss = problem.allows(row, decision) ? lossOf(decision) : Infinity;
      table.losses[k].push(loss);
      if (loss < Infinity) greatest = Math.max(greatest, loss);
    });
    table.rows.push({ ...row, greatest });
    table.columns = undefined;
  }

  /** From now on, rules must give an allowed decision in these too. */
  require(situations: Situation[]): void {
    for (const { x, weights } of situations) this.add({ x, weights, weight: 0 });
  }

  /** Moves the weights half way to where these rules lead; all the way could swing back and forth. */
  async follow(follower: Judge, lists: Lists): Promise<void> {
    const { timeSlot } = this.problem.program;
    const byTime: Row[][] = [];
    for (const row of this.tables.flatMap(({ rows }) => rows))
      (byTime[row.x[timeSlot]] ??= []).push(row);
    await follower.visits?.(lists, (time, visits) => {
      for (const row of byTime[time] ?? [])
        if (row.drawn) row.weight = (row.weight + visits[row.drawn.state] / row.drawn.chance) / 2;
    });
  }

  /** One for each stage. */
  fitters(price: number): Fitter[] {
    // More than all allowed choices could cost together.
    let forbidden = 0;
    for (const { rows } of this.tables)
      for (const { weight, greatest = 0 } of rows) forbidden += 2 * weight * greatest;
    forbidden ||= 1;
    return this.tables.map((table) => {
      const { features, values, choices, losses, rows } = table;
      table.columns ??= columnsOf(features, values);
      const costs = choices.map((choice, k): [Choice, Float64Array] => {
        const own = new Float64Array(losses[k]);
        for (let row = 0; row < own.length; row++)
          own[row] = own[row] < Infinity ? own[row] * rows[row].weight : forbidden;
        return [choice, own];
      });
      return new Fitter(
        table.columns,
        new Map(costs),
        forbidden,
        Math.max(price, 1e-11 * forbidden),
      );
    });
  }
}
