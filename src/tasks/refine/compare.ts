// How a finer model's solution differs from the first, at the first one's states.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { evaluate } from "../../runtime/evaluation/evaluate.js";
import type { Host } from "../../runtime/context/host.js";
import { rangeOf } from "../../runtime/solving/solution.js";
import { seenState, type Situation } from "../../runtime/mdp/situation.js";
import { type PolicyData } from "../../runtime/policies/policies.js";
import { ANY_TIME } from "../../runtime/policies/table.js";
import { Streams } from "../../runtime/context/random.js";
import type { Bounded, Solution } from "../../runtime/solving/solution.js";
import type { SolveSettings } from "../../runtime/solving/solve.js";
import type { SolvedModel } from "../../runtime/planning/solved-model.js";
import { decidingWork } from "../../runtime/solving/work.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { actionAt } from "../explain/decisions.js";

const MOST = { states: 5000, examples: 5 };

export interface Change {
  state: Witness;
  from: Witness;
  to: Witness;
  /** Of the first decision, on the finer model; null where it lowers the long run, or is not allowed. */
  loss: number | null;
}

export interface Comparison {
  /** At time 0 and the first beliefs: how many states were compared, and whether those are all. */
  compared: number;
  isSample: boolean;
  /** Over those states; absent where values are known only from the start. */
  largestMove?: number;
  /** How many have a decision that is no longer among the best, and those that lose most. */
  changed?: number;
  examples: Change[];
}

/** 0 where the bounds cannot tell the two apart. */
export function moveBetween(before: Bounded, after: Bounded): number {
  const [was, is] = [before, after].map(rangeOf);
  return is.lower > was.upper || is.upper < was.lower ? after.value - before.value : 0;
}

function valueAt(strategy: Solution, situation: Situation): Bounded {
  const { table } = strategy;
  if (strategy.continuous) return strategy.continuous.valueAt(situation.x.slice());
  if (!table) return strategy.answer(situation.x, situation.weights);
  return table.storedBounds(table.space.indexAt(situation.x), 0);
}

/** In counted seconds. α-vectors and collocation store no decisions, so each must be worked out. */
export function comparingWork({ strategy }: SolvedModel): number {
  if (!strategy.vectors && !strategy.continuous) return 0;
  return 2 * Math.min(strategy.space.size, MOST.states) * decidingWork(strategy, false);
}

export async function compare(
  coarse: SolvedModel,
  fine: SolvedModel,
  monitor: ProgressMonitor,
): Promise<Comparison> {
  const both = [coarse, fine];
  const { program } = coarse.manager;
  const { space } = coarse.strategy;
  const hasValues = both.every(({ strategy }) => !strategy.vectors);
  const decides = program.actions.length > 0 && !program.equations.constraints;
  const uniform = new Streams(1).stream(0);
  const stride = Math.max(1, space.size / MOST.states);
  const changes: Change[] = [];
  let [compared, largestMove] = [0, 0];
  for (let k = 0; k < Math.min(space.size, MOST.states); k++) {
    await monitor.proceed("Comparing policies");
    const state = Math.floor(k * stride) + Math.floor(uniform() * Math.floor(stride));
    const [before, after] = both.map(({ manager, main }): Situation => {
      const x = manager.program.point();
      space.assign(x, state);
      return { x, weights: main.weights };
    });
    if (program.writtenAt(before.weights).stopAt(before.x) >= 0) continue;
    compared++;
    const move = hasValues
      ? moveBetween(valueAt(coarse.strategy, before), valueAt(fine.strategy, after))
      : 0;
    if (Math.abs(move) > Math.abs(largestMove)) largestMove = move;
    const decision = coarse.strategy.decide(before.x, before.weights);
    if (!decides) continue;
    const from = actionAt(program, before.x, decision);
    const isFrom = (action: Witness): boolean => JSON.stringify(action) === JSON.stringify(from);
    const finer = fine.strategy.decide(after.x, after.weights);
    if (isFrom(actionAt(fine.manager.program, after.x, finer))) continue;
    const answer = fine.strategy.answer(after.x, after.weights);
    const { action, choices } = answer;
    const { lower, upper } = rangeOf(answer);
    const loss =
      fine.strategy.continuous?.lossOf(before.x) ??
      choices.find((choice) => isFrom(choice.action))?.loss ??
      null;
    if (loss === null || loss > upper - lower)
      changes.push({ state: seenState(program, before.x), from, to: action!, loss });
  }
  const size = ({ loss }: Change): number => loss ?? Number.MAX_VALUE;
  return {
    compared,
    isSample: stride > 1,
    largestMove: hasValues ? largestMove : undefined,
    changed: decides ? changes.length : undefined,
    examples: changes.sort((a, b) => size(b) - size(a)).slice(0, MOST.examples),
  };
}

/** What the first model's table, read at the nearest point, loses from the start of the finer one. */
export async function tableLoss(
  { strategy, manager: { program } }: SolvedModel,
  { manager: { program: world }, headline }: SolvedModel,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<number | undefined> {
  const { criterion, equations, definition, plan } = program;
  if (!strategy.table || !equations.start || equations.constraints) return undefined;
  const { frames, numbering } = strategy.table.data;
  const times =
    criterion === "horizon" ? Array.from({ length: program.horizon }, (_, time) => time) : [0];
  if (
    program.actions.length === 0 ||
    plan.beliefs?.inStart ||
    times.some((time) => !frames.get(time)?.codes)
  )
    return undefined;
  const codes = new Map(
    times.map((time) => [criterion === "horizon" ? time : ANY_TIME, frames.get(time)!.codes!]),
  );
  const policy: PolicyData = { name: "The table", kind: "table", mode: "none", numbering, codes };
  // Where the finer model lists more decisions, the table's numbers are not its numbers.
  if (world.decisionCount !== program.decisionCount) return undefined;

  const trial = {
    manager: program,
    world,
    policies: [policy],
    weights: plan.beliefs && strategy.program.weights,
    solved: true,
  };
  const { policies, converged } = await evaluate(trial, host, { ...settings, steps: 0 }, monitor);
  const { mean, lower, upper } =
    policies[0].rewards[definition.rewards[definition.objective!.reward]];
  return converged
    ? Math.max(0, program.sign * moveBetween({ value: mean, lower, upper }, headline!))
    : undefined;
}
