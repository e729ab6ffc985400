// Runs the kernels for one part at a time, on vectors over all the states of the model.
import type { Host } from "../../context/host.js";
import type { Block } from "../../mdp/definition.js";
import type { StateSpace } from "../../mdp/state-space.js";
import type { Choices } from "../backup.js";
import { type Change, changeOf } from "../change.js";
import { refuseSize } from "../../mdp/too-large.js";
import type { Arena } from "./arena.js";
import { compileKernels } from "./kernels.js";
import { aligned, type BlockLayout, ENTRY_BYTES, FRAME, HEADER, type Layout } from "./layout.js";
import { Mask } from "./masks.js";
import type { Part } from "./passes.js";
import {
  type BlockLoops,
  CONTROL_BYTES,
  type KernelJob,
  type Mode,
  Runner,
  type SingleMode,
} from "./runner.js";
import { independentLoops, sizeOf } from "./steps.js";
import { policyStepOf } from "./work.js";

/** Below this many multiply-adds a sweep, a thread costs more than it saves. */
const COST_FOR_A_THREAD = 1e6;
const TASKS_FOR_A_THREAD = 12;

export interface Sweep {
  /** The vector that an edge into a part reads. */
  sourceOf(part: Part): Float64Array;
  out: Float64Array;
  /** What the change is measured from. */
  before: Float64Array;
  choices?: Choices;
  /** By channel; 0 where there is none. */
  weights: number[];
  /** Whether the divisor is charged for at the ratios last given. */
  isCharged?: boolean;
  discount: number;
  tie: number;
}

/** Threads can share a push by the loops around every edge's first step, unless that is done state by state. */
function pushLoopsOf({ shape, outer, edges }: BlockLayout, cost: number): number {
  const loops = Math.min(
    ...edges.map(({ steps }) => (policyStepOf(shape, steps, outer) > 0 ? steps[0].depth : 0)),
  );
  return cost / sizeOf(shape, outer.slice(0, loops)) >= COST_FOR_A_THREAD ? loops : 0;
}

/** The threads share the tasks of one phase of a clock, so its loop does not count. */
function loopsOf(layout: BlockLayout, { clock, cost }: Block, threads: number): BlockLoops {
  const { shape, outer, edges } = layout;
  const independent = independentLoops(shape, outer);
  const first = Number(clock !== undefined);
  let taskLoops = first;
  while (
    taskLoops < independent &&
    sizeOf(shape, outer.slice(first, taskLoops)) < TASKS_FOR_A_THREAD * threads
  )
    taskLoops++;
  return {
    loops: outer.map((slot) => ({ size: shape.sizes[slot], isAction: slot >= shape.stateCount })),
    taskLoops,
    depths: edges.flatMap(({ steps }) => steps.slice(0, -1).map(({ depth }) => depth)),
    underPolicy: edges.flatMap(({ steps }) =>
      steps.slice(0, -1).map((_, k) => k < policyStepOf(shape, steps, outer)),
    ),
    isFirst: edges.flatMap(({ steps }) => steps.slice(0, -1).map((_, k) => k === 0)),
    pushLoops: pushLoopsOf(layout, cost),
  };
}

export class Sweeper {
  /** By block. */
  readonly masks: (Mask | undefined)[];
  private readonly runner: Runner;
  /** Few models need these kernels, so they are made when they are first asked for. */
  private charged?: { runner: Runner; ratios: Float64Array[] };
  private readonly header: DataView;
  private readonly threads: { stop(): void }[] = [];
  /** What each thread has measured of a sweep. */
  private readonly extremes: Float64Array[];
  /** The bytes in which each thread can list a row. */
  private listingRoom = 0;

