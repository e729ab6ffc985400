// Fits one stage's decision list to a table of costs, one for each row and choice, so that their sum
// is least. With the other rules held, a rule is the box of rows over which its choice gains most.
// Each side of the box in turn moves to its best place, found from running sums over a feature's
// ranks, until none moves. Conditions and digits have a small price, which keeps rules short and
// thresholds round. Decision lists are from Rivest (1987), and boxes from Friedman & Fisher (1999).
import type { Column } from "./cuts.js";
import { type Choice, type Condition, conditionsIn, holds, type List, type Rule } from "./list.js";

const MOST_CONDITIONS = 4;
/** As a share of a condition's price. */
const DIGIT = 0.3;
const TRIED = { choices: 3, seeds: 2, passes: 3 };

interface Scored {
  rule: Rule;
  /** What it saves, less its price. */
  score: number;
}

export class Fitter {
  private readonly rows: number[];

  /** `costs` are by row. Where a choice is not allowed they are `forbidden`, more than all others together. */
  constructor(
    private readonly columns: Column[],
    private readonly costs: Map<Choice, Float64Array>,
    private readonly forbidden: number,
    /** Of a condition. */
    private readonly price: number,
  ) {
    this.rows = Array.from([...costs.values()][0].keys());
  }

  private within(rows: number[], conditions: Condition[]): number[] {
    return conditions.reduce((left, condition) => {
      const { values } = this.columns.find(({ feature }) => feature === condition.feature)!;
      return left.filter((row) => holds(condition, values[row]) === 1);
    }, rows);
  }

  /** By row. */
  private costsUnder({ rules, otherwise }: List): Float64Array {
    const costs = this.costs.get(otherwise)!.slice();
    for (const { conditions, choice } of rules.toReversed()) {
      const own = this.costs.get(choice)!;
      for (const row of this.within(this.rows, conditions)) costs[row] = own[row];
    }
    return costs;
  }

  private passing(rules: Rule[]): number[] {
    const taken = new Set(rules.flatMap(({ conditions }) => this.within(this.rows, conditions)));
    return this.rows.filter((row) => !taken.has(row));
  }

  /** With the price of its conditions. */
  costOf(list: List): number {
    return this.costsUnder(list).reduce((a, b) => a + b, this.price * conditionsIn([list]).length);
  }

  /** Over the rows where it is allowed. */
  lossOf(list: List): number {
    return this.costsUnder(list).reduce(
      (sum, cost) => (cost < this.forbidden ? sum + cost : sum),
      0,
    );
  }

  isAllowed(list: List): boolean {
    return !this.costsUnder(list).includes(this.forbidden);
  }

  bestChoice(rows = this.rows): Choice {
    let [best, least] = [[...this.costs.keys()][0], Infinity];
    for (const [choice, costs] of this.costs) {
      let sum = 0;
      for (const row of rows) sum += costs[row];
      if (sum < least * (1 - 1e-9)) [best, least] = [choice, sum];
    }
    return best;
  }

  /** The condition that keeps most gain among `rows`, and keeps the `seed`; perhaps none. */
  private bestSide(
    rows: number[],
    gains: Float64Array,
    seed?: number,
  ): { side?: Condition; score: number } {
    const total = rows.reduce((sum, row) => sum + gains[row], 0);
    let best: { side?: Condition; score: number } = { score: total };
    for (const { feature, ranks, cuts } of this.columns) {
      const sums = new Float64Array(cuts.length + 1);
      for (const row of rows) sums[ranks[row]] += gains[row];
      for (let k = 0, below = 0; k < cuts.length; k++) {
        below += sums[k];
        const isAbove = seed === undefined ? total - below > below : ranks[seed] > k;
        const score = (isAbove ? total - below : below) - this.price * (1 + DIGIT * cuts[k].digits);
        if (score <= best.score + 1e-3 * this.price) continue;
        const { threshold, isStrict } = cuts[k];
        best = { side: { feature, threshold, isStrict, isAbove }, score };
      }
    }
    return best;
  }

