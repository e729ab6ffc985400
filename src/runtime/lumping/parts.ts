// Exchangeable parts in a point of the user's model: their tallies, and where they go in one step.
import type { Outcomes } from "../../base/math/distribution.js";
import type { AlikeLaw, AlikePart } from "../mdp/alike.js";
import type { Point } from "../mdp/definition.js";
import { strayValue } from "../mdp/fault.js";
import type { Program } from "../mdp/program.js";
import { FactorRow } from "../mdp/row.js";
import { type Following, Tallies } from "./tallies.js";

export interface Group {
  parts: AlikePart[];
  tallies: Tallies;
  /** The combinations of one part's actions. */
  moves: number;
  row: FactorRow;
}

/** Takes an outcome: the states that are not counted, each group's tally, and with durations the step's. */
export type Reach = (probability: number, outcome: number[]) => void;

function swap(x: Point, some: number[], others: number[]): void {
  for (let k = 0; k < some.length; k++) {
    const value = x[some[k]];
    x[some[k]] = x[others[k]];
    x[others[k]] = value;
  }
}

export class Parts {
  readonly groups: Group[];
  /** The parts of one group after those of another. */
  readonly all: AlikePart[];
  readonly pointers: number[];
  /** The slots that belong to no part and name none. */
  readonly sharedStates: number[];
  readonly sharedActions: number[];
  private swapped?: Point;

  constructor(readonly program: Program) {
    const { groups, pointers } = program.plan.alike!;
    this.all = groups.flat();
    this.pointers = pointers;
    this.groups = groups.map((parts) => ({
      parts,
      tallies: new Tallies(parts.length, program.combinations(parts[0].states)),
      moves: program.combinations(parts[0].actions),
      row: new FactorRow(
        parts[0].states.map((slot) => program.slots[slot]),
        [],
      ),
    }));
    const own = new Set(this.all.flatMap(({ states, actions }) => [...states, ...actions]));
    this.sharedStates = program.states.filter((slot) => !own.has(slot));
    this.sharedActions = program.actions.filter(
      (slot) => !own.has(slot) && !pointers.includes(slot),
    );
  }

  /** A part's kind is the combination of its states. */
  kindOf(x: Point, { states }: AlikePart): number {
    return this.program.combinationAt(x, states);
  }

  talliesAt(x: Point): number[] {
    return this.groups.map(({ parts, tallies }) =>
      parts.reduce((tally, part) => tallies.withOneMore(tally, this.kindOf(x, part)), 0),
    );
  }

  /** Gives the parts these tallies, with their kinds in increasing order. */
  represent(x: Point, tallied: ArrayLike<number>): void {
    this.groups.forEach(({ parts, tallies }, group) => {
      let next = 0;
      tallies.countsOf(tallied[group]).forEach((count, kind) => {
        for (let k = 0; k < count; k++) this.program.assign(x, parts[next++].states, kind);
      });
    });
  }

  /** All the parts, group by group, in the order that they have where the point is represented. */
  ranked(x: Point): AlikePart[] {
    const ranked = this.all.slice();
    let first = 0;
    for (const { parts, tallies } of this.groups) {
      const kinds = parts.map((part) => this.kindOf(x, part));
      const places = new Array<number>(tallies.kinds + 1).fill(0);
      for (const kind of kinds) places[kind + 1]++;
      for (let kind = 1; kind < tallies.kinds; kind++) places[kind] += places[kind - 1];
      for (let k = 0; k < parts.length; k++) ranked[first + places[kinds[k]]++] = parts[k];
      first += parts.length;
    }
    return ranked;
  }

  /** Parts of one group with the same role have the same kind and actions, and are named by the same pointers. */
  roleOf(x: Point, part: AlikePart, { moves }: Group): number {
    return this.pointers.reduce(
      (role, slot, k) => 2 * role + Number(x[slot] === part.codes[k]),
      this.kindOf(x, part) * moves + this.program.combinationAt(x, part.actions),
    );
  }

  /** Only the first part's law is generated. Another's is the first's once the two have been swapped. */
  private lawOf(
    x: Point,
    site: "step" | "start",
    group: number,
    part: AlikePart,
    given: number[],
  ): Outcomes {
    const { program, pointers } = this;
    const {
      parts: [first],
      row,
    } = this.groups[group];
    const swapped = (this.swapped ??= x.slice());
    swapped.set(x);
    swap(swapped, part.states, first.states);
    swap(swapped, part.actions, first.actions);
    pointers.forEach((slot, k) => {
      if (x[slot] === part.codes[k]) swapped[slot] = first.codes[k];
      else if (x[slot] === first.codes[k]) swapped[slot] = part.codes[k];
    });
    row.clear();
    this.lawsOf(site).parts[group](swapped, row, given);
    if (row.stray)
      throw strayValue(program, { kind: site }, x, part.states[row.stray.target], row.stray.value);
    const law: Outcomes = { values: [], probabilities: [] };
    for (let k = 0; k < row.count; k++) {
      law.values.push(row.index[k]);
      law.probabilities.push(row.weight[k]);
    }
    return law;
  }

  private lawsOf(site: "step" | "start"): AlikeLaw {
    return this.program.equations.alike![site]!;
  }

  private nextTallies(x: Point, site: "step" | "start", given: number[]): Outcomes[] {
    return this.groups.map((group, number) => {
      const byRole = new Map<number, Following>();
      for (const part of group.parts) {
        const role = this.roleOf(x, part, group);
        const known = byRole.get(role);
        if (known) known.parts++;
        else byRole.set(role, { law: this.lawOf(x, site, number, part, given), parts: 1 });
      }
      return group.tallies.after([...byRole.values()]);
    });
  }

  /** Visits the outcomes of a step from the point, or of the start. It overwrites each with the next. */
  forEachOutcome(x: Point, site: "step" | "start", reach: Reach): void {
    const shared = this.sharedStates.length;
    const lasts = site === "step" && this.program.plan.semiMarkov;
    const byGiven = new Map<string, Outcomes[]>();
    const addAll = (probability: number, values: number[]): void => {
      const given = values.slice(shared, shared + this.lawsOf(site).given);
      const key = given.join();
      if (!byGiven.has(key)) byGiven.set(key, this.nextTallies(x, site, given));
      const next = byGiven.get(key)!;
      const outcome = [
        ...values.slice(0, shared),
        ...next.map(() => 0),
        ...(lasts ? values.slice(-1) : []),
      ];
      const spread = (group: number, chance: number): void => {
        if (group === next.length) return reach(chance, outcome);
        const { values: tallies, probabilities } = next[group];
        for (let k = 0; k < tallies.length; k++) {
          outcome[shared + group] = tallies[k];
          spread(group + 1, chance * probabilities[k]);
        }
      };
      spread(0, probability);
    };
    this.lawsOf(site).shared(x, {
      addAll,
      add: (probability, value) => addAll(probability, [value]),
    });
  }
}
