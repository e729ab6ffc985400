// Plans that go round in loops, as a finite controller (Hansen 1998). Its values are found all at
// once, which backups alone would take for ever to do.
import type { ProgressMonitor } from "../context/progress.js";
import { bicgstab, KRYLOV_VECTORS } from "../solvers/krylov.js";
import { boundOn, type Exact, FiniteProcess, isContracting } from "./finite.js";
import { rowsOf } from "./informed-bound.js";
import type { AlphaVector, LowerBound } from "./lower-bound.js";

export interface ControllerNode {
  at: number;
  /** One is drawn. Each has a decision, and by branch the next node; none if no case can take the branch. */
  options: { action: number; next: ArrayLike<number | undefined> }[];
  witness?: Float64Array;
  /** Values to start from. */
  guess?: Float64Array;
}

const MOST_SWEEPS = 200;
/** Sweeps go on for as long as three of them bring the change down to this share. */
const QUICK_FALL = 0.6;

export class Controller {
  private readonly size: number;

  constructor(
    private readonly lower: LowerBound,
    readonly nodes: ControllerNode[],
  ) {
    this.size = lower.pomdp.tracking.size;
  }

  /** A node for each observed state, which takes the decisions that `choose` gives, whatever it has seen. */
  static blind(
    lower: LowerBound,
    choose: (at: number) => number[],
    count = lower.pomdp.count,
  ): Controller {
    const nodes = Array.from({ length: count }, (_, at): ControllerNode => {
      const { actions, later, terminal } = lower.observedAt(at);
      const options = (terminal ? [] : choose(at)).map((action) => ({
        action,
        next: Array.from(actions[action].seen.next, (state) =>
          state < 0 ? undefined : later + state,
        ),
      }));
      return { at, options };
    });
    return new Controller(lower, nodes);
  }

  /**
   * A node for each of `vectors`, and for all that those lead to. After each branch it goes to the
   * vector that is now the best at its witness's next belief.
   */
  static of(lower: LowerBound, vectors: AlphaVector[]): Controller {
    const numbers = new Map(vectors.map((vector, number) => [vector, number]));
    const { size } = lower.pomdp.tracking;
    const even = new Float64Array(size).fill(1 / size);
    const nodes: ControllerNode[] = [];
    for (const vector of numbers.keys()) {
      const { at, witness = even, values } = vector;
      const decide = (): number =>
        vector.action >= 0 ? vector.action : lower.lookAhead(at, witness).action;
      const { actions, later, terminal } = lower.observedAt(at);
      const options = (terminal ? [] : [decide()]).map((action) => {
        const best: AlphaVector[] = [];
        lower.meanAfter(actions[action].seen, later, witness, best);
        const next = lower
          .complete(actions[action].seen, later, best)
          .map((own) => own && (numbers.get(own) ?? numbers.set(own, numbers.size).size - 1));
        return { action, next };
      });
      nodes.push({ at, options, witness, guess: values });
    }
    return new Controller(lower, nodes);
  }

  /** Gives a function that writes one node's values one step ahead of `values`, with or without its rewards. */
  private stepper(
    values: Float64Array,
  ): (node: number, out: Float64Array, isPaid: boolean) => void {
    const { lower, nodes, size } = this;
    const own = nodes.map((_, node) => values.subarray(node * size, (node + 1) * size));
    return (node, out, isPaid) => {
      const { at, options } = nodes[node];
      const { actions, terminal } = lower.observedAt(at);
      if (terminal && isPaid) return out.set(terminal);
      out.fill(0);
      lower.meter.work += 12 * size;
      for (const { action, next } of options) {
        const { reward, seen } = actions[action];
        if (isPaid) for (let k = 0; k < size; k++) out[k] += reward[k] / options.length;
        lower.addLater(seen, (branch) => own[next[branch]!], 1 / options.length, out);
      }
    };
  }

  /** One sweep in place, from the last node. Gives the most that a value moved. */
  private sweep(values: Float64Array): number {
    const { nodes, size } = this;
    const [step, out] = [this.stepper(values), new Float64Array(size)];
    let moved = 0;
    for (let node = nodes.length - 1; node >= 0; node--) {
      step(node, out, true);
      for (let k = 0; k < size; k++)
        moved = Math.max(moved, Math.abs(out[k] - values[node * size + k]));
      values.set(out, node * size);
    }
    return moved;
  }

