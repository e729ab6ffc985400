// Runs the outer loops around the kernels, on one thread. Threads take slabs of states from a
// shared queue, and a state's sum is the same whoever computes it. A sweep can neither fail nor pause,
// and may last only microseconds, so it uses the pool's queue without the pool's record of each task.
import { NO_TASK, QUEUE_WORDS, TaskQueue } from "../../threads/queue.js";

const SINGLE_MODES = ["narrow", "relax", "move", "widen"] as const;
export type SingleMode = (typeof SINGLE_MODES)[number];
const MODES = [
  "best",
  "improve",
  "choose",
  "audit",
  "follow",
  "collect",
  "push",
  ...SINGLE_MODES,
] as const;
export type Mode = (typeof MODES)[number];

/** Positions of the words by which threads keep in step. */
const CONTROL = {
  mode: QUEUE_WORDS,
  block: QUEUE_WORDS + 1,
  firstTask: QUEUE_WORDS + 2,
  tasksToFinish: QUEUE_WORDS + 3,
  /** The task that may add to the distribution. */
  turn: QUEUE_WORDS + 4,
};

export const CONTROL_BYTES = 4 * (CONTROL.turn + 1);

export interface BlockLoops {
  loops: { size: number; isAction: boolean }[];
  /** A task is one combination of this many outermost loops. */
  taskLoops: number;
  /** How many loops each step before a last one stands inside. */
  depths: number[];
  /** Whether each of those is needed under a policy, whose own kernel may do it for one decision. */
  underPolicy: boolean[];
  /** Whether each of those reads the values, and so when it runs backwards writes where other threads do. */
  isFirst: boolean[];
  /** What `taskLoops` is for a push. */
  pushLoops: number;
}

export interface KernelJob {
  kind: "kernels";
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  /** The address of this thread's frame. */
  frame: number;
  frameBytes: number;
  /** The address of the words by which threads keep in step. */
  controlAt: number;
  zeroedAt: number;
  countersAt: number;
  blocks: BlockLoops[];
}

type KernelFunction = (frame: number) => void;

class BlockRunner {
  private readonly sums: KernelFunction[];
  /** Under a policy; absent where its own kernel does the step. */
  private readonly policySums: (KernelFunction | undefined)[];
  private readonly singleSums: (KernelFunction | undefined)[];
  private readonly counters: Int32Array;
  private readonly frame: number;
  /** All of the frame from its counters on. */
  private readonly room: Uint8Array;
  /** Whether the last work in the frame, of any block, was a push. */
  private readonly isZeroed: Int32Array;
  /** The sweep whose partial sums the frame holds. */
  private sweep?: number;

  constructor(
    { memory, frame, frameBytes, zeroedAt, countersAt }: KernelJob,
    private readonly control: Int32Array,
    private readonly block: BlockLoops,
    private readonly kernels: Record<string, KernelFunction>,
  ) {
    const { loops, depths, underPolicy } = block;
    this.frame = frame;
    this.sums = depths.map((_, step) => kernels[`sum${step}`]);
    this.policySums = this.sums.map((whole, step) =>
      underPolicy[step] ? (kernels[`taken${step}`] ?? whole) : undefined,
    );
    this.singleSums = depths.map(
      (_, step) => kernels[`taken${step}Single`] ?? kernels[`sum${step}Single`],
    );
    this.counters = new Int32Array(memory.buffer, frame + countersAt, loops.length);
    this.room = new Uint8Array(memory.buffer, frame + countersAt, frameBytes - countersAt);
    this.isZeroed = new Int32Array(memory.buffer, frame + zeroedAt, 1);
  }

  tasksIn(mode: Mode, phase?: number): number {
    const { loops, taskLoops, pushLoops } = this.block;
    return loops
      .slice(phase === undefined ? 0 : 1, mode === "push" ? pushLoops : taskLoops)
      .reduce((count, { size }) => count * size, 1);
  }

  /** The innermost loop from `outermost` on that has further to go; less than `outermost` if none has. */
  private nextLoop(outermost: number): number {
    let loop = this.counters.length - 1;
    while (loop >= outermost && this.counters[loop] === this.block.loops[loop].size - 1) loop--;
    return loop;
  }

  private advance(loop: number): void {
    this.counters[loop]++;
    this.counters.fill(0, loop + 1);
  }

  /** Sets the counters to a task's first slab, and gives the outermost loop that this moves. */
  private moveTo(task: number, taskLoops: number): number {
    const { counters } = this;
    const { loops } = this.block;
    let changed = loops.length;
    for (let loop = loops.length - 1; loop >= 0; loop--) {
      const counter = loop < taskLoops ? task % loops[loop].size : 0;
      if (loop < taskLoops) task = (task - counter) / loops[loop].size;
      if (counters[loop] !== counter) changed = loop;
      counters[loop] = counter;
    }
    return changed;
  }

