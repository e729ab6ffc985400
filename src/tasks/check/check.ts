import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { requireEveryLikelihood } from "../../runtime/mdp/quantities.js";
import { engineCost, factoredCost, sparseCost } from "../../runtime/cost/engines.js";
import { RATES, SECOND } from "../../runtime/cost/rates.js";
import type { LumpedMdp } from "../../runtime/lumping/lumped-mdp.js";
import { checkCounts, lumpedMdpFor, lumpedSpace } from "../../runtime/lumping/solve.js";
import { passesOf } from "../../runtime/mdp/passes.js";
import { chooseEngine, type EngineChoice } from "../../runtime/engines/choose.js";
import { rowCount } from "../../runtime/engines/factored/steps.js";
import { tryEveryRow } from "../../runtime/engines/rows/build.js";
import { refuseUnlistable } from "../../runtime/engines/size.js";
import { statesAndEngine } from "../../runtime/engines/states.js";
import { Fault } from "../../runtime/mdp/fault.js";
import type { Host } from "../../runtime/context/host.js";
import type { Program } from "../../runtime/mdp/program.js";
import { openEngine } from "../../runtime/solving/solve.js";
import { StateSpace } from "../../runtime/mdp/state-space.js";
import { validate } from "../../runtime/mdp/validate.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { requireSupport } from "../../runtime/mdp/supports.js";

/** Outcomes summed before `check` turns to sampling. */
const BUDGET = 2e7;
const BUDGET_IF_TOO_LARGE = 2e5;

/** Every row is tried if a kernel would build them in this many nanoseconds. Not keeping them halves that. */
const BY_KERNEL = 2 * SECOND;
/** What the command takes with any model: Node, the compiler and a thread. */
const PROCESS_BYTES = 8e7;
/** Explicit rows with more pairs and entries than this are swept by several threads. */
const ON_ALL_CORES = 3e5;

const OPERATION_RATES = { factored: RATES.multiplyAdd, sparse: RATES.sweptEntry };

/** One factor of the plan: the next states that share draws, and what they depend on. */
export interface Table {
  stage?: string;
  gives: string[];
  reads: string[];
  rows: number;
}

export interface Cost {
  engine: "sparse" | "factored";
  /** The peak of the whole process. */
  bytes: number;
  /** For one sweep. */
  multiplyAdds: number;
  seconds: number;
}

export interface Checked {
  states: number;
  /** How many of them can be reached from the start, where `solve` would cover only those. */
  reachable?: number;
  decisions: number;
  /** Whether every state and decision was checked, or only a sample. */
  exhaustive: boolean;
  /** What the model must be given before it can be solved. */
  lacks?: "state" | "objective";
  /** How it would be solved, or why it cannot be. */
  cost: Cost | { refusal: string };
  /** The passes that solving would use. */
  algorithms: string[];
  tables: Table[];
  /** Whether solving also tracks beliefs, which the cost leaves out. */
  beliefs: boolean;
  /** With `within`, solving chooses its own points. The counts and the cost are then those of the points that were checked. */
  continuous?: true;
}

function tablesOf(program: Program): Table[] {
  const { plan, slots, definition } = program;
  const names = (some: number[]): string[] => some.map((slot) => slots[slot].name);
  return plan.factors.map(({ stage = 0, targets, parents }) => ({
    stage: definition.stages?.[stage].name,
    gives: names(targets),
    reads: names(parents),
    rows: rowCount({ sizes: slots.map(({ size }) => size), joint: plan.joint }, parents),
  }));
}

function costOf(program: Program, choice: EngineChoice, { cores }: Host): Cost {
  const { operations, sweep } = engineCost(program, choice);
  const isShared =
    choice.kind === "factored" ||
    (operations > ON_ALL_CORES && !program.plan.timed && !choice.concave);
  return {
    engine: choice.kind,
    bytes: Math.round(PROCESS_BYTES + choice.bytes),
    multiplyAdds: operations,
    seconds: sweep / SECOND / (isShared ? cores : 1),
  };
}

/** How `solve` would go about it. */
interface Approach {
  cost: Checked["cost"];
  choice?: EngineChoice;
  counts?: LumpedMdp;
  /** The states that would be solved for, and those that can be asked about. */
  solved?: StateSpace;
  covered?: StateSpace;
}

