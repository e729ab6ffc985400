// A compiled module's faults, with the place of the formula that failed.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { Fault, type Site } from "../mdp/fault.js";
import { told, type Told } from "./faults.js";

/** Each is "file:line:column", under the key of its site. */
export type Places = Record<string, string>;

export function keyOf(site: Site, stage?: number): string {
  const which =
    "formula" in site
      ? site.formula
      : "policy" in site
        ? site.policy
        : "reward" in site
          ? site.reward
          : undefined;
  return [site.kind, which, stage === undefined ? undefined : `in stage ${stage}`]
    .filter((part) => part !== undefined)
    .join(" ");
}

export function placing(places: Places): Told {
  return (fault) => {
    if (!(fault instanceof Fault)) return fault;
    const where = places[keyOf(fault.site, fault.x[0])] ?? places[keyOf(fault.site)];
    if (!where) return fault;
    const [, file, line, column] = /^(.*):(\d+):(\d+)$/s.exec(where)!;
    const place = { file, line: Number(line), column: Number(column) };
    return told(new DiagnosticError(fault.diagnostics.map((own) => ({ ...own, place }))));
  };
}
