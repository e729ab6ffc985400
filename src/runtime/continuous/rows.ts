// Sparse rows whose weights may be negative, as those of cubic interpolation are.

function longer<T extends Int32Array | Float64Array>(array: T, length: number): T {
  if (length <= array.length) return array;
  const copy = new (array.constructor as new (length: number) => T)(2 * length);
  copy.set(array);
  return copy;
}

/** Numbers that are added one at a time. */
export class Numbers {
  count = 0;
  values = new Float64Array(64);

  push(value: number): void {
    if (this.count === this.values.length) this.values = longer(this.values, this.count + 1);
    this.values[this.count++] = value;
  }
}

export type Weights = Pick<Row, "count" | "index" | "weight">;

export class Row {
  count = 0;
  index = new Int32Array(64);
  weight = new Float64Array(64);

  private reserve(count: number): void {
    if (count <= this.index.length) return;
    this.index = longer(this.index, count);
    this.weight = longer(this.weight, count);
  }

  begin(index: number, weight: number): void {
    this.count = 1;
    this.index[0] = index;
    this.weight[0] = weight;
  }

  push(index: number, weight: number): void {
    this.reserve(this.count + 1);
    this.index[this.count] = index;
    this.weight[this.count++] = weight;
  }

  /** Becomes its outer product with `count` neighbouring positions of an axis. */
  multiplyAlong(first: number, count: number, weights: Float64Array, stride: number): void {
    const before = this.count;
    this.reserve(before * count);
    const { index, weight } = this;
    for (let k = count - 1; k >= 0; k--) {
      const offset = (first + k) * stride;
      for (let entry = 0; entry < before; entry++) {
        index[k * before + entry] = index[entry] + offset;
        weight[k * before + entry] = weight[entry] * weights[k];
      }
    }
    this.count = before * count;
  }

  /** Becomes its outer product with a row over other axes. */
  multiply(other: Row): void {
    const before = this.count;
    this.reserve(before * other.count);
    const { index, weight } = this;
    for (let k = other.count - 1; k >= 0; k--) {
      const offset = other.index[k];
      const factor = other.weight[k];
      for (let entry = 0; entry < before; entry++) {
        index[k * before + entry] = index[entry] + offset;
        weight[k * before + entry] = weight[entry] * factor;
      }
    }
    this.count = before * other.count;
  }

  copy(): Weights {
    const { count, index, weight } = this;
    return { count, index: index.slice(0, count), weight: weight.slice(0, count) };
  }

  scale(factor: number): void {
    for (let entry = 0; entry < this.count; entry++) this.weight[entry] *= factor;
  }

  dot(values: Float64Array): number {
    const { index, weight, count } = this;
    let sum = 0;
    for (let entry = 0; entry < count; entry++) sum += weight[entry] * values[index[entry]];
    return sum;
  }
}

/** Rows one after another. */
export class Rows {
  count = 0;
  start = new Int32Array(16);
  index = new Int32Array(64);
  weight = new Float64Array(64);

  get entries(): number {
    return this.start[this.count];
  }

  add({ index, weight, count }: Weights): void {
    const at = this.entries;
    this.start = longer(this.start, this.count + 2);
    this.index = longer(this.index, at + count);
    this.weight = longer(this.weight, at + count);
    for (let entry = 0; entry < count; entry++) {
      this.index[at + entry] = index[entry];
      this.weight[at + entry] = weight[entry];
    }
    this.start[++this.count] = at + count;
  }

  /** These rows and then some more. */
  followedBy(more: Rows): Rows {
    const all = new Rows();
    all.count = this.count + more.count;
    all.start = new Int32Array(all.count + 1);
    all.index = new Int32Array(this.entries + more.entries);
    all.weight = new Float64Array(all.index.length);
    all.start.set(this.start.subarray(0, this.count));
    for (let row = 0; row <= more.count; row++)
      all.start[this.count + row] = this.entries + more.start[row];
    for (const key of ["index", "weight"] as const) {
      all[key].set(this[key].subarray(0, this.entries));
      all[key].set(more[key].subarray(0, more.entries), this.entries);
    }
    return all;
  }

  dot(row: number, values: Float64Array): number {
    const { index, weight, start } = this;
    let sum = 0;
    for (let entry = start[row]; entry < start[row + 1]; entry++)
      sum += weight[entry] * values[index[entry]];
    return sum;
  }

  /** Adds so much of a row to `out`. */
  spread(row: number, amount: number, out: Float64Array): void {
    const { index, weight, start } = this;
    for (let entry = start[row]; entry < start[row + 1]; entry++)
      out[index[entry]] += amount * weight[entry];
  }

  /** Of a square matrix. */
  transposed(): Rows {
    const { count, entries, index, weight, start } = this;
    const turned = new Rows();
    turned.count = count;
    turned.start = new Int32Array(count + 1);
    turned.index = new Int32Array(entries);
    turned.weight = new Float64Array(entries);
    for (let entry = 0; entry < entries; entry++) turned.start[index[entry] + 1]++;
    for (let row = 0; row < count; row++) turned.start[row + 1] += turned.start[row];
    const filled = turned.start.slice();
    for (let row = 0; row < count; row++)
      for (let entry = start[row]; entry < start[row + 1]; entry++) {
        const at = filled[index[entry]]++;
        turned.index[at] = row;
        turned.weight[at] = weight[entry];
      }
    return turned;
  }
}
