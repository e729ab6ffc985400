// What each kind of declaration may depend on.
import type { Span } from "../../base/diagnostics/source.js";
import { checkConstraints } from "./constraints.js";
import { type Clause, clausesOf, type Model, nodesOf } from "./model.js";
import { type Node, reachable, readsOf, type Variable } from "./node.js";
import { Report } from "./report.js";

type Allowed = (variable: Variable) => boolean;

const ROLE_WORDS: Partial<Record<Variable["role"], string>> = {
  state: "the state ",
  action: "the action ",
  draw: "the draw ",
  unknown: "the unknown ",
};
const NOT_SEEN = " The manager has not seen it when deciding; `expected(…)` gives its mean.";

const roles =
  (...allowed: Variable["role"][]): Allowed =>
  ({ role }) =>
    allowed.includes(role);
const seen =
  (...allowed: Variable["role"][]): Allowed =>
  (variable) =>
    allowed.includes(variable.role) && !variable.unseen;

export function checkDependencies(model: Model, timeUse?: Span): void {
  const { objective, steps, graph } = model;
  const report = new Report();
  const limit = (
    clauses: (Clause | undefined)[],
    what: string,
    allowed: Allowed,
    hint = "",
    ifHidden = "",
  ): void => {
    for (const clause of clauses) {
      if (!clause) continue;
      // What an `expected` sums over is not among the variables that it reads.
      const read = reachable([clause.node]).flatMap(({ variable }) =>
        variable && variable.bit & clause.node.reads ? [variable] : [],
      );
      const culprit = read.find((variable) => !allowed(variable));
      if (!culprit) continue;
      const isHidden = culprit.role === "state" && culprit.unseen;
      const role = isHidden ? "the hidden state " : (ROLE_WORDS[culprit.role] ?? "");
      report.error(
        "dependency",
        `${what} cannot depend on ${role}\`${culprit.name}\`.${culprit.bit & graph.random ? hint : ""}${isHidden ? ifHidden : ""}`,
        clause.span,
      );
    }
  };

  const isEquation = ({ op, args, reads }: Node): boolean =>
    op === "equal" &&
    args.some(({ range }) => !range.whole) &&
    model.actions.filter(({ within, bit }) => within && bit & reads).length > 1;
  for (const step of steps) {
    limit(step.requirements, "A `require`", seen("state", "action", "time"), NOT_SEEN);
    for (const { node, span } of step.requirements)
      if (reachable([node]).some(isEquation))
        report.error(
          "dependency",
          "No search finds continuous actions that meet an `==` exactly. Write `<=` or `>=`, or make one of them a `let` of the others.",
          span,
        );
    limit(
      step.stops,
      "`stop when`",
      seen("state", "time"),
      " Stopping is seen, so give it a visible state of its own.",
    );
    limit(
      step.rewards.map(({ terminal }) => terminal),
      "A `terminal` reward",
      roles("state", "time", "unknown"),
    );
    limit(step.policies.flat(), "A policy", seen("state", "time"), NOT_SEEN);
    if (step.name === undefined) continue;
    const isOwn: Allowed = ({ stage }) => stage === undefined || stage === step.name;
    limit(
      clausesOf(step),
      `The stage \`${step.name}\``,
      isOwn,
      " That was drawn in an earlier step: pass it on in a state.",
    );
  }
  limit(
    model.existence,
    "`states where`",
    seen("state"),
    "",
    " A belief weighs all its values, and needs no rule for those that `start` and `next` never give.",
  );
  limit(
    model.start ?? [],
    "`start`",
    ({ role, name }) => role === "unknown" || (role === "draw" && name.startsWith("start ")),
  );
  limit(
    model.unknowns.flatMap(({ prior }) => (prior.span ? [{ node: prior, span: prior.span }] : [])),
    "An `unknown`",
    roles("unknown"),
  );

  const reads = readsOf(nodesOf([...steps.flatMap(clausesOf), ...model.existence]));
  if (objective && objective.horizon.value === Infinity && timeUse && reads & model.time.bit) {
    report.error(
      "dependency",
      "`time` can be used only when the objective has a `horizon`.",
      timeUse,
    );
  }
  if (objective?.criterion === "average" && model.stops.length > 0) {
    const message =
      "A process that stops has no long-run average. Use `total`, or let it start again instead of stopping.";
    report.error("dependency", message, model.stops[0]);
  }
  checkConstraints(model, report);
  report.close();
}
