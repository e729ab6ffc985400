// Numbers a model's decisions, and lists those worth trying in a state.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import type { Domain } from "../../base/values/domain.js";
import { Streams } from "../context/random.js";
import { type Box, searchBox } from "./box-search.js";
import { GradedNumbers, MOST_NUMBERS } from "./decision-numbers.js";
import type { Point } from "./definition.js";
import { PointCache } from "./point-cache.js";
import type { Program } from "./program.js";
import type { StateSpace } from "./state-space.js";

/** Up to this many combinations of actions can all be tried in one state. */
export const MOST_DECISIONS = 2 ** 26;
/** Among more, listing one state's decisions may take this many tests, which is about a second. */
const MOST_TESTS = 2 ** 22;
/** Lists are kept up to this many numbers in all, about 4 MB, with each list counting for some more. */
const [MOST_KEPT, LIST_OVERHEAD] = [2 ** 20, 64];
/** A search takes at least two tests for each action, and a test takes longer than trying a decision. */
const TRIED_FOR_AN_ACTION = 2;
/** A mean is taken over so many states, or over fewer that have so many decisions between them. */
const SAMPLE = { states: 64, decisions: 1e5 };

/** The decisions of one stage. */
export class Decisions {
  private readonly domains: Domain[];
  private readonly graded?: GradedNumbers;
  private readonly positions: Float64Array;
  private readonly combinations: number;
  readonly budget: number;
  /** What `require` reads besides the actions, and the lists that were made for its values. */
  private readonly conditions: number[];
  private lists: PointCache<{ list?: Int32Array }>;
  private kept = 0;
  private possibleOnes?: Int32Array;
  private inAll?: { list?: Int32Array };
  private readonly box: Box;

  constructor(
    private readonly program: Program,
    private readonly stage: number,
    private readonly actions: number[],
  ) {
    this.domains = actions.map((slot) => program.slots[slot].domain);
    this.graded = GradedNumbers.of(this.domains.map(({ size }) => size));
    this.positions = new Float64Array(actions.length);
    this.combinations = program.combinations(actions);
    this.budget = this.combinations <= MOST_DECISIONS ? Infinity : MOST_TESTS;
    this.conditions = program.plan.allowsReads.filter((slot) => !program.actions.includes(slot));
    this.lists = new PointCache(this.conditions);
    this.box = { lower: this.point(), upper: this.point() };
  }

  private point(): Point {
    const x = this.program.point();
    if (this.program.definition.stages) x[0] = this.stage;
    return x;
  }

  assign(x: Point, decision: number): void {
    const { graded, positions, actions, domains } = this;
    if (!graded) return this.program.assign(x, actions, decision);
    graded.writePositions(decision, positions);
    for (let k = 0; k < actions.length; k++) x[actions[k]] = domains[k].valueAt(positions[k]);
  }

  /** The inverse of `assign`; NaN if an action's value is not a member of its set. */
  numberAt(x: Point): number {
    const { positions, actions, domains } = this;
    for (let k = 0; k < actions.length; k++) positions[k] = domains[k].position(x[actions[k]]);
    const number = this.numberOf(positions);
    if (!(number > Number.MAX_SAFE_INTEGER)) return number;
    return fail(
      "too-large",
      `The model has ${roughCount(this.combinations)} decisions, and at most ${roughCount(Number.MAX_SAFE_INTEGER)} can be numbered. Use fewer actions.`,
    );
  }

  private numberOf(positions: Float64Array): number {
    if (this.graded) return this.graded.numberOf(positions);
    let number = 0;
    for (let k = 0; k < positions.length; k++)
      number = number * this.domains[k].size + positions[k];
    return number;
  }

  /** Those that the requirements on actions alone leave, found by trying every combination. */
  get possible(): Int32Array {
    if (this.possibleOnes) return this.possibleOnes;
    const x = this.point();
    const all = new Int32Array(this.combinations);
    let count = 0;
    for (let decision = 0; decision < all.length; decision++) {
      this.assign(x, decision);
      if (this.program.equations.possible(x) !== 0) all[count++] = decision;
    }
    return (this.possibleOnes = all.slice(0, count));
  }

