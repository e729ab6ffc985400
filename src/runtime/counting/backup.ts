// The Bellman backup at one node of counts, and the bounds at a node where counting stops.
import { findNode, type Layer } from "./layer.js";
import { ESTIMATE, LOWER, NodeProblem, UPPER } from "./node-problem.js";
import type { Choice, Move, StepTable } from "./step-table.js";

/** Solving within a node may widen its bounds by about this share, or at a cap by the second. */
const INEXACT = { open: 1 / 8, capped: 1 / 100 };

/** What a move comes to from the present node. */
interface Link {
  visit: number;
  /** Its branches' probabilities here, over those at the root. */
  factor: number;
  /** The node that it leads to, if there is one, or else -1. */
  layer?: Layer;
  node: number;
}

/** The choices with the same moves, at a cap: their best advantage, and by branch how far they can be off. */
interface Design {
  advantage: number;
  deviations: number[];
  isChosen: boolean;
}

export class NodeBackup {
  /** By side, the last choice's Q-value. */
  readonly sums = new Float64Array(3);
  /** The largest error that solving within a node has left in an estimate. */
  error = 0;
  readonly problem: NodeProblem;
  private readonly links: Link[] = [];
  private visit = 0;
  private coordinates: Int32Array = new Int32Array(0);
  private at = 0;
  private level = 0;
  private logZ = 0;
  private lastDrift = 0;
  private extremes?: { least: number; most: number; leastEnd: number; mostEnd: number };

  /** With one side, the layers hold only the estimate, which is then exact. */
  constructor(
    private readonly table: StepTable,
    private readonly layers: (Layer | undefined)[],
    private readonly sides: 1 | 3,
  ) {
    this.problem = new NodeProblem(table.size);
  }

  /** Goes to the node whose coordinates begin at `at`. */
  enter(
    coordinates: Int32Array,
    at: number,
    level: number,
    logZ = this.table.predictive.logZ(coordinates, at),
  ): void {
    this.logZ = logZ;
    this.coordinates = coordinates;
    this.at = at;
    this.level = level;
    this.visit++;
  }

  private linkOf(move: Move): Link {
    while (this.links.length <= move.id)
      this.links.push({ visit: 0, factor: NaN, layer: undefined, node: -1 });
    const link = this.links[move.id];
    if (link.visit === this.visit) return link;
    const { coordinates, at, table } = this;
    const layer = this.layers[this.level + move.level];
    const node = layer ? findNode(layer, coordinates, at, move.by, link.node + 1) : -1;
    link.visit = this.visit;
    const logZ = node < 0 ? table.predictive.logZ(coordinates, at, move.by) : layer!.logZ[node];
    link.factor = Math.exp(logZ - this.logZ - move.logMean);
    link.layer = node < 0 ? undefined : layer;
    link.node = Math.max(node, -1);
    return link;
  }

  /** It is 1 but for rounding and for the tail that a Poisson's list leaves out. */
  private totalOf({ branches }: Choice): number {
    let total = 0;
    for (let k = 0; k < branches.length; k++)
      total += this.linkOf(branches[k].move).factor * branches[k].chance;
    return total;
  }

  /** Whether the layers have values for all that the choice leads to. */
  covers({ branches }: Choice): boolean {
    return branches.every(({ move, next }) => {
      const { layer, node } = this.linkOf(move);
      return next.every((state) => layer && layer.reach[node * this.table.size + state] > 0);
    });
  }

  /** Puts a choice's Q-values into `sums`. Moves up to the level `within` go to the node's problem instead. */
  sum(choice: Choice, within: number): void {
    const { sides, sums, problem, links } = this;
    const { branches } = choice;
    const { size } = this.table;
    const scale = 1 / this.totalOf(choice);
    let estimate = choice.reward;
    let below = 0;
    let above = 0;
    for (let k = 0; k < branches.length; k++) {
      const { move, reward, next, weights } = branches[k];
      const { factor, layer, node } = links[move.id];
      const share = factor * scale;
      estimate += share * reward;
      for (let entry = 0; entry < next.length; entry++) {
        const weight = share * weights[entry];
        if (move.level <= within) {
          problem.addEntry(next[entry], weight);
          continue;
        }
        const { values } = layer!;
        const at = sides * (node * size + next[entry]);
        estimate += weight * values[at];
        if (sides === 1) continue;
        below += weight * (values[at + LOWER] - values[at]);
        above += weight * (values[at + UPPER] - values[at]);
      }
    }
    sums[ESTIMATE] = estimate;
    sums[LOWER] = estimate + below;
    sums[UPPER] = estimate + above;
  }

  private get tick(): number {
    return this.coordinates[this.at + this.table.predictive.units.length];
  }

  /** Over the states that have a `reach`, from `first` on, or without one over all. */
  private pose(within: number, reach?: Float32Array, first = 0): void {
    const { table, problem, sums, tick } = this;
    problem.clear();
    for (let state = 0; state < table.size; state++) {
      if (reach && reach[first + state] === 0) continue;
      const { choices, terminal } = table.rowAt(tick, state);
      if (choices.length > 0) problem.addState(state);
      else for (let side = 0; side < 3; side++) problem.values[side][state] = terminal;
      for (let k = 0; k < choices.length; k++) {
        this.sum(choices[k], within);
        problem.addChoice(sums[ESTIMATE], sums[LOWER], sums[UPPER]);
      }
    }
  }

