// Every combination of features and a task that is refused, with the reason. docs/limits.md is made from this list.
import type { DiagnosticCode } from "../../base/diagnostics/codes.js";
import { callOf, option } from "../../base/diagnostics/spelling.js";
import { Refusal } from "./fault.js";
import { Features, type Request } from "./features.js";
import type { Program } from "./program.js";

export const TASKS = {
  solve: "`solve`, and all that needs the best policy",
  evaluate: "`evaluate`",
  rules: "Simple rules",
  rank: "`rank`",
  voi: "`voi`",
  search: "`search`",
  bound: "The bound that `search` proves",
  "policy table": "A policy given as a table",
  transitions: "The library's `transitions`",
  "export arrays": "`export` to arrays or PRISM",
  "export cassandra": "`export` to Cassandra's format",
};
export type Task = keyof typeof TASKS;

const NEEDS_SOLVING: Task[] = ["rules", "rank"];
const EXPORTS: Task[] = ["export arrays", "export cassandra"];

/** Something else to do, which is offered only if its task would not be refused too. */
type Alternative = string | [task: Task, text: string];

export interface Unsupported {
  tasks: Task[];
  /** What the model or the call has, as a phrase. */
  subject: string;
  applies(has: Features): boolean;
  reason: string;
  /** It is a function, since an option's spelling depends on who is asking. */
  instead?(has: Features): Alternative[];
  code: DiagnosticCode;
  about?(has: Features): Refusal["about"];
}

const PRICE_OFF = "Take the constraint's price off the reward instead.";
const simulate = (): string[] => [`Use ${callOf("simulate")}.`];
const RULE = "Give each prior a quadrature, such as `nodes 7`.";
const ENDLESS_COUNTS =
  "Counts can be listed only under active learning with a horizon, and without stages or Poisson draws.";
const firstConstraint = (): number => 0;

