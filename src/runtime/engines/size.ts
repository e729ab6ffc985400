// What each engine would need, so that the cheaper is taken and a hopeless model is refused at once.
import { roughCount } from "../../base/diagnostics/wording.js";
import { meanDecisions, MOST_DECISIONS, TOO_MANY_DECISIONS } from "../mdp/decisions.js";
import { Dynamics } from "../mdp/dynamics.js";
import { Fault } from "../mdp/fault.js";
import type { Program } from "../mdp/program.js";
import { Streams } from "../context/random.js";
import { MOST_OUTCOMES } from "../mdp/start.js";
import { refuse, refuseSize, TooManyOutcomes } from "../mdp/too-large.js";
import { StateSpace } from "../mdp/state-space.js";
import { Movement } from "./movement.js";
import { RowStore } from "./row-store.js";
import { mayHaveKernel, MOST_KERNEL_OUTCOMES, MOST_UNROLLED, SHORT_ROW } from "./rows/limits.js";

/** States are numbered in 32 bits. Under `states where`, it also bounds the tests that list them. */
const MOST_COMBINATIONS = 2e9;
/** Up to this many combinations, listing is too quick to need an estimate first. */
const FEW_COMBINATIONS = 1e6;
/** What the factored engine needs for each state that `states where` leaves, with its two lists of them. */
const BYTES_PER_LISTED_STATE = 60;
/** Two vectors of values and a policy. */
export const BYTES_PER_STATE = 20;

/** Listing this many decisions takes about as long as sampling a row, so a longer list serves several tries. */
const LISTED_FOR_A_TRY = 200;

/** Longer rows are not compared in a sample, and so are taken to differ. */
export const LONGEST_SHARED_ROW = 1000;

export interface SparseEstimate {
  pairs: number;
  /** In the distinct rows, and in all rows. */
  entries: number;
  allEntries: number;
  bytes: number;
  /** Whether a kernel is expected to build the rows. */
  hasKernel?: boolean;
  /** About how many steps the slowest state takes to cross its set. */
  crossing?: number;
}

/** Under `states where`, refuses what would take too long or too much memory even to list. */
export function refuseUnlistable(program: Program, memory: number): void {
  if (!program.plan.restricted || program.stateCount <= FEW_COMBINATIONS) return;
  const advice =
    "Narrow each state's set to the values that `states where` leaves it, or use fewer variables.";
  if (program.stateCount * program.stages.length > Number.MAX_SAFE_INTEGER)
    refuse(program, "there are too many combinations of states to number", advice);
  const { states, tests } = StateSpace.estimate(program);
  if (states * BYTES_PER_LISTED_STATE > memory)
    refuseSize(program, states * BYTES_PER_LISTED_STATE, memory);
  if (tests > MOST_COMBINATIONS)
    refuse(
      program,
      `at most ${roughCount(MOST_COMBINATIONS)} combinations of states can be tried`,
      advice,
    );
}

/** The refusals that need no look at every state. */
export function refuseHopeless(program: Program, memory: number): void {
  const { plan, stateCount, definition } = program;
  refuseUnlistable(program, memory);
  if (!plan.restricted && stateCount * BYTES_PER_STATE > memory)
    refuseSize(program, stateCount * BYTES_PER_STATE, memory);
  if (!plan.restricted && stateCount > MOST_COMBINATIONS)
    refuse(program, `at most ${roughCount(MOST_COMBINATIONS)} states can be numbered`);
  if (program.decisionCount > MOST_DECISIONS && !program.equations.mayAllow)
    refuse(program, `at most ${roughCount(MOST_DECISIONS)} decisions can be tried`);
  for (const { outcomes } of plan.factors)
    if (outcomes > MOST_OUTCOMES) throw new TooManyOutcomes(program, outcomes);
  plan.doubts.rewards.forEach((doubt, reward) => {
    if (doubt && doubt.outcomes > MOST_OUTCOMES)
      throw new TooManyOutcomes(program, doubt.outcomes, definition.rewards[reward]);
  });
}

export function guessedRowLength({ plan, stages }: Program): number {
  const lengthIn = (stage: number): number =>
    plan.factors.reduce(
      (product, factor) => product * ((factor.stage ?? 0) === stage ? factor.entries : 1),
      1,
    );
  return Math.max(...stages.map((_, stage) => lengthIn(stage)));
}

