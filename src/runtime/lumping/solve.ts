// Solves a model on the counts of its exchangeable parts, where the cost model finds that quicker.
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import { factoredCost, solveCost, sparseCost } from "../cost/engines.js";
import { RATES } from "../cost/rates.js";
import { chooseEngine, type EngineOptions } from "../engines/choose.js";
import { BYTES_PER_STATE } from "../engines/size.js";
import type { Program } from "../mdp/program.js";
import { StateSpace } from "../mdp/state-space.js";
import { validate } from "../mdp/validate.js";
import { openEngine, type SolveSettings, solveUnconstrained } from "../solving/solve.js";
import { throughStore } from "../solving/store.js";
import { isHopeless } from "./foresight.js";
import { LumpedMdp } from "./lumped-mdp.js";
import { Parts } from "./parts.js";
import { LumpedSolution } from "./solution.js";
import { tallyCount } from "./tallies.js";

/** The most numbers in the tables of all tallies, and the most placements at all of them together. */
const [MOST_TALLIED, MOST_PLACEMENTS] = [2e7, 4e6];
/** The outcomes of the rewards that are not the objective's which are tried for faults. */
const SAMPLED_OUTCOMES = 1e6;

/** In nanoseconds, for the model as it is written. */
function plainCost(program: Program, { memory }: Host): number {
  if (program.stateCount * BYTES_PER_STATE > memory) return Infinity;
  const cost = factoredCost(program);
  return cost.start + solveCost(program, cost);
}

export function lumpedSpace({ program }: LumpedMdp): StateSpace {
  return new StateSpace(program, { order: program.states });
}

/** Undefined where the model has no exchangeable parts, or counting them is not the quicker way. */
export function lumpedMdpFor(
  program: Program,
  host: Host,
  { engine }: EngineOptions = {},
): LumpedMdp | undefined {
  const { alike } = program.plan;
  if (!alike || engine === "factored") return undefined;
  const kinds = alike.groups.map(([{ states }]) => program.combinations(states));
  const tallies = alike.groups.reduce(
    (count, { length }, k) => count * tallyCount(length, kinds[k]),
    1,
  );
  if (!(tallies * Math.max(...kinds) <= MOST_TALLIED)) return undefined;
  const plain = alike.isForced ? Infinity : plainCost(program, host);
  // Each placement will take a row, whose making goes through up to all the tallies.
  const affordable = plain / (RATES.pair + RATES.sweptEntry * tallies);
  const budget = Math.min(MOST_PLACEMENTS, affordable);
  if (tallies > budget) return undefined;
  const parts = new Parts(program);
  const mdp = !isHopeless(parts, budget, host.memory) && LumpedMdp.of(parts, budget);
  if (!mdp) return undefined;
  const { fits, sparse } = chooseEngine(lumpedSpace(mdp), host, { engine: "sparse" });
  return fits && solveCost(mdp.program, sparseCost(mdp.program, sparse)) < plain ? mdp : undefined;
}

/** Throws the first fault that building the rows on counts meets. */
export async function checkCounts(
  mdp: LumpedMdp,
  host: Host,
  monitor: ProgressMonitor,
): Promise<void> {
  try {
    (await openEngine(mdp.program, host, { engine: "sparse" }, monitor)).close();
  } catch (thrown) {
    throw mdp.inOwnTerms(thrown);
  }
}

/** `key` is what the settings' store files the model's solution under. */
export async function solveOnCounts(
  mdp: LumpedMdp,
  key: string,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<LumpedSolution> {
  const { program } = mdp.parts;
  const lumped: SolveSettings = {
    ...settings,
    engine: "sparse",
    reachedOnly: false,
    from: settings.from?.lumped,
    asked: settings.asked?.map((situation) => ({ ...situation, x: mdp.pointOf(situation.x) })),
  };
  const whole = new StateSpace(program, { order: program.states });
  await validate(
    whole,
    { budget: SAMPLED_OUTCOMES, solving: program.definition.objective!.reward },
    monitor,
  );
  try {
    const name = settings.store ? `${key} on counts ${mdp.signature}` : key;
    const { data } = await throughStore(name, mdp.program, lumped, (own) =>
      solveUnconstrained(mdp.program, host, own, monitor),
    );
    return new LumpedSolution(mdp, data);
  } catch (thrown) {
    throw mdp.inOwnTerms(thrown);
  }
}
