// Runs the outer loops around the kernels, on one thread. Threads take blocks of states from a
// shared counter; a state's sum is the same whoever computes it.

export const MODES = ["best", "choose", "audit", "follow"] as const;
export type Mode = (typeof MODES)[number];

/** Positions of the words at the start of the memory by which threads keep in step. */
export const CONTROL = { sweep: 0, mode: 1, nextTask: 2, tasksDone: 3 };

export interface KernelJob {
  kind: "kernels";
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  /** The address of this thread's frame. */
  frame: number;
  countersAt: number;
  loops: { size: number; isAction: boolean }[];
  /** A task is one combination of this many outermost loops. */
  taskLoops: number;
  /** How many loops each step before the last stands inside. */
  depths: number[];
}

type KernelFunction = (frame: number) => void;

export class Runner {
  readonly control: Int32Array;
  readonly taskCount: number;
  private readonly kernels: Record<string, KernelFunction>;
  private readonly sums: KernelFunction[];
  private readonly counters: Int32Array;
  /** The sweep whose partial sums the frame holds. */
  private sweep = -1;

  constructor(private readonly job: KernelJob) {
    const { module, memory, frame, loops, taskLoops, depths } = job;
    this.kernels = new WebAssembly.Instance(module, { engine: { memory } })
      .exports as Runner["kernels"];
    this.sums = depths.map((_, step) => this.kernels[`sum${step}`]);
    this.control = new Int32Array(memory.buffer, 0, 4);
    this.counters = new Int32Array(memory.buffer, frame + job.countersAt, loops.length);
    this.taskCount = loops.slice(0, taskLoops).reduce((count, { size }) => count * size, 1);
  }

  /** Takes tasks until none is left. */
  work(): void {
    const { control, taskCount } = this;
    for (let task; (task = Atomics.add(control, CONTROL.nextTask, 1)) < taskCount;) {
      // Read only now: a sweep cannot end while one of its tasks is held.
      this.runTask(
        task,
        Atomics.load(control, CONTROL.sweep),
        MODES[Atomics.load(control, CONTROL.mode)],
      );
      if (Atomics.add(control, CONTROL.tasksDone, 1) + 1 === taskCount)
        Atomics.notify(control, CONTROL.tasksDone);
    }
  }

  /** The innermost loop from `outermost` on that has further to go; less than `outermost` if none has. */
  private nextLoop(outermost: number): number {
    let loop = this.counters.length - 1;
    while (loop >= outermost && this.counters[loop] === this.job.loops[loop].size - 1) loop--;
    return loop;
  }

  private advance(loop: number): void {
    this.counters[loop]++;
    this.counters.fill(0, loop + 1);
  }

  private runTask(task: number, sweep: number, mode: Mode): void {
    const { counters, kernels, sums } = this;
    const { frame, loops, taskLoops, depths } = this.job;
    let changed = loops.length;
    for (let loop = loops.length - 1; loop >= 0; loop--) {
      const counter = loop < taskLoops ? task % loops[loop].size : 0;
      if (loop < taskLoops) task = (task - counter) / loops[loop].size;
      if (counters[loop] !== counter) changed = loop;
      counters[loop] = counter;
    }
    if (sweep !== this.sweep) [changed, this.sweep] = [-1, sweep];
    for (;;) {
      for (let step = 0; step < sums.length; step++) if (depths[step] > changed) sums[step](frame);
      let isFirst = mode !== "follow";
      let isLast = mode === "best" || mode === "choose";
      for (let loop = taskLoops; loop < loops.length; loop++) {
        if (!loops[loop].isAction) continue;
        isFirst &&= counters[loop] === 0;
        isLast &&= counters[loop] === loops[loop].size - 1;
      }
      if (isFirst) kernels.clear(frame);
      kernels[mode](frame);
      if (isLast) kernels.measure(frame);
      if ((changed = this.nextLoop(taskLoops)) < taskLoops) return;
      this.advance(changed);
    }
  }

  /** A sweep backwards, which carries a distribution forwards. The frame must be zeroed. */
  push(): void {
    const { frame, depths } = this.job;
    for (;;) {
      this.kernels.push(frame);
      const changing = this.nextLoop(0);
      for (let step = depths.length - 1; step >= 0; step--)
        if (depths[step] > changing) this.kernels[`back${step}`](frame);
      if (changing < 0) return;
      this.advance(changing);
    }
  }
}

/** A worker thread's whole life. */
export function serveKernels(job: KernelJob): never {
  const runner = new Runner(job);
  for (;;) {
    const sweep = Atomics.load(runner.control, CONTROL.sweep);
    runner.work();
    // A sweep is announced just before its tasks are opened, so a waking call can be missed.
    Atomics.wait(runner.control, CONTROL.sweep, sweep, 20);
  }
}
