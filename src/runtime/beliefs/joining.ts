// Joins the tables of a stage's groups into its signals: multiplied out, or where that would be much
// larger, as a level for each group, which sums out a hidden state once the last group has read it.
import type { Program } from "../mdp/program.js";
import type { GroupTable, Tabulator } from "./group-table.js";
import { type Level, LevelBuilder, Signals } from "./signals.js";
import type { Tracking } from "./tracking.js";

/** Levels are used if they have this many times fewer entries, and the product has so many. */
const WORTH_LEVELS = { ratio: 3, entries: 2e4 };
const WIDEST_LEVEL = 2 ** 22;

/** One group's turn. A vector has a weight for each hypothesis and combination of `before` or `after`. */
interface Turn {
  group: number;
  before: Held;
  after: Held;
}

/** The hidden states whose present values are still needed, and those whose next values are known. */
interface Held {
  present: number[];
  next: number[];
}

export class Joiner {
  private readonly turns: Turn[] = [];
  /** By group, the level last made, since most tables are the same for most decisions. */
  private readonly made: WeakMap<GroupTable, Level>[];

  /** By group, where its seen quantities stand among those of a signal. */
  private readonly positions: number[][];

  /** The groups that read next states come last. */
  constructor(
    private readonly program: Program,
    private readonly tracking: Tracking,
    private readonly groups: Tabulator[],
    private readonly seen: number[],
  ) {
    this.positions = groups.map(({ group }) =>
      group.quantities.map(({ id }) => seen.indexOf(id)).filter((k) => k >= 0),
    );
    this.made = groups.map(() => new WeakMap());
    const { hidden } = program.beliefs.cases;
    let before: Held = { present: hidden, next: [] };
    let waiting = groups.map((_, group) => group);
    // A group with signals goes late, since all that follows it is done again for each of them.
    const costOf = ({ group, after }: Turn): number =>
      this.widthOf(after) *
      (groups[group].group.quantities.length > groups[group].moves.length ? 4 : 1);
    while (waiting.length > 0) {
      const moving = waiting.filter((group) => !groups[group].group.readsNext);
      const options = (moving.length > 0 ? moving : waiting).map((group): Turn => {
        const isNeeded = (slot: number): boolean =>
          moving.some((other) => other !== group && groups[other].reads.includes(slot));
        const next = hidden.filter(
          (slot) => before.next.includes(slot) || groups[group].moves.includes(slot),
        );
        return { group, before, after: { present: before.present.filter(isNeeded), next } };
      });
      const turn = options.reduce((a, b) => (costOf(b) < costOf(a) ? b : a));
      this.turns.push(turn);
      waiting = waiting.filter((group) => group !== turn.group);
      before = turn.after;
    }
  }

  private widthOf({ present, next }: Held): number {
    const { program } = this;
    return program.beliefs.cases.hypotheses.length * program.combinations([...present, ...next]);
  }

  /** The `tables` go by group. */
  join(tables: GroupTable[], mayUseLevels: boolean): Signals {
    if (!(mayUseLevels && this.suitsLevels(tables))) return this.multipliedOut(tables);
    const levels = this.turns.map((turn) => {
      const [made, table] = [this.made[turn.group], tables[turn.group]];
      return made.get(table) ?? made.set(table, this.levelOf(turn, table)).get(table)!;
    });
    const choices = this.turns.reduce(
      (sofar, { group }) =>
        sofar.flatMap((choice) => tables[group].values.map((_, k) => choice.with(group, k))),
      [tables.map(() => 0)],
    );
    return this.signalsOf(levels, tables, choices);
  }

  private suitsLevels(tables: GroupTable[]): boolean {
    const lengths = tables.map(({ start, chance }) => chance.length / (start.length - 1));
    const product = lengths.reduce((a, b) => a * b, this.program.beliefs.size);
    if (product < WORTH_LEVELS.entries) return false;
    let [signals, entries] = [1, 0];
    for (const { group, before, after } of this.turns) {
      if (this.widthOf(after) > WIDEST_LEVEL) return false;
      const { length } = tables[group].values;
      entries += signals * (this.widthOf(before) * lengths[group] + length * this.widthOf(after));
      signals *= length;
    }
    return WORTH_LEVELS.ratio * entries < product;
  }

