// Values on one mesh that satisfy Bellman's equation at every node: collocation (Miranda & Fackler 2002).
// Under a horizon they come by backward induction, and otherwise by policy iteration.
import type { ProgressMonitor } from "../context/progress.js";
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import type { Policy } from "../policies/policy.js";
import { INSET } from "./axis.js";
import { Bellman, type Goal } from "./bellman.js";
import { faultAt } from "./faults.js";
import { solveLinear } from "./gmres.js";
import { type Effort, Maximiser } from "./maximiser.js";
import { type Block, Mesh, type MeshData } from "./mesh.js";
import { Rows, type Weights } from "./rows.js";

/** As shares of the accuracy: how nearly an action is found, and a gain that is not worth seeking. */
const SLACK = { action: 1e-3, gain: 1e-3 };
const MOST_ITERATIONS = 30;
/** A residual that stays above this share of the rewards shows that the cubics feed on their own errors. */
const UNSTABLE = 1e-2;
/** Branch and bound looks at about so many states of each mesh, until it has found something. */
const SEARCHED = 120;
/** Stencils are chosen from the values at so many times. */
const TIMES_LOOKED_AT = 6;
/** In nanoseconds. */
const MULTIPLY_ADD = 1.5;

export interface Problem {
  program: Program;
  goal: Goal;
  accuracy: number;
  /** The one to follow, if it is not the best that is wanted. */
  policy?: Policy;
}

/** What is known at one time; without a horizon, at all times. */
export interface Layer {
  values: Float64Array;
  /** For each state, a number for each action: a continuous one's share of its range, or a listed one's value. */
  decisions: Float64Array;
}

export interface CollocationData {
  mesh: MeshData;
  order: number;
  gain: number;
  isRugged: boolean;
  layers: Layer[];
}

/** The equations of one time under its decisions, and by how much each missed before it was last solved. */
export interface Equations {
  states: Rows;
  posts: Rows;
  rewards: Float64Array;
  residuals: Float64Array;
}

/** A post-decision state between those that can occur makes no sense, so its stage cannot keep a table of them. */
export class NoTable extends Error {
  constructor(readonly stage: number) {
    super();
  }
}

export function median(numbers: Float64Array): number {
  return numbers.toSorted()[numbers.length >> 1];
}

export class Collocation {
  readonly program: Program;
  readonly mesh: Mesh;
  readonly bellman: Bellman;
  readonly maximisers: Maximiser[];
  readonly layers: Layer[];
  /** By time, once it has been solved. */
  readonly equations: Equations[] = [];
  readonly isFinite: boolean;
  iterations = 0;
  private multiplyAdds = 0;
  private readonly magnitudes?: Float64Array;

  constructor(
    readonly problem: Problem,
    data: Omit<CollocationData, "layers"> & Partial<CollocationData>,
  ) {
    const { program, goal, accuracy } = problem;
    this.program = program;
    this.mesh = new Mesh(program, data.mesh);
    if (this.mesh.adaptive.some(({ scale }) => scale && scale.power < 0))
      this.magnitudes = this.mesh.overNodes((along) =>
        Math.max(1, ...along.map(([axis, position]) => axis.magnitudeAt(position))),
      );
    this.bellman = new Bellman(program, this.mesh, { ...goal }, data.order);
    this.bellman.gain = data.gain;
    const tolerance = Math.max(1e-9, SLACK.action * Math.min(accuracy, 1e-3));
    this.maximisers = program.stages.map(
      (_, stage) => new Maximiser(this.bellman, stage, tolerance),
    );
    this.maximisers[0].isRugged = data.isRugged;
    this.isFinite = program.criterion === "horizon";
    this.layers =
      data.layers ??
      Array.from({ length: this.isFinite ? program.horizon + 1 : 1 }, () => ({
        values: new Float64Array(this.mesh.size),
        decisions: new Float64Array(this.mesh.stateCount * program.actions.length),
      }));
  }

  /** In counted nanoseconds. */
  get work(): number {
    return this.bellman.work + MULTIPLY_ADD * this.multiplyAdds;
  }

  get isRugged(): boolean {
    return this.maximisers.some(({ isRugged }) => isRugged);
  }

  toData(): CollocationData {
    const { mesh, bellman, isRugged, layers } = this;
    const { order } = bellman.transition;
    return { mesh: mesh.toData(), order, gain: bellman.gain, isRugged, layers };
  }

