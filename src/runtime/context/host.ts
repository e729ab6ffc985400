/** What the runtime needs from the machine that it runs on. */
export interface Host {
  cores: number;
  /** The bytes that one piece of work may use. */
  memory: number;
  /** The most that one WebAssembly memory may hold, where that is less than it can address. */
  wasmMemory?: number;
  /** Starts a thread that passes `job` to `serve`. Work must finish even if it never starts. */
  startThread(job: unknown): Thread;
}

export interface Thread {
  stop(): void;
  /** The thread finds the message when it next looks. */
  send?(message: unknown): void;
}

export function threadCount(host: Host, asked: number | undefined): number {
  return Math.max(1, Math.min(asked ?? host.cores, 256));
}
