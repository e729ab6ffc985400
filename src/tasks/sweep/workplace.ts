// Where a sweep's jobs are done and their results kept. The command has processes, a cluster and a
// folder for that. Any other caller gets this process and its memory.
import type { Diagnostic } from "../../base/diagnostics/diagnostic.js";
import type { Session } from "../session/session.js";
import type { Estimate } from "./estimate.js";
import { anchorOf, type Done, type Job } from "./jobs.js";
import type { Prepared } from "./prepare.js";
import { ScenarioSolver } from "./solver.js";
import { type Starts, Worker } from "./worker.js";

/** Gets each job recorded as done, unless it is told to stop. */
export interface Runner {
  run(jobs: Job[], isStopped: (left: number) => Promise<boolean>): Promise<void>;
  close(): void;
}

export interface Workplace {
  /** By their keys, with those that earlier runs have done. */
  done: Map<string, Done>;
  /** The bytes that one scenario may take. */
  room: number;
  warnings: Diagnostic[];
  /** It is called only if there is something left to do. */
  start(needs: Estimate, threads: number): Runner;
  /** What to add to a report of progress. */
  status?(): string;
  /** What becomes of the work if it is stopped now, in sentences. */
  afterStop?(): string;
  /** It is called once every job is done. */
  tidy?(): void;
}

export function inThisProcess({ study }: Prepared, { host, monitor }: Session): Workplace {
  const done = new Map<string, Done>();
  // Each group is solved together, so only the last anchor's values are needed.
  let last: { name: string; data: unknown } | undefined;
  const starts: Starts = {
    write: (name, data) => (last = { name, data }),
    read: <Data>(name: string) => (last?.name === name ? (last.data as Data) : undefined),
  };
  function start(_: Estimate, threads: number): Runner {
    const worker = new Worker(new ScenarioSolver(study, host, threads, monitor), starts);
    const groupOf = (job: Job): string => (anchorOf(job) ?? job).key;
    return {
      async run(jobs, isStopped) {
        let left = jobs.length;
        for (const job of jobs.toSorted((a, b) => groupOf(a).localeCompare(groupOf(b)))) {
          if (await isStopped(left--)) return;
          const result = await worker.perform(job);
          // A job that was cut short is not done.
          if (!monitor.expired) done.set(job.key, result);
        }
      },
      close() {},
    };
  }
  return { done, room: host.memory, warnings: [], start };
}
