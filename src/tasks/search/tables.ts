// What `search --out` writes: a found policy state by state, or the trace of one learning manager.
import { MOST_VALUES_LISTED, valueName } from "../../runtime/beliefs/marginals.js";
import type { Program } from "../../runtime/mdp/program.js";
import { Streams } from "../../runtime/context/random.js";
import { foundDecider, type FoundPolicy } from "../../runtime/policies/found/found.js";
import { follow } from "../../runtime/search/measure.js";
import { asPolicy, type Finding, type Problem } from "../../runtime/search/problem.js";
import { timeCount } from "../../runtime/search/tabular.js";
import { sampling, Walker } from "../../runtime/policies/found/walker.js";
import { pathColumns } from "../../runtime/simulation/records.js";
import { StateSpace } from "../../runtime/mdp/state-space.js";
import { finished } from "../../runtime/context/progress.js";
import { Domain, type Value } from "../../base/values/domain.js";
import { cellsOf, freeHeading, partColumns } from "../../runtime/listing/columns.js";

const TRACE_STEPS = 50;

/** The first row holds the headings. */
export type Rows = (Value | null)[][];

/** The rows are as `solve --out` has them, so that `--policy` reads it back. */
export function* policyRows(
  program: Program,
  { policy, visits }: Finding,
): Generator<Rows[number]> {
  const [decider, walker] = [foundDecider(program, policy), new Walker(program)];
  const space = finished(StateSpace.listed(program));
  const columns = partColumns(program);
  const isTimed = program.criterion === "horizon";
  const framed = (time: Value, cells: Rows[number], count?: Value): Rows[number] => [
    ...(isTimed ? [time] : []),
    ...cells,
    ...(visits ? [count!] : []),
  ];
  yield framed(
    freeHeading("time", program),
    columns.map(({ name }) => name),
    freeHeading("visits", program),
  );
  for (let time = 0; time < timeCount(program); time++) {
    const x = program.point(time);
    for (const state of space.inDeclaredOrder(x)) {
      if (!Number.isNaN(walker.ending(x)) || decider.decide(x) < 0)
        x.fill(NaN, program.states.length, program.timeSlot);
      yield framed(time, cellsOf(program, x, columns), visits?.counts[time * space.size + state]);
    }
  }
}

/** One run, with the weights before each decision. `given` are the unknowns' true values, or NaN to draw them. */
export async function traceOf(
  problem: Problem,
  policy: FoundPolicy,
  given: number[],
  settings: { seed?: number; steps?: number },
): Promise<Rows> {
  const { program } = problem;
  const { unknowns, observations, rewards } = program.definition;
  const draw = sampling(new Streams(~(settings.seed ?? 1)).stream(0));
  const truths = program.equations.drawUnknowns(
    program.point(),
    draw,
    given.map((truth) => (Number.isNaN(truth) ? undefined : truth)),
  );
  const steps =
    settings.steps ??
    (program.criterion === "horizon" ? program.horizon : TRACE_STEPS * program.stages.length);
  const { design, records } = await follow(problem, [asPolicy(policy)], {
    runs: 1,
    paths: "all",
    seed: settings.seed,
    steps,
    truths,
  });
  const [at, parts] = [pathColumns(program, design.beliefSummaries), partColumns(program)];
  const aspects = program.beliefs.variables.filter(({ isHidden }) => !isHidden);
  // A belief about a number with few values is kept as their weights, from which its mean follows.
  const averaged = aspects.filter(
    ({ domain }) => domain.kind === "number" && domain.size <= MOST_VALUES_LISTED,
  );
  const rows: Rows = [
    [
      freeHeading("step", program),
      ...[...parts, ...observations].map(({ name }) => name),
      ...rewards,
      ...aspects.map(({ name }) => name),
      ...averaged.map(({ name }) => `${name}:mean`),
      ...design.beliefSummaries,
    ],
  ];
  for (let step = 0; step <= records[0].lengths[0]; step++) {
    const row = records[0].paths.subarray(step * at.width, (step + 1) * at.width);
    const cell = (column: number): number | null =>
      Number.isNaN(row[column]) ? null : row[column];
    const weight = (name: string): number =>
      row[at.beliefSummaries + design.beliefSummaries.indexOf(name)];
    rows.push([
      step,
      ...cellsOf(program, row, parts),
      ...observations.map(({ domain }, k) => {
        const code = cell(at.observations + k);
        return domain && code !== null ? new Domain(domain).show(code) : code;
      }),
      ...rewards.map((_, k) => cell(at.rewards + k)),
      ...aspects.map(({ name, domain }) =>
        domain.show(truths[unknowns.findIndex((unknown) => unknown.name === name)]),
      ),
      ...averaged.map((aspect) =>
        aspect.domain.values.reduce(
          (mean, value, k) => mean + value * weight(`${aspect.name}:${valueName(aspect, k)}`),
          0,
        ),
      ),
      ...design.beliefSummaries.map(weight),
    ]);
  }
  return rows;
}
