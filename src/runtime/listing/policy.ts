// A solution as the rows of a table.
import { option } from "../../base/diagnostics/spelling.js";
import { stepsFor } from "../beliefs/belief-mdp.js";
import { beliefSummariesOf } from "../beliefs/marginals.js";
import { Simplex } from "../beliefs/simplex.js";
import { Tracking } from "../beliefs/tracking.js";
import { visibleSpace } from "../beliefs/visible.js";
import { decisionIn, codeOf, isTiedIn } from "../../base/values/decision-code.js";
import type { CountingSolution } from "../counting/solution.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Point } from "../mdp/definition.js";
import { STOPPED } from "../engines/backup.js";
import { type Chances, merged } from "../solving/randomised-policy.js";
import type { Program } from "../mdp/program.js";
import type { Planner } from "../planning/planner.js";
import type { ContinuousSolution } from "../continuous/solution.js";
import type { Bounded } from "../solving/solution.js";
import type { StateSpace } from "../mdp/state-space.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { TabularSolution } from "../solving/tabular.js";

import { cellOf, freeHeading, visibleColumns } from "./columns.js";
import type { Cell, Rows } from "./rows.js";
import type { SolvedModel } from "../planning/solved-model.js";

/** What a table says of one state. */
export interface Entry extends Bounded {
  code: number;
  relative?: number;
  /** Where the decision is taken by chance. */
  chances?: Chances;
  /** Where an action is continuous, a point that holds the decision. The code then says only that there is one. */
  decided?: Point;
}

/** Sets the point's actions to an entry's decision. */
export function takeDecision(
  program: Program,
  x: Point,
  { code, decided }: Pick<Entry, "code" | "decided">,
): void {
  if (decided) for (const slot of program.actions) x[slot] = decided[slot];
  else program.decide(x, decisionIn(code));
}

function collocatedEntry(solution: ContinuousSolution, x: Point): Entry {
  const { program } = solution;
  const decided = x.slice();
  const bounded = solution.valueAt(decided);
  if (program.stopAt(x) >= 0) return { ...bounded, code: STOPPED };
  const relative = solution.relativeValue(decided);
  if (program.stageAt(x).actions.some((slot) => program.slots[slot].grid))
    return { ...bounded, relative, code: 0, decided };
  return { ...bounded, relative, code: 2 * program.decisionAt(decided) };
}

export function hasEnded({ code }: Entry): boolean {
  return code === STOPPED;
}

export function storedEntries(solution: TabularSolution): (state: number, time: number) => Entry {
  const { program } = solution;
  const isAverage = program.criterion === "average";
  return (state, time) => {
    const { values, codes } = solution.frameAt(time)!;
    const relative = isAverage ? program.sign * (values![state] - values![0]) + 0 : undefined;
    const { value, lower, upper } = solution.storedBounds(state, time);
    return {
      code: solution.confirmed(codes![state], state, time),
      value,
      lower,
      upper,
      relative,
      chances: solution.data.constrained?.randomisation.mixed
        .get(program.criterion === "horizon" ? time : 0)
        ?.get(state),
    };
  };
}

/** For a strategy that stores no table at these beliefs, by one step from the state. */
export function entryAt(manager: Planner, x: Point, weights: Weights): Entry {
  const situation = { x, weights };
  const strategy = manager.solutionAt(situation);
  const { grid, continuous } = strategy;
  if (continuous) return collocatedEntry(continuous, x);
  const state = grid?.table.space.indexAt(grid.mdp.pointOf(situation)) ?? -1;
  if (state >= 0) return storedEntries(grid!.table)(state, x[manager.program.timeSlot]);
  const { action, tied, value, lower, upper } = strategy.answer(x, weights);
  const chances = action && strategy.chances?.(x, weights);
  return {
    code: action ? 2 * strategy.decide(x, weights) + Number(tied) : STOPPED,
    value,
    lower,
    upper,
    chances: chances && chances.length > 1 ? chances : undefined,
  };
}

/** One state of a table, under one belief if it has several. */
type Line = [x: Point, entry: Entry, weights?: Weights];

