import {
  closeSync,
  existsSync,
  fchmodSync,
  fsyncSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { fail } from "../base/diagnostics/diagnostic.js";
import { reasonOf } from "./files.js";

const BUFFERED = 1 << 20;

/** A file that appears whole or not at all: it is written beside its place, then moved there. */
export class AtomicFile {
  private readonly target: string;
  private readonly draft: string;
  private descriptor?: number;
  private pending = "";

  /** Fails at once if the file cannot be written, before any long work is spent on it. */
  constructor(private readonly path: string) {
    const existing = this.attempt(() => (existsSync(path) ? statSync(path) : undefined));
    if (existing && !existing.isFile())
      fail("file", `Cannot write ${path}: it is not an ordinary file.`);
    this.target = existing ? realpathSync(path) : path;
    this.draft = join(dirname(this.target), `.${basename(this.target)}.${process.pid}.part`);
    this.descriptor = this.attempt(() => openSync(this.draft, "w", existing?.mode));
    // The mode given on opening is cut by the umask.
    if (existing) this.attempt(() => fchmodSync(this.descriptor!, existing.mode));
    process.once("exit", this.discard);
  }

  private attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (thrown) {
      this.discard();
      return fail("file", `Cannot write ${this.path}: ${reasonOf(thrown)}.`);
    }
  }

  private flush(): void {
    this.attempt(() => writeFileSync(this.descriptor!, this.pending));
    this.pending = "";
  }

  write(data: string | Uint8Array): void {
    if (typeof data !== "string") {
      this.flush();
      this.attempt(() => writeFileSync(this.descriptor!, data));
    } else if ((this.pending += data).length > BUFFERED) this.flush();
  }

  /** Forgets what has been written. */
  restart(): void {
    this.close();
    this.pending = "";
    this.descriptor = this.attempt(() => openSync(this.draft, "w"));
  }

  commit(): void {
    this.flush();
    this.attempt(() => {
      fsyncSync(this.descriptor!);
      this.close();
      renameSync(this.draft, this.target);
    });
    process.off("exit", this.discard);
  }

  private close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  readonly discard = (): void => {
    this.close();
    if (this.draft) rmSync(this.draft, { force: true });
    process.off("exit", this.discard);
  };
}

export function writeAtomically(path: string, data: string | Uint8Array): void {
  const file = new AtomicFile(path);
  file.write(data);
  file.commit();
}