  constructor(
    private readonly space: StateSpace,
    private readonly layout: Layout,
    private readonly arena: Arena,
    module: WebAssembly.Module,
    private readonly host: Host,
    mostThreads: number,
  ) {
    const { blocks, framesAt, frameBytes } = layout;
    const useful = blocks.map(({ shape, outer }) =>
      Math.min(
        space.program.plan.blocks[shape.block].cost / COST_FOR_A_THREAD,
        sizeOf(shape, outer.slice(0, independentLoops(shape, outer))),
      ),
    );
    const room = (arena.limit - framesAt - 28 * space.size) / 2 / frameBytes;
    const count = Math.max(1, Math.floor(Math.min(mostThreads, Math.max(...useful), room)));
    arena.reserve(framesAt + count * frameBytes);
    this.masks = blocks.map((_, block) => Mask.of(space, block, arena));
    this.extremes = Array.from({ length: count }, (_, k) =>
      arena.floats(framesAt + k * frameBytes, FRAME.listed / 8),
    );
    this.header = new DataView(arena.memory.buffer);
    this.runner = this.started(module, 0);
  }

  /** Starts threads on a module. All modules use the same frames. */
  private started(module: WebAssembly.Module, controlAt: number): Runner {
    const { blocks, framesAt, frameBytes } = this.layout;
    const count = this.extremes.length;
    const job: KernelJob = {
      kind: "kernels",
      module,
      memory: this.arena.memory,
      frame: framesAt,
      frameBytes,
      controlAt,
      zeroedAt: FRAME.zeroed,
      countersAt: FRAME.counters,
      blocks: blocks.map((block, k) => loopsOf(block, this.space.program.plan.blocks[k], count)),
    };
    for (let k = 1; k < count; k++)
      this.threads.push(this.host.startThread({ ...job, frame: framesAt + k * frameBytes }));
    return new Runner(job);
  }

  /** Gives the kernels a ratio for each state. `parts` are the whole blocks. */
  async charge(ratios: Float64Array, parts: Part[]): Promise<void> {
    const { arena, space, layout } = this;
    if (!this.charged) {
      const bytes = 8 * space.places;
      if (!arena.fits(bytes)) refuseSize(space.program, arena.used + bytes, arena.limit);
      this.charged = {
        runner: this.started(await compileKernels(layout, true), arena.reserve(CONTROL_BYTES)),
        ratios: space.blocks.map(({ size }) => arena.floats(arena.reserve(8 * size), size)),
      };
    }
    for (const part of parts) {
      const [mask, dense] = [this.masks[part.block], this.charged.ratios[part.block]];
      if (mask) mask.spread(ratios, dense, part);
      else dense.set(this.inBlock(ratios, part));
    }
  }

  /** Gives each thread room to list a row of this many entries. */
  allowListing(entries: number): void {
    const { arena, header, layout, extremes } = this;
    const bytes = aligned(ENTRY_BYTES * entries);
    if (bytes <= this.listingRoom) return;
    const all = bytes * extremes.length;
    if (!arena.fits(all)) refuseSize(this.space.program, arena.used + all, arena.limit);
    this.listingRoom = bytes;
    extremes.forEach((_, k) => {
      const frame = layout.framesAt + k * layout.frameBytes;
      header.setUint32(frame + FRAME.listed, arena.reserve(bytes), true);
    });
  }

  /** Kernels are given the address of a whole block, whichever part of it they work on. */
  private inBlock<Vector extends Float64Array | Choices>(vector: Vector, { block }: Part): Vector {
    return vector.subarray(...this.space.blocks[block].states) as Vector;
  }

  private dense(vector: Float64Array, part: Part): Float64Array {
    const mask = this.masks[part.block];
    return mask ? mask.show(vector, part) : this.inBlock(vector, part);
  }

  private announce(
    { next }: Part,
    sourceOf: (to: Part) => Float64Array,
    vectors: { out: Float64Array; before?: Float64Array; choices?: Choices },
  ): void {
    const { header, layout } = this;
    next.forEach((to, edge) =>
      header.setUint32(layout.sourcesAt + 4 * edge, sourceOf(to).byteOffset, true),
    );
    for (const field of ["out", "before", "choices"] as const)
      header.setUint32(HEADER[field], vectors[field]?.byteOffset ?? 0, true);
  }

