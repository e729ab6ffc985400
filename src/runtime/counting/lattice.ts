// The counts that can follow from one posterior, and their values. A node is a vector of counts with a
// time, and holds all the other states. No step lowers a coordinate, so the nodes are listed in order
// of their coordinates' sum, and solved in the reverse order.
import type { Point } from "../mdp/definition.js";
import { NodeBackup } from "./backup.js";
import { addNode, emptyLayer, findNode, type Layer, tableOf } from "./layer.js";
import { ESTIMATE, LOWER, TIE, UPPER } from "./node-problem.js";
import type { Choice, StepTable } from "./step-table.js";

/** Work is counted in branches. Measured on binomial draws, a branch takes as long as this many of its entries. */
const ENTRIES_A_BRANCH = 12;
const WORK_BETWEEN_PAUSES = 2e5;
/** A state that is reached has no less than this, so that it never seems not to be. */
const LEAST_REACH = 1e-37;

/** A decision's Q-value, as maximised. */
export interface Option {
  decision: number;
  estimate: number;
  lower: number;
  upper: number;
}

export interface LatticeData {
  root: Point;
  /** By the sum of the coordinates. */
  layers: (Layer | undefined)[];
  /** 1 where no node is capped, so that the estimate is exact. */
  sides: 1 | 3;
  /** What rounding and ties may add to any error, and the largest value. */
  slack: number;
  scale: number;
}

/** Without the hash tables, which are quickly made again. */
export interface StoredLattice extends Omit<LatticeData, "layers"> {
  layers: (Omit<Layer, "table"> | undefined)[];
}

export interface Limits {
  /** Counting stops at a node whose chance times its discount has a log below minus this. */
  depth: number;
  work: number;
  bytes: number;
}

export class Lattice {
  private backup?: NodeBackup;
  private readonly none: Int32Array;

  constructor(
    readonly table: StepTable,
    readonly data: LatticeData,
  ) {
    this.none = new Int32Array(table.predictive.units.length + 1);
  }

  static restored(table: StepTable, stored: StoredLattice): Lattice {
    const width = table.predictive.units.length + 1;
    const layers = stored.layers.map(
      (layer) => layer && { ...layer, table: tableOf(layer, width) },
    );
    return new Lattice(table, { ...stored, layers });
  }

  /** All that are reached, but for those at which counting stops. */
  *points(): Generator<Point> {
    const { table } = this;
    const width = this.none.length;
    for (const layer of this.data.layers.filter((own) => own !== undefined))
      for (let at = 0; at < layer.reach.length; at++) {
        const node = Math.floor(at / table.size);
        if (layer.reach[at] > 0 && !layer.capped[node])
          yield table.pointAt(
            layer.coordinates.subarray(node * width, (node + 1) * width),
            at % table.size,
          );
      }
  }

  /** Undefined if the point's counts were not reached, or counting stops there. */
  optionsAt(x: Point): Option[] | undefined {
    const { table, none } = this;
    const { layers, sides, slack } = this.data;
    const counts = table.predictive.countsAt(x);
    if (!counts) return undefined;
    const tick = table.tickAt(x);
    const coordinates = Int32Array.of(...counts, tick);
    const level = counts.reduce((a, b) => a + b, tick);
    const layer = layers[level];
    const node = layer ? findNode(layer, coordinates, 0, none) : -1;
    if (node < 0 || layer!.capped[node]) return undefined;
    const state = table.stateAt(x);
    const choices = state < 0 ? table.choicesAt(x) : table.rowAt(tick, state).choices;
    const backup = (this.backup ??= new NodeBackup(table, layers, sides));
    backup.enter(coordinates, 0, level);
    if (!choices.every((choice) => backup.covers(choice))) return undefined;
    return choices.map((choice) => {
      backup.sum(choice, -1);
      const { sums } = backup;
      return {
        decision: choice.decision,
        estimate: sums[ESTIMATE],
        lower: sums[LOWER] - slack,
        upper: sums[UPPER] + slack,
      };
    });
  }
}

/** Lists the nodes that the root leads to, and then solves them. */
export class LatticeBuilder {
  work = 0;
  private pause = WORK_BETWEEN_PAUSES;
  private bytes = 0;
  private sides: 1 | 3 = 1;
  private readonly layers: (Layer | undefined)[] = [];
  private readonly width: number;
  private readonly hasGrids: boolean;
  /** The states of the present node whose steps are still to be followed. */
  private readonly waiting: number[] = [];
  /** By move: the node that it leads to, and the visit in which that was found. */
  private readonly children: number[] = [];
  private readonly visits: number[] = [];
  private visit = 0;
  private longest = 0;
  /** That of a node with all its states. */
  private rootWork = 0;

  constructor(
    private readonly table: StepTable,
    private readonly limits: Limits,
  ) {
    this.width = table.predictive.units.length + 1;
    this.hasGrids = table.program.slots.some(({ grid }) => grid);
  }

  /** Covers all states at the root's counts and time, and the `points` between them. Undefined if that passes the limits. */
  *build(points: Point[]): Generator<number, Lattice | undefined> {
    const { table, layers, width } = this;
    const tick = table.tickAt(table.root);
    const root = new Int32Array(width).with(-1, tick);
    const first = (layers[tick] = emptyLayer(1, width, table.size));
    addNode(first, root, 0, new Int32Array(width), table.size);
    first.reach.fill(1, 0, table.size);
    this.visit++;
    for (const x of points)
      if (table.stateAt(x) < 0) this.follow(first, 0, tick, table.choicesAt(x), 1);
    for (let level = tick; level < layers.length; level++)
      if (layers[level] && !(yield* this.open(layers[level]!, level, level === tick)))
        return undefined;
    return new Lattice(table, yield* this.solve());
  }

