// Writes each part out as rows and tables, by code generated as for solving.
import { compileExpressions, type Expressions } from "../../compiler/expressions.js";
import { isNumeric, type Node, reachable } from "../../compiler/model/node.js";
import type { Planned } from "../../compiler/plan/plan.js";
import type { Filling, Formula, Point } from "../../runtime/mdp/definition.js";
import { RowStore } from "../../runtime/engines/row-store.js";
import type { Program } from "../../runtime/mdp/program.js";
import { FactorRow } from "../../runtime/mdp/row.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import type { Part, Parts } from "./parts.js";
import { Unprovable } from "./unprovable.js";

/** These limits are for all parts together. */
const MOST = { inputs: 1e6, pairs: 6e6, outcomes: 3e9, bytes: 8e8 };

/** What a part is asked to compute for each state and choice. */
export interface Wanted {
  amounts: Node[];
  conditions: Node[];
}

/** The transition of some of a part's states. */
export class Move {
  readonly rows = new RowStore();
  readonly row: FactorRow;
  readonly size: number;

  constructor(
    program: Program,
    states: number[],
    private readonly filling: Filling,
  ) {
    this.row = new FactorRow(
      states.map((slot) => program.slots[slot]),
      [],
    );
    this.size = program.combinations(states);
  }

  /** Whether it is defined at this point. */
  fill(x: Point): boolean {
    this.row.clear();
    this.filling(x, this.row);
    return !this.row.stray;
  }

  /** The number of the row at this point; -1 where it is undefined. */
  store(x: Point): number {
    return this.fill(x) ? this.rows.add(this.row) : -1;
  }
}

/** A choice stands for all the inputs with which the part's formulas are the same. Pairs go by state, then choice. */
export interface Table {
  part: Part;
  states: number[];
  size: number;
  inputs: number[];
  /** For each choice: the combinations of inputs, and under a horizon the one time at which it can be made. */
  choices: { combinations: number[]; time?: number }[];
  drift: Move;
  steer: Move;
  /** By state, and by pair. A pair that cannot be taken has -1. */
  driftRow: Int32Array;
  steerRow: Int32Array;
  amounts: Map<Node, Float64Array>;
}

/** The outermost numbers under `roots` that read nothing but a part's inputs. */
function inputTerms({ graph }: Parts["model"], { own }: Part, roots: Node[]): Node[] {
  const isTerm = (node: Node): boolean =>
    isNumeric(node) &&
    (node.reads & (own | graph.random)) === 0n &&
    (node.reads !== 0n || node.value !== undefined);
  return reachable(roots, isTerm).filter((node) => isTerm(node) && node.reads !== 0n);
}

export class Tabulator {
  readonly program: Program;
  private readonly nodes: Node[];
  private readonly compiled: Expressions;
  private readonly terms: Node[][];
  private readonly used = { inputs: 0, pairs: 0, outcomes: 0, bytes: 0 };

  /** `others` are further nodes that `formula` may be asked for. */
  constructor(
    private readonly planned: Planned,
    original: Program,
    private readonly parts: Parts,
    private readonly wanted: Wanted[],
    others: Node[],
  ) {
    const { list, slots, cuts, next, model } = parts;
    const roots = wanted.map(({ amounts, conditions }) => [...amounts, ...conditions]);
    this.terms = list.map((part, k) =>
      inputTerms(model, part, [...roots[k], ...part.steered.map((slot) => next[slot])]),
    );
    this.nodes = [...new Set([...roots.flat(), ...this.terms.flat(), ...others])];
    const groups = list.flatMap(({ drifting, steered }) => [drifting, steered]);
    const summations = groups.map((states) => parts.summationFor(states));
    this.program = original.withSlots(
      cuts.map(({ variable }) => ({ name: variable.name, domain: variable.domain!.data })),
    );
    this.compiled = compileExpressions(planned, original, this.nodes, { summations, slots });
  }

