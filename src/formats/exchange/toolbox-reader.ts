// A process from the arrays of MDPtoolbox or QuantEcon, found by their usual names.
import { listed } from "../../base/diagnostics/wording.js";
import { shown } from "../failure.js";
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

/** An action is forbidden where its reward is minus infinity, and may then lack a row. */
interface Pairs {
  states: number;
  actions: number;
  at(state: number, action: number): [next: Row, reward: number] | undefined;
  layout?: Layout;
}

class Reader {
  constructor(
    private readonly file: string,
    private readonly variables: Variables,
    private readonly first: number,
  ) {}

  private find(...names: string[]): Named | undefined {
    const name = names.find((own) => this.variables.has(own));
    return name === undefined
      ? undefined
      : { file: this.file, name, array: this.variables.get(name)! };
  }

  private require(what: string, ...names: string[]): Named {
    const held = [...this.variables].map(([name, array]) =>
      "holds" in array ? `${shown(name)} (${array.holds})` : shown(name),
    );
    return (
      this.find(...names) ??
      refuse(
        this.file,
        `The ${what} must be named \`${names[0]}\`, but the file holds ${listed(held) || "no arrays"}.`,
      )
    );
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
    ...names: string[]
  ): number[] | undefined {
    const named = this.find(...names);
    return named && this.vector(named, length, rule, holds);
  }

  private texts(name: string): string[] | undefined {
    const array = this.variables.get(name);
    const parts = array?.kind === "cells" ? array.cells : array ? [array] : [];
    const texts = parts.flatMap((part) => (part.kind === "text" ? part.texts : []));
    return texts.length > 0 ? texts : undefined;
  }

  private members(name: string, count: number): Members {
    const names = this.texts(name);
    return { count, names: names?.length === count ? names : undefined, first: this.first };
  }

  /** QuantEcon's form with a row for each allowed pair. */
  private listedPairs(moves: Named, rewards: Named): Pairs {
    const rowAt = rowsOf(moves);
    const [count, states] = numeric(moves).shape;
    const [ofState, ofAction] = ["s_indices", "a_indices"].map((name, k) =>
      this.vector(
        this.require("indices of the pairs", name),
        count,
        `a whole number from 0${k === 0 ? ` to ${states - 1}` : ""}`,
        (x) => Number.isInteger(x) && x >= 0 && (k > 0 || x < states),
      ),
    );
    const actions = ofAction.reduce((most, action) => Math.max(most, action + 1), 1);
    checkSize(this.file, states, actions);
    const values = this.vector(rewards, count, "a pair's reward", () => true);
    const pairs = new Map(ofState.map((state, pair) => [state * actions + ofAction[pair], pair]));
    if (pairs.size < count) refuse(this.file, "`s_indices` and `a_indices` list a pair twice.");
    const at: Pairs["at"] = (state, action) => {
      const pair = pairs.get(state * actions + action);
      return pair === undefined ? undefined : [rowAt(pair), values[pair]];
    };
    return { states, actions, at };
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
    const isLikeMoves =
      array.kind === "cells" || numeric(rewards).shape.length === 3 || actions === 1;
    const byMove = isLikeMoves
      ? matricesOf(rewards, moves.layout ?? "state,next,action")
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

  private allPairs(transitions: Named, rewards: Named, given?: Layout): Pairs {
    const stated = this.texts("axes")?.[0] ?? "";
    const moves = matricesOf(
      transitions,
      given ?? (Object.hasOwn(LAYOUTS, stated) ? (stated as Layout) : undefined),
    );
    const { states, actions } = moves;
    const rewardAt = this.rewardReader(rewards, moves);
    const mask = this.find("allowed");
    const allowed =
      mask && (cellsOf(mask, states, actions) ?? complain(mask, `must be ${states} × ${actions}`));
    const at: Pairs["at"] = (state, action) => {
      if (allowed?.[state * actions + action] === 0) return undefined;
      const next = moves.row(state, action);
      return [next, rewardAt(state, action, next)];
    };
    return { ...moves, at };
  }

  read(axes?: Layout): Process {
    const { file, first } = this;
    const transitions = this.require("transitions", "P", "Q", "transitions", "sparse");
    const rewards = this.require("rewards", "R", "reward", "rewards");
    const pairs = this.find("s_indices", "a_indices")
      ? this.listedPairs(transitions, rewards)
      : this.allPairs(transitions, rewards, axes);
    const { states, actions, layout } = pairs;
    if (states === 0) complain(transitions, "is empty");
    const [sign] = this.optional(1, "1 or -1", (x) => Math.abs(x) === 1, "sign") ?? [1];
    const check = new RowCheck(file);
    const choiceAt = (state: number, action: number): Choice[] => {
      const [row, reward = -Infinity] = pairs.at(state, action) ?? [];
      if (reward === -Infinity) return [];
      const where = `state ${first + state} and action ${first + action} (counting from ${first})`;
      const reading = layout ? ` It was read as ${layout}; \`--axes\` changes that.` : "";
      const next = check.take(row!, (fault) =>
        refuse(
          file,
          `In \`${transitions.name}\`, the probabilities for ${where} ${fault}.${reading}`,
        ),
      );
      if (!Number.isFinite(reward))
        refuse(file, `In \`${rewards.name}\`, the reward for ${where} is ${reward}.`);
      return [{ action, next, rewards: [sign * reward] }];
    };
    const choices = listOf(states, (state) => {
      const own = listOf(actions, (action) => choiceAt(state, action)).flat();
      return own.length > 0 ? own : refuse(file, `State ${first + state} allows no action.`);
    });

    const [discount] =
      this.optional(1, "from 0 to 1", (x) => x >= 0 && x <= 1, "discount", "beta", "gamma") ?? [];
    const [horizon] =
      this.optional(
        1,
        "that is whole, 1 or more",
        (x) => Number.isInteger(x) && x > 0,
        "horizon",
      ) ?? [];
    const terminal = this.optional(states, "finite", Number.isFinite, "terminal");
    const start = this.optional(states, "a probability", (x) => x >= 0, "start");
    return {
      states: this.members("states", states),
      actions: this.members("actions", actions),
      choices,
      rewards: [sign < 0 ? "cost" : "reward"],
      terminal: terminal?.map((value) => sign * value),
      start:
        start &&
        check.take(nonZero(start), (fault) =>
          refuse(file, `The probabilities in \`start\` ${fault}.`),
        ),
      goal: {
        minimizes: sign < 0,
        average: this.texts("criterion")?.[0] === "average",
        discount,
        horizon,
      },
      notes: check.notes,
    };
  }
}

/** `first` is the number of the first state in the language that wrote the file. */
export function readToolbox(
  file: string,
  variables: Variables,
  first: number,
  axes?: Layout,
): Process {
  return new Reader(file, variables, first).read(axes);
}
