// What the kernels' steps cost, in multiply-adds, and the choices within a step that follow from that.
import type { Payoff } from "../../mdp/definition.js";
import { TILE } from "./lanes.js";
import {
  type Dimension,
  freeDimensions,
  type Shape,
  sizeOf,
  type Step,
  type Sum,
} from "./steps.js";

/** What each number written costs besides its sum, and what calling a kernel costs. */
export const WRITE = 2;
const CALL = 200;
/** What reading a table within nested loops costs, and what finding a state's decision does. */
const LOOKUP = 3;
const DECIDING = 10;
/** Placing a computed value on its grid takes as long as this many of its instructions, and three of those as a lookup. */
const PLACING = 16;
/** How many times dearer a multiply-add is without lanes. */
const SCALAR = 3;
/** What gathering its lanes one by one adds to a step, as measured on a perishable stock. */
const STRIDING = 1.5;
/** The numbers that a core's cache holds. */
const CACHED = 2 ** 16;
/** A row with fewer entries is walked again for each tile, which is quicker than listing it. */
const WORTH_LISTING = 8;

/** What going through the nested tables of one row costs. */
function walkOf({ terms }: Sum): number {
  let [visits, lookups] = [1, 0];
  for (const { kind, entries, computed } of terms) {
    if (kind === "rows") visits *= entries;
    lookups += visits * (computed ? (PLACING + computed.length) / 3 : Number(terms.length > 1));
  }
  return LOOKUP * lookups;
}

function isShared({ terms, entries }: Sum, sharers: number): boolean {
  return terms.length > 1 && entries >= WORTH_LISTING && sharers > TILE;
}

/** Whether a nested row serves so many tiles that it is first written out as a plain one. */
export function isListed(shape: Shape, step: Step): boolean {
  return isShared(step, sizeOf(shape, freeDimensions(shape, step, false)));
}

/** For one number of a step's output, where `lanes` of them have the same row. */
export function workForEach(sum: Sum, lanes: number, besides = WRITE): number {
  const walks = isShared(sum, lanes) ? 1 / lanes : 1 / Math.min(lanes, TILE);
  return (sum.entries + besides) * (1 + (SCALAR - 1) / lanes) + walks * walkOf(sum);
}

function workOfStep(shape: Shape, step: Step, outer: Dimension[], payoff?: number): number {
  const isLast = payoff !== undefined;
  const lanes = sizeOf(shape, freeDimensions(shape, step, isLast));
  const written = step.output.filter((d) => !isLast || d < shape.stateCount);
  const isLarge = step.share * (sizeOf(shape, step.input) + sizeOf(shape, written)) > CACHED;
  const each = workForEach(step, lanes, payoff) * (isLarge ? 1.3 : 1);
  return (
    sizeOf(shape, outer.slice(0, step.depth)) *
    (CALL + step.share * sizeOf(shape, step.output) * each)
  );
}

/** A state is looked at for each value of the actions that are looped over outside the kernels. */
function workByState(shape: Shape, step: Step, outer: Dimension[]): number {
  const visits = sizeOf(
    shape,
    outer.filter((slot) => slot >= shape.stateCount),
  );
  return sizeOf(shape, shape.states) * (visits * DECIDING + workForEach(step, 1));
}

/**
 * Under a policy one step is done state by state, for the one decision. That is the last, unless the
 * last only adds the payoff, and the one before would take longer over all decisions.
 */
export function policyStepOf(shape: Shape, steps: Step[], outer: Dimension[]): number {
  const last = steps.length - 1;
  if (last === 0 || steps[last].terms.length > 0) return last;
  const before = steps[last - 1];
  const whole = workOfStep(shape, before, outer) + workByState(shape, steps[last], outer);
  return workByState(shape, before, outer) < whole ? last - 1 : last;
}

/**
 * The step before the one that a policy does state by state has rows for every decision, of which the
 * policy reads few. These are the states and actions that tell those rows apart, if skipping them pays.
 */
export function skippableOf(
  shape: Shape,
  steps: Step[],
  lanes: Dimension[][],
  outer: Dimension[],
): Dimension[] | undefined {
  const k = policyStepOf(shape, steps, outer) - 1;
  const [step, next] = [steps[k], steps[k + 1]];
  if (k < 0 || step.depth < outer.length || (step.shared ?? next.shared) !== undefined)
    return undefined;
  const rows = step.output.filter(
    (d) => ![...lanes[k], ...outer].includes(d) && [...shape.states, ...shape.actions].includes(d),
  );
  const marking = sizeOf(shape, [...new Set([...shape.states, ...outer])]) * DECIDING;
  const pays = workOfStep(shape, step, outer) > 2 * marking;
  return pays && rows.some((d) => shape.actions.includes(d)) ? rows : undefined;
}

/** What a first step costs more if its lanes lie apart in the values, whose `fastest` state is then not among them. */
export function stridingOf(
  shape: Shape,
  steps: Step[],
  outer: Dimension[],
  fastest: number,
): number {
  const [first] = steps;
  const free = freeDimensions(shape, first, steps.length === 1);
  const strides = free.length > 0 && !free.includes(fastest) && !free.includes(~fastest);
  return strides && first.entries > 1 ? STRIDING * workOfStep(shape, first, outer) : 0;
}

/** Of a block's part in a sweep, and in a product with one policy's matrix. `chains` are by edge. */
export function workOf(
  shape: Shape,
  chains: Step[][],
  outer: Dimension[],
  { instructions }: Payoff,
): { sweep: number; product: number } {
  const payoff = (WRITE + instructions.length / 2) / chains.length;
  let [sweep, product] = [0, 0];
  for (const steps of chains) {
    const byState = policyStepOf(shape, steps, outer);
    steps.forEach((step, k) => {
      const work = workOfStep(shape, step, outer, k === steps.length - 1 ? payoff : undefined);
      sweep += work;
      if (k <= byState) product += k < byState ? work : workByState(shape, step, outer);
    });
  }
  return { sweep, product };
}
