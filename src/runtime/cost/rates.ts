// The one cost model: what each elementary piece of work takes, in nanoseconds of one core. Costs are
// counts times these rates, and are never timed, so that what a budget allows is the same on every machine.
//
// `test/bench/rates.js` measures processor time against the estimates. On 24 standard and published
// models, four in five estimates of a sweep were within a factor of 2, of building an engine within 6,
// and of a simulated step within 10. A whole solve can be far off, since its sweeps are not known beforehand.

/** For turning costs into the seconds that users read. */
export const SECOND = 1e9;

export const RATES = {
  /** One multiply-add in the factored engine's kernels, and one entry of a sweep over sparse rows. */
  multiplyAdd: 0.11,
  sweptEntry: 1.4,
  /** How many times its own time a sweep takes with the solver's work, as fitted to whole solves of 22 models. */
  solver: { factored: 3.3, sparse: 2 },
  /** Compiling the kernels, and what each step of a later stage adds to that. */
  kernels: 2.5e8,
  kernelStep: 1.5e7,
  /** Trying one decision in one state: its `require`s, its rewards, and finding its row. */
  pair: 300,
  /** Making the kernel for explicit rows, and then building and storing one pair and one entry by it, which is compared with those before it. */
  inKernel: { start: 8e7, pair: 20, entry: 15, earlierEntry: 1 },
  /** Noting a new state while exploring, and numbering it afterwards. */
  stateFound: 400,
  /** Proving a run of an action's values concave, and searching it in one sweep. */
  cutPiece: 600,
  searchedPiece: 450,
  /** Computing one joint outcome of the draws behind a factor or an `expected`. */
  outcome: 60,
  /** Storing one entry of a sparse row, and one of a factor's table. */
  rowEntry: 100,
  tableEntry: 30,
  /** Adding one term to a mean, or making one value of a discrete distribution. */
  term: 5,
  valueMade: 15,
  /** One point of a continuous draw that is integrated. */
  integrated: 200,
  /** One operation of the model's graph, and making a distribution with a random number for it. */
  operation: 10,
  draw: 200,
  /** What a simulated step takes besides the model's own work: to decide, to check and to record. */
  simulatedStep: 1000,
  /** What a step in a search takes besides its draws, and more for each slot of the point. */
  bareStep: 60,
  slot: 12,
  /** What following a found policy adds to that step, and more for each case of the unseen if beliefs move. */
  followedStep: 300,
  followedCase: 4000,
  /** Reading one state's part of a fitted value function. */
  fittedState: 50,
  /** One entry of a belief MDP in a sweep without rows, with two cases of the unseen and with more. */
  gridEntry: { onLine: 1.5, inSimplex: 10 },
  /** Updating a belief, as timed on models with a few hypotheses. */
  beliefUpdate: 2e4,
  /** Deciding by α-vectors, as timed on a model with one grid and two hypotheses. */
  vectorDecision: 1e5,
  /** Listing and then summing one branch of a decision, at one vector of counts. */
  countedBranch: 170,
  /** Applying a list of rules in one state, and on explicit rows finding its place in the chain's graph. */
  ruledState: { factored: 500, sparse: 2000 },
  /** One outcome under one hypothesis in a backup of α-vectors. Between grid points, no signal is met twice. */
  signal: { atState: 70, between: 1200 },
};

/** What sampling a distribution takes once it is made, by its family. */
export const SAMPLING_RATES = {
  normal: 50,
  lognormal: 70,
  lognormalByMean: 100,
  uniform: 10,
  gamma: 3000,
  gammaByMean: 3000,
  beta: 8000,
  betaByMean: 8000,
  dirichlet: 8000,
  categorical: 10,
  bernoulli: 10,
  choice: 10,
  binomial: 30,
  poisson: 30,
  negbinomial: 30,
  betabinomial: 30,
  multinomial: 30,
  nodes: 0,
  quantiles: 0,
  rounded: 10,
};

/** Counts that cannot be known beforehand. */
export const USUAL = {
  /** The sweeps of one solve without a horizon. */
  sweeps: 60,
  /** Where decisions are searched, each policy is evaluated on its rows, for about one more sweep's time. */
  searchedSweeps: 25,
  /** How often solving one policy's equations goes through its rows. */
  evaluationPasses: 60,
  /** The solves that `subject to` needs. */
  constrainedSolves: 20,
  /** The values of a count, such as a Poisson draw, whose parameters vary. */
  countValues: 64,
};

/**
 * Sweeps for each step that the slowest state takes to cross its set, and for each of the 1 / (1 - discount)
 * steps that a reward lasts. On explicit rows, solving in place or by elimination takes about as much as
 * `mostOnRows` sweeps, however slowly the process mixes. From grid worlds, queues and replacement problems.
 */
export const MIXING = { crossings: 2, lifetimes: 5, mostOnRows: 120 };

/** What filling a factor's table takes. */
export function tableCost(
  rows: number,
  { outcomes, entries, computed }: { outcomes: number; entries: number; computed?: object },
): number {
  return computed ? 0 : rows * (RATES.outcome * outcomes + RATES.tableEntry * entries);
}
