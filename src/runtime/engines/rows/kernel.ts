// Generated WebAssembly that works out rows, for models whose steps have few outcomes.
import { assemble, requireWasmRoom } from "../../context/wasm.js";
import type { Program } from "../../mdp/program.js";
import type { StateSpace } from "../../mdp/state-space.js";
import { Batch, channelsOf, statesInBatch } from "./batch.js";
import { type KernelArrays, KernelWriter } from "./kernel-text.js";
import { mayHaveKernel, MOST_ENTRIES } from "./limits.js";
import type { TermWriter } from "./term-text.js";
import { Unsupported } from "./terms.js";
import { unrolled, type UnrolledStage } from "./unrolled.js";

const PAGE = 65536;

type Expand = (count: number, serial: number, time: number) => number;

export class RowKernel {
  readonly arrays: KernelArrays;
  /** Whether its rows have keys, or it loops over so many decisions that they tend to share rows. */
  readonly sharesRows: boolean;
  /** What other threads need, to make the same kernel without assembling it. */
  module?: WebAssembly.Module;
  private readonly text: string;
  private readonly terms: TermWriter;
  private readonly memory: WebAssembly.Memory;
  private expand?: Expand;

  private constructor({ program, blocks }: StateSpace, stages: UnrolledStage[]) {
    const most = (count: (stage: UnrolledStage) => number): number =>
      Math.max(1, ...stages.map((stage) => count(stage) * (stage.loop ?? 1)));
    const pairs = most((stage) => stage.pairs.length);
    const entries = most((stage) => stage.pairs.reduce((sum, own) => sum + own.entries.length, 0));
    if (entries > MOST_ENTRIES) throw new Unsupported();
    const states = statesInBatch(entries);
    const channels = channelsOf(program).length;
    const capacity = { states, pairs: states * pairs, entries: states * entries, channels };
    const isKeyed = stages.some((stage) => stage.pairs.some(({ rowKey }) => rowKey));
    this.sharesRows = isKeyed || stages.some(({ loop }) => loop);
    const keys = isKeyed ? program.plan.rowKeys : 0;
    const placesAt = Batch.bytesFor(capacity);
    const keysAt = placesAt + 8 * states;
    const tablesAt = keysAt + 8 * Math.ceil(keys / 2);
    const arraysIn = (buffer: ArrayBuffer): KernelArrays => ({
      batch: new Batch(capacity, buffer),
      places: new Float64Array(buffer, placesAt, states),
      firstSeen: new Int32Array(buffer, keysAt, keys),
    });
    // The text needs only the addresses, and says how much memory the tables need.
    const writer = new KernelWriter(stages, arraysIn(new ArrayBuffer(tablesAt)), tablesAt);
    this.text = writer.module(blocks);
    this.terms = writer.terms;
    this.memory = new WebAssembly.Memory({ initial: Math.ceil(writer.terms.end / PAGE) });
    this.arrays = arraysIn(this.memory.buffer);
    for (const [table, address] of writer.terms.tables)
      new Float64Array(this.memory.buffer, address).set(table);
  }

  /** Undefined if no kernel suits the model. One that is made must be linked before it runs. */
  static written(space: StateSpace, discount: number): RowKernel | undefined {
    requireWasmRoom();
    try {
      return new RowKernel(space, unrolled(space, space.program.equations.circuit!(), discount));
    } catch (thrown) {
      if (thrown instanceof Unsupported) return undefined;
      throw thrown;
    }
  }

  link(module: WebAssembly.Module): this {
    const callees = Object.fromEntries(this.terms.callees.entries());
    const imports = { engine: { memory: this.memory }, callees };
    this.expand = new WebAssembly.Instance(module, imports).exports.expand as Expand;
    this.module = module;
    return this;
  }

  async assembled(): Promise<this> {
    return this.link(await assemble(this.text));
  }

  /** Fills the batch for the first `count` of its places. False if one of them may have a fault. */
  run(count: number, serial: number, time: number): boolean {
    return this.expand!(count, serial, time) === 1;
  }
}

/** Exploring, and the rows of every time, use the same kernel. */
const kernels = new WeakMap<Program, Map<string, RowKernel | undefined>>();

export async function kernelFor(
  space: StateSpace,
  discount: number,
): Promise<RowKernel | undefined> {
  const { program, numbering } = space;
  if (!mayHaveKernel(space)) return undefined;
  if (!kernels.has(program)) kernels.set(program, new Map());
  const own = kernels.get(program)!;
  const key = `${numbering.order} ${program.plan.semiMarkov ? discount : 1}`;
  if (!own.has(key)) own.set(key, await RowKernel.written(space, discount)?.assembled());
  return own.get(key);
}