async function approachTo(
  program: Program,
  host: Host,
  monitor: ProgressMonitor,
): Promise<Approach> {
  try {
    if (program.definition.objective) requireSupport(program, "solve");
    const counts = program.definition.objective && lumpedMdpFor(program, host);
    if (counts) {
      const choice = chooseEngine(lumpedSpace(counts), host, { engine: "sparse" });
      return { cost: costOf(counts.program, choice, host), counts };
    }
    const [solved, choice, whole] = await statesAndEngine(
      program,
      host,
      { reachedOnly: true },
      monitor,
    );
    return { cost: costOf(program, choice, host), choice, solved, covered: whole ?? solved };
  } catch (thrown) {
    if (thrown instanceof DiagnosticError && !(thrown instanceof Fault))
      return { cost: { refusal: thrown.message } };
    throw thrown;
  }
}

function isQuick(cost: Checked["cost"]): boolean {
  return (
    "bytes" in cost &&
    cost.multiplyAdds * OPERATION_RATES[cost.engine] < BUDGET * OPERATION_RATES.sparse
  );
}

/** Works out the transition, the `require`s and the objective's reward everywhere, if that is quick, and says whether it did. */
async function triesEveryStep(
  space: StateSpace,
  { cost, choice, counts, solved }: Approach,
  host: Host,
  monitor: ProgressMonitor,
): Promise<boolean> {
  const { program, numbering, size } = space;
  const { plan, horizon } = program;
  // Loops that take no time, and steps to states that are ruled out, show only in the model as a whole.
  const needsEngine = plan.instant || (plan.restricted && numbering.existing !== undefined);
  if ((counts || needsEngine) && isQuick(cost) && (counts || space === solved)) {
    if (counts) await checkCounts(counts, host, monitor);
    else (await openEngine(program, host, {}, monitor)).close();
    return !plan.timed;
  }
  if (numbering.isExplored && !plan.restricted) return true;
  if (!choice?.sparse.hasKernel) return false;
  const share = (size / solved!.size) * (plan.timed ? horizon : 1);
  // Otherwise each factor is tried on what it reads, as in filling its table.
  const most = Math.min(BY_KERNEL, factoredCost(program).build);
  return share * sparseCost(program, choice.sparse).build < most && tryEveryRow(space, monitor);
}

/** All the states, or where they are too many to list, those that are `covered`. */
async function listed(
  program: Program,
  { covered }: Approach,
  host: Host,
  monitor: ProgressMonitor,
): Promise<StateSpace> {
  if (covered && (program.plan.restricted || !covered.numbering.isExplored)) return covered;
  refuseUnlistable(program, host.memory);
  return StateSpace.of(program, monitor);
}

/** Throws the first fault that depends on the state. The next values of the `proved` states can have none. */
export async function check(
  program: Program,
  host: Host,
  monitor: ProgressMonitor,
  proved?: number[],
): Promise<{ checked: Checked; space: StateSpace }> {
  const approach = await approachTo(program, host, monitor);
  const { cost, counts, solved } = approach;
  const space = await listed(program, approach, host, monitor);
  const covered = approach.covered ?? space;
  const { objective, observations } = program.definition;
  const isTried = await triesEveryStep(covered, approach, host, monitor);
  const exhaustive = await validate(
    covered,
    {
      budget: "refusal" in cost || (counts && space.size > BUDGET) ? BUDGET_IF_TOO_LARGE : BUDGET,
      solving: isTried && observations.length === 0 ? objective?.reward : undefined,
      proved,
    },
    monitor,
  );
  const plansBeliefs =
    program.definition.learning.mode === "active" || program.slots.some(({ hidden }) => hidden);
  for (const group of program.plan.evidence) {
    if (plansBeliefs && group.informative) requireEveryLikelihood(program, group);
  }
  const isEmpty = program.states.length + program.actions.length === 0;
  const lacks = objective ? undefined : isEmpty ? "state" : "objective";
  const checked = {
    states: space.size,
    reachable: solved?.numbering.isExplored ? solved.size : undefined,
    decisions: program.decisionCount,
    exhaustive,
    lacks,
    cost,
    algorithms: passesOf(program, { ...solved?.numbering, isLumped: !!counts }).concat(
      approach.choice?.concave ? "branch and bound" : [],
    ),
    tables: tablesOf(counts?.program ?? program),
    beliefs: plansBeliefs && !!(program.plan.beliefs ?? program.definition.counting),
    continuous: program.equations.continuous && true,
  } as const;
  return { checked, space };
}
