// Finds what a model means but its author probably did not.
import type { Diagnostic } from "../base/diagnostics/diagnostic.js";
import type { ProgressMonitor } from "../runtime/context/progress.js";
import { unsilenced } from "./allow.js";
import { deadBranch } from "./rules/dead-branch.js";
import { discountRate } from "./rules/discount-rate.js";
import { fewNodes } from "./rules/few-nodes.js";
import { gridEquality } from "./rules/grid-equality.js";
import { gridLeak } from "./rules/grid-leak.js";
import { idleAction } from "./rules/idle-action.js";
import { idleState } from "./rules/idle-state.js";
import { neverAllowed } from "./rules/never-allowed.js";
import { neverStops } from "./rules/never-stops.js";
import { oddSpace } from "./rules/odd-space.js";
import { offGrid } from "./rules/off-grid.js";
import { oneTrap } from "./rules/one-trap.js";
import { revealed } from "./rules/revealed.js";
import { sameChoice } from "./rules/same-choice.js";
import { staleObservation } from "./rules/stale-observation.js";
import { terminalAtStop } from "./rules/terminal-at-stop.js";
import { units } from "./rules/units.js";
import { unlearnable } from "./rules/unlearnable.js";
import { unreachable } from "./rules/unreachable.js";
import { unused } from "./rules/unused.js";
import { wholeShare } from "./rules/whole-share.js";
import { type Lint, type Rule, type Subject, unlessRefused } from "./subject.js";

const MOST_OF_A_KIND = 100;

const RULES: Rule[] = [
  unused,
  idleState,
  idleAction,
  sameChoice,
  neverStops,
  neverAllowed,
  deadBranch,
  unreachable,
  discountRate,
  units,
  wholeShare,
  offGrid,
  gridLeak,
  gridEquality,
  fewNodes,
  oneTrap,
  terminalAtStop,
  staleObservation,
  unlearnable,
  revealed,
  oddSpace,
];

/** In the order of the source, the model's own file first. The elements of one declaration get one lint of a kind. */
export async function lint(subject: Subject, monitor: ProgressMonitor): Promise<Diagnostic[]> {
  const found = new Map<string, Lint>();
  for (const [k, rule] of RULES.entries()) {
    await monitor.proceed("Checking", k / RULES.length);
    unlessRefused(() => {
      const most = found.size + MOST_OF_A_KIND;
      for (const one of rule(subject)) {
        const key = `${one.code} ${one.span.start} ${one.span.source.path}`;
        if (!found.has(key)) found.set(key, one);
        if (found.size === most) break;
      }
    });
  }
  const lints = unsilenced([...found.values()], subject.source, subject.declarations);
  const sources = [subject.source, ...lints.map(({ span }) => span.source)];
  const fileOf = ({ span }: Lint): number => sources.indexOf(span.source);
  return lints
    .sort((a, b) => fileOf(a) - fileOf(b) || a.span.start - b.span.start)
    .map((one) => ({ severity: "warning", ...one }));
}
