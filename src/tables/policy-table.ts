// A policy as a table: written by `solve --out`, and read back, perhaps edited, by `--policy`.
import { option } from "../base/diagnostics/spelling.js";
import { csvLine } from "../formats/csv-writer.js";
import type { Table } from "../formats/table.js";
import { stepsFor } from "../runtime/beliefs/belief-mdp.js";
import { gaugesOf } from "../runtime/beliefs/marginals.js";
import { Simplex } from "../runtime/beliefs/simplex.js";
import { Tracking } from "../runtime/beliefs/tracking.js";
import { visibleSpace } from "../runtime/beliefs/visible.js";
import type { Weights } from "../runtime/mdp/belief-space.js";
import type { Point } from "../runtime/mdp/definition.js";
import { type Codes, STOPPED } from "../runtime/engines/backup.js";
import { type Chances, likeliest, type Lottery, merged } from "../runtime/solving/lottery.js";
import { type PolicyData } from "../runtime/policies/policies.js";
import { ANY_TIME } from "../runtime/policies/table.js";
import type { Program } from "../runtime/mdp/program.js";
import type { Planner } from "../runtime/planning/planner.js";
import type { Bounded } from "../runtime/solving/solution.js";
import type { StateSpace } from "../runtime/mdp/state-space.js";
import { fail } from "../base/diagnostics/diagnostic.js";
import { shortNumber } from "../base/values/domain.js";
import { cellsOf, freeHeading, isBlank, memberIn, slotIn, visibleColumns } from "./columns.js";
import type { TabularSolution } from "../runtime/solving/tabular.js";
import { requireSupport } from "../runtime/mdp/supports.js";

/** What a table says of one state. */
export interface Entry extends Bounded {
  code: number;
  relative?: number;
  /** Where the decision is taken by chance. */
  chances?: Chances;
}

export function hasEnded({ code }: Entry): boolean {
  return code === STOPPED;
}

export function storedEntries(solution: TabularSolution): (state: number, time: number) => Entry {
  const { program } = solution;
  return (state, time) => {
    const { values, codes } = solution.frameAt(time)!;
    const relative =
      program.criterion === "average"
        ? program.sign * (values![state] - values![0]) + 0
        : undefined;
    const { value, lower, upper } = solution.storedBounds(state, time);
    return {
      code: codes![state],
      value,
      lower,
      upper,
      relative,
      chances: solution.data.constrained?.lottery.mixed
        .get(program.criterion === "horizon" ? time : 0)
        ?.get(state),
    };
  };
}

