// Shares runs among threads. Each run has its own stream and its own place in the records, so the
// result is the same whoever takes it.
import type { Setting } from "../../base/values/parameter.js";
import type { BeliefSpace } from "../mdp/belief-space.js";
import type { Definition } from "../mdp/definition.js";
import type { Host } from "../context/host.js";
import { Program } from "../mdp/program.js";
import type { Watch } from "../context/watch.js";
import { portable } from "../policies/policies.js";
import { type Design, emptyRecords, type Records } from "./records.js";
import { Simulator } from "./simulator.js";

/** Threads are started only for work that has this many seconds to go. */
const WORTH_THREADS = 0.5;
/** Helpers are started once the runs have gone this many seconds without needing a new plan. */
const SETTLED_IN = 0.1;
const [NEXT_BATCH, HELPERS, FIRST_STATUS] = [0, 1, 2];
const [WAITING, DONE, FAILED] = [0, 1, 2];

export interface ProgramText {
  definition: Omit<Definition, "equations">;
  equations: string;
  settings: Setting[];
}

export interface SimulationJob {
  kind: "simulation";
  manager: ProgramText;
  world: ProgramText;
  design: Design;
  records: Records[];
  batchSize: number;
  /** The next batch to take, how many helpers are at work, and then each batch's status. */
  control: Int32Array;
}

type Batching = Pick<SimulationJob, "design" | "batchSize" | "control">;

export function textOf({
  definition: { equations, ...definition },
  settings,
}: Program): ProgramText {
  return { definition, equations: String(equations), settings };
}

export function programFrom(
  { definition, equations, settings }: ProgramText,
  beliefs?: BeliefSpace,
): Program {
  // Transpilers that keep function names wrap each function in a call of `__name`.
  const revived = new Function("__name", `return ${equations}`)((target: unknown) => target);
  return new Program({ ...definition, equations: revived }, settings, beliefs);
}

function* runsOf(
  simulator: Simulator,
  batch: number,
  { batchSize, design }: Batching,
): Generator<() => Promise<unknown>, void> {
  for (let run = batch * batchSize; run < Math.min(design.runs, (batch + 1) * batchSize); run++)
    yield* simulator.running(run);
}

/**
 * Runs a batch out of its turn, and says whether that worked. One that meets a fault, or a belief
 * that needs a new plan, is run again by the main thread when its turn comes.
 */
function attempt(simulator: Simulator, batch: number, batching: Batching): boolean {
  let isDone = false;
  try {
    isDone = runsOf(simulator, batch, batching).next().done!;
  } catch {
    // The main thread will meet the same fault, and throw it.
  }
  Atomics.store(batching.control, FIRST_STATUS + batch, isDone ? DONE : FAILED);
  return isDone;
}

export function serveSimulation(job: SimulationJob): void {
  const { design, records, batchSize, control } = job;
  const manager = programFrom(job.manager);
  const simulator = new Simulator(
    manager,
    programFrom(job.world, manager.beliefs),
    design,
    records,
  );
  for (;;) {
    const batch = Atomics.add(control, NEXT_BATCH, 1);
    if (batch * batchSize >= design.runs || !attempt(simulator, batch, job)) break;
  }
  Atomics.sub(control, HELPERS, 1);
}

/** Gives how many runs were completed, which is fewer than asked if it was stopped or took `mostSteps`. */
export async function runAll(
  manager: Program,
  world: Program,
  design: Design,
  host: Host,
  threads: number,
  watch: Watch,
): Promise<{ records: Records[]; runs: number }> {
  const { runs, steps } = design;
  const records = design.policies.map(() => emptyRecords(world, design));
  const simulator = new Simulator(manager, world, design, records);
  let stepsLeft = (design.mostSteps ?? Infinity) * records.length;
  /** Runs are counted in their order, so that threads do not change which are kept. */
  const spend = (from: number, to: number): boolean => {
    for (const { lengths } of records)
      for (let run = from; run < Math.min(to, runs); run++) stepsLeft -= lengths[run];
    return stepsLeft > 0;
  };
  // A run that follows beliefs is slow enough to be a batch by itself.
  const batchSize = design.tracks
    ? 1
    : Math.max(1, Math.min(Math.floor(2000 / steps), Math.floor(runs / 64)));
  const batches = Math.ceil(runs / batchSize);
  const control = new Int32Array(new SharedArrayBuffer(4 * (FIRST_STATUS + batches)));
  const helpers: { stop(): void }[] = [];
  const batching = { design, batchSize, control };
  /** When the last plan was made, and how many batches were done then. */
  let began = { seconds: watch.seconds, batch: 0 };
  let needsHelpers = threads > 1;
  /** All batches before this one are done, so a fault that is thrown is that of the first run with one. */
  let settled = 0;
  // Each plan starts from the one before, so they are made in the order of the runs.
  const runInTurn = async (): Promise<void> => {
    for (const prepare of runsOf(simulator, settled, batching)) {
      await prepare();
      began = { seconds: watch.seconds, batch: settled };
      needsHelpers = threads > 1;
    }
    Atomics.store(control, FIRST_STATUS + settled, DONE);
  };
  try {
    while (settled < batches) {
      const status = Atomics.load(control, FIRST_STATUS + settled);
      if (status === FAILED) await runInTurn();
      if (status !== WAITING) {
        settled++;
        if (spend((settled - 1) * batchSize, settled * batchSize)) continue;
        break;
      }
      if (settled > 0 && (await watch.stopped({ task: "Simulating", done: settled / batches })))
        break;
      const spent = watch.seconds - began.seconds;
      const toGo = (spent * (batches - settled - 1)) / (settled + 1 - began.batch);
      if (
        needsHelpers &&
        Atomics.load(control, HELPERS) === 0 &&
        spent > SETTLED_IN &&
        toGo > WORTH_THREADS
      ) {
        needsHelpers = false;
        Atomics.store(control, HELPERS, threads - 1);
        const job: SimulationJob = {
          kind: "simulation",
          manager: textOf(manager),
          world: textOf(world),
          design: { ...design, policies: design.policies.map(portable) },
          records,
          batchSize,
          control,
        };
        for (let k = 1; k < threads; k++) helpers.push(host.startThread(job));
      }
      const batch = Atomics.add(control, NEXT_BATCH, 1);
      if (batch === settled) await runInTurn();
      else if (batch < batches) attempt(simulator, batch, batching);
      else Atomics.wait(control, FIRST_STATUS + settled, WAITING, 2);
    }
  } finally {
    for (const helper of helpers) helper.stop();
  }
  return { records, runs: Math.min(runs, settled * batchSize) };
}
