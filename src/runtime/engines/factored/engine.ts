import { roughCount } from "../../../base/diagnostics/wording.js";
import type { Host } from "../../context/host.js";
import { type ProgressMonitor, monitored } from "../../context/progress.js";
import { CHANNEL } from "../../mdp/definition.js";
import { MOST_DECISIONS } from "../../mdp/decisions.js";
import { StateSpace } from "../../mdp/state-space.js";
import { refuseTimelessLoop } from "../loops.js";
import { codeOf, decisionIn } from "../../../base/values/decision-code.js";
import type {
  Backup,
  Choices,
  Codes,
  Engine,
  Objective,
  PolicyChain,
  Relaxation,
  Stops,
  TabularPolicy,
  Variant,
} from "../backup.js";
import type { Change } from "../change.js";
import { refuse } from "../../mdp/too-large.js";
import { stopsOf } from "../stops.js";
import { Arena, arenaLimit } from "./arena.js";
import { audit, loopWithout, mayHaveFault } from "./audit.js";
import { FactoredBackup } from "./backup.js";
import { FactoredChain } from "./chain.js";
import { Renumbering } from "./joint-actions.js";
import { compileKernels } from "./kernels.js";
import { type Layout, layOut } from "./layout.js";
import { type Part, passOver, sweepOver } from "./passes.js";
import { sizeOf } from "./steps.js";
import { Sweeper } from "./sweeper.js";
import { Tables } from "./tables.js";
import { workOf } from "./work.js";

function productShareOf({ blocks }: Layout): number {
  let [sweep, product] = [0, 0];
  for (const { shape, edges, outer, payoff } of blocks) {
    const work = workOf(
      shape,
      edges.map(({ steps }) => steps),
      outer,
      payoff,
    );
    sweep += work.sweep;
    product += work.product;
  }
  return Math.min(1, product / sweep);
}

/** Sums out the next state one factor at a time, in generated WebAssembly on several threads. */
export class FactoredEngine implements Engine {
  readonly kind = "factored";
  readonly size: number;
  readonly discount: number;
  readonly sweepCost: number;
  readonly productShare: number;
  readonly sweeper: Sweeper;
  /** Present where choices are not codes. */
  readonly renumbering?: Renumbering;
  /** The parts of one step, and of one pass. */
  readonly sweep: Part[];
  pass: Part[] = [];
  /** By block, the discount of a duration that is the same throughout, which its rows do not hold. */
  constantDiscounts: number[] = [];
  stops: Stops = { states: new Int32Array(0), values: new Float64Array(0) };
  time = NaN;
  private backup!: FactoredBackup;
  private readonly arena: Arena;
  private readonly tables: Tables;
  private readonly made: Float64Array[] = [];
  private spare: Float64Array[] = [];
  private readonly policies: Choices[] = [];
  private choicesGiven = 0;
  /** The most probability that a row lacks under `states where`. The bounds count it as rounding. */
  private lacking = 0;
  /** The arrays of the present chain, each made when it is first needed. */
  private readonly ofChain: {
    first?: Choices;
    branch?: Choices;
    vector?: Float64Array;
    residual?: Choices;
  } = {};

  private constructor(
    public space: StateSpace,
    layout: Layout,
    module: WebAssembly.Module,
    host: Host,
    threads: number,
    discount: number,
  ) {
    const { plan } = space.program;
    this.size = space.size;
    this.discount = plan.semiMarkov ? 1 : discount;
    this.sweep = sweepOver(space);
    this.renumbering = plan.joint && new Renumbering(space);
    this.sweepCost = plan.sweepCost;
    this.productShare = productShareOf(layout);
    this.arena = new Arena(arenaLimit(host));
    this.tables = new Tables(space.program, layout, this.arena, discount);
    this.sweeper = new Sweeper(space, layout, this.arena, module, host, threads);
  }

  /** `listed` may number the states in any order. */
  static async create(
    listed: StateSpace,
    time: number,
    host: Host,
    threads: number,
    monitor: ProgressMonitor,
    discount = listed.program.discount,
  ): Promise<FactoredEngine> {
    const space = listed.reordered(listed.program.plan.stateOrder);
    const layout = layOut(space.program);
    if (layout.blocks.some(({ shape }) => sizeOf(shape, shape.actions) > MOST_DECISIONS))
      refuse(
        space.program,
        `the factored engine tries at most ${roughCount(MOST_DECISIONS)} decisions`,
      );
    const module = await compileKernels(layout);
    const engine = new FactoredEngine(space, layout, module, host, threads, discount);
    try {
      await engine.setTime(time, monitor);
      return engine;
    } catch (thrown) {
      engine.close();
      throw thrown;
    }
  }

  get isSemiMarkov(): boolean {
    const { plan, definition } = this.space.program;
    return this.pass.length > 1 || plan.semiMarkov || definition.objective?.per !== undefined;
  }

