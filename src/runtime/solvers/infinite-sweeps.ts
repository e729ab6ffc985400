// Finds the states with infinite totals without explicit rows. The gain of a loop is the long-run
// mean of Tv - v, for any v. So a set that the greedy policy keeps to, and on which Tv - v is positive,
// gains for ever; and if Tv - v is negative wherever the process can stay, every loop there loses.
// A state whose loops are shown to do neither is left to the solver, which then cannot converge.
import { applyStops, type Backup, type Choices } from "../engines/backup.js";
import { changeOf } from "../engines/change.js";
import { kindOf, type Split, stopsWith } from "./infinite.js";
import { DAMPING } from "./step-control.js";
import { complement, DROWNED, HUGE, Reach, type StateSet, stopSet } from "./reach.js";
import { EndlessLoop, type Task } from "./solved.js";

/** Sweeps in which to learn the sign of the gains: at first, and at most. */
const SWEEPS = { first: 8, most: 4096 };
/** Marks a goal: far above any reward, and far below the penalty `HUGE`. */
const GOAL = 2 ** 390;
const REACHES_GOAL = 2 ** 130;

/** The backup in which the states with infinite totals are stops, and are entered only at need. */
function without(backup: Backup, totals: Float64Array): Backup {
  const { size, discount, rounding, sweepCost, productShare, isChain } = backup;
  const stops = stopsWith(backup.stops, totals);
  const unbounded = stops.states.filter((state) => totals[state] !== 0);
  return {
    ...{ size, discount, rounding, sweepCost, productShare, isChain, stops },
    vectors: (count) => backup.vectors(count),
    release: (vectors) => backup.release(vectors),
    choices: () => backup.choices(),
    applyPolicy: (choices, values, out) => backup.applyPolicy(choices, values, out),
    bellman(values, out, choices, tie) {
      for (const state of unbounded) values[state] = -HUGE;
      backup.bellman(values, out, choices, tie);
      for (const state of unbounded) values[state] = 0;
      // A chain's policy is the engine's own, and must outlast this.
      applyStops(stops, out, isChain ? undefined : choices);
      return changeOf(values, out);
    },
  };
}

class Loops {
  readonly reach: Reach;
  readonly greedy: Choices;
  /** On the loops that are shown to gain, the choices that go round them. */
  paying?: Choices;

  constructor(
    private readonly task: Task,
    private readonly values: Float64Array,
    private readonly out: Float64Array,
  ) {
    this.reach = new Reach(task.backup, task.monitor, values, out);
    this.greedy = task.backup.choices();
  }

  /** The states from which some policy stays outside `set` for ever. */
  async staying(set: StateSet): Promise<StateSet> {
    return complement(await this.reach.unavoidable(set.slice()));
  }

  /** The states from which no policy is sure to stop, or to come where it need never lose again. */
  async trapped(): Promise<StateSet> {
    const { backup } = this.task;
    const restless = await this.reach.grow(stopSet(backup), -HUGE, (q) => q < 0);
    const ends = stopSet(backup).map((stops, state) => stops | (1 - restless[state]));
    for (let trapped: StateSet = new Uint8Array(backup.size); ;) {
      const outside = Float64Array.from(trapped, (member) => -HUGE * member);
      const joins = (q: number, state: number): boolean => q > REACHES_GOAL && !trapped[state];
      const stuck = complement(await this.reach.grow(ends.slice(), GOAL, joins, { outside }));
      if (stuck.every((member, state) => member === trapped[state])) return trapped;
      trapped = await this.reach.unavoidable(stuck);
    }
  }

