// Cassandra's format for POMDPs and MDPs. Later entries replace earlier ones, and `*` is every member.
import type { Source, Span } from "../../base/diagnostics/source.js";
import { suggestion } from "../../base/diagnostics/wording.js";
import { checkLimit, shown } from "../failure.js";
import { HEADER, Words } from "./cassandra-words.js";
import { checkSize, numberIn, refuse, RowCheck } from "./input.js";
import {
  certainly,
  entriesOf,
  evenly,
  LIMITS,
  listOf,
  meanOver,
  type Members,
  nameOf,
  nonZero,
  type Process,
  type Row,
  rowOf,
} from "./process.js";

const EVERY = -1;
const WHOLE = /^\d+$/;
const EMPTY: Row = { index: [], chance: [] };
/** Wildcards let a short file ask for much work. This is how much, in table entries. */
const MOST_WORK = 1e8;

class Axis implements Members {
  readonly count: number;
  readonly names?: string[];
  private readonly positions = new Map<string, number>();

  constructor(
    readonly kind: string,
    words?: Words,
  ) {
    this.count = 1;
    if (!words) return;
    const { span } = words;
    const list = words.list();
    const isCount = list.length === 1 && WHOLE.test(list[0]);
    this.count = isCount ? Number(list[0]) : list.length;
    checkLimit(span.source.path, this.count, LIMITS.members, `${kind}s`);
    if (this.count === 0) refuse(span, `There must be at least one ${kind}.`);
    if (isCount) return;
    this.names = list;
    for (const name of list) {
      if (name === "*" || !Number.isNaN(numberIn(name)))
        refuse(
          span,
          `${shown(name)} cannot be a name. Give the number of ${kind}s, or their names.`,
        );
      if (this.positions.has(name)) refuse(span, `Two ${kind}s are named ${shown(name)}.`);
      this.positions.set(name, this.positions.size);
    }
  }

  read(words: Words): number {
    if (words.skip("*")) return EVERY;
    const { word } = words;
    if (word === "" || word === ":") words.expected(`the ${this.kind}`);
    const position = WHOLE.test(word) ? Number(word) : this.positions.get(word);
    if (position === undefined || position >= this.count) {
      const hint =
        position === undefined
          ? suggestion(word, this.positions.keys())
          : ` They count from 0 to ${this.count - 1}.`;
      refuse(words.span, `There is no ${this.kind} ${shown(word)}.${hint}`);
    }
    words.next();
    return position;
  }

  members(index = EVERY): number[] {
    return index === EVERY ? listOf(this.count, (k) => k) : [index];
  }
}

/** A row as it stands so far: the last one given whole, and single entries since. */
interface Draft {
  whole: Row;
  entries?: Map<number, number>;
  /** The last item that wrote to it. */
  span: Span;
}

class Reader {
  private readonly words: Words;
  /** For each item of the header, the words after its keyword. */
  private readonly header = new Map<string, Words>();
  private readonly states: Axis;
  private readonly actions: Axis;
  private readonly observations: Axis;
  private readonly isHidden: boolean;
  private readonly start?: Row;
  private readonly check: RowCheck;
  private readonly drafts = { T: new Map<number, Draft>(), O: new Map<number, Draft>() };
  /** By action and state, then by next state and observation; `order` says which came later. */
  private readonly rewards = new Map<number, Map<number, { order: number; value: number }>>();
  private readonly rewardReads = { next: false, observation: false };
  private work = 0;

  constructor(private readonly source: Source) {
    this.check = new RowCheck(source.path);
    const words = (this.words = new Words(source, 0, this.check));
    while (HEADER.includes(words.word)) {
      if (this.header.has(words.word)) refuse(words.span, `\`${words.word}\` is given twice.`);
      const keyword = words.next();
      this.header.set(keyword, new Words(source, words.span.start, this.check));
      if (keyword === "start" && !words.skip("include")) words.skip("exclude");
      words.colon();
      words.list();
    }
    if (!words.atBreak) words.expected("a header item such as `states:`");
    const axis = (kind: string): Axis =>
      new Axis(
        kind,
        this.item(`${kind}s`) ??
          refuse(words.span, `The header has no \`${kind}s:\`, which must come before this.`),
      );
    this.states = axis("state");
    this.actions = axis("action");
    this.isHidden = this.header.has("observations");
    this.observations = this.isHidden ? axis("observation") : new Axis("observation");
    checkSize(source.path, this.states.count, this.actions.count);
    this.start = this.readStart();
  }

