// Which of the animals in the records are in the herd now.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { type Condition, rowTest } from "../../formats/condition.js";
import type { Table } from "../../formats/table.js";
import { isBlank } from "../../tables/cells.js";
import type { Records } from "../records/rows.js";

export function keepByLastRecord(records: Records, condition: Condition): void {
  const holds = rowTest(records.cells, condition);
  records.units = records.units.filter(({ rows }) => holds(rows.at(-1)!.index));
  if (records.units.length === 0)
    fail("missing", `No last record meets ${option("last")}, so there is nothing to rank.`);
}

/** Gives the names in the list that have no record. */
export function keepListed(records: Records, list: Table, heading: string): string[] {
  const cells = list.select([heading]);
  const names = new Map<string, string>();
  for (let row = 0; row < cells.rowCount; row++)
    if (!isBlank(cells, row, heading))
      names.set(cells.text(row, heading).toLowerCase(), cells.text(row, heading));
  records.units = records.units.filter(({ name }) => names.delete(name.toLowerCase()));
  if (records.units.length === 0)
    cells.fail(0, `None of the names in column ${heading} has a record in ${records.file}.`);
  return [...names.values()];
}
