// One task's work on one model: its files, its compilations, and the means to stop it.
import { option } from "../../base/diagnostics/spelling.js";
import { type Compiled, compileSource, type Overrides } from "../../compiler/pipeline.js";
import { placed } from "../../compiler/placed.js";
import { fail, type Diagnostic } from "../../base/diagnostics/diagnostic.js";
import { roughCount, suggestion } from "../../base/diagnostics/wording.js";
import { CsvWriter } from "../../formats/csv-writer.js";
import type { Rows } from "../../runtime/listing/rows.js";
import type { Layouts } from "../../formats/settings.js";
import type { Table } from "../../formats/table.js";
import { layoutsOf } from "../../compiler/model/layouts.js";
import { type File, type Files, load, sourceOf } from "../../compiler/model/load.js";
import { isContinuous, type Model } from "../../compiler/model/model.js";
import type { Host } from "../../runtime/context/host.js";
import type { BeliefSpace } from "../../runtime/mdp/belief-space.js";
import type { Definition } from "../../runtime/mdp/definition.js";
import { Fault, Refusal } from "../../runtime/mdp/fault.js";
import { Program } from "../../runtime/mdp/program.js";
import { Interrupted, ProgressMonitor } from "../../runtime/context/progress.js";
import type { Setting } from "../../base/values/parameter.js";
import type { Context, Draft } from "./context.js";
import { countsFrom } from "./data.js";
import { isPolicyTable, type ModelSource, type TableSource, type TrialOptions } from "./options.js";
import type { Store } from "../../runtime/solving/store.js";
import type { Saving } from "./saving.js";

const BYTES_AT_ONCE = 2 ** 20;
const LINES_BETWEEN_PAUSES = 20_000;

function refuseOverwriting(path: string): never {
  return fail("usage", `${path} is one of the inputs, and would be lost. Write to another file.`);
}

/** The option is named here and not by the check, since a report's page and the playground have none. */
function withWayOut(diagnostics: Diagnostic[]): Diagnostic[] {
  const last = diagnostics.findLast(({ code }) => code === "contradicted");
  const advice = `To reproduce a published grid on purpose, use ${option("asDiscretised")}.`;
  return diagnostics.map((own) =>
    own === last ? { ...own, message: `${own.message}\n${advice}` } : own,
  );
}

/** What a session itself reads of a task's options. */
export interface SessionOptions extends Omit<TrialOptions, "out"> {
  save?: string;
}

/** With `always`, lists are chosen even for a model that could do without. */
interface ListsWanted {
  always?: boolean;
  mostPairs?: number;
}

function pathOf(model: ModelSource): string {
  if (typeof model === "string") return model;
  if (typeof (model?.text ?? model?.path) !== "string")
    fail("usage", "The model must be a path, or an object with its `text`.");
  return model.path ?? "model.mdp";
}

/** A program writes null or NaN where a file has an empty cell. */
function withBlanks(row: object): object {
  const isBlank = (value: unknown): boolean => value === null || Number.isNaN(value);
  return Object.fromEntries(
    Object.entries(row).map(([name, value]) => [name, isBlank(value) ? undefined : value]),
  );
}

/** As a file, so that it is read by the same rules, and goes with the model wherever its files do. */
function fileOf(name: string, records: object[]): File {
  const rows = records.map((record) => new Map(Object.entries(withBlanks(record))));
  const headings = [...new Set(records.flatMap(Object.keys))];
  const lines = [headings, ...rows.map((row) => headings.map((key) => row.get(key) ?? "NA"))];
  const writer = new CsvWriter();
  for (const line of lines) writer.add(line);
  const bytes = writer.take();
  return { identity: `table ${name}`, path: name, bytes };
}

function keyOf(name: string, from?: string): string {
  return JSON.stringify([name, from]);
}

export class Session implements Files {
  readonly name: string;
  readonly host: Host;
  readonly monitor: ProgressMonitor;
  /** Each file is read once, so a pipe works too. By the name, and the file that it was named in. */
  readonly known = new Map<string, File>();
  /** The files that will be written, by their ids. */
  private readonly outputs = new Map<string, Draft>();
  private readonly models = new Map<Definition, Model>();
  private readonly tables: Map<string, object[]>;
  private lists?: Overrides;
  saving?: Saving;