/** The same, but no longer than there are states. */
export function guessedRowLengthIn({ program, size }: StateSpace): number {
  return Math.min(size, guessedRowLength(program));
}

/** From the plan's own guesses, which are never far too low. */
export function guessSparse(space: StateSpace): SparseEstimate {
  const { program, size } = space;
  const pairs = size * meanDecisions(space);
  if (pairs === Infinity) refuse(program, TOO_MANY_DECISIONS);
  const entries = pairs * guessedRowLengthIn(space);
  return { pairs, entries, allEntries: entries, bytes: 16 * pairs + 12 * entries };
}

/**
 * How many distinct rows there are, from how often each was met in a sample (Chao 1984). Only the
 * rare ones tell of those not met, since a few, such as those of a replacement, may be very common.
 */
export function distinctRows(timesMet: number[], pairs: number): number {
  const [once, twice] = [1, 2].map((times) => timesMet.filter((own) => own === times).length);
  const isTooFewTwice = twice < 5 && once > 10 * twice;
  // Chao's estimate is a lower bound, so four times as many are allowed for.
  const unmet = isTooFewTwice ? Infinity : (2 * once ** 2) / Math.max(1, twice);
  return timesMet.length === 0 ? pairs : Math.min(pairs, timesMet.length + unmet);
}

/** From a sample of states and decisions. */
export function sampleSparse(space: StateSpace, time: number): SparseEstimate {
  const { program, size } = space;
  const dynamics = new Dynamics(space);
  const uniform = new Streams(1).stream(0);
  const x = program.point(time);
  const store = new RowStore();
  const outcomes = program.plan.factors.reduce((sum, factor) => sum + factor.outcomes, 0);
  let tried = 0;
  let offered = 0;
  let states = 0;
  let allowed = 0;
  let entries = 0;
  let inLongRows = 0;
  let longRows = 0;
  const timesMet: number[] = [];
  const [movement, forMoves] = [new Movement(space), new Streams(1).stream(1)];
  let work = 0;
  // Short rows from a kernel are not shared, and it is only their sharing that takes a large sample to tell.
  const isPlain =
    mayHaveKernel(space) &&
    guessedRowLength(program) <= SHORT_ROW &&
    program.decisionCount <= MOST_UNROLLED.decisions;
  while (tried < (isPlain ? 400 : Math.min(2000, 300 + size / 100)) && work < 2e5) {
    tried++;
    if (offered <= LISTED_FOR_A_TRY * tried || !program.equations.mayAllow) {
      space.assign(x, Math.floor(uniform() * size));
      offered += program.decisionsAt(x).length;
      states++;
    }
    const decisions = program.decisionsAt(x);
    program.decide(x, decisions[Math.floor(uniform() * decisions.length)] ?? 0);
    if (program.stopAt(x) !== -1 || program.equations.allows(x) !== 1) continue;
    allowed++;
    try {
      const count = dynamics.width(x);
      entries += count;
      work += outcomes + Math.min(count, 1000);
      movement.add(x, dynamics.sample(x, forMoves));
      if (count > LONGEST_SHARED_ROW) {
        inLongRows += count;
        longRows++;
        continue;
      }
      const row = store.add(dynamics.successors(x));
      timesMet[row] = (timesMet[row] ?? 0) + 1;
    } catch (thrown) {
      // Building the rows finds it again, in the first state that has it.
      if (!(thrown instanceof Fault)) throw thrown;
    }
  }
  const pairs = (size * (offered / states) * (allowed + 1)) / (tried + 1);
  const length = Math.max(1, entries / Math.max(1, allowed));
  const hasKernel = length <= MOST_KERNEL_OUTCOMES && mayHaveKernel(space);
  const isShared =
    !hasKernel || length > SHORT_ROW || program.decisionCount > MOST_UNROLLED.decisions;
  const longPairs = (pairs * longRows) / Math.max(1, allowed);
  const shortRows = isShared ? distinctRows(timesMet, pairs - longPairs) : pairs - longPairs;
  const stored =
    shortRows * Math.max(1, (entries - inLongRows) / Math.max(1, allowed - longRows)) +
    (longPairs * inLongRows) / Math.max(1, longRows);
  return {
    pairs,
    entries: stored,
    allEntries: pairs * length,
    bytes: 16 * pairs + (shortRows + longPairs) * (isShared ? 20 : 4) + 12 * stored,
    hasKernel,
    crossing: movement.crossing,
  };
}
