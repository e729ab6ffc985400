// The finite problem on which rules are judged. Where beliefs move, it has them as one more state.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import type { Weights } from "../../runtime/beliefs/beliefs.js";
import type { Gridded } from "../../runtime/beliefs/gridded.js";
import { gaugesOf, seenState, type Situation } from "../../runtime/beliefs/situation.js";
import { FixedWeights, OnGrid } from "../../runtime/beliefs/strategy.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Solution } from "../../runtime/solving/solution.js";
import { type SolvedModel, startsOf } from "../../runtime/solving/solved-model.js";
import { choiceAt, type Lists } from "./list.js";

/** Whether it has a value and a decision for every state at every time. */
export function isWhole({ strategy }: SolvedModel): boolean {
  if (!(strategy instanceof FixedWeights || strategy instanceof OnGrid)) return false;
  const { program, data } = strategy.solution;
  return (
    program.criterion !== "horizon" ||
    [...data.frames].filter(
      ([time, { values, codes }]) => values && (codes || time === program.horizon),
    ).length > program.horizon
  );
}

export class Problem {
  /** The model's own. */
  readonly program: Program;
  readonly solution: Solution;
  readonly starts: (Situation & { probability: number })[];
  private readonly gridded?: Gridded;
  private readonly weights: Weights;

  constructor({ manager, main, strategy }: SolvedModel, weights?: Weights) {
    this.program = manager.program;
    this.solution = (strategy as FixedWeights | OnGrid).solution;
    this.gridded = strategy instanceof OnGrid ? strategy.gridded : undefined;
    this.weights = main.weights;
    // A start that tells of an unknown leads to other weights than those that were planned for.
    const isTold =
      this.program.plan.beliefs?.inStart &&
      !manager.foresees &&
      this.program.beliefs.cases.hypotheses.length > 1;
    this.starts = isTold ? [] : startsOf(this.program, weights);
    this.restore();
  }

  /** Puts back the weights that a fixed plan rests on. */
  restore(): void {
    this.program.beliefs.weights = this.weights;
  }

  /** The model's own point for one of the problem's, with its beliefs put in force. */
  enter(x: Point): Point {
    return this.gridded ? this.gridded.enter(x) : x;
  }

  pointOf(situation: Situation): Point {
    return this.gridded ? this.gridded.pointOf(situation) : situation.x.slice();
  }

  situationAt(state: number, time: number): Situation {
    const x = this.solution.program.point(time);
    this.solution.space.assign(x, state);
    return { x: this.enter(x).slice(), weights: this.program.beliefs.weights };
  }

  stageOf(x: Point): number {
    return this.program.stages.length > 1 ? x[0] : 0;
  }

  /** At the model's own point, with the beliefs in force; -1 if the rules give no allowed decision. */
  decide(lists: Lists, x: Point): number {
    const decision = choiceAt(lists[this.stageOf(x)], x)?.decide(x) ?? -1;
    return this.allows(x, decision) ? decision : -1;
  }

  allows(x: Point, decision: number): boolean {
    if (decision >= 0) this.program.decide(x, decision);
    return decision >= 0 && this.program.equations.allows(x) === 1;
  }

  /** As `--at` takes it. */
  show({ x, weights }: Situation): Witness {
    const { program } = this;
    const beliefs = this.gridded ? gaugesOf(program) : [];
    return {
      ...seenState(program, x),
      ...(program.criterion === "horizon" && { time: x[program.timeSlot] }),
      ...Object.fromEntries(beliefs.map(({ name, read }) => [name, read(weights)])),
    };
  }
}
