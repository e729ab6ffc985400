// One finite kernel for each case of the unseen, over signals that all cases share. It gives both
// the chance of each signal and Bayes' rule, so beliefs are a martingale under it. A state is seen as
// the grid point that it is moved to, and a continuous observation as one of some cells. A stage has
// kernels of its own, and a duration that can teach is one more observation.
//
// Where the cases disagree about a continuous draw, it has the exact probabilities of its distribution,
// since the few points of a rule would tell them apart for free. Where they agree, it keeps its rule.
import type { Equations, Factor, Point } from "../mdp/definition.js";
import { PointCache } from "../mdp/point-cache.js";
import type { Program } from "../mdp/program.js";
import { type Group, groupsIn, requireEveryLikelihood, slotOf } from "../mdp/quantities.js";
import { cuttingsOf, pointOf, readingBy } from "./cells.js";
import {
  areSameRows,
  type GroupTable,
  hashOf,
  isSameTable,
  Tabulator,
  withoutRareSignals,
} from "./group-table.js";
import { informedTable } from "./informed.js";
import { Joiner } from "./joining.js";
import type { Signals } from "./signals.js";
import type { Tracking } from "./tracking.js";

export interface KernelOptions {
  /** A continuous signal rarer than this in every case is folded into the nearest other. */
  rarest?: number;
  /** Whether a duration that the kernel decides weighs each chance by its discount. */
  discounts?: boolean;
  /** How many times the cells of continuous observations are halved. */
  halvings?: number;
  /** Whether the signals tell at least as much as the exact readings, instead of at most as much. */
  isInformed?: boolean;
  /** Whether the signals may have several levels. */
  mayUseLevels?: boolean;
  /** Whether groups are tabulated whole, although they have parts. */
  isWhole?: boolean;
}

/** A group's table, with the rows that agree numbered alike if it has a rule to keep. */
interface Found {
  number: number;
  table: GroupTable;
  kinds?: number[];
}

/** Where nothing makes a far tail matter, it ends at this probability, as it does without beliefs. */
export const RAREST = 1e-12;
/** So many tables are remembered, to be shared among the points that have them. */
const MOST_SHARED = 4096;
/** In nanoseconds, as timed on a normal reading of 40 hidden values. */
const OUTCOME_WORK = 300;

/** The tables of one group. */
class GroupTables {
  readonly tabulator: Tabulator;
  private readonly exact: PointCache<Found | undefined>;
  private readonly ruled: PointCache<Found | undefined>;
  private readonly shared = new Map<number, Found>();
  private count = 0;

  /** `others` are the stage's other groups. */
  constructor(
    private readonly program: Program,
    tracking: Tracking,
    private readonly group: Group,
    private readonly others: Group[],
    private readonly options: KernelOptions,
  ) {
    this.tabulator = new Tabulator(program, tracking, group, !!options.discounts);
    const parents = group.parents.filter((slot) => !program.slots[slot].hidden);
    this.exact = new PointCache(parents);
    this.ruled = new PointCache(parents);
  }

  /** The same object for a table that has been met before. */
  private found(table: GroupTable | undefined): Found | undefined {
    if (!table) return undefined;
    const hash = hashOf(table);
    const same = this.shared.get(hash);
    if (same && isSameTable(same.table, table)) return same;
    const found = { number: this.count++, table };
    if (this.shared.size < MOST_SHARED) this.shared.set(hash, found);
    return found;
  }

  /** By row, a number for all of it that the step carries on: the hypothesis, and what other groups read or the step has led to. */
  private lastingKinds(): number[] {
    const { program, tabulator, others } = this;
    const read = tabulator.reads.filter(
      (slot) =>
        this.group.readsNext ||
        others.some(({ parents, readsNext }) => !readsNext && parents.includes(slot)),
    );
    const x = program.point();
    return tabulator.cases.map((unseen) => {
      program.beliefs.assign(x, unseen);
      const hypothesis = Math.floor(unseen / program.beliefs.cases.hiddenCount);
      return hypothesis * program.combinations(read) + program.combinationAt(x, read);
    });
  }

  private tabulated(x: Point, equations: Equations): GroupTable | undefined {
    const { program, tabulator, group, others } = this;
    const least = Math.min(...group.quantities.map(({ least = RAREST }) => least));
    const { halvings = 0, rarest = least, isInformed } = this.options;
    const fill = equations.evidence[group.number];
    const observations = readingsIn(program, [group, ...others]);
    const cuttings = cuttingsOf(tabulator, fill, x, observations, halvings);
    if (!cuttings) return undefined;
    const informs = isInformed && cuttings.length > 0;
    const cuts = cuttings.map((cutting) => cutting?.cuts.map((cut) => pointOf(cutting, cut)));
    const table = informs
      ? informedTable(tabulator, fill, x, cuttings, this.lastingKinds())
      : tabulator.tabulate(x, readingBy(tabulator, fill, cuts));
    const continuous = group.quantities
      .filter(({ id }) => !slotOf(program, id)?.hidden)
      .map((quantity) => !!quantity.continuous);
    return table && continuous.includes(true)
      ? withoutRareSignals(table, continuous, rarest, program.beliefs.cases.hiddenCount)
      : table;
  }

