import { availableParallelism, totalmem } from "node:os";
import { Worker } from "node:worker_threads";
import type { Host } from "../runtime/context/host.js";
import { cgroupMemory, freeOf, processLimits, wasmLimit } from "./limits.js";

/** The rest is left to the system and the user's other programs. */
const SHARE_OF_MEMORY = 0.7;
/**
 * Node aborts if it has no addresses for a thread. One takes 600 MB of VmSize, and 115 MB with this
 * much room for its code. Together they may take this share of what `ulimit -v` leaves.
 */
const THREADS = { codeMb: 32, bytes: 115e6, share: 1 / 8 };

const { addresses, data } = processLimits();
const freeAddresses = freeOf(addresses);
let threadsLeft = Math.floor((THREADS.share * freeAddresses) / THREADS.bytes);

/** Starts one of the build's scripts on a thread that does not keep the process alive. */
export function startWorker(script: string, workerData: unknown): Worker {
  // The same path leads there from the source, the built library and the command's bundle.
  const worker = new Worker(new URL(`../../dist/bin/${script}`, import.meta.url), {
    workerData,
    execArgv: [],
    resourceLimits: addresses < Infinity ? { codeRangeSizeMb: THREADS.codeMb } : undefined,
  });
  worker.on("error", () => {}).unref();
  return worker;
}

export const machine: Host = {
  cores: availableParallelism(),
  memory:
    SHARE_OF_MEMORY *
    Math.min(
      totalmem(),
      process.constrainedMemory() || Infinity,
      cgroupMemory(),
      freeAddresses,
      data,
    ),
  wasmMemory: wasmLimit(),
  // The main thread does whatever a worker that fails to start leaves undone.
  startThread(job) {
    if (threadsLeft < 1) return { stop() {} };
    threadsLeft--;
    const worker = startWorker("worker.cjs", job).on("exit", () => threadsLeft++);
    return { stop: () => void worker.terminate(), send: (message) => worker.postMessage(message) };
  },
};
