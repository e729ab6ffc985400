// One thread's part in solving a grid of beliefs whose rows are too many to keep. A row is worked out
// from the hypotheses' own tables whenever it is needed, and only the present policy's are kept.
import { codeOf, decisionIn, STOPPED } from "../../base/values/decision-code.js";
import { tieAt } from "../engines/backup.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Point } from "../mdp/definition.js";
import { Dynamics } from "../mdp/dynamics.js";
import { allows, deadEnd, meanReward } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { FactorRow } from "../mdp/row.js";
import { StateSpace } from "../mdp/state-space.js";
import { refuseSize } from "../mdp/too-large.js";
import type { Work } from "../threads/pool.js";
import { BeliefMdp } from "./belief-mdp.js";
import { BLOCK, ENTRY_BYTES, type GridKernels } from "./grid-kernels.js";
import type { Signals } from "./signals.js";
import { trackingOf } from "./tracking.js";

/** Its arrays are shared among the threads. A state is a visible one and then a belief. */
export interface GridTables {
  weights: Weights;
  /** By state: what a round reads and writes, and the code of the decision whose row is kept. */
  values: Float64Array;
  out: Float64Array;
  codes: Int32Array;
  /** By state and decision: the reward, which is -∞ if it is forbidden, and a ceiling on the Q-value less `rise`. */
  rewards: Float64Array;
  ceilings: Float64Array;
  /** By state, where its row begins, and its blocks and those that it has room for. Places count words of 8 bytes. */
  starts: Int32Array;
  lengths: Int32Array;
  rooms: Int32Array;
  /** The kernels' memory, the place from which it is free, and the words of a kept block. */
  memory: WebAssembly.Memory;
  end: Int32Array;
  blockWords: number;
  module: WebAssembly.Module;
  /** By turn, the last round in which a thread took it. And how many threads have joined. */
  taken: Int32Array;
  joined: Int32Array;
  threads: number;
  /** By task of this round, the visible state that it took, or -1. */
  visibles: Int32Array;
  /**
   * The kept rows have single precision. By state, `bases` holds what makes a row's Q-value exact at the
   * values that it was made with, so it errs by no more than that precision times their move since.
   */
  bases: Float64Array;
}

/** A sweep over all decisions, or else a product with the kept rows. */
export interface GridRound {
  number: number;
  /** A sweep that `renews` makes each kept row again. `error` is a bound on that of any Q-value. */
  sweep?: { isFirst: boolean; renews: boolean; tie: number; rise: number; error: number };
}

/** Some signals, as the kernels read them. */
interface Table {
  address: number;
  signals: number;
}

/** What a thread holds for one decision. */
interface Choice {
  /** By support, in the present visible state. */
  tables: (Table | undefined)[];
  /** The address of the values after the other factors, or 0 at a fault. */
  later: number;
  /** The address of the last row that was made, its blocks, and the entries that there is room for. */
  row: number;
  blocks: number;
  room: number;
}

/** The values after the other factors, by combination, for one round and one setting of what those read. */
interface Summed {
  key: string;
  values: Float64Array;
}

/** Writes a mixture of runs of `values`, which begin at `first` plus each shift. Three are added in one pass. */
function mixRuns(
  to: Float64Array,
  values: Float64Array,
  first: number,
  shifts: Int32Array,
  chances: Float64Array,
): void {
  const last = shifts.length - 1;
  to.fill(0);
  for (let term = 0; term <= last; term += 3) {
    const a = first + shifts[term];
    const b = first + shifts[Math.min(term + 1, last)];
    const c = first + shifts[Math.min(term + 2, last)];
    const ofA = chances[term];
    const ofB = term + 1 <= last ? chances[term + 1] : 0;
    const ofC = term + 2 <= last ? chances[term + 2] : 0;
    for (let k = 0; k < to.length; k++)
      to[k] += ofA * values[a + k] + ofB * values[b + k] + ofC * values[c + k];
  }
}

export class GridRows {
  private readonly program: Program;
  private readonly space: StateSpace;
  private readonly beliefs: number;
  private readonly x: Point;
  /** By combination of what the belief's factor moves, its offset among the states. */
  private readonly offsets: Int32Array;
  /** The other factors' rows, and what they read. */
  private readonly others: FactorRow[];
  private readonly othersRead: number[];
  /** The visible states in an order in which neighbours share what those read. */
  private readonly turns: Int32Array;
  private readonly kernels: GridKernels;
  private readonly buffer: ArrayBufferLike;
  /** By belief, the address of its weights and the number of its support. */
  private readonly addresses: number[] = [];
  private readonly supports: number[] = [];
  private readonly copies = new Map<Signals, Table>();
  /** By decision. */
  private readonly summed: Summed[];
  private readonly choices: Choice[];
  private readonly qValues: Float64Array;
  /** The turn at which this thread begins each round, and where it has got to. */
  private readonly home: number;
  private place = { round: 0, turn: 0 };