export const UNSUPPORTED: Unsupported[] = [
  {
    tasks: ["solve", "search", "bound", "voi"],
    subject: "no objective",
    applies: (has) => !has.objective,
    reason: "The model has no objective to solve for.",
    instead: () => ["Add a line such as `maximize total profit, discount 0.95`."],
    code: "missing",
  },
  {
    tasks: ["solve"],
    subject: "active learning under `average`",
    applies: (has) => has.activeLearning && has.average,
    reason:
      "In the long run every learner does equally well, so active learning needs a discount or a horizon.",
    instead: () => ["Add one, or use `learning passive`."],
    code: "learning",
    about: () => "objective",
  },
  {
    tasks: ["solve"],
    subject: "active learning under an undiscounted `total`",
    applies: (has) => has.activeLearning && !has.discountOrHorizon,
    reason:
      "Where waiting may be free, a learner can do better with every further look, so that no policy is best. Active learning needs a discount or a horizon.",
    instead: () => ["Add one, or use `learning passive`."],
    code: "learning",
    about: () => "objective",
  },
  {
    tasks: ["solve"],
    subject: "a `subject to` with a discount of its own, and no horizon in units of time",
    applies: (has) => has.unlikeDiscount >= 0,
    reason:
      "A constraint's discount is not the objective's, so the best decision would depend on the time that has passed, which here has no last value.",
    instead: () => ["Give both the same discount."],
    code: "not-supported",
    about: (has) => has.unlikeDiscount,
  },
  {
    tasks: ["solve"],
    subject: "`subject to`, fixed weights, and a start that tells about an unknown",
    applies: (has) => has.constraints && !has.activeLearning && has.tellingStart,
    reason:
      "The start tells the manager something about the unknowns, so there is no one set of fixed weights under which to keep a limit.",
    instead: () => ["Use `learning active`, or fix the unknowns."],
    code: "not-supported",
    about: () => "learning",
  },
  {
    tasks: ["solve"],
    subject: "endless counts, and `subject to` or other beliefs",
    applies: (has) =>
      has.counts &&
      (has.constraints || has.otherBeliefs) &&
      (has.endlessCounts || !has.activeLearning),
    reason: `With a limit or another belief, all the counts must be listed as states. ${ENDLESS_COUNTS}`,
    instead: () => [RULE],
    code: "needs-rule",
    about: () => "objective",
  },
  {
    tasks: ["evaluate"],
    subject: "counts, and both active and other learners",
    applies: (has) => has.counts && !!has.request.holdsToo,
    reason: "The counts move for an active learner, and are held for any other.",
    instead: simulate,
    code: "usage",
  },
  {
    tasks: ["evaluate", "policy table", "transitions"],
    subject: "endless counts",
    applies: (has) => has.endlessCounts,
    reason: `This needs a list of all the states. ${ENDLESS_COUNTS}`,
    instead: () => [RULE, `${callOf("solve")} and ${callOf("simulate")} need none.`],
    code: "needs-rule",
  },
  {
    tasks: ["voi", "rules", "search", "bound", ...EXPORTS],
    subject: "an unknown that is learnt by counting",
    applies: (has) => has.counts,
    reason: "This needs a finite list of each unknown's values, and counting keeps none.",
    instead: () => [RULE],
    code: "needs-rule",
  },
  {
    tasks: ["evaluate"],
    subject: "fixed weights, and a start that tells about an unknown",
    applies: (has) => !has.activeLearning && has.tellingStart,
    reason:
      "The start tells the manager something about the unknowns, so there is no one set of weights to hold fixed.",
    instead: () => [`Choose a start with ${option("at")}, or use ${callOf("simulate")}.`],
    code: "usage",
  },
  {
    tasks: ["evaluate"],
    subject: "beliefs that move, and a truth other than the manager's model",
    applies: (has) => has.movingBeliefs && !!has.request.hasOtherTruth,
    reason:
      "Under another truth a belief no longer gives the chance of what comes next, so the beliefs are no Markov chain.",
    instead: simulate,
    code: "usage",
  },
  {
    tasks: ["evaluate"],
    subject: "a policy that tosses once for a whole run",
    applies: (has) => !!has.request.isMixture,
    reason:
      "This policy tosses once for a whole run, so its decision depends on the past and not on the state alone.",
    instead: simulate,
    code: "not-supported",
  },
  {
    tasks: ["rules", "search"],
    subject: "nothing to decide",
    applies: (has) => !has.decisions,
    reason: "The model has nothing to decide, so there is no policy to look for.",
    instead: simulate,
    code: "missing",
  },
  {
    tasks: ["rules"],
    subject: "`subject to`",
    applies: (has) => has.constraints,
    reason:
      "Simple rules might break a `subject to`, since they cannot decide by chance as its best policy does.",
    instead: () => [["solve", `${callOf("explain", "at")} shows the policy in any state.`]],
    code: "not-supported",
    about: firstConstraint,
  },
  {
    tasks: ["rank"],
    subject: "`subject to`",
    applies: (has) => has.constraints,
    reason: "Under `subject to`, a decision has no loss of its own to rank by.",
    instead: () => [PRICE_OFF],
    code: "not-supported",
    about: firstConstraint,
  },
  {
    tasks: ["voi"],
    subject: "`subject to`",
    applies: (has) => has.constraints,
    reason:
      "A `subject to` holds on the mean over all the truths, so no truth has an optimum of its own to compare with.",
    instead: () => [PRICE_OFF],
    code: "not-supported",
    about: firstConstraint,
  },
  {
    tasks: ["voi"],
    subject: "no open unknown",
    applies: (has) => !has.unknowns,
    reason: "The model has no unknown left open, so there is nothing to find out.",
    code: "missing",
  },
  {
    tasks: ["search", "bound"],
    subject: "`subject to`",
    applies: (has) => has.constraints,
    reason:
      "No method of `search` can keep to a `subject to`, since simulated runs cannot prove that a limit is kept.",
    instead: ({ vast }) => [
      ...(vast ? [] : [["solve", `Use ${callOf("solve")}.`] as Alternative]),
      "A penalty in the reward can stand in for a limit.",
    ],
    code: "method",
    about: firstConstraint,
  },
  ...(
    [
      ["stages or durations", (has) => has.stagesOrDurations, "its parts do not keep step"],
      ["a ratio as its objective", (has) => has.ratio, "a ratio is no sum over its parts"],
      [
        "neither a discount nor a horizon",
        (has) => !has.average && !has.discountOrHorizon,
        "a part on its own might never stop",
      ],
      ["hidden states", (has) => has.hidden, "the belief ties its parts together"],
      ["active learning", (has) => has.activeLearning, "the belief ties its parts together"],
    ] satisfies [string, Unsupported["applies"], string][]
  ).map(([subject, applies, why]): Unsupported => ({
    tasks: ["bound"],
    subject,
    applies,
    reason: `The bound solves parts of the model apart, and ${why}.`,
    code: "method",
  })),
  {
    tasks: ["policy table"],
    subject: "hidden states",
    applies: (has) => has.hidden,
    reason: "With hidden states a policy depends on beliefs, so it cannot be given as a table.",
    code: "usage",
  },
  {
    tasks: ["transitions"],
    subject: "hidden states",
    applies: (has) => has.hidden,
    reason: "A model with hidden states has no transitions among states that are seen.",
    code: "usage",
  },
  {
    tasks: EXPORTS,
    subject: "`subject to`",
    applies: (has) => has.constraints,
    reason:
      "No format that mdpc writes has constraints, and without `subject to` the optimum is another.",
    code: "not-exportable",
    about: firstConstraint,
  },
  {
    tasks: ["export cassandra"],
    subject: "`average`, or no objective",
    applies: (has) => has.average || !has.objective,
    reason: "Cassandra's format holds only a total.",
    instead: () => [
      `Give one with ${option("objective")}.`,
      ["export arrays", "Or export to .npz or .mat."],
    ],
    code: "not-exportable",
  },
  {
    tasks: EXPORTS,
    subject: "fixed weights, and a start that tells about an unknown",
    applies: (has) => !has.movingBeliefs && has.tellingStart,
    reason:
      "The start tells something about an unknown, so the model has no one set of weights to plan with.",
    instead: () => [`Fix the unknown with ${option("set")}.`],
    code: "not-exportable",
  },
  {
    tasks: ["export arrays"],
    subject: "hidden states",
    applies: (has) => has.hidden,
    reason: "The model has hidden states, and in this format every state is seen.",
    instead: () => [["export cassandra", "Export it to a .pomdp file."]],
    code: "not-exportable",
  },
  {
    tasks: ["export arrays"],
    subject: "active learning",
    applies: (has) => has.activeLearning,
    reason: "The model learns about its unknowns, which this format cannot.",
    instead: () => [
      `Fix the unknowns with ${option("set")}, or hold their weights with ${option("learning", "none")}.`,
      ["export cassandra", "Or export it to a .pomdp file."],
    ],
    code: "not-exportable",
  },
  {
    tasks: ["export cassandra"],
    subject: "beliefs that move, with stages or durations",
    applies: (has) => has.movingBeliefs && has.stagesOrDurations,
    reason:
      "Beliefs cannot be exported together with stages or durations, since the format discounts every step alike.",
    code: "not-exportable",
  },
  {
    tasks: ["export cassandra"],
    subject: "beliefs that move, with `expected`",
    applies: (has) => has.movingBeliefs && has.expected,
    reason: "An `expected` makes the model depend on the beliefs themselves, which no POMDP can.",
    code: "not-exportable",
  },
];

function obstacleTo(task: Task, has: Features): Unsupported | undefined {
  const own = UNSUPPORTED.find(({ tasks, applies }) => tasks.includes(task) && applies(has));
  return own ?? (NEEDS_SOLVING.includes(task) ? obstacleTo("solve", has) : undefined);
}

export function supports(program: Program, task: Task, request?: Request): true | Unsupported {
  return obstacleTo(task, new Features(program, request)) ?? true;
}

export function requireSupport(program: Program, task: Task, request?: Request): void {
  const has = new Features(program, request);
  const obstacle = obstacleTo(task, has);
  if (!obstacle) return;
  const { reason, instead, code, about } = obstacle;
  const advice = (instead?.(has) ?? []).flatMap((other) => {
    if (typeof other === "string") return [other];
    return obstacleTo(other[0], has) ? [] : [other[1]];
  });
  throw new Refusal(program, about?.(has), code, [reason, ...advice].join(" "));
}