  private constructor(
    model: ModelSource,
    private readonly options: SessionOptions,
    readonly context: Context,
  ) {
    const { host, signal, onProgress } = context;
    const path = pathOf(model);
    this.name = path;
    this.host = host;
    this.monitor = new ProgressMonitor({ signal, onProgress, timeLimit: options.timeLimit });
    this.tables = new Map(Object.entries((typeof model !== "string" && model.tables) || {}));
    if (typeof model !== "string" && model.text !== undefined) {
      const bytes = new TextEncoder().encode(model.text);
      this.known.set(keyOf(path), { identity: path, path, bytes });
    }
  }

  /** Gives faults their place in the source on their way out, and leaves no unfinished file. */
  static async run<T extends { diagnostics: Diagnostic[] }>(
    model: ModelSource,
    options: SessionOptions,
    context: Context,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    const session = new Session(model, options, context);
    const { guard } = context;
    const halted = guard ? [guard.halted.then(() => Promise.reject(new Interrupted()))] : [];
    try {
      const outcome = await Promise.race([work(session), ...halted]).finally(() => {
        guard?.spare();
        session.saving?.save();
      });
      const diagnostics = [...withWayOut(outcome.diagnostics), ...(session.saving?.warnings ?? [])];
      return { ...outcome, diagnostics, definition: session.models.keys().next().value };
    } catch (thrown) {
      throw session.placed(thrown);
    } finally {
      for (const draft of session.outputs.values()) draft.discard();
    }
  }

  placed(thrown: unknown): unknown {
    const isOfModel = thrown instanceof Fault || thrown instanceof Refusal;
    return placed(
      thrown,
      isOfModel ? this.models.get(thrown.program.definition) : undefined,
      this.name,
    );
  }

  get wasInterrupted(): boolean {
    return this.context.signal?.aborted === true;
  }

  /** Why work ended early, as the start of a sentence. */
  get reasonForStopping(): string {
    if (this.wasInterrupted) return `Stopped by ${this.context.signalName}`;
    if (this.monitor.expired) return "Stopped at the time limit";
    return this.saving?.store.short
      ? "The run that saved the solution stopped"
      : "The solver could get no further, and stopped";
  }

  read(name: string, from?: string): File {
    const { disk } = this.context;
    const key = keyOf(name, from);
    const given = from === undefined ? undefined : this.tables.get(name);
    if (!this.known.has(key))
      this.known.set(key, given ? fileOf(name, given) : disk.read(name, from));
    const file = this.known.get(key)!;
    if (this.outputs.size > 0 && this.outputs.has(disk.idOf(file.identity)))
      refuseOverwriting(name);
    return file;
  }

  async settings(): Promise<Setting[]> {
    const settings: Setting[] = [];
    for (const source of this.options.params ?? []) {
      const { readSettings, tableSettings } = await import("../../formats/settings.js");
      const path = typeof source === "string" ? source : "params";
      const read = await (typeof source === "string"
        ? readSettings(this.read(path).bytes, path, () => this.layouts())
        : tableSettings(await this.table(source, path), () => this.layouts()));
      for (const { name, value, line } of read)
        settings.push({ name, value, isLiteral: true, place: { file: path, line } });
    }
    return [...settings, ...(this.options.set ?? [])];
  }

  private async layouts(): Promise<Layouts> {
    const file = this.read(this.name);
    return layoutsOf(await load(sourceOf(file), this, file.identity));
  }

  /** Messages call rows that came from no file by `name`, and count them from 1. */
  async table(source: TableSource, name: string): Promise<Table> {
    const { readTable, tableOfRecords } = await import("../../formats/table.js");
    if (typeof source === "string") return readTable(this.read(source).bytes, source);
    return tableOfRecords(
      name,
      source.map(withBlanks),
      source.map((_, k) => k + 1),
    );
  }

  /** What the options make of the model. */
  async overrides(): Promise<Overrides> {
    const { objective, points, data, at = [], policy = [] } = this.options;
    const learning = { mode: this.options.learning, points };
    const believed =
      data !== undefined ||
      at.flat().some(([name]) => name.includes(":")) ||
      policy.some((name) => name === "active" || name === "passive");
    return { settings: await this.settings(), objective, learning, believed };
  }

