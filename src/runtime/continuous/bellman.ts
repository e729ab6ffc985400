// The Q-value of one decision, under values that are kept on a mesh.
//
// Every criterion is taken as a discounted one. A plain total and an average lose a tiny `leak` in each
// step, which makes their equations regular whatever the policy. An average's rewards are counted from
// `gain`, and the average from a state is then `gain` plus `leak` times its value.
import type { Formula, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import type { Axis } from "./axis.js";
import type { Block, Mesh } from "./mesh.js";
import { Row } from "./rows.js";
import { Transition } from "./transition.js";

/** In nanoseconds, as profiled on the growth model: the formulas of one decision, and one weight. */
const COST = { decision: 120, weight: 3 };

/** What is added up. */
export interface Goal {
  reward: number;
  sign: number;
  discount: number;
  leak: number;
}

export class Bellman {
  gain = 0;
  /** The values of the post-decision states at the time in hand, and of the states a step later. */
  now: Float64Array = new Float64Array();
  later: Float64Array = new Float64Array();
  /** What `weigh` left: the step's reward, its weights, and the block that those are on, if it is no state's. */
  reward = 0;
  readonly row = new Row();
  post?: Block;
  readonly transition: Transition;
  private ownWork = 0;
  private readonly mean: Formula;
  private readonly divisor?: Formula;

  constructor(
    readonly program: Program,
    readonly mesh: Mesh,
    readonly goal: Goal,
    order: number,
  ) {
    const { equations, definition, criterion } = program;
    const per = definition.objective?.per;
    this.transition = new Transition(program, mesh, order, goal.discount);
    this.mean = equations.rewards[goal.reward];
    if (criterion === "average")
      this.divisor = per === undefined ? equations.duration : equations.rewards[per];
  }

  /** In counted nanoseconds. */
  get work(): number {
    return this.ownWork + this.transition.work;
  }

  /** As maximised, where the process has ended; undefined where it goes on. */
  ending(x: Point): number | undefined {
    const { program, goal } = this;
    if (x[program.timeSlot] < program.horizon && !(program.stopAt(x) >= 0)) return undefined;
    return goal.sign * program.equations.terminals[goal.reward](x);
  }

  /** Fills `row` from the point's inputs. With `erring`, the weights are those of that axis's errors. */
  follow(x: Point, erring?: Axis): boolean {
    const { mesh, row, transition } = this;
    const block = mesh.posts[mesh.stageOf(x)];
    this.post = block?.covers(x) ? block : undefined;
    if (this.post) this.post.weigh(x, row, erring);
    else {
      transition.from(x);
      if (!transition.weigh(row, erring)) return false;
    }
    this.ownWork += COST.weight * row.count;
    return true;
  }

  /** What follows from the point's inputs is worth this. */
  continuation(x: Point): number {
    return this.follow(x) ? this.row.dot(this.post ? this.now : this.later) : -Infinity;
  }

  /** Works out the point's decision. False if it is not allowed, or has no finite reward or next state. */
  weigh(x: Point): boolean {
    const { program, goal, divisor } = this;
    this.ownWork += COST.decision;
    if (program.equations.allows(x) !== 1) return false;
    const length = divisor ? divisor(x) : 1;
    this.reward = goal.sign * this.mean(x) - this.gain * length;
    if (!Number.isFinite(this.reward)) return false;
    program.equations.continuous!.steps[this.mesh.stageOf(x)].inputs(x);
    if (!this.follow(x)) return false;
    if (goal.leak > 0) this.row.scale(1 - goal.leak * length);
    return true;
  }

  q(x: Point): number {
    if (!this.weigh(x)) return -Infinity;
    return this.reward + this.row.dot(this.post ? this.now : this.later);
  }
}
