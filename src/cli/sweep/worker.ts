// A process that does a sweep's jobs: those that its parent sends, or those of one task of an array.
import type { Done, Job } from "../../tasks/sweep/jobs.js";
import { ScenarioSolver, type Study } from "../../tasks/sweep/solver.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { machine } from "../../host/machine.js";
import { failure } from "../outcome.js";
import { failed, Worker } from "../../tasks/sweep/worker.js";
import { stdout } from "../terminal.js";
import { WorkFolder } from "./folder.js";

const COLLECT_ABOVE_BYTES = 2e8;

export const STUDY = "study";
/** In a task's log, this tells a cluster that cannot run mdpc from a job that was killed. */
export const STARTED = "mdpc has started.";

/** The arguments of Node that start a worker. Without an `array`, it takes jobs from its parent. */
export function workerArguments(folder: WorkFolder, threads: number, array = ""): string[] {
  return [
    "--expose-gc",
    process.argv[1],
    "sweep",
    `--work=${array}`,
    `--threads=${threads}`,
    folder.path,
  ];
}

/** Node does not count WebAssembly's memory, and would let that of many solves pile up. */
function collectGarbage(): void {
  if (process.memoryUsage.rss() > COLLECT_ABOVE_BYTES) globalThis.gc?.();
}

export async function work(path: string, array: string, threads: number): Promise<void> {
  const folder = new WorkFolder(path);
  const study = folder.read<Study>(STUDY) ?? fail("file", `${folder.path} holds no sweep.`);
  const worker = new Worker(new ScenarioSolver(study, machine, threads), folder, collectGarbage);
  const perform = (job: Job): Promise<Done> =>
    worker.perform(job).catch((thrown: unknown) => failed(job, failure(thrown).diagnostics));
  if (array === "") {
    // Ctrl-C reaches the parent too, which decides; and a parent that is killed leaves no one at work.
    process.on("SIGINT", () => {}).on("disconnect", () => process.exit());
    process.on("message", (job: Job) => void perform(job).then((done) => process.send!(done)));
    return;
  }
  const tasks = folder.read<Job[][]>(array) ?? fail("file", `${path} has lost the list ${array}.`);
  stdout.write(`${STARTED}\n`);
  for (const job of tasks[Number(process.env.SLURM_ARRAY_TASK_ID)])
    folder.record(await perform(job));
}