  timeOf(x: Point): number {
    return this.isFinite ? x[this.program.timeSlot] : 0;
  }

  after(time: number): number {
    return Math.min(time + 1, this.layers.length - 1);
  }

  /** The huge values beside a pole must not drown the others. */
  solveLinear(rows: Rows, b: Float64Array, v: Float64Array, precision: number): void {
    const importance = this.magnitudes?.map((own) => 1 / own);
    this.multiplyAdds += solveLinear(rows, b, v, precision, importance);
  }

  /** Turns the visits that begin at each node into all that follow. */
  solveForwards(rows: Rows, visits: Float64Array, precision: number): void {
    const first = visits.slice();
    this.multiplyAdds += solveLinear(rows.transposed(), first, visits, precision, this.magnitudes);
  }

  /** Makes `bellman` read the values of the point's time. */
  enter(x: Point): Maximiser {
    const { bellman, layers } = this;
    const time = this.timeOf(x);
    bellman.now = layers[time].values;
    bellman.later = layers[this.after(time)].values;
    return this.maximisers[this.mesh.stageOf(x)];
  }

  /** Gives the point the decision of a node, and returns its shares. */
  decideAs(x: Point, node: number): Float64Array {
    const { actions, states } = this.program;
    const maximiser = this.enter(x);
    const { decisions } = this.layers[this.timeOf(x)];
    const first = node * actions.length - states.length;
    for (const slot of maximiser.listed) x[slot] = decisions[first + slot];
    const shares = new Float64Array(maximiser.continuous.length);
    maximiser.continuous.forEach((slot, k) => (shares[k] = decisions[first + slot]));
    maximiser.enter(x);
    maximiser.place(shares);
    return shares;
  }

  private keepDecision(x: Point, node: number): void {
    const { actions, states } = this.program;
    const maximiser = this.enter(x);
    const { decisions } = this.layers[this.timeOf(x)];
    const first = node * actions.length - states.length;
    maximiser.enter(x);
    const shares = maximiser.sharesAt(x);
    for (const slot of maximiser.listed) decisions[first + slot] = x[slot];
    maximiser.continuous.forEach((slot, k) => (decisions[first + slot] = shares[k]));
  }

  private backupHere(x: Point, effort: Effort, node: number): number {
    const { bellman, program } = this;
    const ending = bellman.ending(x);
    if (ending !== undefined) return ending;
    const { policy } = this.problem;
    if (!policy) {
      const seed = this.decideAs(x, node);
      const isQuick = effort === "local" || effort === "scan";
      return this.enter(x).maximise(x, isQuick && this.isRugged ? "global" : effort, seed);
    }
    this.enter(x);
    const decision = policy.decide(x, program.plan.beliefs && program.weights);
    if (decision < 0) return NaN;
    program.decide(x, decision);
    return bellman.q(x);
  }

  /** Moves a point off the ends of its ranges, and says whether it was on any. */
  private inset(x: Point): boolean {
    const onEnds = this.mesh.states[this.mesh.stageOf(x)].axes.filter(
      ({ adaptive, slot, knots, size }) =>
        adaptive && (x[slot] === knots[0] || x[slot] === knots[size - 1]),
    );
    for (const { slot, knots, size } of onEnds)
      x[slot] += (x[slot] === knots[0] ? INSET : -INSET) * (knots[size - 1] - knots[0]);
    return onEnds.length > 0;
  }

  /**
   * One Bellman step at any state, which is left with its decision. The search begins at that of a
   * `node`. NaN where the state does not exist, or the policy has no decision.
   */
  backup(
    x: Point,
    effort: Effort,
    node = this.mesh.states[this.mesh.stageOf(x)].nearest(x),
  ): number {
    const { program, problem } = this;
    let value = this.backupHere(x, effort, node);
    if (!Number.isFinite(value) && this.inset(x)) value = this.backupHere(x, effort, node);
    if (Number.isFinite(value)) return value;
    if (problem.policy || program.equations.exists(x) === 0) return NaN;
    throw faultAt(program, x, problem.goal.reward);
  }

  /** The point is set to each node of the blocks in turn. */
  *nodesOf(blocks: (Block | undefined)[], time: number): Generator<[Point, number, Block]> {
    for (const block of blocks) {
      if (!block) continue;
      const x = this.mesh.point(block.stage, time);
      for (let node = block.first; node < block.first + block.size; node++) {
        block.assign(x, node);
        yield [x, node, block];
      }
    }
  }