  /** Improves a rule that `rows` reach, where `later` is what they cost if they pass it. */
  private improved(
    { conditions, choice }: Rule,
    rows: number[],
    later: Float64Array,
    seed?: number,
  ): Scored {
    let score = -Infinity;
    for (let pass = 0; pass < TRIED.passes; pass++, seed = undefined) {
      const own = this.costs.get(choice)!;
      const gains = later.map((cost, row) => cost - own[row]);
      const live = rows.filter((row) => gains[row] !== 0);
      const before = score;
      // A side that was moved goes to the end, so the first is always the next to move.
      for (let left = conditions.length; left > 0 || conditions.length < MOST_CONDITIONS; left--) {
        const others = conditions.slice(left > 0 ? 1 : 0);
        const found = this.bestSide(this.within(live, others), gains, seed);
        conditions = found.side ? [...others, found.side] : others;
        score = found.score - this.price * (1 + DIGIT) * others.length;
        if (left <= 0 && !found.side) break;
      }
      const better = this.bestChoice(this.within(rows, conditions));
      if (better === choice && score <= before + this.price / 10) break;
      choice = better;
    }
    const place = ({ feature }: Condition): number =>
      this.columns.findIndex((column) => column.feature === feature);
    return {
      rule: { conditions: conditions.toSorted((a, b) => place(a) - place(b)), choice },
      score,
    };
  }

  /**
   * The best rule to put at `place`. No one condition may gain anything, so a new box is first drawn
   * in around a row that gains much.
   */
  private bestAt(list: List, place: number, known?: Rule, triesFresh = true): Scored | undefined {
    const rows = this.passing(list.rules.slice(0, place));
    const later = this.costsUnder({ ...list, rules: list.rules.slice(place) });
    const hopes = [...(triesFresh ? this.costs : [])].map(([choice, own]) => {
      let hope = 0;
      for (const row of rows) if (later[row] > own[row]) hope += later[row] - own[row];
      return { choice, own, hope };
    });
    const fresh = hopes
      .filter(({ hope }) => hope > this.price)
      .sort((a, b) => b.hope - a.hope)
      .slice(0, TRIED.choices)
      .flatMap(({ choice, own, hope }) =>
        Array.from({ length: TRIED.seeds }, (_, k) => {
          let left = (hope * (k + 0.5)) / TRIED.seeds;
          const seed = rows.find((row) => (left -= Math.max(0, later[row] - own[row])) <= 0);
          return this.improved({ conditions: [], choice }, rows, later, seed);
        }),
      );
    return [...(known ? [this.improved(known, rows, later)] : []), ...fresh]
      .filter(({ score }) => score > 0)
      .reduce<Scored | undefined>(
        (a, b) => (a && a.score >= b.score - this.price / 100 ? a : b),
        undefined,
      );
  }

  /** Fits the rule at `place` again given the others, and drops it if it no longer pays. */
  private refittedAt(list: List, place: number, triesFresh = true): List {
    const rest = { ...list, rules: list.rules.toSpliced(place, 1) };
    return inserted(rest, place, this.bestAt(rest, place, list.rules[place], triesFresh)?.rule);
  }

  /** In another order, two rules may need fewer conditions. */
  private reordered(list: List): List {
    for (let place = 0; place + 1 < list.rules.length; place++) {
      const rules = list.rules.toSpliced(place, 2, list.rules[place + 1], list.rules[place]);
      const swapped = [place, place + 1].reduce(
        (own, at) => (at < own.rules.length ? this.refittedAt(own, at, false) : own),
        { ...list, rules },
      );
      if (this.costOf(swapped) < this.costOf(list) - this.price / 2) list = swapped;
    }
    return list;
  }

  refitted(list: List): List {
    for (let pass = 0; pass < TRIED.passes; pass++) {
      const before = this.costOf(list);
      for (let place = list.rules.length - 1; place >= 0; place--)
        list = this.refittedAt(list, place);
      list = this.reordered({ ...list, otherwise: this.bestChoice(this.passing(list.rules)) });
      if (this.costOf(list) > before - this.price / 10) break;
    }
    return list;
  }

  /** With one more rule, if one pays. */
  grown(list: List): List {
    const found = Array.from({ length: list.rules.length + 1 }, (_, place) =>
      this.bestAt(list, place),
    );
    const scores = found.map((scored) => scored?.score ?? 0);
    const place = scores.lastIndexOf(Math.max(...scores));
    return this.refitted(inserted(list, place, found[place]?.rule));
  }
}

/** A rule without conditions ends the list. */
function inserted(list: List, place: number, rule?: Rule): List {
  if (!rule) return list;
  return rule.conditions.length > 0
    ? { ...list, rules: list.rules.toSpliced(place, 0, rule) }
    : { rules: list.rules.slice(0, place), otherwise: rule.choice };
}
