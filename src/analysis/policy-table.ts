// A policy as a table: written by `solve --out`, and read back, perhaps edited, by `--policy`.
import { csvLine } from "../formats/csv-writer.js";
import type { Table } from "../formats/table.js";
import { cellCode } from "../model/unroll-parameters.js";
import { type Codes, STOPPED } from "../runtime/engines/backup.js";
import { ANY_TIME, type PolicyData } from "../runtime/policies.js";
import type { Program } from "../runtime/program.js";
import type { Solution } from "../runtime/solution.js";
import type { StateSpace } from "../runtime/state-space.js";
import type { Domain, Value } from "../values/domain.js";

/** The heading of a column of ours, kept apart from the model's own names. */
export function freeHeading(wish: string, program: Program): string {
  const taken = [
    ...program.slots.slice(0, program.timeSlot).map(({ name }) => name),
    ...program.definition.rewards,
  ];
  const isTaken = (heading: string): boolean =>
    taken.some((name) => name.toLowerCase() === heading);
  let heading = wish;
  while (isTaken(heading)) heading = `.${heading}`;
  return heading;
}

export function cellsOf(program: Program, x: ArrayLike<number>, slots: number[]): (Value | null)[] {
  return slots.map((slot) =>
    Number.isNaN(x[slot]) ? null : program.slots[slot].domain.show(x[slot]),
  );
}

export function* policyLines(solution: Solution): Generator<string> {
  const { program, space } = solution;
  const { states, actions, criterion } = program;
  const timed = criterion === "horizon";
  const ours = (...wishes: string[]): string[] => wishes.map((wish) => freeHeading(wish, program));
  const names = [...states, ...actions].map((slot) => program.slots[slot].name);
  yield csvLine([
    ...(timed ? ours("time") : []),
    ...names,
    ...ours(
      "value",
      "lower",
      "upper",
      ...(criterion === "average" ? ["relative_value"] : []),
      "tied",
    ),
  ]);
  const x = program.point();
  for (let time = 0; time < (timed ? program.horizon : 1); time++) {
    const { values, codes } = solution.frameAt(time)!;
    const origin = values![space.indexAt(program.point())] ?? values![0];
    for (const state of space.inDeclaredOrder(x)) {
      const code = codes![state];
      if (code === STOPPED) x.fill(NaN, states.length, program.timeSlot);
      else program.assign(x, actions, code >> 1);
      const { value, lower, upper } = solution.bounded(solution.storedValue(state, time));
      const relative =
        criterion === "average" ? [program.sign * (values![state] - origin) + 0] : [];
      const tied = code !== STOPPED && code % 2 === 1;
      yield csvLine([
        ...(timed ? [time] : []),
        ...cellsOf(program, x, [...states, ...actions]),
        value,
        lower,
        upper,
        ...relative,
        tied,
      ]);
    }
  }
}

/** A row without a decision is a stop state's. Without a time column, the rows hold at every time. */
export function readPolicyTable(table: Table, name: string, space: StateSpace): PolicyData {
  const { program } = space;
  const { states, actions, slots } = program;
  const time = freeHeading("time", program);
  const cells = table.select(
    [...states, ...actions].map((slot) => slots[slot].name),
    [time],
  );
  const codes = new Map<number, Codes>();
  const x = program.point();
  for (let row = 0; row < cells.rowCount; row++) {
    const isBlank = (slot: number): boolean =>
      cells.text(row, slots[slot].name) === "" ||
      (cells.text(row, slots[slot].name) === "NA" && Number.isNaN(slots[slot].domain.read("NA")));
    const isDecided = !actions.every(isBlank) || actions.length === 0;
    for (const slot of isDecided ? [...states, ...actions] : states) {
      const { name: column, domain } = slots[slot];
      if (isBlank(slot)) cells.fail(row, `Column ${column} is empty.`);
      x[slot] = memberNear(domain, cellCode(cells, row, column, domain));
      if (Number.isNaN(x[slot]))
        cells.fail(row, `In column ${column}, ${domain.refusal(cells.text(row, column))}`);
    }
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
    const code = 2 * program.combinationAt(x, actions);
    if (![STOPPED, code].includes(codes.get(at)![state]))
      cells.fail(row, "An earlier row gives this state another decision.");
    codes.get(at)![state] = code;
  }
  return { name, kind: "table", numbering: space.numbering, codes };
}

/** A spreadsheet saves 1/3 with as many digits as it shows, so a member may have lost its last ones. */
function memberNear(domain: Domain, code: number): number {
  const nearest = domain.valueAt(domain.nearest(code));
  return Math.abs(nearest - code) <= (domain.whole ? 0 : 1e-6 * Math.abs(nearest)) ||
    domain.contains(code)
    ? nearest
    : NaN;
}
