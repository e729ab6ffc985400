// Bounds on a problem with beliefs, whose value is convex in the belief, with the visible states
// factored out (Ong et al. 2010). Both bounds live on a growing set of beliefs, as in GapMin
// (Poupart et al. 2011). Above: the finite MDP in which every next belief is split among known
// ones. Below: the exact values, as α-vectors, of controllers whose nodes are the first known beliefs.
// Each round adds the next beliefs where the gap, weighted by how often they are met, is largest.
import { dot } from "../../base/math/vector.js";
import { STOPPED } from "../engines/backup.js";
import { MdpBuilder } from "../engines/mdp-builder.js";
import { SparseBackup } from "../engines/sparse.js";
import { Chain } from "../solvers/chain.js";
import { solveInfiniteHorizon } from "../solvers/infinite-horizon.js";
import { largestSize, meets, type Solved } from "../solvers/solved.js";
import type { Watch } from "../context/watch.js";
import { FEW_WEIGHTS } from "./hull.js";
import {
  type BeliefPoint,
  BeliefPoints,
  type Mixture,
  type Root,
  upperOf,
} from "./belief-points.js";
import type { Action, Pomdp } from "./pomdp.js";
import { requireTimeToPass } from "./timeless.js";

/** A node of a controller: its action, and the nodes that each branch leads to, by chance. None at an end. */
type ControllerNode = { action: Action; nodes: Mixture[] } | undefined;

/** A belief that might be added. */
interface Candidate {
  score: number;
  visits: number;
  at: number;
  belief: Float64Array;
}

/** All that the solver has found. Saved solutions hold it, so its meaning must not change. */
export interface PointBasedProgress {
  converged: boolean;
  rounds: number;
  work: number;
  scale: number;
  /** The gap as a share of the values; the least gap so far, and the rounds since it fell. */
  share: number;
  record: number;
  stalled: number;
  /** How many of the beliefs, from the first, have an α-vector. */
  nodes: number;
  /** By belief: its observed state, its weights one after another, and its upper bound. */
  observedStates: Int32Array;
  beliefs: Float64Array;
  uppers: Float64Array;
  vectors: Float64Array;
}

/** Each round adds a share of the known beliefs, but none that promises too little beside the best. */
const GROWTH = { share: 0.3, least: 24, leastShareOfBest: 1e-3 };
/**
 * With many weights, a node costs far more than a belief does and is needed less. So once this
 * much work is done, controllers grow more slowly and are evaluated only as closely as the gap needs.
 */
const REDUCED_EFFORT = { after: 1e8, growth: 1.15 };
/** Beliefs that were not asked about count this much, so that the policy is sensible there too. */
const ELSEWHERE = 1e-3;
const PATIENCE = 25;
/** A row that falls short of 1 by less than this does so by rounding, and not by a discount. */
const LEAST_LAPSE = 1e-13;
/** With many weights and more entries than this, a controller's branch leads to just one node. */
const MOST_MIXED = 1e6;

export class PointBased extends BeliefPoints {
  converged = false;
  rounds = 0;
  private share = 1;
  private record = Infinity;
  private stalled = 0;
  private nodes = 0;

  constructor(
    pomdp: Pomdp,
    private readonly watch: Watch,
  ) {
    super(pomdp);
  }

  private get hasReducedEffort(): boolean {
    return this.size > FEW_WEIGHTS && this.work > REDUCED_EFFORT.after;
  }

  /** With durations the rows hold the discount, and what that takes goes to one more state. */
  private builderFor(states: number): MdpBuilder {
    return new MdpBuilder(states + Number(this.pomdp.program.plan.lasting));
  }

  private addPair(builder: MdpBuilder, reward: number): void {
    if (this.pomdp.program.plan.lasting) {
      const { entries } = builder;
      let lapsed = 1;
      for (let k = 0; k < entries.count; k++) lapsed -= entries.weight[k];
      if (lapsed > LEAST_LAPSE) entries.put(builder.size - 1, lapsed);
    }
    builder.pair(reward);
  }

