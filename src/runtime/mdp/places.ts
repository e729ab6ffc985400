// Sets of places among all the combinations of states, for spaces in which only some exist.

/** Up to this many places have a bit each. That is 32 MB, of which only the pages in use are given. */
const MOST_BITS = 2 ** 28;

export interface Places {
  has(place: number): boolean;
  /** It must be new. */
  add(place: number): void;
  /** Its position, once all have been added in increasing order; -1 if it is not there. */
  indexOf(place: number): number;
  sorted(): Float64Array;
}

function bitCount(word: number): number {
  word -= (word >>> 1) & 0x55555555;
  word = (word & 0x33333333) + ((word >>> 2) & 0x33333333);
  return Math.imul((word + (word >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

class MarkedPlaces implements Places {
  private readonly words: Int32Array;
  /** By word, how many places had been added before its first. */
  private readonly before: Int32Array;
  private count = 0;

  constructor(places: number) {
    this.words = new Int32Array((places >> 5) + 1);
    this.before = new Int32Array(this.words.length);
  }

  has(place: number): boolean {
    return (this.words[place >> 5] & (1 << place)) !== 0;
  }

  add(place: number): void {
    if (this.words[place >> 5] === 0) this.before[place >> 5] = this.count;
    this.words[place >> 5] |= 1 << place;
    this.count++;
  }

  indexOf(place: number): number {
    const word = this.words[place >> 5];
    const bit = 1 << place;
    return word & bit ? this.before[place >> 5] + bitCount(word & ~-bit) : -1;
  }

  sorted(): Float64Array {
    const { words } = this;
    const places = new Float64Array(this.count);
    for (let k = 0, count = 0; k < words.length; k++)
      for (let word = words[k]; word !== 0; word ^= word & -word)
        places[count++] = 32 * k + 31 - Math.clz32(word & -word);
    return places;
  }
}

class HashedPlaces implements Places {
  private list: Float64Array;
  /** Open addressing; holds a position in the list plus 1. */
  private buckets: Int32Array;
  private count = 0;

  constructor(expected: number) {
    this.list = new Float64Array(2 ** Math.ceil(Math.log2(expected + 1)));
    this.buckets = new Int32Array(2 * this.list.length);
  }

  /** The bucket that holds a place, or the empty one where it would go. */
  private bucketOf(place: number): number {
    const { buckets, list } = this;
    const mixed = Math.imul((place | 0) ^ Math.imul(place * 2 ** -32, 0x85ebca6b), 0x9e3779b1);
    const mask = buckets.length - 1;
    let bucket = Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35) >>> Math.clz32(mask);
    while (buckets[bucket] !== 0 && list[buckets[bucket] - 1] !== place)
      bucket = (bucket + 1) & mask;
    return bucket;
  }

  has(place: number): boolean {
    return this.buckets[this.bucketOf(place)] !== 0;
  }

  add(place: number): void {
    if (this.count === this.list.length) this.grow();
    this.list[this.count] = place;
    this.buckets[this.bucketOf(place)] = ++this.count;
  }

  private grow(): void {
    const old = this.list;
    this.list = new Float64Array(4 * old.length);
    this.buckets = new Int32Array(2 * this.list.length);
    this.count = 0;
    for (let k = 0; k < old.length; k++) this.add(old[k]);
  }

  indexOf(place: number): number {
    return this.buckets[this.bucketOf(place)] - 1;
  }

  sorted(): Float64Array {
    return this.list.slice(0, this.count).sort();
  }
}

/** An empty set, for places below `places`. */
export function placesAmong(places: number, expected = 1000): Places {
  return places <= MOST_BITS ? new MarkedPlaces(places) : new HashedPlaces(expected);
}

const indices = new WeakMap<Float64Array, Places>();

/** Many spaces are made from one list of increasing places, and share its index. */
export function indexFor(existing: Float64Array, places: number): Places {
  let index = indices.get(existing);
  if (!index) {
    index = placesAmong(places, existing.length);
    for (let k = 0; k < existing.length; k++) index.add(existing[k]);
    indices.set(existing, index);
  }
  return index;
}
