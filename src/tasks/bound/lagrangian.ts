// The Lagrange multipliers of the constraints that couple the parts. Whatever they are, they cancel
// wherever every copy of a variable agrees and each part names the true regime, so the parts'
// optima add up to a bound.
import { dot } from "../../base/math/vector.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Plane } from "./box-step.js";
import { type PartSolver, stepsCounted } from "./part-solver.js";
import type { Regime } from "./regimes.js";
import type { Table } from "./tables.js";

/** Past this many, a number's copies have one multiplier for each unit, rather than one for each value. */
const MOST_BY_VALUE = 16;

/** A coupling, with what each part that it reads adds to its carrier and to its split total. */
export interface CouplingConstraint {
  regimes: Regime[];
  members: Map<Table, { carried?: Float64Array; added?: Float64Array; centre: number }>;
  /** What the carrier and the total hold besides. The total is counted in `unit`s. */
  carried: number;
  added: number;
  unit: number;
}

/** A constraint that copies of a variable agree: its multiplier's position, and its coefficient for each member. */
interface Agreement {
  multiplier: number;
  slot: number;
  amounts: Float64Array;
}

/** For each regime, the positions of the multiplier on the total, and of each member's multiplier on naming that regime. */
interface Terms {
  constraint: CouplingConstraint;
  multipliers: number[];
  regimeMultipliers: Map<Table, number[]>;
}

export class Lagrangian {
  size = 0;
  private readonly terms: Terms[];
  private readonly agreements = new Map<Table, Agreement[]>();

  constructor(
    private readonly program: Program,
    tables: Table[],
    constraints: CouplingConstraint[],
  ) {
    const fresh = (): number => this.size++;
    this.terms = constraints.map((constraint) => ({
      constraint,
      multipliers: constraint.regimes.map(fresh),
      regimeMultipliers: new Map(
        [...constraint.members.keys()].map((table) => [
          table,
          constraint.regimes.map((_, k) => (k > 0 ? fresh() : -1)),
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
    for (const table of tables) this.agreements.set(table, []);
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
        const multiplier = fresh();
        this.agreements.get(table)!.push({ multiplier, slot, amounts });
        this.agreements
          .get(owner)!
          .push({ multiplier, slot, amounts: amounts.map((amount) => -amount) });
      }
    }
  }

  /** Visits the coefficients of the multipliers at one combination of some of its slots. */
  private forEachTerm(
    table: Table,
    slots: number[],
    combination: number,
    visit: (multiplier: number, amount: number) => void,
  ): void {
    for (let k = slots.length - 1; k >= 0; k--) {
      const { size } = this.program.slots[slots[k]];
      for (const { multiplier, slot, amounts } of this.agreements.get(table)!)
        if (slot === slots[k]) visit(multiplier, amounts[combination % size]);
      combination = Math.floor(combination / size);
    }
  }

  /** Fills in a part's payoff at these multipliers, and gives the means to find the slopes of a pair's. */
  penalise(
    table: Table,
    base: Float64Array,
    multipliers: Float64Array,
    payoff: Float64Array,
  ): (pair: number, share: number, slopes: Float64Array) => void {
    const { size, states, inputs, choices } = table;
    const penaltyAt = (slots: number[], combination: number): number => {
      let sum = 0;
      this.forEachTerm(
        table,
        slots,
        combination,
        (multiplier, amount) => (sum += multipliers[multiplier] * amount),
      );
      return sum;
    };
    const taken = choices.map(({ combinations }) =>
      combinations
        .map((combination) => [combination, penaltyAt(inputs, combination)])
        .reduce((a, b) => (b[1] > a[1] ? b : a)),
    );
    for (let state = 0, pair = 0; state < size; state++) {
      const own = penaltyAt(states, state);
      for (let choice = 0; choice < taken.length; choice++, pair++)
        payoff[pair] = base[pair] + own + taken[choice][1];
    }
    const joined = this.terms
      .filter(({ regimeMultipliers }) => regimeMultipliers.has(table))
      .map(({ constraint, multipliers: at, regimeMultipliers }) => {
        const { carried, added, centre } = constraint.members.get(table)!;
        const slopes = Float64Array.from(constraint.regimes, ({ slope }) => slope);
        const [rates, own] = [
          Float64Array.from(at, (k) => multipliers[k]),
          Float64Array.from(regimeMultipliers.get(table)!, (k) => multipliers[k] ?? 0),
        ];
        const amountOf = (pair: number): number =>
          added ? (added[pair] - centre) / constraint.unit : 0;
        const named = new Uint8Array(payoff.length);
        for (let pair = 0; pair < payoff.length; pair++) {
          const [load, amount] = [carried ? carried[pair] : 0, amountOf(pair)];
          let best = -Infinity;
          for (let regime = 0; regime < slopes.length; regime++) {
            const value = slopes[regime] * load + rates[regime] * amount + own[regime];
            if (value > best) {
              best = value;
              named[pair] = regime;
            }
          }
          payoff[pair] += best;
        }
        return { named, amountOf, at, regimeMultipliers: regimeMultipliers.get(table)! };
      });
    return (pair, share, slopes) => {
      const add = (multiplier: number, amount: number): void => {
        if (multiplier >= 0) slopes[multiplier] += share * amount;
      };
      this.forEachTerm(table, states, Math.floor(pair / choices.length), add);
      this.forEachTerm(table, inputs, taken[pair % choices.length][0], add);
      for (const { named, amountOf, at, regimeMultipliers } of joined) {
        add(at[named[pair]], amountOf(pair));
        add(regimeMultipliers[named[pair]], 1);
      }
    };
  }

  /** Gives what a part's policy earns for a step, and its subgradient in the multipliers. */
  planeOf(
    solver: PartSolver,
    payoff: Float64Array,
    slopesOf: ReturnType<Lagrangian["penalise"]>,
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

  /** For each coupling, the most that can be left of it in a step once the parts have taken their terms. */
  remainders(multipliers: Float64Array): Plane[] {
    return this.terms.map(({ constraint, multipliers: at, regimeMultipliers }) => {
      const centre = [...constraint.members.values()].reduce(
        (sum, member) => sum + member.centre,
        constraint.added,
      );
      let best = { value: -Infinity, regime: 0, amount: 0 };
      constraint.regimes.forEach(({ slope, cells }, regime) => {
        const fixed = [...regimeMultipliers.values()].reduce(
          (sum, own) => sum - (multipliers[own[regime]] ?? 0),
          slope * constraint.carried,
        );
        for (const { low, high, constant } of cells) {
          const amount = ((multipliers[at[regime]] > 0 ? low : high) - centre) / constraint.unit;
          const value = fixed + constant - multipliers[at[regime]] * amount;
          if (value > best.value) best = { value, regime, amount };
        }
      });
      const slopes = new Float64Array(this.size);
      slopes[at[best.regime]] = -best.amount;
      if (best.regime > 0)
        for (const own of regimeMultipliers.values()) slopes[own[best.regime]] = -1;
      return { value: best.value, slopes };
    });
  }
}
