// The entry point of the watchdog's thread. It hears Ctrl-C and keeps time while the main thread is busy.
import { writeSync } from "node:fs";
import { runInThisContext } from "node:vm";
import { parentPort, workerData } from "node:worker_threads";
import { BREAKING, type Orders, SIGNS } from "./watchdog-orders.js";

const NAP_MS = 50;
/** How long work has to notice that it must stop. Most asks at least every 100 ms. */
const GRACE_MS = 700;
/** A wrapper such as npx passes on a Ctrl-C that the terminal has sent here too. */
const ECHO_MS = 300;
/** How long the main thread has to answer, before and after its work is broken off. */
const ANSWER_MS = { before: 50, after: 250, tries: 4 };

const { deadline, signs, spareUntil } = workerData as Orders;
let interruptedAt = Infinity;

/** Waits, and says whether the watch is over. */
function closesWithin(ms: number): boolean {
  return Atomics.wait(signs, SIGNS.closed, 0, ms) !== "timed-out" || signs[SIGNS.closed] === 1;
}

function isOverdue(): boolean {
  if (Atomics.load(signs, SIGNS.interrupted)) interruptedAt = Math.min(interruptedAt, Date.now());
  const due = Math.min(deadline, interruptedAt) + GRACE_MS;
  return Date.now() > Math.max(due, Number(Atomics.load(spareUntil, 0)));
}

/** Keeps watch until it is over or the work is overdue, or at most until `end()`. */
function keepWatch(end = (): number => Infinity): void {
  while (!isOverdue() && Date.now() < end() && !closesWithin(NAP_MS));
}

/** Says whether Ctrl-C came during `work`. No other way lets a second thread hear a signal. */
function hearsCtrlC(work: () => void): boolean {
  Object.assign(globalThis, { work });
  try {
    runInThisContext("work()", { breakOnSigint: true });
    return false;
  } catch {
    return true;
  }
}

/** Unwinds whatever JavaScript or WebAssembly the main thread runs. The session opens no port. */
async function breakOff(): Promise<void> {
  const session = new (await import("node:inspector")).Session();
  if (Atomics.compareExchange(signs, SIGNS.closed, 0, BREAKING) !== 0) return;
  session.connectToMainThread();
  session.post("Runtime.terminateExecution");
  session.disconnect();
  Atomics.compareExchange(signs, SIGNS.closed, BREAKING, 0);
}

async function halt(): Promise<void> {
  for (let tries = 0; tries < ANSWER_MS.tries; tries++) {
    parentPort!.postMessage("halt");
    if (closesWithin(ANSWER_MS.before)) return;
    if (process.features.inspector) await breakOff();
    if (closesWithin(ANSWER_MS.after)) return;
  }
  // The main thread is in a call to the system, such as the reading of a pipe.
  try {
    writeSync(2, "Stopped before there was any result or bound to show.\n");
  } finally {
    process.kill(process.pid, interruptedAt < Infinity ? "SIGINT" : "SIGTERM");
  }
}

while (hearsCtrlC(() => keepWatch(() => interruptedAt + ECHO_MS)))
  Atomics.store(signs, SIGNS.interrupted, 1);
// A second Ctrl-C now ends the process.
keepWatch();
if (!closesWithin(0)) void halt();
