// Why this decision here: each choice's rewards, outcomes and loss, and why the others are forbidden.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { unqualified } from "../../compiler/model/stage-scopes.js";
import { beliefsAt, type Marginals } from "../../runtime/beliefs/marginals.js";
import {
  deadEnd,
  meanDivisor,
  meanReward,
  stopAt,
  terminalReward,
} from "../../runtime/mdp/formulas.js";
import { AS_SET } from "../../base/values/decision-code.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Compiled } from "../../compiler/pipeline.js";
import {
  actionAt,
  decisionsAt,
  type Forbidden,
  neighboursOf,
  type Quotation,
  quotationOf,
} from "./decisions.js";
import { type Outlook, outlookAt } from "./outlook.js";
import { declarationsIn, letsOfState } from "./lets.js";
import type { Rolled, Rollouts } from "./rollouts.js";
import { seenState, type Situation } from "../../runtime/mdp/situation.js";
import type { Answer } from "../../runtime/solving/solution.js";

/** So many decisions are told in full. */
const MOST_DETAILED = 12;
/** A reward whose mean takes more outcomes than this is estimated instead. */
export const MOST_SUMMED = 1e7;

const DESCRIBED = ["state", "let", "action", "reward", "unknown", "observe"];

export interface Description {
  kind: string;
  text: string;
}

export interface Choice extends Partial<Rolled> {
  action: Witness;
  /** Null too where nothing was solved. */
  loss: number | null;
  probability?: number;
  /** The mean of each in this step. Those that are `estimated` come from the outcomes' sample. */
  rewards?: Record<string, number>;
  estimated?: string[];
  duration?: number;
  /**
   * The objective's part in this step, and all that follows it, discounted. Under `average`, what the
   * step earns beyond the long-run average, and what follows as compared with the best decision.
   */
  now?: number;
  later?: number;
  outcomes?: Outlook;
}

export interface Explanation {
  state: Witness;
  time?: number;
  beliefs?: Marginals;
  lets: Witness;
  /** The best decision, and its value; null where nothing was solved. */
  action: Witness | null;
  value: number | null;
  lower: number | null;
  upper: number | null;
  error?: number;
  tied: boolean;
  /** The parts of a total's value. */
  now?: number;
  later?: number;
  /** Where the process has ended: the `stop when`, unless it is the horizon, and each terminal reward. */
  ended?: { stop?: Quotation; rewards: Record<string, number> };
  choices: Choice[];
  forbidden: Forbidden[];
  /** Of a randomised policy, the likeliest decision. */
  policy?: { name: string; isRandomised?: boolean; action: Witness; loss: number | null };
  simulated?: Rollouts;
}

export interface Known {
  /** The solver's. */
  answer?: Answer;
  /** Another policy, and what it decides. */
  policy?: { name: string; isRandomised?: boolean; decide(x: Point): Promise<number> };
  /** Of a point's decision, where the answer cannot list them all. */
  lossOf?(x: Point): number;
  /** For want of an answer: the worth of each of these decisions under that policy. */
  rollOut?(decisions: number[]): Promise<{ rollouts: Rollouts; rolled: Rolled[] }>;
}

function stepOf(program: Program, situation: Situation): Partial<Choice> {
  const { definition, plan, equations } = program;
  const { outlook, rewards } = outlookAt(program, situation);
  const isSummed = (k: number): boolean => (plan.doubts.rewards[k]?.outcomes ?? 0) <= MOST_SUMMED;
  const estimated = definition.rewards.filter((_, k) => outlook.samples && !isSummed(k));
  return {
    rewards: Object.fromEntries(
      definition.rewards.map((name, k) => [
        name,
        isSummed(k) ? meanReward(program, situation.x, k) : rewards[k],
      ]),
    ),
    estimated: estimated.length > 0 ? estimated : undefined,
    duration: plan.semiMarkov ? equations.duration(situation.x) : undefined,
    outcomes: outlook,
  };
}

