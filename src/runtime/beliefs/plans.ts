// Three ways to better plans for the lower bound, besides backing it up where the search goes.
import { dot } from "../../base/math/vector.js";
import type { Uniform } from "../context/random.js";
import type { ProgressMonitor } from "../context/progress.js";
import { Controller } from "./controller.js";
import type { InformedBound } from "./informed-bound.js";
import type { AlphaVector, LowerBound } from "./lower-bound.js";
import type { Action } from "./pomdp.js";
import type { BeliefPoint } from "./upper-bound.js";

/** So many decisions are tried for ever, and for so many nanoseconds. With few cases, each has a plan too. */
const BLIND = { decisions: 12, work: 1e8, cases: 4 };
/** A run ends once its steps count for less than `least`, and now and then it takes any decision. */
const RUN = { least: 0.1, mostKept: 0.98, exploring: 0.05 };
/** That finding a controller's values takes. */
const USUAL_SWEEPS = 60;
/** With one, the controller for noisy counts at a discount of 0.999 fell into a blind plan's loop. Four were enough. */
const GENERATIONS = 6;

/** Adds plans that heed no signal: the most hopeful for some fixed beliefs, and each decision for ever. */
export async function addBlindPlans(
  lower: LowerBound,
  informed: InformedBound,
  belief: Float64Array,
  precision: number,
  monitor: ProgressMonitor,
): Promise<void> {
  const { pomdp, meter } = lower;
  const { count, tracking, program } = pomdp;
  const limit = meter.work + BLIND.work;
  const actionsAt = (at: number): Action[] => pomdp.get(at).actions;
  const cases = tracking.size <= BLIND.cases && count > 1 ? tracking.size : 0;
  const hopeful = [belief, ...Array.from({ length: cases }, (_, k) => tracking.certainty(k))].map(
    (fixed) => (at: number) => {
      const means = informed.at(at).map((bounds) => dot(bounds, fixed));
      return [means.indexOf(means.reduce((a, b) => Math.max(a, b)))];
    },
  );
  const decisions = new Set<number>();
  for (let at = 0; at < count; at++)
    for (const { decision } of actionsAt(at)) decisions.add(decision);
  const stride = Math.ceil(decisions.size / BLIND.decisions);
  const fixed = [...decisions]
    .filter((_, k) => k % stride === 0)
    .map((decision) => (at: number) => [
      Math.max(
        0,
        actionsAt(at).findIndex((own) => own.decision === decision),
      ),
    ]);
  // Without a discount, deciding at random may be the only one of these that ever ends.
  const random = program.criterion === "total" ? [(at: number) => [...actionsAt(at).keys()]] : [];
  for (const choose of [...random, ...hopeful, ...fixed]) {
    const controller = Controller.blind(lower, choose);
    for (const vector of controller.vectors(await controller.values(precision, monitor)))
      if (!lower.isDominated(vector)) lower.add(vector);
    if (meter.work > limit || monitor.expired) return;
  }
}

/** Makes one run of the lower bound's own policy, and backs the bound up where that went. */
export function followPolicy(
  lower: LowerBound,
  at: number,
  belief: Float64Array,
  uniform: Uniform,
): void {
  const path: [number, Float64Array][] = [];
  const { criterion, stepDiscount } = lower.pomdp.program;
  const kept = criterion === "horizon" ? stepDiscount : Math.min(RUN.mostKept, stepDiscount);
  for (let weight = 1; weight > RUN.least; weight *= kept) {
    const { actions, later, terminal } = lower.observedAt(at);
    if (terminal) break;
    path.push([at, belief]);
    const { action } = lower.bestAt(at, belief);
    const explores = action < 0 || uniform() < RUN.exploring;
    const { signals, chances, next } =
      actions[explores ? Math.floor(uniform() * actions.length) : action].seen;
    // Each signal replaces the one drawn so far with its share of the chance so far.
    let [drawn, sofar] = [-1, 0];
    signals.forEach(belief, (signal, _, total) => {
      sofar += total;
      if (uniform() * sofar <= total) drawn = signal;
    });
    lower.meter.work += 3 * signals.cost + 50 * signals.count;
    if (drawn < 0) break;
    let [move, left] = [0, uniform() * chances.reduce((a, b) => a + b)];
    for (; move + 1 < chances.length && left > chances[move]; move++) left -= chances[move];
    belief = signals.posterior(drawn, belief);
    at = later + next[drawn * chances.length + move];
  }
  for (const [own, met] of path.reverse()) lower.backUp(own, met);
}

/** A controller with a node at each of these beliefs. Each generation of backups is made from the last alone. */
function controllerAt(lower: LowerBound, points: BeliefPoint[]): Controller {
  let [last, vectors] = [lower, [] as AlphaVector[]];
  for (let count = 0; count < GENERATIONS; count++) {
    const [before, generation] = [last, lower.emptied()];
    vectors = points.map(({ site, belief }) => generation.add(before.ahead(site.at, belief)));
    lower.vectors.forEach((own, at) => generation.vectors[at] ?? generation.replace(at, own));
    if (before !== lower) before.clearShelves();
    last = generation;
  }
  const controller = Controller.of(last, vectors);
  last.clearShelves();
  return controller;
}

function inUse(lower: LowerBound): AlphaVector[] {
  return lower.vectors.flat().filter(({ witness, used }) => witness && used >= lower.round);
}

/** About what `closeLoops` would take. */
export function closingWork(lower: LowerBound, points: BeliefPoint[] | undefined): number {
  const stepAt = ({ at }: { at: number }): number => {
    const { signals, chances } = lower.observedAt(at).actions[0].seen;
    return signals.cost * chances.length + 12 * lower.pomdp.tracking.size;
  };
  const nodes = points?.map(({ site }) => site) ?? inUse(lower).filter(({ action }) => action >= 0);
  return USUAL_SWEEPS * nodes.reduce((sum, node) => sum + stepAt(node), 0);
}

/**
 * Makes a controller, and adds those of its vectors that are better. It has the vectors that are in use,
 * unless it is given `points`: where the future counts for much, the last one made is best nearly everywhere.
 */
export async function closeLoops(
  lower: LowerBound,
  points: BeliefPoint[] | undefined,
  precision: number,
  monitor: ProgressMonitor,
): Promise<void> {
  const controller = points ? controllerAt(lower, points) : Controller.of(lower, inUse(lower));
  if (controller.nodes.length === 0) return;
  const vectors = controller.vectors(await controller.values(precision, monitor));
  for (const vector of vectors.filter((own) => lower.isBetter(own))) lower.add(vector);
}
