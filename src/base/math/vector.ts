export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let k = 0; k < a.length; k++) sum += a[k] * b[k];
  return sum;
}

/** How many of some increasing numbers are below `limit`. */
export function countBelow(increasing: ArrayLike<number>, limit: number): number {
  let first = 0;
  let end = increasing.length;
  while (first < end) {
    const middle = (first + end) >>> 1;
    if (increasing[middle] < limit) first = middle + 1;
    else end = middle;
  }
  return first;
}

export function sumOf(vector: Float64Array): number {
  let sum = 0;
  for (let k = 0; k < vector.length; k++) sum += vector[k];
  return sum;
}

export function addScaled(sums: Float64Array, weight: number, terms: Float64Array): void {
  for (let k = 0; k < sums.length; k++) sums[k] += weight * terms[k];
}
