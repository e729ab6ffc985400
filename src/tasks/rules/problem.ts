// The finite problem on which rules are judged. Where beliefs move, it has them as one more state.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import type { BeliefMdp } from "../../runtime/beliefs/belief-mdp.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import { beliefSummariesOf } from "../../runtime/beliefs/marginals.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { seenState, type Situation, startsOf } from "../../runtime/mdp/situation.js";
import { anyTableOf } from "../../runtime/solving/solution.js";
import { type SolvedModel } from "../../runtime/planning/solved-model.js";
import { choiceAt, type Lists } from "./list.js";
import type { TabularSolution } from "../../runtime/solving/tabular.js";

/** Whether it has a value and a decision for every state at every time. */
export function isWhole({ strategy }: SolvedModel): boolean {
  if (strategy.continuous) return true;
  const table = anyTableOf(strategy);
  if (!table) return false;
  const { program, data } = table.lumped ?? table;
  return (
    program.criterion !== "horizon" ||
    [...data.frames].filter(
      ([time, { values, codes }]) => values && (codes || time === program.horizon),
    ).length > program.horizon
  );
}

/** The model as rules see it. */
export class Setting {
  /** The model's own. */
  readonly program: Program;
  readonly starts: (Situation & { probability: number })[];
  protected readonly grid?: BeliefMdp;
  readonly weights: Weights;

  constructor({ manager, main, strategy }: SolvedModel, weights?: Weights) {
    this.program = manager.program;
    this.grid = strategy.grid?.mdp;
    this.weights = main.weights;
    // A start that tells of an unknown leads to other weights than those that were planned for.
    const isTold =
      this.program.plan.beliefs?.inStart &&
      !manager.learnsActively &&
      this.program.beliefs.cases.hypotheses.length > 1;
    this.starts = isTold ? [] : startsOf(this.program, weights);
  }

  stageOf(x: Point): number {
    return this.program.stages.length > 1 ? x[0] : 0;
  }

  /** -1 if the rules give no allowed decision. */
  decide(lists: Lists, at: Situation): number {
    const decision = choiceAt(lists[this.stageOf(at.x)], at)?.decide(at.x, at.weights) ?? -1;
    return this.allows(at, decision) ? decision : -1;
  }

  allows({ x, weights }: Situation, decision: number): boolean {
    if (decision >= 0) this.program.decide(x, decision);
    return decision >= 0 && this.program.writtenAt(weights).equations.allows(x) === 1;
  }

  /** As `--at` takes it. */
  show({ x, weights }: Situation): Witness {
    const { program } = this;
    const beliefs = this.grid ? beliefSummariesOf(program) : [];
    return {
      ...seenState(program, x),
      ...(program.criterion === "horizon" && { time: x[program.timeSlot] }),
      ...Object.fromEntries(beliefs.map(({ name, read }) => [name, read(weights)])),
    };
  }
}

export class Problem extends Setting {
  readonly solution: TabularSolution;

  constructor(solved: SolvedModel, weights?: Weights) {
    super(solved, weights);
    this.solution = anyTableOf(solved.strategy)!;
  }

  /** The model's own situation at one of the problem's points. Its point is `x`, or else is written into `room`. */
  situationOf(x: Point, room?: Point): Situation {
    return this.grid?.situationAt(x, room) ?? { x, weights: this.weights };
  }

  pointOf(situation: Situation): Point {
    return this.grid?.pointOf(situation) ?? situation.x.slice();
  }

  situationAt(state: number, time: number): Situation {
    const x = this.solution.program.point(time);
    this.solution.space.assign(x, state);
    return this.situationOf(x);
  }
}
