// With many yes-or-no states a map shows little, so a report also lists the states most often met.
import type { Witness } from "../base/diagnostics/diagnostic.js";
import type { Program } from "../runtime/mdp/program.js";
import { pathColumns } from "../runtime/simulation/records.js";
import { isBelief } from "../tables/policy-slice.js";
import type { Simulated } from "./courses.js";

export interface Visit {
  state: Witness;
  action: Witness;
  /** Of the steps that were looked at. */
  share: number;
}

/** Over the first `steps` of the first policy's runs, commonest first. */
export function commonestOf(
  program: Program,
  { design, records, simulation }: Simulated,
  steps: number,
  most: number,
): Visit[] {
  const [{ paths, lengths }] = records;
  const { width } = pathColumns(program, design.beliefSummaries);
  const visible = program.states.filter((slot) => !isBelief(program.slots[slot]));
  const seen = [...visible, ...program.actions];
  const tallies = new Map<string, { x: Float64Array; count: number }>();
  let total = 0;
  for (let run = 0; run < simulation.pathRuns; run++)
    for (let step = 0; step < Math.min(steps, design.pathSteps, lengths[run]); step++, total++) {
      const x = paths.subarray((run * (design.pathSteps + 1) + step) * width);
      const key = seen.map((slot) => x[slot]).join();
      if (!tallies.has(key)) tallies.set(key, { x, count: 0 });
      tallies.get(key)!.count++;
    }
  return [...tallies.values()]
    .sort((a, b) => b.count - a.count)
    .slice(0, most)
    .map(({ x, count }) => ({
      state: program.show(x, visible),
      action: program.show(x, program.actions),
      share: count / total,
    }));
}
