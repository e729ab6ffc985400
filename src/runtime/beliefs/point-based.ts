// Bounds on a problem with beliefs, whose value is convex in the belief, with the visible states
// factored out (Ong et al. 2010). Both bounds live on a growing set of beliefs, as in GapMin
// (Poupart et al. 2011). Above: the finite MDP in which every next belief is split among known
// ones. Below: the exact values, as vectors, of controllers with a node for each known belief.
// Each round adds the next beliefs where the gap, weighted by how often they are met, is largest.
import { dot } from "../../math/vector.js";
import { STOPPED } from "../engines/backup.js";
import { MdpBuilder } from "../engines/mdp-builder.js";
import { SparseBackup } from "../engines/sparse.js";
import { Chain } from "../solvers/chain.js";
import { solveEndless } from "../solvers/endless.js";
import { largestSize, meets, type Solved } from "../solvers/solved.js";
import type { Watch } from "../watch.js";
import { mixtureOf } from "./hull.js";
import { type Known, KnownBeliefs, type Root } from "./known-beliefs.js";
import type { Move, Places } from "./places.js";

type Mixture = [Known, number][];

/** A node of a controller: its move, and the nodes that each branch leads to, by chance. */
interface Plan {
  move: Move;
  nodes: Mixture[];
}

/** A belief that might be added. */
interface Lead {
  score: number;
  visits: number;
  at: number;
  belief: Float64Array;
}

/** Each round adds a share of the known beliefs, but none that promises too little beside the best. */
const GROWTH = { share: 0.3, least: 24, worthTaking: 1e-3 };
/** Beliefs that were not asked about count this much, so that the policy is sensible there too. */
const ELSEWHERE = 1e-3;
const PATIENCE = 25;

export class PointBased extends KnownBeliefs {
  converged = false;
  rounds = 0;

  constructor(
    places: Places,
    private readonly watch: Watch,
  ) {
    super(places);
  }

  private solveMdp(builder: MdpBuilder): Promise<Solved & { backup: SparseBackup }> {
    const backup = new SparseBackup(builder.finish(), this.discount);
    this.work += 200 * backup.sweepCost;
    const task = { backup, tolerance: 1e-10, watch: this.watch };
    return solveEndless(task, this.discount < 1 ? "discounted" : "total", false).then((solved) => ({
      ...solved,
      backup,
    }));
  }

