// The solution of a model with `within`. It answers at any point by one Bellman step.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { MemberSet, roundMembers } from "../../base/math/member-set.js";
import { AS_SET } from "../../base/values/decision-code.js";
import { finished } from "../context/progress.js";
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { StateSpace } from "../mdp/state-space.js";
import type { Policy } from "../policies/policy.js";
import type { Answer, Bounded, PortableSolution, Solution } from "../solving/solution.js";
import { type ContinuousData, type Estimate, inUnits, pointIn, startOrigin } from "./adapt.js";
import { Collocation } from "./collocation.js";
import { Errors } from "./errors.js";
import { anyStates } from "./faults.js";
import type { Maximiser } from "./maximiser.js";

/** About how many other values of a continuous action an answer gives the loss of. */
const ALTERNATIVES = { alone: 5, amongOthers: 2 };
/** A decision is given with the fewest of these digits that lose nothing, or with the last if that loses next to nothing. */
const DIGITS = [2, 4, 6];
/** In nanoseconds, what a search takes besides its Q-values, as timed in simulating the fishery. */
const SEARCH_COST = 3000;

/** What mdpc chose in order to solve. */
export interface Representation {
  /** For each continuous state, and for each continuous action where those were listed. */
  points: Record<string, number>;
  interpolation: "cubic" | "linear";
  /** The points of the Gauss rule for each draw; "piecewise" where its range is cut at those points. */
  quadrature?: number | "piecewise";
  /** The points along each dimension of the post-decision state, by stage, where its means are kept. */
  postDecision?: number[][];
}

/** Undefined for a model without `within`. */
export function representationOf({ continuous, program }: Solution): Representation | undefined {
  if (continuous || !program.equations.continuous) return continuous?.representation;
  const { states, actions } = program.definition;
  const points = [...states, ...actions].flatMap(({ within }, slot) =>
    within ? [[program.qualifiedName(slot), program.slots[slot].size]] : [],
  );
  return { points: Object.fromEntries(points), interpolation: "linear" };
}

export class ContinuousSolution implements Solution {
  readonly method = "collocation";
  readonly covers = "fixed weights";
  readonly converged: boolean;
  readonly sweeps: number;
  private readonly solved: Collocation;
  private readonly errors: Errors;
  private listed?: StateSpace;
  private cost = 0;
  private fromStart?: Bounded;

  /** With a `policy`, the values are that one's. */
  constructor(
    readonly program: Program,
    readonly data: ContinuousData,
    policy?: Policy,
  ) {
    ({ converged: this.converged, sweeps: this.sweeps } = data);
    const { goal, accuracy } = data;
    this.solved = new Collocation({ program, goal, accuracy, policy }, data);
    this.errors = new Errors(this.solved, data);
  }

  /** The states at round numbers, which tables show. */
  get space(): StateSpace {
    return (this.listed ??= finished(StateSpace.listed(this.program)));
  }

  get continuous(): ContinuousSolution {
    return this;
  }

  get representation(): Representation {
    const { mesh, order } = this.data;
    const { steps } = this.program.equations.continuous!;
    const isDrawn = steps.some(({ factors }) => factors.some(({ integrated }) => integrated > 0));
    const tables = mesh.inputs.map((axes) => (axes ?? []).map(({ knots }) => knots.length));
    const hasCubic = mesh.states.some(({ stencils }) => stencils.some((own) => own % 4 === 3));
    return {
      points: Object.fromEntries(
        mesh.states.map(({ slot, knots }) => [this.program.qualifiedName(slot), knots.length]),
      ),
      interpolation: hasCubic ? "cubic" : "linear",
      quadrature: isDrawn ? (order < Infinity ? order : "piecewise") : undefined,
      postDecision: tables.some(({ length }) => length > 0) ? tables : undefined,
    };
  }

  /** About the most that one rare event can move a run's total by, through its reward or the state that it leads to. */
  get swing(): number {
    let [least, most] = [Infinity, -Infinity];
    for (const { values } of this.data.layers)
      for (const value of values.subarray(0, this.solved.mesh.stateCount))
        if (Number.isFinite(value)) [least, most] = [Math.min(least, value), Math.max(most, value)];
    return most - least + this.program.equations.continuous!.swing;
  }

  toData(): PortableSolution {
    return { method: this.method, data: this.data };
  }

  private decisionIn(own: Point, x: Point): number {
    const { program } = this;
    for (const slot of program.actions) x[slot] = own[slot];
    // The step may have been taken from just inside an end, where the actions have more room.
    program.holdActions(x);
    return this.solved.enter(own).continuous.length > 0 ? AS_SET : program.decisionAt(x);
  }

  decide(x: Point): number {
    const own = pointIn(this.solved, x);
    const isPlain = this.solved.enter(own).continuous.length < 2;
    if (Number.isNaN(this.solved.backup(own, isPlain ? "scan" : "local"))) return -1;
    return this.decisionIn(own, x);
  }

  /** In counted nanoseconds, from the decisions at a few states. */
  get decidingCost(): number {
    const { bellman } = this.solved;
    const [before, states] = [bellman.work, this.cost ? [] : anyStates(this.program, 8)];
    for (const x of states) this.decide(x);
    return (this.cost ||= SEARCH_COST + (bellman.work - before) / (states.length || 1));
  }

  /** The Q-value of the point's decision, as maximised. Under `average` it is a relative one. */
  qValue(x: Point): number {
    const own = pointIn(this.solved, x);
    this.solved.enter(own);
    return this.solved.bellman.q(own);
  }

