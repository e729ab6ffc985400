// Works out the rows of a few states at a time: by a kernel where there is one, and else in JavaScript.
import type { Point } from "../../mdp/definition.js";
import { Dynamics } from "../../mdp/dynamics.js";
import { channelAt, forEachDecision, stopAt, terminalReward } from "../../mdp/formulas.js";
import type { Entries } from "../../mdp/row.js";
import type { StateSpace } from "../../mdp/state-space.js";
import { Batch, channelsOf, NO_KEY } from "./batch.js";
import type { RowKernel } from "./kernel.js";

/**
 * Each state has a serial number, and batches are taken in the order of those. A row whose key a
 * state had no later than the present one is therefore known by then, and is left out.
 */
export class Expander {
  /** The states to expand. */
  readonly states: Float64Array;
  private batch: Batch;
  private readonly dynamics: Dynamics;
  private readonly channels: number[];
  private readonly x: Point;
  /** By row key, 1 more than the serial number of the first state that had it. */
  private readonly firstSeen: Int32Array;
  private serial = 0;

  /** With durations, what `discount` takes from a step goes to the state after the last. */
  constructor(
    private readonly space: StateSpace,
    discount: number,
    states: number,
    private readonly kernel?: RowKernel,
  ) {
    const { program } = space;
    this.states = new Float64Array(states);
    this.dynamics = new Dynamics(space, discount);
    this.channels = channelsOf(program);
    this.batch = new Batch({ states, pairs: 64, entries: 64, channels: this.channels.length });
    this.x = program.point();
    this.firstSeen = new Int32Array(program.plan.rowKeys);
    kernel?.arrays.firstSeen.fill(0);
  }

  setTime(time: number): this {
    const { x, space } = this;
    if (time === x[space.program.timeSlot]) return this;
    x[space.program.timeSlot] = time;
    this.firstSeen.fill(0);
    this.kernel?.arrays.firstSeen.fill(0);
    return this;
  }

  /** The rows of the first `count` of `states`, until the next call. Throws the first fault. */
  expand(count: number, serial: number): Batch {
    return this.byKernel(count, serial) ?? this.inJavaScript(count, serial);
  }

  private byKernel(count: number, serial: number): Batch | undefined {
    const { kernel, space, states } = this;
    if (!kernel) return undefined;
    const { existing } = space.numbering;
    const { places, batch } = kernel.arrays;
    for (let k = 0; k < count; k++) places[k] = existing ? existing[states[k]] : states[k];
    if (!kernel.run(count, serial, this.x[space.program.timeSlot])) return undefined;
    return !existing || space.renumber(batch.next, batch.entries) ? batch : undefined;
  }

  private inJavaScript(count: number, serial: number): Batch {
    const { space, states, x } = this;
    const { program } = space;
    const objective = program.definition.objective?.reward;
    this.batch.counts.fill(0);
    for (let k = 0; k < count; k++) {
      space.assign(x, states[k]);
      this.serial = serial + k;
      this.batch.pairStart[k + 1] = this.batch.pairStart[k];
      this.batch.counts[0]++;
      if (stopAt(program, x) < 0) forEachDecision(program, x, this.addPair);
      else
        this.batch.terminal[k] =
          objective === undefined ? 0 : program.sign * terminalReward(program, x, objective);
    }
    return this.batch;
  }

  private makeRoom(pairs: number, entries: number): void {
    const { capacity } = this.batch;
    if (pairs <= capacity.pairs && entries <= capacity.entries) return;
    const larger = new Batch({
      ...capacity,
      pairs: Math.max(capacity.pairs, 2 * pairs),
      entries: Math.max(capacity.entries, 2 * entries),
    });
    larger.copy(this.batch);
    this.batch = larger;
  }

  private addRow({ count, index, weight }: Entries, key: number): number {
    const first = this.batch.entries;
    this.makeRoom(0, first + count);
    const { next, probability, rowStart, rowKey, counts, rows } = this.batch;
    for (let k = 0; k < count; k++) {
      next[first + k] = index[k];
      probability[first + k] = weight[k];
    }
    rowKey[rows] = key;
    rowStart[rows + 1] = first + count;
    return counts[1]++;
  }

  private rowAt(x: Point): number {
    const { space, dynamics, firstSeen, serial } = this;
    const { equations, plan } = space.program;
    const key = equations.rowKey ? equations.rowKey(x) : NO_KEY;
    if (key >= 0 && firstSeen[key] > 0 && firstSeen[key] <= serial + 1) return ~key;
    const successors = dynamics.successors(x);
    if (plan.semiMarkov) successors.put(space.size, dynamics.absorbed);
    if (key >= 0) firstSeen[key] = serial + 1;
    return this.addRow(successors, key >= 0 ? key : NO_KEY);
  }

  private readonly addPair = (decision: number): void => {
    const { x, channels } = this;
    const pair = this.batch.pairs;
    this.makeRoom(pair + 1, 0);
    const row = this.rowAt(x);
    const { batch } = this;
    for (let k = 0; k < channels.length; k++)
      batch.rewards[k][pair] = channelAt(this.space.program, x, channels[k]);
    batch.decision[pair] = decision;
    batch.row[pair] = row;
    batch.pairStart[batch.states]++;
  };
}