  private async solveMdp(builder: MdpBuilder): Promise<Solved & { backup: SparseBackup }> {
    if (this.pomdp.program.plan.lasting) {
      builder.stop(0);
      builder.endState();
    }
    const backup = new SparseBackup(builder.finish(), this.discount);
    this.work += 200 * backup.sweepCost;
    const tolerance = this.hasReducedEffort ? Math.max(1e-10, 1e-4 * this.share) : 1e-10;
    const task = { backup, tolerance, watch: this.watch };
    const criterion = this.discount < 1 ? "discounted" : "total";
    return { ...(await solveInfiniteHorizon(task, criterion, false)), backup };
  }

  /** Gives each known belief's best action, and how often the roots lead to it. Nothing, if it is stopped after the first round. */
  private async lowerTheUpperBound(
    roots: BeliefPoint[],
  ): Promise<{ visits: Float64Array; plans: ControllerNode[] } | undefined> {
    const { known, watch } = this;
    const useful = this.usefulPoints();
    const builder = this.builderFor(known.length);
    const mixtures: Mixture[][][] = [];
    for (const { observed, belief, number } of known) {
      if (number % 16 === 0 && (await watch.stopped()) && this.rounds > 0) return undefined;
      if (observed.terminal) builder.stop(dot(observed.terminal, belief));
      mixtures[number] = observed.actions.map((action) => {
        const parts = this.successors(action, belief).map((successor) => {
          const mixture = this.mixture(successor, useful[successor.at], true);
          for (const [point, share] of mixture)
            builder.entries.put(point.number, successor.chance * share);
          return mixture;
        });
        this.addPair(builder, dot(action.reward, belief));
        return parts;
      });
      builder.endState();
    }
    const { values, above, choices, backup } = await this.solveMdp(builder);
    for (const point of known)
      point.upper = Math.min(
        point.upper,
        values[point.number] + (point.observed.terminal ? 0 : above),
      );
    this.scale = largestSize(values);
    const mass = new Float64Array(builder.size).fill(ELSEWHERE / known.length);
    for (const root of roots) mass[root.number] += 1 / roots.length;
    const visits = await new Chain(backup.sparse, choices, this.discount, watch, {
      precision: 1e-4,
    }).visits(mass);
    const plans = known.map(({ observed, number }) => {
      const action = choices[number] - backup.sparse.pairStart[number];
      return choices[number] === STOPPED
        ? undefined
        : { action: observed.actions[action], nodes: mixtures[number][action] };
    });
    return { visits, plans };
  }

  /** Each node's best action by the α-vectors, leading on to the belief that the next best α-vector was made for. */
  private async greedyController(): Promise<ControllerNode[] | undefined> {
    const plans: ControllerNode[] = [];
    for (const point of this.known.slice(0, this.nodes)) {
      if (point.number % 16 === 0 && (await this.watch.stopped())) return undefined;
      const best = point.observed.terminal ? undefined : this.backUp(point);
      plans.push(
        best && { action: best.action, nodes: best.later.map(({ owner }) => [[owner, 1]]) },
      );
    }
    return plans;
  }

  /** The exact values of a controller. It closes the loops, which backups alone would take for ever to do. */
  private async raiseTheLowerBound(plans: ControllerNode[]): Promise<void> {
    const { known, size } = this;
    const builder = this.builderFor(plans.length * size);
    plans.forEach((plan, number) => {
      const rows = Array.from({ length: size }, (): number[] => []);
      plan?.action.branches.forEach(
        ({ signal: { from, to, chance }, chance: other, next }, branch) => {
          const nodes: Mixture =
            plan.nodes[branch].length > 0 ? plan.nodes[branch] : [[this.byState[next][0], 1]];
          const total = nodes.reduce((sum, [, share]) => sum + share, 0);
          for (const [node, share] of nodes)
            for (let k = 0; k < from.length; k++)
              rows[from[k]].push(node.number * size + to[k], (other * chance[k] * share) / total);
        },
      );
      rows.forEach((row, tracked) => {
        for (let k = 0; k < row.length; k += 2) builder.entries.put(row[k], row[k + 1]);
        if (plan) this.addPair(builder, plan.action.reward[tracked]);
        else builder.stop(known[number].observed.terminal![tracked]);
        builder.endState();
      });
    });
    const { values, below } = await this.solveMdp(builder);
    for (const point of known.slice(0, plans.length))
      this.offer(
        point,
        point.observed.terminal ??
          values
            .slice(point.number * size, (point.number + 1) * size)
            .map((value) => value - below),
      );
    this.gatherVectors(this.nodes);
  }