  private postRows(time: number): Rows {
    const { transition, row } = this.bellman;
    const rows = new Rows();
    for (const [x, , { stage }] of this.nodesOf(this.mesh.posts, time)) {
      transition.from(x);
      if (!transition.weigh(row)) throw new NoTable(stage);
      rows.add(row);
    }
    return rows;
  }

  private takeMeans(time: number, posts: Rows): void {
    const { values } = this.layers[time];
    const later = this.layers[this.after(time)].values;
    for (let row = 0; row < posts.count; row++)
      values[this.mesh.stateCount + row] = posts.dot(row, later);
  }

  /** A node without a value takes that of the nearest one along an axis that has one. */
  private standIn(block: Block, node: number, values: Float64Array): number | undefined {
    const longest = Math.max(0, ...block.axes.map(({ size }) => size));
    for (let distance = 1; distance < longest; distance++)
      for (const [k, { members, size }] of block.axes.entries())
        for (const move of members ? [] : [-distance, distance]) {
          const [position, other] = [
            block.positionOn(k, node) + move,
            node + move * block.strides[k],
          ];
          if (position >= 0 && position < size && !Number.isNaN(values[other])) return other;
        }
    return undefined;
  }

  /** Finds every state's best decision at one time. Gives their equations, and the values by those. */
  private improve(time: number, posts: Rows, effort: Effort): [Equations, Float64Array] {
    const { mesh, bellman, layers } = this;
    const found = new Float64Array(mesh.stateCount);
    const rewards = new Float64Array(mesh.size);
    const rows: (Weights | undefined)[] = [];
    const stride = Math.ceil((mesh.stateCount * layers.length) / SEARCHED) | 1;
    for (const [x, node] of this.nodesOf(mesh.states, time)) {
      const isSpared = effort === "global" && (node + time * mesh.stateCount) % stride !== 0;
      found[node] = this.backup(x, isSpared ? "scan" : effort, node);
      if (Number.isNaN(found[node])) continue;
      rewards[node] = found[node];
      if (bellman.ending(x) !== undefined) continue;
      bellman.weigh(x);
      this.keepDecision(x, node);
      rewards[node] = bellman.reward;
      rows[node] = bellman.row.copy();
    }
    const values = found.slice();
    const states = new Rows();
    for (const block of mesh.states)
      for (let node = block.first; node < block.first + block.size; node++) {
        const other = Number.isNaN(found[node]) ? this.standIn(block, node, found) : node;
        values[node] = other === undefined ? 0 : found[other];
        rewards[node] = other === undefined ? 0 : rewards[other];
        states.add(rows[other ?? -1] ?? { ...bellman.row, count: 0 });
      }
    return [{ states, posts, rewards, residuals: new Float64Array(mesh.size) }, values];
  }

  private heed(rewards: Float64Array): number {
    const sizes = rewards.subarray(0, this.mesh.stateCount).map(Math.abs);
    const usual =
      Math.abs(this.bellman.gain) + (median(sizes) || sizes.reduce((a, b) => a + b) / sizes.length);
    for (const own of this.maximisers) own.negligible = SLACK.gain * this.problem.accuracy * usual;
    return usual;
  }

  private async induct(monitor: ProgressMonitor): Promise<void> {
    const { program, layers, equations } = this;
    const isTimed = program.equations.continuous!.steps.some(({ shape }) => shape.timed);
    let posts: Rows | undefined;
    for (let time = program.horizon; time >= 0; time--) {
      await monitor.proceed("Solving", 1 - time / layers.length);
      if (time < program.horizon) {
        posts = isTimed || !posts ? this.postRows(time) : posts;
        this.takeMeans(time, posts);
        layers[time].decisions.set(layers[time + 1].decisions);
      }
      const wasRugged = this.isRugged;
      const [own, values] = this.improve(time, posts ?? new Rows(), "global");
      layers[time].values.set(values);
      equations[time] = own;
      this.heed(own.rewards);
      this.iterations++;
      // The states that branch and bound passed over are then searched too.
      if (this.isRugged && !wasRugged) time = program.horizon + 1;
    }
  }

