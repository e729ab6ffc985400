// A process from the arrays of MDPtoolbox or QuantEcon, found by their usual names.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import type { Variables } from "./arrays.js";
import { checkSize, refuse, RowCheck } from "./input.js";
import {
  cellsOf,
  complain,
  type Layout,
  LAYOUTS,
  type Matrices,
  matricesOf,
  type Named,
  numeric,
  partsOf,
  rowsOf,
} from "./matrices.js";
import {
  type Choice,
  entriesOf,
  listOf,
  meanOver,
  type Members,
  nonZero,
  type Process,
  type Row,
} from "./process.js";
import { Arrays, COSTS, isLogical, mayBeChances, REWARDS, TRANSITIONS } from "./toolbox-names.js";

/** What the user says where the file leaves it open. */
export interface ToolboxOptions {
  axes?: Layout;
  /** The names of the arrays. */
  transitions?: string;
  rewards?: string;
  discount?: number;
  horizon?: number;
}

/** An action is forbidden where its reward is minus infinity, and may then lack a row. */
interface Pairs {
  states: number;
  actions: number;
  at(state: number, action: number): [next: Row, reward: number] | undefined;
  layout?: Layout;
  names?: string[];
  /** The array that they were read from. */
  rewards: Named;
}

class Reader {
  constructor(
    private readonly file: string,
    private readonly arrays: Arrays,
    private readonly first: number,
    private readonly options: ToolboxOptions,
  ) {}

  /** `read` refuses an array whose shape does not suit. */
  private rewardsFor<T>(transitions: Named, read: (rewards: Named) => T): [Named, T] {
    const fits = (named: Named): boolean => {
      if (named.name === transitions.name) return false;
      try {
        read(named);
        return true;
      } catch (thrown) {
        if (thrown instanceof DiagnosticError) return false;
        throw thrown;
      }
    };
    const rewards = this.arrays.choose(REWARDS, this.options.rewards, fits);
    return [rewards, read(rewards)];
  }

  private vector(
    named: Named,
    length: number,
    rule: string,
    holds: (x: number) => boolean,
  ): number[] {
    const cells = cellsOf(named, length);
    const what = length === 1 ? "one number" : `${length} numbers, each`;
    return cells?.every(holds) ? cells : complain(named, `must be ${what} ${rule}`);
  }

  private optional(
    length: number,
    rule: string,
    holds: (x: number) => boolean,
    name: string,
  ): number[] | undefined {
    const named = this.arrays.find(name);
    return named && this.vector(named, length, rule, holds);
  }

  private texts(name: string): string[] | undefined {
    const array = this.arrays.find(name)?.array;
    const parts = array?.kind === "cells" ? array.cells : array ? [array] : [];
    const texts = parts.flatMap((part) => (part.kind === "text" ? part.texts : []));
    return texts.length > 0 ? texts : undefined;
  }

  private members(name: string, count: number, own?: string[]): Members {
    const names = own ?? this.texts(name);
    return { count, names: names?.length === count ? names : undefined, first: this.first };
  }

  /** QuantEcon's form with a row for each allowed pair. */
  private listedPairs(moves: Named): Pairs {
    const rowAt = rowsOf(moves);
    const [count, states] = numeric(moves).shape;
    const [ofState, ofAction] = ["s_indices", "a_indices"].map((name, k) =>
      this.vector(
        this.arrays.find(name) ?? refuse(this.file, `The pairs need \`${name}\` too.`),
        count,
        `a whole number from 0${k === 0 ? ` to ${states - 1}` : ""}`,
        (x) => Number.isInteger(x) && x >= 0 && (k > 0 || x < states),
      ),
    );
    const actions = ofAction.reduce((most, action) => Math.max(most, action + 1), 1);
    checkSize(this.file, states, actions);
    const [rewards, values] = this.rewardsFor(moves, (named) =>
      this.vector(named, count, "a pair's reward", () => true),
    );
    const pairs = new Map(ofState.map((state, pair) => [state * actions + ofAction[pair], pair]));
    if (pairs.size < count) refuse(this.file, "`s_indices` and `a_indices` list a pair twice.");
    const at: Pairs["at"] = (state, action) => {
      const pair = pairs.get(state * actions + action);
      return pair === undefined ? undefined : [rowAt(pair), values[pair]];
    };
    return { states, actions, at, rewards };
  }

  private rewardReader(
    rewards: Named,
    moves: Matrices,
  ): (state: number, action: number, next: Row) => number {
    const { states, actions } = moves;
    const { array } = rewards;
    if (array.kind !== "cells") {
      const byPair = cellsOf(rewards, states, actions);
      if (byPair) return (state, action) => byPair[state * actions + action];
      const turned = cellsOf(rewards, actions, states);
      if (turned) return (state, action) => turned[action * states + state];
      const byState = cellsOf(rewards, states);
      if (byState) return (state) => byState[state];
    }
    // A data frame, or any other list, may have a column for each action.
    const columns = partsOf(rewards, moves.names).map((part) => cellsOf(part, states));
    if (columns.length === actions && columns.every((column) => column !== undefined))
      return (state, action) => columns[action][state];
    const isLikeMoves =
      array.kind === "cells" || numeric(rewards).shape.length === 3 || actions === 1;
    const byMove = isLikeMoves
      ? matricesOf(rewards, moves.layout ?? "state,next,action", moves.names)
      : undefined;
    if (byMove?.states !== states || byMove.actions !== actions)
      return complain(
        rewards,
        `must be ${states} × ${actions}, states by actions, or shaped like the transitions`,
      );
    return (state, action, next) => {
      const byNext = new Map(entriesOf(byMove.row(state, action)));
      return meanOver(next, (to) => byNext.get(to) ?? 0);
    };
  }

