// The order in which a block's states are eliminated, which decides how much fills in.
import { dissect } from "./dissection.js";
import type { Block } from "./elimination.js";
import { finishingOrder } from "../engines/graph.js";

/** A hub is a state that meets more than this many times as many others as is usual, plus as many. */
const HUB = 8;

/** `order`, with the marked states moved to its end. */
function withLast(order: Int32Array, isLast: Uint8Array): Int32Array {
  const moved = new Int32Array(order.length);
  let filled = 0;
  for (const wanted of [0, 1])
    for (let k = 0; k < order.length; k++)
      if (isLast[order[k]] === wanted) moved[filled++] = order[k];
  return moved;
}

/** The multiply-adds of eliminating in the states' own order, if all fills in between the diagonal and the furthest entries. */
function bandCost({ count, start, next }: Block, isHub: Uint8Array): number {
  const reachUp = new Int32Array(count);
  let [below, above] = [0, 0];
  for (let state = 0; state < count; state++) {
    let reach = 0;
    for (let k = start[state]; k < start[state + 1] && !isHub[state]; k++) {
      if (isHub[next[k]]) continue;
      reach = Math.max(reach, state - next[k]);
      reachUp[next[k]] = Math.max(reachUp[next[k]], next[k] - state);
    }
    below += isHub[state] ? count : reach;
    above += isHub[state] ? count : reachUp[state];
  }
  return (below * above) / count;
}

/**
 * The order with the least estimated cost. In the first, successors go before their predecessors, and
 * the renewal states that close the cycles go last. Only their columns fill in, which suits a hierarchic
 * process. In the others hubs go last, and the rest keep their order or, with `dissects`, are dissected.
 */
export function eliminationOrder(block: Block, dissects: boolean): Int32Array {
  const { count, start, next } = block;
  const entries = start[count];
  const meetings = new Int32Array(count);
  for (let k = 0; k < entries; k++) meetings[next[k]]++;
  const isHub = new Uint8Array(count);
  let busiest = 0;
  for (let state = 0; state < count; state++) {
    meetings[state] += start[state + 1] - start[state];
    if (meetings[state] > HUB * (entries / count + 1)) isHub[state] = 1;
    if (meetings[state] > meetings[busiest]) busiest = state;
  }
  const { order, isRenewal } = finishingOrder(block, busiest);
  let renewals = 0;
  for (let state = 0; state < count; state++) renewals += isRenewal[state];
  const own = withLast(
    order.map((_, state) => state),
    isHub,
  );
  const candidates: [cost: number, order: Int32Array][] = [
    [entries * renewals + renewals ** 3 / 3, withLast(order, isRenewal)],
    [bandCost(block, isHub), own],
  ];
  if (dissects) {
    const [dissected, hubs] = [own.slice(), isHub.reduce((sum, one) => sum + one, 0)];
    candidates.push([dissect(block, dissected, count - hubs) + count * hubs ** 2, dissected]);
  }
  return candidates.reduce((best, other) => (other[0] < best[0] ? other : best))[1];
}

/** The block whose state k is the given one's `order[k]`. */
export function reordered(block: Block, order: Int32Array): Block {
  const { count } = block;
  const place = new Int32Array(count);
  for (let k = 0; k < count; k++) place[order[k]] = k;
  const start = new Int32Array(count + 1);
  const next = new Int32Array(block.start[count]);
  const probability = new Float64Array(next.length);
  const leak = new Float64Array(count);
  for (let k = 0, filled = 0; k < count; k++) {
    leak[k] = block.leak[order[k]];
    for (let entry = block.start[order[k]]; entry < block.start[order[k] + 1]; entry++) {
      next[filled] = place[block.next[entry]];
      probability[filled++] = block.probability[entry];
    }
    start[k + 1] = filled;
  }
  return { count, start, next, probability, leak };
}
