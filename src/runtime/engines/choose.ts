import { type Host, threadCount } from "../context/host.js";
import type { Program } from "../mdp/program.js";
import { areCountsHeld } from "../mdp/posterior.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { ProgressMonitor } from "../context/progress.js";
import { engineCost, factorsCost, solveCost } from "../cost/engines.js";
import { RATES, USUAL } from "../cost/rates.js";
import type { Engine } from "./backup.js";
import { type ConcaveEstimate, estimateConcave } from "./concave/estimate.js";
import { arenaLimit } from "./factored/arena.js";
import { estimateFactored } from "./factored/estimate.js";
import { MASK_BYTES } from "./factored/masks.js";
import { BYTES_PER_STATE, guessSparse, sampleSparse, type SparseEstimate } from "./size.js";
import { refuseSize } from "../mdp/too-large.js";
import type { Outlook } from "./rows/explore.js";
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
  /** Present if the sparse engine is to search one action's values, rather than list them. */
  concave?: ConcaveEstimate;
}

/** Sparse rows with no more entries than this are always quick enough. */
const FEW_ENTRIES = 3e5;
/** What solving sparse rows needs for each state, with its graph algorithms. */
const SPARSE_BYTES_PER_STATE = 150;
/** The factored engine always gets this many times the usual sweeps. */
const LEAST_PATIENCE = 4;

/** Solvers on the factored engine borrow one more vector for a while. */
const SPARE_BYTES_PER_STATE = 8;

export function sparseBytes({ states, pairs, entries }: Outlook): number {
  return SPARSE_BYTES_PER_STATE * states + 20 * pairs + 12 * entries;
}

/** The least that it can work in, and what it is likely to take on all cores. */
function factoredBytes(space: StateSpace, { cores }: Host): { least: number; likely: number } {
  const { program, size, numbering, blocks } = space;
  const places = blocks.reduce((sum, block) => sum + block.size, 0);
  const { tableBytes, frameBytes, touchedBytes } = estimateFactored(program);
  const masks = numbering.existing ? MASK_BYTES * places : 0;
  const shared = tableBytes + BYTES_PER_STATE * size + masks;
  return {
    least: shared + frameBytes,
    likely: shared + SPARE_BYTES_PER_STATE * size + cores * touchedBytes,
  };
}

/** Without a discount, only explicit rows give every loop its due, so they are worth more time. */
function fewEntries({ criterion }: Program): number {
  return criterion === "total" ? 30 * FEW_ENTRIES : FEW_ENTRIES;
}

type ChoiceOptions = EngineOptions & { from?: Pick<EngineOptions, "engine"> };

/** In nanoseconds, for one of `solves` solves. */
function timeOf(program: Program, choice: EngineChoice, solves = 1): number {
  const cost = engineCost(program, choice);
  return cost.start / solves + solveCost(program, cost);
}

/** Takes the engine that should finish first, among those that fit in memory. */
export function chooseEngine(
  space: StateSpace,
  host: Host,
  options: ChoiceOptions = {},
): EngineChoice {
  const { program } = space;
  const plain = chooseAmongPlain(space, host, options);
  const { allEntries, pairs } = plain.sparse;
  if (options.engine || allEntries <= fewEntries(program) || space.numbering.isExplored)
    return plain;
  const concave = estimateConcave(space, allEntries / pairs);
  if (!concave || concave.bytes > host.memory) return plain;
  const searching = {
    ...plain,
    kind: "sparse" as const,
    bytes: concave.bytes,
    fits: true,
    concave,
  };
  const time = (choice: EngineChoice): number => timeOf(program, choice, options.solves);
  return plain.fits && time(plain) <= time(searching) ? plain : searching;
}

/** Among the engines that try every decision. */
function chooseAmongPlain(
  space: StateSpace,
  host: Host,
  { engine, solves = 1, from }: ChoiceOptions,
): EngineChoice {
  const { program, size } = space;
  const guess = guessSparse(space);
  // What was quicker for a problem like this one needs no sample to choose it again.
  const isSettled = from?.engine === "factored" && guess.bytes <= host.memory / 2;
  const isFew = guess.entries <= FEW_ENTRIES && !space.numbering.isExplored;
  const sparse = isFew || isSettled ? guess : sampleSparse(space, 0);
  const inRows = sparse.bytes + SPARSE_BYTES_PER_STATE * size;
  const sparseFits = inRows <= host.memory && Math.max(sparse.entries, sparse.pairs) < 2e9;
  const asSparse = {
    kind: "sparse" as const,
    bytes: inRows,
    fits: sparseFits,
    sparse,
    sparseFits,
  };
  if (engine === "sparse" || size === 1 || space.numbering.isExplored) return asSparse;
  // The factored engine's schedule is for the counts' whole sets, and not for counts that are held.
  if (areCountsHeld(program)) return asSparse;
  if (!engine && sparse.allEntries <= fewEntries(program) / solves && sparseFits) return asSparse;
  if (!engine && sparseFits && timeOf(program, asSparse, solves) <= factorsCost(program))
    return asSparse;

  const { least, likely } = factoredBytes(space, host);
  const fits = least <= arenaLimit(host);
  const bytes = fits ? likely : least;
  const asFactored = { ...asSparse, kind: "factored" as const, bytes, fits };
  if (engine || (isSettled && fits)) return asFactored;
  if (fits !== sparseFits) return fits ? asFactored : asSparse;
  if (!fits) return bytes < inRows ? asFactored : asSparse;
  return timeOf(program, asSparse, solves) <= timeOf(program, asFactored, solves)
    ? asSparse
    : asFactored;
}

/**
 * After how many sweeps the factored engine has shown itself the wrong choice. Changing then costs at most
 * a few times what the better engine would have.
 */
export function patienceWith(program: Program, choice: EngineChoice): number {
  const rows = engineCost(program, { ...choice, kind: "sparse", concave: undefined });
  const { sweep } = engineCost(program, choice);
  const sweeps = (2 * (rows.start + solveCost(program, rows))) / (sweep * RATES.solver.factored);
  return Math.max(sweeps, LEAST_PATIENCE * USUAL.sweeps);
}

export function refuseUnfit(program: Program, choice: EngineChoice, host: Host): EngineChoice {
  if (choice.kind === "sparse" && !choice.concave ? choice.sparseFits : choice.fits) return choice;
  const memory = choice.kind === "sparse" ? host.memory : arenaLimit(host);
  return refuseSize(program, choice.bytes, memory);
}

export async function startEngine(
  space: StateSpace,
  choice: EngineChoice,
  time: number,
  host: Host,
  options: EngineOptions,
  monitor: ProgressMonitor,
  discount?: number,
): Promise<Engine> {
  if (choice.concave) {
    const { ConcaveEngine } = await import("./concave/engine.js");
    return ConcaveEngine.create(space, time, host.memory, monitor, discount);
  }
  const threads = threadCount(host, options.threads);
  if (refuseUnfit(space.program, choice, host).kind === "sparse")
    return SparseEngine.create(space, time, choice.sparse, host, threads, monitor, discount);
  const { FactoredEngine } = await import("./factored/engine.js");
  return FactoredEngine.create(space, time, host, threads, monitor, discount);
}