  runTask(task: number, sweep: number, mode: Mode): void {
    if (mode === "push") return this.push(task);
    this.isZeroed[0] = 0;
    const { counters, kernels, frame } = this;
    const { loops, taskLoops, depths } = this.block;
    const isSingle = SINGLE_MODES.some((own) => own === mode);
    const hasPolicy = isSingle || mode === "follow" || mode === "collect";
    const sums =
      mode === "relax" ? this.singleSums : isSingle ? [] : hasPolicy ? this.policySums : this.sums;
    const last = kernels[isSingle ? `${mode}Single` : mode];
    const measure = isSingle ? kernels.measureSingle : kernels.measure;
    let changed = this.moveTo(task, taskLoops);
    if (sweep !== this.sweep) [changed, this.sweep] = [-1, sweep];
    for (;;) {
      for (let step = 0; step < sums.length; step++)
        if (depths[step] > changed) sums[step]?.(frame);
      let isFirst = !hasPolicy;
      let isLast = isSingle ? mode === "relax" : mode !== "audit" && mode !== "follow";
      for (let loop = taskLoops; loop < loops.length; loop++) {
        if (!loops[loop].isAction) continue;
        isFirst &&= counters[loop] === 0;
        isLast &&= counters[loop] === loops[loop].size - 1;
      }
      if (isFirst) kernels.clear(frame);
      last(frame);
      if (isLast) measure(frame);
      changed = this.nextLoop(taskLoops);
      if (changed < taskLoops) return;
      this.advance(changed);
    }
  }

  private awaitTurn(task: number): void {
    for (let turn; (turn = Atomics.load(this.control, CONTROL.turn)) !== task;)
      Atomics.wait(this.control, CONTROL.turn, turn);
  }

  /** A sweep backwards, which carries a distribution forwards. Tasks add to it in order, and leave their frames zeroed. */
  private push(task: number): void {
    const { frame, control, kernels } = this;
    const { depths, underPolicy, isFirst, pushLoops } = this.block;
    if (this.isZeroed[0] === 0) this.room.fill(0);
    this.isZeroed[0] = 1;
    this.moveTo(task, pushLoops);
    for (;;) {
      kernels.push(frame);
      const changing = this.nextLoop(pushLoops);
      for (let step = depths.length - 1; step >= 0; step--) {
        if (depths[step] <= changing || !underPolicy[step]) continue;
        if (isFirst[step]) this.awaitTurn(task);
        kernels[`back${step}`](frame);
      }
      if (changing < pushLoops) break;
      this.advance(changing);
    }
    // Another block may keep a tensor where this one has its counters.
    this.counters.fill(0);
    Atomics.store(control, CONTROL.turn, task + 1);
    Atomics.notify(control, CONTROL.turn);
  }
}

export class Runner {
  private readonly control: Int32Array;
  readonly queue: TaskQueue;
  private readonly blocks: BlockRunner[];

  constructor(job: KernelJob) {
    const { module, memory, blocks } = job;
    const kernels = blocks.map((): Record<string, KernelFunction> => ({}));
    const { exports } = new WebAssembly.Instance(module, { engine: { memory } });
    for (const [exported, kernel] of Object.entries(exports)) {
      const [block, name] = exported.split(" ");
      kernels[Number(block)][name] = kernel as KernelFunction;
    }
    this.control = new Int32Array(memory.buffer, job.controlAt, CONTROL_BYTES / 4);
    this.blocks = blocks.map((block, k) => new BlockRunner(job, this.control, block, kernels[k]));
    this.queue = new TaskQueue(this.control);
  }

  runTask(task: number): void {
    const { control } = this;
    // These are read only now, since a sweep cannot end while one of its tasks is held.
    const block = this.blocks[Atomics.load(control, CONTROL.block)];
    block.runTask(
      Atomics.load(control, CONTROL.firstTask) + task,
      this.queue.round,
      MODES[Atomics.load(control, CONTROL.mode)],
    );
    if (Atomics.sub(control, CONTROL.tasksToFinish, 1) === 1)
      Atomics.notify(control, CONTROL.tasksToFinish);
  }

  /**
   * Opens a block's tasks to all threads, takes its share of them, and waits for the rest. With a
   * `phase`, it opens only those in which the outermost loop has that value.
   */
  sweep(mode: Mode, block: number, phase?: number): void {
    const { control, queue } = this;
    const taskCount = this.blocks[block].tasksIn(mode, phase);
    Atomics.store(control, CONTROL.turn, 0);
    Atomics.store(control, CONTROL.firstTask, (phase ?? 0) * taskCount);
    Atomics.store(control, CONTROL.mode, MODES.indexOf(mode));
    Atomics.store(control, CONTROL.block, block);
    Atomics.store(control, CONTROL.tasksToFinish, taskCount);
    queue.open(taskCount);
    for (let task = queue.take(); task !== NO_TASK; task = queue.take()) this.runTask(task);
    for (;;) {
      const left = Atomics.load(control, CONTROL.tasksToFinish);
      if (left === 0) return;
      Atomics.wait(control, CONTROL.tasksToFinish, left);
    }
  }
}

/** A worker thread's whole life. */
export function serveKernels(job: KernelJob): never {
  const runner = new Runner(job);
  for (;;) runner.runTask(runner.queue.next());
}
