// Shares rounds of numbered tasks among threads that stay alive between rounds. A task's result
// depends only on the round's message and its own number, so it is the same whoever takes it.
import type { Program } from "../mdp/program.js";
import { type ProgramText, textOf } from "../simulation/runs.js";
import type { Problem } from "./problem.js";

/** Threads are started once the work has taken this many seconds. */
const WORTH_THREADS = 0.3;
const MOST_TASKS = 2 ** 14 - 1;
const MESSAGE_BYTES = 2 ** 23;
/** A ticket is the round, then how many of its tasks are left, in one number. */
const [TICKET, COUNT, WIDTH, LENGTH, FIRST_STATUS] = [0, 1, 2, 3, 4];
const [WAITING, DONE, FAILED] = [0, 1, 2];

/** Given a round's message, gives what does one task. */
export type Rounds<Message> = (message: Message) => (task: number, out: Float64Array) => void;

export interface Work<Setup, Message> {
  name: string;
  begin(program: Program, setup: Setup): Rounds<Message>;
}

export interface SearchJob {
  kind: "search";
  name: string;
  program: ProgramText;
  setup: unknown;
  control: Int32Array;
  message: Uint8Array;
  results: Float64Array;
}

/** Takes tasks on one thread. */
export class Taker<Message> {
  private round = -1;
  private work!: ReturnType<Rounds<Message>>;

  constructor(
    private readonly job: SearchJob,
    private readonly rounds: Rounds<Message>,
  ) {}

  /** A round cannot end while one of its tasks is held, so its message is whole. */
  run(round: number, task: number): void {
    const { control, message, results } = this.job;
    if (round !== this.round)
      this.work = this.rounds(
        JSON.parse(new TextDecoder().decode(message.slice(0, control[LENGTH]))),
      );
    this.round = round;
    this.work(task, results.subarray(task * control[WIDTH], (task + 1) * control[WIDTH]));
  }

  /** Does a task, or waits a while if none is left. One that fails is run again by the main thread. */
  take(patience: number): boolean {
    const { control } = this.job;
    const ticket = Atomics.load(control, TICKET);
    const left = ticket & MOST_TASKS;
    if (left === 0) return (Atomics.wait(control, TICKET, ticket, patience), false);
    if (Atomics.compareExchange(control, TICKET, ticket, ticket - 1) !== ticket) return true;
    const task = control[COUNT] - left;
    try {
      this.run(ticket - left, task);
      Atomics.store(control, FIRST_STATUS + task, DONE);
    } catch {
      Atomics.store(control, FIRST_STATUS + task, FAILED);
    }
    Atomics.notify(control, FIRST_STATUS + task);
    return true;
  }
}

export class Pool<Setup, Message> {
  private readonly job: SearchJob;
  private readonly taker: Taker<Message>;
  private readonly helpers: { stop(): void }[] = [];
  private readonly began: number;
  private round = 0;

  /** `room` is the most numbers that the tasks of one round give together. */
  constructor(
    private readonly problem: Problem,
    work: Work<Setup, Message>,
    setup: Setup,
    room: number,
  ) {
    this.job = {
      kind: "search",
      name: work.name,
      program: textOf(problem.program),
      setup,
      control: new Int32Array(new SharedArrayBuffer(4 * (FIRST_STATUS + MOST_TASKS))),
      message: new Uint8Array(new SharedArrayBuffer(MESSAGE_BYTES)),
      results: new Float64Array(new SharedArrayBuffer(8 * room)),
    };
    this.taker = new Taker(this.job, work.begin(problem.program, setup));
    this.began = problem.watch.seconds;
  }

  /** Each task's `width` numbers; undefined if the work was stopped, after which it cannot go on. */
  async map(message: Message, count: number, width: number): Promise<Float64Array | undefined> {
    const { host, threads, watch } = this.problem;
    const { control, results } = this.job;
    const bytes = new TextEncoder().encode(JSON.stringify(message));
    this.job.message.set(bytes);
    control.fill(WAITING, FIRST_STATUS, FIRST_STATUS + count);
    [control[COUNT], control[WIDTH], control[LENGTH]] = [count, width, bytes.length];
    this.round = (this.round + MOST_TASKS + 1) | 0;
    Atomics.store(control, TICKET, this.round + count);
    Atomics.notify(control, TICKET);
    for (let settled = 0; settled < count;) {
      const status = Atomics.load(control, FIRST_STATUS + settled);
      if (status === FAILED) this.taker.run(this.round, settled);
      if (status !== WAITING) settled++;
      else if (await watch.stopped()) return undefined;
      else if (!this.taker.take(0)) Atomics.wait(control, FIRST_STATUS + settled, WAITING, 5);
      while (
        this.helpers.length + 1 < Math.min(threads, count) &&
        watch.seconds - this.began > WORTH_THREADS
      )
        this.helpers.push(host.startThread(this.job));
    }
    return results.slice(0, count * width);
  }

  close(): void {
    for (const helper of this.helpers) helper.stop();
  }
}
