// Short seeded runs of a policy, which show where it leads.
import { Streams } from "../context/random.js";
import type { Draw, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { placeStates } from "../mdp/start.js";
import { drawUnknowns, Stepper } from "../mdp/stepper.js";

/** A run ends once a step weighs less than this. */
const NEGLIGIBLE = 0.01;

export interface Visit {
  /** With its decision. The next step overwrites it. */
  x: Point;
  /** The discount so far. */
  weight: number;
}

export interface Walk {
  runs: number;
  steps: number;
  /** Where runs begin, in turn; with none, at the model's start. */
  from: Point[];
  /** The slots that may leave their ranges. The policy then decides as it does at the end that was passed. */
  unheld?: number[];
}

export function* visitsOf(
  program: Program,
  decide: (x: Point) => number,
  { runs, steps, from, unheld = [] }: Walk,
): Generator<Visit> {
  const stepper = new Stepper(program);
  const streams = new Streams(1);
  const { timeSlot, criterion, slots } = program;
  for (let run = 0; run < runs; run++) {
    const uniform = streams.stream(run);
    const draw: Draw = (distribution) => distribution.sample(uniform());
    const x = from[run % from.length]?.slice() ?? program.point();
    drawUnknowns(program, x, draw);
    if (from.length === 0)
      placeStates(program, "start", x, program.equations.drawStart!(x, draw), x);
    for (let step = 0, weight = 1; step < steps && weight >= NEGLIGIBLE; step++) {
      if (program.stopAt(x) !== -1 || x[timeSlot] >= program.horizon) break;
      const held = x.slice();
      for (const slot of unheld) held[slot] = slots[slot].domain.held(x[slot]);
      const decision = decide(held);
      if (decision < 0) break;
      program.decide(held, decision);
      for (const slot of program.actions) x[slot] = held[slot];
      program.holdActions(x);
      yield { x, weight };
      drawUnknowns(program, x, draw);
      stepper.evaluate(x, draw);
      const after = x.slice();
      if (!program.states.every((slot) => Number.isFinite(stepper.output[slot]))) break;
      stepper.place(x, after);
      for (const slot of unheld) after[slot] = stepper.output[slot];
      weight *= program.discount ** stepper.duration(x);
      after[timeSlot] += Number(criterion === "horizon");
      x.set(after);
    }
  }
}
