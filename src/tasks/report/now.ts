// The decisions to take now, each beside its nearest rival.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { Continuous } from "../../base/math/continuous.js";
import type { Distribution } from "../../base/math/distribution.js";
import { withoutRule } from "../../base/math/rules.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { meanDivisor, meanReward } from "../../runtime/mdp/formulas.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import { drawUnknowns, Stepper } from "../../runtime/mdp/stepper.js";
import { answerAt, type SolvedModel } from "../../runtime/planning/solved-model.js";
import { Learner } from "../../runtime/simulation/learner.js";
import type { Answer } from "../../runtime/solving/solution.js";
import { likeliestStart } from "../../tables/policy-slice.js";
import { MOST_SUMMED } from "../explain/explain.js";
import { type Outlook, outlookAt } from "../explain/outlook.js";
import { unlessRefused } from "../../lint/subject.js";

const MOST = { decisions: 4, steps: 40 };

export interface Call extends Situation {
  answer: Answer;
  /** Whether it is met only some steps on, along the likeliest course. */
  isAhead: boolean;
  /** The other decisions, from the best. */
  rivals: Answer["choices"];
  /** What the first rival gains over the best decision in this step alone, and what follows each. */
  contrast?: { gain?: number; outlooks: [best: Outlook, rival: Outlook] };
}

function deciding(program: Program, from: Point, action: Witness): Point {
  const x = from.slice();
  for (const slot of program.stageAt(x).actions) {
    const { name, domain } = program.slots[slot];
    x[slot] = domain.kind === "number" ? (action[name] as number) : domain.read(action[name]);
  }
  return x;
}

function contrastOf(
  base: Program,
  { x, weights, answer, rivals }: Call,
  mostSteps?: number,
): Call["contrast"] {
  if (!rivals[0]?.loss || !Number.isFinite(rivals[0].loss)) return undefined;
  const program = base.at(weights);
  const { reward } = program.definition.objective!;
  const points = [answer.action!, rivals[0].action].map((own) => deciding(program, x, own));
  const earned = (own: Point): number =>
    meanReward(program, own, reward) -
    (program.criterion === "average" ? answer.value * meanDivisor(program, own) : 0);
  const isSummed = (program.plan.doubts.rewards[reward]?.outcomes ?? 0) <= MOST_SUMMED;
  const [best, rival] = points.map(
    (own) => outlookAt(program, { x: own, weights }, mostSteps).outlook,
  );
  return {
    gain: isSummed ? program.sign * (earned(points[1]) - earned(points[0])) : undefined,
    outlooks: [best, rival],
  };
}

function callAt(solved: SolvedModel, situation: Situation, isAhead: boolean): Call {
  const answer = answerAt(solved, situation);
  const rivals = answer.choices
    .filter(({ action }) => Object.keys(action).some((own) => action[own] !== answer.action![own]))
    .sort((a, b) => (a.loss ?? Infinity) - (b.loss ?? Infinity) || 0);
  return { x: situation.x, weights: situation.weights, answer, isAhead, rivals };
}

function likeliest(distribution: Distribution): number {
  if (withoutRule(distribution) instanceof Continuous) return distribution.sample(0.5);
  const { values, probabilities } = distribution.outcomes();
  return values[probabilities.reduce((best, own, k) => (own > probabilities[best] ? k : best), 0)];
}

/** Where the best decision leads if each draw takes its likeliest value, or its median. */
function following(base: Program, { x, weights, answer }: Call): Situation {
  const program = base.writtenAt(weights);
  const stepper = new Stepper(program);
  const [from, after] = [deciding(program, x, answer.action!), x.slice()];
  if (program.plan.beliefs) {
    const unseen = weights.reduce((best, own, k) => (own > weights[best] ? k : best), 0);
    program.beliefs.assign(from, unseen);
  } else drawUnknowns(program, from, likeliest);
  stepper.step(from, likeliest, after);
  if (!program.plan.beliefs) return { x: after, weights };
  const learner = new Learner(program, program.definition.learning.mode);
  return { x: after, weights: learner.update(weights, from, after, stepper.quantities).weights };
}

/** With stages, the first real choice in each, until a stage comes round again. */
function firstChoices(solved: SolvedModel, first: Call): Call[] {
  const { manager } = solved;
  const { program } = manager;
  const calls = new Map<number, Call>();
  for (let [call, step] = [first, 0]; call.answer.action && step < MOST.steps; step++) {
    if (calls.has(call.x[0]) || calls.size === MOST.decisions) break;
    if (call.rivals.length > 0) calls.set(call.x[0], call);
    // Some steps have no likelihood to learn by, and a passive learner has no plan for new beliefs.
    const next = unlessRefused(() => following(program, call));
    if (!next || !manager.solutionAt(next)) break;
    call = callAt(solved, next, true);
  }
  return calls.size > 0 ? [...calls.values()] : [first];
}

/** At the situations that were asked about, or else from the likeliest start. */
export function callsOf(solved: SolvedModel, asked: Situation[], mostSteps?: number): Call[] {
  const { program } = solved.manager;
  const start = likeliestStart(solved);
  const situations = asked.length > 0 || !start ? asked : [{ ...solved.main, x: start }];
  const own = situations.map((situation) => callAt(solved, situation, false));
  const looksAhead =
    program.definition.stages &&
    own.length === 1 &&
    (asked.length === 0 || own[0].rivals.length === 0);
  const calls = looksAhead ? firstChoices(solved, own[0]) : own;
  if (calls.length === 1)
    calls[0].contrast = unlessRefused(() => contrastOf(program, calls[0], mostSteps));
  return calls;
}
