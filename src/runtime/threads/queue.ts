// Hands out numbered tasks to threads, a round at a time, through three words of shared memory.

/** Tickets count on from round to round, so that a late thread cannot take a task of the wrong one. */
const [FIRST, NEXT, END] = [0, 1, 2];
export const QUEUE_WORDS = 3;
export const NO_TASK = -1;

export class TaskQueue {
  constructor(private readonly words: Int32Array) {}

  /** Tells one round from another. It holds still while a task is held, since the round cannot end. */
  get round(): number {
    return Atomics.load(this.words, FIRST);
  }

  /** All tasks of the last round must be done, and all that the new ones read must be written. */
  open(count: number): void {
    const { words } = this;
    Atomics.store(words, FIRST, Atomics.load(words, END));
    Atomics.add(words, END, count);
    Atomics.notify(words, END);
  }

  /** Gives the lowest task that no thread has taken, or `NO_TASK`. */
  take(): number {
    const { words } = this;
    for (;;) {
      const ticket = Atomics.load(words, NEXT);
      if (ticket === Atomics.load(words, END)) return NO_TASK;
      if (Atomics.compareExchange(words, NEXT, ticket, ticket + 1) === ticket)
        return (ticket - this.round) | 0;
    }
  }

  /** Sleeps until there is a task, and takes it. */
  next(): number {
    for (;;) {
      const end = Atomics.load(this.words, END);
      const task = this.take();
      if (task !== NO_TASK) return task;
      Atomics.wait(this.words, END, end);
    }
  }
}