/** For a strategy that stores no table at these beliefs, by one step from the state. */
export function entryAt(manager: Planner, x: Point, weights: Weights): Entry {
  const situation = { x, weights };
  const strategy = manager.solutionAt(situation);
  const { grid } = strategy;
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

function* linesOf(
  space: StateSpace,
  program: Program,
  beliefs: (Weights | undefined)[],
  entryOf: (x: Point, state: number, weights?: Weights) => Entry,
): Generator<string> {
  const timed = program.criterion === "horizon";
  const columns = visibleColumns(program);
  const gauges = beliefs[0] ? gaugesOf(program) : [];
  const ours = (...wishes: string[]): string[] => wishes.map((wish) => freeHeading(wish, program));
  const isRandomised = program.equations.constraints !== undefined;
  const isRelative = program.criterion === "average" && !beliefs[0];
  yield csvLine([
    ...(timed ? ours("time") : []),
    ...gauges.map(({ name }) => name),
    ...columns.map(({ name }) => name),
    ...(isRandomised ? ours("probability") : []),
    ...ours("value", "lower", "upper", ...(isRelative ? ["relative_value"] : []), "tied"),
  ]);
  for (let time = 0; time < (timed ? program.horizon : 1); time++) {
    for (const weights of beliefs) {
      const x = program.point(time);
      const shown = gauges.map(({ read }) => Number(read(weights!).toPrecision(12)));
      for (const state of space.inDeclaredOrder(x)) {
        const { code, value, lower, upper, relative, chances } = entryOf(x, state, weights);
        for (const [decision, chance] of chances ? merged(chances) : [[code >> 1, 1]]) {
          if (code === STOPPED) x.fill(NaN, program.states.length, program.timeSlot);
          else program.decide(x, decision);
          yield csvLine([
            ...(timed ? [time] : []),
            ...shown,
            ...cellsOf(program, x, columns),
            ...(isRandomised ? [chance] : []),
            value,
            lower,
            upper,
            ...(isRelative ? [relative!] : []),
            code % 2 === 1,
          ]);
        }
      }
    }
  }
}

export function policyLines(solution: TabularSolution): Generator<string> {
  const entryOf = storedEntries(solution);
  return linesOf(solution.space, solution.program, [undefined], (x, state) =>
    entryOf(state, x[solution.program.timeSlot]),
  );
}

/** A row for each state and each point of a grid of beliefs. A passive manager's are solved for now. */
export async function beliefPolicyLines(
  manager: Planner,
  first: Weights,
): Promise<Generator<string>> {
  const { program } = manager;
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
  return linesOf(visibleSpace(program), program, grid, (x, _, weights) =>
    entryAt(manager, x, weights!),
  );
}

/** A row without a decision is a stop state's. Without a time column, the rows hold at every time. */
export function readPolicyTable(table: Table, name: string, space: StateSpace): PolicyData {
  const { program } = space;
  const { slots, states } = program;
  requireSupport(program, "policy table");
  const [time, probability] = ["time", "probability"].map((wish) => freeHeading(wish, program));
  const columns = visibleColumns(program);
  const cells = table.select(
    columns.map((column) => column.name),
    [time, probability],
  );
  const codes = new Map<number, Codes>();
  const lottery: Lottery = { mixed: new Map(), starts: new Map(), once: false };
  const lastRows = new Map<Chances, number>();
  for (let row = 0; row < cells.rowCount; row++) {
    const x = program.point();
    const blanks: number[] = [];
    // With stages, the first column is the stage, which says what the others are.
    for (const column of columns) {
      const slot = slotIn(program, x, column);
      if (slot === undefined) continue;
      if (isBlank(cells, row, column.name, slots[slot].domain)) blanks.push(slot);
      else x[slot] = memberIn(cells, row, column.name, slots[slot].domain);
    }
    const isDecided = blanks.length === 0;
    if (
      !isDecided &&
      (blanks[0] < states.length || blanks.length < program.stageAt(x).actions.length)
    )
      cells.fail(row, `Column ${slots[blanks[0]].name} is empty.`);
    const state = space.indexAt(x);
    if (state < 0) cells.fail(row, "`states where` rules out this state.");
    const at = cells.has(time)
      ? (cells.number(row, time) ?? cells.fail(row, `Column ${time} is empty.`))
      : ANY_TIME;
    if (cells.has(time) && !(Number.isInteger(at) && at >= 0))
      cells.fail(row, `In column ${time}, ${at} is not a number of steps.`);
    if (at > 0 && program.criterion !== "horizon" && program.definition.objective) {
      cells.fail(
        row,
        `This policy changes with ${time}, but the objective has no horizon. Keep the rows of one time, and remove that column.`,
      );
    }
    if (!isDecided || at >= program.horizon) continue;
    if (!codes.has(at)) codes.set(at, new Int32Array(space.size).fill(STOPPED));
    const code = 2 * program.decisionAt(x);
    const chance = cells.has(probability) ? (cells.number(row, probability) ?? 1) : 1;
    if (!(chance >= 0 && chance <= 1))
      cells.fail(row, `In column ${probability}, ${chance} is not from 0 to 1.`);
    if (!lottery.mixed.has(at)) lottery.mixed.set(at, new Map());
    const mixed = lottery.mixed.get(at)!;
    if (chance < 1 || mixed.has(state)) {
      const earlier = codes.get(at)![state];
      if (!mixed.has(state)) mixed.set(state, earlier === STOPPED ? [] : [[earlier >> 1, 1]]);
      const chances = mixed.get(state)!;
      chances.push([code >> 1, chance]);
      lastRows.set(chances, row);
      codes.get(at)![state] = 2 * likeliest(chances);
      continue;
    }
    if (![STOPPED, code].includes(codes.get(at)![state]))
      cells.fail(
        row,
        `An earlier row gives this state another decision.${program.plan.beliefs ? ` A table cannot depend on beliefs: keep the rows of one belief, or use ${option("policy", "passive")} or ${option("policy", "active")}.` : ""}`,
      );
    codes.get(at)![state] = code;
  }
  for (const [chances, row] of lastRows) {
    const sum = chances.reduce((total, [, chance]) => total + chance, 0);
    if (Math.abs(sum - 1) > 1e-5)
      cells.fail(row, `This state's probabilities add up to ${shortNumber(sum)}, not to 1.`);
  }
  return {
    name,
    kind: "table",
    numbering: space.numbering,
    codes,
    lottery: lastRows.size > 0 ? lottery : undefined,
  };
}