  constructor(
    private readonly mdp: BeliefMdp,
    private readonly tables: GridTables,
  ) {
    const program = (this.program = mdp.program);
    const space = (this.space = new StateSpace(program, { order: program.states }));
    const { factors } = program.plan;
    const rows = factors.map(
      ({ targets }) =>
        new FactorRow(
          targets.map((slot) => program.slots[slot]),
          targets.map((slot) => space.strides[slot]),
        ),
    );
    const { targets } = factors.at(-1)!;
    const x = (this.x = program.point());
    this.offsets = new Int32Array(program.combinations(targets)).map((_, combination) => {
      program.assign(x, targets, combination);
      return space.indexAt(x);
    });
    this.beliefs = mdp.simplex.size;
    this.others = rows.slice(0, -1);
    this.othersRead = [...new Set(factors.slice(0, -1).flatMap(({ parents }) => parents))];
    const sortKeys = Array.from(tables.taken, (_, visible) => {
      space.assign(x, visible * this.beliefs);
      return program.combinationAt(
        x,
        this.othersRead.filter((slot) => program.states.includes(slot)),
      );
    });
    this.turns = Int32Array.from(sortKeys.keys()).sort(
      (a, b) => sortKeys[a] - sortKeys[b] || a - b,
    );
    const { module, memory } = tables;
    this.buffer = memory.buffer;
    this.kernels = new WebAssembly.Instance(module, { grid: { memory } })
      .exports as unknown as GridKernels;
    const numbers = new Map<string, number>();
    for (let belief = 0; belief < this.beliefs; belief++) {
      const weights = this.floats(mdp.tracking.size);
      weights.set(mdp.simplex.point(belief));
      this.addresses.push(weights.byteOffset);
      x[program.states.length - 1] = belief;
      const support = mdp.supportAt(x);
      if (!numbers.has(support)) numbers.set(support, numbers.size);
      this.supports.push(numbers.get(support)!);
    }
    const decisions = { length: program.decisionCount };
    this.summed = Array.from(decisions, () => ({
      key: "",
      values: this.floats(this.offsets.length),
    }));
    this.choices = Array.from(decisions, () => ({
      tables: [],
      later: 0,
      row: 0,
      blocks: 0,
      room: 0,
    }));
    this.qValues = new Float64Array(program.decisionCount);
    this.home = Math.floor(
      (tables.taken.length * Atomics.add(tables.joined, 0, 1)) / tables.threads,
    );
  }

  /** The place of some new words of the kernels' memory. */
  private reserve(words: number): number {
    const place = Atomics.add(this.tables.end, 0, words);
    const { byteLength } = this.buffer;
    if (8 * (place + words) > byteLength) refuseSize(this.program, 2 * byteLength, byteLength);
    return place;
  }

  private floats(length: number): Float64Array {
    return new Float64Array(this.buffer, 8 * this.reserve(length), length);
  }

  /** A thread takes much the same visible states in every round, and so makes the hypotheses' tables only for those. */
  private take(round: number): number {
    const { taken } = this.tables;
    if (this.place.round !== round) this.place = { round, turn: this.home };
    const { place } = this;
    while (Atomics.exchange(taken, place.turn, round) === round)
      place.turn = (place.turn + 1) % taken.length;
    return this.turns[place.turn];
  }

  /** The mean of the values over the other factors, for a decision in the present visible state. */
  private laterFor(decision: number, round: number): number {
    const { program, x, offsets, summed, beliefs } = this;
    const { values } = this.tables;
    program.decide(x, decision);
    let key = `${round}`;
    for (const slot of this.othersRead) key += ` ${x[slot]}`;
    // Those of later decisions may yet be written over.
    const known = summed.find((own, k) => k <= decision && own.key === key);
    if (known) return known.values.byteOffset;
    let terms = [[0, 1]];
    for (const [factor, row] of this.others.entries()) {
      row.clear();
      program.equations.factors[factor](x, row);
      if (row.stray) return 0;
      terms = terms.flatMap(([offset, chance]) =>
        Array.from({ length: row.count }, (_, k) => [
          offset + row.offset(k),
          chance * row.weight[k],
        ]),
      );
    }
    const later = summed[decision].values;
    const shifts = Int32Array.from(terms, ([offset]) => offset);
    const chances = Float64Array.from(terms, ([, chance]) => chance);
    for (let first = 0; first < later.length; first += beliefs)
      mixRuns(later.subarray(first, first + beliefs), values, offsets[first], shifts, chances);
    summed[decision].key = key;
    return later.byteOffset;
  }

  /** Does one more visible state. A fault is met again when the main thread repeats the task. */
  runNext(round: GridRound, task: number): void {
    const { visibles } = this.tables;
    if (visibles[task] < 0) visibles[task] = this.take(round.number);
    this.run(visibles[task], round);
  }

  /** For all beliefs in one visible state. */
  private run(visible: number, { number, sweep }: GridRound): void {
    const { x, beliefs, program, choices } = this;
    const { discount } = program;
    const { codes, out } = this.tables;
    this.space.assign(x, visible * beliefs);
    choices.forEach((choice, decision) => {
      choice.later = this.laterFor(decision, number);
      choice.tables.length = 0;
    });
    for (let belief = 0, state = visible * beliefs; belief < beliefs; belief++, state++) {
      if (codes[state] === STOPPED) out[state] = 0;
      else if (!sweep) out[state] = discount * this.product(state, decisionIn(codes[state]));
      else {
        x[program.states.length - 1] = belief;
        if (sweep.isFirst) this.listRewards(state);
        this.backUp(state, sweep);
      }
    }
  }

