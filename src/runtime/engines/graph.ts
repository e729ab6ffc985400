// The structure of an MDP: which states can reach which, and where a policy can stay for ever.
import { type Choices, STOPPED } from "./backup.js";
import type { Rows } from "./row-store.js";
import type { SparseMdp } from "./sparse-mdp.js";

/** What the graph and the equations of a policy need of an MDP. */
export type Transitions = Pick<SparseMdp, "size" | "row" | "rows">;

/** Lists by state, one after another. */
export interface Lists {
  start: Int32Array;
  items: Int32Array;
}

/** Some of each state's pairs. */
export type Subgraph = Lists;

export function subgraph(
  { size, pairStart, row }: SparseMdp,
  keep: (pair: number, state: number) => boolean,
): Subgraph {
  const start = new Int32Array(size + 1);
  const items = new Int32Array(row.length);
  for (let state = 0, count = 0; state < size; state++) {
    for (let pair = pairStart[state]; pair < pairStart[state + 1]; pair++)
      if (keep(pair, state)) items[count++] = pair;
    start[state + 1] = count;
  }
  return { start, items };
}

export function policyGraph(choices: Choices): Subgraph {
  const start = new Int32Array(choices.length + 1);
  const items = new Int32Array(choices.length);
  for (let state = 0, count = 0; state < choices.length; state++) {
    if (choices[state] >= 0) items[count++] = choices[state];
    start[state + 1] = count;
  }
  return { start, items };
}

export function firstChoices({ pairStart }: SparseMdp): Choices {
  return pairStart
    .slice(0, -1)
    .map((first, state) => (first < pairStart[state + 1] ? first : STOPPED));
}

export function everySuccessor(
  { row, rows }: SparseMdp,
  pair: number,
  holds: (next: number) => boolean,
): boolean {
  for (let k = rows.start[row[pair]]; k < rows.start[row[pair] + 1]; k++)
    if (!holds(rows.next[k])) return false;
  return true;
}

/** Sorts items into lists. `each` is called twice, and must add the same items both times. */
export function grouped(
  listCount: number,
  each: (add: (list: number, item: number) => void) => void,
): Lists {
  const start = new Int32Array(listCount + 1);
  each((list) => start[list + 1]++);
  for (let list = 0; list < listCount; list++) start[list + 1] += start[list];
  const items = new Int32Array(start[listCount]);
  const filled = start.slice();
  each((list, item) => (items[filled[list]++] = item));
  return { start, items };
}

export function listOf({ start, items }: Lists, list: number): Int32Array {
  return items.subarray(start[list], start[list + 1]);
}

export function ownersOf({ size, pairStart, row }: SparseMdp): Int32Array {
  const owner = new Int32Array(row.length);
  for (let state = 0; state < size; state++)
    for (let pair = pairStart[state]; pair < pairStart[state + 1]; pair++) owner[pair] = state;
  return owner;
}

/** For each state, the pairs that can lead to it. */
export function predecessors({ size, row, rows }: SparseMdp, { start, items }: Subgraph): Lists {
  return grouped(size, (add) => {
    for (let item = 0; item < start[size]; item++) {
      const pair = items[item];
      for (let k = rows.start[row[pair]]; k < rows.start[row[pair] + 1]; k++)
        add(rows.next[k], pair);
    }
  });
}

export interface Components {
  count: number;
  /** By state. An edge never leads to a component with a higher number. */
  of: Int32Array;
}

/** Strongly connected components, by Tarjan's algorithm with a stack of its own, and one mark for each state (Pearce 2016). */
export function components(
  { size, row, rows }: Transitions,
  { start, items }: Subgraph,
): Components {
  // A state's mark is 0 until it is found, then its place among the open states, and in a component a number above those.
  const marks = new Int32Array(size);
  const open = new Int32Array(size);
  // By depth: the state, the earliest open state that it leads to, and the pair and the entry to go on from.
  const path = new Int32Array(4 * size);
  const { start: rowStart, next: successors } = rows;
  let count = 0;
  let openCount = 0;
  for (let root = 0; root < size; root++) {
    for (let top = -4, entering = marks[root] === 0 ? root : -1; top >= 0 || entering >= 0;) {
      if (entering >= 0) {
        path[(top += 4)] = open[openCount++] = entering;
        path[top + 1] = marks[entering] = openCount;
        path[top + 2] = start[entering];
        path[top + 3] = 0;
        entering = -1;
      }
      const state = path[top];
      let lowest = path[top + 1];
      for (
        let item = path[top + 2], skipped = path[top + 3], last = start[state + 1];
        item < last && entering < 0;
        item++, skipped = 0
      ) {
        const own = row[items[item]];
        for (let at = rowStart[own] + skipped, end = rowStart[own + 1]; at < end; at++) {
          const mark = marks[successors[at]];
          if (mark === 0) {
            entering = successors[at];
            path[top + 2] = item;
            path[top + 3] = at + 1 - rowStart[own];
            break;
          }
          if (mark < lowest) lowest = mark;
        }
      }
      path[top + 1] = lowest;
      if (entering >= 0) continue;
      if ((top -= 4) >= 0 && lowest < path[top + 1]) path[top + 1] = lowest;
      if (lowest !== marks[state]) continue;
      for (let member = -1; member !== state;) marks[(member = open[--openCount])] = size - count;
      count++;
    }
  }
  for (let state = 0; state < size; state++) marks[state] = size - marks[state];
  return { count, of: marks };
}

