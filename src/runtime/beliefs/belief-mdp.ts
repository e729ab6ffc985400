// The belief MDP of a POMDP, on a grid (Lovejoy 1991). Its states are the visible ones and then the
// number of a belief. Each block keeps the factors that teach nothing, and has one more, which moves
// the belief together with all that it is learnt from.
import { roughCount } from "../../base/diagnostics/wording.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Definition, Equations, Filling, Formula, Point } from "../mdp/definition.js";
import { Memo } from "../mdp/expectations.js";
import { Refusal } from "../mdp/fault.js";
import { Program } from "../mdp/program.js";
import type { Situation } from "../mdp/situation.js";
import { GridLayout } from "./grid-layout.js";
import { hasRulesToKeep, Kernels, supportOf } from "./kernel.js";
import type { Resolution } from "./pomdp.js";
import { afterSignal, type Signals } from "./signals.js";
import { Simplex, simplexSize } from "./simplex.js";
import type { Tracking } from "./tracking.js";
import { visibleCount } from "./visible.js";

/** The default is the finest of these that keeps within the numbers of beliefs and of states. */
const USUAL_STEPS = [200, 100, 50, 20, 10, 5];
const USUAL_MOST = { beliefs: 6000, states: 4e5 };
/**
 * Under `subject to` no α-vectors can remove the grid's error, so a problem with few states gets a finer
 * one. With one hidden state, that takes a third longer than 200 steps.
 */
const LIMITED = { steps: 1000, states: 6000 };
const MOST_BELIEFS = 2e6;
/** Past this many rows, signals rarer than `RARE` are folded into their neighbours to save memory. */
const MANY_ROWS = 3e5;
const RARE = 1e-4;
/** The model's equations take some kilobytes for each belief, so they are kept for this many at most. */
const MOST_KEPT = 2 ** 15;
/** A belief between the grid's points has this number, and its weights follow the point's last slot. */
const BETWEEN = 0.5;

/** The steps of a grid over `weights` weights; undefined if there is no usable one. */
export function stepsFor(program: Program, weights: number): number | undefined {
  const { points } = program.definition.learning;
  const visible = visibleCount(program);
  if (points) return simplexSize(weights, points - 1) <= MOST_BELIEFS ? points - 1 : undefined;
  const isFew = simplexSize(weights, LIMITED.steps) * visible <= LIMITED.states;
  if (program.equations.constraints && isFew) return LIMITED.steps;
  const fits = (steps: number): boolean =>
    simplexSize(weights, steps) <= Math.min(USUAL_MOST.beliefs, USUAL_MOST.states / visible);
  return (
    USUAL_STEPS.find(fits) ??
    USUAL_STEPS.slice(-2).find((steps) => simplexSize(weights, steps) <= USUAL_MOST.beliefs / 10)
  );
}

function simplexFor(program: Program, weights: number): Simplex {
  const steps = stepsFor(program, weights);
  if (steps !== undefined) return new Simplex(weights, steps);
  const tried = (program.definition.learning.points ?? 6) - 1;
  const size = `${roughCount(weights)} weights in steps of 1/${tried} make ${roughCount(simplexSize(weights, tried))} beliefs`;
  throw new Refusal(
    program,
    "learning",
    "too-large",
    `There are too many beliefs to put on a grid: ${size}. Give the unknowns or hidden states fewer values, or set a coarser grid with \`points\`. For unknowns, \`learning passive\` needs no grid.`,
  );
}

export class BeliefMdp {
  readonly program: Program;
  readonly simplex: Simplex;
  private readonly layout: GridLayout;
  /** By stage. */
  private readonly kernels: Kernels[];
  /** By the number of a belief: its weights, and the POMDP under it. */
  private readonly beliefs: Float64Array[] = [];
  private readonly views: Program[] = [];
  private readonly supports: string[] = [];
  private readonly keepsRules: boolean;
  private readonly memo = new Memo();
  /** Room for the POMDP's own point, while one of its equations is worked out. */
  private readonly inner: Point;

