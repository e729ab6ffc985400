// Lists the states that can be reached from some roots, under any decisions and at any time.
import { enlarged } from "../../context/arrays.js";
import type { ProgressMonitor } from "../../context/progress.js";
import type { Point } from "../../mdp/definition.js";
import { exists } from "../../mdp/formulas.js";
import { type Places, placesAmong } from "../../mdp/places.js";
import type { Program } from "../../mdp/program.js";
import { StateSpace } from "../../mdp/state-space.js";
import type { Batch } from "./batch.js";
import { Expander } from "./expander.js";
import { kernelFor } from "./kernel.js";
import { fewestReachable } from "./walks.js";

/** Without a kernel, rows may be long, so few states are taken at a time. */
const FEW_STATES = 16;
/** Once this many states are found, random walks ask whether there are hopelessly more. */
const WORTH_WALKS = 5e4;

/** What the states that are known of would come to, judged by those that have been expanded. */
export interface Outlook {
  states: number;
  pairs: number;
  entries: number;
  hasKernel?: boolean;
}

/** The states found so far, in the order in which they were. */
class Frontier {
  queue = new Float64Array(1024);
  count = 0;
  readonly found: Places;
  private readonly x: Point;

  constructor(private readonly whole: StateSpace) {
    this.found = placesAmong(whole.size);
    this.x = whole.program.point();
  }

  /** A state that is ruled out is left out, and building the rows then shows the step that leads there. */
  add(place: number): void {
    const { whole, x } = this;
    if (whole.program.plan.restricted) {
      whole.assign(x, place);
      if (!exists(whole.program, x)) return;
    }
    this.found.add(place);
    if (this.count === this.queue.length) this.queue = enlarged(this.queue, 2 * this.count);
    this.queue[this.count++] = place;
  }

  addAll({ next, entries }: Batch): void {
    const { found } = this;
    for (let k = 0; k < entries; k++) if (!found.has(next[k])) this.add(next[k]);
  }
}

/** Each way in which a state can move on: one for each time, if that matters. */
async function movesOf(whole: StateSpace): Promise<{ expander: Expander; time: number }[]> {
  const { plan, horizon } = whole.program;
  const kernel = await kernelFor(whole, 1);
  const expander = new Expander(whole, 1, kernel?.arrays.places.length ?? FEW_STATES, kernel);
  return Array.from({ length: plan.timed ? horizon : 1 }, (_, time) => ({ expander, time }));
}

/**
 * `whole` has every combination of states, and `roots` are some of them. The steps of a `world` count
 * too. It gives up, with undefined, as soon as the outlook `isTooLarge`. It throws the fault of a state
 * that is reached.
 */
export async function explore(
  whole: StateSpace,
  { roots, world }: { roots: number[]; world?: Program },
  isTooLarge: (outlook: Outlook) => boolean,
  monitor: ProgressMonitor,
): Promise<StateSpace | undefined> {
  const { program, numbering } = whole;
  const hasKernel = (await kernelFor(whole, 1)) !== undefined;
  const moves = await movesOf(whole);
  if (world) moves.push(...(await movesOf(new StateSpace(world, numbering))));
  const frontier = new Frontier(whole);
  for (const root of roots) if (!frontier.found.has(root)) frontier.add(root);
  const spent = { states: 0, pairs: 0, entries: 0 };
  let sincePause = 0;
  let fewest: number | undefined;
  for (let done = 0; done < frontier.count;) {
    const end = frontier.count;
    for (const { expander, time } of moves) {
      expander.setTime(time);
      for (let first = done; first < end; first += expander.states.length) {
        const count = Math.min(expander.states.length, end - first);
        for (let k = 0; k < count; k++) expander.states[k] = frontier.queue[first + k];
        const batch = expander.expand(count, first);
        frontier.addAll(batch);
        spent.states += count;
        spent.pairs += batch.pairs;
        spent.entries += batch.entries;
        sincePause += count + batch.pairs + batch.entries;
        if (sincePause < 2e4) continue;
        sincePause = 0;
        if (frontier.count > WORTH_WALKS) fewest ??= fewestReachable(whole, roots);
        const states = Math.max(frontier.count, fewest ?? 0);
        const scale = states / spent.states;
        const [pairs, entries] = [scale * spent.pairs, scale * spent.entries];
        if (isTooLarge({ states, pairs, entries, hasKernel })) return undefined;
        await monitor.proceed("Exploring states");
      }
    }
    done = end;
  }
  const existing = frontier.found.sorted();
  return new StateSpace(program, { order: numbering.order, existing, isExplored: true });
}