  private item(keyword: string): Words | undefined {
    const words = this.header.get(keyword);
    words?.colon();
    return words;
  }

  private spend(work: number): void {
    const unit = "entries once its wildcards are written out";
    checkLimit(this.source.path, (this.work += work), MOST_WORK, unit);
  }

  private readStart(): Row | undefined {
    const { states } = this;
    const words = this.header.get("start");
    if (!words) return this.isHidden ? evenly(states.members()) : undefined;
    const { span } = words;
    const mode = words.word === ":" ? "" : words.next();
    words.colon();
    const list = new Words(this.source, words.span.start).list();
    if (!mode && list.join() === "uniform") return evenly(states.members());
    const isState = list.length === 1 && WHOLE.test(list[0]) && Number(list[0]) < states.count;
    let row: Row;
    if (!mode && !isState && numberIn(list[0] ?? "") >= -Infinity) {
      row = nonZero(words.numbers(states.count));
      if (!words.atBreak) words.expected(`only ${states.count} probabilities`);
    } else {
      const named = new Set(list.map(() => states.read(words)));
      const isNamed = (state: number): boolean => named.has(state) || named.has(EVERY);
      row = evenly(states.members().filter((state) => isNamed(state) !== (mode === "exclude")));
    }
    return this.check.take(row, (fault) =>
      refuse(span, `The probabilities of the start ${fault}.`),
    );
  }

  /** From `whole` indices on, the entry is a single number. */
  private indices(axes: Axis[], whole = axes.length): number[] {
    const { words } = this;
    const indices = [axes[0].read(words)];
    while (indices.length < axes.length && words.word === ":") {
      if (indices.length >= whole && words.atColonAndNumber) break;
      words.next();
      indices.push(axes[indices.length].read(words));
    }
    if (indices.length >= whole) words.skip(":");
    return indices;
  }

  /** What follows where indices are left out: one row for all, or with `isMatrix` one for each state. */
  private readRows(columns: Axis, isMatrix: boolean): (state: number) => Row {
    const { words, states } = this;
    const { span } = words;
    if (words.skip("identity")) {
      if (columns.count !== states.count) refuse(span, "`identity` needs a square matrix.");
      return certainly;
    }
    let row: Row;
    if (words.skip("uniform")) row = evenly(columns.members());
    else if (columns === states && words.skip("reset"))
      row = this.start ?? refuse(span, "`reset` leads to the start, but the file has no `start`.");
    else {
      const count = isMatrix ? states.count : 1;
      const rows = listOf(count, (k) =>
        nonZero(words.numbers(columns.count, k * columns.count, count * columns.count)),
      );
      return (state) => rows[isMatrix ? state : 0];
    }
    this.spend(row.index.length);
    return () => row;
  }

  private readProbabilities(drafts: Map<number, Draft>, columns: Axis, span: Span): void {
    const { states, actions, words } = this;
    const [action, state, column] = this.indices([actions, states, columns]);
    const [chance] = column === undefined ? [] : words.numbers(1);
    let wholeAt = column === undefined ? this.readRows(columns, state === undefined) : undefined;
    if (column === EVERY) {
      const row = chance === 0 ? EMPTY : nonZero(new Float64Array(columns.count).fill(chance));
      this.spend(row.index.length);
      wholeAt = () => row;
    }
    for (const a of actions.members(action))
      for (const s of states.members(state)) {
        this.spend(10);
        const draft = drafts.get(a * states.count + s) ?? { whole: EMPTY, span };
        drafts.set(a * states.count + s, draft);
        draft.span = span;
        if (wholeAt) [draft.whole, draft.entries] = [wholeAt(s), undefined];
        else (draft.entries ??= new Map()).set(column, chance);
      }
  }

  private setReward([action, state, next, observation = EVERY]: number[], value: number): void {
    const pair = this.keyOf(action, state);
    if (!this.rewards.has(pair)) this.rewards.set(pair, new Map());
    this.spend(10);
    this.rewards.get(pair)!.set(this.keyOf(observation, next), { order: this.work, value });
    this.rewardReads.next ||= next !== EVERY;
    this.rewardReads.observation ||= observation !== EVERY;
  }

  private keyOf(other: number, state: number): number {
    return (other + 1) * (this.states.count + 1) + state + 1;
  }

