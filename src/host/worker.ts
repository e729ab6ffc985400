// The entry point of a worker thread.
import { workerData } from "node:worker_threads";
import { type KernelJob, serveKernels } from "../runtime/engines/factored/runner.js";
import type { SimulationJob } from "../runtime/simulation/runs.js";

const job = workerData as KernelJob | SimulationJob;
if (job.kind === "kernels") serveKernels(job);
else
  void import("../runtime/simulation/runs.js").then(({ serveSimulation }) => serveSimulation(job));