  /** All that the state allows and perhaps some more, in declared order. Undefined if they are too many. */
  listedAt(x: Point, budget = this.budget): Int32Array | undefined {
    const { conditions, box, actions } = this;
    if (!this.program.equations.mayAllow || actions.length === 0)
      return this.combinations <= MOST_DECISIONS ? this.possible : undefined;
    if (this.fewInAll && this.isInRange(x)) return this.fewInAll;
    if (this.kept > MOST_KEPT) [this.lists, this.kept] = [new PointCache(conditions), 0];
    const known = this.lists.get(x, () => ({}));
    if (known.list) return known.list;
    for (const slot of conditions) box.lower[slot] = box.upper[slot] = x[slot];
    known.list = this.listedIn(box, budget);
    if (known.list) this.kept += known.list.length + LIST_OVERHEAD;
    return known.list;
  }

  private listedIn(box: Box, budget: number): Int32Array | undefined {
    const numbers: number[] = [];
    const isWhole = this.search(this.actions, box, budget, (positions) =>
      numbers.push(this.numberOf(positions)),
    );
    const isNumbered = isWhole && numbers.every((number) => number < MOST_NUMBERS);
    return isNumbered ? new Int32Array(numbers) : undefined;
  }

  /** Every state and every decision of the stage. */
  private wholeBox(): Box {
    const { program } = this;
    const box = { lower: this.point(), upper: this.point() };
    for (const slot of [...this.conditions, ...this.actions]) {
      if (slot === 0 && program.definition.stages) continue;
      box.lower[slot] = program.slots[slot].domain.low;
      box.upper[slot] = program.slots[slot].domain.high;
    }
    return box;
  }

  private isInRange(x: Point): boolean {
    const { slots } = this.program;
    return this.conditions.every(
      (slot) => x[slot] >= slots[slot].domain.low && x[slot] <= slots[slot].domain.high,
    );
  }

  /** Those that any state allows, if trying them all is quicker than a search in each of many states. */
  private get fewInAll(): Int32Array | undefined {
    if (this.inAll) return this.inAll.list;
    const { program, conditions, actions } = this;
    const most = TRIED_FOR_AN_ACTION * actions.length;
    const isWorthIt = program.combinations(conditions) * (most + LIST_OVERHEAD) > MOST_KEPT;
    const list = isWorthIt ? this.listedIn(this.wholeBox(), 4 * most * actions.length) : undefined;
    this.inAll = { list: list && list.length <= most ? list : undefined };
    return this.inAll.list;
  }

  /** The values that some actions may take together in any state, in declared order. There are at least two. */
  settingsOf(slots: number[]): Float64Array[] {
    const { program } = this;
    const box = this.wholeBox();
    const domains = slots.map((slot) => program.slots[slot].domain);
    const settings: Float64Array[] = [];
    const isWhole = this.search(slots, box, this.budget, (positions) =>
      settings.push(positions.map((position, k) => domains[k].valueAt(position))),
    );
    if (!isWhole) refuseDecisions();
    if (settings.length > 1) return settings;
    // The kernels have no dimension of one value, so forbidden combinations make up the number.
    const first = Float64Array.from(domains, (domain) => domain.at(0));
    const moved = domains.findLastIndex(({ size }) => size > 1);
    const second = first.with(moved, domains[moved].at(1));
    const [only = first] = settings;
    return only.every((value, k) => value === first[k]) ? [first, second] : [first, only];
  }

  private search(
    slots: number[],
    box: Box,
    budget: number,
    visit: (positions: Float64Array) => void,
  ): boolean {
    const { program } = this;
    const domains = slots.map((slot) => program.slots[slot].domain);
    return searchBox({ slots, domains, test: program.equations.mayAllow!, budget }, box, visit);
  }
}

export const TOO_MANY_DECISIONS = `of more than ${roughCount(MOST_DECISIONS)} decisions, a \`require\` must leave few enough to list in each state`;

export function refuseDecisions(): never {
  return fail("too-large", `The model is too large to solve exactly: ${TOO_MANY_DECISIONS}.`);
}

const means = new WeakMap<StateSpace, number>();

/** About how many decisions are tried in a state; Infinity if listing them takes more tests than `budget`. */
export function meanDecisions(space: StateSpace, budget = Infinity): number {
  const { program } = space;
  if (!program.equations.mayAllow) return program.decisionCount;
  if (!means.has(space)) {
    const uniform = new Streams(1).stream(0);
    const x = program.point();
    let [states, decisions] = [0, 0];
    for (; states < SAMPLE.states && decisions < SAMPLE.decisions; states++) {
      space.assign(x, Math.floor(uniform() * space.size));
      const own = program.decisionsIn(x);
      const listed = own.listedAt(x, Math.min(budget, own.budget));
      if (!listed) return Infinity;
      decisions += listed.length;
    }
    means.set(space, Math.max(1, decisions / states));
  }
  return means.get(space)!;
}
