// Estimates how far collocated values are from the true ones. Bellman's equation holds at the nodes, so
// it is tried in the middle of every cell, and with a higher order of quadrature. What it misses by is
// carried back along the policy, as rewards are. The same misses, weighted by how often the states
// that were asked about lead to them, say where to refine (Munos & Moore 2002; Grüne & Semmler 2004).
import type { ProgressMonitor } from "../context/progress.js";
import type { Point } from "../mdp/definition.js";
import type { Axis } from "./axis.js";
import type { Collocation } from "./collocation.js";
import { Row, type Rows } from "./rows.js";
import { ORDERS, Transition } from "./transition.js";

/** By time. */
export interface ErrorData {
  /** For each adaptive axis, at each node, the miss in the cell that begins there. */
  misses: Float64Array[][];
  /** At each node. */
  errors: Float64Array[];
}

/** How much each cell, by its axis, and the quadrature add to the errors that matter. */
export interface Blame {
  cells: Map<Axis, Float64Array>;
  quadrature: number;
}

/** Errors and visits need few digits. */
const PRECISION = 1e-4;
/** A solver that leaves this share of the misses has stalled. */
const STALLED = 0.1;
/** A neighbouring decision lies this share of an action's range away, which is well past the search's own slack. */
const NUDGE = 1e-5;

export class Errors {
  private readonly finer?: Transition;
  private readonly row = new Row();
  /** As `misses`, summed over the times. */
  private readonly blamed: Float64Array[];
  private quadrature = 0;
  /** The sum over the axes of each one's largest, at the times so far. */
  private largestMiss = 0;

  constructor(
    private readonly solved: Collocation,
    readonly data: ErrorData = { misses: [], errors: [] },
  ) {
    const { program, mesh, bellman } = solved;
    const order = ORDERS.find((own) => own > bellman.transition.order);
    const { steps } = program.equations.continuous!;
    if (order && steps.some(({ factors }) => factors.some(({ integrated }) => integrated > 0)))
      this.finer = new Transition(program, mesh, order, bellman.goal.discount);
    this.blamed = mesh.adaptive.map(() => new Float64Array(mesh.size));
    for (const misses of data.misses) this.notice(misses);
  }

  private notice(misses: Float64Array[]): void {
    const sum = misses.reduce((all, own) => all + own.reduce((a, b) => Math.max(a, b)), 0);
    this.largestMiss = Math.max(this.largestMiss, sum);
  }

  get work(): number {
    return this.finer?.work ?? 0;
  }

  private missesAt(time: number): Float64Array[] {
    const { solved, row } = this;
    const { mesh, layers, bellman, program } = solved;
    const misses = mesh.adaptive.map(() => new Float64Array(mesh.size));
    const blocks = time < program.horizon ? mesh.blocks : mesh.states;
    for (const [x, node, block] of solved.nodesOf(blocks, time))
      for (const [k, axis] of block.axes.entries()) {
        const cell = block.positionOn(k, node);
        if (!axis.adaptive || axis.isFinest(cell)) continue;
        block.assign(x, node);
        x[axis.slot] += axis.width(cell) / 2;
        let value = NaN;
        if (block.isPost) {
          bellman.transition.from(x);
          if (bellman.transition.weigh(row)) value = row.dot(layers[solved.after(time)].values);
        } else value = solved.backup(x, "scan", node);
        block.assign(x, node);
        x[axis.slot] += axis.width(cell) / 2;
        block.weigh(x, row);
        misses[mesh.adaptive.indexOf(axis)][node] =
          Math.abs(value - row.dot(layers[time].values)) || 0;
      }
    return misses;
  }

