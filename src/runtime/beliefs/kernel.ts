// One finite kernel for each case of the unseen, over signals that all cases share. It gives both
// the chance of each signal and Bayes' rule, so beliefs are a martingale under it. A continuous
// quantity has the exact probabilities of its distribution, whatever its rule: a state is seen as
// the grid point that it is moved to, and an observation as one of a few dozen cells. A
// stage has kernels of its own, and a duration that can teach is one more observation.
import { standardCdf } from "../../base/math/scores.js";
import type { Equations, Factor, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { sharesOf, spreadOver } from "../mdp/placing.js";
import { PointCache } from "../mdp/point-cache.js";
import { type Group, groupsIn, requireEveryLikelihood, slotOf } from "../mdp/quantities.js";
import { Evidence, type Sight } from "./evidence.js";
import type { Tracking } from "./tracking.js";

/** Cells for each continuous observation, by how many there are. */
const CELLS = [32, 32, 16, 6, 4];
const OUTERMOST_SCORE = 2.8;

/** Something that the manager can see after a step, with the chance of it and of each tracked change. */
export interface Signal {
  /** Of the seen quantities in the informative groups; for a continuous observation, its cell. */
  values: number[];
  from: number[];
  to: number[];
  chance: number[];
  /** The mean over all cases of the step's duration, where the kernel decides that, and otherwise 0. */
  duration: number;
  /** The number of its visible states' combination, once a caller has worked that out; -1 till then. */
  combination: number;
}

interface Part {
  signal: number;
  hidden: number;
  chance: number;
}

/** What one group gives. Its signals are numbered, and `paths` and `durations` go by those numbers. */
interface GroupKernel {
  paths: number[][];
  durations: number[];
  byCase: Part[][];
}

export interface KernelOptions {
  /** A continuous signal rarer than this in every case is folded into the nearest other. */
  rarest?: number;
  /** Whether a duration that the kernel decides weighs each chance by its discount. */
  discounts?: boolean;
}

/** Numbers the distinct lists of numbers that it is shown, one number at a time. */
class Trie {
  readonly paths: number[][] = [[]];
  private readonly children: Map<number, number>[] = [];

  step(parent: number, key: number, shown: number[]): number {
    const children = (this.children[parent] ??= new Map());
    if (!children.has(key))
      children.set(key, this.paths.push([...this.paths[parent], ...shown]) - 1);
    return children.get(key)!;
  }
}

export class Kernels {
  readonly groups: Group[];
  /** The quantities that signals give values for, and the visible states among them. */
  readonly seen: number[];
  readonly moved: number[];
  readonly parents: number[];
  /** Whether it decides the step's duration. */
  readonly lasts: boolean;
  private readonly cache: PointCache<Signal[] | undefined>;

  constructor(
    private readonly program: Program,
    private readonly tracking: Tracking,
    stage: number,
    private readonly options: KernelOptions = {},
  ) {
    this.groups = groupsIn(program, stage).filter(({ informative }) => informative);
    for (const group of this.groups) requireEveryLikelihood(program, group);
    this.lasts = this.groups.some(({ lasts }) => lasts);
    const quantities = this.groups
      .flatMap((group) => group.quantities)
      .filter(({ id }) => !slotOf(program, id)?.hidden);
    this.seen = quantities.map(({ id }) => id);
    this.moved = this.seen.filter((id) => slotOf(program, id));
    this.parents = [...new Set(this.groups.flatMap(({ parents }) => parents))].filter(
      (slot) => !program.slots[slot].hidden,
    );
    this.cache = new PointCache(this.parents);
  }

  /** Whether it moves any of a factor's targets, or decides its duration. The factor is then not needed. */
  replaces({ targets, lasts }: Factor): boolean {
    return (
      (!!lasts && this.lasts) ||
      this.groups.some(({ quantities }) => quantities.some(({ id }) => targets.includes(id)))
    );
  }

  /**
   * Undefined if some case meets a fault here. A transition that reads the belief needs the
   * `equations` under it, and is never kept.
   */
  at(x: Point, keep = true, equations?: Equations): Signal[] | undefined {
    return keep && !equations
      ? this.cache.get(x, () => this.compute(x.slice(), this.program.equations))
      : this.compute(x.slice(), equations ?? this.program.equations);
  }

  private forEachCase(
    x: Point,
    fill: Equations["evidence"][number],
    evidence: Evidence,
    addAll: (unseen: number, probability: number, values: number[]) => void,
  ): void {
    const { beliefs } = this.program;
    for (let unseen = 0; unseen < beliefs.size; unseen++) {
      if (this.tracking.place(unseen)[1] === 0) continue;
      beliefs.assign(x, unseen);
      const sink = {
        add() {},
        addAll: (probability: number, values: number[]) => addAll(unseen, probability, values),
      };
      fill(x, sink, evidence);
    }
  }

  /** The cells of the group's continuous quantities. An observation's follow its spread over all cases. */
  private cut(
    x: Point,
    group: Group,
    equations: Equations,
  ): { cuts: number[][]; evidence: Evidence } {
    const { program } = this;
    const sights: Sight[] = [];
    const observations = this.groups
      .flatMap(({ quantities }) => quantities)
      .filter(({ id, continuous }) => continuous && !slotOf(program, id)).length;
    const cells = CELLS[Math.min(observations, CELLS.length - 1)];
    const samples = group.quantities.map(
      ({ id, continuous, timing }): [number, number][] | undefined => {
        const grid = slotOf(program, id)?.domain;
        if (continuous)
          sights[id] = grid
            ? { kind: "cells", cuts: grid.values, curved: timing }
            : { kind: "outline" };
        return continuous && !grid ? [] : undefined;
      },
    );
    if (samples.some(Boolean))
      this.forEachCase(
        x,
        equations.evidence[group.number],
        new Evidence([...sights]),
        (_, probability, values) =>
          samples.forEach((sample, k) => sample?.push([values[k], probability])),
      );
    const all = samples.map((sample, k) => {
      if (!sample) return [];
      sample.sort(([a], [b]) => a - b);
      const total = sample.reduce((sum, [, probability]) => sum + probability, 0);
      const cuts = new Set<number>();
      for (let cut = 0, at = 0, below = sample[0][1]; cut < cells - 1; cut++) {
        const level = standardCdf(OUTERMOST_SCORE * ((2 * cut + 2) / cells - 1));
        while (at + 2 < sample.length && below < (level - 1e-9) * total) below += sample[++at][1];
        cuts.add((sample[at][0] + sample[Math.min(at + 1, sample.length - 1)][0]) / 2);
      }
      const { id, timing } = group.quantities[k];
      sights[id] = { kind: "cells", cuts: [...cuts], curved: timing };
      return [...cuts];
    });
    return { cuts: all, evidence: new Evidence(sights) };
  }

  private partsOf(x: Point, group: Group, equations: Equations): GroupKernel | undefined {
    const { program } = this;
    const { hidden, hiddenCount } = program.beliefs.cases;
    const { quantities } = group;
    const { cuts, evidence } = this.cut(x, group, equations);
    const trie = new Trie();
    const own = quantities.flatMap(({ id }, k) => (hidden.includes(id) ? [k] : []));
    // Hidden states of other groups stay at position 0 here, and add their own offsets later.
    const hiddenSlots = hidden.map((slot) => program.slots[slot]);
    const hiddenValues = hiddenSlots.map(({ domain }) => domain.at(0));

    const sums: Map<number, number>[] = [];
    const [masses, times]: number[][] = [[], []];
    let isSound = true;
    this.forEachCase(
      x,
      equations.evidence[group.number],
      evidence,
      (unseen, probability, values) => {
        const sum = (sums[unseen] ??= new Map());
        const [discount, duration] = group.lasts ? values.slice(-2) : [1, 0];
        const weight = this.options.discounts ? discount : 1;
        const walk = (k: number, signal: number, chance: number): void => {
          if (k === quantities.length) {
            masses[signal] = (masses[signal] ?? 0) + chance;
            times[signal] = (times[signal] ?? 0) + chance * duration;
            for (const j of own) hiddenValues[hidden.indexOf(quantities[j].id)] = values[j];
            const add = (combination: number, share: number): unknown =>
              sum.set(
                signal * hiddenCount + combination,
                (sum.get(signal * hiddenCount + combination) ?? 0) + weight * chance * share,
              );
            isSound &&= spreadOver(hiddenSlots, hiddenValues, false, add);
            return;
          }
          const { id, continuous } = quantities[k];
          const slot = slotOf(program, id);
          isSound &&= Number.isFinite(values[k]);
          if (slot?.hidden) return walk(k + 1, signal, chance);
          const exact = continuous ? NaN : Number(values[k].toPrecision(12));
          if (!slot) {
            const shown = continuous ? cuts[k].filter((cut) => cut < values[k]).length : exact;
            return walk(k + 1, trie.step(signal, shown, [shown]), chance);
          }
          // A state that takes a few exact values between grid points is seen exactly.
          const told =
            slot.grid && !continuous ? trie.step(signal, slot.domain.held(exact), []) : signal;
          const shares = sharesOf(slot, values[k], false);
          isSound &&= shares.length > 0;
          for (const [position, share] of shares)
            walk(k + 1, trie.step(told, position, [slot.domain.valueAt(position)]), chance * share);
        };
        walk(0, 0, probability);
      },
    );
    const byCase = sums.map((sum) =>
      Array.from(sum, ([key, chance]) => ({
        signal: Math.floor(key / hiddenCount),
        hidden: key % hiddenCount,
        chance,
      })),
    );
    const durations = times.map((time, signal) => time && time / masses[signal]);
    return isSound ? { paths: trie.paths, durations, byCase } : undefined;
  }

  private compute(x: Point, equations: Equations): Signal[] | undefined {
    const { program, tracking } = this;
    const { size, cases } = program.beliefs;
    const groups = this.groups.map((group) => this.partsOf(x, group, equations));
    if (!groups.every((group) => group !== undefined)) return undefined;
    const trie = new Trie();
    const signals = new Map<number, Signal>();
    for (let unseen = 0; unseen < size; unseen++) {
      const [from, share] = tracking.place(unseen);
      const walk = (
        k: number,
        id: number,
        hidden: number,
        chance: number,
        duration: number,
      ): void => {
        if (k < groups.length) {
          for (const part of groups[k].byCase[unseen])
            walk(
              k + 1,
              trie.step(id, part.signal, groups[k].paths[part.signal]),
              hidden + part.hidden,
              chance * part.chance,
              duration + groups[k].durations[part.signal],
            );
          return;
        }
        if (!signals.has(id))
          signals.set(id, {
            values: trie.paths[id],
            from: [],
            to: [],
            chance: [],
            duration,
            combination: -1,
          });
        const signal = signals.get(id)!;
        signal.from.push(from);
        signal.to.push(tracking.place(unseen - (unseen % cases.hiddenCount) + hidden)[0]);
        signal.chance.push(chance);
      };
      if (share > 0) walk(0, 0, 0, share, 0);
    }
    return this.withoutRareOnes([...signals.values()]);
  }

  private withoutRareOnes(signals: Signal[]): Signal[] {
    const continuous = this.groups
      .flatMap(({ quantities }) => quantities)
      .filter(({ id }) => this.seen.includes(id))
      .map((quantity) => quantity.continuous);
    if (!continuous.includes(true)) return signals;
    const { rarest = 1e-10 } = this.options;
    const common = signals.filter(({ chance }) => chance.some((own) => own >= rarest));
    const kept = new Set(common);
    for (const rare of signals.filter((signal) => !kept.has(signal))) {
      const distance = ({ values }: Signal): number =>
        values.reduce(
          (sum, value, k) =>
            sum +
            (value === rare.values[k]
              ? 0
              : continuous[k]
                ? Math.abs(value - rare.values[k])
                : Infinity),
          0,
        );
      const nearest = common.reduce(
        (best, other) => (distance(other) < distance(best) ? other : best),
        common[0],
      );
      if (!nearest || distance(nearest) === Infinity) kept.add(rare);
      else rare.from.forEach((from, k) => addEntry(nearest, from, rare.to[k], rare.chance[k]));
    }
    return [...kept];
  }
}

function addEntry(signal: Signal, from: number, to: number, chance: number): void {
  const at = signal.from.findIndex((own, k) => own === from && signal.to[k] === to);
  if (at >= 0) return void (signal.chance[at] += chance);
  signal.from.push(from);
  signal.to.push(to);
  signal.chance.push(chance);
}

/** Writes the belief after a signal, not normalised, and gives the signal's chance. */
export function afterSignal(
  { from, to, chance }: Signal,
  belief: Float64Array,
  after: Float64Array,
): number {
  for (let k = 0; k < after.length; k++) after[k] = 0;
  let total = 0;
  for (let k = 0; k < from.length; k++) {
    const weight = belief[from[k]] * chance[k];
    after[to[k]] += weight;
    total += weight;
  }
  return total;
}
