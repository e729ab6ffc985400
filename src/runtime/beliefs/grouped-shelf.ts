// Finds the best of many α-vectors without trying them all. Similar vectors are grouped, and a group
// is opened only if its envelope, the greatest entry in each case, could beat the best so far.
import { dot } from "../../base/math/vector.js";
import type { SearchShelf, Shelf, Shelving } from "./shelf.js";

/** The vectors in a group, and the fewest that are worth grouping. From 4,600 vectors over 20 cases. */
const GROUP = { size: 64, least: 512 };

interface Group {
  shelf: Shelf;
  positions: number[];
}

/** Halves the vectors by the case in which they differ most, until each part is a group. */
function partsOf(vectors: Float64Array[], positions: number[]): number[][] {
  if (positions.length <= GROUP.size) return [positions];
  const highs = envelopeOf(vectors, positions);
  const spreads = new Float64Array(highs.length);
  for (const position of positions)
    for (let k = 0; k < highs.length; k++) spreads[k] += highs[k] - vectors[position][k];
  const widest = spreads.reduce((best, own, k) => (own > spreads[best] ? k : best), 0);
  positions.sort((a, b) => vectors[a][widest] - vectors[b][widest]);
  const half = GROUP.size * Math.ceil(positions.length / (2 * GROUP.size));
  return [positions.slice(0, half), positions.slice(half)].flatMap((own) => partsOf(vectors, own));
}

function envelopeOf(vectors: Float64Array[], positions: number[]): Float64Array {
  const highs = vectors[positions[0]].slice();
  for (const position of positions)
    for (let k = 0; k < highs.length; k++) highs[k] = Math.max(highs[k], vectors[position][k]);
  return highs;
}

/** It groups anew after any change, so it suits a policy, whose vectors stay as they are. */
export class GroupedShelf implements SearchShelf {
  private vectors: Float64Array[] = [];
  private groups?: Group[];
  private envelopes!: Shelf;
  private bounds!: Float64Array;

  constructor(private readonly shelving: Shelving) {}

  get count(): number {
    return this.vectors.length;
  }

  add(values: Float64Array): void {
    this.vectors.push(values);
    this.groups = undefined;
  }

  clear(): void {
    [this.vectors, this.groups] = [[], undefined];
  }

  private grouped(): Group[] {
    const { vectors, shelving } = this;
    const all = [...vectors.keys()];
    const parts = all.length < GROUP.least ? [all] : partsOf(vectors, all);
    this.bounds = new Float64Array(parts.length);
    if (parts.length > 1) this.envelopes = shelving.shelf();
    return parts.map((positions) => {
      const shelf = shelving.shelf();
      for (const position of positions) shelf.add(vectors[position]);
      if (parts.length > 1) this.envelopes.add(envelopeOf(vectors, positions));
      return { shelf, positions };
    });
  }

  /** No weight may be negative. */
  best(weights: Float64Array): number {
    const groups = (this.groups ??= this.grouped());
    if (groups.length === 1) return groups[0].shelf.best(weights);
    const { vectors, bounds } = this;
    const products = this.envelopes.products(weights);
    let first = 0;
    for (let k = 0; k < bounds.length; k++)
      if ((bounds[k] = products[k]) > bounds[first]) first = k;
    let best = groups[first].positions[groups[first].shelf.best(weights)];
    let most = dot(vectors[best], weights);
    for (let k = 0; k < bounds.length; k++) {
      if (k === first || !(bounds[k] > most)) continue;
      const position = groups[k].positions[groups[k].shelf.best(weights)];
      const product = dot(vectors[position], weights);
      if (product > most) [best, most] = [position, product];
    }
    return best;
  }
}