  get rowsUnder(): Backup["rowsUnder"] {
    return this.backup.rowsUnder;
  }

  get rounding(): number {
    return this.tables.rounding + this.lacking;
  }

  async setTime(time: number, monitor: ProgressMonitor): Promise<void> {
    const { plan } = this.space.program;
    if (time === this.time || (!plan.timed && this.time >= 0)) return;
    await this.load(time, Number.isNaN(this.time), monitor);
  }

  async reload(monitor: ProgressMonitor, program = this.space.program): Promise<void> {
    this.space = new StateSpace(program, this.space.numbering);
    this.tables.program = program;
    this.spare = [...this.made];
    this.choicesGiven = 0;
    await this.load(this.time, true, monitor);
  }

  private async load(time: number, isWhole: boolean, monitor: ProgressMonitor): Promise<void> {
    const { space, tables } = this;
    const { instant, blocks } = space.program.plan;
    this.time = time;
    this.stops = stopsOf(space, time);
    await monitored(tables.fill(time, isWhole), "Filling tables", monitor);
    this.sweeper.allowListing(tables.longestListed);
    this.constantDiscounts = blocks.map((_, block) => tables.constantDiscount(block));
    this.pass = passOver(space);
    this.backup = new FactoredBackup(this, {
      weights: [1],
      stops: this.stops,
      discount: this.discount,
    });
    this.lacking = audit(this, time, mayHaveFault(space.program, tables, isWhole));
    for (const channel of instant ? [CHANNEL.duration, CHANNEL.divisor] : [])
      if (typeof blocks[0].payoff.channels[channel] === "number")
        refuseTimelessLoop(space, channel, await loopWithout(this, channel, monitor));
  }

  vectors(count: number): Float64Array[] | undefined {
    const { arena, spare, size } = this;
    if (!arena.fits(8 * size * (count - spare.length))) return undefined;
    const fresh = (): Float64Array =>
      this.made[this.made.push(arena.floats(arena.reserve(8 * size), size)) - 1];
    return Array.from({ length: count }, () => spare.pop()?.fill(0) ?? fresh());
  }

  release(vectors: Float64Array[]): void {
    const { made, spare } = this;
    spare.push(...vectors.filter((vector) => made.includes(vector) && !spare.includes(vector)));
  }

  private newChoices(): Choices {
    return this.arena.words(this.arena.reserve(4 * this.size), this.size);
  }

  choices(): Choices {
    return (this.policies[this.choicesGiven++] ??= this.newChoices());
  }

  get branchChoices(): Choices {
    return (this.ofChain.branch ??= this.newChoices());
  }

  /** Room for one number of single precision in each state, if there is any. */
  get residual(): ArrayBufferView | undefined {
    if (this.arena.fits(4 * this.size)) this.ofChain.residual ??= this.newChoices();
    return this.ofChain.residual;
  }

  get scratch(): Float64Array {
    return (this.ofChain.vector ??= this.arena.floats(
      this.arena.reserve(8 * this.size),
      this.size,
    ));
  }

  async scoped<Result>(work: () => Promise<Result>): Promise<Result> {
    const [spare, made, given] = [[...this.spare], this.made.length, this.choicesGiven];
    try {
      return await work();
    } finally {
      this.spare = [...spare, ...this.made.slice(made)];
      this.choicesGiven = given;
    }
  }

  bellman(values: Float64Array, out: Float64Array, choices?: Choices, tie?: number): Change {
    return this.backup.bellman(values, out, choices, tie);
  }

  applyPolicy(choices: Choices, values: Float64Array, out: Float64Array): void {
    this.backup.applyPolicy(choices, values, out);
  }

  correcting(choices: Choices, vectors: Float64Array[], change: Change): Relaxation | undefined {
    return this.backup.correcting(choices, vectors, change);
  }

  varied(variant: Variant): Backup {
    return this.backup.varied(variant);
  }

  charged(ratios: Float64Array, length: number): Promise<Backup> {
    return this.backup.charged(ratios, length);
  }

  under(choices: Choices): Backup {
    return this.backup.under(choices);
  }

  isSurelyUnichain(): boolean {
    return this.backup.isSurelyUnichain();
  }

  lateState(choices: Choices): number {
    return this.backup.lateState(choices);
  }

  weighted(objective: Objective): Backup {
    return new FactoredBackup(this, objective);
  }

  chain(policy: TabularPolicy): PolicyChain {
    return new FactoredChain(this, policy, (this.ofChain.first ??= this.newChoices()));
  }

  codesOf(choices: Choices): Codes {
    return this.renumbering?.codesOf(choices) ?? choices;
  }

  decisionsOf(choices: Choices): Codes {
    return this.codesOf(choices).map((code) => codeOf(decisionIn(code)));
  }

  close(): void {
    this.sweeper.close();
  }
}
