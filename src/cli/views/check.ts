// What the check on the model as written has to say.
import { counted, estimateText, percent } from "../../base/values/numbers.js";
import { describeWitness } from "../../base/values/witness.js";
import type { AsWritten } from "../../runtime/checking/check.js";
import type { Checked } from "../../runtime/checking/checked.js";
import { inUnit } from "../../base/values/units.js";

export const CONTRADICTED = "NOT AN ANSWER: the model as written contradicts it";

const READINGS: Record<AsWritten["reading"], string> = {
  "as given": "this policy",
  "nearest point": "reading this table at the nearest point",
  "looking ahead": "looking one step ahead",
};

export function heldText(held: AsWritten["held"]): string[] {
  const ends = Object.entries(held).flatMap(([name, shares]) =>
    (["low", "high"] as const)
      .filter((end) => shares[end] > 0)
      .map((end) => `${name} at its ${end} end in ${percent(shares[end])} of steps`),
  );
  return Object.keys(held).length === 0
    ? []
    : [
        ends.length > 0
          ? `Held by the grid: ${ends.join(", ")}.`
          : "No state was held at an end of its grid.",
      ];
}

/** What the policy earned, with how sure that is. */
export function earnedText(asWritten: AsWritten, unit?: string): string {
  const { runs, steps, cutShort } = asWritten;
  const sample =
    runs > 1 ? `95%, from ${counted(runs, "run")} of up to` : "in its one possible run, of";
  return `${inUnit(estimateText(asWritten), unit)}  (${sample} ${counted(steps, "step")}${cutShort ? ", cut short" : ""})`;
}

/** For a check that did not fail. */
export function describeCheck({ asWritten, isUndecided }: Checked, unit?: string): string[] {
  if (!asWritten) return [];
  const from = asWritten.from ? ` from ${describeWitness(asWritten.from)}` : "";
  return [
    `On the model as written, ${READINGS[asWritten.reading]}${from} earns`,
    `${earnedText(asWritten, unit)}.`,
    ...(isUndecided ? ["These runs are too few or too short to judge by, so try `simulate`."] : []),
    ...heldText(asWritten.held),
  ];
}
