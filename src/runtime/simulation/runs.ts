// Shares runs among threads. Each run has its own stream and its own place in the records, so the
// result is the same whoever takes it.
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import type { Program } from "../mdp/program.js";
import { type PortablePlans, portablePlans } from "../policies/planned.js";
import { portable } from "../policies/policies.js";
import { Pool, type Work } from "../threads/pool.js";
import { type Design, emptyRecords, type Records } from "./records.js";
import { Simulator } from "./simulator.js";

/** A batch has enough steps to outweigh handing it out, and there are enough batches to share evenly. */
const BATCHES = { steps: 2000, least: 64 };

/** A task is a batch of runs. It pauses at a belief that needs a new plan, since each plan starts from the one before. */
export const RUNS: Work<{ design: Design; records: Records[]; batchSize: number }, null> = {
  name: "runs",
  isOneRound: true,
  portable: ({ design, ...rest }) => ({
    ...rest,
    design: { ...design, policies: design.policies.map(portable) },
  }),
  updates: {
    from({ design: { policies } }) {
      const sizes = (): number[] =>
        policies.map((policy) => (policy.kind === "managed" ? policy.manager.plans.size : 0));
      let sent = sizes();
      return () => {
        const update = policies.map((policy, k) =>
          policy.kind === "managed" ? portablePlans(policy.manager, sent[k]).solutions : [],
        );
        sent = sizes();
        return update;
      };
    },
    apply({ design: { policies } }, update) {
      policies.forEach((policy, k) => {
        if (policy.kind === "plans")
          policy.plans.solutions.push(...(update as PortablePlans["solutions"][])[k]);
      });
    },
  },
  begin([manager, world], { design, records, batchSize }) {
    const simulator = new Simulator(manager, world, design, records);
    return () =>
      function* (batch) {
        const end = Math.min(design.runs, (batch + 1) * batchSize);
        for (let run = batch * batchSize; run < end; run++) yield* simulator.running(run);
      };
  },
};

/** Gives how many runs were completed, which is fewer than asked if it was stopped or took `mostSteps`. */
export async function runAll(
  manager: Program,
  world: Program,
  design: Design,
  host: Host,
  threads: number,
  monitor: ProgressMonitor,
): Promise<{ records: Records[]; runs: number }> {
  const { runs, steps } = design;
  const records = design.policies.map(() => emptyRecords(world, design));
  // A run that follows beliefs is slow enough to be a batch by itself.
  const batchSize = design.tracks
    ? 1
    : Math.max(1, Math.floor(Math.min(BATCHES.steps / steps, runs / BATCHES.least)));
  const count = Math.ceil(runs / batchSize);
  let stepsLeft = (design.mostSteps ?? Infinity) * records.length;
  // Steps are counted in the order of the runs, so that threads do not change which are kept.
  const goesOn = (batch: number): boolean => {
    const end = Math.min(runs, (batch + 1) * batchSize);
    for (const { lengths } of records)
      for (let run = batch * batchSize; run < end; run++) stepsLeft -= lengths[run];
    return stepsLeft > 0;
  };
  const pool = new Pool(
    {
      host,
      threads: design.policies.some(({ kind }) => kind === "function") ? 1 : threads,
      monitor,
    },
    RUNS,
    [manager, world],
    { design, records, batchSize },
    { tasks: count, numbers: 0, messageBytes: "null".length },
  );
  try {
    const done = await pool.run(null, { count, title: "Simulating", goesOn });
    return { records, runs: Math.min(runs, done * batchSize) };
  } finally {
    pool.close();
  }
}