  formula(node: Node): Formula {
    return this.compiled.formulas[this.nodes.indexOf(node)];
  }

  private spend(what: keyof typeof MOST, amount: number, { drifting, steered }: Part): void {
    this.used[what] += amount;
    if (this.used[what] <= MOST[what]) return;
    const [slot] = [...steered, ...drifting];
    const name = slot === undefined ? "the reward" : `\`next ${this.program.slots[slot].name}\``;
    throw new Unprovable(`${name} reads too much for the model to fall into small parts`);
  }

  private choicesOf(k: number, inputs: number[]): Table["choices"] {
    const { program } = this;
    const count = program.combinations(inputs);
    this.spend("inputs", count, this.parts.list[k]);
    const terms = this.terms[k].map((node) => this.formula(node));
    const choices = new Map<string, Table["choices"][number]>();
    const x = program.point();
    for (let combination = 0; combination < count; combination++) {
      program.assign(x, inputs, combination);
      const time = inputs.includes(program.timeSlot) ? x[program.timeSlot] : undefined;
      const key = `${time} ${terms.map((term) => term(x).toPrecision(14))}`;
      if (!choices.has(key)) choices.set(key, { combinations: [], time });
      choices.get(key)!.combinations.push(combination);
    }
    return [...choices.values()];
  }

  /** Gives an empty table, once it is clear that there is room and time to fill it. */
  private outline(part: Part, k: number): Table {
    const { program, planned, parts } = this;
    const states = [...part.drifting, ...part.steered];
    const inputs = parts.slots.of(part.scope & ~part.own);
    const [size, choices] = [program.combinations(states), this.choicesOf(k, inputs)];
    const { amounts, conditions } = this.wanted[k];
    const sums = reachable([...amounts, ...conditions]).filter(({ op }) => op === "expected");
    const outcomes = sums.reduce(
      (sum, node) => sum + planned.expectation(node).outcomes,
      parts.summationFor(part.steered).outcomes,
    );
    const pairs = size * choices.length;
    this.spend("pairs", pairs, part);
    this.spend(
      "outcomes",
      pairs * outcomes + size * parts.summationFor(part.drifting).outcomes,
      part,
    );
    const [drift, steer] = [part.drifting, part.steered].map(
      (own, half) => new Move(program, own, this.compiled.fillings[2 * k + half]),
    );
    return {
      part,
      states,
      size,
      inputs,
      choices,
      drift,
      steer,
      driftRow: new Int32Array(size),
      steerRow: new Int32Array(pairs).fill(-1),
      amounts: new Map(amounts.map((node) => [node, new Float64Array(pairs)])),
    };
  }

  async tables(monitor: ProgressMonitor): Promise<Table[]> {
    const { program } = this;
    const tables = this.parts.list.map((part, k) => this.outline(part, k));
    for (const [k, table] of tables.entries()) {
      const { states, inputs, choices, drift, steer, driftRow, steerRow } = table;
      const conditions = this.wanted[k].conditions.map((node) => this.formula(node));
      const amounts = [...table.amounts].map(([node, values]) => ({
        formula: this.formula(node),
        values,
      }));
      const x = program.point();
      for (let state = 0, pair = 0; state < table.size; state++) {
        const before = drift.rows.bytes + steer.rows.bytes;
        program.assign(x, states, state);
        driftRow[state] = drift.store(x);
        for (const { combinations } of choices) {
          program.assign(x, inputs, combinations[0]);
          if (driftRow[state] >= 0 && conditions.every((holds) => holds(x) === 1))
            steerRow[pair] = steer.store(x);
          if (steerRow[pair] >= 0)
            for (const { formula, values } of amounts) values[pair] = formula(x);
          pair++;
        }
        this.spend("bytes", drift.rows.bytes + steer.rows.bytes - before, table.part);
        await monitor.proceed(
          "Cutting the model into parts",
          (k + state / table.size) / tables.length,
        );
      }
    }
    return tables;
  }
}
