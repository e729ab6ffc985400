// What a report can do without gets some seconds, or else is left out and said to be.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { Interrupted, type Watch } from "../../runtime/context/watch.js";
import { counted } from "../../base/values/numbers.js";
import type { Session } from "../session.js";

export const USUAL_EXTRA_TIME = 15;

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

  leaveOut(part: string, why: string): undefined {
    this.leftOut.push({ part, why });
  }

  async attempt<T>(part: string, work: (watch: Watch) => Promise<T>): Promise<T | undefined> {
    const { session, seconds } = this;
    const watch = session.watch.limitedTo(seconds);
    try {
      if (seconds === 0 || watch.expired) throw new Interrupted();
      return await work(watch);
    } catch (thrown) {
      if (thrown instanceof DiagnosticError)
        return this.leaveOut(part, thrown.diagnostics[0].message);
      if (!(thrown instanceof Interrupted)) throw thrown;
      return this.leaveOut(
        part,
        session.watch.expired
          ? `${session.reasonForStopping}.`
          : `It needs more time than the ${counted(seconds, "second")} that \`--extra-time\` allowed.`,
      );
    }
  }
}
