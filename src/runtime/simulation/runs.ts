// Shares runs among threads. Each run has its own stream and its own place in the records, so the
// result is the same whoever takes it.
import type { Setting } from "../../base/values/parameter.js";
import { withSolving } from "../beliefs/manager.js";
import type { Definition } from "../mdp/definition.js";
import type { Host } from "../context/host.js";
import { Program } from "../mdp/program.js";
import type { Watch } from "../context/watch.js";
import { type Design, emptyRecords, type Records } from "./records.js";
import { Simulator } from "./simulator.js";

/** Threads are started only for work that has this many seconds to go. */
const WORTH_THREADS = 0.5;
const [NEXT_BATCH, FIRST_STATUS] = [0, 1];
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
  /** The next batch to take, then each batch's status. */
  control: Int32Array;
}

export function textOf({
  definition: { equations, ...definition },
  settings,
}: Program): ProgramText {
  return { definition, equations: String(equations), settings };
}

export function programFrom({ definition, equations, settings }: ProgramText): Program {
  // Transpilers that keep function names wrap each function in a call of `__name`.
  const revived = new Function("__name", `return ${equations}`)((target: unknown) => target);
  return new Program({ ...definition, equations: revived }, settings);
}

function runBatch(simulator: Simulator, batch: number, batchSize: number, runs: number): void {
  for (let run = batch * batchSize; run < Math.min(runs, (batch + 1) * batchSize); run++)
    simulator.run(run);
}

/** Takes the next batch, if one is left. One that fails is run again, in its turn, by the main thread. */
function takeBatch(
  simulator: Simulator,
  control: Int32Array,
  batchSize: number,
  runs: number,
): boolean {
  const batch = Atomics.add(control, NEXT_BATCH, 1);
  if (batch * batchSize >= runs) return false;
  try {
    runBatch(simulator, batch, batchSize, runs);
    Atomics.store(control, FIRST_STATUS + batch, DONE);
  } catch {
    Atomics.store(control, FIRST_STATUS + batch, FAILED);
  }
  return true;
}

export function serveSimulation({
  manager,
  world,
  design,
  records,
  batchSize,
  control,
}: SimulationJob): void {
  const simulator = new Simulator(programFrom(manager), programFrom(world), design, records);
  while (takeBatch(simulator, control, batchSize, design.runs));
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
  if (design.tracks) {
    // Plans are made as the runs need them, each from the one before, so the runs go in turn.
    let run = 0;
    for (let goesOn = true; goesOn;) {
      await withSolving(() => simulator.run(run));
      run++;
      goesOn =
        run < runs &&
        spend(run - 1, run) &&
        !(await watch.stopped({ task: "Simulating", done: run / runs }));
    }
    return { records, runs: run };
  }
  const batchSize = Math.max(1, Math.min(Math.floor(2000 / steps), Math.floor(runs / 64)));
  const batches = Math.ceil(runs / batchSize);
  const control = new Int32Array(new SharedArrayBuffer(4 * (FIRST_STATUS + batches)));
  const helpers: { stop(): void }[] = [];
  const began = watch.seconds;
  /** All batches before this one are done, so a fault that is thrown is that of the first run with one. */
  let settled = 0;
  try {
    while (settled < batches) {
      const status = Atomics.load(control, FIRST_STATUS + settled);
      if (status === FAILED) runBatch(simulator, settled, batchSize, runs);
      if (status !== WAITING) {
        settled++;
        if (spend((settled - 1) * batchSize, settled * batchSize)) continue;
        break;
      }
      if (settled > 0 && (await watch.stopped({ task: "Simulating", done: settled / batches })))
        break;
      const spent = watch.seconds - began;
      if (
        helpers.length === 0 &&
        spent > 0.1 &&
        spent * (batches / (settled + 1) - 1) > WORTH_THREADS
      ) {
        const job: SimulationJob = {
          kind: "simulation",
          manager: textOf(manager),
          world: textOf(world),
          design,
          records,
          batchSize,
          control,
        };
        for (let k = 1; k < threads; k++) helpers.push(host.startThread(job));
      }
      if (!takeBatch(simulator, control, batchSize, runs))
        Atomics.wait(control, FIRST_STATUS + settled, WAITING, 2);
    }
  } finally {
    for (const helper of helpers) helper.stop();
  }
  return { records, runs: Math.min(runs, settled * batchSize) };
}