  private allPairs(transitions: Named): Pairs {
    const stated = this.texts("axes")?.[0] ?? "";
    const moves = matricesOf(
      transitions,
      this.options.axes ?? (Object.hasOwn(LAYOUTS, stated) ? (stated as Layout) : undefined),
    );
    const { states, actions } = moves;
    const [rewards, rewardAt] = this.rewardsFor(transitions, (named) =>
      this.rewardReader(named, moves),
    );
    const mask = this.arrays.find("allowed");
    const allowed =
      mask && (cellsOf(mask, states, actions) ?? complain(mask, `must be ${states} × ${actions}`));
    if (allowed?.some(Number.isNaN)) complain(mask!, "includes NA or NaN");
    const at: Pairs["at"] = (state, action) => {
      if (allowed?.[state * actions + action] === 0) return undefined;
      const next = moves.row(state, action);
      return [next, rewardAt(state, action, next)];
    };
    return { ...moves, at, rewards };
  }

  private discount(notes: string[]): number | undefined {
    const named = this.options.discount === undefined ? this.arrays.discount() : undefined;
    if (!named) return undefined;
    const [discount] = this.vector(named, 1, "from 0 to 1", (x) => x >= 0 && x <= 1);
    if (!/discount/i.test(named.name))
      notes.push(`The discount is \`${named.name}\`, ${discount}.`);
    return discount;
  }

  /** Some tools mark the last states under this name. The marks can be dropped only if they say nothing new. */
  private terminal(choices: Choice[][], hasHorizon: boolean): number[] | undefined {
    const named = this.arrays.find("terminal");
    if (!named) return undefined;
    const values = this.vector(named, choices.length, "finite", Number.isFinite);
    if (!isLogical(named.array) && (hasHorizon || values.some((x) => x !== 0 && x !== 1)))
      return values;
    const isIdle = (state: number): boolean =>
      choices[state].every(
        ({ next, rewards }) => rewards[0] === 0 && entriesOf(next!).every(([to]) => to === state),
      );
    const state = values.findIndex((mark, own) => mark !== 0 && !isIdle(own));
    if (state < 0) return undefined;
    return refuse(
      this.file,
      `\`${named.name}\` seems to mark where the process ends, but state ${this.first + state} (counting from ${this.first}) goes on or has rewards. Let each such state lead to itself with a reward of 0. For the values after a horizon, give numbers and a horizon.`,
    );
  }

  read(): Process {
    const { file, first, arrays } = this;
    const transitions = arrays.choose(TRANSITIONS, this.options.transitions, ({ array }) =>
      mayBeChances(array),
    );
    const pairs =
      (arrays.find("s_indices") ?? arrays.find("a_indices"))
        ? this.listedPairs(transitions)
        : this.allPairs(transitions);
    const { states, actions, layout, rewards } = pairs;
    if (states === 0) complain(transitions, "is empty");
    const [sign] = this.optional(1, "1 or -1", (x) => Math.abs(x) === 1, "sign") ?? [1];
    const areCosts = COSTS.test(rewards.name);
    const minimizes = areCosts || sign < 0;
    const check = new RowCheck(file);
    const choiceAt = (state: number, action: number): Choice[] => {
      const forbidden = areCosts ? Infinity : -Infinity;
      const [row, reward = forbidden] = pairs.at(state, action) ?? [];
      if (reward === forbidden) return [];
      const where = `state ${first + state} and action ${first + action} (counting from ${first})`;
      const reading = layout ? ` It was read as ${layout}; ${option("axes")} changes that.` : "";
      const next = check.take(row!, (fault) =>
        refuse(
          file,
          `In \`${transitions.name}\`, the probabilities for ${where} ${fault}.${reading}`,
        ),
      );
      if (!Number.isFinite(reward))
        refuse(
          file,
          `In \`${rewards.name}\`, the reward for ${where} is ${Number.isNaN(reward) ? "NA or NaN" : reward}.`,
        );
      return [{ action, next, rewards: [sign * reward] }];
    };
    const choices = listOf(states, (state) => {
      const own = listOf(actions, (action) => choiceAt(state, action)).flat();
      return own.length > 0 ? own : refuse(file, `State ${first + state} allows no action.`);
    });

    const notes: string[] = [];
    if (!TRANSITIONS.usual.includes(transitions.name) || !REWARDS.usual.includes(rewards.name))
      notes.push(
        `The transitions are \`${transitions.name}\`, and \`${rewards.name}\` is ${minimizes ? "minimised" : "maximised"}.`,
      );
    const discount = this.discount(notes);
    const [horizon] =
      this.optional(
        1,
        "that is whole, 1 or more",
        (x) => Number.isInteger(x) && x > 0,
        "horizon",
      ) ?? [];
    const terminal = this.terminal(choices, (this.options.horizon ?? horizon) !== undefined);
    const start = this.optional(states, "a probability", (x) => x >= 0, "start");
    return {
      states: this.members("states", states),
      actions: this.members("actions", actions, pairs.names),
      choices,
      rewards: [minimizes ? "cost" : "reward"],
      terminal: terminal?.map((value) => sign * value),
      start:
        start &&
        check.take(nonZero(start), (fault) =>
          refuse(file, `The probabilities in \`start\` ${fault}.`),
        ),
      goal: {
        minimizes,
        average: this.texts("criterion")?.[0] === "average",
        discount,
        horizon,
      },
      notes: [...notes, ...arrays.notesBeside([transitions, rewards]), ...check.notes],
    };
  }
}

/** `first` is the number of the first state in the language that wrote the file. */
export function readToolbox(
  file: string,
  variables: Variables,
  first: number,
  options: ToolboxOptions = {},
): Process {
  return new Reader(file, new Arrays(file, variables), first, options).read();
}
