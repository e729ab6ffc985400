// Models are checked in a second process, so that a huge one neither holds up the editor's requests
// nor has to be waited for once its text has changed.
import { type ChildProcess, spawn } from "node:child_process";
import { error } from "../../base/diagnostics/diagnostic.js";
import type { Source } from "../../base/diagnostics/source.js";
import { type Finding, findingsOf, Reading } from "../../editor/language/findings.js";
import { tied } from "../../host/leftovers.js";
import { limitOptions } from "../../host/limits.js";
import { machine } from "../../host/machine.js";
import { diagnose } from "../../tasks/check/diagnose.js";
import { failure } from "../outcome.js";
import { type Buffers, identityOf, withBuffers } from "./buffers.js";

export interface Job {
  source: Source;
  buffers: Buffers;
}

export interface Verdict {
  findings: Finding[];
  /** The identities of the other files that it rests on. */
  read: string[];
}

async function verdictOn({ source, buffers }: Job): Promise<Verdict> {
  const reading = new Reading(withBuffers(buffers));
  const identity = identityOf(source.path);
  const { diagnostics } = await diagnose(source, reading, machine, { identity }).catch(failure);
  return {
    findings: findingsOf(diagnostics, source, reading),
    read: [...reading.origins.values()].map((origin) => origin.identity),
  };
}

/** The second process's side. */
export function serveChecks(): void {
  process.on("message", async (job: Job) => process.send!(await verdictOn(job)));
  process.on("disconnect", () => process.exit());
}

export class Checker {
  private child?: ChildProcess;
  private finish?: (verdict?: Verdict) => void;

  /** One at a time. There is no verdict if it is cancelled. */
  check(job: Job): Promise<Verdict | undefined> {
    const child = (this.child ??= tied(
      spawn(process.execPath, [...limitOptions(), process.argv[1], "lsp", "--checker"], {
        stdio: ["ignore", "ignore", "inherit", "ipc"],
        serialization: "advanced",
      }),
    ));
    return new Promise((resolve) => {
      const died = (): void => {
        const message = "The check ended early, most likely for lack of memory.";
        const findings = findingsOf(
          [error("too-large", message)],
          job.source,
          new Reading(withBuffers(job.buffers)),
        );
        this.child = undefined;
        finish({ findings, read: [] });
      };
      const finish = (verdict?: Verdict): void => {
        child.off("message", finish).off("close", died);
        this.finish = undefined;
        resolve(verdict);
      };
      this.finish = finish;
      child.on("message", finish).on("close", died);
      child.send(job, (unsent) => unsent && this.finish === finish && died());
    });
  }

  cancel(): void {
    if (!this.finish) return;
    this.finish();
    this.child!.kill();
    this.child = undefined;
  }
}