  /** With `bounding`, its values are upper bounds on those of the POMDP at that resolution. */
  constructor(
    private readonly pomdp: Program,
    readonly tracking: Tracking,
    private readonly bounding?: Resolution & { steps: number },
  ) {
    this.simplex = bounding
      ? new Simplex(tracking.size, bounding.steps)
      : simplexFor(pomdp, tracking.size);
    const rows = this.simplex.size * visibleCount(pomdp) * pomdp.decisionCount;
    const options = bounding
      ? { halvings: bounding.halvings, isInformed: true }
      : { rarest: rows > MANY_ROWS ? RARE : undefined };
    this.kernels = pomdp.stages.map((_, stage) => new Kernels(pomdp, tracking, stage, options));
    this.layout = new GridLayout(pomdp, this.kernels, tracking.size, this.simplex);
    this.inner = pomdp.point();
    this.keepsRules = hasRulesToKeep(pomdp);
    const equations = this.equations();
    const definition: Definition = {
      ...this.layout.description,
      equations: () => () => equations,
      source: undefined,
    };
    this.program = new Program(definition);
  }

  private pointWith(x: Point, index: number, extra = 0): Point {
    const { origins, beliefSlot } = this.layout;
    const point = new Float64Array(origins.length + extra);
    origins.forEach((origin, slot) => (point[slot] = slot === beliefSlot ? index : x[origin]));
    return point;
  }

  pointOf({ x, weights }: Situation): Point {
    const belief = this.tracking.project(weights);
    if (this.simplex.split(belief, 1) === 1) return this.pointWith(x, this.simplex.vertices[0]);
    const point = this.pointWith(x, BETWEEN, belief.length);
    point.set(belief, this.layout.origins.length);
    return point;
  }

  /** The beliefs of the grid among which the point's would be split, if it lies between them. */
  private around(point: Point): [Point, number][] | undefined {
    const { simplex, layout } = this;
    if (point[layout.beliefSlot] !== BETWEEN) return undefined;
    const own = point.subarray(0, layout.origins.length);
    return Array.from({ length: simplex.split(this.beliefAt(point), 1) }, (_, k) => [
      own.with(layout.beliefSlot, simplex.vertices[k]),
      simplex.shares[k],
    ]);
  }

  /** With the belief moved to the nearest on the grid. */
  pointNear({ x, weights }: Situation): Point {
    return this.pointWith(x, this.simplex.nearest(this.tracking.project(weights)));
  }

  /** The inverse of `pointOf`. It writes the POMDP's point into `x`. */
  situationAt(point: Point, x = this.pomdp.point()): Situation {
    return { x: this.ownPoint(point, x), weights: this.weightsAt(point) };
  }

  private ownPoint(point: Point, x = this.inner): Point {
    const { origins, beliefSlot } = this.layout;
    for (let slot = 0; slot < origins.length; slot++)
      if (slot !== beliefSlot) x[origins[slot]] = point[slot];
    return x;
  }

  private beliefAt(point: Point): Float64Array {
    const index = point[this.layout.beliefSlot];
    return index === BETWEEN
      ? point.subarray(this.layout.origins.length)
      : (this.beliefs[index] ??= this.simplex.point(index));
  }

  private weightsAt(point: Point): Weights {
    return this.tracking.expand(this.beliefAt(point));
  }

  /** The POMDP's equations under the point's belief. */
  private equationsAt(point: Point): Equations {
    const index = point[this.layout.beliefSlot];
    if (index === BETWEEN) return this.pomdp.at(this.weightsAt(point)).equations;
    const view = this.views[index] ?? this.pomdp.at(this.weightsAt(point), this.memo);
    if (index < MOST_KEPT) this.views[index] = view;
    return view.equations;
  }

  /** Beliefs with the same support have the same signals, unless a transition reads the belief. */
  supportAt(point: Point): string {
    const { pomdp } = this;
    const index = point[this.layout.beliefSlot];
    if (!this.keepsRules) return "";
    if (index === BETWEEN) return supportOf(pomdp, this.weightsAt(point));
    return (this.supports[index] ??= supportOf(pomdp, this.weightsAt(point)));
  }

  /** What can be seen after a step, with the `combinations` filled in. Undefined at a fault. */
  signalsAt(point: Point, kernels = this.kernels[0]): Signals | undefined {
    const { pomdp } = this;
    const x = this.ownPoint(point);
    const recurs =
      point[this.layout.beliefSlot] !== BETWEEN ||
      kernels.parents.every(
        (slot) => slot === pomdp.timeSlot || pomdp.slots[slot].domain.position(x[slot]) >= 0,
      );
    const equations = pomdp.plan.beliefs!.inMoves ? this.equationsAt(point) : undefined;
    const signals = kernels.at(x, recurs, equations, this.supportAt(point));
    if (signals)
      signals.combinations ??= Array.from({ length: signals.count }, (_, signal) =>
        kernels.moved.reduce((sum, slot) => {
          const { domain } = pomdp.slots[slot];
          return (
            sum * domain.size + domain.position(signals.value(signal, kernels.seen.indexOf(slot)))
          );
        }, 0),
      );
    return signals;
  }

