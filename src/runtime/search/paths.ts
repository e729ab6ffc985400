// The samples that a value function is fitted to: states along the paths of its own greedy policy.
//
// A state's target is its λ-return (Bertsekas & Ioffe, 1996), with each step's noise taken out:
//   G(x) = max_a Q(x, a) + λ × discount ^ duration × (G(next x) - V(next x)).
// The second term is left out after a decision that was taken at random, and at a path's end.
//
// The level of V would settle slowly, and sooner on long paths than on short ones. So each sample also
// says how its residual and its target would change if V, or the gain, were raised everywhere.
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { Streams } from "../context/random.js";
import { Chooser, stageOf } from "../policies/found/chooser.js";
import type { Greedy } from "../policies/found/found.js";
import { Lookahead } from "../policies/found/lookahead.js";
import type { Work } from "../threads/pool.js";
import { sampling } from "../policies/found/walker.js";
import { drawUnknowns } from "../mdp/stepper.js";
import { simplified } from "../policies/found/worlds.js";

export const TASK_STEPS = 50;
const LAMBDA = 0.95;
const THOROUGH_CHOICES = 0.04;
/**
 * Tasks take these in turn. The values must hold wherever a decision can lead, and not only where
 * the policy goes, or it is drawn to their errors. `straying` is the chance of a decision at random.
 */
export const KINDS = [
  { from: "start", straying: 0.03, steps: TASK_STEPS, weight: 1 },
  { from: "anywhere", straying: 0, steps: 3, weight: 0.2 },
  { from: "start", straying: 0.3, steps: TASK_STEPS, weight: 1 },
  { from: "earlier", straying: 0.03, steps: TASK_STEPS, weight: 0.5 },
  { from: "start", straying: 0.03, steps: TASK_STEPS, weight: 1 },
];

/** What a sample holds after its point. A weight of 0 marks an empty row. */
export const [WEIGHT, TARGET, DECISION, RESIDUAL, LEAK, LIFT, FIELDS] = [0, 1, 2, 3, 4, 5, 6];

export interface Round {
  policy: Greedy;
  /** The stream of its first task. */
  first: number;
  /** Earlier samples, one for each turn of the kinds. */
  origins: number[][];
}

/** What raising the level by 1 adds to the value at a point where the process goes on. */
function rise({ criterion, discount, horizon, timeSlot }: Program, x: Point): number {
  if (criterion !== "horizon") return criterion === "average" ? 0 : 1;
  const left = horizon - x[timeSlot];
  return discount < 1 ? (1 - discount ** left) / (1 - discount) : left;
}

export const PATHS: Work<{ seed: number; from?: Point }, Round> = {
  name: "paths",
  begin([program], { seed, from }) {
    const streams = new Streams(seed);
    const size = program.slots.length;
    return ({ policy, first, origins }) => {
      const { supposes, mostListed, shortlists } = policy;
      const lookahead = new Lookahead(program, policy);
      const { walker } = lookahead;
      const chooser = new Chooser(simplified(program, { supposes }), mostListed);
      return (task, out) => {
        const uniform = streams.stream(first + task);
        const draw = sampling(uniform);
        const kind = KINDS[task % KINDS.length];
        const origin = kind.from === "earlier" && origins[Math.floor(task / KINDS.length)];
        const rows: { row: Float64Array; carried: number }[] = [];
        let x: Point | undefined = origin ? Float64Array.from(origin) : undefined;
        out.fill(0);
        for (let step = 0; step < TASK_STEPS; step++) {
          x ??= (kind.from === "anywhere" && walker.anywhere(uniform)) || walker.begin(draw, from);
          if (!Number.isNaN(walker.ending(x))) {
            x = undefined;
            continue;
          }
          const row = out.subarray(step * (size + FIELDS), (step + 1) * (size + FIELDS));
          const shortlist = shortlists[stageOf(program, x)];
          const decision = chooser.best(
            x,
            lookahead.qValue,
            shortlist,
            uniform() < THOROUGH_CHOICES ? uniform : undefined,
          );
          row.set(x);
          const strays = uniform() < kind.straying && chooser.any(x, uniform) !== decision;
          const after = x.slice();
          if (!supposes) drawUnknowns(walker.program, x, draw);
          walker.advance(x, draw, after);
          const goesOn = Number.isNaN(walker.ending(after));
          const later = goesOn ? walker.discount * rise(program, after) : 0;
          row[size + WEIGHT] = kind.weight;
          row[size + TARGET] = chooser.qValue;
          row[size + DECISION] = decision;
          row[size + RESIDUAL] = chooser.qValue - lookahead.value(x);
          row[size + LEAK] =
            program.criterion === "average" ? walker.divisor : rise(program, x) - later;
          row[size + LIFT] = rise(program, x);
          x = goesOn && (step + 1) % kind.steps > 0 ? after : undefined;
          rows.push({ row, carried: strays || !x ? 0 : LAMBDA * walker.discount });
        }
        let [residuals, leaks] = [0, 0];
        for (const { row, carried } of rows.reverse()) {
          row[size + TARGET] += carried * residuals;
          residuals = row[size + RESIDUAL] + carried * residuals;
          leaks = row[size + LEAK] + carried * leaks;
          row[size + LIFT] -= leaks;
        }
      };
    };
  },
};