  /** Under `average`, what a decided point earns beyond the long run, as against a usual state. */
  relativeValue(x: Point): number | undefined {
    const { program } = this;
    return program.criterion === "average" ? program.sign * this.qValue(x) + 0 : undefined;
  }

  /** What the point's decision loses. */
  lossOf(x: Point): number {
    return Math.max(0, this.solved.backup(pointIn(this.solved, x), "thorough") - this.qValue(x));
  }

  private bounded(found: Estimate): Bounded {
    const { value, error } = inUnits(this.solved, found);
    return {
      value: this.program.sign * value + 0,
      lower: NaN,
      upper: NaN,
      error: Math.max(error, this.data.leastError * Math.abs(value)),
    };
  }

  /** With the best decision left in the point, which is quicker than a whole answer. */
  valueAt(x: Point): Bounded {
    const own = pointIn(this.solved, x);
    const value = this.solved.backup(own, "scan");
    this.rounded(own, value);
    this.decisionIn(own, x);
    return this.bounded({ value, error: this.errors.at(own) });
  }

  private everywhere(): Bounded | undefined {
    if (this.program.criterion !== "average") return undefined;
    const [first, ...others] = anyStates(this.program, 20).map((x) => this.valueAt(x));
    const isLike = ({ value, error }: Bounded): boolean =>
      Math.abs(value - first.value) <= error! + first.error!;
    return others.every(isLike) ? first : undefined;
  }

  /** From the start. Without one, only a long-run average that is the same everywhere. */
  headline(): Bounded | undefined {
    const { program, solved, errors } = this;
    if (this.fromStart) return this.fromStart;
    if (!program.equations.start) return this.everywhere();
    const origin = startOrigin(program);
    const mean = { value: 0, error: 0 };
    for (const { x, probability } of origin) {
      const own = pointIn(solved, x);
      mean.value += probability * solved.backup(own, origin.length > 20 ? "scan" : "thorough");
      mean.error += probability * errors.at(own);
    }
    return (this.fromStart = this.bounded(mean));
  }

  /** A search ends a hair from a corner or an edge, which is usually a round number. */
  private rounded(x: Point, q: number): void {
    const { solved } = this;
    if (solved.bellman.ending(x) !== undefined) return;
    const ends = this.program.endsAt(x);
    solved.enter(x).continuous.forEach((slot, k) => {
      const found = x[slot];
      const isNearZero = Math.abs(found) < 1e-6 * (ends[2 * k + 1] - ends[2 * k]);
      const tried = [
        ...(isNearZero ? [0] : []),
        ...DIGITS.map((n) => Number(found.toPrecision(n))),
      ];
      x[slot] =
        tried.find((value, position) => {
          const slack = position === tried.length - 1 ? 1e-7 * this.data.accuracy : 1e-13;
          x[slot] = value;
          const isInside = value >= ends[2 * k] && value <= ends[2 * k + 1];
          return isInside && solved.bellman.q(x) >= q - slack * Math.abs(q);
        }) ?? found;
    });
  }

  /** The best of each listed decision, and then some round values of each continuous action. */
  private alternatives(best: Point, maximiser: Maximiser): Point[] {
    const { program } = this;
    const { listed, continuous } = maximiser;
    const decisions =
      continuous.length === 0
        ? program.decisionsAt(best)
        : Array(program.combinations(listed)).keys();
    const found = Array.from(decisions, (decision) => {
      const x = best.slice();
      if (continuous.length === 0) program.decide(x, decision);
      else program.assign(x, listed, decision);
      if (listed.every((slot) => x[slot] === best[slot])) return best;
      maximiser.enter(x);
      this.rounded(x, maximiser.overContinuous("global"));
      return x;
    });
    const ends = program.endsAt(best);
    const gaps = continuous.length > 1 ? ALTERNATIVES.amongOthers : ALTERNATIVES.alone;
    const moved = continuous.flatMap((slot, k) =>
      Array.from(new MemberSet(roundMembers(ends[2 * k], ends[2 * k + 1], gaps)).values)
        .filter((value) => value !== best[slot])
        .map((value) => best.with(slot, value)),
    );
    const inOrder = (a: Point, b: Point): number =>
      program.actions.map((slot) => a[slot] - b[slot]).find((gap) => gap !== 0) ?? 0;
    return continuous.length === 0 ? found : [...found, ...moved].sort(inOrder);
  }

  answer(given: Point): Answer {
    const { program, solved } = this;
    const x = pointIn(solved, given);
    const state = program.show(x, program.states);
    const value = solved.backup(x, "thorough");
    if (solved.bellman.ending(x) !== undefined) {
      const ending = program.sign * value + 0;
      const exact = { value: ending, lower: ending, upper: ending, error: 0 };
      return { state, action: null, ...exact, tied: false, choices: [] };
    }
    this.rounded(x, value);
    const bounded = this.bounded({ value, error: this.errors.at(x) });
    const actionIn = (own: Point): Witness => program.show(own, program.actions);
    const choices = this.alternatives(x, solved.enter(x)).flatMap((own) => {
      const loss = value - solved.bellman.q(own);
      const isNone = own === x || loss <= 1e-11 * Math.abs(value);
      return loss < Infinity ? [{ action: actionIn(own), loss: isNone ? 0 : loss }] : [];
    });
    const tied = choices.filter(({ loss }) => loss === 0).length > 1;
    return { state, action: actionIn(x), ...bounded, tied, choices };
  }
}