  sweep(mode: Mode, part: Part, sweep: Sweep): void {
    const { header } = this;
    const { out, before, choices } = sweep;
    const mask = this.masks[part.block];
    const vectors = mask
      ? { out: mask.out, before: mask.out, choices: mask.choices }
      : {
          out: this.inBlock(out, part),
          before: this.inBlock(before, part),
          choices: choices && this.inBlock(choices, part),
        };
    if (mode === "follow" || mode === "collect") mask?.spreadPolicy(choices!, part);
    this.announce(part, (to) => this.dense(sweep.sourceOf(to), to), vectors);
    header.setFloat64(HEADER.discount, sweep.discount, true);
    header.setFloat64(HEADER.tie, sweep.tie, true);
    this.layout.blocks[part.block].payoff.channels.forEach((_, channel) =>
      header.setFloat64(HEADER.weights + 8 * channel, sweep.weights[channel] ?? 0, true),
    );
    for (const own of this.extremes) own.fill(-Infinity);
    const charged = sweep.isCharged ? this.charged : undefined;
    header.setUint32(HEADER.ratios, charged?.ratios[part.block].byteOffset ?? 0, true);
    (charged?.runner ?? this.runner).sweep(mode, part.block, part.phase);
    mask?.gather(mask.out, out, part);
    if (mode === "choose" || mode === "improve") mask?.gatherPolicy(choices!, part);
  }

  /** Whether `inSingle` can be used. Its kernels double the addresses. */
  get relaxes(): boolean {
    return this.layout.relaxes && !this.masks[0] && this.arena.used + 4 * this.space.size < 2 ** 31;
  }

  inSingle(
    mode: SingleMode,
    vectors: Partial<Record<"before" | "out" | "residual" | "choices", ArrayBufferView>>,
    numbers: number[],
    discount = NaN,
  ): Change {
    const { header } = this;
    header.setUint32(this.layout.sourcesAt, vectors.before!.byteOffset, true);
    for (const [field, vector] of Object.entries(vectors))
      header.setUint32(HEADER[field as keyof typeof vectors], vector.byteOffset, true);
    numbers.forEach((number, k) => header.setFloat64(HEADER.numbers + 8 * k, number, true));
    header.setFloat64(HEADER.discount, discount, true);
    for (const own of this.extremes) own.fill(-Infinity);
    this.runner.sweep(mode, 0);
    return this.measured;
  }

  /** The change in the part that was last swept. The kernels' own measure holds only if `isUntouched`. */
  changeIn({ block, states }: Part, { before, out }: Sweep, isUntouched: boolean): Change {
    if (!isUntouched || this.masks[block])
      return changeOf(before.subarray(...states), out.subarray(...states));
    return this.measured;
  }

  private get measured(): Change {
    const largest = (k: number): number =>
      Math.max(...this.extremes.flatMap((own) => [own[2 * k], own[2 * k + 1]]));
    return { low: -largest(0), high: largest(1), least: -largest(2), most: largest(3) };
  }

  /** Adds to `out` where a whole block's mass is one step later, but for the block's own discount. */
  push(part: Part, choices: Choices, mass: Float64Array, out: Float64Array): void {
    const { masks } = this;
    const mask = masks[part.block];
    const targetOf = (to: Part): Float64Array =>
      masks[to.block]?.source.fill(0) ?? this.inBlock(out, to);
    this.announce(part, targetOf, {
      out: mask ? mask.spread(mass, mask.out, part) : this.inBlock(mass, part),
      choices: mask ? mask.spreadPolicy(choices, part) : this.inBlock(choices, part),
    });
    this.runner.sweep("push", part.block);
    for (const to of part.next) masks[to.block]?.collect(out, to);
  }

  close(): void {
    for (const thread of this.threads.splice(0)) thread.stop();
  }
}
