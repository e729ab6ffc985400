// Sweeps large explicit rows by kernels, on all cores. Vectors are copied in and out of the arena,
// so that solvers may pass any, and a solution does not keep the rows alive.
import { assemble } from "../../context/wasm.js";
import type { Host } from "../../context/host.js";
import type { Choices, Codes } from "../backup.js";
import type { Arena } from "../factored/arena.js";
import type { SparseMdp } from "../sparse-mdp.js";
import { ARGUMENTS, CONTROL_WORDS, type SweepJob, SweepRunner } from "./sweep-runner.js";
import { ARRAYS, sweepsText } from "./sweep-text.js";

/** In pairs and entries: a task, and all the sweeps so far once a thread is worth its start. */
const WORK = { task: 1e5, forThreads: 5e7 };

export class RowSweeper {
  private readonly job: SweepJob;
  private readonly runner: SweepRunner;
  private readonly own: Record<"values" | "future" | "out", Float64Array> & { choices: Int32Array };
  private threads: { stop(): void }[] = [];
  private work = 0;

  private constructor(
    { size, rows }: SparseMdp,
    private readonly arena: Arena,
    module: WebAssembly.Module,
    private readonly host: Host,
    private mostThreads: number,
  ) {
    const floats = (length: number): Float64Array =>
      arena.floats(arena.reserve(8 * length), length);
    const words = (length: number): Int32Array => arena.words(arena.reserve(4 * length), length);
    const [values, out, future] = [size, size, rows.count].map(floats);
    this.own = { values, out, future, choices: words(size) };
    const [control, args] = [words(CONTROL_WORDS), floats(ARGUMENTS)];
    this.job = { kind: "sweeps", module, memory: arena.memory, control, args };
    this.runner = new SweepRunner(this.job);
  }

  static async of(mdp: SparseMdp, host: Host, threads: number): Promise<RowSweeper | undefined> {
    const { arena, size, rows } = mdp;
    return arena?.fits(20 * size + 8 * rows.count + 2 ** 12)
      ? new RowSweeper(mdp, arena, await assemble(sweepsText()), host, threads)
      : undefined;
  }

  /** Whether the kernels can read all of these rows, which may be derived from those that it was made for. */
  suits({ size, pairStart, decision, reward, row, rows }: SparseMdp): boolean {
    const arrays = [pairStart, decision, reward, row, rows.start, rows.next, rows.probability];
    return (
      size === this.own.values.length &&
      rows.count <= this.own.future.length &&
      arrays.every((array) => this.arena.holds(array))
    );
  }

  private run(name: string, count: number, work: number): void {
    this.work += work;
    const wanted = Math.min(this.mostThreads, work / WORK.task);
    while (this.work > WORK.forThreads && this.threads.length + 2 <= wanted)
      this.threads.push(this.host.startThread(this.job));
    this.runner.sweep(name, count, Math.ceil(count * Math.min(1, WORK.task / work)));
  }

  private sweep(
    name: string,
    mdp: SparseMdp,
    values: Float64Array,
    discount: number,
    tie = 0,
  ): void {
    const { size, row, rows } = mdp;
    const arrays = { ...mdp, ...rows, ...this.own } as Record<string, unknown>;
    this.own.values.set(values);
    this.job.args.set([
      ...ARRAYS.map((key) => (arrays[key] as Int32Array).byteOffset),
      discount,
      tie,
    ]);
    const entries = rows.start[rows.count];
    if (name === "policy") return this.run(name, size, size * (1 + entries / rows.count));
    // Where few pairs share a row, its mean is taken where it is needed and never stored.
    if (2 * rows.count > row.length) return this.run(name, size, row.length + entries);
    this.run("means", rows.count, entries);
    this.run(`${name}Shared`, size, row.length);
  }

  /** As `Backup.bellman`, but for the stops. */
  bellman(
    mdp: SparseMdp,
    discount: number,
    values: Float64Array,
    out: Float64Array,
    choices?: Choices,
    tie?: number,
  ): void {
    if (choices) this.own.choices.set(choices);
    this.sweep(choices ? "choose" : "best", mdp, values, discount, tie);
    out.set(this.own.out);
    choices?.set(this.own.choices);
  }

  applyPolicy(
    mdp: SparseMdp,
    discount: number,
    choices: Choices,
    values: Float64Array,
    out: Float64Array,
  ): void {
    this.own.choices.set(choices);
    this.sweep("policy", mdp, values, discount);
    out.set(this.own.out);
  }

  /** As `Engine.codesOf`, where every decision has the same gain. */
  codesOf(
    mdp: SparseMdp,
    discount: number,
    choices: Choices,
    values: Float64Array,
    tie: number,
  ): Codes {
    this.own.choices.set(choices);
    this.sweep("codes", mdp, values, discount, tie);
    return this.own.choices.slice();
  }

  /** It can still sweep, on this thread alone. */
  close(): void {
    for (const thread of this.threads) thread.stop();
    [this.threads, this.mostThreads] = [[], 1];
  }
}
