import { hashed } from "./tally.js";

/**
 * Computes a formula once for each key that `keyAt` writes, which has `width` numbers. About `count`
 * keys are expected. Points between those of a grid have others, so a full table starts afresh.
 */
export function remembered(
  width: number,
  count: number,
  keyAt: (x: Float64Array, key: Float64Array) => void,
  formula: (x: Float64Array) => number,
): (x: Float64Array) => number {
  const size = 2 ** Math.ceil(Math.log2(2 * count + 2));
  const key = new Float64Array(width);
  // Each bucket holds a key and then its result.
  const buckets = new Float64Array(size * (width + 1));
  const isUsed = new Uint8Array(size);
  let used = 0;
  const holdsKey = (at: number): boolean => {
    for (let k = 0; k < width; k++) if (!Object.is(buckets[at + k], key[k])) return false;
    return true;
  };
  return (x) => {
    if (2 * used === size) {
      isUsed.fill(0);
      used = 0;
    }
    keyAt(x, key);
    let hash = 0;
    for (let k = 0; k < width; k++) hash = hashed(hash, key[k]);
    let bucket = hashed(hash, 0) & (size - 1);
    for (; isUsed[bucket]; bucket = (bucket + 1) & (size - 1))
      if (holdsKey(bucket * (width + 1))) return buckets[bucket * (width + 1) + width];
    const result = formula(x);
    buckets.set(key, bucket * (width + 1));
    buckets[bucket * (width + 1) + width] = result;
    isUsed[bucket] = 1;
    used++;
    return result;
  };
}