  private readRewards(span: Span): void {
    const { states, actions, observations, words } = this;
    const axes = [actions, states, states, observations];
    // Some programs write an MDP's rewards with a last `*`.
    const given = this.indices(axes, this.isHidden ? 4 : 3);
    const left = axes.slice(given.length, this.isHidden ? 4 : 3);
    if (left.length > 2)
      refuse(span, "With observations, `R` needs at least an action and a state.");
    const total = left.reduce((product, { count }) => product * count, 1);
    const width = left[1]?.count ?? 1;
    for (let k = 0; k < total; k++) {
      const rest = [Math.floor(k / width), k % width].slice(0, left.length);
      this.setReward([...given, ...rest], words.numbers(1, k, total)[0]);
    }
  }

  private meanReward(action: number, state: number, next: Row, observables?: Row[]): number {
    const { rewardReads } = this;
    const keys = (a: number, b: number): number[] =>
      [a, EVERY].flatMap((first) => [this.keyOf(first, b), this.keyOf(first, EVERY)]);
    const tables = keys(action, state).flatMap((key) => this.rewards.get(key) ?? []);
    const rewardAt = (reached: number, observation: number): number => {
      this.spend(1);
      let last = { order: 0, value: 0 };
      for (const key of keys(observation, reached))
        for (const table of tables) {
          const entry = table.get(key);
          if (entry && entry.order > last.order) last = entry;
        }
      return last.value;
    };
    if (rewardReads.observation && observables)
      return meanOver(next, (to) => meanOver(observables[to], (seen) => rewardAt(to, seen)));
    return rewardReads.next ? meanOver(next, (to) => rewardAt(to, 0)) : rewardAt(0, 0);
  }

  private finished(table: "T" | "O", action: number, state: number): Row {
    const draft = this.drafts[table].get(action * this.states.count + state);
    const { whole = EMPTY, entries, span = this.source.path } = draft ?? {};
    const item = `${table}: ${nameOf(this.actions, action)} : ${nameOf(this.states, state)}`;
    return this.check.take(
      entries ? rowOf(new Map([...entriesOf(whole), ...entries])) : whole,
      (fault) => refuse(span, `The probabilities of ${shown(item)} ${fault}.`),
    );
  }

  private readGoal(): Process["goal"] {
    const [values, rate] = [this.item("values"), this.item("discount")];
    if (values && !/^(reward|cost)s?$/i.test(values.word)) values.expected("`reward` or `cost`");
    const minimizes = /^c/i.test(values?.next() ?? "");
    const span = rate?.span;
    const discount = rate?.number(() => "the discount");
    if (discount !== undefined && (discount < 0 || discount > 1))
      refuse(span!, "The discount must be from 0 to 1.");
    for (const words of [values, rate]) if (words && !words.atBreak) words.expected("one value");
    return { minimizes, discount };
  }

  read(): Process {
    const { words, states, actions, observations, isHidden, start } = this;
    const goal = this.readGoal();
    while (words.word !== "") {
      const { span, word } = words;
      if (HEADER.includes(word)) refuse(span, `\`${word}\` must come before any T, O or R.`);
      if (!words.atBreak) words.expected("`T:`, `O:` or `R:` after the last number of an entry");
      if (word === "O" && !isHidden) refuse(span, "`O` needs `observations:` in the header.");
      words.next();
      words.colon();
      if (word === "R") this.readRewards(span);
      else if (word === "T") this.readProbabilities(this.drafts.T, states, span);
      else this.readProbabilities(this.drafts.O, observations, span);
    }
    const moves = actions
      .members()
      .map((a) => listOf(states.count, (s) => this.finished("T", a, s)));
    // What would be seen in a state that the action never leads to need not be given.
    const observablesOf = (rows: Row[], action: number): Row[] => {
      const reached = new Set(rows.flatMap(({ index }) => index));
      return rows.map((_, s) => (reached.has(s) ? this.finished("O", action, s) : certainly(0)));
    };
    const observables = isHidden ? moves.map(observablesOf) : undefined;
    const choices = listOf(states.count, (state) =>
      moves.map((rows, action) => ({
        action,
        next: rows[state],
        rewards: [this.meanReward(action, state, rows[state], observables?.[action])],
      })),
    );
    return {
      states,
      actions,
      choices,
      rewards: [goal.minimizes ? "cost" : "reward"],
      start,
      observing: observables && { observations, rows: observables },
      goal,
      notes: this.check.notes,
    };
  }
}

export function isCassandra(source: Source): boolean {
  const words = new Words(source);
  return words.word !== "" && words.atBreak;
}

export function readCassandra(source: Source): Process {
  return new Reader(source).read();
}
