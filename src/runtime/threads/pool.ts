// Shares rounds of numbered tasks among threads. A task's result depends only on the round's message
// and its own number, so it is the same whoever takes it. The main thread goes through the tasks in
// order and does again any that failed, so the fault that it throws is that of the first task with one.
import type { Host, Thread } from "../context/host.js";
import type { Progress, ProgressMonitor } from "../context/progress.js";
import { dataOf, type ProgramData, programFrom } from "../mdp/portable.js";
import type { Program } from "../mdp/program.js";
import { NO_TASK, QUEUE_WORDS, TaskQueue } from "./queue.js";

/**
 * In seconds. A worker takes about 0.1 s to load and compile, so none is started until the work has
 * gone on that long and seems to have three times as long to go.
 */
const WORTH_WORKERS = { spent: 0.1, toGo: 0.3 };
/** The most of the main thread's time that may go to bringing workers up to date. */
const UPDATING_SHARE = 0.1;
/** The system gives memory only to the pages that are written. */
const MESSAGE_BYTES = 2 ** 23;
/** The words of the control array after the queue's. */
const [WIDTH, MESSAGE_LENGTH, TURNS, FIRST_STATUS] = [0, 1, 2, 3].map((k) => QUEUE_WORDS + k);
const [WAITING, DONE, FAILED] = [0, 1, 2];

/** A task pauses where it needs something done that only the main thread may do, in the tasks' order. */
export type Pauses = Generator<() => Promise<unknown>, void>;
type Task = (task: number, out: Float64Array) => Pauses | void;

export interface Work<Setup, Message> {
  /** By this name a worker finds it. */
  name: "rows" | "runs" | "paths" | "scores" | "terms" | "grid";
  /** Whether there are no further rounds after the first. */
  isOneRound?: boolean;
  /** Gives the setup as plain data, if it is not that already. */
  portable?(setup: Setup): Setup;
  /** For work whose pauses change the setup. Each call of what `from` gives tells the changes since the last. */
  updates?: { from(setup: Setup): () => unknown; apply(setup: Setup, update: unknown): void };
  /** The programs share the first one's belief space. */
  begin(programs: Program[], setup: Setup): (message: Message) => Task;
}

interface Shared {
  control: Int32Array;
  message: Uint8Array;
  results: Float64Array;
}

export interface PoolJob extends Shared {
  kind: "pool";
  name: Work<unknown, unknown>["name"];
  programs: ProgramData[];
  setup: unknown;
}

export interface Round {
  count: number;
  /** How many numbers each task gives. */
  width?: number;
  /** The name under which progress is shown. */
  title?: string;
  /** Or the progress of the larger work that it is part of. */
  progress?: Progress;
  /** Is told of each finished task in order, and may end the round there. */
  goesOn?(task: number): boolean;
}

/** One thread's side of the pool. */
class Worker<Message> {
  readonly queue: TaskQueue;
  private current?: { round: number; task: Task };

  constructor(
    private readonly shared: Shared,
    private readonly taskFor: (message: Message) => Task,
  ) {
    this.queue = new TaskQueue(shared.control);
  }

  start(task: number): Pauses | void {
    const { control, message, results } = this.shared;
    const { round } = this.queue;
    if (this.current?.round !== round) {
      const text = new TextDecoder().decode(message.slice(0, control[MESSAGE_LENGTH]));
      this.current = { round, task: this.taskFor(JSON.parse(text)) };
    }
    const width = control[WIDTH];
    return this.current.task(task, results.subarray(task * width, (task + 1) * width));
  }

  /** Does a task out of its turn, and says whether it ended without a fault or a pause. */
  attempt(task: number): boolean {
    let isDone = false;
    try {
      isDone = this.start(task)?.next().done ?? true;
    } catch {
      // The main thread will meet the same fault, and throw it.
    }
    Atomics.store(this.shared.control, FIRST_STATUS + task, isDone ? DONE : FAILED);
    Atomics.notify(this.shared.control, FIRST_STATUS + task);
    return isDone;
  }
}

/** A worker thread's whole life. After a task that pauses, it waits until the main thread has got past a pause or a task. */
export function serve<Setup, Message>(
  job: PoolJob,
  work: Work<Setup, Message>,
  receive: () => unknown,
): void {
  const first = programFrom(job.programs[0]);
  const others = job.programs.slice(1).map((data) => programFrom(data, first.beliefs));
  const worker = new Worker(job, work.begin([first, ...others], job.setup as Setup));
  for (;;) {
    for (let update = receive(); update; update = receive())
      work.updates!.apply(job.setup as Setup, update);
    const task = worker.queue.next();
    if (worker.attempt(task)) continue;
    const turns = Atomics.load(job.control, TURNS);
    if (Atomics.load(job.control, FIRST_STATUS + task) === FAILED)
      Atomics.wait(job.control, TURNS, turns);
  }
}

export class Pool<Setup, Message> {
  private readonly shared: Shared;
  private readonly main: Worker<Message>;
  private threads: Thread[] = [];
  private nextUpdate?: () => unknown;
  private updatingSeconds = 0;
  private tasksDone = 0;
  private readonly began: number;

