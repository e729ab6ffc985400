// Bounds on a problem with beliefs, whose value is convex in the belief, with the visible states
// factored out (Ong et al. 2010). Both bounds live on a growing set of beliefs, as in GapMin
// (Poupart et al. 2011). Above: the finite MDP in which every next belief is split among known
// ones. Below: the exact values, as vectors, of controllers whose nodes are the first known beliefs.
// Each round adds the next beliefs where the gap, weighted by how often they are met, is largest.
import { dot } from "../../base/math/vector.js";
import { STOPPED } from "../engines/backup.js";
import { MdpBuilder } from "../engines/mdp-builder.js";
import { SparseBackup } from "../engines/sparse.js";
import { Chain } from "../solvers/chain.js";
import { solveEndless } from "../solvers/endless.js";
import { largestSize, meets, type Solved } from "../solvers/solved.js";
import type { Watch } from "../context/watch.js";
import { FEW_WEIGHTS } from "./hull.js";
import { type Known, KnownBeliefs, type Mixture, type Root, upperOf } from "./known-beliefs.js";
import type { Move, Places } from "./places.js";
import { requireTimeToPass } from "./timeless.js";

/** A node of a controller: its move, and the nodes that each branch leads to, by chance. None at an end. */
type Plan = { move: Move; nodes: Mixture[] } | undefined;

/** A belief that might be added. */
interface Lead {
  score: number;
  visits: number;
  at: number;
  belief: Float64Array;
}

/** All that the solver has found. Users store it, so its meaning must not change. */
export interface Learnt {
  converged: boolean;
  rounds: number;
  work: number;
  scale: number;
  /** The gap as a share of the values; the least gap so far, and the rounds since it fell. */
  share: number;
  record: number;
  stalled: number;
  /** How many of the beliefs, from the first, have a vector. */
  nodes: number;
  /** By belief: its place, its weights one after another, and its upper bound. */
  places: Int32Array;
  beliefs: Float64Array;
  uppers: Float64Array;
  vectors: Float64Array;
}

/** Each round adds a share of the known beliefs, but none that promises too little beside the best. */
const GROWTH = { share: 0.3, least: 24, worthTaking: 1e-3 };
/**
 * With many weights, a node costs far more than a belief does and is needed less. So once this
 * much work is done, controllers grow more slowly and are evaluated only as closely as the gap needs.
 */
const THRIFT = { after: 1e8, growth: 1.15 };
/** Beliefs that were not asked about count this much, so that the policy is sensible there too. */
const ELSEWHERE = 1e-3;
const PATIENCE = 25;
/** A row that falls short of 1 by less than this does so by rounding, and not by a discount. */
const LEAST_LAPSE = 1e-13;
/** With many weights and more entries than this, a controller's branch leads to just one node. */
const MOST_MIXED = 1e6;

export class PointBased extends KnownBeliefs {
  converged = false;
  rounds = 0;
  private share = 1;
  private record = Infinity;
  private stalled = 0;
  private nodes = 0;

  constructor(
    places: Places,
    private readonly watch: Watch,
  ) {
    super(places);
  }

  private get isThrifty(): boolean {
    return this.size > FEW_WEIGHTS && this.work > THRIFT.after;
  }

  /** With durations the rows hold the discount, and what that takes goes to one more state. */
  private builderFor(states: number): MdpBuilder {
    return new MdpBuilder(states + Number(this.places.program.plan.lasting));
  }

  private addPair(builder: MdpBuilder, reward: number): void {
    if (this.places.program.plan.lasting) {
      const { entries } = builder;
      let lapsed = 1;
      for (let k = 0; k < entries.count; k++) lapsed -= entries.weight[k];
      if (lapsed > LEAST_LAPSE) entries.put(builder.size - 1, lapsed);
    }
    builder.pair(reward);
  }

  private async solveMdp(builder: MdpBuilder): Promise<Solved & { backup: SparseBackup }> {
    if (this.places.program.plan.lasting) {
      builder.stop(0);
      builder.endState();
    }
    const backup = new SparseBackup(builder.finish(), this.discount);
    this.work += 200 * backup.sweepCost;
    const tolerance = this.isThrifty ? Math.max(1e-10, 1e-4 * this.share) : 1e-10;
    const task = { backup, tolerance, watch: this.watch };
    const criterion = this.discount < 1 ? "discounted" : "total";
    return { ...(await solveEndless(task, criterion, false)), backup };
  }