  /** A choice gives each group's own signal. */
  private signalsOf(levels: Level[], tables: GroupTable[], choices: number[][]): Signals {
    const width = this.seen.length;
    const values = new Float64Array(choices.length * width);
    choices.forEach((choice, signal) =>
      this.positions.forEach((positions, group) => {
        const own = tables[group].values[choice[group]];
        for (let k = 0; k < own.length; k++) values[signal * width + positions[k]] = own[k];
      }),
    );
    const timing = this.groups.findIndex(({ group }) => group.lasts);
    const durations =
      timing < 0 ? undefined : choices.map((choice) => tables[timing].durations[choice[timing]]);
    const readings =
      levels.length > 1 ? this.groups.filter(({ group }) => group.readsNext).length : 0;
    return new Signals(levels, values, durations, readings);
  }

  private multipliedOut(tables: GroupTable[]): Signals {
    const { groups, tracking } = this;
    const { size, cases } = this.program.beliefs;
    const builder = new LevelBuilder();
    const numbers = new Map<number, number>();
    const choices: number[][] = [];
    const choice = tables.map(() => 0);
    let [unseen, from, first] = [0, 0, 0];
    const walk = (group: number, key: number, to: number, weight: number): void => {
      if (group === tables.length) {
        if (!numbers.has(key)) numbers.set(key, choices.push(choice.slice()) - 1);
        return builder.add(numbers.get(key)!, from, first + to, weight);
      }
      const { values, start, signal, hidden, chance } = tables[group];
      const { rowOf, group: own } = groups[group];
      const row = rowOf[own.readsNext ? unseen - (unseen % cases.hiddenCount) + to : unseen];
      for (let k = start[row]; k < start[row + 1]; k++) {
        choice[group] = signal[k];
        walk(group + 1, key * values.length + signal[k], to + hidden[k], weight * chance[k]);
      }
    };
    for (; unseen < size; unseen++) {
      const [tracked, share] = tracking.place(unseen);
      from = tracked;
      first = tracked - (unseen % cases.hiddenCount);
      if (share > 0) walk(0, 0, 0, share);
    }
    return this.signalsOf([builder.finish(choices.length, tracking.size)], tables, choices);
  }

  private levelOf(turn: Turn, { values, start, signal, hidden, chance }: GroupTable): Level {
    const { program, tracking, turns } = this;
    const { hidden: slots, hiddenCount, hypotheses } = program.beliefs.cases;
    const { before, after } = turn;
    const { rowOf, moves, group } = this.groups[turn.group];
    const [isFirst, isLast] = [turn === turns[0], turn === turns.at(-1)];
    const [present, next] = [program.point(), program.point()];
    const nextCount = program.combinations(after.next);
    // What the group's own next states add to the number of a weight after it.
    const offsets = new Map<number, number>();
    for (let own = 0; own < program.combinations(moves); own++) {
      program.assign(next, moves, own);
      offsets.set(program.combinationAt(next, slots), program.combinationAt(next, after.next));
    }
    program.assign(next, moves, 0);
    const builder = new LevelBuilder();
    const [inputs, outputs] = [before, after].map((held) => this.widthOf(held) / hypotheses.length);
    const known = program.combinations(before.next);
    for (let input = 0; input < inputs; input++) {
      program.assign(present, before.present, Math.floor(input / known));
      program.assign(next, before.next, input % known);
      const read = program.combinationAt(group.readsNext ? next : present, slots);
      const output =
        program.combinationAt(present, after.present) * nextCount +
        program.combinationAt(next, after.next);
      hypotheses.forEach((_, hypothesis) => {
        const [tracked, share] = tracking.place(hypothesis * hiddenCount);
        if (share === 0) return;
        const from = input + (isFirst ? tracked : hypothesis * inputs);
        const to = output + (isLast ? tracked : hypothesis * outputs);
        const row = rowOf[hypothesis * hiddenCount + read];
        for (let k = start[row]; k < start[row + 1]; k++)
          builder.add(
            signal[k],
            from,
            to + offsets.get(hidden[k])!,
            chance[k] * (isFirst ? share : 1),
          );
      });
    }
    return builder.finish(values.length, isLast ? tracking.size : this.widthOf(after));
  }
}