  /** `most` is for one round: its tasks, the numbers that they give together, and its message as JSON. */
  constructor(
    private readonly context: { host: Host; threads: number; monitor: ProgressMonitor },
    private readonly work: Work<Setup, Message>,
    private readonly programs: Program[],
    private readonly setup: Setup,
    most: { tasks: number; numbers: number; messageBytes?: number },
  ) {
    this.shared = {
      control: new Int32Array(new SharedArrayBuffer(4 * (FIRST_STATUS + most.tasks))),
      message: new Uint8Array(new SharedArrayBuffer(most.messageBytes ?? MESSAGE_BYTES)),
      results: new Float64Array(new SharedArrayBuffer(8 * most.numbers)),
    };
    this.main = new Worker(this.shared, work.begin(programs, setup));
    this.began = context.monitor.seconds;
  }

  private startWorkers(tasksLeft: number): void {
    const { context, work } = this;
    const spent = context.monitor.seconds - this.began;
    // Work in several rounds is expected to go on for as long again.
    const toGo = (spent * tasksLeft) / (this.tasksDone + 1) + (work.isOneRound ? 0 : spent);
    if (spent < WORTH_WORKERS.spent || toGo < WORTH_WORKERS.toGo) return;
    this.hire(Math.min(context.threads - 1, tasksLeft));
  }

  /** Starts workers until there are this many. Work whose cost is known beforehand need not wait to be timed. */
  hire(count: number): void {
    const { context, work, setup, shared } = this;
    const wanted = count - this.threads.length;
    if (wanted <= 0) return;
    const job: PoolJob = {
      kind: "pool",
      name: work.name,
      programs: this.programs.map(dataOf),
      setup: work.portable?.(setup) ?? setup,
      ...shared,
    };
    this.nextUpdate ??= work.updates?.from(setup);
    for (let k = 0; k < wanted; k++) this.threads.push(context.host.startThread(job));
  }

  private async runInTurn(task: number): Promise<void> {
    const { control } = this.shared;
    const turn = (): void => {
      Atomics.add(control, TURNS, 1);
      Atomics.notify(control, TURNS);
    };
    for (const prepare of this.main.start(task) ?? []) {
      await prepare();
      this.update();
      turn();
    }
    Atomics.store(control, FIRST_STATUS + task, DONE);
    turn();
  }

  private update(): void {
    const { monitor } = this.context;
    const now = monitor.seconds;
    if (!this.nextUpdate || this.updatingSeconds > UPDATING_SHARE * (now - this.began)) return;
    const update = this.nextUpdate();
    for (const thread of this.threads) thread.send?.(update);
    this.updatingSeconds += monitor.seconds - now;
  }

  private open(message: Message, count: number, width: number): void {
    const { control } = this.shared;
    const bytes = new TextEncoder().encode(JSON.stringify(message));
    this.shared.message.set(bytes);
    control.fill(WAITING, FIRST_STATUS, FIRST_STATUS + count);
    control[WIDTH] = width;
    control[MESSAGE_LENGTH] = bytes.length;
    this.main.queue.open(count);
  }

  /** A round of tasks that never pause, for a caller who cannot wait. Only workers that were hired take part. */
  runAtOnce(message: Message, count: number): void {
    const { main } = this;
    const { control } = this.shared;
    this.open(message, count, 0);
    for (let task = main.queue.take(); task !== NO_TASK; task = main.queue.take())
      main.attempt(task);
    for (let task = 0; task < count; task++) {
      Atomics.wait(control, FIRST_STATUS + task, WAITING);
      if (Atomics.load(control, FIRST_STATUS + task) === FAILED) main.start(task);
    }
  }

  /** Gives how many of the first tasks were done. After a round that was cut short, no other can follow. */
  async run(message: Message, round: Round): Promise<number> {
    const { count, width = 0, title, goesOn } = round;
    const { main, shared, context } = this;
    const { control } = shared;
    this.open(message, count, width);
    let done = 0;
    while (done < count) {
      const status = Atomics.load(control, FIRST_STATUS + done);
      if (status === FAILED) await this.runInTurn(done);
      if (status !== WAITING) {
        this.tasksDone++;
        done++;
        if (goesOn?.(done - 1) === false) break;
        continue;
      }
      const progress = title === undefined ? round.progress : { task: title, done: done / count };
      if (this.tasksDone > 0 && (await context.monitor.stopped(progress))) break;
      this.startWorkers(count - done - 1);
      const task = main.queue.take();
      if (task === done) await this.runInTurn(task);
      else if (task !== NO_TASK) main.attempt(task);
      // The wait is short, so that the monitor is still heard.
      else Atomics.wait(control, FIRST_STATUS + done, WAITING, 5);
    }
    return done;
  }

  /** The numbers of a finished task of the present round. */
  resultOf(task: number): Float64Array {
    const { control, results } = this.shared;
    return results.subarray(task * control[WIDTH], (task + 1) * control[WIDTH]);
  }

  /** Gives each task's `width` numbers, or undefined if the work was stopped. */
  async map(message: Message, count: number, width: number): Promise<Float64Array | undefined> {
    const done = await this.run(message, { count, width });
    return done === count ? this.shared.results.slice(0, count * width) : undefined;
  }

  close(): void {
    for (const thread of this.threads) thread.stop();
    this.threads = [];
  }
}
