// What `check` says of a model that has no errors.
import type { Checked, Cost, Table } from "../../tasks/check/check.js";
import { listed, roughCount, roughBytes } from "../../base/diagnostics/wording.js";
import { counted, figure } from "../../base/values/numbers.js";
import type { CheckResult } from "../../tasks/check/task.js";

const MOST_TABLES = 6;

function roughTime(seconds: number): string {
  if (seconds < 1e-3) return "under 1 ms";
  if (seconds < 1) return `about ${figure(1000 * seconds, 1)} ms`;
  return `about ${seconds < 120 ? `${figure(seconds, 1)} s` : `${figure(seconds / 60, 1)} minutes`}`;
}

function describeTable({ stage, gives, reads, rows }: Table): string {
  const from = reads.length > 0 ? ` from ${listed(reads)}` : "";
  const next = stage && gives.includes("stage") ? "the next stage and its states" : listed(gives);
  return `  ${stage ? `in ${stage}, ` : ""}${next}${from}: ${counted(rows, "row")}`;
}

function describePlan({ tables, beliefs, algorithms }: Checked, cost: Cost): string[] {
  const { engine, bytes, multiplyAdds, seconds } = cost;
  const largest = new Set(tables.toSorted((a, b) => b.rows - a.rows).slice(0, MOST_TABLES));
  const which = largest.size < tables.length ? ", of which the largest are" : "";
  return [
    `Solving uses the ${engine} engine and about ${roughBytes(bytes)}.`,
    ...(algorithms.length > 0 ? [`It makes use of ${listed(algorithms)}.`] : []),
    `One iteration takes ${roughCount(Number(multiplyAdds.toPrecision(2)))} operations, ${roughTime(seconds)}.`,
    ...(beliefs ? ["That is for one belief; solving plans for many."] : []),
    ...(tables.length > 0
      ? [`The next state comes from ${counted(tables.length, "table")}${which}:`]
      : []),
    ...tables.filter((table) => largest.has(table)).map(describeTable),
  ];
}

export function describeChecked(checked: CheckResult, isStrict = false): string {
  const { model, states, reachable, decisions, exhaustive, lacks, cost, lints } = checked;
  const errors =
    isStrict && lints > 0 ? `${counted(lints, "error")} under --strict, and no other` : "no errors";
  const scope = exhaustive ? "" : " in a sample of its states and decisions";
  const verdict = `${errors}${scope}${!isStrict && lints > 0 ? `, ${counted(lints, "warning")}` : ""}`;
  if (lacks === "state") return `${model}: ${verdict}. It has no state, action or objective.`;
  if (checked.continuous && !lacks)
    return `${model}: ${verdict}. It is continuous, so solving chooses its own points.`;
  const solving = lacks
    ? ["It has no objective, so it can be simulated but not solved."]
    : "refusal" in cost
      ? cost.refusal.split("\n")
      : describePlan(checked, cost);
  const reached = reachable === undefined ? "" : ` (${roughCount(reachable)} reachable)`;
  const size = `${counted(states, "state")}${reached}, ${counted(decisions, "decision")}`;
  return [`${model}: ${verdict}. ${size}.`, ...solving].join("\n  ");
}
