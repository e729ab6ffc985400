import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { requireEveryLikelihood } from "../../runtime/mdp/quantities.js";
import { engineCost } from "../../runtime/cost/engines.js";
import { RATES, SECOND } from "../../runtime/cost/rates.js";
import { checkCounts, lumpedMdpFor, lumpedSpace } from "../../runtime/lumping/solve.js";
import { passesOf } from "../../runtime/mdp/passes.js";
import { chooseEngine, type EngineOptions } from "../../runtime/engines/choose.js";
import { rowCount } from "../../runtime/engines/factored/steps.js";
import { arenaLimit } from "../../runtime/engines/factored/arena.js";
import { refuseHopeless, refuseUnlistable } from "../../runtime/engines/size.js";
import { refuseSize } from "../../runtime/mdp/too-large.js";
import { Fault } from "../../runtime/mdp/fault.js";
import type { Host } from "../../runtime/context/host.js";
import type { Program } from "../../runtime/mdp/program.js";
import { openEngine } from "../../runtime/solving/solve.js";
import { StateSpace } from "../../runtime/mdp/state-space.js";
import { validate } from "../../runtime/mdp/validate.js";
import type { Watch } from "../../runtime/context/watch.js";
import { requireSupport } from "../../runtime/mdp/supports.js";

/** Outcomes summed for each formula before `check` turns to sampling. */
const BUDGET = 2e7;
const BUDGET_IF_TOO_LARGE = 2e5;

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
  bytes: number;
  /** For one sweep. */
  multiplyAdds: number;
  seconds: number;
}

export interface Checked {
  states: number;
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

function costOf(
  program: Program,
  space: StateSpace,
  host: Host,
  options: EngineOptions = {},
): Checked["cost"] {
  try {
    if (program.definition.objective) requireSupport(program, "solve");
    refuseHopeless(program, host.memory);
    const { kind, bytes, fits, sparse } = chooseEngine(space, host, options);
    if (!fits) refuseSize(program, bytes, kind === "sparse" ? host.memory : arenaLimit(host));
    const { operations, sweep } = engineCost(program, { kind, sparse });
    const seconds = sweep / SECOND / (kind === "sparse" ? 1 : host.cores);
    return { engine: kind, bytes, multiplyAdds: operations, seconds };
  } catch (thrown) {
    if (thrown instanceof DiagnosticError && !(thrown instanceof Fault))
      return { refusal: thrown.message };
    throw thrown;
  }
}

function isQuick(cost: Checked["cost"]): boolean {
  return (
    "bytes" in cost &&
    cost.multiplyAdds * OPERATION_RATES[cost.engine] < BUDGET * OPERATION_RATES.sparse
  );
}

/** Throws the first fault that depends on the state. The next values of the `proved` states can have none. */
export async function check(
  program: Program,
  host: Host,
  watch: Watch,
  proved?: number[],
): Promise<{ checked: Checked; space: StateSpace }> {
  refuseUnlistable(program, host.memory);
  const space = await StateSpace.of(program, watch);
  const counts = program.definition.objective && lumpedMdpFor(program, host);
  const cost = counts
    ? costOf(counts.program, lumpedSpace(counts), host, { engine: "sparse" })
    : costOf(program, space, host);
  // Loops that take no time, and steps to states that are ruled out, show only in the model as a whole.
  const { objective, observations } = program.definition;
  const isBuilt =
    (counts || program.plan.instant || space.numbering.existing !== undefined) && isQuick(cost);
  if (isBuilt && counts) await checkCounts(counts, host, watch);
  else if (isBuilt) (await openEngine(program, host, {}, watch)).close();
  const isCovered = isBuilt && !program.plan.timed && observations.length === 0;
  const exhaustive = await validate(
    space,
    {
      budget: "refusal" in cost || (counts && space.size > BUDGET) ? BUDGET_IF_TOO_LARGE : BUDGET,
      solving: isCovered ? objective?.reward : undefined,
      proved,
    },
    watch,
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
    decisions: program.decisionCount,
    exhaustive,
    lacks,
    cost,
    algorithms: passesOf(program, !!counts),
    tables: tablesOf(counts?.program ?? program),
    beliefs: plansBeliefs && program.plan.beliefs !== undefined,
  } as const;
  return { checked, space };
}
