// The outcomes of one group of quantities at one visible state and decision, in each case of the
// unseen that the group can tell apart.
import { hashed } from "../../base/math/tally.js";
import { countBelow } from "../../base/math/vector.js";
import type { Equations, EvidenceReader, Point } from "../mdp/definition.js";
import { sharesOf, spreadOver } from "../mdp/placing.js";
import type { Program, Slot } from "../mdp/program.js";
import { type Group, slotOf } from "../mdp/quantities.js";
import { FactorRow } from "../mdp/row.js";
import type { Tracking } from "./tracking.js";

/** Row `r` has the entries from `start[r]` up to `start[r + 1]`. */
export interface GroupTable {
  /** By signal, the values of the seen quantities, and the mean duration over all rows. */
  values: number[][];
  durations: number[];
  start: number[];
  /** By entry. `hidden` is what the group's own hidden states add to the number of their combination. */
  signal: number[];
  hidden: number[];
  chance: number[];
}

/** Puts a table together row by row. Entries of one row for the same outcome add up. */
export class TableBuilder {
  readonly table: GroupTable = {
    values: [],
    durations: [],
    start: [0],
    signal: [],
    hidden: [],
    chance: [],
  };
  /** By outcome, its last entry. */
  private readonly places = new Map<number, number>();

  constructor(private readonly hiddenCount: number) {}

  signal(values: number[], duration = 0): number {
    this.table.durations.push(duration);
    return this.table.values.push(values) - 1;
  }

  add(signal: number, hidden: number, chance: number): void {
    const { table, places } = this;
    const outcome = signal * this.hiddenCount + hidden;
    const place = places.get(outcome) ?? -1;
    if (place >= table.start[table.start.length - 1]) table.chance[place] += chance;
    else if (chance > 0) {
      places.set(outcome, table.chance.length);
      table.signal.push(signal);
      table.hidden.push(hidden);
      table.chance.push(chance);
    }
  }

  endRow(): void {
    this.table.start.push(this.table.chance.length);
  }
}

export function hashOf({ values, durations, start, signal, hidden, chance }: GroupTable): number {
  let hash = 0;
  for (const list of [...values, durations, start, signal, hidden, chance])
    for (let k = 0; k < list.length; k++) hash = hashed(hash, list[k]);
  return hash >> 2;
}

export function isSameTable(a: GroupTable, b: GroupTable): boolean {
  const same = (first: number[], second: number[]): boolean =>
    first.length === second.length && first.every((value, k) => value === second[k]);
  return (
    (["durations", "start", "signal", "hidden", "chance"] as const).every((key) =>
      same(a[key], b[key]),
    ) && a.values.every((values, k) => same(values, b.values[k]))
  );
}

export function areSameRows(table: GroupTable, first: number, second: number): boolean {
  const { start, signal, hidden, chance } = table;
  const shift = start[second] - start[first];
  if (start[second + 1] - start[first + 1] !== shift) return false;
  for (let k = start[first]; k < start[first + 1]; k++) {
    const isSame =
      signal[k] === signal[k + shift] &&
      hidden[k] === hidden[k + shift] &&
      Math.abs(chance[k] - chance[k + shift]) <= 1e-14;
    if (!isSame) return false;
  }
  return true;
}

/** Numbers the distinct lists of numbers that it is shown, one number at a time. */
class Trie {
  readonly paths: number[][] = [[]];
  private readonly children: Map<number, number>[] = [];

  /** The key is added to the path as `shown`, if that is given. */
  step(parent: number, key: number, shown?: number): number {
    const children = (this.children[parent] ??= new Map());
    let child = children.get(key);
    if (child === undefined) {
      const path = this.paths[parent];
      child = this.paths.push(shown === undefined ? path : [...path, shown]) - 1;
      children.set(key, child);
    }
    return child;
  }
}

/** How a group's draws are to be taken. */
export interface Reading {
  fill: Equations["evidence"][number];
  evidence: EvidenceReader;
  /** By the position of a continuous observation in the group, where it is cut. Without cuts it is not read. */
  cuts: (number[] | undefined)[];
  /** Whether nothing is to be learnt, so that a state is seen only as its grid point. */
  isBlind?: boolean;
}