  /** The upper bound's own plans make a controller, in which a split belief leads to a node by chance. */
  private async evaluateOptimisticController(plans: ControllerNode[]): Promise<void> {
    let entries = 0;
    for (const plan of plans)
      plan?.nodes.forEach(
        ({ length }, k) => (entries += length * plan.action.branches[k].signal.from.length),
      );
    const heaviest = (mixture: Mixture): Mixture =>
      mixture.toSorted(([, a], [, b]) => b - a).slice(0, 1);
    await this.raiseTheLowerBound(
      entries <= MOST_MIXED || this.size <= FEW_WEIGHTS
        ? plans
        : plans.map((plan) => plan && { ...plan, nodes: plan.nodes.map(heaviest) }),
    );
  }

  /** Sets `converged`, and gives the widest gap at a root. */
  private judge(roots: BeliefPoint[], tolerance: number): number {
    const gap = roots.reduce((most, root) => Math.max(most, root.upper - this.lowerAt(root)), 0);
    const largest = this.known.reduce(
      (most, { upper, best, belief }) =>
        best ? Math.max(most, Math.min(Math.abs(upper), Math.abs(dot(best.values, belief)))) : most,
      0,
    );
    this.converged = meets(tolerance, gap, largest, this.scale, true) || gap === 0;
    this.share = gap / (largest || 1);
    return gap;
  }

  private async addCorners(seeds: Float64Array[]): Promise<void> {
    const { pomdp, size } = this;
    for (let at = 0; at < pomdp.count; at++) {
      const observed = pomdp.get(at);
      const corners = Array.from({ length: size }, (_, k) => pomdp.tracking.certainty(k));
      for (const belief of [...corners, ...(observed.terminal ? [] : seeds)])
        this.add({ observed, at, belief });
      await this.watch.proceed("Listing signals", at / pomdp.count);
    }
    if (pomdp.program.plan.lasting) requireTimeToPass(pomdp);
  }

  /** Gives the beliefs that have no α-vector of their own their bounds from one step ahead. */
  private lookAhead(points: BeliefPoint[]): void {
    const useful = this.usefulPoints();
    for (const point of points.filter(({ number }) => number >= this.nodes)) {
      const { observed, belief } = point;
      if (observed.terminal) this.offer(point, observed.terminal);
      else this.backUp(point);
      const q = observed.terminal
        ? dot(observed.terminal, belief)
        : this.optimisticAction(observed, belief, useful).q;
      point.upper = Math.min(point.upper, q);
    }
  }

  /** Works until the bounds meet at every root, or `budget` is spent. `afterRound` may call `learnt`. */
  async solve(
    asked: Root[],
    seeds: Float64Array[],
    tolerance: number,
    budget: number,
    afterRound?: () => void,
  ): Promise<BeliefPoint[]> {
    const { known, watch } = this;
    if (known.length === 0) await this.addCorners(seeds);
    const roots = asked.map((root) => this.add(root));
    if (this.rounds > 0) {
      this.lookAhead(roots);
      this.judge(roots, tolerance);
      if (this.converged || budget === 0) return roots;
    }
    for (;;) {
      const optimistic = await this.lowerTheUpperBound(roots);
      if (!optimistic) break;
      const { visits, plans } = optimistic;
      const isWhole = this.rounds === 0 || !this.hasReducedEffort;
      this.nodes = Math.min(
        known.length,
        isWhole ? Infinity : Math.ceil(REDUCED_EFFORT.growth * this.nodes),
      );
      if (isWhole) await this.evaluateOptimisticController(plans);
      const greedy = await this.greedyController();
      if (greedy) await this.raiseTheLowerBound(greedy);
      this.lookAhead(roots);
      const gap = this.judge(roots, tolerance);
      if (gap < 0.999 * this.record) [this.record, this.stalled] = [gap, 0];
      else this.stalled++;
      const progress = { task: "Solving", sweeps: ++this.rounds, gap: this.share };
      const isOver = this.converged || this.stalled > PATIENCE || this.work > budget;
      if (isOver || (await watch.stopped(progress))) break;
      await this.grow(
        plans.flatMap((plan, k) =>
          plan
            ? this.candidatesFrom(known[k], plan.action, visits[k], plan.nodes.map(upperOf))
            : [],
        ),
      );
      afterRound?.();
    }
    afterRound?.();
    return roots;
  }

