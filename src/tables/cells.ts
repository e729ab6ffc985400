// The members of a model's sets, read from the cells of a table.
import type { Domain } from "../base/values/domain.js";
import { cellCode } from "../compiler/model/unroll-parameters.js";
import type { Selection } from "../formats/table.js";

export function isBlank(cells: Selection, row: number, column: string, domain?: Domain): boolean {
  const text = cells.text(row, column);
  return text === "" || (text === "NA" && !(domain && domain.read(text) >= 0));
}

/** A spreadsheet saves 1/3 with as many digits as it shows, so a member may have lost its last ones. */
export function memberIn(cells: Selection, row: number, column: string, domain: Domain): number {
  const code = cellCode(cells, row, column, domain);
  const nearest = domain.valueAt(domain.nearest(code));
  if (
    Math.abs(nearest - code) <= (domain.whole ? 0 : 1e-6 * Math.abs(nearest)) ||
    domain.contains(code) === 1
  )
    return nearest;
  return cells.fail(row, `In column ${column}, ${domain.refusal(cells.text(row, column))}`);
}
