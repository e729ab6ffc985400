// The forms that a found policy can have, as plain data, and how each decides.
import type { Value } from "../../../base/values/domain.js";
import type { Weights } from "../../mdp/belief-space.js";
import type { Point } from "../../mdp/definition.js";
import { codeOf } from "../../../base/values/decision-code.js";
import { deadEnd } from "../../mdp/formulas.js";
import { ANY_TIME, tablePolicy } from "../table.js";
import { writtenPolicy } from "../written.js";
import { Program } from "../../mdp/program.js";
import type { Policy } from "../policy.js";
import { type ProgramData, programFrom } from "../../mdp/portable.js";
import { StateSpace } from "../../mdp/state-space.js";
import { finished } from "../../context/progress.js";
import { Chooser, stageOf, type QFunction } from "./chooser.js";
import { Lookahead, type LookaheadData } from "./lookahead.js";
import { type Sampling, Scenarios } from "./scenarios.js";
import { Walker } from "./walker.js";
import { drawUnknowns } from "../../mdp/stepper.js";
import { simplified, type Simplified } from "./worlds.js";

/** Decisions are remembered where the states and times are no more than this. */
export const MOST_REMEMBERED = 4e6;
/** The most cases of the unseen that one decision weighs. */
export const MOST_CASES = 8;

/** A policy of the model, with some parameters changed in its own copy of the model. */
export interface Tuned {
  form: "tuned";
  policy: string;
  values: Record<string, Value>;
  /** The model with those parameters left open, if the one that it is used in has them fixed. */
  copy?: ProgramData;
}

/** A decision for each time, or else for each stage, whatever the state. */
export interface Schedule {
  form: "schedule";
  isTimed: boolean;
  decisions: number[];
}

/** A decision for each time and state, or -1. The states are numbered in `order`. */
export interface Table {
  form: "table";
  order: number[];
  decisions: number[][];
}

/** The best decision by a fitted value function. Where it supposes cases, the beliefs weigh them. */
export interface Greedy extends LookaheadData {
  form: "greedy";
  mostListed: number;
  /** The decisions to try first in each stage. */
  shortlists: number[][];
}

/** The best decision by simulating each candidate, and `base` for some steps after it. */
export interface Rollout extends Sampling, Simplified {
  form: "rollout";
  mostListed: number;
  base: Tuned | Schedule;
  steps: number;
  gain: number;
  /** What the process is taken to be worth where a run is cut off. */
  tail: number;
}

export type FoundPolicy = Tuned | Schedule | Table | Greedy | Rollout;

type Decide = Policy["decide"];

/** Gives the chooser for a belief, since a `require` may read one. */
function choosers(program: Program, mostListed?: number): (weights?: Weights) => Chooser {
  const usual = new Chooser(program, mostListed);
  return (weights) =>
    weights && program.plan.beliefs?.inProblem
      ? new Chooser(program.at(weights), mostListed)
      : usual;
}

/** A chooser leaves its decision in the point, and gives a number of its own for it. */
function numbered(program: Program, choose: Decide): Decide {
  return (x, weights) => {
    choose(x, weights);
    return program.decisionAt(x);
  };
}

/** A chooser's number for a decision. */
function digitsFor(program: Program, x: Point, decision: number): number {
  program.decide(x, decision);
  return program.combinationAt(x, program.stageAt(x).actions);
}

function tuned(program: Program, { policy, values, copy }: Tuned): Policy {
  const { definition, settings } = copy ? programFrom(copy) : program;
  const changed = Object.entries(values).map(([name, value]) => ({ name, value }));
  const own = new Program(definition, [...settings, ...changed]);
  // What is allowed is not the policy's to change.
  return writtenPolicy(program, policy, own.at(program.plan.beliefs && program.weights));
}

function scheduled(program: Program, { decisions, isTimed }: Schedule): Decide {
  const chooserAt = choosers(program);
  return (x, weights) =>
    chooserAt(weights).near(x, decisions[isTimed ? x[program.timeSlot] : stageOf(program, x)]);
}

function tabled(program: Program, { order, decisions }: Table): Decide {
  const codes = new Map(
    decisions.map((own, time) => [
      program.criterion === "horizon" ? time : ANY_TIME,
      Int32Array.from(own, (decision) => codeOf(decision)),
    ]),
  );
  const numbering = { ...finished(StateSpace.listed(program)).numbering, order };
  const table = tablePolicy(program, "", numbering, codes);
  const chooserAt = choosers(program);
  return (x, weights) =>
    chooserAt(weights).near(x, digitsFor(program, x, Math.max(0, table.decide(x, weights))));
}