  private *open(layer: Layer, level: number, isRoot: boolean): Generator<number, boolean> {
    const { table, limits, width } = this;
    layer.coordinates = layer.coordinates.slice(0, layer.count * width);
    layer.reach = layer.reach.slice(0, layer.count * table.size);
    layer.capped = new Uint8Array(layer.count);
    for (let node = 0; node < layer.count; node++) {
      this.openNode(layer, node, level, isRoot);
      if (this.work < this.pause) continue;
      if (this.work > limits.work || this.bytes > limits.bytes) return false;
      this.pause = this.work + WORK_BETWEEN_PAUSES;
      yield 0;
    }
    return this.work <= limits.work && this.bytes <= limits.bytes;
  }

  private openNode(layer: Layer, node: number, level: number, isRoot: boolean): void {
    const { table, waiting, width } = this;
    const { depth } = this.limits;
    const { coordinates, reach } = layer;
    const first = node * table.size;
    const tick = coordinates[(node + 1) * width - 1];
    if (this.hasGrids) this.reachWholeStages(reach, first);
    let most = 0;
    for (let state = 0; state < table.size; state++) {
      if (reach[first + state] === 0 || table.rowAt(tick, state).choices.length === 0) continue;
      waiting.push(state);
      most = Math.max(most, reach[first + state]);
    }
    this.work += table.size / ENTRIES_A_BRANCH;
    if (depth < Infinity && most > 0 && !isRoot)
      if (Math.log(most) + table.predictive.logChance(coordinates, node * width) < -depth) {
        layer.capped[node] = 1;
        this.sides = 3;
        this.work += table.lastTick > 0 ? 1 : 2 * this.rootWork;
        waiting.length = 0;
      }
    this.visit++;
    while (waiting.length > 0) {
      const state = waiting.pop()!;
      this.follow(layer, node, level, table.rowAt(tick, state).choices, reach[first + state]);
    }
    if (isRoot) this.rootWork = this.work;
  }

  /** A simulated run comes to points between those of a grid, from which any of them may follow. */
  private reachWholeStages(reach: Float32Array, first: number): void {
    for (const states of this.table.stages) {
      const most = states.reduce((found, state) => Math.max(found, reach[first + state]), 0);
      for (const state of states) reach[first + state] = most;
    }
  }

  /** A layer is mostly a little larger than the one before, and growing it means hashing its nodes again. */
  private newLayer(): Layer {
    return emptyLayer(Math.ceil(1.125 * this.layers.at(-1)!.count), this.width, this.table.size);
  }

  /** Marks where the choices lead, from a state that is reached with this discount. */
  private follow(
    layer: Layer,
    node: number,
    level: number,
    choices: Choice[],
    discount: number,
  ): void {
    const { layers, children, visits, width } = this;
    const { size } = this.table;
    while (visits.length < this.table.moves.length) {
      visits.push(0);
      children.push(-1);
    }
    for (let k = 0; k < choices.length; k++) {
      const { branches } = choices[k];
      let entries = 0;
      for (let j = 0; j < branches.length; j++) {
        const { move, given, next, weights } = branches[j];
        if (next.length === 0) continue;
        const later = (layers[level + move.level] ??= this.newLayer());
        if (visits[move.id] !== this.visit) {
          const before = later.count;
          children[move.id] = addNode(
            later,
            layer.coordinates,
            node * width,
            move.by,
            size,
            children[move.id] + 1,
          );
          visits[move.id] = this.visit;
          this.bytes += (later.count - before) * (4 * width + 30 + (4 + 8 * this.sides) * size);
        }
        let weight = 0;
        for (let entry = 0; entry < next.length; entry++) weight += weights[entry];
        const reached = Math.max(LEAST_REACH, (discount * weight) / given);
        for (let entry = 0; entry < next.length; entry++) {
          const at = children[move.id] * size + next[entry];
          if (move.level === 0 && later.reach[at] === 0) this.waiting.push(next[entry]);
          if (reached > later.reach[at]) later.reach[at] = reached;
        }
        entries += next.length;
      }
      this.work += branches.length + entries / ENTRIES_A_BRANCH;
      this.longest = Math.max(this.longest, entries);
    }
  }

  private *solve(): Generator<number, LatticeData> {
    const { table, layers, sides, width } = this;
    const backup = new NodeBackup(table, layers, sides);
    const all = layers.reduce((count, layer) => count + layer!.count, 0);
    const between = Math.ceil((WORK_BETWEEN_PAUSES * all) / this.work);
    let [done, scale, levels] = [0, 0, 0];
    for (let level = layers.length - 1; level >= 0; level--) {
      const layer = layers[level];
      if (!layer) continue;
      const values = (layer.values = new Float64Array(sides * layer.reach.length));
      layer.logZ = new Float64Array(layer.count);
      for (let node = 0; node < layer.count; node++) {
        layer.logZ[node] = table.predictive.logZ(layer.coordinates, node * width);
        backup.enter(layer.coordinates, node * width, level, layer.logZ[node]);
        if (layer.capped[node]) backup.solveCapped(layer, node * table.size);
        else backup.solveOpen(layer, node * table.size);
        if (++done % between === 0) yield done / all;
      }
      for (let at = 0; at < values.length; at += sides)
        scale = Math.max(scale, Math.abs(values[at]));
      levels++;
    }
    const steps = table.stepsInTick * Math.max(1, table.lastTick);
    const rounding = Number.EPSILON * (this.longest + 8 * table.predictive.largest + 16);
    const unsettled = sides === 1 ? backup.error * Math.min(levels, steps) : 0;
    return {
      root: table.root,
      layers,
      sides,
      scale,
      slack: steps * scale * (2 * rounding + TIE) + unsettled,
    };
  }
}
