// The members of a model's sets, read from the cells of a table.
import type { Domain } from "../base/values/domain.js";
import { cellCode } from "../compiler/model/unroll-parameters.js";
import type { Selection } from "../formats/table.js";

export function isBlank(cells: Selection, row: number, column: string, domain?: Domain): boolean {
  const text = cells.text(row, column);
  return text === "" || (text === "NA" && !(domain && domain.read(text) >= 0));
}

/** A spreadsheet saves 1/3 with as many digits as it shows, so a member may have lost its last ones. */
export function memberNear(domain: Domain, code: number): number | undefined {
  const nearest = domain.valueAt(domain.nearest(code));
  const isNear = Math.abs(nearest - code) <= (domain.whole ? 0 : 1e-6 * Math.abs(nearest));
  return isNear || domain.contains(code) === 1 ? nearest : undefined;
}

export function memberIn(cells: Selection, row: number, column: string, domain: Domain): number {
  return (
    memberNear(domain, cellCode(cells, row, column, domain)) ??
    cells.fail(row, `In column ${column}, ${domain.refusal(cells.text(row, column))}`)
  );
}