  /** Bayes' rule for each signal, with the next belief split among those of the grid. */
  private beliefFactor(kernels: Kernels): Filling {
    const { simplex } = this;
    const after = new Float64Array(this.tracking.size);
    const { vertices, shares, size } = simplex;
    const moved = kernels.moved.map((slot) => kernels.seen.indexOf(slot));
    const outcomeOf = (signals: Signals, signal: number, vertex: number): number[] => [
      ...moved.map((at) => signals.value(signal, at)),
      vertex,
      signals.durations?.[signal] ?? 0,
    ];
    return (point, row) => {
      const signals = this.signalsAt(point, kernels);
      if (!signals) return row.addAll(1, new Array<number>(moved.length + 2).fill(NaN));
      const belief = this.beliefAt(point);
      const { flat } = signals;
      const combinations = signals.combinations!;
      for (let signal = 0; signal < flat.count; signal++) {
        const chance = afterSignal(flat, signal, belief, after);
        if (!(chance > 0)) continue;
        const first = size * combinations[signal];
        for (let k = 0, count = simplex.split(after, chance); k < count; k++) {
          if (row.put) row.put(first + vertices[k], chance * shares[k]);
          else row.addAll(chance * shares[k], outcomeOf(signals, signal, vertices[k]));
        }
      }
    };
  }

  private equations(): Equations {
    const { pomdp, layout } = this;
    const { equations: own, plan, definition } = pomdp;
    const { inMoves, inProblem } = plan.beliefs!;
    const lifted =
      (pick: (equations: Equations) => Formula, readsBelief = true): Formula =>
      (point) =>
        pick(readsBelief ? this.equationsAt(point) : own)(this.ownPoint(point));
    const each = (key: "stops" | "rewards" | "terminals", readsBelief = true): Formula[] =>
      own[key].map((_, k) => lifted((equations) => equations[key][k], readsBelief));
    const [{ mayAllow }, top] = [own, pomdp.point()];
    const allows = lifted((equations) => equations.allows, inProblem);
    const [rewards, duration] = [each("rewards"), lifted((equations) => equations.duration)];
    // The kernels find what is not finite in a table, so these must not refuse it themselves.
    const { reward, per } = definition.objective ?? {};
    const constraints = own.constraints?.map((limit, k) => ({
      ...limit,
      mean: lifted((equations) => equations.constraints![k].mean),
      scale: limit.scale && lifted((equations) => equations.constraints![k].scale!, false),
    }));
    const signed =
      (sign: number, formula: Formula): Formula =>
      (point) =>
        sign * formula(point);
    const channels = [
      reward === undefined ? (): number => 0 : signed(pomdp.sign, rewards[reward]),
      duration,
      per === undefined ? duration : rewards[per],
      ...(constraints ?? []).map(({ atMost, mean }) => signed(atMost ? -1 : 1, mean)),
    ];
    return {
      discount: own.discount,
      horizon: own.horizon,
      exists: lifted((equations) => equations.exists, false),
      stops: each("stops", inProblem),
      allows,
      possible: lifted((equations) => equations.possible, false),
      mayAllow:
        mayAllow && ((lower, upper) => mayAllow(this.ownPoint(lower), this.ownPoint(upper, top))),
      rewards,
      undiscounted: own.undiscounted?.map((_, k) =>
        lifted((equations) => equations.undiscounted![k]),
      ),
      constraints,
      around: (point) => this.around(point),
      terminals: each("terminals"),
      duration,
      factors: layout.factors.map(({ stage, kept }): Filling => {
        if (kept === undefined) return this.beliefFactor(this.kernels[stage]);
        return (point, row) =>
          (inMoves ? this.equationsAt(point) : own).factors[kept](this.ownPoint(point), row);
      }),
      // A table is filled at points that say nothing of the stage.
      tables: layout.tables.map(({ stage, part }): Formula => {
        const formula = part === "allowed" ? allows : channels[part];
        return definition.stages ? (point) => formula(point.with(0, stage)) : formula;
      }),
      evidence: [],
      policies: [],
      drawUnknowns: () => [],
      step() {
        throw new Error("It is the POMDP that is simulated, and never its belief MDP.");
      },
    };
  }
}
