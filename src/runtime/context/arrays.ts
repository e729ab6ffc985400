/** The array itself if it has room, and otherwise a longer copy. */
export function enlarged<T extends Int32Array | Float32Array | Float64Array>(
  array: T,
  needed: number,
): T {
  if (needed <= array.length) return array;
  const larger = new (array.constructor as new (length: number) => T)(
    Math.ceil(Math.max(needed, 1.5 * array.length)),
  );
  larger.set(array);
  return larger;
}

/** The whole numbers below `length`, in order. */
export function counting(length: number): Int32Array {
  const numbers = new Int32Array(length);
  for (let k = 0; k < length; k++) numbers[k] = k;
  return numbers;
}
