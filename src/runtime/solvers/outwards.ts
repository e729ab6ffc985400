// The order in which sweeps in place take the states: strongly connected components after those that
// they lead to, and within each, by the fewest steps to where the process ends or settles.
import { counting } from "../context/arrays.js";
import { type Components, components, type Lists } from "../engines/graph.js";
import type { Rows } from "../engines/row-store.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";

/** Shared rows are copied for each pair, so they may outnumber the stored entries only by this much. */
const MOST_UNSHARING = 4;

export type Pairs = Pick<SparseMdp, "size" | "pairStart" | "row" | "rows">;

export interface Outwards extends Components {
  /** By component, its states in order. */
  members: Lists;
  /** By state, the fewest steps to a component that nothing leaves. */
  distance: Int32Array;
  /** As `unsharedEntries` gives them. */
  entries: number;
}

/** The entries of all pairs' rows, with a shared row counted each time. */
function unsharedEntries({ size, pairStart, row, rows }: Pairs): number {
  let entries = 0;
  for (let pair = 0; pair < pairStart[size]; pair++)
    entries += rows.start[row[pair] + 1] - rows.start[row[pair]];
  return entries;
}

/** For each state, the others that it can lead to, once each. */
function successorsOf(mdp: Pairs, entries: number): Lists {
  const { size, pairStart, row } = mdp;
  const { start: rowStart, next } = mdp.rows;
  const start = new Int32Array(size + 1);
  const items = new Int32Array(entries);
  const seenFrom = new Int32Array(size).fill(-1);
  for (let state = 0, filled = 0; state < size; state++) {
    seenFrom[state] = state;
    for (let pair = pairStart[state], last = pairStart[state + 1]; pair < last; pair++) {
      for (let k = rowStart[row[pair]], end = rowStart[row[pair] + 1]; k < end; k++) {
        if (seenFrom[next[k]] === state) continue;
        seenFrom[next[k]] = state;
        items[filled++] = next[k];
      }
    }
    start[state + 1] = filled;
  }
  return { start, items };
}

function reversed({ start, items }: Lists): Lists {
  const size = start.length - 1;
  const ends = new Int32Array(size + 1);
  for (let k = 0; k < start[size]; k++) ends[items[k]]++;
  for (let state = 0; state < size; state++) ends[state + 1] += ends[state];
  const sources = new Int32Array(start[size]);
  for (let state = size - 1; state >= 0; state--)
    for (let k = start[state]; k < start[state + 1]; k++) sources[--ends[items[k]]] = state;
  return { start: ends, items: sources };
}

function componentsOf({ start, items }: Lists): Components {
  const size = start.length - 1;
  const own = counting(size + 1);
  const rows: Rows = { count: size, start, next: items, probability: new Float64Array(0) };
  return components({ size, row: own, rows }, { start: own, items: own });
}

/** By component, whether something leaves it. */
function openComponents({ start, items }: Lists, { count, of }: Components): Uint8Array {
  const isOpen = new Uint8Array(count);
  for (let state = 0; state < of.length; state++)
    for (let k = start[state]; k < start[state + 1] && !isOpen[of[state]]; k++)
      if (of[items[k]] !== of[state]) isOpen[of[state]] = 1;
  return isOpen;
}

/** A breadth-first search that goes on from the first `found` states of `queue`, and fills it. */
function searchFrom({ start, items }: Lists, queue: Int32Array, found: number): Int32Array {
  const distance = new Int32Array(queue.length).fill(-1);
  for (let k = 0; k < found; k++) distance[queue[k]] = 0;
  for (let done = 0; done < found; done++) {
    const state = queue[done];
    for (let k = start[state], end = start[state + 1]; k < end; k++) {
      if (distance[items[k]] >= 0) continue;
      distance[items[k]] = distance[state] + 1;
      queue[found++] = items[k];
    }
  }
  return distance;
}

/** By component, its states in the order of `queue`. */
function sortedByComponent(queue: Int32Array, { count, of }: Components): Lists {
  const start = new Int32Array(count + 1);
  for (let state = 0; state < of.length; state++) start[of[state]]++;
  for (let component = 0; component < count; component++) start[component + 1] += start[component];
  const items = new Int32Array(of.length);
  for (let k = queue.length - 1; k >= 0; k--) items[--start[of[queue[k]]]] = queue[k];
  return { start, items };
}

/** 1 if no step leads to an earlier state, -1 if none leads to a later one, and else 0. */
function directionOf({ size, pairStart, row, rows: { start, next } }: Pairs): number {
  let [rises, falls] = [false, false];
  for (let state = 0; state < size && !(rises && falls); state++)
    for (let pair = pairStart[state]; pair < pairStart[state + 1]; pair++)
      for (let k = start[row[pair]], end = start[row[pair] + 1]; k < end; k++) {
        rises ||= next[k] > state;
        falls ||= next[k] < state;
      }
  return rises && falls ? 0 : falls ? -1 : 1;
}

/** Where each state is a component of its own, so that distances are of no use. */
function oneByOne(of: Int32Array, entries: number): Outwards {
  const count = of.length;
  const members = { start: counting(count + 1), items: new Int32Array(count) };
  for (let state = 0; state < count; state++) members.items[of[state]] = state;
  return { count, of, members, distance: new Int32Array(count), entries };
}

/** Undefined where pairs share their rows so much that it would not pay to take them one by one. */
export function orderOutwards(mdp: Pairs): Outwards | undefined {
  const { rows, row } = mdp;
  const entries = unsharedEntries(mdp);
  if (entries > MOST_UNSHARING * (rows.start[rows.count] + row.length)) return undefined;
  const direction = directionOf(mdp);
  if (direction !== 0)
    return oneByOne(direction < 0 ? counting(mdp.size) : counting(mdp.size).reverse(), entries);
  const successors = successorsOf(mdp, entries);
  const found = componentsOf(successors);
  if (found.count === mdp.size) return oneByOne(found.of, entries);
  const isOpen = openComponents(successors, found);
  const queue = new Int32Array(mdp.size);
  let closedStates = 0;
  for (let state = 0; state < mdp.size; state++)
    if (!isOpen[found.of[state]]) queue[closedStates++] = state;
  const distance = searchFrom(reversed(successors), queue, closedStates);
  return { ...found, members: sortedByComponent(queue, found), distance, entries };
}
