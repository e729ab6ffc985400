// What a check comes to, in the form that every command reports.
import { type Diagnostic, DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { splitName } from "../../base/values/domain.js";
import { Interrupted, type ProgressMonitor } from "../context/progress.js";
import { adviceOn } from "./advice.js";
import { type AsWritten, checkClaims, type Claim, type Subject, type Verdict } from "./check.js";
import type { Follower } from "./followers.js";
import { unchecked } from "./unchecked.js";

export interface CheckSettings {
  /** Whether to take the grids and draws for the model itself, and skip the check. */
  asDiscretised?: boolean;
}

export interface Checked {
  /** False if the check failed, or was stopped while the result was in doubt. */
  stands: boolean;
  /** From the start, or else from the state that failed or the first that was tried. */
  asWritten?: AsWritten;
  /** Whether the runs lie outside what is allowed, but were too few or too short to judge by. */
  isUndecided?: boolean;
  /** The first verdict that failed, and all of them. */
  contradicted?: Verdict;
  verdicts: Verdict[];
  /** The states and draws whose grids and rules are at fault. */
  culprits: string[];
  diagnostics: Diagnostic[];
}

export async function checked(
  subject: Subject,
  claims: Claim[],
  followers: Follower[],
  { work, policy }: { work: number; policy?: string },
  monitor: ProgressMonitor,
): Promise<Checked> {
  if (claims.length === 0) return unchecked();
  try {
    const verdicts = await checkClaims(subject, claims, followers, work, monitor);
    if (verdicts.length === 0) return unchecked("Its runs would take too long, so try `simulate`.");
    const [first, verdict] = [verdicts[0], verdicts.find(({ failure }) => failure) ?? verdicts[0]];
    const { failure } = verdict;
    if (!failure)
      return { ...unchecked(), verdicts, asWritten: first.asWritten, isUndecided: !first.agrees };
    const { asWritten } = first.claim.from ? verdict : first;
    const culprits = [
      ...failure.held.map(({ name }) => splitName(name).name.replace(/^.*\./, "")),
      ...failure.culprits.flatMap(({ names }) => names),
    ];
    const message = adviceOn(subject, verdict, policy);
    const diagnostics: Diagnostic[] = [{ severity: "warning", code: "contradicted", message }];
    return { stands: false, contradicted: verdict, verdicts, asWritten, culprits, diagnostics };
  } catch (thrown) {
    // Between its grid points a model may have a fault that solving never meets.
    if (thrown instanceof DiagnosticError) return unchecked(thrown.message);
    if (!(thrown instanceof Interrupted)) throw thrown;
    const message =
      "Stopped while checking the result on the model as written, which had not borne it out so far.";
    const diagnostics: Diagnostic[] = [{ severity: "warning", code: "stopped-short", message }];
    return { stands: false, verdicts: [], culprits: [], diagnostics };
  }
}
