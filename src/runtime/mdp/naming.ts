// States and decisions as a program sees them: objects by name. It is made once, and used at every step.
import { fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { listed, quoted, suggestion } from "../../base/diagnostics/wording.js";
import { type Domain, shortNumber, type Value } from "../../base/values/domain.js";
import type { Point } from "./definition.js";
import type { Program } from "./program.js";

/** What the manager sees of a state. Under a horizon, and without an objective, it has the `time`. */
export type Seen<State> = State & ("time" extends keyof State ? unknown : { time?: number });

/** Some slots of a point, which it shows as one object. */
class Fields {
  readonly names: string[];
  readonly domains: Domain[];
  private readonly blank: Witness;

  constructor(
    program: Program,
    readonly slots: number[],
  ) {
    this.names = slots.map((slot) => program.slots[slot].name);
    this.domains = slots.map((slot) => program.slots[slot].domain);
    this.blank = Object.fromEntries(this.names.map((name) => [name, 0]));
  }

  show(x: Point): Witness {
    const { names, domains, slots } = this;
    // A copy has its shape at once, and owns even a field called `__proto__`.
    const shown = { ...this.blank };
    for (let k = 0; k < slots.length; k++) shown[names[k]] = domains[k].show(x[slots[k]]);
    return shown;
  }
}

export class Naming {
  /** Whether a step's number is part of the state, as `time`. */
  readonly keepsTime: boolean;
  private readonly states: Fields[];
  private readonly actions: Fields[];

  constructor(private readonly program: Program) {
    const { stages, slots, timeSlot, criterion, definition } = program;
    this.keepsTime = criterion === "horizon" || !definition.objective;
    const showsTime = this.keepsTime && !definition.states.some(({ name }) => name === "time");
    this.states = stages.map(({ states }) => {
      const seen = states.filter((slot) => !slots[slot].hidden);
      return new Fields(program, showsTime ? [...seen, timeSlot] : seen);
    });
    this.actions = stages.map(({ actions }) => new Fields(program, actions));
  }

  private stageOf(x: Point): number {
    return this.states.length > 1 ? x[0] : 0;
  }

  /** What the manager sees of the point. */
  stateAt(x: Point): Witness {
    return this.states[this.stageOf(x)].show(x);
  }

  actionAt(x: Point): Witness {
    return this.actions[this.stageOf(x)].show(x);
  }

  /** Sets the point's actions. `whose` begins a message, as in "The decision". */
  decide(x: Point, action: unknown, whose: string): void {
    const { names, domains, slots } = this.actions[this.stageOf(x)];
    if (typeof action !== "object" || action === null || action instanceof Promise)
      fail("usage", `${whose} must be an object with ${listed(names.map(quoted)) || "no fields"}.`);
    const given = action as Record<string, Value | undefined>;
    const isContinuous = !!this.program.equations.continuous;
    for (const name in given) {
      if (!names.includes(name) && given[name] !== undefined)
        fail(
          "usage",
          `${whose} has \`${name}\`, which is not an action${this.program.definition.stages ? " of this stage" : ""}.${suggestion(name, names)}`,
        );
    }
    for (let k = 0; k < slots.length; k++) {
      const [value, domain] = [given[names[k]], domains[k]];
      if (value === undefined) fail("usage", `${whose} has no \`${names[k]}\`.`);
      const isFree = isContinuous && this.program.slots[slots[k]].grid;
      x[slots[k]] = isFree ? domain.read(value) : domain.valueAt(positionOf(domain, value));
      if (Number.isNaN(x[slots[k]]))
        fail("usage", `${whose} is no decision: for \`${names[k]}\`, ${domain.refusal(value)}`);
    }
    if (isContinuous) this.requireWithinEnds(x, whose);
  }

  private requireWithinEnds(x: Point, whose: string): void {
    const { program } = this;
    const stray = program.strayAction(x);
    if (stray === undefined) return;
    const k = program
      .stageAt(x)
      .actions.filter((slot) => program.slots[slot].grid)
      .indexOf(stray);
    const ends = Array.from(program.endsAt(x).subarray(2 * k, 2 * k + 2), shortNumber);
    fail(
      "usage",
      `${whose} is no decision: \`${program.slots[stray].name}\` is ${shortNumber(x[stray])}, which is not within ${ends.join("..")}.`,
    );
  }
}

/** A value that is spelt exactly is found without the work of forgiving other spellings. */
function positionOf(domain: Domain, value: Value): number {
  const exact = typeof value === "string" ? (domain.data.labels?.indexOf(value) ?? -1) : -1;
  if (exact >= 0) return exact;
  return domain.position(
    typeof value === "boolean" && domain.kind === "boolean" ? Number(value) : domain.read(value),
  );
}
