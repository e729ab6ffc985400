// The model's formulas at one point, each refusing a value that it must not have.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { counted } from "../../base/values/numbers.js";
import { describeWitness } from "../../base/values/witness.js";
import { CHANNEL, type Point } from "./definition.js";
import { Fault, notFinite } from "./fault.js";
import type { Program } from "./program.js";

export function exists(program: Program, x: Point): boolean {
  const holds = program.equations.exists(x);
  if (!Number.isNaN(holds)) return holds === 1;
  throw new Fault(
    program,
    { kind: "exists" },
    x,
    "undefined-value",
    "`states where` is undefined.",
  );
}

/** The number of the `stop when` that holds, or -1. */
export function stopAt(program: Program, x: Point): number {
  const stop = program.stopAt(x);
  if (!Number.isNaN(stop)) return stop;
  throw new Fault(program, { kind: "stop" }, x, "undefined-value", "`stop when` is undefined.");
}

export function allows(program: Program, x: Point): boolean {
  const holds = program.equations.allows(x);
  if (!Number.isNaN(holds)) return holds === 1;
  throw new Fault(program, { kind: "require" }, x, "undefined-value", "A `require` is undefined.");
}

export function rewardFault(program: Program, x: Point, reward: number, value: number): Fault {
  const [code, word] = notFinite(value);
  return new Fault(
    program,
    { kind: "step", formula: `reward ${reward}` },
    x,
    code,
    `The reward \`${program.definition.rewards[reward]}\` is ${word}.`,
  );
}

export function meanReward(program: Program, x: Point, reward: number): number {
  const value = program.equations.rewards[reward](x);
  if (Number.isFinite(value)) return value;
  throw rewardFault(program, x, reward, value);
}

export function terminalReward(
  program: Program,
  x: Point,
  reward: number,
  formulas = program.equations.terminals,
): number {
  const value = formulas[reward](x);
  if (Number.isFinite(value)) return value;
  const [code, word] = notFinite(value);
  throw new Fault(
    program,
    { kind: "terminal", reward },
    x,
    code,
    `\`terminal ${program.definition.rewards[reward]}\` is ${word}.`,
  );
}

export function durationFault(program: Program, x: Point, value: number): Fault {
  const [code, word] =
    value < 0 && value > -Infinity ? (["bad-value", "negative"] as const) : notFinite(value);
  return new Fault(
    program,
    { kind: "step", formula: "duration" },
    x,
    code,
    `The duration is ${word}.`,
  );
}

/** What an average is taken over in this step: the reward after `per`, or the duration. */
export function meanDivisor(program: Program, x: Point): number {
  const { objective, rewards } = program.definition;
  if (objective?.per === undefined) return program.equations.duration(x);
  const value = meanReward(program, x, objective.per);
  if (value >= 0) return value;
  throw new Fault(
    program,
    { kind: "objective" },
    x,
    "bad-value",
    `\`${rewards[objective.per]}\` is negative, so nothing can be averaged over it.`,
  );
}

/** What the step collects on one `CHANNEL`. */
export function channelAt(program: Program, x: Point, channel: number): number {
  const { equations, definition, sign } = program;
  if (channel === CHANNEL.duration) return equations.duration(x);
  if (channel === CHANNEL.divisor) return meanDivisor(program, x);
  if (channel === CHANNEL.objective)
    return definition.objective ? sign * meanReward(program, x, definition.objective.reward) : 0;
  const { reward, mean, atMost } = equations.constraints![channel - CHANNEL.firstLimit];
  const value = mean(x);
  if (!Number.isFinite(value)) throw rewardFault(program, x, reward, value);
  return atMost ? -value : value;
}

export function deadEnd(program: Program, x: Point): Fault {
  const message =
    "No decision is allowed in this state. Loosen a `require`, or end the process here with `stop when`.";
  return new Fault(program, { kind: "dead-end" }, x, "dead-end", message);
}

export function noSuchState(
  program: Program,
  site: "step" | "start",
  x: Point,
  reached: Point,
): Fault {
  const state = describeWitness(program.show(reached, program.states));
  const message = `${site === "start" ? "The start is" : "A step leads to"} ${state}, which \`states where\` rules out.`;
  return new Fault(program, { kind: site }, x, "no-such-state", message);
}

export function notReached(program: Program, states: number, x: Point): DiagnosticError {
  const state = describeWitness(program.show(x, program.states));
  const message = `The solution covers only the ${counted(states, "state")} that can be reached, and ${state} is not one of them. Name it with ${option("at")} when solving.`;
  return new DiagnosticError([{ severity: "error", code: "missing", message }]);
}

/** Calls `visit` with `x` set to each allowed decision, in declared order. There must be one. */
export function forEachDecision(
  program: Program,
  x: Point,
  visit: (decision: number) => void,
  decisions: ArrayLike<number> = program.decisionsAt(x),
): void {
  let any = false;
  for (let k = 0; k < decisions.length; k++) {
    program.decide(x, decisions[k]);
    if (!allows(program, x)) continue;
    any = true;
    visit(decisions[k]);
  }
  if (!any) throw deadEnd(program, x);
}
