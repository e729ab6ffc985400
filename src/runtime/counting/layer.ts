// The nodes whose coordinates have one sum, in a hash table. It is plain data, for other threads.
import { enlarged } from "../context/arrays.js";

export interface Layer {
  count: number;
  /** By node: its counts, and last its tick. */
  coordinates: Int32Array;
  /** Open addressing: a node's number plus 1, or 0. */
  table: Int32Array;
  /** By node and state, the greatest discount of a path from the root; 0 where there is none. */
  reach: Float32Array;
  /** By node, 1 if counting stops there. */
  capped: Uint8Array;
  /** By node, the log of its posterior's normalising constant. */
  logZ: Float64Array;
  /** By node, state and side. */
  values: Float64Array;
}

/** It is linear, so a node's hash plus a move's is that of the node that the move leads to. */
function hashOf(coordinates: Int32Array, at: number, width: number): number {
  let hash = 0;
  for (let k = 0; k < width; k++) hash = (Math.imul(hash, 0x2c1b3c6d) + coordinates[at + k]) | 0;
  return hash;
}

function placeOf(hash: number, { length }: Int32Array): number {
  return Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) >>> (Math.clz32(length) + 1);
}

/** It has room for this many nodes at first. */
export function emptyLayer(nodes: number, width: number, states: number): Layer {
  const coordinates = new Int32Array(nodes * width);
  const table = new Int32Array(2 ** Math.ceil(Math.log2(2 * nodes + 2)));
  const [reach, capped, values] = [
    new Float32Array(nodes * states),
    new Uint8Array(0),
    new Float64Array(0),
  ];
  return { count: 0, coordinates, table, reach, capped, logZ: values, values };
}

function isAt(
  { coordinates }: Layer,
  node: number,
  from: Int32Array,
  at: number,
  by: Int32Array,
): boolean {
  const width = by.length;
  for (let k = 0; k < width; k++)
    if (coordinates[node * width + k] !== from[at + k] + by[k]) return false;
  return true;
}

/**
 * The node at `from[at…] + by`. If there is none, the complement of the place for it. Neighbours mostly
 * lead to neighbours, so a `guess` is tried before the table, whose places miss the cache.
 */
export function findNode(
  layer: Layer,
  from: Int32Array,
  at: number,
  by: Int32Array,
  guess = 0,
): number {
  if (guess < layer.count && isAt(layer, guess, from, at, by)) return guess;
  const { table } = layer;
  const hash = (hashOf(from, at, by.length) + hashOf(by, 0, by.length)) | 0;
  for (let place = placeOf(hash, table); ; place = (place + 1) & (table.length - 1)) {
    const node = table[place] - 1;
    if (node < 0) return ~place;
    if (isAt(layer, node, from, at, by)) return node;
  }
}

/** As `findNode`, but it adds the node if that is new. Each has this many `states`. */
export function addNode(
  layer: Layer,
  from: Int32Array,
  at: number,
  by: Int32Array,
  states: number,
  guess = 0,
): number {
  const found = findNode(layer, from, at, by, guess);
  if (found >= 0) return found;
  const width = by.length;
  const node = layer.count++;
  if (layer.count * width > layer.coordinates.length) {
    layer.coordinates = enlarged(layer.coordinates, 2 * layer.count * width);
    layer.reach = enlarged(layer.reach, 2 * layer.count * states);
  }
  for (let k = 0; k < width; k++) layer.coordinates[node * width + k] = from[at + k] + by[k];
  layer.table[~found] = node + 1;
  if (2 * layer.count > layer.table.length) layer.table = tableOf(layer, width);
  return node;
}

/** It is at most a quarter full. */
export function tableOf(layer: Pick<Layer, "count" | "coordinates">, width: number): Int32Array {
  const table = new Int32Array(2 ** Math.ceil(Math.log2(4 * layer.count)));
  for (let own = 0; own < layer.count; own++) {
    let place = placeOf(hashOf(layer.coordinates, own * width, width), table);
    while (table[place] !== 0) place = (place + 1) & (table.length - 1);
    table[place] = own + 1;
  }
  return table;
}
