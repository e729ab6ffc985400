// The prices that tie the parts together. Whatever they are, they cancel wherever every copy of a
// variable agrees and each part names the true regime, so the parts' optima add up to a bound.
import { dot } from "../../base/math/vector.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Plane } from "./box-step.js";
import { type PartSolver, stepsCounted } from "./part-solver.js";
import type { Regime } from "./regimes.js";
import type { Table } from "./tables.js";

/** Past this many, a number's copies have one price for each unit, rather than one for each value. */
const MOST_BY_VALUE = 16;

/** A coupling, with what each part that it reads adds to its carrier and to its split total. */
export interface Tie {
  regimes: Regime[];
  members: Map<Table, { carried?: Float64Array; added?: Float64Array; centre: number }>;
  /** What the carrier and the total hold besides. The total is counted in `unit`s. */
  carried: number;
  added: number;
  unit: number;
}

/** A price, and what is bought at it for each member of a variable. */
interface Trade {
  price: number;
  slot: number;
  amounts: Float64Array;
}

/** For each regime, the positions of its price and of each member's fee. */
interface Terms {
  tie: Tie;
  prices: number[];
  fees: Map<Table, number[]>;
}

export class Market {
  size = 0;
  private readonly terms: Terms[];
  private readonly trades = new Map<Table, Trade[]>();

  constructor(
    private readonly program: Program,
    tables: Table[],
    ties: Tie[],
  ) {
    const fresh = (): number => this.size++;
    this.terms = ties.map((tie) => ({
      tie,
      prices: tie.regimes.map(fresh),
      fees: new Map(
        [...tie.members.keys()].map((table) => [
          table,
          tie.regimes.map((_, k) => (k > 0 ? fresh() : -1)),
        ]),
      ),
    }));
    const copies = tables.flatMap((table) =>
      table.inputs.flatMap((slot) => {
        const owner =
          tables.find(({ states }) => states.includes(slot)) ??
          tables.find(({ inputs }) => inputs.includes(slot))!;
        return owner === table || slot === program.timeSlot ? [] : [{ table, owner, slot }];
      }),
    );
    const byValue =
      copies.reduce((count, { slot }) => count + program.slots[slot].size - 1, 0) <= MOST_BY_VALUE;
    for (const table of tables) this.trades.set(table, []);
    for (const { table, owner, slot } of copies) {
      const { size, domain } = program.slots[slot];
      const members = Float64Array.from({ length: size }, (_, k) => k);
      const kinds =
        byValue || domain.kind === "label"
          ? Array.from(members.subarray(1), (member) => members.map((k) => Number(k === member)))
          : [
              members.map(
                (k) => (domain.valueAt(k) - domain.low) / (domain.high - domain.low || 1),
              ),
            ];
      for (const amounts of kinds) {
        const price = fresh();
        this.trades.get(table)!.push({ price, slot, amounts });
        this.trades.get(owner)!.push({ price, slot, amounts: amounts.map((amount) => -amount) });
      }
    }
  }

  /** Visits what a part buys at one combination of some of its slots. */
  private bought(
    table: Table,
    slots: number[],
    combination: number,
    visit: (price: number, amount: number) => void,
  ): void {
    for (let k = slots.length - 1; k >= 0; k--) {
      const { size } = this.program.slots[slots[k]];
      for (const { price, slot, amounts } of this.trades.get(table)!)
        if (slot === slots[k]) visit(price, amounts[combination % size]);
      combination = Math.floor(combination / size);
    }
  }