  /** Counts an average's rewards from the gain of a usual state, which keeps the values small. */
  private recentre(): void {
    const { values } = this.layers[0];
    const usual = median(values.subarray(0, this.mesh.stateCount));
    this.bellman.gain += this.bellman.goal.leak * usual;
    for (let node = 0; node < values.length; node++) values[node] -= usual;
  }

  /** Gives the largest residual that is left, as a share of the rewards. */
  private async iterate(posts: Rows, most: number, monitor: ProgressMonitor): Promise<number> {
    const { values } = this.layers[0];
    const { accuracy, policy } = this.problem;
    const isPlain = this.maximisers.every(({ continuous }) => continuous.length < 2);
    let [least, stalls, worst] = [Infinity, 0, Infinity];
    let effort: Effort = "scan";
    this.takeMeans(0, posts);
    for (let count = 0; count < most; count++, this.iterations++) {
      await monitor.proceed("Solving");
      const wasRugged = this.isRugged;
      const [own, found] = this.improve(0, posts, effort);
      const usual = this.heed(own.rewards);
      worst = 0;
      found.forEach((value, node) => {
        own.residuals[node] = Math.abs(value - values[node]);
        const rounding = 1e-13 * Math.abs(value);
        const size = usual + Math.abs(own.rewards[node]) + 1e-4 * Math.abs(value);
        worst = Math.max(worst, (own.residuals[node] - rounding) / (size || 1));
      });
      this.equations[0] = own;
      this.solveLinear(own.states.followedBy(posts), own.rewards, values, 1e-8);
      if (!values.every(Number.isFinite)) return Infinity;
      if (this.program.criterion === "average") this.recentre();
      stalls = worst < least / 2 || worst > UNSTABLE ? 0 : stalls + 1;
      least = Math.min(least, worst);
      const isSettled = worst <= 10 * SLACK.gain * accuracy || stalls > 2;
      if (isSettled && (effort === "global" || policy) && this.isRugged === wasRugged) break;
      // Newton's method doubles the digits in each step, so the next one may well be the last.
      effort =
        isSettled || worst ** 2 <= SLACK.gain * accuracy ? "global" : isPlain ? "scan" : "local";
    }
    return worst;
  }

  /** Takes its first values, decisions and stencils from the solution on another mesh. */
  private startFrom(coarse: Collocation): void {
    const { mesh, layers, program } = this;
    const stride = Math.ceil(layers.length / TIMES_LOOKED_AT);
    const times = [...layers.keys()].filter((time) => (layers.length - 1 - time) % stride === 0);
    for (const time of times) {
      const { values } = layers[time];
      for (const [x, node, { stage }] of this.nodesOf(mesh.states, time)) {
        const near = coarse.mesh.states[stage].nearest(x);
        const value = coarse.backup(x, "local", near);
        values[node] = Number.isNaN(value) ? coarse.layers[time].values[near] : value;
        this.keepDecision(x, node);
      }
      const { transition, row } = coarse.bellman;
      for (const [x, node] of this.nodesOf(time < program.horizon ? mesh.posts : [], time)) {
        transition.from(x);
        if (transition.weigh(row)) values[node] = row.dot(coarse.layers[coarse.after(time)].values);
      }
    }
    mesh.chooseStencils(times.map((time) => layers[time].values));
    this.heed(coarse.equations[0].rewards);
  }

  /** Without a `coarse` solution, all its cells are straight. */
  async solve(coarse: Collocation | undefined, monitor: ProgressMonitor): Promise<void> {
    if (coarse) this.startFrom(coarse);
    if (this.isFinite) return this.induct(monitor);
    const { goal } = this.bellman;
    const posts = this.postRows(0);
    // A first policy that never stops would be worth so little that nothing could be learnt from it.
    for (let more = 1e5; !coarse && goal.leak > 0 && more > 1; more /= 30) {
      goal.leak = this.problem.goal.leak * more;
      await this.iterate(posts, 4, monitor);
    }
    goal.leak = this.problem.goal.leak;
    const [first, gain] = [this.layers[0].values.slice(), this.bellman.gain];
    if ((await this.iterate(posts, MOST_ITERATIONS, monitor)) <= UNSTABLE || !coarse) return;
    for (const axis of this.mesh.adaptive) axis.straighten();
    this.layers[0].values.set(first);
    this.bellman.gain = gain;
    await this.iterate(this.postRows(0), MOST_ITERATIONS, monitor);
  }
}