  private product(state: number, decision: number): number {
    const { starts, lengths } = this.tables;
    return this.kernels.keptMean(starts[state] << 3, lengths[state], this.choices[decision].later);
  }

  private listRewards(state: number): void {
    const { program, x, choices } = this;
    const { rewards, ceilings } = this.tables;
    let isDeadEnd = true;
    for (
      let decision = 0, at = state * choices.length;
      decision < choices.length;
      decision++, at++
    ) {
      program.decide(x, decision);
      rewards[at] = ceilings[at] = -Infinity;
      if (!allows(program, x)) continue;
      rewards[at] = program.sign * meanReward(program, x, program.definition.objective!.reward);
      ceilings[at] = Infinity;
      isDeadEnd = false;
    }
    if (isDeadEnd) throw deadEnd(program, x);
  }

  /** For a decision at the present point. Without hidden states, a signal leaves each hypothesis as it is. */
  private tableFor(decision: number): Table {
    const { mdp, x, beliefs } = this;
    this.program.decide(x, decision);
    const signals = mdp.signalsAt(x);
    if (!signals || !this.choices[decision].later) new Dynamics(this.space).check(x);
    const known = this.copies.get(signals!);
    if (known) return known;
    const { count, start, from, chance } = signals!.flat;
    const width = mdp.tracking.size + 1;
    const floats = this.floats(count * width);
    const words = new Int32Array(floats.buffer, floats.byteOffset, 2 * floats.length);
    for (let signal = 0; signal < count; signal++) {
      for (let k = start[signal]; k < start[signal + 1]; k++)
        floats[signal * width + from[k]] += chance[k];
      words[2 * (signal + 1) * width - 2] = beliefs * signals!.combinations![signal];
    }
    const table = { address: floats.byteOffset, signals: count };
    this.copies.set(signals!, table);
    return table;
  }

  private qValue(state: number, decision: number): number {
    const { kernels, choices } = this;
    const choice = choices[decision];
    const belief = state % this.beliefs;
    const { address, signals } = (choice.tables[this.supports[belief]] ??= this.tableFor(decision));
    const entries = signals * this.mdp.tracking.size + BLOCK;
    if (entries > choice.room) {
      choice.room = 2 * entries;
      choice.row = this.reserve((choice.room * ENTRY_BYTES) / 8) << 3;
    }
    choice.blocks = kernels.split(address, signals, this.addresses[belief], choice.row);
    const mean = kernels.mean(choice.row, choice.blocks, choice.later);
    return this.tables.rewards[state * choices.length + decision] + this.program.discount * mean;
  }

  /** A decision is passed over while its ceiling is below the best. The last one taken is tried first. */
  private backUp(
    state: number,
    { renews, tie, rise, error }: NonNullable<GridRound["sweep"]>,
  ): void {
    const { choices, qValues } = this;
    const { codes, ceilings, bases, out } = this.tables;
    const { discount } = this.program;
    const last = decisionIn(codes[state]);
    let best = -Infinity;
    for (let turn = 0; turn < choices.length; turn++) {
      const decision = (last + turn) % choices.length;
      const at = state * choices.length + decision;
      qValues[decision] = -Infinity;
      if (!(ceilings[at] + rise > best - 2 * tie)) continue;
      qValues[decision] =
        turn > 0 || renews
          ? this.qValue(state, decision)
          : bases[state] + discount * this.product(state, decision);
      ceilings[at] = qValues[decision] - rise + error;
      best = Math.max(best, qValues[decision]);
    }
    const least = best - tieAt(tie, best);
    let chosen = 0;
    while (qValues[chosen] < least) chosen++;
    let isTied = false;
    for (let other = chosen + 1; other < choices.length; other++)
      isTied ||= qValues[other] >= least;
    out[state] = qValues[chosen];
    codes[state] = codeOf(chosen, isTied);
    if (!renews && chosen === last) return;
    this.keep(state, choices[chosen]);
    bases[state] = qValues[chosen] - discount * this.product(state, chosen);
  }

  private keep(state: number, { row, blocks }: Choice): void {
    const { starts, lengths, rooms, blockWords } = this.tables;
    if (blocks > rooms[state]) {
      starts[state] = this.reserve(blocks * blockWords);
      rooms[state] = blocks;
    }
    lengths[state] = blocks;
    this.kernels.keep(row, blocks, starts[state] << 3);
  }
}

/** A task is one visible state, with all its beliefs. */
export const GRID_ROWS: Work<GridTables, GridRound> = {
  name: "grid",
  begin([pomdp], tables) {
    const program = pomdp.at(tables.weights);
    const rows = new GridRows(
      new BeliefMdp(program, trackingOf(program.beliefs, true, tables.weights)),
      tables,
    );
    return (round) => (task) => rows.runNext(round, task);
  },
};
