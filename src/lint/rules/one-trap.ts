// Every policy ends among the states that none can leave if no other state lies in an end component
// (de Alfaro, 1997). If the best reward is the same all over those, it is the best long-run average.
import { near } from "../../base/math/scalar.js";
import { listed } from "../../base/diagnostics/wording.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { MdpBuilder } from "../../runtime/engines/mdp-builder.js";
import { guessSparse } from "../../runtime/engines/size.js";
import { forEachDecision, meanDivisor, meanReward } from "../../runtime/mdp/formulas.js";
import type { Program } from "../../runtime/mdp/program.js";
import {
  components,
  endComponents,
  everySuccessor,
  ownersOf,
  subgraph,
} from "../../runtime/solvers/graph.js";
import { shortNumber } from "../../base/values/domain.js";
import { type Chain, chainOf, wholeChain } from "../chains.js";
import type { Lint, Subject } from "../subject.js";

/** Entries of the whole model's rows; and outcomes summed for a state that is suspect already. */
const WHOLE_BUDGET = 5e5;
const BUDGET = 2e7;
const FEW_MEMBERS = 12;
const MOST_REWARDS = 2e4;

/** The indices among which every policy ends, if that is not all of them. */
function trapOf(program: Program, chain: Chain): number[] | undefined {
  const builder = new MdpBuilder(chain.size);
  const x = program.point();
  for (let index = 0; index < chain.size; index++) {
    chain.assign(x, index);
    chain.forEachMove(x, ({ index, weight, count }) => {
      for (let k = 0; k < count; k++) builder.entries.put(index[k], weight[k]);
      builder.pair(0);
    });
    builder.endState();
  }
  const mdp = builder.finish();
  const owners = ownersOf(mdp);
  const { of } = components(
    mdp,
    subgraph(mdp, () => true),
  );
  const leaky = new Set<number>();
  owners.forEach((state, pair) => {
    if (!everySuccessor(mdp, pair, (next) => of[next] === of[state])) leaky.add(of[state]);
  });
  const canStayOut = endComponents(mdp, (_, state) => leaky.has(of[state])).inside.includes(1);
  return leaky.size === 0 || canStayOut
    ? undefined
    : [...of.keys()].filter((state) => !leaky.has(of[state]));
}

/** States in the trap: all of them, or in a large model a sample. */
function trapped({ program, space, sampler }: Subject): Point[] {
  const placed = (chain: Chain, index: number, x: Point): Point => (chain.assign(x, index), x);
  const whole = wholeChain(space);
  if (guessSparse(space).entries <= WHOLE_BUDGET && whole.size * whole.cost <= BUDGET)
    return trapOf(program, whole)?.map((index) => placed(whole, index, program.point())) ?? [];
  if (program.definition.stages || program.plan.restricted) return [];
  const points = sampler.scattered.map(({ x }) => x.slice());
  let [isTrapped, left] = [false, BUDGET];
  for (const slot of program.states) {
    const { domain } = program.slots[slot];
    const values = domain.size <= FEW_MEMBERS ? [...domain.values] : [domain.low, domain.high];
    if (!values.some((value) => sampler.holds(slot, value))) continue;
    const chain = chainOf(space, slot);
    const trap = (left -= chain.size * chain.cost) >= 0 && trapOf(program, chain);
    if (!trap) continue;
    isTrapped = true;
    points.forEach((x, k) => placed(chain, trap[k % trap.length], x));
  }
  return isTrapped ? points : [];
}

/** As solvers maximise it. Minus infinity where no step takes any time. */
function bestRate(program: Program, x: Point, reward: number): number {
  let best = -Infinity;
  forEachDecision(program, x, () => {
    const [earned, divisor] = [
      program.sign * meanReward(program, x, reward),
      meanDivisor(program, x),
    ];
    if (divisor > 0 || earned !== 0) best = Math.max(best, earned / divisor);
  });
  return best;
}

export function* oneTrap(subject: Subject): Iterable<Lint> {
  const { program, model } = subject;
  const { objective } = model;
  if (objective?.criterion !== "average" || program.decisionCount > MOST_REWARDS) return;
  const points = trapped(subject);
  const stride = Math.ceil((points.length * program.decisionCount) / MOST_REWARDS);
  const rates = points
    .filter((_, k) => k % stride === 0)
    .map((x) => bestRate(program, x, objective.reward))
    .filter((rate) => rate > -Infinity);
  if (rates.length === 0 || !rates.every((rate) => near(rate, rates[0]))) return;
  const fixed = program.states.filter((slot) => points.every((x) => x[slot] === points[0][slot]));
  const witness = program.show(points[0], fixed.length > 0 ? fixed : program.states);
  const trap = listed(Object.entries(witness).map(([name, value]) => `\`${name}\` is ${value}`));
  // Interpolation alone can lead to a grid point that the model as written only comes near.
  const isOnGrid = fixed.some((slot) => program.slots[slot].grid);
  const advice = isOnGrid
    ? "If the model as written only comes near that point, end the grid just short of it. Otherwise use"
    : "Use";
  yield {
    code: "one-trap",
    message: `${isOnGrid ? "On the grid, every" : "Every"} policy ends up ${fixed.length > 0 ? `where ${trap}` : "in the same states"}, and never leaves. So the best long-run average is ${shortNumber(program.sign * rates[0] + 0)}, whatever is decided on the way. ${advice} \`total\` with a \`discount\` or a \`horizon\`, or let the process recover.`,
    span: objective.span,
    witness,
  };
}
