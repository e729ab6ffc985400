// The entry point of a worker thread. It loads only what its job needs.
import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { type KernelJob, serveKernels } from "../runtime/engines/factored/runner.js";
import { serveSweeps, type SweepJob } from "../runtime/engines/rows/sweep-runner.js";
import type { PoolJob, Work } from "../runtime/threads/pool.js";

const WORKS: Record<PoolJob["name"], () => Promise<unknown>> = {
  rows: async () => (await import("../runtime/engines/rows/build.js")).ROWS,
  runs: async () => (await import("../runtime/simulation/runs.js")).RUNS,
  paths: async () => (await import("../runtime/search/paths.js")).PATHS,
  scores: async () => (await import("../runtime/search/genes.js")).SCORES,
  terms: async () => (await import("../runtime/beliefs/histories.js")).TERMS,
  grid: async () => (await import("../runtime/beliefs/grid-rows.js")).GRID_ROWS,
};

async function servePool(job: PoolJob): Promise<void> {
  const { serve } = await import("../runtime/threads/pool.js");
  serve(
    job,
    (await WORKS[job.name]()) as Work<unknown, unknown>,
    () => receiveMessageOnPort(parentPort!)?.message,
  );
}

const job = workerData as KernelJob | SweepJob | PoolJob;
if (job.kind === "kernels") serveKernels(job);
else if (job.kind === "sweeps") serveSweeps(job);
else void servePool(job);
