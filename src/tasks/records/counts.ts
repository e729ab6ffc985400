// What records add to the counts of conjugate priors. Nobody records those, so they are worked out.
import { listed } from "../../base/diagnostics/wording.js";
import { near } from "../../base/math/scalar.js";
import { countSlots } from "../../runtime/mdp/posterior.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { durationId } from "../../runtime/mdp/quantities.js";
import { failAtRow, type Records, type Row } from "./rows.js";

/**
 * Writes the counts into each of a unit's steps. Gives for each a point with those once its own
 * observations are in. A draw that was not recorded adds nothing. `skipped` gets the lines where that is
 * for want of a state or a decision.
 */
export function addCounts(
  program: Program,
  records: Records,
  steps: Row[],
  skipped: Set<number>,
): Point[] {
  const { states, actions, definition } = program;
  if (!definition.counting) return steps.map(({ x }) => x);
  const { priors } = definition.counting;
  const slots = countSlots(program);
  const isExposure = priors.flatMap(({ family, prior }) =>
    prior.map((_, k) => family === "gamma" && k === 1),
  );
  const isPossible = (gain: number, k: number, gains: number[]): boolean =>
    isExposure[k]
      ? gain > 0 || (gain === 0 && gains[k - 1] === 0)
      : gain > -0.5 && near(gain, Math.round(gain));
  const lacks = (x: Point, own: number[]): boolean =>
    own.some(
      (slot) => !program.slots[slot].hidden && !slots.includes(slot) && Number.isNaN(x[slot]),
    );

  const countsAfter = (row: Row, next?: Row): number[] => {
    const counts = slots.map((slot) => row.x[slot]);
    const seen = new Float64Array(durationId(program) + 1).fill(NaN);
    if (next) seen.set(next.x.subarray(0, states.length));
    seen.set(row.observations, states.length);
    const hasStage = !definition.stages || !Number.isNaN(row.x[0]);
    for (const gains of hasStage ? program.equations.counting!.recorded(row.x, seen) : [[NaN]]) {
      if (gains.some(Number.isNaN)) {
        if (next && (lacks(row.x, [...states, ...actions]) || lacks(next.x, states)))
          skipped.add(row.line);
      } else if (gains.every(isPossible))
        gains.forEach((gain, k) => (counts[k] += isExposure[k] ? gain : Math.round(gain)));
      else
        failAtRow(
          records,
          next ?? row,
          "ruled-out",
          "The model cannot give this row, after those before it. If it is mistyped, mend it or empty its cells.",
        );
    }
    return counts;
  };
  steps[0].x.set(
    priors.flatMap(({ prior }) => prior),
    slots[0],
  );
  return steps.map((row, k) => {
    const own = row.x.slice();
    own.set(countsAfter(row), slots[0]);
    steps[k + 1]?.x.set(countsAfter(row, steps[k + 1]), slots[0]);
    return own;
  });
}

export function warnOfSkipped(records: Records, skipped: Set<number>): void {
  const lines = [...skipped].sort((a, b) => a - b);
  if (lines.length === 0) return;
  records.warnings.push({
    severity: "warning",
    code: "missing",
    message: `Some steps at ${lines.length === 1 ? "line" : "lines"} ${listed(lines.map(String))} are not counted, since a state or a decision around them is not recorded.`,
    place: { file: records.file, line: lines[0] },
  });
}
