import { fail, type Witness } from "../diagnostics/diagnostic.js";
import { suggestion } from "../diagnostics/wording.js";
import * as math from "../math/index.js";
import { DISCOUNT_RULE, HORIZON_RULE, isDiscount, isHorizon } from "../values/criterion.js";
import { Domain, splitName } from "../values/domain.js";
import {
  applySetting,
  complaintAbout,
  nameOfElement,
  type Parameter,
  refuseSetting,
  type Setting,
} from "../values/parameter.js";
import type { Definition, Equations, ParameterData, PartData, Plan, Point } from "./definition.js";

export interface Slot {
  name: string;
  domain: Domain;
  grid: boolean;
  size: number;
}

export function parameterFrom({ name, indices, within }: ParameterData): Parameter {
  return {
    name,
    indices: indices.map((data) => new Domain(data)),
    within: "kind" in within ? new Domain(within) : within,
  };
}

function instantiate(definition: Definition, settings: Setting[]): Equations {
  const names = definition.parameters.map(({ name }) => name);
  for (const setting of settings) {
    const { name } = splitName(setting.name);
    if (definition.unknowns.some((unknown) => splitName(unknown.name).name === name)) {
      refuseSetting(
        setting,
        `\`${name}\` is an unknown, so it can be fixed only when the model is compiled.`,
      );
    }
    if (!names.includes(name))
      refuseSetting(setting, `The model has no parameter \`${name}\`.${suggestion(name, names)}`);
  }
  return definition.equations(math, (position, defaults) => {
    const data = definition.parameters[position];
    const parameter = parameterFrom(data);
    const values = Float64Array.from(defaults);
    for (const setting of settings.filter(({ name }) => splitName(name).name === data.name)) {
      applySetting(parameter, setting, (offset, code) => {
        if (data.structural && code !== values[offset]) {
          refuseSetting(
            setting,
            `\`${data.name}\` shapes a set or a rule, so it can be changed only by compiling again.`,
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
  });
}

function slotFrom({ name, domain: data, grid = false, partial = false }: PartData): Slot {
  const domain = new Domain(data);
  return { name, domain, grid, size: domain.size + Number(partial) };
}

/** A compiled model with its parameters given values. */
export class Program {
  readonly equations: Equations;
  readonly plan: Plan;
  readonly slots: Slot[];
  readonly states: number[];
  readonly actions: number[];
  readonly timeSlot: number;
  readonly discount: number;
  readonly horizon: number;
  /** Solvers maximise the objective's reward times this. */
  readonly sign: number;
  readonly decisionCount: number;
  private possibleDecisions?: Int32Array;

  constructor(
    readonly definition: Definition,
    readonly settings: Setting[] = [],
  ) {
    const { states, actions, plan, objective } = definition;
    this.plan = plan;
    this.equations = instantiate(definition, settings);
    const { discount, horizon } = this.equations;
    if (!isDiscount(discount))
      fail("bad-value", `The discount is ${discount}, but it must be ${DISCOUNT_RULE}.`);
    if (!isHorizon(horizon))
      fail("bad-value", `The horizon is ${horizon}, but it must be ${HORIZON_RULE}.`);
    this.discount = discount;
    this.horizon = Math.round(horizon);
    this.sign = objective?.direction === "minimize" ? -1 : 1;
    const times = Number.isFinite(horizon) ? this.horizon : 1;
    const time: PartData = {
      name: "time",
      domain: { kind: "number", members: { low: 0, high: times - 1, count: times } },
    };
    this.slots = [...states, ...actions, time, ...plan.auxiliaries].map(slotFrom);
    this.states = states.map((_, k) => k);
    this.actions = actions.map((_, k) => states.length + k);
    this.timeSlot = states.length + actions.length;
    this.decisionCount = this.combinations(this.actions);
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
    const x = Float64Array.from(this.slots, ({ domain }) => domain.at(0));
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
    for (const slot of slots) {
      const { domain, size } = this.slots[slot];
      combination = combination * size + domain.position(x[slot]);
    }
    return combination;
  }

  /** The decisions worth trying in any state, in declared order. */
  get decisions(): Int32Array {
    if (!this.possibleDecisions) {
      const x = this.point();
      const all = new Int32Array(this.decisionCount);
      let count = 0;
      for (let decision = 0; decision < all.length; decision++) {
        this.assign(x, this.actions, decision);
        if (this.equations.possible(x) !== 0) all[count++] = decision;
      }
      this.possibleDecisions = all.slice(0, count);
    }
    return this.possibleDecisions;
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
      slots.map((slot) => [this.slots[slot].name, this.slots[slot].domain.show(x[slot])]),
    );
  }
}