export function membersOf({ count, of }: Components): Lists {
  return grouped(count, (add) => {
    for (let state = 0; state < of.length; state++) add(of[state], state);
  });
}

function staysIn(
  { row, rows }: SparseMdp,
  pair: number,
  of: Int32Array,
  component: number,
): boolean {
  for (let k = rows.start[row[pair]]; k < rows.start[row[pair] + 1]; k++)
    if (of[rows.next[k]] !== component) return false;
  return true;
}

/** The sets of states that a policy never leaves, other than those where it has stopped. */
export function closedClasses(mdp: SparseMdp, choices: Choices): Int32Array[] {
  const found = components(mdp, policyGraph(choices));
  const leaks = new Uint8Array(found.count);
  for (let state = 0; state < choices.length; state++) {
    const own = found.of[state];
    if (choices[state] < 0 || !staysIn(mdp, choices[state], found.of, own)) leaks[own] = 1;
  }
  const members = membersOf(found);
  const classes: Int32Array[] = [];
  leaks.forEach((leaking, component) => leaking || classes.push(listOf(members, component)));
  return classes;
}

export interface EndComponents extends Components {
  /** By pair: whether it stays within its state's end component. A state in none has no such pair. */
  inside: Uint8Array;
}

/** The largest sets of states in which these pairs can keep the process for ever, visiting all. */
export function endComponents(
  mdp: SparseMdp,
  usable: (pair: number, state: number) => boolean,
): EndComponents {
  const owner = ownersOf(mdp);
  const inside = new Uint8Array(owner.length);
  const movesLeft = new Int32Array(mdp.size);
  const { row, rows } = mdp;
  for (let pair = 0; pair < owner.length; pair++) {
    if (!usable(pair, owner[pair])) continue;
    inside[pair] = 1;
    for (let k = rows.start[row[pair]]; k < rows.start[row[pair] + 1]; k++) {
      if (rows.next[k] === owner[pair]) continue;
      movesLeft[owner[pair]]++;
      break;
    }
  }
  const present = (): Subgraph => subgraph(mdp, (pair) => inside[pair] === 1);
  const into = predecessors(mdp, present());
  // Nothing returns from a state that can no longer move. Dropping what leads there at once keeps
  // a long chain from being peeled one state a round.
  const stuck: number[] = [];
  for (let state = 0; state < mdp.size; state++) if (movesLeft[state] === 0) stuck.push(state);
  const drop = (pair: number): void => {
    inside[pair] = 0;
    if (--movesLeft[owner[pair]] === 0) stuck.push(owner[pair]);
  };
  for (;;) {
    for (let state = stuck.pop(); state !== undefined; state = stuck.pop()) {
      for (let k = into.start[state]; k < into.start[state + 1]; k++) {
        const pair = into.items[k];
        if (inside[pair] && owner[pair] !== state) drop(pair);
      }
    }
    const found = components(mdp, present());
    let settled = true;
    for (let pair = 0; pair < owner.length; pair++) {
      if (!inside[pair] || staysIn(mdp, pair, found.of, found.of[owner[pair]])) continue;
      drop(pair);
      settled = false;
    }
    if (settled) return { ...found, inside };
  }
}

/**
 * A depth-first search. Each state is finished after its successors, but for the renewal states,
 * which close the cycles: without them, one sweep in this order solves the rest.
 */
export function finishingOrder(
  { count, start, next }: Rows,
  first = 0,
): { order: Int32Array; isRenewal: Uint8Array } {
  const [order, path] = [new Int32Array(count), new Int32Array(count)];
  const [isRenewal, status] = [new Uint8Array(count), new Uint8Array(count)];
  const [OPEN, DONE] = [1, 2];
  const cursor = start.slice(0, count);
  let finished = 0;
  for (let k = -1; k < count; k++) {
    path[0] = k < 0 ? first : k;
    for (let depth = status[path[0]] ? 0 : 1; depth > 0;) {
      const state = path[depth - 1];
      status[state] = OPEN;
      if (cursor[state] === start[state + 1]) {
        status[state] = DONE;
        order[finished++] = state;
        depth--;
        continue;
      }
      const reached = next[cursor[state]++];
      if (status[reached] === 0) path[depth++] = reached;
      else if (status[reached] === OPEN && reached !== state) isRenewal[reached] = 1;
    }
  }
  return { order, isRenewal };
}

const sweepOrders = new WeakMap<Int32Array, Int32Array>();

/** The states, each after those that it can lead to, as far as the cycles allow. */
export function sweepOrder(mdp: SparseMdp): Int32Array {
  if (!sweepOrders.has(mdp.row)) {
    const { size, pairStart, row, rows } = mdp;
    // Rows are shared, so they are nodes of their own, after the states.
    const start = new Int32Array(size + rows.count + 1);
    start.set(pairStart);
    start.set(
      rows.start.subarray(0, rows.count + 1).map((entry) => entry + row.length),
      size,
    );
    const next = new Int32Array(start[size + rows.count]);
    next.set(row.map((own) => size + own));
    next.set(rows.next.subarray(0, rows.start[rows.count]), row.length);
    sweepOrders.set(
      row,
      finishingOrder({ ...rows, count: size + rows.count, start, next }).order.filter(
        (node) => node < size,
      ),
    );
  }
  return sweepOrders.get(mdp.row)!;
}
