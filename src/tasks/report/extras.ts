// What a report can do without gets some seconds of counted work, or else is left out and said to be.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { Interrupted, type ProgressMonitor } from "../../runtime/context/progress.js";
import { counted } from "../../base/values/numbers.js";
import type { Session } from "../session/session.js";
import type { Host } from "../../runtime/context/host.js";

export const USUAL_EXTRA_TIME = 15;

/** What the extras may use, so that a larger machine writes the same page. A small laptop has this much. */
const MEMORY = 2e9;

export interface Omission {
  part: string;
  why: string;
}

export class Extras {
  readonly leftOut: Omission[] = [];

  constructor(
    private readonly session: Session,
    readonly seconds = USUAL_EXTRA_TIME,
  ) {}

  get host(): Host {
    const { host } = this.session;
    return { ...host, memory: Math.min(host.memory, MEMORY) };
  }

  leaveOut(part: string, why: string): undefined {
    this.leftOut.push({ part, why });
  }

  /** `estimate` is the least that it will take, in counted seconds. */
  async attempt<T>(
    part: string,
    work: (monitor: ProgressMonitor) => Promise<T>,
    estimate = 0,
  ): Promise<T | undefined> {
    const { session, seconds } = this;
    try {
      if (seconds === 0 || estimate > seconds || session.monitor.expired) throw new Interrupted();
      return await work(session.monitor);
    } catch (thrown) {
      if (thrown instanceof DiagnosticError)
        return this.leaveOut(part, thrown.diagnostics[0].message);
      if (!(thrown instanceof Interrupted)) throw thrown;
      return this.leaveOut(
        part,
        session.monitor.expired
          ? `${session.reasonForStopping}.`
          : `It needs more work than the ${counted(seconds, "second")} that ${option("extraTime")} allowed.`,
      );
    }
  }
}
