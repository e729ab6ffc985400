import { Dynamics } from "../../mdp/dynamics.js";
import { forEachDecision, meanReward } from "../../mdp/formulas.js";
import type { Host } from "../../context/host.js";
import type { Program } from "../../mdp/program.js";
import { StateSpace } from "../../mdp/state-space.js";
import { type Watch, watched } from "../../context/watch.js";
import {
  applyStops,
  type Backup,
  type Choices,
  type Codes,
  type Engine,
  type Stops,
} from "../backup.js";
import { type Change, changeOf } from "../change.js";
import { stopsOf } from "../stops.js";
import { Arena, WASM_BYTES } from "./arena.js";
import { compileKernels } from "./kernels.js";
import { FRAME, HEADER, type Layout, layOut } from "./layout.js";
import { CONTROL, type KernelJob, type Mode, MODES, Runner } from "./runner.js";
import { independentLoops, sizeOf } from "./steps.js";
import { Tables } from "./tables.js";

/** Below this many multiply-adds a sweep, a thread costs more than it saves. */
const COST_FOR_A_THREAD = 1e6;
const TASKS_FOR_A_THREAD = 12;

/** Sums out the next state one factor at a time, in generated WebAssembly on several threads. */
export class FactoredEngine implements Engine {
  readonly kind = "factored";
  readonly space: StateSpace;
  readonly size: number;
  readonly discount: number;
  readonly sweepCost: number;
  readonly followShare: number;
  stops: Stops = { states: new Int32Array(0), values: new Float64Array(0) };
  private time = NaN;
  private readonly arena: Arena;
  private readonly tables: Tables;
  private readonly runner: Runner;
  private readonly header: DataView;
  private readonly threads: { stop(): void }[] = [];
  /** What each thread has measured of a sweep. */
  private readonly extremes: Float64Array[];
  private readonly made: Float64Array[] = [];
  private readonly spare: Float64Array[] = [];
  private readonly policies: Choices[] = [];
  private choicesGiven = 0;

  private constructor(
    private readonly program: Program,
    private readonly layout: Layout,
    module: WebAssembly.Module,
    host: Host,
    mostThreads: number,
  ) {
    const { shape, outer, steps, framesAt, frameBytes } = layout;
    this.space = new StateSpace(program, { order: layout.stateOrder });
    this.size = this.space.size;
    this.discount = program.discount;
    this.sweepCost = program.plan.sweepCost;
    const lastCost =
      this.size * (program.plan.factors[steps[steps.length - 1].factor]?.entries ?? 1);
    const lanes = steps[steps.length - 1].lanes.length > 0 ? 1 : 3;
    this.followShare = Math.min(
      1,
      Math.max(0.01, 1 + (lastCost * (3 - lanes * program.decisionCount)) / this.sweepCost),
    );
    this.arena = new Arena(Math.min(host.memory, WASM_BYTES));
    this.tables = new Tables(program, layout, this.arena);

    const independent = independentLoops(shape, outer);
    const room = (this.arena.limit - framesAt - 28 * this.size) / 2;
    const useful = Math.min(
      this.sweepCost / COST_FOR_A_THREAD,
      sizeOf(shape, outer.slice(0, independent)),
      room / frameBytes,
    );
    const count = Math.max(1, Math.min(mostThreads, Math.floor(useful)));
    let taskLoops = 0;
    while (
      taskLoops < independent &&
      sizeOf(shape, outer.slice(0, taskLoops)) < TASKS_FOR_A_THREAD * count
    )
      taskLoops++;
    this.arena.reserve(framesAt + count * frameBytes);
    this.extremes = Array.from({ length: count }, (_, k) =>
      this.arena.floats(framesAt + k * frameBytes, FRAME.counters / 8),
    );
    this.header = new DataView(this.arena.memory.buffer);
    const job: KernelJob = {
      kind: "kernels",
      module,
      memory: this.arena.memory,
      frame: framesAt,
      countersAt: FRAME.counters,
      loops: outer.map((slot) => ({ size: shape.sizes[slot], isAction: slot >= shape.stateCount })),
      taskLoops,
      depths: steps.slice(0, -1).map(({ depth }) => depth),
    };
    this.runner = new Runner(job);
    this.runner.control[CONTROL.nextTask] = this.runner.taskCount;
    for (let k = 1; k < count; k++)
      this.threads.push(host.startThread({ ...job, frame: framesAt + k * frameBytes }));
  }

  static async create(
    program: Program,
    time: number,
    host: Host,
    threads: number,
    watch: Watch,
  ): Promise<FactoredEngine> {
    const layout = layOut(program);
    const engine = new FactoredEngine(
      program,
      layout,
      await compileKernels(layout, program.plan.payoff),
      host,
      threads,
    );
    try {
      await engine.setTime(time, watch);
      return engine;
    } catch (thrown) {
      engine.close();
      throw thrown;
    }
  }

  get rounding(): number {
    return (this.tables.longestRows + 2 * this.layout.steps.length + 4) * Number.EPSILON;
  }

  async setTime(time: number, watch: Watch): Promise<void> {
    const { plan } = this.program;
    if (time === this.time || (!plan.timed && this.time >= 0)) return;
    await this.load(time, Number.isNaN(this.time), watch);
  }

