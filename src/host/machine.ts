import { availableParallelism, totalmem } from "node:os";
import { Worker } from "node:worker_threads";
import type { Host } from "../runtime/context/host.js";

/** The rest is left to the system and the user's other programs. */
const SHARE_OF_MEMORY = 0.7;

export const machine: Host = {
  cores: availableParallelism(),
  memory: SHARE_OF_MEMORY * Math.min(totalmem(), process.constrainedMemory() || Infinity),
  startThread(job) {
    // The same path leads there from the source, the built library and the command's bundle.
    const worker = new Worker(new URL("../../dist/bin/worker.cjs", import.meta.url), {
      workerData: job,
      execArgv: [],
    });
    // The main thread does whatever a worker that fails to start leaves undone.
    worker.on("error", () => {}).unref();
    return { stop: () => void worker.terminate() };
  },
};
