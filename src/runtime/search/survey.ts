// A first look at a model: what a step costs, and how far its inner sums can be shortened. Costs are
// counted, in rough nanoseconds, and never timed, so that a seed gives the same policy on any machine.
import { Continuous } from "../../base/math/continuous.js";
import { Discrete } from "../../base/math/discrete.js";
import type { Distribution } from "../../base/math/distribution.js";
import { RATES, SAMPLING_RATES } from "../cost/rates.js";
import type { Draw, MathLibrary, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { Streams } from "../context/random.js";
import { Chooser } from "../policies/found/chooser.js";
import { outcomeCount } from "../policies/found/scenarios.js";
import { sampling, Walker } from "../policies/found/walker.js";
import { drawUnknowns, Stepper } from "../mdp/stepper.js";
import { simplified } from "../policies/found/worlds.js";

const [POINTS, POINTS_IN_A_RUN] = [120, 30];
const WORTH_SHORTENING = 2000;
/** Shorter rules may change what a step gives by this share of its spread. */
const ERROR_ALLOWED = 0.01;

export interface Costs {
  /** The cost of the sums behind `expected`, made once for a state and decision, and that of the rest of a step. */
  sums: number;
  step: number;
  /** The most joint outcomes of one step, and whether any draw but an unknown is discrete. */
  outcomes: number;
  isDiscrete: boolean;
}

export interface Survey extends Costs {
  /** The most values that a rule needs inside `expected`, if fewer than it has serve. */
  nodes?: number;
  /** The cost of a whole step, with no rule shortened. */
  fullStep: number;
}

function metered(math: MathLibrary, costs: Costs): MathLibrary {
  const seen = new WeakSet<Distribution>();
  const families = Object.entries(SAMPLING_RATES).map(([name, cost]) => {
    const make = math[name as keyof typeof SAMPLING_RATES] as (...args: unknown[]) => Distribution;
    const counting = (...args: unknown[]): Distribution => {
      const made = make(...args);
      if (made instanceof Discrete) costs.step += RATES.valueMade * made.values.length;
      else if (!(made instanceof Continuous) && !("inner" in made)) return made;
      if (seen.has(made)) return made;
      seen.add(made);
      const [sample, outcomes] = [made.sample.bind(made), made.outcomes.bind(made)];
      const each = made instanceof Continuous ? RATES.integrated : RATES.term;
      const counted: Pick<Distribution, "sample" | "outcomes"> = {
        sample: (uniform) => {
          costs.step += cost;
          return sample(uniform);
        },
        outcomes: (usage) => {
          const found = outcomes(usage);
          costs.sums += each * found.values.length;
          return found;
        },
      };
      return Object.assign(made, counted);
    };
    return [name, counting];
  });
  return { ...math, ...Object.fromEntries(families) };
}

/** States with their decisions, met by deciding at random. */
function pointsOf(program: Program, from?: Point): Point[] {
  const [walker, chooser] = [new Walker(program), new Chooser(program)];
  const uniform = new Streams(0).stream(0);
  const draw = sampling(uniform);
  const points: Point[] = [];
  for (let step = 0, x = program.point(); step < POINTS; step++) {
    if (step % POINTS_IN_A_RUN === 0 || !Number.isNaN(walker.ending(x)))
      x = walker.begin(draw, from);
    if (!Number.isNaN(walker.ending(x))) continue;
    chooser.any(x, uniform);
    points.push(x.slice());
    walker.advance(points[points.length - 1], draw, x);
  }
  return points;
}

function stepsFrom(
  program: Program,
  points: Point[],
  nodes?: number,
): Costs & { results: Float64Array[] } {
  const costs = { sums: 0, step: 0, outcomes: 1, isDiscrete: false };
  const own = simplified(program, { nodes }, (math) => metered(math, costs));
  const stepper = new Stepper(own);
  const uniform = new Streams(0).stream(1);
  costs.sums = costs.step = 0;
  const results = points.map((point) => {
    const [x, drawn] = [point.slice(), [] as Distribution[]];
    const draw: Draw = (distribution) => {
      drawn.push(distribution);
      return distribution.sample(uniform());
    };
    drawUnknowns(own, x, draw);
    const unknowns = drawn.length;
    stepper.evaluate(x, draw);
    const { sums } = costs;
    const outcomes = drawn.reduce((product, own) => product * outcomeCount(own), 1);
    costs.sums = sums;
    costs.outcomes = Math.max(costs.outcomes, outcomes);
    costs.isDiscrete ||= drawn.slice(unknowns).some((own) => own instanceof Discrete);
    return stepper.output.slice();
  });
  const count = Math.max(1, points.length);
  const plain = RATES.bareStep + RATES.slot * program.slots.length;
  return { ...costs, sums: costs.sums / count, step: plain + costs.step / count, results };
}

function agree(exact: Float64Array[], rough: Float64Array[]): boolean {
  return exact[0].every((_, k) => {
    const squares = (of: (row: number) => number): number =>
      exact.reduce((sum, results, row) => sum + (results[k] - of(row)) ** 2, 0);
    const mean = exact.reduce((sum, results) => sum + results[k], 0) / exact.length;
    // With stages, an observation is absent from some steps.
    return (
      Number.isNaN(mean) ||
      squares((row) => rough[row][k]) <= ERROR_ALLOWED ** 2 * squares(() => mean)
    );
  });
}

export function surveyOf(program: Program, from?: Point): Survey {
  const points = pointsOf(program, from);
  const { results: exact, ...full } = stepsFrom(program, points);
  const fullStep = full.sums + full.step;
  for (const nodes of full.sums > WORTH_SHORTENING ? [2, 3, 5] : []) {
    const { results, ...costs } = stepsFrom(program, points, nodes);
    if (agree(exact, results)) return { ...costs, nodes, fullStep };
  }
  return { ...full, fullStep };
}
