// Node's own output streams take longer to load than a small model to solve, so they are kept for terminals.
import { fstatSync, writeSync } from "node:fs";
import { fail } from "../base/diagnostics/diagnostic.js";
import { reasonOf } from "../host/files.js";

const [STDOUT, STDERR] = [1, 2];

function streamOf(descriptor: number): NodeJS.WriteStream {
  return descriptor === STDOUT ? process.stdout : process.stderr;
}

class Output {
  constructor(private readonly descriptor: number) {}

  get terminal(): NodeJS.WriteStream | undefined {
    return fstatSync(this.descriptor).isCharacterDevice() && streamOf(this.descriptor).isTTY
      ? streamOf(this.descriptor)
      : undefined;
  }

  /** There is nowhere to say that the standard error cannot be written. */
  private refuse(thrown: unknown): void {
    if (this.descriptor === STDOUT)
      fail("file", `Cannot write to the standard output: ${reasonOf(thrown)}.`);
  }

  write(text: string): void {
    const { terminal } = this;
    if (terminal) return void terminal.write(text);
    for (let bytes = Buffer.from(text); bytes.length > 0;) {
      try {
        bytes = bytes.subarray(writeSync(this.descriptor, bytes));
      } catch (thrown) {
        // A reader that has seen enough, such as `head`, is no fault; a full pipe is waited for.
        const { code } = thrown as NodeJS.ErrnoException;
        if (code === "EPIPE" || code === "EOF") return;
        if (code !== "EAGAIN") return this.refuse(thrown);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
      }
    }
  }
}

export const stdout = new Output(STDOUT);
export const stderr = new Output(STDERR);