  /** Keeps one side of the problem's values, those of the states that go on moved by `shift`. */
  private keep({ values }: Layer, first: number, side: number, from: number, shift: number): void {
    const { problem, sides } = this;
    const found = problem.values[from];
    for (let state = 0; state < found.length; state++)
      values[sides * (first + state) + side] = found[state];
    for (let k = 0; k < problem.stateCount; k++)
      values[sides * (first + problem.states[k]) + side] += shift;
  }

  /** Fills in the values of the present node, from those of the later ones. */
  solveOpen(layer: Layer, first: number): void {
    const { problem } = this;
    const steps = this.table.stepsInTick;
    this.pose(0, layer.reach, first);
    // Errors add up over about `steps` nodes, and each is `steps` times its residual.
    const residual = this.sides === 1 ? 0 : (INEXACT.open * problem.gap) / steps ** 2;
    this.error = Math.max(this.error, steps * problem.settle(ESTIMATE, residual));
    this.keep(layer, first, ESTIMATE, ESTIMATE, 0);
    if (this.sides === 1) return;
    problem.choose();
    this.keep(layer, first, LOWER, LOWER, -steps * problem.settle(LOWER, residual));
    this.keep(layer, first, UPPER, UPPER, steps * problem.settle(UPPER, residual));
  }

  /** Under a discount: solves the problem with the present posterior drawn afresh in every step. Gives its residual. */
  solveHeld(residual: number): number {
    this.pose(Infinity);
    return this.problem.settle(ESTIMATE, residual);
  }

  /** Fills in the values of the present node, at which counting stops. */
  solveCapped(layer: Layer, first: number): void {
    if (this.table.lastTick > 0) return this.boundByExtremes(layer, first);
    const steps = this.table.stepsInTick;
    const residual = this.solveHeld(INEXACT.capped * this.lastDrift);
    this.problem.choose();
    const [below, above] = this.drifts();
    this.lastDrift = above;
    this.keep(layer, first, ESTIMATE, ESTIMATE, 0);
    this.keep(layer, first, LOWER, ESTIMATE, -steps * (below + residual));
    this.keep(layer, first, UPPER, ESTIMATE, steps * (above + residual));
  }

  /** Under a horizon only improbable counts are capped, so the least and greatest rewards are bounds enough. */
  private boundByExtremes({ values }: Layer, first: number): void {
    const { table, tick } = this;
    if (!this.extremes) {
      const found = (this.extremes = { least: 0, most: 0, leastEnd: 0, mostEnd: 0 });
      for (const { choices, terminal } of table.allRows()) {
        found.leastEnd = Math.min(found.leastEnd, terminal);
        found.mostEnd = Math.max(found.mostEnd, terminal);
        for (const { least, most } of choices)
          [found.least, found.most] = [Math.min(found.least, least), Math.max(found.most, most)];
      }
    }
    const { least, most, leastEnd, mostEnd } = this.extremes;
    const steps = (table.lastTick - tick) * table.stepsInTick;
    const [lower, upper] = [steps * least + leastEnd, steps * most + mostEnd];
    for (let state = 0; state < table.size; state++)
      values.set([(lower + upper) / 2, lower, upper], 3 * (first + state));
  }

  /** The posterior's sd of a move's monomial, over its mean. */
  private variationOf({ by }: Move): number {
    const logMean = (times: number): number =>
      this.table.predictive.logZ(this.coordinates, this.at, by, times) - this.logZ;
    return Math.sqrt(Math.max(0, Math.expm1(logMean(2) - 2 * logMean(1))));
  }

  private designs(): Design[] {
    const { problem, table } = this;
    const values = problem.values[ESTIMATE];
    const designs: Design[] = [];
    const variations: number[] = [];
    for (let k = 0; k < problem.stateCount; k++) {
      const state = problem.states[k];
      table.rowAt(0, state).choices.forEach((choice, j) => {
        const design = (designs[choice.design] ??= {
          advantage: -Infinity,
          deviations: [],
          isChosen: false,
        });
        const [number, total] = [problem.firstChoice(k) + j, this.totalOf(choice)];
        const qValue = problem.qValue(state, number);
        design.advantage = Math.max(design.advantage, qValue - values[state]);
        design.isChosen ||= number === problem.chosen[k];
        choice.branches.forEach(({ move, chance, reward, next, weights }, branch) => {
          const own = next.reduce((sum, to, entry) => sum + weights[entry] * values[to], reward);
          const size =
            (this.linkOf(move).factor / total) * Math.abs(own - chance * (qValue - choice.reward));
          const deviation = size && size * (variations[move.id] ??= this.variationOf(move));
          design.deviations[branch] = Math.max(design.deviations[branch] ?? 0, deviation);
        });
      });
    }
    return designs;
  }

  /**
   * By how much a step can fall short of the held values, and exceed them, on average over the truth.
   * Given the truth, a choice's Q-value on the held values is off by some D, and a policy's value by
   * the discounted sum of advantage + D. Within a design |D| is at most a variable X whose root mean
   * square σ is the sum of its deviations. So the held policy loses at most E max X ≤ √Σσ² a step.
   * Even a manager who is told the truth gains at most E max (advantage + X)⁺, and each design adds
   * no more to that than σ, or σ² / (4 |advantage|).
   */
  private drifts(): [below: number, above: number] {
    let [chosenSquares, squares, gains] = [0, 0, 0];
    this.designs().forEach(({ advantage, deviations, isChosen }) => {
      const sigma = deviations.reduce((a, b) => a + b);
      squares += sigma ** 2;
      if (isChosen) chosenSquares += sigma ** 2;
      gains += advantage < 0 ? Math.min(sigma, sigma ** 2 / (-4 * advantage)) : sigma;
    });
    return [Math.sqrt(chosenSquares), Math.min(gains, Math.sqrt(squares))];
  }
}
