// One thread's side of a sweep over explicit rows. A state's sum is the same whoever computes it.
import { NO_TASK, QUEUE_WORDS, TaskQueue } from "../../threads/queue.js";
import { ARRAYS, SWEEPS } from "./sweep-text.js";

/** The words of the control array after the queue's. */
const [TASKS_TO_FINISH, SWEEP, COUNT, EACH] = [0, 1, 2, 3].map((k) => QUEUE_WORDS + k);
export const CONTROL_WORDS = QUEUE_WORDS + 4;
export const ARGUMENTS = ARRAYS.length + 2;

export interface SweepJob {
  kind: "sweeps";
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  control: Int32Array;
  /** What each kernel takes after its range. */
  args: Float64Array;
}

export class SweepRunner {
  readonly queue: TaskQueue;
  private readonly kernels: ((...args: number[]) => void)[];

  constructor(private readonly job: SweepJob) {
    const { exports } = new WebAssembly.Instance(job.module, { engine: { memory: job.memory } });
    this.kernels = SWEEPS.map((name) => exports[name] as (...args: number[]) => void);
    this.queue = new TaskQueue(job.control);
  }

  runTask(task: number): void {
    const { control, args } = this.job;
    const first = task * control[EACH];
    this.kernels[control[SWEEP]](first, Math.min(first + control[EACH], control[COUNT]), ...args);
    if (Atomics.sub(control, TASKS_TO_FINISH, 1) === 1) Atomics.notify(control, TASKS_TO_FINISH);
  }

  /** Opens `count` states or rows to all threads, `each` to a task, takes its share, and waits for the rest. */
  sweep(name: string, count: number, each: number): void {
    const { queue } = this;
    const { control } = this.job;
    const tasks = Math.ceil(count / each);
    [control[SWEEP], control[COUNT], control[EACH]] = [SWEEPS.indexOf(name), count, each];
    Atomics.store(control, TASKS_TO_FINISH, tasks);
    queue.open(tasks);
    for (let task = queue.take(); task !== NO_TASK; task = queue.take()) this.runTask(task);
    for (;;) {
      const left = Atomics.load(control, TASKS_TO_FINISH);
      if (left === 0) return;
      Atomics.wait(control, TASKS_TO_FINISH, left);
    }
  }
}

/** A worker thread's whole life. */
export function serveSweeps(job: SweepJob): never {
  const runner = new SweepRunner(job);
  for (;;) runner.runTask(runner.queue.next());
}
