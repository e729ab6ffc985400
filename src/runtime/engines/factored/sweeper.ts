// Runs one block's kernels at a time, on vectors over all the states of the model.
import type { Host } from "../../context/host.js";
import type { StateSpace } from "../../mdp/state-space.js";
import type { Choices } from "../backup.js";
import { type Change, changeOf } from "../change.js";
import type { Arena } from "./arena.js";
import { type BlockLayout, FRAME, HEADER, type Layout } from "./layout.js";
import { Mask } from "./masks.js";
import { type BlockLoops, type KernelJob, type Mode, Runner } from "./runner.js";
import { independentLoops, sizeOf } from "./steps.js";

/** Below this many multiply-adds a sweep, a thread costs more than it saves. */
const COST_FOR_A_THREAD = 1e6;
const TASKS_FOR_A_THREAD = 12;

export interface Sweep {
  /** The vector that an edge into a block reads. */
  sourceOf(block: number): Float64Array;
  out: Float64Array;
  /** What the change is measured from. */
  before: Float64Array;
  choices?: Choices;
  /** By channel; 0 where there is none. */
  weights: number[];
  discount: number;
  tie: number;
}

function loopsOf({ shape, outer, edges }: BlockLayout, threads: number): BlockLoops {
  const independent = independentLoops(shape, outer);
  let taskLoops = 0;
  while (
    taskLoops < independent &&
    sizeOf(shape, outer.slice(0, taskLoops)) < TASKS_FOR_A_THREAD * threads
  )
    taskLoops++;
  return {
    loops: outer.map((slot) => ({ size: shape.sizes[slot], isAction: slot >= shape.stateCount })),
    taskLoops,
    depths: edges.flatMap(({ steps }) => steps.slice(0, -1).map(({ depth }) => depth)),
  };
}

export class Sweeper {
  /** By block. */
  readonly masks: (Mask | undefined)[];
  private readonly runner: Runner;
  private readonly header: DataView;
  private readonly threads: { stop(): void }[] = [];
  /** What each thread has measured of a sweep. */
  private readonly extremes: Float64Array[];

  constructor(
    private readonly space: StateSpace,
    private readonly layout: Layout,
    private readonly arena: Arena,
    module: WebAssembly.Module,
    host: Host,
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
      arena.floats(framesAt + k * frameBytes, FRAME.counters / 8),
    );
    this.header = new DataView(arena.memory.buffer);
    const job: KernelJob = {
      kind: "kernels",
      module,
      memory: arena.memory,
      frame: framesAt,
      countersAt: FRAME.counters,
      blocks: blocks.map((block) => loopsOf(block, count)),
    };
    this.runner = new Runner(job);
    for (let k = 1; k < count; k++)
      this.threads.push(host.startThread({ ...job, frame: framesAt + k * frameBytes }));
  }

  /** A block's part of a vector. */
  within<Vector extends Float64Array | Choices>(vector: Vector, block: number): Vector {
    return vector.subarray(...this.space.blocks[block].states) as Vector;
  }

  private dense(vector: Float64Array, block: number): Float64Array {
    const [mask, own] = [this.masks[block], this.within(vector, block)];
    return mask ? mask.spread(own, mask.source) : own;
  }

  private announce(
    block: number,
    sourceOf: (to: number) => Float64Array,
    vectors: { out: Float64Array; before?: Float64Array; choices?: Choices },
  ): void {
    const { header, layout } = this;
    layout.blocks[block].edges.forEach(({ to }, edge) =>
      header.setUint32(layout.sourcesAt + 4 * edge, sourceOf(to).byteOffset, true),
    );
    for (const field of ["out", "before", "choices"] as const)
      header.setUint32(HEADER[field], vectors[field]?.byteOffset ?? 0, true);
  }

  sweep(mode: Mode, block: number, sweep: Sweep): void {
    const { header } = this;
    const mask = this.masks[block];
    const out = this.within(sweep.out, block);
    const choices = sweep.choices && this.within(sweep.choices, block);
    const vectors = mask
      ? { out: mask.out, before: mask.out, choices: mask.choices }
      : { out, before: this.within(sweep.before, block), choices };
    if (mode === "follow") {
      vectors.out.fill(0);
      mask?.spreadPolicy(choices!);
    }
    this.announce(block, (to) => this.dense(sweep.sourceOf(to), to), vectors);
    header.setFloat64(HEADER.discount, sweep.discount, true);
    header.setFloat64(HEADER.tie, sweep.tie, true);
    this.layout.blocks[block].payoff.channels.forEach((_, channel) =>
      header.setFloat64(HEADER.weights + 8 * channel, sweep.weights[channel] ?? 0, true),
    );
    for (const own of this.extremes) own.fill(-Infinity);
    this.runner.sweep(mode, block);
    mask?.gather(mask.out, out);
    if (mode === "choose") mask?.gather(mask.choices, choices!);
  }

  /** The change in the block that was last swept. The kernels' own measure holds only if `isUntouched`. */
  changeIn(block: number, { before, out }: Sweep, isUntouched: boolean): Change {
    if (!isUntouched || this.masks[block])
      return changeOf(this.within(before, block), this.within(out, block));
    const largest = (k: number): number =>
      Math.max(...this.extremes.flatMap((own) => [own[2 * k], own[2 * k + 1]]));
    return { low: -largest(0), high: largest(1), least: -largest(2), most: largest(3) };
  }

  /** Adds to `out` where a block's mass is one step later, but for the block's own discount. */
  push(block: number, choices: Choices, mass: Float64Array, out: Float64Array): void {
    const { masks, layout } = this;
    const mask = masks[block];
    const [own, chosen] = [this.within(mass, block), this.within(choices, block)];
    this.arena.floats(layout.framesAt, layout.frameBytes / 8).fill(0);
    this.announce(block, (to) => this.dense(out, to), {
      out: mask ? mask.spread(own, mask.out) : own,
      choices: mask ? mask.spreadPolicy(chosen) : chosen,
    });
    this.runner.blocks[block].push();
    for (const { to } of layout.blocks[block].edges)
      masks[to]?.gather(masks[to].source, this.within(out, to));
  }

  close(): void {
    for (const thread of this.threads.splice(0)) thread.stop();
  }
}