/** A group of quantities, with the cases that it can tell apart. */
export class Tabulator {
  /** The hidden states that it reads, and those that it moves. */
  readonly reads: number[];
  readonly moves: number[];
  /** By case, its row; -1 if the plan gives the case no weight. */
  readonly rowOf: Int32Array;
  /** By row, its first case. */
  readonly cases: number[] = [];
  /** How many it has gone through. */
  outcomes = 0;
  private readonly offsets: number[];
  private row?: FactorRow;
  /** By combination of a group of states, their values, which all its tables share. */
  private readonly values = new Map<number, number[]>();

  /** With `discounts`, a duration that the group decides weighs each chance by its discount. */
  constructor(
    readonly program: Program,
    tracking: Tracking,
    readonly group: Group,
    private readonly discounts: boolean,
  ) {
    const { beliefs, slots } = program;
    const { hidden, hiddenCount, hypotheses } = beliefs.cases;
    this.reads = group.parents.filter((slot) => slots[slot].hidden);
    this.moves = group.quantities.flatMap(({ id }) => (hidden.includes(id) ? [id] : []));
    const x = program.point();
    this.offsets = Array.from({ length: program.combinations(this.moves) }, (_, combination) => {
      program.assign(x, this.moves, combination);
      return program.combinationAt(x, hidden);
    });
    const ofHidden = Array.from({ length: hiddenCount }, (_, combination) => {
      program.assign(x, hidden, combination);
      return program.combinationAt(x, this.reads);
    });
    const kinds = new Map<string, number[]>();
    this.rowOf = new Int32Array(beliefs.size).fill(-1);
    hypotheses.forEach((hypothesis, number) => {
      const first = number * hiddenCount;
      if (tracking.place(first)[1] === 0) return;
      const key = group.unknowns.map((position) => hypothesis[position]).join();
      const rows = kinds.get(key) ?? kinds.set(key, []).get(key)!;
      ofHidden.forEach((own, k) => {
        rows[own] ??= this.cases.push(first + k) - 1;
        this.rowOf[first + k] = rows[own];
      });
    });
  }

  /** For a group of visible states that are seen only as their members, which a factor's row finds fastest. */
  private tabulateStates(x: Point, { fill, evidence }: Reading): GroupTable | undefined {
    const { program, group, values } = this;
    const targets = group.quantities.map(({ id }) => id);
    const row = (this.row ??= new FactorRow(
      targets.map((slot) => program.slots[slot]),
      [],
    ));
    const table: GroupTable = {
      values: [],
      durations: [],
      start: [0],
      signal: [],
      hidden: [],
      chance: [],
    };
    const signals = new Map<number, number>();
    const valuesOf = (combination: number): number[] => {
      const next = program.point();
      program.assign(next, targets, combination);
      return targets.map((slot) => next[slot]);
    };
    for (const unseen of this.cases) {
      program.beliefs.assign(x, unseen);
      row.clear();
      fill(x, row, evidence);
      if (row.stray) return undefined;
      for (let k = 0; k < row.count; k++) {
        const combination = row.index[k];
        if (!values.has(combination)) values.set(combination, valuesOf(combination));
        if (!signals.has(combination))
          signals.set(combination, table.values.push(values.get(combination)!) - 1);
        table.signal.push(signals.get(combination)!);
        table.chance.push(row.weight[k]);
      }
      table.start.push(table.chance.length);
    }
    this.outcomes += table.chance.length;
    return { ...table, durations: table.values.map(() => 0), hidden: table.signal.map(() => 0) };
  }