/** Only stored values have a relative one. */
function* rowsOf(
  program: Program,
  lines: Iterable<Line>,
  isStored: boolean,
  beliefSummaries: ReturnType<typeof beliefSummariesOf> = [],
  isEstimated = false,
): Rows {
  const timed = program.criterion === "horizon";
  const columns = visibleColumns(program);
  const ours = (...wishes: string[]): string[] => wishes.map((wish) => freeHeading(wish, program));
  const isRandomised = program.equations.constraints !== undefined;
  const isRelative = program.criterion === "average" && isStored;
  yield [
    ...(timed ? ours("time") : []),
    ...beliefSummaries.map(({ name }) => name),
    ...columns.map(({ name }) => name),
    ...(isRandomised ? ours("probability") : []),
    ...ours(
      "value",
      ...(isEstimated ? ["error"] : ["lower", "upper"]),
      ...(isRelative ? ["relative_value"] : []),
      "tied",
    ),
  ];
  // Without stages a cell follows from one value, and most are as in the row above.
  const shown = new Float64Array(columns.length).fill(NaN);
  const slots = columns.map(({ slots: [slot] }) => slot);
  const isStaged = program.definition.stages !== undefined;
  const row: Cell[] = [];
  const rowOf = ([x, entry, weights]: Line, decision: number, chance: number): Cell[] => {
    const { code, value, lower, upper, error, relative, decided } = entry;
    if (code === STOPPED) x.fill(NaN, program.states.length, program.timeSlot);
    else takeDecision(program, x, { code: 2 * decision, decided });
    let at = 0;
    if (timed) row[at++] = x[program.timeSlot];
    for (const { read } of beliefSummaries) row[at++] = Number(read(weights!).toPrecision(12));
    for (let k = 0; k < slots.length; k++, at++) {
      if (x[slots[k]] === shown[k] && !isStaged) continue;
      shown[k] = x[slots[k]];
      row[at] = cellOf(program, x, columns[k]);
    }
    if (isRandomised) row[at++] = chance;
    row[at++] = value;
    row[at++] = isEstimated ? error! : lower;
    if (!isEstimated) row[at++] = upper;
    if (isRelative) row[at++] = relative!;
    row[at] = isTiedIn(code);
    return row.slice();
  };
  for (const line of lines) {
    const { code, chances } = line[1];
    if (!chances) yield rowOf(line, decisionIn(code), 1);
    else for (const [decision, chance] of merged(chances)) yield rowOf(line, decision, chance);
  }
}

function* everyState(
  space: StateSpace,
  program: Program,
  beliefs: (Weights | undefined)[],
  entryOf: (x: Point, state: number, weights?: Weights) => Entry,
): Generator<Line> {
  for (let time = 0; time < (program.criterion === "horizon" ? program.horizon : 1); time++) {
    for (const weights of beliefs) {
      const x = program.point(time);
      for (const state of space.inDeclaredOrder(x)) yield [x, entryOf(x, state, weights), weights];
    }
  }
}

function storedRows(solution: TabularSolution): Rows {
  const { space, program } = solution;
  const entryOf = storedEntries(solution);
  const lines = everyState(space, program, [undefined], (x, state) =>
    entryOf(state, x[program.timeSlot]),
  );
  return rowsOf(program, lines, true);
}

function* everyCount(solution: CountingSolution): Generator<Line> {
  for (const [x, { action, tied, value, lower, upper }] of solution.answers())
    yield [x, { code: action ? codeOf(solution.decide(x), tied) : STOPPED, value, lower, upper }];
}

/** A row for each state and each point of a grid of beliefs. A passive manager's are solved for now. */
async function beliefRows(manager: Planner, first: Weights): Promise<Rows> {
  const { program, counting } = manager;
  if (counting) return rowsOf(program, everyCount(counting), false);
  const { beliefs } = program;
  const isFixed = !manager.learnsActively && beliefs.cases.hidden.length > 0;
  const tracking = new Tracking(beliefs, isFixed ? beliefs.ofHypotheses(first) : undefined);
  const simplex = new Simplex(
    tracking.size,
    stepsFor(program, tracking.size) ??
      fail(
        "too-large",
        `There are too many beliefs to list in a table. Ask about some with ${option("at")}.`,
      ),
  );
  const grid = Array.from({ length: simplex.size }, (_, index) =>
    tracking.expand(simplex.point(index)),
  );
  await manager
    .plan(grid.map((weights) => ({ x: program.point(), weights })))
    .finally(() => manager.close());
  const lines = everyState(visibleSpace(program), program, grid, (x, _, weights) =>
    entryAt(manager, x, weights!),
  );
  return rowsOf(
    program,
    lines,
    false,
    beliefSummariesOf(program),
    !!manager.firstSolution.continuous,
  );
}

/** With `onGrid`, a manager who holds the weights fixed is listed for a grid of them too. */
export async function policyRows(
  { manager, main, strategy }: SolvedModel,
  onGrid: boolean,
): Promise<Rows> {
  const { table, continuous, space, program } = strategy;
  if (continuous && !onGrid) {
    const lines = everyState(space, program, [undefined], (x) => collocatedEntry(continuous, x));
    return rowsOf(program, lines, true, [], true);
  }
  return table && !onGrid ? storedRows(table) : beliefRows(manager, main.weights);
}

/** Whether `policyRows` needs no further solving. */
export function isListable(
  { strategy: { table, continuous, program } }: SolvedModel,
  onGrid: boolean,
): boolean {
  if (!table || onGrid) return !!continuous && !onGrid;
  const times = program.criterion === "horizon" ? program.horizon : 1;
  for (let time = 0; time < times; time++) {
    const frame = (table.lumped ?? table).frameAt(time);
    if (!frame?.values || !frame.codes) return false;
  }
  return true;
}
