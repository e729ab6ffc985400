// Looks for a peak that a scan missed, by branch and bound over boxes of the continuous actions (Moore
// 1966, Skelboe 1974). Interval arithmetic encloses the reward, the `require`s and the post-decision
// state, so no formula can hide a peak from it. What follows is a mean of the values, and is smooth, so
// it is tried at the ends of that enclosure. The box that may hold most is halved first.
import type { Point } from "../mdp/definition.js";
import type { Maximiser } from "./maximiser.js";

const NARROWEST = 1e-9;

interface Box {
  lower: Float64Array;
  upper: Float64Array;
  /** The action along which it is widest, and the most that a decision in it may be worth. */
  widest: number;
  hope: number;
}

/** `climb` is called at each point that beats `height`, and gives the height of the peak above it. */
export function hiddenPeak(
  maximiser: Maximiser,
  x: Point,
  height: number,
  splits: number,
  climb: (shares: Float64Array, height: number, width: number) => number,
): void {
  const { bellman, stage, continuous, negligible } = maximiser;
  const { firstInput, steps } = bellman.program.equations.continuous!;
  const { enclose, sketch, shape } = steps[stage];
  const inputs = shape.continuous + shape.whole.length;
  const [least, most] = [x.slice(), x.slice()];
  const bounds = new Float64Array(2 + 2 * inputs);
  const centre = new Float64Array(continuous.length);
  const boxes: Box[] = [];

  /** How much more than at the point's decision may follow from one in the box. */
  const moreLater = (): number => {
    const usual = bellman.continuation(x);
    let more = 0;
    for (let k = 0; k < inputs; k++) {
      const own = x[firstInput + k];
      let greatest = 0;
      for (let side = 0; side < 2; side++) {
        x[firstInput + k] = bounds[2 + 2 * k + side];
        if (!Number.isFinite(x[firstInput + k])) return NaN;
        if (x[firstInput + k] !== own)
          greatest = Math.max(greatest, bellman.continuation(x) - usual);
      }
      x[firstInput + k] = own;
      more += greatest;
    }
    return more;
  };
  const examine = (lower: Float64Array, upper: Float64Array): void => {
    maximiser.place(lower, least);
    maximiser.place(upper, most);
    enclose(least, most, bounds);
    if (bounds[0] === 0) return;
    let widest = 0;
    for (let k = 0; k < centre.length; k++) {
      centre[k] = (lower[k] + upper[k]) / 2;
      if (upper[k] - lower[k] > upper[widest] - lower[widest]) widest = k;
    }
    const width = upper[widest] - lower[widest];
    const middle = maximiser.heightAt(centre);
    let hope = middle + (bounds[1] - sketch(x));
    if (middle > -Infinity) hope += moreLater();
    else {
      steps[stage].inputs(x);
      hope = bounds[1] + bellman.continuation(x) + moreLater();
    }
    if (middle > height + negligible) height = climb(centre, middle, width / 2);
    // Where intervals say nothing, the widest box is halved, which makes a finer scan.
    if (!Number.isFinite(hope))
      hope = height > -Infinity ? height + width * (Math.abs(height) + 2 * negligible) : width;
    if (width > NARROWEST) boxes.push({ lower, upper, widest, hope });
  };

  examine(centre.slice().fill(0), centre.slice().fill(1));
  for (let split = 0; split < splits && boxes.length > 0; split++) {
    let first = 0;
    for (let k = 1; k < boxes.length; k++) if (boxes[k].hope > boxes[first].hope) first = k;
    const { lower, upper, widest, hope } = boxes[first];
    if (hope <= height + negligible) return;
    boxes[first] = boxes[boxes.length - 1];
    boxes.pop();
    const half = (lower[widest] + upper[widest]) / 2;
    examine(lower, upper.with(widest, half));
    examine(lower.with(widest, half), upper);
  }
}