  /** The error that one step from the point's inputs meets. With `visits`, it is blamed on its sources. */
  private met(x: Point, isPost: boolean, visits = 0): number {
    const { solved, row, finer } = this;
    const { mesh, bellman, layers } = solved;
    const { transition } = bellman;
    const post = isPost ? undefined : mesh.posts[mesh.stageOf(x)];
    const block = post?.covers(x) ? post : undefined;
    const time = block ? solved.timeOf(x) : solved.after(solved.timeOf(x));
    if (!block) transition.from(x);
    let error = 0;
    mesh.adaptive.forEach((axis, k) => {
      if (!(block ? block.axes : mesh.stateAxes).includes(axis)) return;
      if (block) block.weigh(x, row, axis);
      else if (!transition.weigh(row, axis)) return;
      const misses = this.data.misses[time][k];
      for (let entry = 0; entry < row.count; entry++) {
        const part = row.weight[entry] * misses[row.index[entry]];
        this.blamed[k][row.index[entry]] += visits * part;
        error += part;
      }
    });
    if (block || !finer || !transition.weigh(row)) return error;
    const mean = row.dot(layers[time].values);
    finer.from(x);
    const gap = finer.weigh(row) ? Math.abs(row.dot(layers[time].values) - mean) : 0;
    this.quadrature += visits * gap;
    return error + gap;
  }

  /**
   * As `met`, for a decided state. A decision that only seems worse may hide a greater error: the rival
   * of another peak, or a neighbour, since straight cells draw the best decision on to their knots.
   */
  private hidden(x: Point, visits: number): number {
    const { bellman, problem } = this.solved;
    const maximiser = this.solved.enter(x);
    const best = bellman.q(x);
    let [worst, most] = [x, this.met(x, false)];
    const tried = x.slice();
    const consider = (q: number): void => {
      // This spares most of the work, since no miss is larger than the largest.
      if (!(best - q < 2 * this.largestMiss - most) || !bellman.weigh(tried)) return;
      const error = this.met(tried, false) - Math.max(0, best - q);
      if (error > most) [worst, most] = [tried.slice(), error];
    };
    if (!problem.policy) {
      maximiser.enter(tried);
      const shares = maximiser.sharesAt(x);
      shares.forEach((share, k) => {
        for (const moved of [share - NUDGE, share + NUDGE])
          if (moved >= 0 && moved <= 1) consider(maximiser.heightAt(shares.with(k, moved)));
      });
      maximiser.onPeak = consider;
      maximiser.maximise(tried, "scan");
      maximiser.onPeak = undefined;
    }
    if (visits > 0) this.met(worst, false, visits);
    return most;
  }

  /** Turns the visits that begin at each node into all that follow. */
  private carryForwards(visits: Float64Array[]): void {
    const { solved } = this;
    const { stateCount } = solved.mesh;
    if (!solved.isFinite) {
      const { states, posts } = solved.equations[0];
      return solved.solveForwards(states.followedBy(posts), visits[0], PRECISION);
    }
    const reached = new Float64Array(solved.mesh.size);
    for (let time = 0; time + 1 < visits.length; time++) {
      const { states, posts } = solved.equations[time];
      const [now, later] = [visits[time], visits[time + 1]];
      reached.fill(0);
      for (let node = 0; node < stateCount; node++) states.spread(node, now[node], reached);
      reached.forEach((own, node) => ((node < stateCount ? later : now)[node] += own));
      for (let row = 0; row < posts.count; row++) posts.spread(row, now[stateCount + row], later);
    }
  }

  /** With a leak, an average also counts a little of how far a state's value is from those that it leads to. */
  private leakBias(rows: Rows): Float64Array {
    const { values } = this.solved.layers[0];
    const ones = values.map(() => 1);
    const first = values.map(
      (value, node) => rows.dot(node, ones) * value - rows.dot(node, values),
    );
    const bias = new Float64Array(values.length);
    this.solved.solveLinear(rows, first, bias, PRECISION ** 2);
    return bias;
  }

  /** Round a long cycle the linear solver may stall. What it has left of the misses is then met in every step. */
  private uncarried(rows: Rows, met: Float64Array, errors: Float64Array): number {
    const ones = met.map(() => 1);
    let [all, left, kept] = [0, 0, 0];
    for (let node = 0; node < rows.count; node++) {
      all += Math.abs(met[node]);
      left += Math.abs(met[node] + rows.dot(node, errors) - errors[node]);
      kept = Math.max(kept, rows.dot(node, ones));
    }
    if (!(left > STALLED * all)) return 0;
    const stops = this.solved.program.criterion === "total" || !(kept < 1);
    return (left / rows.count) * (stops ? rows.count : 1 / (1 - kept));
  }

