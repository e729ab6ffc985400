import { type Host, threadCount } from "../context/host.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { Watch } from "../context/watch.js";
import type { Engine } from "./backup.js";
import { arenaLimit } from "./factored/arena.js";
import { layOut } from "./factored/layout.js";
import { MASK_BYTES } from "./factored/masks.js";
import {
  BYTES_PER_STATE,
  guessSparse,
  refuseSize,
  sampleSparse,
  type SparseEstimate,
} from "./size.js";
import { SparseEngine } from "./sparse.js";

export interface EngineOptions {
  /** By default, the one that is estimated to be quicker. */
  engine?: "sparse" | "factored";
  /** By default, all cores. */
  threads?: number;
  /** How many times the engine will be filled and used; 1 by default. */
  solves?: number;
}

export interface EngineChoice {
  kind: "sparse" | "factored";
  bytes: number;
  /** Whether it fits in memory. */
  fits: boolean;
  sparse: SparseEstimate;
  sparseFits: boolean;
}

// Rough costs, in the time of one vectorised multiply-add.
const SPARSE_ENTRY = 6;
const BUILD_ENTRY = 200;
const BUILD_OUTCOME = 120;
const BUILD_PAIR = 300;
const KERNEL_START = 5e8;
/** What each step of a later stage adds to compiling the kernels. */
const KERNEL_STEP = 3e7;
const USUAL_SWEEPS = 60;
/** Under `subject to`, the problem is solved about this many times. */
const USUAL_ROUNDS = 20;
/** Sparse rows with no more entries than this are always quick enough. */
const FEW_ENTRIES = 3e5;
/** What solving sparse rows needs for each state, with its graph algorithms. */
const SPARSE_BYTES_PER_STATE = 150;

function factoredNeeds(space: StateSpace): { bytes: number; building: number } {
  const { program, size, numbering, blocks } = space;
  const places = blocks.reduce((sum, block) => sum + block.size, 0);
  const { framesAt, frameBytes } = layOut(program);
  let entries = 0;
  let outcomes = 0;
  for (const factor of program.plan.factors) {
    const rows = program.combinations(factor.parents.filter((slot) => slot !== program.timeSlot));
    // Rows may turn out equal or shorter; filling them refuses in time if they do not.
    entries += (rows * factor.entries) / 4;
    outcomes += rows * factor.outcomes;
  }
  return {
    bytes:
      framesAt +
      frameBytes +
      12 * entries +
      BYTES_PER_STATE * size +
      (numbering.existing ? MASK_BYTES * places : 0),
    building: BUILD_OUTCOME * outcomes,
  };
}

/** Takes the engine that should finish first, among those that fit in memory. */
export function chooseEngine(
  space: StateSpace,
  host: Host,
  { engine, solves = 1, from }: EngineOptions & { from?: Pick<EngineOptions, "engine"> } = {},
): EngineChoice {
  const { program, size } = space;
  const { plan, criterion } = program;
  const guess = guessSparse(space);
  // What was quicker for a problem like this one needs no sample to choose it again.
  const isSettled = from?.engine === "factored" && guess.bytes <= host.memory / 2;
  const sparse = guess.entries <= FEW_ENTRIES || isSettled ? guess : sampleSparse(space, 0);
  const sparseBytes = sparse.bytes + SPARSE_BYTES_PER_STATE * size;
  const sparseFits = sparseBytes <= host.memory && Math.max(sparse.entries, sparse.pairs) < 2e9;
  const asSparse = {
    kind: "sparse" as const,
    bytes: sparseBytes,
    fits: sparseFits,
    sparse,
    sparseFits,
  };
  if (engine === "sparse" || size === 1) return asSparse;
  // Without a discount, only explicit rows give every loop its due, so they are worth more time.
  const few = criterion === "total" ? 30 * FEW_ENTRIES : FEW_ENTRIES;
  if (!engine && sparse.allEntries <= few / solves && sparseFits) return asSparse;

  const factored = factoredNeeds(space);
  const fits = factored.bytes <= arenaLimit(host);
  const asFactored = { ...asSparse, kind: "factored" as const, bytes: factored.bytes, fits };
  if (engine || (isSettled && fits)) return asFactored;
  if (fits !== sparseFits) return fits ? asFactored : asSparse;
  if (!fits) return factored.bytes < sparseBytes ? asFactored : asSparse;
  const sweeps = criterion === "horizon" ? program.horizon : USUAL_SWEEPS;
  const builds = plan.timed ? sweeps : 1;
  const rounds = program.equations.constraints ? USUAL_ROUNDS : 1;
  const outcomes =
    plan.factors.reduce((sum, factor) => sum + factor.outcomes, 0) / plan.blocks.length;
  const rows = Math.min(sparse.pairs, plan.rowKeys || Infinity);
  const sparseBuilding =
    rows * (BUILD_ENTRY * (sparse.allEntries / sparse.pairs) + BUILD_OUTCOME * outcomes) +
    BUILD_PAIR * sparse.pairs;
  const sparseTime =
    builds * sparseBuilding + rounds * sweeps * SPARSE_ENTRY * (sparse.entries + sparse.pairs);
  const steps = plan.blocks
    .slice(1)
    .flatMap(({ edges }) => edges.flatMap(({ order }) => order)).length;
  return sparseTime <=
    (KERNEL_START + KERNEL_STEP * steps) / solves +
      (plan.timed ? rounds : 1) * builds * factored.building +
      rounds * sweeps * plan.sweepCost
    ? asSparse
    : asFactored;
}

export async function startEngine(
  space: StateSpace,
  choice: EngineChoice,
  time: number,
  host: Host,
  options: EngineOptions,
  watch: Watch,
  discount?: number,
): Promise<Engine> {
  const { program } = space;
  if (!(choice.kind === "sparse" ? choice.sparseFits : choice.fits))
    refuseSize(program, choice.bytes, choice.kind === "sparse" ? host.memory : arenaLimit(host));
  if (choice.kind === "sparse")
    return SparseEngine.create(space, time, choice.sparse, host.memory, watch, discount);
  const { FactoredEngine } = await import("./factored/engine.js");
  return FactoredEngine.create(
    space,
    time,
    host,
    threadCount(host, options.threads),
    watch,
    discount,
  );
}