  /** Sweeps the problem of staying within `core`, and gives the sign of Tv - v there. */
  async signs(core: StateSet, relative: Float64Array, sweeps: number): Promise<Int8Array> {
    const { values, out, greedy } = this;
    const { backup, monitor } = this.task;
    const signs = new Int8Array(core.length);
    for (let sweep = 0; sweep <= sweeps; sweep++) {
      core.forEach((member, state) => (values[state] = member ? relative[state] : -HUGE));
      backup.bellman(values, out, sweep === sweeps ? greedy : undefined, 0);
      const scale = out.reduce((most, q, k) => (core[k] ? Math.max(most, Math.abs(q)) : most), 0);
      core.forEach((member, state) => {
        const change = member && out[state] > -DROWNED ? out[state] - relative[state] : 0;
        signs[state] = Math.abs(change) > 8 * backup.rounding * scale ? Math.sign(change) : 0;
        relative[state] += DAMPING * change;
      });
      await monitor.proceed("Finding where the process ends");
    }
    return signs;
  }

  /** Whether some decision that stays within `core` has a positive reward. */
  async pays(core: StateSet): Promise<boolean> {
    return (await this.signs(core, new Float64Array(core.length), 0)).includes(1);
  }

  /** The states that are shown to lie on loops with a positive gain. */
  async gaining(loops: StateSet): Promise<StateSet> {
    const found = new Uint8Array(loops.length);
    const relative = new Float64Array(loops.length);
    let core = loops;
    for (let run = SWEEPS.first; run <= SWEEPS.most && (await this.pays(core)); run *= 2) {
      const signs = await this.signs(core, relative, run);
      if (!signs.includes(1)) break;
      const doubtful = Uint8Array.from(signs, (sign) => Number(sign <= 0));
      const closed = complement(await this.reach.possible(doubtful, this.greedy));
      if (!closed.includes(1)) continue;
      const paying = (this.paying ??= this.greedy.slice());
      closed.forEach((member, state) => {
        if (member) [found[state], paying[state]] = [1, this.greedy[state]];
      });
      const settled = await this.reach.possible(closed);
      core = await this.staying(settled.map((member, state) => member | (1 - core[state])));
    }
    return found;
  }

  /** Whether every loop within `core` loses, given that none can go on without a loss. */
  async allLose(core: StateSet): Promise<boolean> {
    if (!(await this.pays(core))) return true;
    const relative = new Float64Array(core.length);
    for (let run = SWEEPS.first; run <= SWEEPS.most; run *= 2) {
      const signs = await this.signs(core, relative, run);
      if (core.every((member, state) => !member || signs[state] < 0)) return true;
    }
    return false;
  }
}

/** Undefined if no total is shown to be infinite. */
export async function splitBySweeps(task: Task): Promise<Split | undefined> {
  const { backup } = task;
  const work = backup.vectors(2)!;
  try {
    const loops = new Loops(task, work[0], work[1]);
    const core = await loops.staying(stopSet(backup));
    if (!core.includes(1)) return undefined;
    const paying = await loops.gaining(core);
    const gaining = paying.includes(1) ? await loops.reach.possible(paying.slice()) : paying;
    const trapped = (await loops.trapped()).map((member, state) => member & (1 - gaining[state]));
    const traps = trapped.includes(1) ? await loops.staying(complement(trapped)) : trapped;
    if (trapped.includes(1) && !(await loops.allLose(traps))) trapped.fill(0);
    const totals = Float64Array.from(gaining, (gains, state) =>
      gains ? Infinity : trapped[state] ? -Infinity : 0,
    );
    if (totals.every((total) => total === 0)) return undefined;

    // Among infinite totals, the best is the one that grows fastest, as far as some sweeps show.
    const everywhere = new Uint8Array(backup.size).fill(1);
    await loops.signs(everywhere, new Float64Array(backup.size), 8 * SWEEPS.first);
    const fastest = loops.greedy.slice();
    return {
      totals,
      finite: without(backup, totals),
      complete: (choices) =>
        totals.forEach((total, state) => total !== 0 && (choices[state] = fastest[state])),
      async blame(isAsked) {
        const loop = isAsked(gaining) ? paying : traps;
        const states = Array.from(loop.keys()).filter((state) => loop[state]);
        return new EndlessLoop(states, kindOf(totals[states[0]]), loops.paying);
      },
    };
  } finally {
    backup.release(work);
  }
}
