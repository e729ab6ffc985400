// `report`: one web page for the people who take the decision.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { AsWritten } from "../../runtime/checking/check.js";
import { headlineOf, type Headline } from "../../runtime/checking/solve.js";
import type { Draft } from "../session/context.js";
import { stoppedShort, taskOf, type TaskOutcome } from "../session/task.js";
import type { Omission } from "./extras.js";
import { findingsOf, type ReportOptions } from "./findings.js";
import { pageOf } from "../../report/sections/page.js";
import type { Session } from "../session/session.js";

export type { ReportOptions };

export interface ReportResult extends Headline {
  files: string[];
  converged: boolean;
  asWritten?: AsWritten;
  leftOut: Omission[];
}

async function writeReport(
  session: Session,
  options: ReportOptions,
): Promise<TaskOutcome<ReportResult>> {
  const { output } = options;
  if (!/\.html?$/i.test(output))
    fail("usage", `A report is a web page, so ${output} should end in .html.`);
  let file!: Draft;
  const found = await findingsOf(session, options, () => (file = session.create(output)));
  file.write(await pageOf(found, session.context.charts.pageScript()));
  file.commit();

  const {
    optimum,
    extras: { leftOut },
    warnings: diagnostics,
  } = found;
  const converged = optimum?.converged ?? true;
  if (!converged || session.monitor.expired)
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping}${converged ? "" : " short of the tolerance"}. The report has what was reached, and says so.`,
      ),
    );
  const headline = optimum ? headlineOf(optimum.solved) : { value: null, lower: null, upper: null };
  return {
    result: {
      files: [output],
      converged: optimum?.solved.converged ?? true,
      ...headline,
      asWritten: optimum?.solved.check.asWritten,
      leftOut,
    },
    diagnostics,
  };
}

export const report = taskOf(writeReport);
