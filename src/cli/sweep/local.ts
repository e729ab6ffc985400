// Does jobs on this machine, in as many processes as its cores and memory allow. A process that runs
// out of memory takes only its own job with it.
import { type ChildProcess, spawn } from "node:child_process";
import type { Estimate } from "../../tasks/sweep/estimate.js";
import { anchorOf, type Done, type Job } from "../../tasks/sweep/jobs.js";
import { tied } from "../../host/leftovers.js";
import { limitOptions } from "../../host/limits.js";
import { machine } from "../../host/machine.js";
import type { Runner } from "../../tasks/sweep/workplace.js";
import type { WorkFolder } from "./folder.js";
import { workerArguments } from "./worker.js";

const PAUSE_MS = 100;
/** Another process is started only once the work has lasted about as long as its start would. */
const START_MS = 200;

interface Hand {
  child: ChildProcess;
  job?: Job;
}

export class Processes implements Runner {
  private readonly hands = new Set<Hand>();
  private most: number;
  private onDone?: (hand: Hand, done?: Done) => void;

  constructor(
    private readonly folder: WorkFolder,
    private readonly estimate: Estimate,
    private readonly cores: number,
  ) {
    this.most = Math.max(1, Math.min(this.cores, Math.floor(machine.memory / estimate.bytes)));
  }

  private hire(threads: number): Hand {
    const args = [...limitOptions(), ...workerArguments(this.folder, threads)];
    const errors = process.env.MDPC_DEBUG ? "inherit" : "ignore";
    const child = tied(
      spawn(process.execPath, args, { stdio: ["ignore", "ignore", errors, "ipc"] }),
    );
    const hand: Hand = { child };
    const lose = (): void => void (this.hands.delete(hand) && this.onDone?.(hand));
    child.on("message", (done: Done) => this.onDone?.(hand, done));
    child.on("exit", lose).on("error", lose);
    this.hands.add(hand);
    return hand;
  }

  async run(jobs: Job[], isStopped: (left: number) => Promise<boolean>): Promise<void> {
    const { folder, hands } = this;
    const waiting = [...jobs];
    const unfinished = new Set(jobs.map(({ key }) => key));
    const killed = new Set<string>();
    const isReady = (job: Job): boolean => !unfinished.has(anchorOf(job)?.key ?? "");
    // Where one solve can use several cores, all are best kept busy while few jobs are ready.
    const lanes = this.estimate.isParallel ? jobs.filter(isReady).length : Infinity;
    this.most = Math.min(this.most, lanes);
    const began = Date.now();
    const handOut = (): void => {
      const allowed = Date.now() - began < START_MS ? 1 : this.most;
      for (let next = waiting.findIndex(isReady); next >= 0; next = waiting.findIndex(isReady)) {
        if ([...hands].filter(({ job }) => job).length >= allowed) return;
        const hand =
          [...hands].find(({ job }) => !job) ?? this.hire(Math.floor(this.cores / this.most));
        [hand.job] = waiting.splice(next, 1);
        hand.child.send(hand.job);
      }
    };
    const arrived: [Hand, Done?][] = [];
    let wake = (): void => {};
    this.onDone = (hand, done) => {
      arrived.push([hand, done]);
      wake();
    };

    while (unfinished.size > 0 && !(await isStopped(unfinished.size))) {
      handOut();
      if (arrived.length === 0)
        await new Promise<void>((resume) => {
          const timer = setTimeout(resume, PAUSE_MS);
          wake = () => {
            clearTimeout(timer);
            resume();
          };
        });
      for (const [hand, done] of arrived.splice(0)) {
        const { job } = hand;
        hand.job = undefined;
        if (!job) continue;
        if (!done && !killed.has(job.key)) {
          // Memory is the likeliest cause, so it is tried again with fewer beside it.
          killed.add(job.key);
          this.most = Math.ceil(this.most / 2);
          waiting.unshift(job);
          continue;
        }
        const message = "Its process was killed twice, perhaps for lack of memory.";
        folder.record(done ?? { key: job.key, error: { code: "too-large", message } });
        unfinished.delete(job.key);
      }
    }
  }

  close(): void {
    this.onDone = undefined;
    for (const { child } of this.hands) child.kill();
  }
}
