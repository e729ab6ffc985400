// A process without stops or durations, as the arrays that toolboxes take. They all maximise.
import type { Dense, Sparse, Variable, Variables } from "./arrays.js";
import { type Choice, listOf, type Members, nameOf, type Process, type Row } from "./process.js";

function rowMatrix(rows: Row[], width: number): Sparse {
  const start = new Int32Array(rows.length + 1);
  rows.forEach(({ index }, k) => (start[k + 1] = start[k] + index.length));
  const [index, values] = [
    new Int32Array(start[rows.length]),
    new Float64Array(start[rows.length]),
  ];
  rows.forEach((row, k) => {
    index.set(row.index, start[k]);
    values.set(row.chance, start[k]);
  });
  return { kind: "sparse", shape: [rows.length, width], byColumn: false, start, index, values };
}

function columnMatrix(rows: Row[]): Sparse {
  const columns = rows.map((): Row => ({ index: [], chance: [] }));
  rows.forEach(({ index, chance }, row) =>
    index.forEach((column, k) => {
      columns[column].index.push(row);
      columns[column].chance.push(chance[k]);
    }),
  );
  return { ...rowMatrix(columns, rows.length), byColumn: true };
}

class Writer {
  readonly variables: Variables = new Map();
  private readonly sign: number;

  constructor(
    private readonly process: Process,
    private readonly byColumn: boolean,
  ) {
    this.sign = process.goal.minimizes ? -1 : 1;
  }

  private dense(shape: number[], values: Dense["values"]): Dense {
    return { kind: "dense", shape, byColumn: this.byColumn, values };
  }

  /** `place` says where a row's chance of a next state goes. */
  private spread(
    shape: number[],
    rows: Row[],
    place: (row: number, next: number) => number,
  ): Dense {
    const values = new Float64Array(rows.length * this.process.states.count);
    rows.forEach(({ index, chance }, row) =>
      index.forEach((next, k) => (values[place(row, next)] = chance[k])),
    );
    return this.dense(shape, values);
  }

  private matrix(
    name: string,
    height: number,
    width: number,
    at: (row: number, column: number) => number,
  ): void {
    const values = new Float64Array(height * width).map((_, k) =>
      this.byColumn ? at(k % height, Math.floor(k / height)) : at(Math.floor(k / width), k % width),
    );
    this.variables.set(name, this.dense([height, width], values));
  }

  private numbers(
    name: string,
    values: number | number[] | undefined,
    Type: Float64ArrayConstructor | Int32ArrayConstructor = Float64Array,
  ): void {
    if (values === undefined) return;
    const shape = typeof values === "number" ? [] : [values.length];
    this.variables.set(name, this.dense(shape, new Type([values].flat())));
  }

  private text(name: string, texts: string | string[]): void {
    this.variables.set(name, { kind: "text", texts: [texts].flat(), isList: Array.isArray(texts) });
  }

  private key(kind: string, members: Members): void {
    this.text(
      `${kind}s`,
      listOf(members.count, (k) => nameOf(members, k)),
    );
    const columns = [...(members.variables ?? [])];
    if (columns.length === 0) return;
    this.text(
      `${kind}_variables`,
      columns.map(([name]) => name),
    );
    this.matrix(
      `${kind}_values`,
      members.count,
      columns.length,
      (member, k) => columns[k][1][member] ?? NaN,
    );
  }

  private readonly rewardOf = ({ rewards }: Choice): number => this.sign * rewards[0] + 0;

  private rest(discountName: string): Variables {
    const { goal, states, actions, terminal, start } = this.process;
    this.text("criterion", goal.average ? "average" : "total");
    this.numbers(discountName, goal.discount);
    this.numbers("horizon", goal.horizon, this.byColumn ? Float64Array : Int32Array);
    this.numbers("sign", this.sign);
    if (goal.horizon)
      this.numbers(
        "terminal",
        listOf(states.count, (k) => this.sign * (terminal?.[k] ?? 0) + 0),
      );
    const chances = new Map(start?.index.map((state, k) => [state, start.chance[k]]));
    if (start)
      this.numbers(
        "start",
        listOf(states.count, (state) => chances.get(state) ?? 0),
      );
    this.key("state", states);
    this.key("action", actions);
    return this.variables;
  }

  /** Every state must have every action. */
  toolbox(isSparse: boolean): Variables {
    const {
      choices,
      states: { count: states },
      actions: { count: actions },
    } = this.process;
    const byAction = listOf(actions, (action) => choices.map((own) => own[action].next));
    const rows = byAction.flat();
    let moves: Variable;
    if (isSparse)
      moves = this.byColumn
        ? { kind: "cells", cells: byAction.map(columnMatrix) }
        : rowMatrix(rows, states);
    else if (this.byColumn)
      moves = this.spread(
        [states, states, actions],
        rows,
        (row, next) => (row % states) + states * (next + row - (row % states)),
      );
    else moves = this.spread([actions, states, states], rows, (row, next) => row * states + next);
    this.variables.set("P", moves);
    this.matrix("R", states, actions, (state, action) => this.rewardOf(choices[state][action]));
    this.matrix("allowed", states, actions, (state, action) =>
      choices[state][action].isStandIn ? 0 : 1,
    );
    this.text("axes", this.byColumn ? "state,next,action" : "action,state,next");
    return this.rest("discount");
  }

  pairs(isSparse: boolean): Variables {
    const {
      choices,
      states: { count: states },
    } = this.process;
    const pairs = choices.flat();
    const rows = pairs.map(({ next }) => next);
    this.variables.set(
      "Q",
      isSparse
        ? rowMatrix(rows, states)
        : this.spread([rows.length, states], rows, (row, next) => row * states + next),
    );
    this.numbers("R", pairs.map(this.rewardOf));
    this.numbers(
      "s_indices",
      choices.flatMap((own, state) => own.map(() => state)),
      Int32Array,
    );
    this.numbers(
      "a_indices",
      pairs.map(({ action }) => action),
      Int32Array,
    );
    return this.rest("beta");
  }
}

/** MDPtoolbox's P and R: `byColumn` for MATLAB and R, and otherwise for Python. */
export function toolboxArrays(process: Process, byColumn: boolean, isSparse: boolean): Variables {
  return new Writer(process, byColumn).toolbox(isSparse);
}

/** The arguments of QuantEcon's `DiscreteDP`, with a row for each allowed pair. */
export function pairArrays(process: Process, isSparse: boolean): Variables {
  return new Writer(process, false).pairs(isSparse);
}
