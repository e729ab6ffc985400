// One command's work on one model: its files, its compilations, and the means to stop it.
import { existsSync, realpathSync } from "node:fs";
import { type Compiled, compileSource, type Overrides } from "../analysis/pipeline.js";
import { traceFault } from "../analysis/trace.js";
import { DiagnosticError, fail } from "../diagnostics/diagnostic.js";
import { AtomicFile } from "../host/atomic-file.js";
import { files } from "../host/files.js";
import { type File, type Files, sourceOf } from "../model/load.js";
import type { Model } from "../model/model.js";
import { Fault } from "../runtime/fault.js";
import { Program } from "../runtime/program.js";
import { Watch } from "../runtime/watch.js";
import type { Setting } from "../values/parameter.js";
import type { ModelOptions } from "./options.js";
import { ProgressLine } from "./progress.js";

const EXIT_ON_SECOND_INTERRUPT = 130;

export class Session implements Files {
  readonly watch: Watch;
  private readonly progress = new ProgressLine();
  private readonly stopper = new AbortController();
  /** Each file is read once, so a pipe works too. */
  private readonly known = new Map<string, File>();
  private readonly models = new Map<Program, Model>();

  private constructor(
    readonly name: string,
    private readonly options: ModelOptions & { timeLimit?: number },
  ) {
    this.watch = new Watch({
      signal: this.stopper.signal,
      timeLimit: options.timeLimit,
      onProgress: this.progress.show,
    });
  }

  /** Gives faults their place in the source on their way out. */
  static async run<T>(
    name: string,
    options: Session["options"],
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    const session = new Session(name, options);
    const interrupt = (): void =>
      session.wasInterrupted ? process.exit(EXIT_ON_SECOND_INTERRUPT) : session.stopper.abort();
    process.on("SIGINT", interrupt);
    try {
      return await work(session);
    } catch (thrown) {
      throw thrown instanceof Fault
        ? new DiagnosticError([traceFault(session.models.get(thrown.program)!, thrown)])
        : thrown;
    } finally {
      process.off("SIGINT", interrupt);
      session.progress.clear();
    }
  }

  get wasInterrupted(): boolean {
    return this.stopper.signal.aborted;
  }

  /** Why work ended early, as the start of a sentence. */
  get reasonForStopping(): string {
    if (this.wasInterrupted) return "Stopped by Ctrl-C";
    return this.watch.expired
      ? "Stopped at the time limit"
      : "The solver could get no further, and stopped";
  }

  read(name: string, from?: string): File {
    const key = JSON.stringify([name, from]);
    if (!this.known.has(key)) this.known.set(key, files.read(name, from));
    return this.known.get(key)!;
  }

  private async settings(): Promise<Setting[]> {
    const settings: Setting[] = [];
    for (const path of this.options.params ?? []) {
      const { readSettings } = await import("../formats/settings.js");
      for (const { name, value, line } of await readSettings(this.read(path).bytes, path))
        settings.push({ name, value, place: { file: path, line } });
    }
    return [...settings, ...(this.options.set ?? [])];
  }

  async compile(overrides: Overrides = {}): Promise<Compiled & { program: Program }> {
    const file = this.read(this.name);
    const { objective, learning } = this.options;
    const compiled = await compileSource(
      sourceOf(file),
      this,
      { settings: await this.settings(), objective, learning, ...overrides },
      file.identity,
    );
    const program = new Program(compiled.definition);
    this.models.set(program, compiled.model);
    return { ...compiled, program };
  }

  /** Opened before the work that fills it, so that a wrong path costs no time. */
  create(path: string): AtomicFile {
    const identity = existsSync(path) && realpathSync(path);
    if ([...this.known.values()].some((file) => file.identity === identity))
      fail("usage", `${path} is one of the inputs, and would be lost. Write to another file.`);
    return new AtomicFile(path);
  }

  createTable(path: string | undefined): AtomicFile | undefined {
    if (path !== undefined && /\.(xlsx?|ods|json|mdp)$/i.test(path))
      fail("usage", `--out writes CSV, so ${path} should end in .csv.`);
    return path === undefined ? undefined : this.create(path);
  }
}