  /** Writes what a step adds to each of `values`. */
  private advantages(values: Float64Array, isPaid: boolean, out: Float64Array): Float64Array {
    const { nodes, size } = this;
    const [step, own] = [this.stepper(values), new Float64Array(size)];
    for (let node = 0; node < nodes.length; node++) {
      step(node, own, isPaid);
      for (let k = 0; k < size; k++) out[node * size + k] = own[k] - values[node * size + k];
    }
    return out;
  }

  /** Under a discount, any values less their worst residual over 1 - discount are a lower bound. */
  private async iterated(precision: number, monitor: ProgressMonitor): Promise<Float64Array> {
    const { nodes, size, lower } = this;
    const rest = 1 - lower.pomdp.program.stepDiscount;
    const values = new Float64Array(nodes.length * size);
    nodes.forEach(({ guess }, node) => guess && values.set(guess, node * size));
    let moved = this.sweep(values);
    // Sweeps alone do best where the process soon ends.
    for (let before = Infinity; moved > precision * rest && moved < QUICK_FALL * before;) {
      before = moved;
      for (let sweep = 0; sweep < 3; sweep++) moved = this.sweep(values);
    }
    if (moved > precision * rest) {
      const work = Array.from({ length: KRYLOV_VECTORS }, () => new Float64Array(values.length));
      const apply = (x: Float64Array, out: Float64Array): void =>
        void this.advantages(x, false, out);
      const task = {
        apply,
        precision: Math.max(1e-13, (0.1 * precision * rest) / moved),
        patience: 25,
        monitor,
      };
      if (await bicgstab(task, this.advantages(values, true, values.slice()), work))
        for (let k = 0; k < values.length; k++) values[k] -= work[0][k];
    }
    for (let sweep = 0; sweep < MOST_SWEEPS && !monitor.expired; sweep++)
      if (this.sweep(values) <= precision * rest) break;
    const worst = this.advantages(values, true, values.slice()).reduce((a, b) => Math.min(a, b), 0);
    return values.map((value) => value + worst / rest);
  }

  async exact(monitor: ProgressMonitor): Promise<Exact> {
    const { nodes, size, lower } = this;
    const process = new FiniteProcess(lower.pomdp.program, nodes.length * size);
    for (const { at, options } of nodes) {
      const { actions, terminal } = lower.observedAt(at);
      const rows = options.map(({ action, next }) =>
        rowsOf(actions[action].seen, size, (branch) => next[branch]! * size),
      );
      for (let tracked = 0; tracked < size; tracked++) {
        if (terminal) {
          process.stop(terminal[tracked]);
          continue;
        }
        for (const { [tracked]: row } of rows)
          for (let k = 0; k < row.length; k += 2) process.put(row[k], row[k + 1] / options.length);
        const meanOf = (field: "reward" | "divisor"): number =>
          options.reduce((sum, { action }) => sum + actions[action][field]![tracked], 0) /
          options.length;
        process.pair(meanOf("reward"), actions[0].divisor && meanOf("divisor"));
        process.endState();
      }
    }
    return process.solve(1e-10, lower.meter, monitor);
  }

  /** By node and case, values that it is sure to earn, and which are short of the true ones by about `precision`. */
  async values(precision: number, monitor: ProgressMonitor): Promise<Float64Array> {
    const { program } = this.lower.pomdp;
    if (isContracting(program) && !this.lower.isTiny) return this.iterated(precision, monitor);
    if (program.criterion === "horizon") {
      // Only blind controllers are made under a horizon, and their nodes are in the order of time.
      const values = new Float64Array(this.nodes.length * this.size);
      this.sweep(values);
      return values;
    }
    return boundOn(await this.exact(monitor), -1);
  }

  /** By node, from values by node and case. */
  vectors(values: Float64Array): AlphaVector[] {
    const { nodes, size, lower } = this;
    const vectors = nodes.map(({ at, options, witness }, node): AlphaVector => {
      const own = lower.observedAt(at).terminal ?? values.slice(node * size, (node + 1) * size);
      const action = options.length === 1 ? options[0].action : -1;
      return { at, values: own, action, next: [], witness, used: lower.round };
    });
    nodes.forEach(({ options }, node) => {
      const reached = new Set(options.flatMap(({ next }) => Array.from(next)));
      for (const other of reached) if (other !== undefined) vectors[node].next.push(vectors[other]);
    });
    return vectors;
  }
}
