// What each kind of declaration may depend on.
import type { Span } from "../diagnostics/source.js";
import { type Clause, type Model, nodesOf } from "./model.js";
import { type Node, reachable, readsOf, type Variable } from "./node.js";
import { Report } from "./report.js";

type Role = Variable["role"];

const ROLE_WORDS: Partial<Record<Role, string>> = {
  state: "the state ",
  action: "the action ",
  draw: "the draw ",
  unknown: "the unknown ",
};

export function checkDependencies(model: Model, timeUse?: Span): void {
  const report = new Report();
  const limit = (
    clauses: (Clause | undefined)[],
    what: string,
    allowed: (variable: Variable) => boolean,
    hint = "",
  ): void => {
    for (const clause of clauses) {
      if (!clause) continue;
      // What an `expected` sums over is not among the variables that it reads.
      const read = reachable([clause.node]).flatMap(({ variable }) =>
        variable && variable.bit & clause.node.reads ? [variable] : [],
      );
      const culprit = read.find((variable) => !allowed(variable));
      if (!culprit) continue;
      const advice = culprit.bit & model.graph.random ? hint : "";
      report.error(
        "dependency",
        `${what} cannot depend on ${ROLE_WORDS[culprit.role] ?? ""}\`${culprit.name}\`.${advice}`,
        clause.span,
      );
    }
  };
  const roles =
    (...allowed: Role[]) =>
    (variable: Variable): boolean =>
      allowed.includes(variable.role);
  const unseen = " The manager has not seen it when deciding; `expected(…)` gives its mean.";

  limit(model.requirements, "A `require`", roles("state", "action", "time"), unseen);
  limit(model.stops, "`stop when`", roles("state", "time"));
  limit(
    model.existence,
    "`states where`",
    (variable) => variable.role === "state" && !variable.grid,
  );
  limit(
    model.rewards.map(({ terminal }) => terminal),
    "A `terminal` reward",
    roles("state", "time"),
  );
  limit(
    model.start ?? [],
    "`start`",
    ({ role, name }) => role === "unknown" || (role === "draw" && name.startsWith("start ")),
  );
  for (const policy of model.policies)
    limit(policy.actions, "A policy", roles("state", "time"), unseen);
  const priors = model.unknowns.flatMap(({ node }) =>
    node.span ? [{ node, span: node.span }] : [],
  );
  limit(priors, "An `unknown`", roles("unknown"));

  const { objective } = model;
  if (
    objective &&
    objective.horizon.value === Infinity &&
    timeUse &&
    readsOf(everyNode(model)) & model.time.bit
  ) {
    report.error(
      "dependency",
      "`time` can be used only when the objective has a `horizon`.",
      timeUse,
    );
  }
  if (objective?.criterion === "average" && model.stops.length > 0) {
    const message =
      "A process that stops has no long-run average. Use `total`, or let it start again instead of stopping.";
    report.error("dependency", message, model.stops[0].span);
  }
  report.close();
}

export function everyNode(model: Model): Node[] {
  return nodesOf([
    ...model.next,
    ...(model.start ?? []),
    ...model.existence,
    ...model.requirements,
    ...model.stops,
    ...model.rewards.flatMap(({ step, terminal }) => [step, terminal]),
    ...model.policies.flatMap(({ actions }) => actions),
  ]);
}