/** Gives all the cases that have weight if they are few, and else those at evenly spaced quantiles. */
function casesOf(weights: Weights): [unseen: number, weight: number][] {
  const all = [...weights.entries()].filter(([, weight]) => weight > 0);
  if (all.length <= MOST_CASES) return all;
  let below = 0;
  return all.flatMap(([unseen, weight]): [number, number][] => {
    const before = below;
    below += weight * MOST_CASES;
    const taken = Math.round(below) - Math.round(before);
    return taken > 0 ? [[unseen, taken / MOST_CASES]] : [];
  });
}

function greedy(program: Program, found: Greedy): Decide {
  const { qValue } = new Lookahead(program, found);
  const chooserAt = choosers(program, found.mostListed);
  const weighed =
    (cases: [number, number][]): QFunction =>
    (x) =>
      cases.reduce((sum, [unseen, weight]) => {
        program.beliefs.assign(x, unseen);
        return sum + weight * qValue(x);
      }, 0);
  return (x, weights) =>
    chooserAt(weights).best(
      x,
      found.supposes ? weighed(casesOf(weights ?? program.weights)) : qValue,
      found.shortlists[stageOf(program, x)],
    );
}

function rolledOut(program: Program, found: Rollout): Decide {
  const own = simplified(program, found);
  const [walker, scenarios] = [new Walker(own), new Scenarios(found)];
  const base = foundDecider(program, found.base);
  const follow: Decide = (x, weights) => {
    const decision = base.decide(x, weights);
    if (decision < 0) throw base.fault(x, weights);
    return decision;
  };
  const points = [own.point(), own.point()];
  const run = (first: Point, weights?: Weights): number => {
    let [total, weight] = [0, 1];
    points[0].set(first);
    for (let step = 0; step < found.steps; step++) {
      const [x, after] = [points[step & 1], points[1 - (step & 1)]];
      if (step > 0) follow(x, weights);
      drawUnknowns(own, x, scenarios.draw);
      walker.advance(x, scenarios.draw, after);
      total += weight * (walker.reward - found.gain * walker.divisor);
      weight *= walker.discount;
      const ending = walker.ending(after);
      if (!Number.isNaN(ending)) return total + weight * ending;
    }
    return total + weight * found.tail;
  };
  const qValue = (x: Point, weights?: Weights): number => {
    scenarios.begin();
    while (scenarios.add(run(x, weights)));
    return scenarios.mean;
  };
  const chooserAt = choosers(program, found.mostListed);
  return (x, weights) =>
    chooserAt(weights).best(x, (own) => qValue(own, weights), [
      digitsFor(program, x, follow(x, weights)),
    ]);
}

/** How many states and times there are to remember a decision for. */
export function situationCount(program: Program): number {
  return program.combinations([...program.states, program.timeSlot]);
}

/** Looks ahead only once from each grid point. */
function remembering(program: Program, decide: Decide): Decide {
  const slots = [...program.states, program.timeSlot];
  if (situationCount(program) > MOST_REMEMBERED) return decide;
  const known = new Float64Array(situationCount(program));
  return (x) => {
    const place = program.combinationAt(x, slots);
    if (!(place >= 0)) return decide(x);
    // A decision is kept plus 1, so that 0 means none yet.
    known[place] ||= decide(x) + 1;
    const decision = known[place] - 1;
    program.decide(x, decision);
    return decision;
  };
}

export function followsBeliefs(found: FoundPolicy): boolean {
  return found.form === "greedy" && !!found.supposes;
}

export function foundDecider(program: Program, found: FoundPolicy): Policy {
  if (found.form === "tuned") return tuned(program, found);
  const fault: Policy["fault"] = (x) => deadEnd(program, x);
  if (found.form === "schedule")
    return { decide: numbered(program, scheduled(program, found)), fault };
  if (found.form === "table") return { decide: numbered(program, tabled(program, found)), fault };
  const decide = numbered(
    program,
    found.form === "greedy" ? greedy(program, found) : rolledOut(program, found),
  );
  const mayChange = followsBeliefs(found) || program.plan.beliefs?.inAnything;
  return { decide: mayChange ? decide : remembering(program, decide), fault };
}
