import { fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { suggestion } from "../../base/diagnostics/wording.js";
import * as math from "../../base/math/index.js";
import { DISCOUNT_RULE, HORIZON_RULE, isDiscount, isHorizon } from "../../base/values/criterion.js";
import { AS_SET } from "../../base/values/decision-code.js";
import { Domain, splitName } from "../../base/values/domain.js";
import {
  applySetting,
  complaintAbout,
  nameOfElement,
  type Parameter,
  refuseSetting,
  settingsByName,
  type Setting,
} from "../../base/values/parameter.js";
import { BeliefSpace, type Weights } from "./belief-space.js";
import { Decisions, refuseDecisions } from "./decisions.js";
import type {
  BeliefReader,
  Definition,
  Equations,
  EquationsUnder,
  Generated,
  ParameterData,
  ParameterReader,
  PartData,
  Plan,
  Point,
  Stage,
} from "./definition.js";
import { Expectations, type Memo, SUPPOSING } from "./expectations.js";
import type { JointSettings } from "./odometer.js";

export interface Slot {
  name: string;
  domain: Domain;
  grid: boolean;
  hidden: boolean;
  counted?: boolean;
  size: number;
}

export function parameterFrom({ name, indices, within }: ParameterData): Parameter {
  return {
    name,
    indices: indices.map((data) => new Domain(data)),
    within: "kind" in within ? new Domain(within) : within,
  };
}

function parameterReader(definition: Definition, settings: Setting[]): ParameterReader {
  const names = new Set(definition.parameters.map(({ name }) => name));
  const byName = settingsByName(settings);
  for (const [name, [setting]] of byName) {
    if (definition.unknowns.some((unknown) => splitName(unknown.name).name === name)) {
      refuseSetting(
        setting,
        `\`${name}\` is an unknown, so it can be fixed only when the model is compiled.`,
      );
    }
    if (definition.states.some((state) => state.counted && state.name.split(/[[:]/)[0] === name))
      refuseSetting(
        setting,
        `\`${name}\` is learnt by counting, so it can be fixed only when the model is compiled.`,
      );
    if (!names.has(name))
      refuseSetting(setting, `The model has no parameter \`${name}\`.${suggestion(name, names)}`);
  }
  return (position, defaults) => {
    const data = definition.parameters[position];
    const parameter = parameterFrom(data);
    const values = Float64Array.from(defaults);
    for (const setting of byName.get(data.name) ?? []) {
      applySetting(parameter, setting, (offset, code) => {
        if (data.structural && code !== values[offset]) {
          refuseSetting(
            setting,
            `\`${data.name}\` shapes a set or a quadrature, so it can be changed only by compiling again.`,
          );
        }
        values[offset] = code;
      });
    }
    values.forEach((code, offset) => {
      const complaint = complaintAbout(parameter, code);
      if (complaint)
        fail(
          "bad-value",
          `\`${nameOfElement(parameter, offset)}\` cannot have this value: ${complaint}`,
        );
    });
    return values;
  };
}

function slotFrom({
  name,
  domain: data,
  grid = false,
  hidden = false,
  counted = false,
  partial = false,
}: PartData): Slot {
  const domain = new Domain(data);
  return { name, domain, grid, hidden, counted, size: domain.size + Number(partial) };
}

/** The parts that share a name, of which each stage has at most one. */
export interface Column {
  name: string;
  slots: number[];
}

/** A compiled model with its parameters given values, under one belief: at first, the prior. */
export class Program {
  readonly equations: Equations;
  readonly plan: Plan;
  readonly slots: Slot[];
  readonly states: number[];
  readonly actions: number[];
  readonly timeSlot: number;
  readonly unknowns: number[];
  /** A model without stages has one, with all its states and actions. */
  readonly stages: Stage[];
  readonly beliefs: BeliefSpace;
  readonly discount: number;
  readonly horizon: number;
  /** Solvers maximise the objective's reward times this. */
  readonly sign: number;
  /** The combinations of the actions, in the stage that has most. */
  readonly decisionCount: number;
  private readonly decisions: Decisions[] = [];
  private readonly ends: Float64Array;
  private readonly joint = new Map<number, Float64Array[]>();

  private readonly equationsUnder: EquationsUnder;
  readonly expectations: Expectations;

  /** A simulated world is given the belief space of the manager in it. */
  constructor(
    readonly definition: Definition,
    readonly settings: Setting[] = [],
    beliefs?: BeliefSpace,
  ) {
    const { states, actions, plan, objective, unknowns } = definition;
    this.plan = plan;
    this.beliefs = beliefs ?? new BeliefSpace(this);
    this.equationsUnder = definition.equations(math, parameterReader(definition, settings));
    this.expectations = new Expectations(this.beliefs);
    this.equations = this.weighedBy(this.expectations);
    const { discount, horizon } = this.equations;
    if (!isDiscount(discount))
      fail("bad-value", `The discount is ${discount}, but it must be ${DISCOUNT_RULE}.`);
    if (!isHorizon(horizon))
      fail("bad-value", `The horizon is ${horizon}, but it must be ${HORIZON_RULE}.`);
    this.discount = discount;
    this.horizon = Math.round(horizon);
    this.sign = objective?.direction === "minimize" ? -1 : 1;
    const counting = (name: string, count: number): PartData => ({
      name,
      domain: { kind: "number", members: { low: 0, high: count - 1, count } },
    });
    const time = counting("time", Number.isFinite(horizon) ? this.horizon : 1);
    this.slots = [
      ...states,
      ...actions,
      time,
      ...plan.auxiliaries,
      ...unknowns.map(({ name }) => counting(name, 1)),
    ].map(slotFrom);
    this.states = states.map((_, k) => k);
    this.actions = actions.map((_, k) => states.length + k);
    this.ends = new Float64Array(2 * actions.length);
    this.timeSlot = states.length + actions.length;
    this.unknowns = unknowns.map((_, k) => this.slots.length - unknowns.length + k);
    this.stages = definition.stages ?? [{ name: "", states: this.states, actions: this.actions }];
    this.decisionCount = Math.max(...this.stages.map((stage) => this.combinations(stage.actions)));
  }

  private weighedBy(expectations: Expectations): Equations {
    const { factors, beliefs } = this.plan;
    const equations = this.equationsUnder(expectations);
    if (!beliefs) return equations;
    const mixed = equations.factors.map((factor, k) =>
      factors[k].mixed
        ? expectations.mixed(
            factor,
            k,
            () => factors[k].targets.map((slot) => this.slots[slot]),
            beliefs.inMoves ? undefined : factors[k].parents,
          )
        : factor,
    );
    return { ...equations, factors: mixed };
  }

  /** A copy that shares all but these fields. */
  private copiedWith(fields: object): Program {
    return Object.assign(Object.setPrototypeOf({ ...this }, Program.prototype) as Program, fields);
  }

  /** The belief that its equations read. */
  get weights(): Weights {
    return this.expectations.weights;
  }

  /** The model under other `weights`, if any are given. Making it is cheap, and changes nothing here. */
  at(weights: Weights | undefined, memo?: Memo): Program {
    if (!weights || !this.plan.beliefs) return this;
    const expectations = new Expectations(this.beliefs, weights, memo);
    return this.copiedWith({ expectations, equations: this.weighedBy(expectations) });
  }

  /** As `at`, for the model as written, which reads a belief only through an `expected`. */
  writtenAt(weights: Weights | undefined): Program {
    return this.plan.beliefs?.inAnything ? this.at(weights) : this;
  }

  /** The model whose `expected` takes the unknowns and hidden states to be those of the point. */
  supposing(): Program {
    const equationsUnder = (): Equations => this.equationsUnder(SUPPOSING);
    return this.copiedWith({ equationsUnder, equations: equationsUnder() });
  }

  /** Gives further generated code this program's parameters and belief. */
  link<Functions>(generated: Generated<Functions>): Functions {
    return generated(math, parameterReader(this.definition, this.settings))(this.expectations);
  }

  /** The model with more slots at the end of its points, which its own equations do not read. */
  withSlots(parts: PartData[]): Program {
    return this.copiedWith({ slots: [...this.slots, ...parts.map(slotFrom)] });
  }

  /** The model in which these states have only the values that they have at `x`. */
  pinned(slots: number[], x: Point): Program {
    const pin = (own: Slot, slot: number): Slot =>
      slots.includes(slot)
        ? { ...own, domain: new Domain({ kind: "number", members: [x[slot]] }), size: 1 }
        : own;
    return this.copiedWith({ slots: this.slots.map(pin) });
  }

  /** The model with some of its equations replaced, under every belief. */
  adapted(change: (equations: Equations) => Partial<Equations>): Program {
    const changed = (equations: Equations): Equations => ({ ...equations, ...change(equations) });
    return this.copiedWith({
      equationsUnder: (belief: BeliefReader) => changed(this.equationsUnder(belief)),
      equations: changed(this.equations),
    });
  }

  /** What solvers discount a step by. With durations, the rows hold the discount instead. */
  get stepDiscount(): number {
    return this.plan.semiMarkov ? 1 : this.discount;
  }

  /** The grid states that `states where` reads. A value between their points may have a corner that does not exist. */
  get cutGrids(): number[] {
    return this.plan.existsReads.filter((slot) => this.slots[slot].grid);
  }

  /** Before `states where` takes any away. */
  get stateCount(): number {
    return (
      this.stages.reduce((sum, { states }) => sum + this.combinations(states), 0) /
      this.stages.length
    );
  }

  stageAt(x: ArrayLike<number>): Stage {
    return this.stages[this.stages.length > 1 ? x[0] : 0];
  }

  columns(slots: number[]): Column[] {
    const names = [...new Set(slots.map((slot) => this.slots[slot].name))];
    return names.map((name) => ({
      name,
      slots: slots.filter((slot) => this.slots[slot].name === name),
    }));
  }

  /** Whether a slot means anything in the point's stage. */
  has(x: ArrayLike<number>, slot: number): boolean {
    return this.hasIn(x[0], slot);
  }

  hasIn(stage: number, slot: number): boolean {
    if (this.stages.length === 1 || slot >= this.timeSlot) return true;
    const { states, actions } = this.stages[stage];
    return states.includes(slot) || actions.includes(slot);
  }

  /** With its stage's name before it, where another stage has a namesake. */
  qualifiedName(slot: number): string {
    const { name } = this.slots[slot];
    const kind = slot < this.states.length ? "states" : "actions";
    const isShared = this[kind].some((other) => other !== slot && this.slots[other].name === name);
    return isShared
      ? `${this.stages.find((stage) => stage[kind].includes(slot))!.name}.${name}`
      : name;
  }

  get criterion(): "horizon" | "discounted" | "total" | "average" {
    if (this.definition.objective?.criterion === "average") return "average";
    return Number.isFinite(this.horizon) ? "horizon" : this.discount < 1 ? "discounted" : "total";
  }

  combinations(slots: number[]): number {
    return slots.reduce((count, slot) => count * this.slots[slot].size, 1);
  }

  /** The first state and decision, at `time`. */
  point(time = 0): Point {
    const { slots } = this;
    const x = new Float64Array(slots.length);
    for (let slot = 0; slot < slots.length; slot++) x[slot] = slots[slot].domain.at(0);
    x[this.timeSlot] = time;
    return x;
  }

  /** Sets `slots` to their combination of this number, the first slot changing slowest. */
  assign(x: Point, slots: number[], combination: number): void {
    for (let k = slots.length - 1; k >= 0; k--) {
      const { domain, size } = this.slots[slots[k]];
      const rest = k > 0 ? Math.floor(combination / size) : 0;
      x[slots[k]] = domain.valueAt(combination - rest * size);
      combination = rest;
    }
  }

  /** The inverse of `assign`; NaN if a value is not a member of its set. */
  combinationAt(x: Point, slots: number[]): number {
    let combination = 0;
    for (let k = 0; k < slots.length; k++) {
      const { domain, size } = this.slots[slots[k]];
      combination = combination * size + domain.position(x[slots[k]]);
    }
    return combination;
  }

  /** The decisions of the point's stage. */
  decisionsIn(x: ArrayLike<number>): Decisions {
    const stage = this.stages.length > 1 ? x[0] : 0;
    return (this.decisions[stage] ??= new Decisions(this, stage, this.stages[stage].actions));
  }

  /** Those of the plan's joint actions, under this program's parameters. */
  get jointSettings(): JointSettings {
    for (const { slots } of this.plan.joint ?? []) {
      if (this.joint.has(slots[0])) continue;
      const stage = this.stages.findIndex(({ actions }) => actions.includes(slots[0]));
      this.joint.set(slots[0], this.decisionsIn([stage]).settingsOf(slots));
    }
    return this.joint;
  }

  /** Sets the actions of the point's stage to one of its decisions. */
  decide(x: Point, decision: number): void {
    if (decision !== AS_SET) this.decisionsIn(x).assign(x, decision);
    if (!this.equations.continuous) return;
    // A listed value far beyond an end is not allowed, and must not pass for that end.
    if (!this.definition.listed || this.equations.allows(x) === 1) this.holdActions(x);
  }

  /** NaN if an action has a value that it cannot take there. */
  decisionAt(x: Point): number {
    const decision = this.decisionsIn(x).numberAt(x);
    if (!this.equations.continuous) return decision;
    return this.strayAction(x) !== undefined ? NaN : decision >= 0 ? decision : AS_SET;
  }

  /** The low and the high end of each continuous action of the point's stage, in turn. */
  endsAt(x: Point, ends: Float64Array = new Float64Array(2 * this.actions.length)): Float64Array {
    this.equations.continuous?.steps[this.stages.length > 1 ? x[0] : 0].ends(x, ends);
    return ends;
  }

  /** Moves each continuous action to within its ends. */
  holdActions(x: Point): void {
    const ends = this.endsAt(x, this.ends);
    let k = 0;
    for (const slot of this.stageAt(x).actions)
      if (this.slots[slot].grid) x[slot] = Math.min(Math.max(x[slot], ends[k++]), ends[k++]);
  }

  /** The first action that has a value outside its set, or its ends. */
  strayAction(x: Point): number | undefined {
    const ends = this.endsAt(x, this.ends);
    let k = -2;
    return this.stageAt(x).actions.find((slot) => {
      if (!this.slots[slot].grid) return this.slots[slot].domain.contains(x[slot]) !== 1;
      k += 2;
      return math.atMost(ends[k], x[slot]) !== 1 || math.atMost(x[slot], ends[k + 1]) !== 1;
    });
  }

  /** The decisions worth trying at a point, in declared order. They include all that are allowed. */
  decisionsAt(x: Point): Int32Array {
    return this.decisionsIn(x).listedAt(x) ?? refuseDecisions();
  }

  /** The number of the first `stop when` that holds; -1 if none does, NaN if one is undefined. */
  stopAt(x: Point): number {
    const { stops } = this.equations;
    for (let k = 0; k < stops.length; k++) {
      const holds = stops[k](x);
      if (holds !== 0) return holds === 1 ? k : NaN;
    }
    return -1;
  }

  /** The values of some slots, as users write them. */
  show(x: Point, slots: number[]): Witness {
    return Object.fromEntries(
      slots
        .filter((slot) => this.has(x, slot))
        .map((slot) => [this.slots[slot].name, this.slots[slot].domain.show(x[slot])]),
    );
  }
}