  async reload(watch: Watch): Promise<void> {
    this.spare.splice(0, Infinity, ...this.made);
    this.choicesGiven = 0;
    await this.load(this.time, true, watch);
  }

  private async load(time: number, isWhole: boolean, watch: Watch): Promise<void> {
    const { plan } = this.program;
    this.time = time;
    this.stops = stopsOf(this.space, time);
    await watched(this.tables.fill(time, isWhole), "Filling tables", watch);
    if (this.tables.hasStrayRows || !plan.payoff.sound || plan.payoff.allowed !== undefined)
      this.audit();
  }

  /** Throws the fault of the first state that has one. */
  private audit(): void {
    const { program, space } = this;
    const [zeros, verdicts] = this.vectors(2)!;
    this.sweep("audit", zeros, verdicts);
    for (const state of this.stops.states) verdicts[state] = 0;
    const faulty = verdicts.findIndex((verdict) => verdict !== 0);
    this.release([zeros, verdicts]);
    if (faulty < 0) return;
    const x = program.point(this.time);
    const dynamics = new Dynamics(space);
    space.assign(x, faulty);
    forEachDecision(program, x, () => {
      dynamics.check(x);
      if (program.definition.objective) meanReward(program, x, program.definition.objective.reward);
    });
    throw new Error("The kernels found a fault that the equations do not have.");
  }

  vectors(count: number): Float64Array[] | undefined {
    const { arena, spare, size } = this;
    if (!arena.fits(8 * size * (count - spare.length))) return undefined;
    const fresh = (): Float64Array =>
      this.made[this.made.push(arena.floats(arena.reserve(8 * size), size)) - 1];
    return Array.from({ length: count }, () => spare.pop()?.fill(0) ?? fresh());
  }

  release(vectors: Float64Array[]): void {
    this.spare.push(...vectors);
  }

  choices(): Choices {
    return (this.policies[this.choicesGiven++] ??= this.arena.words(
      this.arena.reserve(4 * this.size),
      this.size,
    ));
  }

  private announce(values: Float64Array, out: Float64Array, choices?: Choices, tie = 0): void {
    const { header } = this;
    header.setUint32(HEADER.values, values.byteOffset, true);
    header.setUint32(HEADER.out, out.byteOffset, true);
    header.setUint32(HEADER.choices, choices?.byteOffset ?? 0, true);
    header.setFloat64(HEADER.discount, this.discount, true);
    header.setFloat64(HEADER.tie, tie, true);
  }

  private sweep(
    mode: Mode,
    values: Float64Array,
    out: Float64Array,
    choices?: Choices,
    tie?: number,
  ): void {
    const { control, taskCount } = this.runner;
    this.announce(values, out, choices, tie);
    Atomics.store(control, CONTROL.mode, MODES.indexOf(mode));
    Atomics.store(control, CONTROL.tasksDone, 0);
    Atomics.add(control, CONTROL.sweep, 1);
    Atomics.store(control, CONTROL.nextTask, 0);
    Atomics.notify(control, CONTROL.sweep);
    this.runner.work();
    for (let done; (done = Atomics.load(control, CONTROL.tasksDone)) < taskCount;) {
      Atomics.wait(control, CONTROL.tasksDone, done);
    }
  }

  best(values: Float64Array, out: Float64Array, choices?: Choices, tie?: number): Change {
    const { extremes } = this;
    for (const own of extremes) own.fill(-Infinity);
    this.sweep(choices ? "choose" : "best", values, out, choices, tie);
    applyStops(this.stops, out, choices);
    // The kernels know nothing of stops, so what they measured there does not count.
    if (this.stops.states.length > 0) return changeOf(values, out);
    const largest = (k: number): number =>
      Math.max(...extremes.flatMap((own) => [own[2 * k], own[2 * k + 1]]));
    return { low: -largest(0), high: largest(1), least: -largest(2), most: largest(3) };
  }

  follow(choices: Choices, values: Float64Array, out: Float64Array): void {
    out.fill(0);
    this.sweep("follow", values, out, choices);
  }

  push(choices: Choices, mass: Float64Array, out: Float64Array): void {
    const { framesAt, frameBytes } = this.layout;
    this.arena.floats(framesAt, frameBytes / 8).fill(0);
    this.announce(out.fill(0), mass, choices);
    this.runner.push();
  }

  codesOf(choices: Choices): Codes {
    return choices;
  }

  choicesOf(codes: Codes, choices: Choices): void {
    choices.set(codes);
  }

  restricted(policy: Choices, rewards: Float64Array, stops: Stops): Backup {
    const { size, discount, rounding } = this;
    const lent = new Set<Float64Array>();
    return {
      size,
      discount,
      stops,
      rounding,
      sweepCost: this.sweepCost * this.followShare,
      followShare: 1,
      isChain: true,
      vectors: (count) => this.vectors(count)?.map((vector) => (lent.add(vector), vector)),
      release: (vectors) => this.release(vectors.filter((vector) => lent.delete(vector))),
      close: () => this.release([...lent]),
      choices: () => policy,
      follow: (choices, values, out) => this.follow(choices, values, out),
      best: (values, out) => {
        this.follow(policy, values, out);
        for (let state = 0; state < size; state++) out[state] += rewards[state];
        applyStops(stops, out);
        return changeOf(values, out);
      },
    };
  }

  close(): void {
    for (const thread of this.threads.splice(0)) thread.stop();
  }
}
