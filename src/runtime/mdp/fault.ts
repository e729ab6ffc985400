import type { DiagnosticCode } from "../../base/diagnostics/codes.js";
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { shortNumber } from "../../base/values/domain.js";
import { describeWitness } from "../../base/values/witness.js";
import type { Point } from "./definition.js";
import type { Program } from "./program.js";

/** One formula of a step or of the start, by its number among those of its kind. */
export type Formula = `${"state" | "observation" | "reward"} ${number}` | "duration";

/** Which of the model's formulas failed. */
export type Site =
  | {
      kind: "exists" | "stop" | "require" | "dead-end" | "prior" | "loop" | "objective" | "row";
    }
  | { kind: "step" | "start"; formula?: Formula }
  | { kind: "terminal"; reward: number }
  | { kind: "policy"; policy: string };

/** A fault of the model as a whole, with what in the source to point at. */
export class Refusal extends DiagnosticError {
  constructor(
    readonly program: Program,
    /** A number is that of a `subject to`. */
    readonly about:
      | number
      | "objective"
      | "learning"
      | "existence"
      | { stage: number; quantity: number }
      | undefined,
    code: DiagnosticCode,
    message: string,
  ) {
    super([{ severity: "error", code, message }]);
  }
}

/** A fault that shows at one point. The compiler's side can trace it to a place in the source. */
export class Fault extends DiagnosticError {
  readonly x: Point;
  /** In simulation, the step's draws in order. */
  draws?: number[];

  constructor(
    readonly program: Program,
    readonly site: Site,
    x: Point,
    code: DiagnosticCode,
    message: string,
  ) {
    const { states, actions, timeSlot, plan } = program;
    const decided = ["require", "step", "policy", "objective"].includes(site.kind);
    const slots =
      site.kind === "start" || site.kind === "prior"
        ? []
        : [...states, ...(decided ? actions : [])];
    const witness = program.show(x, plan.timed || x[timeSlot] > 0 ? [...slots, timeSlot] : slots);
    super([{ severity: "error", code, message, witness }]);
    if (slots.length > 0) this.message += ` This happens at ${describeWitness(witness)}.`;
    this.x = x.slice();
  }
}

export function notFinite(value: number): [DiagnosticCode, string] {
  return Number.isNaN(value) ? ["undefined-value", "undefined"] : ["infinite-value", "infinite"];
}

/** The fault of a state whose next or first value is not one that it can have. */
export function strayValue(
  program: Program,
  { kind }: { kind: "step" | "start" },
  x: Point,
  state: number,
  value: number,
): Fault {
  const { name, domain } = program.slots[state];
  const site: Site = { kind, formula: `state ${state}` };
  const subject = kind === "start" ? `The start of \`${name}\`` : `\`next ${name}\``;
  if (Number.isFinite(value)) {
    const shown = domain.kind === "label" ? "a label" : shortNumber(value);
    return new Fault(
      program,
      site,
      x,
      "outside-set",
      `${subject} is ${shown}, which is not in ${domain.describe()}.`,
    );
  }
  const [code, word] = notFinite(value);
  return new Fault(program, site, x, code, `${subject} is ${word}.`);
}
