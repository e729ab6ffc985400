export interface Progress {
  /** What is being done, in words. */
  task: string;
  /** The share of it that is done, where that is known. */
  done?: number;
  sweeps?: number;
  /** The distance between the bounds, as a share of the largest value. */
  gap?: number;
}

export interface WatchOptions {
  signal?: Pick<AbortSignal, "aborted">;
  /** In seconds. */
  timeLimit?: number;
  onProgress?: (progress: Progress) => void;
}

const PAUSE_EVERY_MS = 100;
/** Overtime is this long, or this share of the time so far. Both are less than the command's watchdog allows. */
const OVERTIME = { seconds: 2.5, share: 0.2 };

/** Work was told to stop before it had anything to show. */
export class Interrupted extends Error {
  override readonly name = "AbortError";

  constructor() {
    super("Stopped before there was any result or bound to show.");
  }
}

/** Lets long work report its progress and learn that it must stop. */
export class ProgressMonitor {
  private lastPause = Date.now();
  private sweeps = 0;

  constructor(
    private readonly options: WatchOptions = {},
    private readonly began = Date.now(),
    private readonly mostSweeps = Infinity,
  ) {}

  get seconds(): number {
    return (Date.now() - this.began) / 1000;
  }

  get isLimited(): boolean {
    return this.options.timeLimit !== undefined;
  }

  get secondsLeft(): number {
    return (this.options.timeLimit ?? Infinity) - this.seconds;
  }

  get expired(): boolean {
    const { signal, timeLimit = Infinity } = this.options;
    return signal?.aborted === true || this.seconds > timeLimit || this.sweeps > this.mostSweeps;
  }

  /** Whether to stop. Now and then it yields to the event loop, or no signal could arrive. */
  async stopped(progress?: Progress): Promise<boolean> {
    this.sweeps = Math.max(this.sweeps, progress?.sweeps ?? 0);
    if (Date.now() - this.lastPause >= PAUSE_EVERY_MS) {
      if (progress) this.options.onProgress?.(progress);
      await new Promise((resume) => setTimeout(resume));
      this.lastPause = Date.now();
    }
    return this.expired;
  }

  /** One that also expires once the work has told of more sweeps than these. */
  limitedTo(sweeps: number): ProgressMonitor {
    return new ProgressMonitor(this.options, this.began, sweeps);
  }

  /** For putting what was found in order. It expires a little after this one does. */
  withOvertime(): ProgressMonitor {
    let deadline = Infinity;
    const isOver = (): boolean => {
      if (deadline === Infinity && this.expired)
        deadline = this.seconds + Math.max(OVERTIME.seconds, OVERTIME.share * this.seconds);
      return this.seconds > deadline;
    };
    const signal = {
      get aborted(): boolean {
        return isOver();
      },
    };
    return new ProgressMonitor({ signal, onProgress: this.options.onProgress });
  }

  /** For work that is worth nothing until it is whole. */
  async proceed(task: string, done?: number): Promise<void> {
    if (await this.stopped({ task, done })) throw new Interrupted();
  }
}

/** Runs work that says how far it has come, letting it be interrupted. */
export async function monitored<T>(
  work: Generator<number, T>,
  task: string,
  monitor: ProgressMonitor,
): Promise<T> {
  for (let step = work.next(); ; step = work.next()) {
    if (step.done) return step.value;
    await monitor.proceed(task, step.value);
  }
}

export function finished<T>(work: Generator<number, T>): T {
  for (let step = work.next(); ; step = work.next()) if (step.done) return step.value;
}