  private errorsAt(time: number, visits: Float64Array): Float64Array {
    const { solved } = this;
    const { mesh, program, layers, bellman } = solved;
    const { states, posts, residuals } = solved.equations[time];
    const met = residuals.slice();
    if (time >= program.horizon) return met;
    const leak = program.criterion === "total" ? bellman.goal.leak : 0;
    for (const [x, node, { isPost }] of solved.nodesOf(mesh.blocks, time)) {
      if (!isPost) {
        if (states.start[node] === states.start[node + 1]) continue;
        solved.decideAs(x, node);
        met[node] += leak * Math.abs(layers[time].values[node]);
      }
      const weight = Math.abs(visits[node]);
      met[node] += isPost ? this.met(x, true, weight) : this.hidden(x, weight);
    }
    const errors = new Float64Array(mesh.size);
    if (!solved.isFinite) {
      const rows = states.followedBy(posts);
      solved.solveLinear(rows, met, errors, PRECISION);
      const rest = this.uncarried(rows, met, errors);
      if (rest > 0) errors.forEach((own, node) => (errors[node] = Math.abs(own) + rest));
      if (program.criterion === "average")
        this.leakBias(rows).forEach((bias, node) => (errors[node] += Math.abs(bias)));
    } else {
      const mixed = this.data.errors[time + 1].slice();
      for (let row = 0; row < posts.count; row++)
        mixed[mesh.stateCount + row] = met[mesh.stateCount + row] + posts.dot(row, mixed);
      errors.set(mixed);
      for (let node = 0; node < mesh.stateCount; node++)
        errors[node] = met[node] + states.dot(node, mixed);
    }
    return errors;
  }

  /** Adds the visits that one step from a decided point makes. */
  visitFrom(x: Point, weight: number, visits: Float64Array[]): void {
    const { solved } = this;
    const { bellman } = solved;
    if (bellman.ending(x) !== undefined || !bellman.weigh(x)) return;
    const { count, index, weight: shares } = bellman.row;
    const into = visits[bellman.post ? solved.timeOf(x) : solved.after(solved.timeOf(x))];
    for (let entry = 0; entry < count; entry++) into[index[entry]] += weight * shares[entry];
  }

  /** `visits` are those that begin at each node, by time, in proportion to how much they matter. */
  async estimate(visits: Float64Array[], monitor: ProgressMonitor): Promise<void> {
    this.carryForwards(visits);
    for (let time = visits.length - 1; time >= 0; time--) {
      await monitor.proceed("Estimating the error");
      this.data.misses[time] = this.missesAt(time);
      this.notice(this.data.misses[time]);
      this.data.errors[time] = this.errorsAt(time, visits[time]);
    }
  }

  /** Of the value that one step from a decided point gives. */
  at(x: Point, visits = 0): number {
    const { solved } = this;
    const { bellman } = solved;
    if (bellman.ending(x) !== undefined || !bellman.weigh(x)) return 0;
    const time = bellman.post ? solved.timeOf(x) : solved.after(solved.timeOf(x));
    return Math.abs(bellman.row.dot(this.data.errors[time])) + this.hidden(x, visits);
  }

  /** Of the values near a state's node at time 0. Its cells' misses are blamed by `weight`. */
  around(node: number, weight: number): number {
    return this.data.misses[0].reduce((error, misses, k) => {
      this.blamed[k][node] += weight * misses[node];
      return error + misses[node];
    }, Math.abs(this.data.errors[0][node]));
  }

  blame(): Blame {
    const { mesh } = this.solved;
    const cells = new Map(mesh.adaptive.map((axis) => [axis, new Float64Array(axis.size)]));
    for (const block of mesh.blocks)
      block.axes.forEach((axis, k) => {
        const blamed = this.blamed[mesh.adaptive.indexOf(axis)];
        for (let node = block.first; blamed && node < block.first + block.size; node++)
          cells.get(axis)![block.positionOn(k, node)] += blamed[node];
      });
    return { cells, quadrature: this.quadrature };
  }
}
