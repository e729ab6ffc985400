// A process that does a sweep's jobs: those that its parent sends, or those of one task of an array.
import type { Done, Job, ScenarioJob, SwitchJob } from "../../tasks/sweep/jobs.js";
import { type Result, ScenarioSolver, type Study } from "../../tasks/sweep/solver.js";
import { locate } from "../../tasks/sweep/switches.js";
import { DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { machine } from "../../host/machine.js";
import { describeWitness } from "../../runtime/mdp/fault.js";
import type { SolutionData } from "../../runtime/solving/tabular.js";
import { Watch } from "../../runtime/context/watch.js";
import { failure } from "../outcome.js";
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

class Worker {
  private readonly solver: ScenarioSolver;

  constructor(
    private readonly folder: WorkFolder,
    threads: number,
  ) {
    const study = folder.read<Study>(STUDY) ?? fail("file", `${folder.path} holds no sweep.`);
    this.solver = new ScenarioSolver(study, machine, threads, new Watch());
  }

  /** Node does not count WebAssembly's memory, and would let that of many solves pile up. */
  private solveFrom(
    ...task: Parameters<ScenarioSolver["solve"]>
  ): ReturnType<ScenarioSolver["solve"]> {
    if (process.memoryUsage.rss() > COLLECT_ABOVE_BYTES) globalThis.gc?.();
    return this.solver.solve(...task);
  }

  private async solveAnchor({ key, scenario }: ScenarioJob): Promise<[Result, SolutionData?]> {
    const solving = this.solveFrom(scenario);
    const [, from] = (await unlessFaulty(solving)) ?? [];
    this.folder.write(`start-${key}`, { from });
    return solving;
  }

  private async solve(job: ScenarioJob): Promise<Result> {
    const { scenario, anchor, isAnchor } = job;
    if (isAnchor) return (await this.solveAnchor(job))[0];
    const kept = anchor && this.folder.read<{ from?: SolutionData }>(`start-${anchor.key}`);
    // An anchor gives the same values each time, so those that are gone can be made again.
    const from = kept ? kept.from : anchor && (await unlessFaulty(this.solveAnchor(anchor)))?.[1];
    return (await this.solveFrom(scenario, from))[0];
  }

  private locate({ scenario, axis, place, sides }: SwitchJob): Promise<Done["switches"]> {
    let from: SolutionData | undefined;
    return locate(...sides, async (x) => {
      // The scenarios on either side have been checked.
      const [result, data] =
        (await unlessFaulty(this.solveFrom(scenario.with(axis, x), from, true))) ?? [];
      from = data;
      return result?.verdicts[place];
    });
  }

  async perform(job: Job): Promise<Done> {
    const { key } = job;
    try {
      return "sides" in job
        ? { key, switches: await this.locate(job) }
        : { key, result: await this.solve(job) };
    } catch (thrown) {
      const [{ code, message, witness = {} }] = failure(thrown).diagnostics;
      const where = describeWitness(witness);
      return {
        key,
        error: { code, message: where ? `${message} It happens at ${where}.` : message },
      };
    }
  }
}

/** Undefined where the model is at fault, which it would be anywhere. */
async function unlessFaulty<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (thrown) {
    if (thrown instanceof DiagnosticError && thrown.diagnostics[0].code !== "file")
      return undefined;
    throw thrown;
  }
}

export async function work(path: string, array: string, threads: number): Promise<void> {
  const folder = new WorkFolder(path);
  const worker = new Worker(folder, threads);
  if (array === "") {
    // Ctrl-C reaches the parent too, which decides; and a parent that is killed leaves no one at work.
    process.on("SIGINT", () => {}).on("disconnect", () => process.exit());
    process.on(
      "message",
      (job: Job) => void worker.perform(job).then((done) => process.send!(done)),
    );
    return;
  }
  const tasks = folder.read<Job[][]>(array) ?? fail("file", `${path} has lost the list ${array}.`);
  stdout.write(`${STARTED}\n`);
  for (const job of tasks[Number(process.env.SLURM_ARRAY_TASK_ID)])
    folder.record(await worker.perform(job));
}