  /** Gives each known belief's best move, and how often the roots lead to it. Nothing, if it is stopped after the first round. */
  private async lowerTheUpperBound(
    roots: Known[],
  ): Promise<{ visits: Float64Array; plans: Plan[] } | undefined> {
    const { known, watch } = this;
    const useful = this.usefulPoints();
    const builder = this.builderFor(known.length);
    const mixtures: Mixture[][][] = [];
    for (const { place, belief, number } of known) {
      if (number % 16 === 0 && (await watch.stopped()) && this.rounds > 0) return undefined;
      if (place.terminal) builder.stop(dot(place.terminal, belief));
      mixtures[number] = place.moves.map((move) => {
        const parts = this.sequels(move, belief).map((sequel) => {
          const mixture = this.mixture(sequel, useful[sequel.at], true);
          for (const [point, share] of mixture)
            builder.entries.put(point.number, sequel.chance * share);
          return mixture;
        });
        this.addPair(builder, dot(move.reward, belief));
        return parts;
      });
      builder.endState();
    }
    const { values, above, choices, backup } = await this.solveMdp(builder);
    for (const point of known)
      point.upper = Math.min(
        point.upper,
        values[point.number] + (point.place.terminal ? 0 : above),
      );
    this.scale = largestSize(values);
    const mass = new Float64Array(builder.size).fill(ELSEWHERE / known.length);
    for (const root of roots) mass[root.number] += 1 / roots.length;
    const visits = await new Chain(backup.sparse, choices, this.discount, watch, 1e-4).visits(mass);
    const plans = known.map(({ place, number }) => {
      const move = choices[number] - backup.sparse.pairStart[number];
      return choices[number] === STOPPED
        ? undefined
        : { move: place.moves[move], nodes: mixtures[number][move] };
    });
    return { visits, plans };
  }

  /** Each node's best move by the vectors, leading on to the belief that the next best vector was made for. */
  private async greedyPlans(): Promise<Plan[] | undefined> {
    const plans: Plan[] = [];
    for (const point of this.known.slice(0, this.nodes)) {
      if (point.number % 16 === 0 && (await this.watch.stopped())) return undefined;
      const best = point.place.terminal ? undefined : this.backUp(point);
      plans.push(best && { move: best.move, nodes: best.later.map(({ owner }) => [[owner, 1]]) });
    }
    return plans;
  }

  /** The exact values of a controller. It closes the loops, which backups alone would take for ever to do. */
  private async raiseTheLowerBound(plans: Plan[]): Promise<void> {
    const { known, size } = this;
    const builder = this.builderFor(plans.length * size);
    plans.forEach((plan, number) => {
      const rows = Array.from({ length: size }, (): number[] => []);
      plan?.move.branches.forEach(
        ({ signal: { from, to, chance }, chance: other, next }, branch) => {
          const nodes: Mixture =
            plan.nodes[branch].length > 0 ? plan.nodes[branch] : [[this.byPlace[next][0], 1]];
          const total = nodes.reduce((sum, [, share]) => sum + share, 0);
          for (const [node, share] of nodes)
            for (let k = 0; k < from.length; k++)
              rows[from[k]].push(node.number * size + to[k], (other * chance[k] * share) / total);
        },
      );
      rows.forEach((row, tracked) => {
        for (let k = 0; k < row.length; k += 2) builder.entries.put(row[k], row[k + 1]);
        if (plan) this.addPair(builder, plan.move.reward[tracked]);
        else builder.stop(known[number].place.terminal![tracked]);
        builder.endState();
      });
    });
    const { values, below } = await this.solveMdp(builder);
    for (const point of known.slice(0, plans.length))
      this.offer(
        point,
        point.place.terminal ??
          values
            .slice(point.number * size, (point.number + 1) * size)
            .map((value) => value - below),
      );
    this.gatherVectors(this.nodes);
  }