  /** Fills in a part's payoff at these prices, and gives the means to find the slopes of a pair's. */
  price(
    table: Table,
    base: Float64Array,
    prices: Float64Array,
    payoff: Float64Array,
  ): (pair: number, share: number, slopes: Float64Array) => void {
    const { size, states, inputs, choices } = table;
    const paid = (slots: number[], combination: number): number => {
      let sum = 0;
      this.bought(table, slots, combination, (price, amount) => (sum += prices[price] * amount));
      return sum;
    };
    const taken = choices.map(({ combinations }) =>
      combinations
        .map((combination) => [combination, paid(inputs, combination)])
        .reduce((a, b) => (b[1] > a[1] ? b : a)),
    );
    for (let state = 0, pair = 0; state < size; state++) {
      const own = paid(states, state);
      for (let choice = 0; choice < taken.length; choice++, pair++)
        payoff[pair] = base[pair] + own + taken[choice][1];
    }
    const joined = this.terms
      .filter(({ fees }) => fees.has(table))
      .map(({ tie, prices: at, fees }) => {
        const { carried, added, centre } = tie.members.get(table)!;
        const slopes = Float64Array.from(tie.regimes, ({ slope }) => slope);
        const [rates, own] = [
          Float64Array.from(at, (k) => prices[k]),
          Float64Array.from(fees.get(table)!, (k) => prices[k] ?? 0),
        ];
        const amountOf = (pair: number): number => (added ? (added[pair] - centre) / tie.unit : 0);
        const named = new Uint8Array(payoff.length);
        for (let pair = 0; pair < payoff.length; pair++) {
          const [load, amount] = [carried ? carried[pair] : 0, amountOf(pair)];
          let best = -Infinity;
          for (let regime = 0; regime < slopes.length; regime++) {
            const worth = slopes[regime] * load + rates[regime] * amount + own[regime];
            if (worth > best) {
              best = worth;
              named[pair] = regime;
            }
          }
          payoff[pair] += best;
        }
        return { named, amountOf, at, fees: fees.get(table)! };
      });
    return (pair, share, slopes) => {
      const add = (price: number, amount: number): unknown =>
        price >= 0 && (slopes[price] += share * amount);
      this.bought(table, states, Math.floor(pair / choices.length), add);
      this.bought(table, inputs, taken[pair % choices.length][0], add);
      for (const { named, amountOf, at, fees } of joined) {
        add(at[named[pair]], amountOf(pair));
        add(fees[named[pair]], 1);
      }
    };
  }

  /** What a part's policy earns for a step, and how that changes with the prices. */
  planeOf(
    solver: PartSolver,
    payoff: Float64Array,
    slopesOf: ReturnType<Market["price"]>,
    precision: number,
  ): Plane {
    const plane = { value: 0, slopes: new Float64Array(this.size) };
    const atHorizon = solver.follow(precision, (pair, share) => {
      plane.value += share * payoff[pair];
      slopesOf(pair, share, plane.slopes);
    });
    const { discount, horizon } = this.program;
    if (atHorizon)
      plane.value +=
        (discount ** horizon * dot(atHorizon, solver.values[horizon])) / stepsCounted(this.program);
    return plane;
  }

  /** For each coupling, the most that can be left of it in a step once the parts have been paid. */
  remainders(prices: Float64Array): Plane[] {
    return this.terms.map(({ tie, prices: at, fees }) => {
      const centre = [...tie.members.values()].reduce(
        (sum, member) => sum + member.centre,
        tie.added,
      );
      let best = { value: -Infinity, regime: 0, amount: 0 };
      tie.regimes.forEach(({ slope, cells }, regime) => {
        const fixed = [...fees.values()].reduce(
          (sum, own) => sum - (prices[own[regime]] ?? 0),
          slope * tie.carried,
        );
        for (const { low, high, constant } of cells) {
          const amount = ((prices[at[regime]] > 0 ? low : high) - centre) / tie.unit;
          const value = fixed + constant - prices[at[regime]] * amount;
          if (value > best.value) best = { value, regime, amount };
        }
      });
      const slopes = new Float64Array(this.size);
      slopes[at[best.regime]] = -best.amount;
      if (best.regime > 0) for (const own of fees.values()) slopes[own[best.regime]] = -1;
      return { value: best.value, slopes };
    });
  }
}
