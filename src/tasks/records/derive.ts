// The states that a file has no column for, worked out from each animal's own records by the model's equations.
import { listed, quoted } from "../../base/diagnostics/wording.js";
import { near } from "../../base/math/scalar.js";
import { isStaged, type Model } from "../../compiler/model/model.js";
import { type Node, reachable } from "../../compiler/model/node.js";
import type { Program } from "../../runtime/mdp/program.js";
import { LONGEST_GAP, type Records, type Row, type Unit } from "./rows.js";
import { type Move, movesOf } from "./moves.js";
import { type End, Derivation, startOf } from "./derivation.js";

/** A record's values, of which `known` marks those that are recorded or determined. */
interface Position extends End {
  values: number[];
  time: number;
}

/** The decisions that an animal with a later record must have had. */
export type Kept = [slot: number, value: number][];

export class Deriver {
  /** The states that have no column, and that complete records determine. */
  readonly slots: number[] = [];
  private readonly derivations = new Map<string, Derivation>();
  private readonly moves: Move[];
  private readonly clock?: number;
  private start?: Position;

  /** A state whose formulas read an `estimated` parameter is not worked out. */
  constructor(
    private readonly model: Model,
    private readonly program: Program,
    private readonly records: Records,
    kept: Kept,
    estimated: string[] = [],
  ) {
    const { graph, states, actions } = model;
    const named = (names: string[]): number[] =>
      program.states.filter((slot) => names.includes(program.slots[slot].name));
    [this.clock] = named(records.timeState ? [records.timeState] : []);
    const decided = kept.map(([slot, value]): [Node, Node] => [
      graph.variable(actions[slot - states.length]),
      graph.constant(value),
    ]);
    const absent = model.start
      ? named(records.absent).filter((slot) => !program.slots[slot].hidden)
      : [];
    this.moves = absent.length > 0 ? movesOf(model, states[this.clock], new Map(decided)) : [];
    const isSettled = (slot: number): boolean =>
      !reachable(
        [model.start![slot].node, ...this.moves.map(({ next }) => next[slot])],
        ({ op }) => op === "draw",
      ).some(({ op, name }) => op === "parameter" && estimated.includes(name!));
    if (absent.length > 0) this.slots = this.determinedAmong(absent.filter(isSettled));
  }

  private derivation(from: End, to: End, ticks: number): Derivation {
    const isStart = from === this.start;
    const key = `${isStart} ${from.stage} ${to.stage} ${ticks} ${from.known.map(Number).join("")} ${to.known.map(Number).join("")}`;
    if (!this.derivations.has(key))
      this.derivations.set(key, new Derivation(this.model, this.moves, from, to, ticks, isStart));
    return this.derivations.get(key)!;
  }

  private stageOf(x: ArrayLike<number>): number {
    return isStaged(this.model) ? x[0] : 0;
  }

  /** Those that one step from a complete record determines, given each other. */
  private determinedAmong(absent: number[]): number[] {
    const { model, program, records } = this;
    const { values, known } = startOf(model);
    const names = [...program.slots.slice(0, program.timeSlot), ...model.observations].map(
      ({ name }) => name,
    );
    this.start = {
      values,
      known: names.map((_, k) => known[k] ?? false),
      stage: this.stageOf(values),
      time: NaN,
    };
    const stages = [
      ...new Set(records.units.flatMap(({ rows }) => rows.map(({ x }) => this.stageOf(x)))),
    ];
    const recorded = names.map((name) => !records.absent.includes(name));
    // Without a clock, every visit to a stage counts, so the next record is as many steps away as there are stages.
    const gaps = this.clock === undefined ? model.steps.map((_, k) => k + 1) : [1];
    for (let slots = absent; ;) {
      const known = recorded.map((isRecorded, k) => isRecorded || slots.includes(k));
      const isDetermined = (slot: number, to: number): boolean =>
        stages.some((from) =>
          gaps.some(
            (gap) =>
              this.derivation({ stage: from, known }, { stage: to, known: recorded }, gap)
                .determined[slot],
          ),
        );
      const left = slots.filter((slot) => {
        const having = stages.filter((stage) => program.hasIn(stage, slot));
        return having.length > 0 && having.every((stage) => isDetermined(slot, stage));
      });
      if (left.length === slots.length) return left;
      slots = left;
    }
  }

  private positionOf({ x, observations, time }: Row): Position {
    const values = [...x.subarray(0, this.program.timeSlot), ...observations];
    return {
      values,
      known: values.map((value) => !Number.isNaN(value)),
      stage: this.stageOf(x),
      time,
    };
  }

  /** From the start, her first record is as many ticks away as its clock shows; without a clock, as few as can be. */
  private fromStart(to: Position): [Derivation, isSure: boolean] | undefined {
    const { start, clock, model } = this;
    for (let ticks = 0; ticks <= (clock === undefined ? model.steps.length : 0); ticks++) {
      const direct = this.derivation(start!, to, ticks);
      const reached = direct.follow(start!.values, to.values);
      if (reached && clock === undefined) return [direct, false];
      const gap = reached ? to.time - reached[clock!] : NaN;
      if (Number.isInteger(gap) && gap >= 0 && gap <= LONGEST_GAP)
        return [this.derivation(start!, to, gap), true];
    }
    return undefined;
  }

  /** Where she is at each row, for as long as the model can follow her. */
  private positionsOf({ rows }: Unit): Position[] {
    const { program, slots, clock } = this;
    const positions: Position[] = [];
    if (slots.length === 0) return positions;
    for (const row of rows) {
      const from = positions.at(-1) ?? this.start!;
      const to = this.positionOf(row);
      const [derivation, isSure] =
        from === this.start
          ? (this.fromStart(to) ?? [])
          : [this.derivation(from, to, Math.round(to.time - from.time)), true];
      const reached = derivation?.follow(from.values, to.values);
      if (!reached || (clock !== undefined && !near(reached[clock], to.values[clock]))) break;
      for (const slot of program.stages[to.stage].states.filter((own) => !to.known[own])) {
        const { domain, grid } = program.slots[slot];
        const value = reached[slot];
        to.known[slot] = !!isSure && derivation!.determined[slot];
        to.values[slot] = grid || Number.isNaN(value) ? value : domain.at(domain.nearest(value));
      }
      positions.push(to);
    }
    return positions;
  }

  /** Fills in each of her rows, but only with what is certain. */
  fillEach(unit: Unit): void {
    this.positionsOf(unit).forEach(({ values, known }, k) => {
      for (const slot of this.slots) if (known[slot]) unit.rows[k].x[slot] = values[slot];
    });
  }

  /** Fills in her last row, and notes there what had to be supposed. What cannot be worked out stays empty. */
  fillLast(unit: Unit): void {
    const { program, slots } = this;
    const last = unit.rows.at(-1)!;
    const reached = this.positionsOf(unit)[unit.rows.length - 1];
    if (!reached) return;
    const own = slots.filter(
      (slot) => program.has(last.x, slot) && !Number.isNaN(reached.values[slot]),
    );
    for (const slot of own) last.x[slot] = reached.values[slot];
    const supposed = own
      .filter((slot) => !reached.known[slot])
      .map((slot) => quoted(program.slots[slot].name));
    if (supposed.length > 0)
      last.notes.push(`${listed(supposed)} from usual values, where her records have gaps`);
  }
}
