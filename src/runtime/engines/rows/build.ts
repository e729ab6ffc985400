// Builds a model's explicit rows. Any thread may work out a batch, and the main one joins them in
// order, so the rows are the same however many threads there are.
import type { Host } from "../../context/host.js";
import { finished, Interrupted, type ProgressMonitor, monitored } from "../../context/progress.js";
import type { Numbering } from "../../mdp/numbering.js";
import { StateSpace } from "../../mdp/state-space.js";
import { Pool, type Work } from "../../threads/pool.js";
import { arenaLimit } from "../factored/arena.js";
import type { SparseEstimate } from "../size.js";
import type { SparseMdp } from "../sparse-mdp.js";
import { Assembly } from "./assembly.js";
import { Batch, type Capacity, channelsOf, statesInBatch } from "./batch.js";
import { Expander } from "./expander.js";
import { kernelFor, RowKernel } from "./kernel.js";
import { SHORT_ROW } from "./limits.js";

const TITLE = "Building rows";
/** The batches of one round, for each thread. More would not stay in the processor's cache. */
const BATCHES_FOR_A_THREAD = 8;
/** A batch from JavaScript has room for this many times its expected size. A larger one is left to the main thread. */
const HEADROOM = 4;
const OVERFLOWED = -1;
/** In pairs and entries. A small model is built even when its time is up, so that it has bounds to show. */
const WORK_BETWEEN_PAUSES = 2e4;

export interface RowsWanted {
  time: number;
  /** With durations, what it takes from a step goes to one more state, a stop that is worth nothing. */
  discount: number;
  expected: SparseEstimate;
}

interface Setup {
  numbering: Numbering;
  time: number;
  discount: number;
  capacity: Capacity;
  /** Other threads get only the module. */
  kernel?: RowKernel;
  module?: WebAssembly.Module;
}

function batchFrom(expander: Expander, first: number, size: number): Batch {
  const { states } = expander;
  const count = Math.min(states.length, size - first);
  for (let k = 0; k < count; k++) states[k] = first + k;
  return expander.expand(count, first);
}

/** A round's message is the number of its first state. */
export const ROWS: Work<Setup, number> = {
  name: "rows",
  portable: ({ kernel, ...setup }) => ({ ...setup, module: kernel?.module }),
  begin([program], { numbering, time, discount, capacity, kernel, module }) {
    const space = new StateSpace(program, numbering);
    const own = kernel ?? (module && RowKernel.written(space, discount)!.link(module));
    const expander = new Expander(space, discount, capacity.states, own).setTime(time);
    return (first) => (task, out) => {
      const shared = new Batch(capacity, out.buffer, out.byteOffset);
      const batch = batchFrom(expander, first + task * capacity.states, space.size);
      if (!shared.copy(batch)) shared.counts[0] = OVERFLOWED;
    };
  },
};

function capacityFor({ program, size }: StateSpace, expected: SparseEstimate): Capacity {
  const [pairs, entries] = [expected.pairs / size, expected.allEntries / size];
  const states = Math.min(statesInBatch(entries), size);
  const roomFor = (each: number): number => Math.ceil(HEADROOM * states * each);
  return {
    states,
    pairs: roomFor(pairs),
    entries: roomFor(entries),
    channels: channelsOf(program).length,
  };
}

function* alone(
  space: StateSpace,
  { time, discount, capacity, kernel }: Setup,
  assembly: Assembly,
): Generator<number, SparseMdp> {
  const expander = new Expander(space, discount, capacity.states, kernel).setTime(time);
  for (let first = 0, work = 0; first < space.size; first += capacity.states) {
    const batch = batchFrom(expander, first, space.size);
    assembly.add(batch);
    work += batch.pairs + batch.entries;
    if (work < WORK_BETWEEN_PAUSES) continue;
    work = 0;
    yield first / space.size;
  }
  return assembly.finish();
}

async function together(
  space: StateSpace,
  setup: Setup,
  assembly: Assembly,
  context: { host: Host; threads: number; monitor: ProgressMonitor },
): Promise<SparseMdp> {
  const { capacity, discount, time } = setup;
  const tasks = BATCHES_FOR_A_THREAD * context.threads;
  const width = Batch.bytesFor(capacity) / 8;
  const most = { tasks, numbers: tasks * width, messageBytes: 32 };
  const pool = new Pool(context, ROWS, [space.program], setup, most);
  let spare: Expander | undefined;
  try {
    pool.hire(context.threads - 1);
    for (let first = 0; first < space.size; first += tasks * capacity.states) {
      const goesOn = (task: number): boolean => {
        const { buffer, byteOffset } = pool.resultOf(task);
        let batch = new Batch(capacity, buffer, byteOffset);
        if (batch.states === OVERFLOWED) {
          spare ??= new Expander(space, discount, capacity.states).setTime(time);
          batch = batchFrom(spare, first + task * capacity.states, space.size);
        }
        assembly.add(batch);
        return true;
      };
      const count = Math.min(tasks, Math.ceil((space.size - first) / capacity.states));
      const progress = { task: TITLE, done: first / space.size };
      if ((await pool.run(first, { count, width, goesOn, progress })) < count)
        throw new Interrupted();
    }
  } finally {
    pool.close();
  }
  return assembly.finish();
}

/** Rewards are the objective's, with the sign that solvers maximise. Throws the first fault. */
export async function buildRows(
  space: StateSpace,
  { time, discount, expected }: RowsWanted,
  host: Host,
  threads: number,
  monitor: ProgressMonitor,
): Promise<SparseMdp> {
  const { program, numbering } = space;
  const kernel = await kernelFor(space, discount);
  const capacity = kernel?.arrays.batch.capacity ?? capacityFor(space, expected);
  const looksUp = !kernel || kernel.sharesRows || expected.allEntries > SHORT_ROW * expected.pairs;
  const room = { memory: host.memory, arena: arenaLimit(host) };
  const assembly = new Assembly(space, expected, room, looksUp);
  const setup = { numbering, time, discount, capacity, kernel };
  // Another thread would make the program under the prior, rather than under its present belief.
  const isPortable = program.definition.source !== undefined && !program.plan.beliefs;
  const isShared =
    threads > 1 &&
    isPortable &&
    BATCHES_FOR_A_THREAD * threads * Batch.bytesFor(capacity) < host.memory / 8;
  return isShared
    ? together(space, setup, assembly, { host, threads, monitor })
    : monitored(alone(space, setup, assembly), TITLE, monitor);
}

/** Works out the rows of every time by the kernel and keeps none, to throw the first fault. False if there is no kernel. */
export async function tryEveryRow(space: StateSpace, monitor: ProgressMonitor): Promise<boolean> {
  const { plan, horizon } = space.program;
  const kernel = await kernelFor(space, 1);
  if (!kernel) return false;
  const { states } = kernel.arrays.batch.capacity;
  const expander = new Expander(space, 1, states, kernel);
  const times = plan.timed ? horizon : 1;
  for (let time = 0; time < times; time++)
    for (let first = 0; first < space.size; first += states) {
      batchFrom(expander.setTime(time), first, space.size);
      await monitor.proceed("Checking", (time + first / space.size) / times);
    }
  return true;
}

/** As `buildRows`, but in JavaScript on this thread, in arrays of its own, for callers that cannot wait. */
export function buildRowsNow(
  space: StateSpace,
  { time, discount, expected }: RowsWanted,
  memory: number,
): SparseMdp {
  const setup = {
    numbering: space.numbering,
    time,
    discount,
    capacity: capacityFor(space, expected),
  };
  return finished(alone(space, setup, new Assembly(space, expected, { memory, arena: 0 }, true)));
}
