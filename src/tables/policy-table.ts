// A policy table, as `solve --out` writes it or as a user has edited it, read for `--policy`.
import { decisionIn } from "../base/values/decision-code.js";
import { option } from "../base/diagnostics/spelling.js";
import type { Table } from "../formats/table.js";
import { type Codes, STOPPED } from "../runtime/engines/backup.js";
import {
  type Chances,
  likeliest,
  type RandomisedPolicy,
} from "../runtime/solving/randomised-policy.js";
import { type PolicyData } from "../runtime/policies/policies.js";
import { ANY_TIME } from "../runtime/policies/table.js";
import type { StateSpace } from "../runtime/mdp/state-space.js";
import { listedDecision } from "../runtime/continuous/closed-loop.js";
import { shortNumber } from "../base/values/domain.js";
import { requireSupport } from "../runtime/mdp/supports.js";
import { freeHeading, slotIn, visibleColumns } from "../runtime/listing/columns.js";
import { isBlank, memberIn } from "./cells.js";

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
  const randomisation: RandomisedPolicy = { mixed: new Map(), starts: new Map(), once: false };
  const isContinuous = program.actions.some((slot) => slots[slot].grid);
  const amounts = isContinuous ? new Map<number, Float64Array>() : undefined;
  const lastRows = new Map<Chances, number>();
  for (let row = 0; row < cells.rowCount; row++) {
    const x = program.point();
    const blanks: number[] = [];
    // With stages, the first column is the stage, which says what the others are.
    for (const column of columns) {
      const slot = slotIn(program, x, column);
      if (slot === undefined) continue;
      if (isBlank(cells, row, column.name, slots[slot].domain)) blanks.push(slot);
      else if (slot >= states.length && slots[slot].grid) x[slot] = cells.number(row, column.name)!;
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
    if (amounts) {
      const given = x.slice();
      program.holdActions(x);
      // A spreadsheet may have rounded an amount to just past an end.
      const stray = program.actions.find(
        (slot) => Math.abs(x[slot] - given[slot]) > 1e-6 * Math.abs(given[slot]),
      );
      if (stray !== undefined)
        cells.fail(
          row,
          `In column ${slots[stray].name}, ${given[stray]} is past the end of its range in this state, ${shortNumber(x[stray])}.`,
        );
      const { length } = program.actions;
      if (!amounts.has(at)) amounts.set(at, new Float64Array(space.size * length));
      amounts.get(at)!.set(x.subarray(states.length, program.timeSlot), state * length);
    }
    const code = 2 * listedDecision(program, x, program.decisionAt(x));
    const chance = cells.has(probability) ? (cells.number(row, probability) ?? 1) : 1;
    if (!(chance >= 0 && chance <= 1))
      cells.fail(row, `In column ${probability}, ${chance} is not from 0 to 1.`);
    if (!randomisation.mixed.has(at)) randomisation.mixed.set(at, new Map());
    const mixed = randomisation.mixed.get(at)!;
    if (chance < 1 || mixed.has(state)) {
      const earlier = codes.get(at)![state];
      if (!mixed.has(state))
        mixed.set(state, earlier === STOPPED ? [] : [[decisionIn(earlier), 1]]);
      const chances = mixed.get(state)!;
      chances.push([decisionIn(code), chance]);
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
    amounts,
    randomisation: lastRows.size > 0 ? randomisation : undefined,
  };
}
export { type Entry, hasEnded, takeDecision } from "../runtime/listing/policy.js";