  /** Gives how often the roots lead to each known belief, each one's best move, and a bound at any belief. */
  private async lowerTheUpperBound(roots: Known[]): Promise<{
    visits: Float64Array;
    moves: number[];
    upperAt: number[][][];
    plans: (Plan | undefined)[];
  }> {
    const { known, byPlace } = this;
    const useful = this.usefulPoints();
    const builder = new MdpBuilder(known.length);
    const mixtures: Mixture[][][] = [];
    for (const { place, belief, next, number } of known) {
      if (number % 64 === 0) await this.watch.stopped();
      if (place.terminal) builder.stop(dot(place.terminal, belief));
      mixtures[number] = place.moves.map((move, k) => {
        const parts = move.branches.map(({ next: at }, branch): Mixture => {
          const after = next[k][branch];
          if (after.chance === 0) return [];
          const same = this.keys.get(after.key);
          if (same) return (builder.entries.put(same.number, after.chance), [[same, 1]]);
          const { shares, corners } = mixtureOf(
            after.belief,
            this.watch.expired ? [] : useful[at],
            1e-13 * this.scale,
          );
          this.work += this.mixingCost(useful[at]);
          const all = [
            ...shares,
            ...Array.from(corners, (share, corner): [Known, number] => [
              byPlace[at][corner],
              share,
            ]),
          ].filter(([, share]) => share > 0);
          for (const [point, share] of all) builder.entries.put(point.number, after.chance * share);
          return all;
        });
        builder.pair(dot(move.reward, belief));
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
    const mass = new Float64Array(known.length).fill(ELSEWHERE / known.length);
    for (const root of roots) mass[root.number] += 1 / roots.length;
    const visits = await new Chain(backup.sparse, choices, this.discount, this.watch, 1e-4).visits(
      mass,
    );
    const moves = Array.from(choices, (pair, number) =>
      pair === STOPPED ? -1 : pair - backup.sparse.pairStart[number],
    );
    const upperAt = mixtures.map((byMove) =>
      byMove.map((parts) =>
        parts.map((all) => all.reduce((sum, [point, share]) => sum + share * point.upper, 0)),
      ),
    );
    const plans = known.map(({ place, number }) =>
      place.terminal
        ? undefined
        : { move: place.moves[moves[number]], nodes: mixtures[number][moves[number]] },
    );
    return { visits, moves, upperAt, plans };
  }

  /** Each known belief's best move by the vectors, leading on to the belief that the next best vector was made for. */
  private greedyPlans(): (Plan | undefined)[] {
    return this.known.map((point) => {
      const { place, belief, next } = point;
      if (place.terminal) return undefined;
      const options = place.moves.map((move, k) => {
        const later = move.branches.map(({ next: at }, branch) =>
          this.bestVector(at, next[k][branch].belief),
        );
        return { move, later, values: this.backedUp(move, later) };
      });
      const { move, later, values } = options.reduce((a, b) =>
        dot(b.values, belief) > dot(a.values, belief) + 1e-14 * this.scale ? b : a,
      );
      this.offer(point, values);
      return { move, nodes: later.map(({ owner }): Mixture => [[owner, 1]]) };
    });
  }

  /** The exact values of a controller. It closes the loops, which backups alone would take for ever to do. */
  private async raiseTheLowerBound(plans: (Plan | undefined)[]): Promise<void> {
    const { known, size } = this;
    const builder = new MdpBuilder(known.length * size);
    plans.forEach((plan, number) => {
      const rows = Array.from({ length: size }, (): number[] => []);
      plan?.move.branches.forEach(
        ({ signal: { from, to, chance }, chance: other, next }, branch) => {
          const nodes: Mixture =
            plan.nodes[branch].length > 0 ? plan.nodes[branch] : [[this.byPlace[next][0], 1]];
          const total = nodes.reduce((sum, [, share]) => sum + share, 0);
          for (const [node, share] of nodes)
            from.forEach((tracked, k) =>
              rows[tracked].push(node.number * size + to[k], (other * chance[k] * share) / total),
            );
        },
      );
      rows.forEach((row, tracked) => {
        for (let k = 0; k < row.length; k += 2) builder.entries.put(row[k], row[k + 1]);
        if (plan) builder.pair(plan.move.reward[tracked]);
        else builder.stop(known[number].place.terminal![tracked]);
        builder.endState();
      });
    });
    const { values, below } = await this.solveMdp(builder);
    for (const point of known)
      this.offer(
        point,
        point.place.terminal ??
          values
            .slice(point.number * size, (point.number + 1) * size)
            .map((value) => value - below),
      );
    this.gatherVectors();
  }

  /** Works until the bounds meet at every root, or `budget` is spent. */
  async solve(
    asked: Root[],
    seeds: Float64Array[],
    tolerance: number,
    budget: number,
  ): Promise<Known[]> {
    const { places, known, size } = this;
    for (let at = 0; at < places.count; at++) {
      const place = places.get(at);
      const corners = Array.from({ length: size }, (_, tracked) =>
        places.tracking.certainty(tracked),
      );
      for (const belief of [...corners, ...(place.terminal ? [] : seeds)])
        this.add({ place, at, belief });
      await this.watch.proceed("Listing signals", at / places.count);
    }
    const roots = asked.map((root) => this.add(root));
    for (let record = Infinity, stalled = 0; ;) {
      const { visits, moves, upperAt, plans } = await this.lowerTheUpperBound(roots);
      await this.raiseTheLowerBound(plans);
      await this.raiseTheLowerBound(this.greedyPlans());
      const gap = roots.reduce(
        (widest, root) => Math.max(widest, root.upper - this.lowerAt(root)),
        0,
      );
      const largest = known.reduce(
        (most, point) =>
          Math.max(
            most,
            Math.min(Math.abs(point.upper), Math.abs(dot(point.best!.values, point.belief))),
          ),
        0,
      );
      this.converged = meets(tolerance, gap, largest, this.scale, true) || gap === 0;
      [record, stalled] = gap < 0.999 * record ? [gap, 0] : [record, stalled + 1];
      const progress = { task: "Solving", sweeps: ++this.rounds, gap: gap / largest };
      if (
        this.converged ||
        stalled > PATIENCE ||
        this.work > budget ||
        (await this.watch.stopped(progress))
      )
        return roots;

      this.grow(
        known.flatMap((point) =>
          this.leadsFrom(
            point,
            moves[point.number],
            visits[point.number],
            upperAt[point.number][moves[point.number]],
          ),
        ),
      );
    }
  }

  private leadsFrom(
    { place, next }: Known,
    move: number,
    visits: number,
    uppers: number[],
  ): Lead[] {
    return (place.moves[move]?.branches ?? []).flatMap(({ next: at }, branch) => {
      const { chance, belief } = next[move][branch];
      const met = visits * chance * this.discount;
      const score =
        chance > 0 ? met * (uppers[branch] - dot(this.bestVector(at, belief).values, belief)) : 0;
      return score > 0 ? [{ score, visits: met, at, belief }] : [];
    });
  }

  /** Takes the best leads, and theirs in turn: a long chain of beliefs would otherwise cost a round for each link. */
  private grow(leads: Lead[]): void {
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
      const { move, uppers } = this.hopefulMove(point.place, point.belief, useful);
      for (const further of this.leadsFrom(point, move, lead.visits, uppers)) {
        let place = leads.length;
        while (place > 0 && leads[place - 1].score > further.score) place--;
        leads.splice(place, 0, further);
      }
    }
  }
}
