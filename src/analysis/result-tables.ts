// The tidy tables of `simulate --out` and `evaluate --out`.
import { csvLine } from "../formats/csv-writer.js";
import type { Program } from "../runtime/program.js";
import { type Design, pathWidth, type Records } from "../runtime/simulation/simulator.js";
import type { StateSpace } from "../runtime/state-space.js";
import { cellsOf, freeHeading } from "./policy-table.js";

/** A row for each run and step. A run's last row has no decision, and its terminal rewards. */
export function* pathLines(
  world: Program,
  { policies, pathSteps }: Design,
  records: Records[],
  runs: number,
): Generator<string> {
  const slots = [...world.states, ...world.actions];
  const width = pathWidth(world);
  const ours = ["policy", "run", "step"].map((wish) => freeHeading(wish, world));
  yield csvLine([
    ...ours,
    ...slots.map((slot) => world.slots[slot].name),
    ...world.definition.rewards,
  ]);
  for (const [policy, { paths, lengths }] of records.entries()) {
    for (let run = 0; run < runs; run++) {
      for (let step = 0; step <= lengths[run]; step++) {
        const at = (run * (pathSteps + 1) + step) * width;
        const row = paths.subarray(at, at + width);
        const rewards = Array.from(row.subarray(world.timeSlot), (reward) =>
          Number.isNaN(reward) ? null : reward,
        );
        yield csvLine([
          policies[policy].name,
          run + 1,
          step,
          ...cellsOf(world, row, slots),
          ...rewards,
        ]);
      }
    }
  }
}

export function distributionHeader(world: Program): string {
  const [policy, step, probability] = ["policy", "step", "probability"].map((wish) =>
    freeHeading(wish, world),
  );
  return csvLine([
    policy,
    step,
    ...world.states.map((slot) => world.slots[slot].name),
    probability,
  ]);
}

/** A row for each state that is possible. The long run is step Inf. */
export function* distributionLines(
  policy: string,
  step: number,
  space: StateSpace,
  distribution: Float64Array,
): Generator<string> {
  const { program } = space;
  const x = program.point();
  for (const state of space.inDeclaredOrder(x)) {
    if (distribution[state] > 0)
      yield csvLine([policy, step, ...cellsOf(program, x, program.states), distribution[state]]);
  }
}
