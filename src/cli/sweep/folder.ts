// Where a sweep keeps its work. Each process appends to a journal of its own, a checked line a job, so
// no lock is needed and a kill loses at most the line that was being written.
import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import type { Done } from "../../tasks/sweep/jobs.js";
import { DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { VERSION } from "../../base/values/version.js";
import { reasonOf } from "../../host/files.js";
import { readSolutionFile, writeSolutionFile } from "../../host/solution-file.js";

const JOURNAL = "results-";
const FOLDER_NAME = /[0-9a-f]{32}$/;
/** Failures that say more of the machine than of the model, and so are tried again by a later run. */
const PASSING = ["too-large", "internal", "file", "cluster"];

function checksumOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

export class WorkFolder {
  readonly done = new Map<string, Done>();
  /** Whether it is new, and only other versions of mdpc have left work beside it. */
  isAfterUpgrade = false;
  private readonly journal = `${JOURNAL}${randomUUID()}`;
  private readonly bytesRead = new Map<string, number>();

  constructor(readonly path: string) {}

  /** With what earlier runs have done. */
  static open(path: string): WorkFolder {
    const folder = new WorkFolder(path);
    folder.attempt(() => fs.mkdirSync(path, { recursive: true }));
    folder.refresh(({ error }) => !PASSING.includes(error?.code ?? ""));
    return folder;
  }

  /** Work holds the program's own data, so each version of mdpc has its own folder for each `key`. */
  static within(parent: string, key: string): WorkFolder {
    const name = `${VERSION}-${key}`;
    const folder = WorkFolder.open(join(parent, name));
    const others = fs
      .readdirSync(parent)
      .filter((other) => other !== name && FOLDER_NAME.test(other));
    folder.isAfterUpgrade =
      folder.done.size === 0 &&
      others.length > 0 &&
      !others.some((other) => other.startsWith(`${VERSION}-`));
    return folder;
  }

  private attempt(work: () => void): void {
    try {
      work();
    } catch (thrown) {
      fail("file", `Cannot keep the sweep's work in ${this.path}: ${reasonOf(thrown)}.`);
    }
  }

  pathOf(name: string): string {
    return join(this.path, name);
  }

  /** Takes in what other processes have added. A damaged line counts as a job not done. */
  refresh(counts: (done: Done) => boolean = () => true): void {
    this.attempt(() => {
      for (const name of fs.readdirSync(this.path).filter((own) => own.startsWith(JOURNAL))) {
        const from = this.bytesRead.get(name) ?? 0;
        if (fs.statSync(this.pathOf(name)).size === from) continue;
        const bytes = fs.readFileSync(this.pathOf(name));
        const end = bytes.lastIndexOf("\n") + 1;
        this.bytesRead.set(name, end);
        for (const line of bytes.toString("utf8", from, end).split("\n")) {
          const [checksum, text = ""] = line.split(/ (.*)/s);
          const done = checksum === checksumOf(text) && (JSON.parse(text) as Done);
          if (done && counts(done)) this.done.set(done.key, done);
        }
      }
    });
  }

  record(done: Done): void {
    const text = JSON.stringify(done);
    this.attempt(() =>
      fs.appendFileSync(this.pathOf(this.journal), `${checksumOf(text)} ${text}\n`),
    );
    this.done.set(done.key, done);
  }

  write(name: string, data: object): void {
    writeSolutionFile(this.pathOf(name), data);
  }

  /** Undefined if it is absent or damaged. */
  read<Data>(name: string): Data | undefined {
    try {
      return readSolutionFile<Data>(this.pathOf(name));
    } catch (thrown) {
      if (thrown instanceof DiagnosticError) return undefined;
      throw thrown;
    }
  }

  /** Once all is done, only the results are worth their room. */
  tidy(keepsLogs: boolean): void {
    for (const name of fs.readdirSync(this.path)) {
      if (!name.startsWith(JOURNAL) && !(keepsLogs && name.endsWith(".log")))
        fs.rmSync(this.pathOf(name), { force: true });
    }
  }
}
