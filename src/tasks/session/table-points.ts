// A policy table may have any points for a `within` state, as one from `solve --out` often has. The model
// that is to follow it then takes those in place of its round numbers.
import type { Members } from "../../base/math/member-set.js";
import type { Compiled } from "../../compiler/pipeline.js";
import type { Table } from "../../formats/table.js";
import { freeHeading, slotIn, visibleColumns } from "../../runtime/listing/columns.js";
import { Program } from "../../runtime/mdp/program.js";
import { isBlank, memberIn, memberNear } from "../../tables/cells.js";

/** By key, the lists of the parts for which some table has values that are no round numbers. */
export function pointsIn(
  tables: Table[],
  { model, definition }: Compiled,
): Record<string, Members> {
  const program = new Program(definition);
  const parts = [...model.states, ...model.actions];
  const columns = visibleColumns(program);
  const names = columns.map(({ name }) => name);
  const found = parts.map(() => new Set<number>());
  for (const table of tables.filter((own) => own.has(names))) {
    // Only listed decisions can be taken by chance. Other amounts are kept as they are.
    const hasChances = table.has([...names, freeHeading("probability", program)]);
    const cells = table.select(names);
    for (let row = 0; row < cells.rowCount; row++) {
      const x = program.point();
      for (const column of columns) {
        const slot = slotIn(program, x, column);
        if (slot === undefined || isBlank(cells, row, column.name)) continue;
        const { domain } = program.slots[slot];
        if (slot === 0 && definition.stages) x[0] = memberIn(cells, row, column.name, domain);
        if (!parts[slot].within || (slot >= model.states.length && !hasChances)) continue;
        const value = cells.tryNumber(row, column.name) ?? NaN;
        if (value > domain.low && value < domain.high) found[slot].add(value);
      }
    }
  }
  const lists = parts.flatMap(({ key, domain }, slot) => {
    const values = [...found[slot]];
    if (values.every((value) => memberNear(domain, value) !== undefined)) return [];
    return [[key, [domain.low, ...values.sort((a, b) => a - b), domain.high]]];
  });
  return Object.fromEntries(lists);
}
