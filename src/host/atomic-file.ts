import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fsyncSync,
  openSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fail } from "../base/diagnostics/diagnostic.js";
import { reasonOf } from "./files.js";
import { clear, clearAtEnd } from "./leftovers.js";

const BUFFERED = 1 << 20;
const ANYONE_WRITES = 0o222;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (thrown) {
    return (thrown as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** A file that appears whole or not at all: it is written beside its place, then moved there. */
export class AtomicFile {
  private readonly target: string;
  private readonly draft: string;
  private readonly mode?: number;
  /** The draft is on the disk only once there is something to put in it. */
  private open?: { descriptor?: number; forget(): void };
  private pending = "";

  /** Fails at once if the file cannot be written, before any long work is spent on it. */
  constructor(private readonly path: string) {
    const existing = this.attempt(() => (existsSync(path) ? statSync(path) : undefined));
    if (existing && !existing.isFile())
      fail("file", `Cannot write ${path}: it is not an ordinary file.`);
    // A move would replace it all the same, and the system lets root write anything.
    if (existing && (existing.mode & ANYONE_WRITES) === 0)
      fail("file", `Cannot write ${path}: it is write-protected.`);
    if (existing) this.attempt(() => accessSync(path, constants.W_OK));
    this.mode = existing?.mode;
    this.target = existing ? realpathSync(path) : resolve(path);
    this.draft = join(dirname(this.target), `.${basename(this.target)}.${process.pid}.part`);
    this.attempt(() => {
      closeSync(openSync(this.draft, "w"));
      rmSync(this.draft);
    });
  }

  /** Removes the drafts of this file whose writers were killed. */
  clearOldDrafts(): this {
    const folder = dirname(this.target);
    const isOld = (name: string): boolean => {
      const [, of, pid] = /^\.(.*)\.(\d+)\.part$/s.exec(name) ?? [];
      return of === basename(this.target) && !isRunning(Number(pid));
    };
    try {
      clear(readdirSync(folder).flatMap((name) => (isOld(name) ? [join(folder, name)] : [])));
    } catch {
      // A folder can allow writing and not listing.
    }
    return this;
  }

  private attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (thrown) {
      this.discard();
      return fail("file", `Cannot write ${this.path}: ${reasonOf(thrown)}.`);
    }
  }

  /** `isLast` says that the draft is about to be moved. */
  private descriptor(isLast: boolean): number {
    const forget = clearAtEnd(this.draft, isLast);
    this.open ??= { forget };
    if (this.open.descriptor === undefined) {
      this.open.descriptor = openSync(this.draft, "w", this.mode);
      // The mode given on opening is cut by the umask.
      if (this.mode !== undefined) fchmodSync(this.open.descriptor, this.mode);
    }
    return this.open.descriptor;
  }

  private put(data: string | Uint8Array, isLast: boolean): void {
    this.attempt(() => writeFileSync(this.descriptor(isLast), data));
  }

  private flush(isLast: boolean): void {
    this.put(this.pending, isLast);
    this.pending = "";
  }

  write(data: string | Uint8Array): void {
    if (typeof data !== "string") {
      // Bytes are whole already, so a few of them will not keep the draft for long.
      this.flush(data.length < BUFFERED);
      this.put(data, data.length < BUFFERED);
    } else {
      this.pending += data;
      if (this.pending.length > BUFFERED) this.flush(false);
    }
  }

  commit(): void {
    this.flush(true);
    this.attempt(() => {
      fsyncSync(this.descriptor(true));
      this.close();
      renameSync(this.draft, this.target);
    });
    this.discard();
  }

  private close(): void {
    const descriptor = this.open?.descriptor;
    if (descriptor === undefined) return;
    this.open!.descriptor = undefined;
    closeSync(descriptor);
  }

  /** Forgets what has been written. The file can then be written afresh. */
  discard(): void {
    this.pending = "";
    if (!this.open) return;
    this.close();
    clear([this.draft]);
    this.open.forget();
    this.open = undefined;
  }
}

export function writeAtomically(path: string, data: string | Uint8Array): void {
  const file = new AtomicFile(path).clearOldDrafts();
  file.write(data);
  file.commit();
}
