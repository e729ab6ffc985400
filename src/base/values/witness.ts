import type { Witness } from "../diagnostics/diagnostic.js";
import { shortNumber } from "./domain.js";

export function describeWitness(witness: Witness): string {
  const shown = (value: Witness[string]): string =>
    typeof value === "number" ? shortNumber(value) : String(value);
  return Object.entries(witness)
    .map(([name, value]) => `${name} = ${shown(value)}`)
    .join(", ");
}
