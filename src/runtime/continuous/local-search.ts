// Climbs to a peak in the unit cube. Newton's method on finite differences does so where the surface
// is smooth. Along a ridge, or the edge of a `require`, two actions at a time are maximised one inside
// the other, which follows any such line.
import { peakNear } from "./line-search.js";

export type Surface = (shares: Float64Array) => number;

/** The step of the differences. Curvature that differs much over `WIDER` of these is a kink. */
const STEP = 1e-4;
const WIDER = 8;
const MOST = { newton: 20, halvings: 12, sweeps: 12 };

/** Solves `matrix` × step = `vector` by Cholesky's method; undefined unless the matrix is positive definite. */
function solvePositive(matrix: number[][], vector: number[]): number[] | undefined {
  const step = vector.slice();
  for (let i = 0; i < step.length; i++) {
    for (let j = 0; j <= i; j++) {
      for (let k = 0; k < j; k++) matrix[i][j] -= matrix[i][k] * matrix[j][k];
      if (j === i && !(matrix[i][i] > 0)) return undefined;
      matrix[i][j] = j < i ? matrix[i][j] / matrix[j][j] : Math.sqrt(matrix[i][i]);
      step[i] = j < i ? step[i] - matrix[i][j] * step[j] : step[i] / matrix[i][i];
    }
  }
  for (let i = step.length - 1; i >= 0; i--) {
    for (let k = i + 1; k < step.length; k++) step[i] -= matrix[k][i] * step[k];
    step[i] /= matrix[i][i];
  }
  return step;
}

export class Climber {
  private readonly tried: Float64Array;

  constructor(
    private readonly f: Surface,
    private readonly size: number,
    private readonly tolerance: number,
  ) {
    this.tried = new Float64Array(size);
  }

  private moved(shares: Float64Array, i: number, by: number, j = i, andBy = 0): number {
    const { tried } = this;
    tried.set(shares);
    tried[i] += by;
    tried[j] += andBy;
    return this.f(tried);
  }

  /** Moves `shares` uphill. Gives the height, and whether that is the top of a smooth peak. */
  private newton(shares: Float64Array, height: number): [number, boolean] {
    const { size, tried, f } = this;
    for (let count = 0; count < MOST.newton; count++) {
      const [free, slopes, bends, aheads, ways]: number[][] = [[], [], [], [], []];
      for (let i = 0; i < size; i++) {
        const way = shares[i] > 0.5 ? -STEP : STEP;
        const isAtEnd = shares[i] === 0 || shares[i] === 1;
        const ahead = this.moved(shares, i, way);
        if (isAtEnd && ahead <= height && ahead > -Infinity) continue;
        const hasRoom = shares[i] - way >= 0 && shares[i] - way <= 1;
        const other = this.moved(shares, i, hasRoom ? -way : 2 * way);
        const bend = hasRoom ? 2 * height - ahead - other : 2 * ahead - height - other;
        if (!Number.isFinite(bend)) return [height, false];
        free.push(i);
        slopes.push((ahead - height + bend / 2) / way);
        bends.push(bend / STEP ** 2);
        aheads.push(ahead);
        ways.push(way);
      }
      const curvature = free.map((i, a) =>
        free.slice(0, a + 1).map((j, b) => {
          if (a === b) return bends[a];
          const both = this.moved(shares, i, ways[a], j, ways[b]);
          return (aheads[a] + aheads[b] - both - height) / (ways[a] * ways[b]);
        }),
      );
      const step = solvePositive(curvature, slopes);
      if (!step) return [height, false];
      const length = Math.max(0, ...step.map(Math.abs));
      let hasRisen = false;
      for (let halvings = 0; halvings < MOST.halvings && !hasRisen; halvings++) {
        tried.set(shares);
        free.forEach((i, a) => {
          tried[i] = Math.min(1, Math.max(0, shares[i] + step[a] / 2 ** halvings));
        });
        const found = f(tried);
        hasRisen = found > height;
        if (hasRisen) {
          height = found;
          shares.set(tried);
        } else if (length < STEP) break;
      }
      if (length >= STEP && !hasRisen) return [height, false];
      if (length >= STEP) continue;
      const isSmooth = free.every((i, a) => {
        const reach = Math.min(WIDER * STEP, shares[i], 1 - shares[i]);
        const wide = 2 * height - this.moved(shares, i, reach) - this.moved(shares, i, -reach);
        return reach > STEP && wide < Infinity && wide / reach ** 2 > bends[a] / 2;
      });
      return [height, isSmooth];
    }
    return [height, false];
  }

  private alongPair(
    shares: Float64Array,
    height: number,
    i: number,
    j: number,
    step: number,
  ): number {
    const { tried, f, tolerance } = this;
    let [lastOuter, lastInner] = [shares[i], shares[j]];
    const inner = (share: number): number => {
      tried[j] = share;
      return f(tried);
    };
    const outer = (share: number): number => {
      tried[i] = share;
      const reach = Math.max(Math.abs(share - lastOuter), 100 * tolerance);
      const peak = peakNear(inner, lastInner, reach, tolerance);
      if (peak.height === -Infinity) return -Infinity;
      [lastOuter, lastInner] = [share, peak.at];
      if (peak.height > height) [shares[i], shares[j], height] = [share, peak.at, peak.height];
      return peak.height;
    };
    tried.set(shares);
    peakNear(outer, shares[i], step, 10 * tolerance);
    return height;
  }

  /** Moves `shares` to the top, and gives its height. `step` is about how far that may be. */
  climb(shares: Float64Array, height: number, step: number): number {
    const { size, tried, tolerance } = this;
    if (size === 1) {
      const along = (share: number): number => {
        tried[0] = share;
        return this.f(tried);
      };
      const peak = peakNear(along, shares[0], step, tolerance);
      shares[0] = peak.at;
      return peak.height;
    }
    const [reached, isTop] = this.newton(shares, height);
    height = reached;
    for (let sweep = 0; sweep < (size === 2 ? 1 : MOST.sweeps) && !isTop; sweep++, step /= 2) {
      const before = shares.slice();
      for (let i = 0; i < size; i++)
        for (let j = i + 1; j < size; j++) height = this.alongPair(shares, height, i, j, step);
      if (shares.every((share, k) => Math.abs(share - before[k]) < STEP)) break;
    }
    return height;
  }
}
