// Finds with the kernels what building rows would find: the states that have a fault, and loops that take no time.
import type { ProgressMonitor } from "../../context/progress.js";
import { CHANNEL } from "../../mdp/definition.js";
import { Dynamics, FAR_TAILS } from "../../mdp/dynamics.js";
import { channelAt, forEachDecision } from "../../mdp/formulas.js";
import type { Program } from "../../mdp/program.js";
import { weightOn } from "../backup.js";
import type { FactoredEngine } from "./engine.js";
import type { Mode } from "./runner.js";
import type { Tables } from "./tables.js";

/** Throws the fault that the kernels found in a state. */
function confirm({ space }: FactoredEngine, time: number, state: number): never {
  const { program } = space;
  const x = program.point(time);
  const dynamics = new Dynamics(space);
  space.assign(x, state);
  forEachDecision(program, x, () => {
    dynamics.check(x);
    for (const channel of program.plan.blocks[0].payoff.channels.keys())
      channelAt(program, x, channel);
  });
  throw new Error("The kernels found a fault that the equations do not have.");
}

/** Sweeps values of 0, and confirms the first state, other than a stop, whose result is above `allowed`. Gives the greatest result. */
function flag(
  engine: FactoredEngine,
  time: number,
  mode: Mode,
  weights: number[],
  allowed = 0,
): number {
  const [zeros, out] = engine.vectors(2)!;
  const sweep = { sourceOf: () => zeros, before: zeros, out, weights, discount: 1, tie: 0 };
  for (const part of engine.sweep) engine.sweeper.sweep(mode, part, sweep);
  for (const state of engine.stops.states) out[state] = 0;
  let most = 0;
  for (let state = 0; state < out.length; state++) {
    const verdict = out[state];
    if (mode === "audit" ? verdict !== 0 : verdict > allowed) confirm(engine, time, state);
    if (verdict > most) most = verdict;
  }
  engine.release([zeros, out]);
  return most;
}

/** Whether some state may have a fault. Unless it `isFirst`, another time has been found to have none. */
export function mayHaveFault(
  { plan, timeSlot }: Program,
  tables: Tables,
  isFirst: boolean,
): boolean {
  const { blocks, factors, allowsReads, stopsReads } = plan;
  const isComputed = factors.some(({ computed }) => computed);
  const isUnsound = blocks.some(({ payoff }) => !payoff.sound);
  const isRestricted = blocks.some(({ payoff }) => payoff.allowed !== undefined);
  if (!tables.hasStrayRows && !isComputed && !isUnsound && !isRestricted) return false;
  // An auxiliary decides which rows and rewards are used.
  const mattering = [
    allowsReads,
    stopsReads,
    ...factors.flatMap(({ targets, parents, computed }) =>
      computed || targets.some((slot) => slot > timeSlot || (slot === 0 && blocks.length > 1))
        ? [parents]
        : [],
    ),
    ...(isUnsound ? plan.tables : []),
  ];
  return isFirst || tables.hasNewStrayRows || mattering.some((reads) => reads.includes(timeSlot));
}

/** Gives the most probability that far tails put on states which are ruled out, and which a row therefore lacks. */
export function audit(engine: FactoredEngine, time: number, mayFail: boolean): number {
  const { blocks, instant, factors, timed } = engine.space.program.plan;
  const { channels } = blocks[0].payoff;
  if (mayFail)
    flag(
      engine,
      time,
      "audit",
      channels.map(() => 1),
    );
  if (instant && typeof channels[CHANNEL.divisor] === "number")
    flag(engine, time, "best", weightOn(CHANNEL.divisor, -1));

  // With 1 in the states that are ruled out, a Q-value is the chance of going to one of them.
  const masks = engine.sweeper.masks.filter((mask) => mask !== undefined);
  if (masks.length === 0) return 0;
  for (const { source } of masks) source.fill(1);
  // The equations add in another order, and must still find the fault.
  const allowed = factors.some(({ far }) => far) ? FAR_TAILS * (1 + engine.rounding) : 0;
  const lacking = flag(engine, time, "best", [], allowed);
  for (const { source } of masks) source.fill(0);
  // Solvers ask before the rows of all times are known.
  return timed ? allowed : lacking;
}

/** Some states among which a policy can stay for ever while a channel gives 0, if there are any. */
export async function loopWithout(
  engine: FactoredEngine,
  channel: number,
  monitor: ProgressMonitor,
): Promise<Int32Array | undefined> {
  const { states } = engine.stops;
  const stops = { states, values: new Float64Array(states.length).fill(-1) };
  const backup = engine.varied({ weights: weightOn(channel, -1), stops });
  const [marks, out] = backup.vectors(2)!;
  /** Repeats a step that can only take states away. It marks those that are left `kept`, and the rest 1 less. */
  const shrink = async (
    step: () => void,
    isKept: (result: number) => boolean,
    kept: number,
  ): Promise<number> => {
    for (let before = Infinity; ; await monitor.proceed("Looking for loops that take no time")) {
      step();
      let count = 0;
      for (let state = 0; state < marks.length; state++) {
        marks[state] = isKept(out[state]) ? kept : kept - 1;
        if (marks[state] === kept) count++;
      }
      if (count === 0 || count === before) return count;
      before = count;
    }
  };
  try {
    // A Q-value is 0 only if the decision takes nothing and is sure to lead to states still marked 0.
    if (
      (await shrink(
        () => backup.bellman(marks, out),
        (value) => value === 0,
        0,
      )) === 0
    )
      return undefined;
    const choices = backup.choices();
    backup.bellman(marks, out, choices);
    const chain = engine.chain({ codes: engine.codesOf(choices) });
    // The states that only lead into a loop fall away as the mass moves on.
    marks.forEach((mark, state) => (marks[state] = mark + 1));
    await shrink(
      () => chain.applyTransposed(marks, out),
      (mass) => mass > 0,
      1,
    );
    return Int32Array.from(marks.keys()).filter((state) => marks[state] === 1);
  } finally {
    backup.release([marks, out]);
  }
}
