// Where a step leads from a post-decision state, as weights on the nodes of a mesh.
import { Continuous } from "../../base/math/continuous.js";
import type { Bend, Distribution, Outcomes, Usage } from "../../base/math/distribution.js";
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import type { Axis } from "./axis.js";
import type { Integrator, ListingFactor } from "./equations.js";
import { type Mesh, readingOf } from "./mesh.js";
import { Numbers, Row } from "./rows.js";

/** The points of Gaussian quadrature, tried in turn. The last integrates between the knots, piece by piece. */
export const ORDERS = [5, 11, 23, Infinity];
/** In nanoseconds, as profiled on the regulator: an outcome of a Gauss rule, one of a piece, and a weight. */
const COST = { gauss: 40, piece: 350, weight: 3 };

export class Quadrature implements Integrator {
  private readonly rules = new WeakMap<Distribution, Outcomes>();

  constructor(
    readonly order: number,
    readonly knots: ArrayLike<number>[],
  ) {}

  /** A draw in which the model itself jumps or bends is always cut there. */
  outcomes(distribution: Distribution, usage: Usage): Outcomes {
    const { order, knots, rules } = this;
    if (!(distribution instanceof Continuous)) return distribution.outcomes(usage);
    const isOwn = ({ levels }: Bend): boolean =>
      levels.length > 0 && !knots.includes(levels as ArrayLike<number>);
    // States are held within their ranges, so there are no poles or far tails to follow.
    if (order === Infinity || usage.rough || usage.bends.some(isOwn))
      return distribution.outcomes({ ...usage, results: undefined });
    if (!rules.has(distribution)) rules.set(distribution, distribution.gauss(order));
    return rules.get(distribution)!;
  }
}

export function quadratureOn({ stateAxes }: Mesh, order: number): Quadrature {
  return new Quadrature(
    order,
    stateAxes.map(({ knots }) => knots),
  );
}

/** A factor's outcomes, with the unknowns drawn afresh by the program's weights. */
export function listOutcomes(
  program: Program,
  factor: ListingFactor,
  x: Point,
  out: Numbers,
  rule: Integrator,
): void {
  out.count = 0;
  if (!factor.mixed) return factor.list(x, out, rule);
  const width = 1 + factor.targets.length + Number(factor.lasts);
  program.beliefs.ofHypotheses(program.weights).forEach((weight, hypothesis) => {
    if (weight === 0) return;
    const before = out.count;
    program.beliefs.suppose(x, hypothesis);
    factor.list(x, out, rule);
    for (let at = before; at < out.count; at += width) out.values[at] *= weight;
  });
}

export class Transition {
  /** In counted nanoseconds. */
  work = 0;
  private readonly rule: Quadrature;
  private readonly lists: Numbers[] = [];
  private factors: ListingFactor[] = [];
  /** By slot. */
  private readonly strides: number[] = [];
  private readonly outcome = new Row();
  private readonly merged = new Row();
  /** For each node, its place in `merged` if it has one. Stale places are told by looking there. */
  private readonly places: Int32Array;

  constructor(
    private readonly program: Program,
    private readonly mesh: Mesh,
    readonly order: number,
    private readonly discount: number,
  ) {
    this.rule = quadratureOn(mesh, order);
    this.places = new Int32Array(mesh.stateCount);
    for (const { axes, strides } of mesh.states)
      axes.forEach(({ slot }, k) => (this.strides[slot] = strides[k]));
  }

  /** Lists the outcomes at a point that has its inputs. */
  from(x: Point): void {
    const { program, lists, rule } = this;
    const { factors } = program.equations.continuous!.steps[this.mesh.stageOf(x)];
    this.factors = factors;
    for (let k = 0; k < factors.length; k++) {
      listOutcomes(program, factors[k], x, (lists[k] ??= new Numbers()), rule);
      const outcomes = lists[k].count / (1 + factors[k].targets.length);
      const isCut = factors[k].integrated > 0 && outcomes > ORDERS[2] ** factors[k].integrated;
      this.work += outcomes * (isCut ? COST.piece : COST.gauss);
    }
  }

  /** Says whether each of the factor's outcomes is one that the states can take. */
  private merge({ targets, lasts }: ListingFactor, list: Numbers, erring?: Axis): boolean {
    const { outcome, merged, places, strides, mesh } = this;
    const { values } = list;
    const width = 1 + targets.length + Number(lasts);
    let total = 0;
    for (let at = 0; at < list.count; at += width) total += values[at];
    merged.count = 0;
    for (let at = 0; at < list.count; at += width) {
      if (values[at] === 0) continue;
      const duration = lasts ? values[at + width - 1] : 0;
      if (!(duration >= 0 && total > 0)) return false;
      outcome.begin(0, (values[at] / total) * (lasts ? this.discount ** duration : 1));
      for (let k = 0; k < targets.length; k++) {
        const axis = mesh.stateAxes[targets[k]];
        const value = values[at + 1 + k];
        if (axis) {
          const count = axis.locate(value, readingOf(axis, erring));
          if (count === 0) return false;
          outcome.multiplyAlong(axis.first, count, axis.weights, strides[targets[k]]);
        } else if (mesh.states[value]) outcome.index[0] = mesh.states[value].first;
        else return false;
      }
      for (let entry = 0; entry < outcome.count; entry++) {
        const index = outcome.index[entry];
        const place = places[index];
        if (place < merged.count && merged.index[place] === index)
          merged.weight[place] += outcome.weight[entry];
        else {
          places[index] = merged.count;
          merged.push(index, outcome.weight[entry]);
        }
      }
      this.work += COST.weight * outcome.count;
    }
    return true;
  }

  /** Fills `row` with the discounted weights of the outcomes last listed. False if the step has a fault. */
  weigh(row: Row, erring?: Axis): boolean {
    const { factors, lists } = this;
    row.begin(0, this.program.plan.semiMarkov ? 1 : this.discount);
    for (let k = 0; k < factors.length; k++) {
      if (!this.merge(factors[k], lists[k], erring)) return false;
      row.multiply(this.merged);
    }
    this.work += COST.weight * row.count;
    return true;
  }
}