  /** `rows` are those that have any weight. */
  at(x: Point, rows: number[], keep: boolean, equations: Equations): Found | undefined {
    const through = (
      cache: PointCache<Found | undefined>,
      make: () => GroupTable | undefined,
    ): Found | undefined => (keep ? cache.get(x, () => this.found(make())) : this.found(make()));
    const exact = through(this.exact, () => this.tabulated(x.slice(), equations));
    const { byRule } = this.group;
    if (!exact || byRule === undefined) return exact;
    if (!rows.every((row) => areSameRows(exact.table, rows[0], row))) return exact;
    const reading = { ...readingBy(this.tabulator, equations.evidence[byRule], []), isBlind: true };
    return through(this.ruled, () => this.tabulator.tabulate(x.slice(), reading));
  }
}

/** How many continuous observations some groups have. */
function readingsIn(program: Program, groups: Group[]): number {
  return groups
    .flatMap(({ quantities }) => quantities)
    .filter(({ id, continuous }) => continuous && !slotOf(program, id)).length;
}

/** Whether the cases that have weight decide if some draw keeps its rule. */
export function hasRulesToKeep({ plan }: Program): boolean {
  return plan.evidence.some(({ byRule }) => byRule !== undefined);
}

/** Which hypotheses have any weight, as a digit for each; empty if all have. */
export function supportOf({ beliefs }: Program, weights: Float64Array): string {
  const shares = beliefs.ofHypotheses(weights);
  return shares.includes(0) ? shares.map((weight) => Number(weight > 0)).join("") : "";
}

export class Kernels {
  readonly groups: Group[];
  /** The quantities that signals give values for, and the visible states among them. */
  readonly seen: number[];
  readonly moved: number[];
  readonly parents: number[];
  /** Whether it decides the step's duration, and whether it cuts an observation into cells. */
  readonly lasts: boolean;
  readonly cuts: boolean;
  private readonly tables: GroupTables[];
  private readonly joiner: Joiner;
  /** A reading may be undefined at hidden states that the step cannot lead to. Its group is then taken whole. */
  private readonly wholeKernels?: () => Kernels;
  private readonly joined = new Map<string, Signals>();
  /** By support: each group's rows that have weight, and the signals so far. */
  private readonly views = new Map<
    string,
    { rows: number[][]; cache: PointCache<Signals | undefined> }
  >();

  constructor(
    private readonly program: Program,
    tracking: Tracking,
    stage: number,
    private readonly options: KernelOptions = {},
  ) {
    const groups = groupsIn(program, stage).filter(({ informative }) => informative);
    this.groups = groups;
    for (const group of groups) requireEveryLikelihood(program, group);
    this.lasts = groups.some(({ lasts }) => lasts);
    this.cuts = readingsIn(program, groups) > 0;
    this.seen = groups
      .flatMap((group) => group.quantities.map(({ id }) => id))
      .filter((id) => !slotOf(program, id)?.hidden);
    this.moved = this.seen.filter((id) => slotOf(program, id));
    this.parents = [...new Set(groups.flatMap(({ parents }) => parents))].filter(
      (slot) => !program.slots[slot].hidden,
    );
    const parts = groups
      .flatMap((group) => (options.isWhole ? [group] : (group.parts ?? [group])))
      .sort((a, b) => Number(!!a.readsNext) - Number(!!b.readsNext));
    let whole: Kernels | undefined;
    if (parts.length > groups.length)
      this.wholeKernels = () =>
        (whole ??= new Kernels(program, tracking, stage, { ...options, isWhole: true }));
    this.tables = parts.map((group) => {
      const others = parts.filter((other) => other !== group);
      return new GroupTables(program, tracking, group, others, options);
    });
    const tabulators = this.tables.map(({ tabulator }) => tabulator);
    this.joiner = new Joiner(program, tracking, tabulators, this.seen);
  }

  /** The nanoseconds that its tables should have taken. */
  get work(): number {
    return this.tables.reduce((sum, { tabulator }) => sum + OUTCOME_WORK * tabulator.outcomes, 0);
  }

  /** Whether it moves any of a factor's targets, or decides its duration. The factor is then not needed. */
  replaces({ targets, lasts }: Factor): boolean {
    return (
      (!!lasts && this.lasts) ||
      this.groups.some(({ quantities }) => quantities.some(({ id }) => targets.includes(id)))
    );
  }

  private viewFor(support: string): { rows: number[][]; cache: PointCache<Signals | undefined> } {
    const known = this.views.get(support);
    if (known) return known;
    const { hiddenCount } = this.program.beliefs.cases;
    const hasWeight = (row: number, unseen: number): boolean =>
      row >= 0 && support[Math.floor(unseen / hiddenCount)] !== "0";
    const rows = this.tables.map(({ tabulator }) => [
      ...new Set(tabulator.rowOf.filter(hasWeight)),
    ]);
    return this.views.set(support, { rows, cache: new PointCache(this.parents) }).get(support)!;
  }

  /**
   * Undefined if some case meets a fault here. A transition that reads the belief needs the
   * `equations` under it, and is never kept. Without a `support`, every hypothesis has weight.
   */
  at(x: Point, keep = true, equations?: Equations, support = ""): Signals | undefined {
    const { rows, cache } = this.viewFor(support);
    const isKept = keep && !equations;
    const compute = (): Signals | undefined => {
      const found = this.tables.map((tables, k) =>
        tables.at(x, rows[k], isKept, equations ?? this.program.equations),
      );
      if (!found.every((own) => own !== undefined))
        return this.wholeKernels?.().at(x, keep, equations, support);
      const key = found.map(({ number }) => number).join();
      const tables = found.map(({ table }) => table);
      const signals = this.joined.get(key) ?? this.joiner.join(tables, !!this.options.mayUseLevels);
      if (isKept) this.joined.set(key, signals);
      return signals;
    };
    return isKept ? cache.get(x, compute) : compute();
  }
}