export async function explainAt(
  compiled: Compiled,
  base: Program,
  situation: Situation,
  { answer, policy, lossOf, rollOut }: Known,
): Promise<Explanation> {
  const program = base.at(situation.weights);
  const { definition, criterion, timeSlot, sign } = program;
  const { weights } = situation;
  const x = situation.x.slice();

  const lets = letsOfState(compiled, program, program.stages.indexOf(program.stageAt(x)));
  const about: Explanation = {
    state: seenState(program, x),
    time: criterion === "horizon" ? x[timeSlot] : undefined,
    beliefs: beliefsAt(program, { x, weights }),
    lets: Object.fromEntries(
      lets.map(({ name, domain, read }) => [name, domain?.show(read(x)) ?? read(x)]),
    ),
    ...{ action: null, value: null, lower: null, upper: null, tied: false, choices: [] },
    ...answer,
    forbidden: [],
  };
  const stop = stopAt(program, x);
  if (stop >= 0 || x[timeSlot] >= program.horizon) {
    const terminals = definition.rewards.map((name, k) => [name, terminalReward(program, x, k)]);
    const { stops, clock } = compiled.model;
    const isWritten = stop >= 0 && stops[stop] !== clock?.span;
    const quoted = isWritten ? quotationOf(compiled, stops[stop]) : undefined;
    return { ...about, ended: { stop: quoted, rewards: Object.fromEntries(terminals) } };
  }

  // A decision between the members of a continuous action has no number, so it gets one of its own here.
  const unlisted = new Map<string, number>();
  const numberOf = (point: Point): number => {
    const decision = program.decisionAt(point);
    if (decision !== AS_SET) return decision;
    const key = program.actions.map((slot) => point[slot]).join();
    return unlisted.get(key) ?? unlisted.set(key, -1 - unlisted.size).get(key)!;
  };
  const take = (action: Witness): Point => {
    for (const slot of program.stageAt(x).actions)
      x[slot] = program.slots[slot].domain.read(action[program.slots[slot].name]);
    return x;
  };
  const decided = await policy?.decide(x);
  if (decided !== undefined) program.decide(x, decided);
  const own = decided === undefined ? undefined : numberOf(x);
  const ownChoice = { action: program.show(x, program.actions), loss: lossOf?.(x) ?? null };

  const { allowed, forbidden } = decisionsAt(compiled, program, x, Math.max(0, own ?? 0));
  const choices = new Map<number, Choice>(
    answer?.choices.map((choice) => [numberOf(take(choice.action)), { ...choice }]) ??
      allowed.map((decision) => [decision, { action: actionAt(program, x, decision), loss: null }]),
  );
  if (own !== undefined && !choices.has(own)) choices.set(own, ownChoice);
  if (choices.size === 0) throw deadEnd(program, x);
  const isBest = ({ action }: Choice): boolean =>
    Object.keys(action).every((name) => action[name] === answer?.action?.[name]);
  const rank = (decision: number): number => {
    const choice = choices.get(decision)!;
    return isBest(choice)
      ? -2
      : choice.probability === undefined
        ? (choice.loss ?? Number.MAX_VALUE)
        : -choice.probability;
  };
  const nearby =
    answer || own === undefined || choices.size <= MOST_DETAILED
      ? [...choices.keys()].sort((a, b) => rank(a) - rank(b))
      : neighboursOf(program, x, own).filter((decision) => choices.has(decision));
  const first = nearby.slice(0, MOST_DETAILED);
  const detailed =
    own === undefined ? first : [own, ...first.filter((decision) => decision !== own)];

  const objective = definition.rewards[definition.objective?.reward ?? -1];
  for (const decision of detailed) {
    take(choices.get(decision)!.action);
    const choice = Object.assign(choices.get(decision)!, stepOf(program, { x, weights }));
    if (answer)
      choice.now =
        choice.rewards![objective] -
        (criterion === "average" ? answer.value * meanDivisor(program, x) : 0);
  }
  const whole = criterion === "average" ? choices.get(first[0])!.now : answer?.value;
  for (const choice of choices.values())
    if (choice.now !== undefined && choice.loss !== null)
      choice.later = whole! - sign * choice.loss - choice.now;
  const now = detailed.reduce((sum, decision) => {
    const choice = choices.get(decision)!;
    return sum + (choice.probability ?? Number(isBest(choice))) * choice.now!;
  }, 0);
  const simulated = await rollOut?.(detailed);
  simulated?.rolled.forEach((rolled, k) => Object.assign(choices.get(detailed[k])!, rolled));

  const { action, loss } = choices.get(own!) ?? {};
  return {
    ...about,
    ...(answer && criterion !== "average" && { now, later: answer.value - now }),
    choices: [...choices.values()],
    forbidden,
    policy: policy && {
      name: policy.name,
      isRandomised: policy.isRandomised,
      action: action!,
      loss: loss ?? null,
    },
    simulated: simulated?.rollouts,
  };
}

/** The comments on the declarations that a stage can see, by name. */
export function descriptionsAt(compiled: Compiled, stage: number): Map<string, Description> {
  const descriptions = new Map<string, Description>();
  for (const own of declarationsIn(compiled, stage)) {
    const { kind, description } = own;
    if (
      DESCRIBED.includes(kind) &&
      "name" in own &&
      description &&
      description !== compiled.model.description
    )
      descriptions.set(unqualified(own.name.text), {
        kind,
        text: description.replace(/\s+/g, " "),
      });
  }
  return descriptions;
}