  /** The upper bound's own plans make a controller, in which a split belief leads to a node by chance. */
  private async followHopes(plans: Plan[]): Promise<void> {
    let entries = 0;
    for (const plan of plans)
      plan?.nodes.forEach(
        ({ length }, k) => (entries += length * plan.move.branches[k].signal.from.length),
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
  private judge(roots: Known[], tolerance: number): number {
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
    const { places, size } = this;
    for (let at = 0; at < places.count; at++) {
      const place = places.get(at);
      const corners = Array.from({ length: size }, (_, k) => places.tracking.certainty(k));
      for (const belief of [...corners, ...(place.terminal ? [] : seeds)])
        this.add({ place, at, belief });
      await this.watch.proceed("Listing signals", at / places.count);
    }
    if (places.program.plan.lasting) requireTimeToPass(places);
  }

  /** Gives the beliefs that have no vector of their own their bounds from one step ahead. */
  private lookAhead(points: Known[]): void {
    const useful = this.usefulPoints();
    for (const point of points.filter(({ number }) => number >= this.nodes)) {
      const { place, belief } = point;
      if (place.terminal) this.offer(point, place.terminal);
      else this.backUp(point);
      const worth = place.terminal
        ? dot(place.terminal, belief)
        : this.hopefulMove(place, belief, useful).worth;
      point.upper = Math.min(point.upper, worth);
    }
  }

  /** Works until the bounds meet at every root, or `budget` is spent. `afterRound` may call `learnt`. */
  async solve(
    asked: Root[],
    seeds: Float64Array[],
    tolerance: number,
    budget: number,
    afterRound?: () => void,
  ): Promise<Known[]> {
    const { known, watch } = this;
    if (known.length === 0) await this.addCorners(seeds);
    const roots = asked.map((root) => this.add(root));
    if (this.rounds > 0) {
      this.lookAhead(roots);
      this.judge(roots, tolerance);
      if (this.converged || budget === 0) return roots;
    }
    for (let hopes; (hopes = await this.lowerTheUpperBound(roots));) {
      const { visits, plans } = hopes;
      const isWhole = this.rounds === 0 || !this.isThrifty;
      this.nodes = Math.min(
        known.length,
        isWhole ? Infinity : Math.ceil(THRIFT.growth * this.nodes),
      );
      if (isWhole) await this.followHopes(plans);
      const greedy = await this.greedyPlans();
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
          plan ? this.leadsFrom(known[k], plan.move, visits[k], plan.nodes.map(upperOf)) : [],
        ),
      );
      afterRound?.();
    }
    afterRound?.();
    return roots;
  }

  private leadsFrom(
    { belief: before }: Known,
    move: Move,
    visits: number,
    uppers: number[],
  ): Lead[] {
    return this.sequels(move, before).flatMap(({ at, chance, belief }, branch) => {
      const met = visits * chance * this.discount;
      const score =
        met > 0 ? met * (uppers[branch] - dot(this.bestVector(at, belief).values, belief)) : 0;
      return score > 0 ? [{ score, visits: met, at, belief }] : [];
    });
  }

  /** Takes the best leads, and theirs in turn: a long chain of beliefs would otherwise cost a round for each link. */
  private async grow(leads: Lead[]): Promise<void> {
    const { known, places } = this;
    const useful = this.usefulPoints();
    const wanted = known.length + Math.max(GROWTH.least, GROWTH.share * known.length);
    leads.sort((a, b) => a.score - b.score);
    let least = 0;
    for (let lead; known.length < wanted && (lead = leads.pop()) && lead.score >= least;) {
      const count = known.length;
      const point = this.add({ ...lead, place: places.get(lead.at) });
      if (known.length === count || point.place.terminal) continue;
      least ||= GROWTH.worthTaking * lead.score;
      const { move, worth, uppers } = this.hopefulMove(point.place, point.belief, useful);
      point.upper = worth;
      for (const further of this.leadsFrom(point, move, lead.visits, uppers)) {
        let place = leads.length;
        while (place > 0 && leads[place - 1].score > further.score) place--;
        leads.splice(place, 0, further);
      }
      if (count % 16 === 0 && (await this.watch.stopped())) return;
    }
  }

  learnt(): Learnt {
    const { converged, rounds, work, scale, share, record, stalled, size } = this;
    const kept = this.known.filter(({ at }) => at >= 0);
    const owners = kept.filter(({ number }) => number < this.nodes);
    const inRow = (points: Known[], part: (point: Known) => Float64Array): Float64Array => {
      const all = new Float64Array(points.length * size);
      points.forEach((point, k) => all.set(part(point), k * size));
      return all;
    };
    return {
      ...{ converged, rounds, work, scale, share, record, stalled, nodes: owners.length },
      places: Int32Array.from(kept, ({ at }) => at),
      beliefs: inRow(kept, ({ belief }) => belief),
      uppers: Float64Array.from(kept, ({ upper }) => upper),
      vectors: inRow(
        owners,
        ({ best, at, belief }) => (best ?? this.bestVector(at, belief)).values,
      ),
    };
  }

  /** On a solver that has not begun. */
  restore({ places, beliefs, uppers, vectors, ...counters }: Learnt): void {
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
    places.forEach((at, k) => {
      const own = (all: Float64Array): Float64Array =>
        all.slice(k * this.size, (k + 1) * this.size);
      const point = this.add({ place: this.places.get(at), at, belief: own(beliefs) });
      point.upper = uppers[k];
      if (k < this.nodes) this.offer(point, own(vectors));
    });
    this.gatherVectors(this.nodes);
  }
}
