// Every policy ends among the states that none can leave if no other state lies in an end component
// (de Alfaro, 1997). If the best reward is the same all over those, it is the best long-run average.
import { near } from "../../base/math/scalar.js";
import { listed } from "../../base/diagnostics/wording.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { MdpBuilder } from "../../runtime/engines/mdp-builder.js";
import { guessSparse } from "../../runtime/engines/size.js";
import { forEachDecision, meanDivisor, meanReward } from "../../runtime/mdp/formulas.js";
import type { Program } from "../../runtime/mdp/program.js";
import { StateSpace } from "../../runtime/mdp/state-space.js";
import {
  components,
  endComponents,
  everySuccessor,
  ownersOf,
  subgraph,
} from "../../runtime/engines/graph.js";
import { shortNumber } from "../../base/values/domain.js";
import { type Chain, chainOf, wholeChain } from "../chains.js";
import type { Lint, Subject } from "../subject.js";

/** Entries of the whole model's rows; and outcomes summed for a state that is suspect already. */
const WHOLE_BUDGET = 5e5;
const BUDGET = 2e7;
const FEW_MEMBERS = 12;
const MOST_REWARDS = 2e4;
/** Of more hypotheses, so many are tried, from the first to the last. */
const MOST_HYPOTHESES = 8;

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
function trapped(space: StateSpace, sampler: Subject["sampler"]): Point[] {
  const { program } = space;
  const placed = (chain: Chain, index: number, x: Point): Point => {
    chain.assign(x, index);
    return x;
  };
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

/** Each decision's rate, as solvers maximise it. One that takes no time and earns nothing has none. */
function ratesAt(program: Program, x: Point, reward: number): Map<number, number> {
  const rates = new Map<number, number>();
  forEachDecision(program, x, (decision) => {
    const earned = program.sign * meanReward(program, x, reward);
    const rate = earned / meanDivisor(program, x);
    if (rate > -Infinity) rates.set(decision, rate);
  });
  return rates;
}

/** The model with one hypothesis known to hold, and the hidden states known to be those of `x`. */
function knowing(program: Program, hypothesis: number, x: Point): Program {
  if (!program.plan.beliefs) return program;
  const { beliefs } = program;
  const { hypotheses, hidden, hiddenCount } = beliefs.cases;
  const tried = x.slice();
  const isHeld = (_: number, k: number): number => {
    program.assign(tried, hidden, k);
    return Number(hidden.every((slot) => tried[slot] === x[slot]));
  };
  const weights = beliefs.joint(
    hypotheses.map((_, k) => Number(k === hypothesis)),
    new Float64Array(hiddenCount).map(isHeld),
  );
  return program.at(weights);
}

/** The trap's states and their rates, if there is a trap whichever hypothesis holds. */
function trapWithRates(
  subject: Subject,
  reward: number,
): { points: Point[]; rates: Map<number, number>[] } | undefined {
  const { program } = subject;
  const { beliefs, plan } = program;
  const count = plan.beliefs ? beliefs.cases.hypotheses.length : 1;
  const tried = Math.min(count, MOST_HYPOTHESES);
  const cost = tried * (program.decisionCount + (plan.beliefs ? beliefs.size : 0));
  const points: Point[] = [];
  const rates: Map<number, number>[] = [];
  for (let j = 0; j < tried; j++) {
    const hypothesis = Math.round((j * (count - 1)) / Math.max(1, tried - 1));
    const known = knowing(program, hypothesis, program.point());
    const trap = trapped(new StateSpace(known, subject.space.numbering), subject.sampler);
    if (trap.length === 0) return undefined;
    const stride = Math.ceil((trap.length * cost) / MOST_REWARDS);
    for (const [k, x] of trap.entries()) {
      points.push(x);
      if (k % stride === 0) rates.push(ratesAt(knowing(program, hypothesis, x), x, reward));
    }
  }
  return { points, rates: rates.filter(({ size }) => size > 0) };
}

export function* oneTrap(subject: Subject): Iterable<Lint> {
  const { program, model } = subject;
  const { objective } = model;
  if (objective?.criterion !== "average" || program.decisionCount > MOST_REWARDS) return;
  const { points = [], rates = [] } = trapWithRates(subject, objective.reward) ?? {};
  const bests = rates.map((byDecision) => Math.max(...byDecision.values()));
  if (bests.length === 0 || !bests.every((rate) => near(rate, bests[0]))) return;
  // The best rate is out of reach if a limit forbids it, or if it takes knowing what is unseen.
  const isBestAllOver = (decision: number): boolean =>
    rates.every((byDecision) => near(byDecision.get(decision) ?? NaN, bests[0]));
  const isReached =
    objective.constraints.length === 0 &&
    (!program.plan.beliefs || [...rates[0].keys()].some(isBestAllOver));
  const outcome = isReached
    ? `So the best long-run average is ${shortNumber(program.sign * bests[0] + 0)}, whatever is decided on the way`
    : "So the long-run average counts only what is earned there";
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
    message: `${isOnGrid ? "On the grid, every" : "Every"} policy ends up ${fixed.length > 0 ? `where ${trap}` : "in the same states"}, and never leaves. ${outcome}. ${advice} \`total\` with a \`discount\` or a \`horizon\`, or let the process recover.`,
    span: objective.span,
    witness,
  };
}
