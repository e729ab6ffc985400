// `--load` and `--save`: the files behind a session's store of plans.
import { option } from "../../base/diagnostics/spelling.js";
import { UnusableFile } from "../../base/diagnostics/unusable-file.js";
import { differences, type Fingerprint, fingerprintOf } from "../../compiler/fingerprint.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { type Diagnostic, DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { VERSION } from "../../base/values/version.js";
import { type Checkpoints, type Contents, Store } from "../../runtime/solving/store.js";
import { PLANS } from "../../runtime/solving/stored-schema.js";
import type { SolutionFiles } from "./context.js";
import type { Session, SessionOptions } from "./session.js";

/** Checkpoints are at least this far apart, and take no more than this share of the time. */
const CHECKPOINTS = { leastMs: 1000, share: 0.03 };

/** The header of a saved solution or of a checkpoint. */
interface Saved {
  model: Fingerprint;
  plans: unknown;
  /** A checkpoint also has the solvers' own state, which only the version that wrote it can read. */
  progress?: Contents["progress"];
  version?: string;
}

export interface SavedSolution {
  saved?: string;
  resumed?: boolean;
}

function warning(file: string, message: string): Diagnostic {
  return { severity: "warning", code: "saved", message, place: { file } };
}

export class Saving implements Checkpoints {
  readonly store: Store;
  private readonly noted: Diagnostic[] = [];
  private due = Date.now() + CHECKPOINTS.leastMs;

  private constructor(
    private readonly session: Session,
    private readonly options: SessionOptions,
    private readonly model: Fingerprint,
    private readonly files: SolutionFiles,
  ) {
    const { load, save } = options;
    const sources: Partial<Contents>[] = load === undefined ? [] : [this.loaded(load)];
    if (save !== undefined) {
      if (/\.(mdp|csv|xlsx)$/i.test(save) || save === "-")
        fail(
          "usage",
          `${option("save")} writes a file of mdpc's own, such as fire.solution. For a table, use ${option("out")}.`,
        );
      // They are tried now, so that a wrong path costs no time, and written later.
      for (const path of [save, this.checkpoint]) session.create(path);
      sources.unshift(this.leftAt(save, false));
      sources.push(this.leftAt(this.checkpoint, true));
    }
    this.store = new Store(
      {
        plans: new Map(sources.flatMap(({ plans = [] }) => [...plans])),
        progress: new Map(sources.flatMap(({ progress = [] }) => [...progress])),
      },
      save === undefined ? undefined : this,
    );
  }

  static async open(session: Session, options: SessionOptions, of: Compiled): Promise<Saving> {
    const files = await session.context.disk.solutions();
    return new Saving(session, options, await fingerprintOf(of), files);
  }

  private get checkpoint(): string {
    return `${this.options.save}.checkpoint`;
  }

  private warn(file: string, message: string): void {
    this.noted.push(warning(file, message));
  }

  private loaded(path: string): Partial<Contents> {
    const saved = this.files.readSolutionFile<Saved>(path);
    if (saved.progress && saved.version !== VERSION)
      throw new UnusableFile(path, `${path} is a checkpoint of another version of mdpc.`);
    if (saved.model.hash === this.model.hash)
      return { plans: PLANS.read(saved.plans), progress: saved.progress };
    throw new UnusableFile(
      path,
      `${path} was saved for another model or other parameters: ${differences(saved.model, this.model)}.`,
      "Give the options that it was solved with, or solve again.",
    );
  }

  /** What an earlier run on the same model left there. */
  private leftAt(path: string, isWorthAWord: boolean): Partial<Contents> {
    try {
      return this.session.context.disk.exists(path) ? this.loaded(path) : {};
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
      const cause = thrown instanceof UnusableFile ? thrown.reason : thrown.message;
      if (isWorthAWord) this.warn(path, `${cause} The solve did not resume from it.`);
      return {};
    }
  }

  get isDue(): boolean {
    return Date.now() >= this.due || (this.session.monitor.expired && this.due < Infinity);
  }

  /** A checkpoint that cannot be written does not cost the solve. */
  write({ plans, progress }: Contents): void {
    const began = Date.now();
    try {
      const saved: Saved = {
        model: this.model,
        plans: PLANS.write(plans),
        progress,
        version: VERSION,
      };
      this.files.writeSolutionFile(this.checkpoint, saved);
      const pause = Math.max(CHECKPOINTS.leastMs, (Date.now() - began) / CHECKPOINTS.share);
      this.due = this.session.monitor.expired ? Infinity : Date.now() + pause;
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
      this.warn(this.checkpoint, `${thrown.message} The solve went on without checkpoints.`);
      this.due = Infinity;
    }
  }

  /** Writes the plans, if it was asked to and there are any. */
  save(): void {
    const { plans } = this.store.contents;
    const { counts } = this.store;
    if (this.options.save === undefined || plans.size === 0 || counts.made + counts.taken === 0)
      return;
    const saved: Saved = { model: this.model, plans: PLANS.write(plans) };
    this.files.writeSolutionFile(this.options.save, saved);
    if (!this.session.monitor.expired) this.session.context.disk.remove(this.checkpoint);
  }

  /** Where the solution goes, and whether it built on an earlier run. */
  get summary(): SavedSolution {
    const { save } = this.options;
    const { resumed, taken } = this.store.counts;
    return save === undefined ? {} : { saved: save, resumed: resumed + taken > 0 };
  }

  /** What became of the files, once the work is done. */
  get warnings(): Diagnostic[] {
    const { load, save } = this.options;
    const { short, counts } = this.store;
    if (short) {
      const cause = short.converged
        ? `was solved to a tolerance of only ${short.tolerance}. Accept it with ${option("tolerance", short.tolerance)}, or carry on`
        : "holds a solve that stopped short. Carry on";
      return [
        ...this.noted,
        warning(load!, `${load} ${cause} by solving with ${option("save", load)}.`),
      ];
    }
    if (load === undefined || save !== undefined || counts.made === 0 || counts.taken > 0)
      return this.noted;
    const message = `${load} has no plan for these beliefs, times or this method, or too few digits for a state asked about, so the model was solved again.`;
    return [...this.noted, warning(load, message)];
  }
}
