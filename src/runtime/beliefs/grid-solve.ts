// Solves a belief MDP, without its rows where the cost model finds that quicker or they do not fit.
import { solve } from "../constrained/any.js";
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import { engineCost, solveCost } from "../cost/engines.js";
import { RATES } from "../cost/rates.js";
import { chooseEngine } from "../engines/choose.js";
import { refuseHopeless } from "../engines/size.js";
import type { Program } from "../mdp/program.js";
import { StateSpace } from "../mdp/state-space.js";
import { solveOn, type SolveSettings } from "../solving/solve.js";
import { TabularSolution } from "../solving/tabular.js";
import type { BeliefMdp } from "./belief-mdp.js";
import { GridBackup } from "./grid-backup.js";
import { hasRulesToKeep } from "./kernel.js";
import { isLargeGrid, solveLargeGrid } from "./large-grid.js";
import { Pomdp } from "./pomdp.js";

/** Rows with fewer entries than this are built in a few hundredths of a second, and allow exact solvers. */
const FEW_ENTRIES = 3e5;
/** What is kept for one branch of one decision in one case, with its signal. */
const BYTES_PER_BRANCH = 50;

/** Whether every belief meets the same decisions and signals, and plain sweeps solve the problem. */
function hasFixedSignals(program: Program): boolean {
  const { plan, criterion, definition, equations } = program;
  return (
    (criterion === "discounted" || criterion === "horizon") &&
    !(
      plan.beliefs!.inProblem ||
      plan.timed ||
      plan.semiMarkov ||
      definition.stages ||
      equations.constraints
    ) &&
    !hasRulesToKeep(program) &&
    plan.evidence.every(({ quantities }) => quantities.every(({ continuous }) => !continuous))
  );
}

function isBetterWithoutRows(
  { program, simplex, tracking }: BeliefMdp,
  space: StateSpace,
  host: Host,
): boolean {
  const choice = chooseEngine(space, host);
  const { allEntries } = choice.sparse;
  if (allEntries < FEW_ENTRIES || (BYTES_PER_BRANCH * allEntries) / simplex.size > host.memory / 4)
    return false;
  const rate = tracking.size === 2 ? RATES.gridEntry.onLine : RATES.gridEntry.inSimplex;
  const rows = engineCost(program, choice);
  const own = {
    kind: "sparse",
    start: 0,
    build: 0,
    operations: allEntries,
    sweep: rate * allEntries,
  } as const;
  return !choice.fits || solveCost(program, own) < rows.start + solveCost(program, rows);
}

/** `pomdp` is the model whose belief MDP this is. */
export async function solveGrid(
  pomdp: Program,
  mdp: BeliefMdp,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<TabularSolution> {
  const { program, simplex, tracking } = mdp;
  if (isLargeGrid(pomdp, mdp, settings)) return solveLargeGrid(pomdp, mdp, host, settings, monitor);
  if (settings.engine || !hasFixedSignals(pomdp)) return solve(program, host, settings, monitor);
  refuseHopeless(program, host.memory);
  const space = await StateSpace.of(program, monitor);
  if (!isBetterWithoutRows(mdp, space, host)) return solve(program, host, settings, monitor);
  const backup = await GridBackup.create(space, simplex, new Pomdp(pomdp, tracking), monitor);
  if (!backup) return solve(program, host, settings, monitor);
  return new TabularSolution(program, await solveOn(backup, host, settings, monitor, false));
}
