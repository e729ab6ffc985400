// The situations that rules are fitted to, with what each choice loses there.
import type { Situation } from "../../runtime/mdp/situation.js";
import { type Column, columnsOf } from "./cuts.js";
import { Fitter } from "./fit.js";
import type { Choice, Feature } from "./list.js";
import type { Setting } from "./problem.js";

export interface Row extends Situation {
  /** How much it counts; 0 for one that only shows what is allowed. */
  weight: number;
  /** Of the losses here. */
  greatest?: number;
  /** For a state of the problem: which, and its chance of having been drawn. */
  drawn?: { state: number; chance: number };
}

/** What one stage's rules may ask about, and prescribe. */
export interface Offer {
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

  get rows(): Row[] {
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