  /** A simulated world is given its manager's `beliefs`. */
  async compile(
    overrides: Overrides = {},
    beliefs?: BeliefSpace,
    lists?: ListsWanted,
  ): Promise<Compiled & { program: Program }> {
    const file = this.read(this.name);
    const all = { ...(await this.overrides()), ...overrides };
    let compiled = await this.afterRecords(
      await compileSource(sourceOf(file), this, { ...all, ...this.lists }, file.identity),
      all,
    );
    if (lists && !this.lists?.listed && isContinuous(compiled.model)) {
      const { chooseLists, needsLists } = await import("../refine/lists.js");
      if (lists.always || needsLists(compiled.model)) {
        this.lists = await chooseLists(compiled, { ...this.options, ...lists }, this);
        compiled = compiled.recompile(this.lists);
      }
    }
    const tables = (this.options.policy ?? []).filter(isPolicyTable);
    if (!this.lists && tables.length > 0 && isContinuous(compiled.model)) {
      const { pointsIn } = await import("./table-points.js");
      const read = await Promise.all(tables.map((table) => this.table(table, "policy")));
      this.lists = { lists: pointsIn(read, compiled) };
      compiled = compiled.recompile(this.lists);
    }
    this.requireTablesRead();
    const program = new Program(compiled.definition, [], beliefs);
    this.models.set(compiled.definition, compiled.model);
    if ((this.options.load ?? this.options.save) !== undefined)
      await this.openSaved(compiled, overrides);
    return { ...compiled, program };
  }

  /** For a program that this session compiled. */
  modelOf({ definition }: Program): Model {
    return this.models.get(definition)!;
  }

  /** A misspelt name would leave the model with the file that the table was to replace. */
  requireTablesRead(): void {
    const read = [...this.known.keys()].map((key) => (JSON.parse(key) as string[])[0]);
    for (const name of this.tables.keys())
      if (!read.includes(name))
        fail("usage", `The model reads no table "${name}".${suggestion(name, read)}`);
  }

  /** One history of records replaces the priors that are counted, at the start and in every `--at`. */
  private async afterRecords(compiled: Compiled, { records }: Overrides): Promise<Compiled> {
    const { data, by } = this.options;
    if (!compiled.model.counting || data === undefined || by || records) return compiled;
    this.models.set(compiled.definition, compiled.model);
    return compiled.recompile({
      posterior: await countsFrom(this, new Program(compiled.definition), this.options),
    });
  }

  /** Where a model with `within` must be solved on lists, this chooses them, and later compilations keep them. */
  compileToSolve(
    overrides?: Overrides,
    lists: ListsWanted = {},
  ): Promise<Compiled & { program: Program }> {
    return this.compile(overrides, undefined, lists);
  }

  /** The plans of --load and --save, once the model has been compiled. They serve it as the user named it, and no variant. */
  get store(): Store | undefined {
    return this.saving?.store;
  }

  private async openSaved(compiled: Compiled, overrides: Overrides): Promise<void> {
    if (Object.keys(overrides).every((key) => key === "believed" || key === "keepOpen")) {
      const { Saving } = await import("./saving.js");
      this.saving ??= await Saving.open(this, this.options, compiled);
    } else if (!this.saving) await this.compile();
  }

  /** Opened before the work that fills it, so that a wrong path costs no time. */
  create(path: string): Draft {
    const { disk } = this.context;
    const id = disk.idOf(path);
    const { load, save } = this.options;
    const inputs = [...this.known.values()].map(({ identity }) => identity);
    // Only a better solution may take the place of the one that was loaded.
    if (load !== undefined && path !== save) inputs.push(load);
    if (inputs.some((input) => disk.idOf(input) === id)) refuseOverwriting(path);
    if (this.outputs.has(id))
      fail("usage", `Two of the outputs would be written to ${path}. Give each its own file.`);
    const draft = disk.create(path);
    this.outputs.set(id, draft);
    return draft;
  }

  /** An interruption leaves the file as it was. A time limit is for solving, and does not. */
  async fill(file: Draft, rows: Rows): Promise<void> {
    const wasInterrupted = this.wasInterrupted;
    let count = 0;
    const writer = new CsvWriter();
    for (const row of rows) {
      writer.add(row);
      if (writer.length > BYTES_AT_ONCE) file.write(writer.take());
      if (++count % LINES_BETWEEN_PAUSES > 0) continue;
      this.context.guard?.spare();
      await this.monitor.stopped({ task: `Writing row ${roughCount(count)}` });
      if (this.wasInterrupted && !wasInterrupted) throw new Interrupted();
    }
    file.write(writer.take());
    file.commit();
  }

  createTable(path: string | undefined): Draft | undefined {
    if (path === "-")
      fail("usage", `${option("out")} names a file, and cannot be the standard output.`);
    if (path !== undefined && /\.(xlsx?|ods|json|mdp)$/i.test(path))
      fail("usage", `${option("out")} writes CSV, so ${path} should end in .csv.`);
    return path === undefined ? undefined : this.create(path);
  }
}
