// The tidy tables of `simulate --out` and `evaluate --out`.
import type { Rows } from "../runtime/listing/rows.js";
import type { Column, Program } from "../runtime/mdp/program.js";
import { type Design, pathColumns, type Records } from "../runtime/simulation/records.js";
import type { StateSpace } from "../runtime/mdp/state-space.js";
import { Domain } from "../base/values/domain.js";
import { cellsOf, freeHeading, partColumns } from "../runtime/listing/columns.js";

/** A row for each run and step. A run's last row has no decision, and its terminal rewards. */
export function* pathRows(
  world: Program,
  { policies, pathSteps, beliefSummaries }: Design,
  records: Records[],
  runs: number,
): Rows {
  const { observations, rewards } = world.definition;
  const parts = partColumns(world);
  const columns = pathColumns(world, beliefSummaries);
  const domains = observations.map(({ domain }) => domain && new Domain(domain));
  const ours = (...wishes: string[]): string[] => wishes.map((wish) => freeHeading(wish, world));
  const shows = (column: number): boolean => column !== columns.duration || world.plan.semiMarkov;
  const others = [
    ...observations.map(({ name }) => name),
    ...rewards,
    ...ours("duration"),
    ...beliefSummaries,
  ].filter((_, k) => shows(columns.observations + k));
  yield [...ours("policy", "run", "step"), ...parts.map(({ name }) => name), ...others];
  for (const [policy, { paths, lengths }] of records.entries()) {
    for (let run = 0; run < runs; run++) {
      for (let step = 0; step <= Math.min(lengths[run], pathSteps); step++) {
        const at = (run * (pathSteps + 1) + step) * columns.width;
        const row = paths.subarray(at, at + columns.width);
        const rest = Array.from(row.subarray(columns.observations), (value, k) =>
          Number.isNaN(value) ? null : (domains[k]?.show(value) ?? value),
        );
        yield [
          policies[policy].name,
          run + 1,
          step,
          ...cellsOf(world, row, parts),
          ...rest.filter((_, k) => shows(columns.observations + k)),
        ];
      }
    }
  }
}

function stateColumns({ program }: StateSpace): Column[] {
  return program.columns(program.states);
}

export function distributionHeadings(space: StateSpace): string[] {
  const [policy, step, probability] = ["policy", "step", "probability"].map((wish) =>
    freeHeading(wish, space.program),
  );
  return [policy, step, ...stateColumns(space).map(({ name }) => name), probability];
}

/** A row for each state that is possible. The long run is step Inf. */
export function* distributionRows(
  policy: string,
  step: number,
  space: StateSpace,
  distribution: Float64Array,
): Rows {
  const x = space.program.point();
  const columns = stateColumns(space);
  for (const state of space.inDeclaredOrder(x)) {
    if (distribution[state] > 0)
      yield [policy, step, ...cellsOf(space.program, x, columns), distribution[state]];
  }
}
