// Makes a time limit and Ctrl-C hold whatever the work is. Work that asks whether to stop is told, and
// gets time to give what it has. Work that does not ask is broken off by another thread.
import type { Worker } from "node:worker_threads";
import { startWorker } from "./machine.js";
import { BREAKING, type Orders, SIGNS } from "./watchdog-orders.js";

/** Until then Ctrl-C just ends the process, and a quick command is spared the thread's start. */
const START_MS = 300;
/** What work gets once it has learnt that it must stop. A longer run has more to put in order. */
const WINDING_UP = { ms: 4000, share: 0.25 };
/** Work that goes in steps is given this many times what one takes. */
const STEPS_ALLOWED = 3;

export class Watchdog {
  /** Settles if the work had to be broken off. The process then exits once this turn is over. */
  readonly halted: Promise<void>;
  private readonly began = Date.now();
  private readonly orders: Orders;
  private readonly timer?: NodeJS.Timeout;
  private halt!: () => void;
  private thread?: Worker;
  private lastStep?: number;
  private longestSweep = 0;
  private isWindingUp = false;

  constructor(timeLimit = Infinity) {
    this.orders = {
      deadline: this.began + 1000 * timeLimit,
      signs: new Int32Array(new SharedArrayBuffer(4 * Object.keys(SIGNS).length)),
      spareUntil: new BigInt64Array(new SharedArrayBuffer(8)),
    };
    this.halted = new Promise((resolve) => (this.halt = resolve));
    if (timeLimit < Infinity) this.start();
    else this.timer = setTimeout(() => this.start(), START_MS).unref();
  }

  private start(): void {
    // The thread takes Ctrl-C over when it is up.
    process.on("SIGINT", this.interrupt);
    this.thread = startWorker("watchdog.cjs", this.orders).on("message", () => {
      const { signs } = this.orders;
      while (Atomics.compareExchange(signs, SIGNS.closed, 0, 1) === BREAKING)
        Atomics.wait(signs, SIGNS.closed, BREAKING, 1);
      this.halt();
      setImmediate(() => process.exit());
    });
  }

  private readonly interrupt = (): void => {
    process.off("SIGINT", this.interrupt);
    Atomics.store(this.orders.signs, SIGNS.interrupted, 1);
  };

  get wasInterrupted(): boolean {
    return Atomics.load(this.orders.signs, SIGNS.interrupted) === 1;
  }

  /** The signal for a `ProgressMonitor`. Work that reads it when it is time to stop is taken to be stopping. */
  get aborted(): boolean {
    const { wasInterrupted } = this;
    if (!this.isWindingUp && (wasInterrupted || Date.now() >= this.orders.deadline)) {
      this.isWindingUp = true;
      this.spare();
    }
    return wasInterrupted;
  }

  /** Gives time to work that would lose results if it were broken off. */
  spare(ms = WINDING_UP.ms + WINDING_UP.share * (Date.now() - this.began)): void {
    const until = BigInt(Math.ceil(Date.now() + ms));
    if (until > this.orders.spareUntil[0]) Atomics.store(this.orders.spareUntil, 0, until);
  }

  /** Notes a report of progress, so that work whose steps are slow may end the one that it is in. */
  stepped(isSweep: boolean): void {
    const now = Date.now();
    const took = now - (this.lastStep ?? (isSweep ? this.began : now));
    this.lastStep = now;
    // A solver takes quick sweeps under a fixed policy between its Bellman backups.
    this.longestSweep = isSweep ? Math.max(this.longestSweep, took) : 0;
    if (!this.isWindingUp) this.spare(STEPS_ALLOWED * Math.max(took, this.longestSweep));
  }

  close(): void {
    clearTimeout(this.timer);
    if (!this.thread) return;
    // Until now the thread has kept the process alive, which work that is broken off does not.
    this.thread.unref();
    process.off("SIGINT", this.interrupt);
    Atomics.store(this.orders.signs, SIGNS.closed, 1);
    Atomics.notify(this.orders.signs, SIGNS.closed);
  }
}
