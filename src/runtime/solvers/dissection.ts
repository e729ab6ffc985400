// Nested dissection (George 1973). A middle layer of a breadth-first search separates the states into
// two parts that elimination never joins, so it goes after both, and each part is divided likewise.
// On a square grid of n states that takes about 20 n^1.5 multiply-adds, where the grid's own order takes n².
import { grouped, type Lists } from "../engines/graph.js";
import type { Rows } from "../engines/row-store.js";

/** Dividing a part this small saves nothing. */
const SMALLEST_PART = 16;
/** On a square grid, elimination takes this many times the sum of the cubes of the separators' sizes. */
const WORK_PER_CUBE = 8;

function neighboursOf({ count, start, next }: Rows): Lists {
  return grouped(count, (add) => {
    for (let state = 0; state < count; state++) {
      for (let k = start[state]; k < start[state + 1]; k++) {
        add(state, next[k]);
        add(next[k], state);
      }
    }
  });
}

/** Reorders the first `count` states of `order` in place, and estimates the multiply-adds of eliminating them. */
export function dissect(rows: Rows, order: Int32Array, count: number): number {
  const { start, items } = neighboursOf(rows);
  const queue = new Int32Array(count);
  // A state that the search may enter has the depth -1.
  const depth = new Int32Array(rows.count);
  const open = (states: Int32Array): void => states.forEach((state) => (depth[state] = -1));
  /** Writes what `root` reaches into the queue from `first` on, and gives where that ends. */
  const search = (root: number, first: number): number => {
    let end = first;
    queue[end++] = root;
    depth[root] = 0;
    for (let done = first; done < end; done++) {
      for (let k = start[queue[done]]; k < start[queue[done] + 1]; k++) {
        if (depth[items[k]] >= 0) continue;
        depth[items[k]] = depth[queue[done]] + 1;
        queue[end++] = items[k];
      }
    }
    return end;
  };

  let cost = 0;
  const parts = [[0, count]];
  for (let part = parts.pop(); part; part = parts.pop()) {
    const states = order.subarray(part[0], part[1]);
    if (states.length <= SMALLEST_PART) continue;
    open(states);
    const ends = [part[0]];
    for (const state of states) if (depth[state] < 0) ends.push(search(state, ends.at(-1)!));
    states.set(queue.subarray(part[0], part[1]));
    for (let k = 1; k < ends.length; k++) {
      const [first, end] = [ends[k - 1], ends[k]];
      if (end - first <= SMALLEST_PART) continue;
      // The search starts again from the furthest state, which gives more and thinner layers.
      open(order.subarray(first, end));
      search(order[end - 1], first);
      let [from, to] = [(first + end) >> 1, (first + end) >> 1];
      const middle = depth[queue[from]];
      while (from > first && depth[queue[from - 1]] === middle) from--;
      while (to < end && depth[queue[to]] === middle) to++;
      const separator = end - (to - from);
      order.set(queue.subarray(first, from), first);
      order.set(queue.subarray(to, end), from);
      order.set(queue.subarray(from, to), separator);
      parts.push([first, from], [from, separator]);
      cost += WORK_PER_CUBE * (to - from) ** 3;
    }
  }
  return cost;
}