  /** Undefined if some case meets a fault here. It writes the cases into `x`. */
  tabulate(x: Point, reading: Reading): GroupTable | undefined {
    const { fill, evidence, cuts, isBlind } = reading;
    const { program, group, offsets, discounts } = this;
    const { quantities, lasts } = group;
    const slots = quantities.map(({ id }) => slotOf(program, id));
    const isState = (slot: Slot | undefined, k: number): boolean =>
      !!slot && !slot.hidden && !!(isBlind || !slot.grid || quantities[k].continuous);
    if (!lasts && slots.every(isState)) return this.tabulateStates(x, reading);
    const own = slots.flatMap((slot, k) => (slot?.hidden ? [k] : []));
    const hiddenSlots = own.map((k) => slots[k]!);
    const hiddenValues = own.map(() => 0);
    const builder = new TableBuilder(program.beliefs.cases.hiddenCount);
    const trie = new Trie();
    const [signals, masses, times]: number[][] = [[], [], []];
    let isSound = true;
    let outcomes = 0;
    let [signal, weight] = [0, 0];
    const add = (combination: number, share: number): void =>
      builder.add(signal, offsets[combination], weight * share);

    const end = (values: number[], node: number, chance: number): void => {
      signal = signals[node] ??= builder.signal(trie.paths[node]);
      weight = lasts && discounts ? chance * values[values.length - 2] : chance;
      if (lasts) {
        masses[signal] = (masses[signal] ?? 0) + chance;
        times[signal] = (times[signal] ?? 0) + chance * values[values.length - 1];
      }
      for (let k = 0; k < own.length; k++) hiddenValues[k] = values[own[k]];
      if (!spreadOver(hiddenSlots, hiddenValues, false, add)) isSound = false;
    };
    const walk = (values: number[], k: number, node: number, chance: number): void => {
      if (k === quantities.length) return end(values, node, chance);
      const [slot, value, { continuous }] = [slots[k], values[k], quantities[k]];
      if (!Number.isFinite(value)) isSound = false;
      if (slot?.hidden) return walk(values, k + 1, node, chance);
      const exact = continuous || Number.isInteger(value) ? value : Number(value.toPrecision(12));
      if (!slot) {
        const shown = isBlind ? 0 : continuous ? countBelow(cuts[k] ?? [], value) : exact;
        return walk(values, k + 1, trie.step(node, shown, shown), chance);
      }
      // A state that takes a few exact values between grid points is seen exactly.
      const isTold = slot.grid && !continuous && !isBlind;
      const told = isTold ? trie.step(node, slot.domain.held(exact)) : node;
      const shares = sharesOf(slot, value, false);
      if (shares.length === 0) isSound = false;
      for (let j = 0; j < shares.length; j++) {
        const position = shares[j][0];
        const reached = trie.step(told, position, slot.domain.valueAt(position));
        walk(values, k + 1, reached, chance * shares[j][1]);
      }
    };
    const sink = {
      add() {},
      addAll(probability: number, values: number[]): void {
        if (probability !== 0) walk(values, 0, 0, probability);
        outcomes++;
      },
    };
    for (const unseen of this.cases) {
      program.beliefs.assign(x, unseen);
      fill(x, sink, evidence);
      builder.endRow();
    }
    this.outcomes += outcomes;
    times.forEach((time, k) => (builder.table.durations[k] = time && time / masses[k]));
    return isSound ? builder.table : undefined;
  }
}

/**
 * Folds each signal that is rarer than `rarest` in every row into the nearest other. They may
 * differ only in the seen quantities that are `continuous`.
 */
export function withoutRareSignals(
  table: GroupTable,
  continuous: boolean[],
  rarest: number,
  hiddenCount: number,
): GroupTable {
  const { values, durations, start, signal, hidden, chance } = table;
  const isCommon = new Uint8Array(values.length);
  for (let k = 0; k < chance.length; k++) if (chance[k] >= rarest) isCommon[signal[k]] = 1;
  if (!isCommon.includes(0)) return table;
  const nearestTo = (own: number[], rare: number): number => {
    let [nearest, least] = [rare, Infinity];
    for (let other = 0; other < values.length; other++) {
      if (!isCommon[other]) continue;
      let distance = 0;
      for (let k = 0; k < own.length; k++)
        if (own[k] !== values[other][k])
          distance += continuous[k] ? Math.abs(own[k] - values[other][k]) : Infinity;
      if (distance >= least) continue;
      nearest = other;
      least = distance;
    }
    return nearest;
  };
  const builder = new TableBuilder(hiddenCount);
  const numbers: number[] = [];
  const targets = values.map((own, k) => {
    const target = isCommon[k] ? k : nearestTo(own, k);
    return (numbers[target] ??= builder.signal(values[target], durations[target]));
  });
  for (let row = 0; row + 1 < start.length; row++) {
    for (let k = start[row]; k < start[row + 1]; k++)
      builder.add(targets[signal[k]], hidden[k], chance[k]);
    builder.endRow();
  }
  return builder.table;
}