  private candidatesFrom(
    { belief: before }: BeliefPoint,
    action: Action,
    visits: number,
    uppers: number[],
  ): Candidate[] {
    return this.successors(action, before).flatMap(({ at, chance, belief }, branch) => {
      const met = visits * chance * this.discount;
      const score =
        met > 0 ? met * (uppers[branch] - dot(this.bestVector(at, belief).values, belief)) : 0;
      return score > 0 ? [{ score, visits: met, at, belief }] : [];
    });
  }

  /** Takes the best candidates, and theirs in turn: a long chain of beliefs would otherwise cost a round for each link. */
  private async grow(candidates: Candidate[]): Promise<void> {
    const { known, pomdp } = this;
    const useful = this.usefulPoints();
    const wanted = known.length + Math.max(GROWTH.least, GROWTH.share * known.length);
    candidates.sort((a, b) => a.score - b.score);
    let least = 0;
    while (known.length < wanted) {
      const candidate = candidates.pop();
      if (!(candidate && candidate.score >= least)) break;
      const count = known.length;
      const point = this.add({ ...candidate, observed: pomdp.get(candidate.at) });
      if (known.length === count || point.observed.terminal) continue;
      least ||= GROWTH.leastShareOfBest * candidate.score;
      const { action, q, uppers } = this.optimisticAction(point.observed, point.belief, useful);
      point.upper = q;
      for (const further of this.candidatesFrom(point, action, candidate.visits, uppers)) {
        let rank = candidates.length;
        while (rank > 0 && candidates[rank - 1].score > further.score) rank--;
        candidates.splice(rank, 0, further);
      }
      if (count % 16 === 0 && (await this.watch.stopped())) return;
    }
  }

  learnt(): PointBasedProgress {
    const { converged, rounds, work, scale, share, record, stalled, size } = this;
    const kept = this.known.filter(({ at }) => at >= 0);
    const owners = kept.filter(({ number }) => number < this.nodes);
    const inRow = (
      points: BeliefPoint[],
      part: (point: BeliefPoint) => Float64Array,
    ): Float64Array => {
      const all = new Float64Array(points.length * size);
      points.forEach((point, k) => all.set(part(point), k * size));
      return all;
    };
    return {
      ...{ converged, rounds, work, scale, share, record, stalled, nodes: owners.length },
      observedStates: Int32Array.from(kept, ({ at }) => at),
      beliefs: inRow(kept, ({ belief }) => belief),
      uppers: Float64Array.from(kept, ({ upper }) => upper),
      vectors: inRow(
        owners,
        ({ best, at, belief }) => (best ?? this.bestVector(at, belief)).values,
      ),
    };
  }

  /** On a solver that has not begun. */
  restore({ observedStates, beliefs, uppers, vectors, ...counters }: PointBasedProgress): void {
    ({
      converged: this.converged,
      rounds: this.rounds,
      work: this.work,
      scale: this.scale,
    } = counters);
    ({
      share: this.share,
      record: this.record,
      stalled: this.stalled,
      nodes: this.nodes,
    } = counters);
    observedStates.forEach((at, k) => {
      const own = (all: Float64Array): Float64Array =>
        all.slice(k * this.size, (k + 1) * this.size);
      const point = this.add({ observed: this.pomdp.get(at), at, belief: own(beliefs) });
      point.upper = uppers[k];
      if (k < this.nodes) this.offer(point, own(vectors));
    });
    this.gatherVectors(this.nodes);
  }
}
