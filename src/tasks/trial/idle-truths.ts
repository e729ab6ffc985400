// A `--truth` that changes nothing would pass for a policy that is robust to it.
import type { Diagnostic } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { clausesOf, type Model, nodesOf } from "../../compiler/model/model.js";
import { type Node, reachable } from "../../compiler/model/node.js";
import { fixedValueOf } from "../../compiler/model/unroll-unknowns.js";
import type { Setting } from "../../base/values/parameter.js";
import type { Session } from "../session/session.js";

/** Which of the model's own beginnings a run does without. */
interface Replaced {
  start: boolean;
  priors: boolean;
}

/** Equal for two models whose worlds run alike. Policies are the manager's, so they are left out. */
function outline(model: Model, replaced: Replaced, numbers: Map<string, number>): string {
  const { steps, start = [], existence, objective, unknowns } = model;
  const roots = [
    ...nodesOf(steps.flatMap((step) => clausesOf({ ...step, policies: [] }))),
    ...nodesOf(replaced.start ? existence : [...existence, ...start]),
    ...(objective ? [objective.discount, objective.horizon] : []),
  ];
  const priors = unknowns.map(({ prior }) => prior);
  // A prior matters only where its unknown is read, perhaps by another prior.
  const read = new Set(reachable([...roots, ...priors.flatMap(({ args }) => args)]));
  if (!replaced.priors)
    for (const { prior, variable } of unknowns)
      if ([...read].some((node) => node.variable === variable)) roots.push(prior);
  const own = new Map<Node, number>();
  for (const node of reachable(roots)) {
    const { op, args, variable, value } = node;
    const held = op === "constant" || op === "parameter" ? value : undefined;
    const key = JSON.stringify(
      [op, variable?.name, held, args.map((arg) => own.get(arg))],
      (_, part: unknown) => (typeof part === "number" ? String(part) : part),
    );
    own.set(node, numbers.get(key) ?? numbers.set(key, numbers.size).size - 1);
  }
  return roots.map((root) => own.get(root)).join();
}

/** A warning for each setting without which the world would be the same. */
export async function idleTruths(
  session: Session,
  [believed, world]: Model[],
  truth: Setting[],
  replaced: Replaced,
): Promise<Diagnostic[]> {
  const warnings: Diagnostic[] = [];
  const numbers = new Map<string, number>();
  for (const setting of truth) {
    const others = truth.filter((other) => other !== setting);
    // The others may make no model without it, and then it matters.
    const without =
      others.length === 0
        ? believed
        : (await session.compile({ truth: others }).catch(() => undefined))?.model;
    const isIdle = (how: Replaced): boolean =>
      !!without && outline(without, how, numbers) === outline(world, how, numbers);
    const isUnknown = believed.unknowns.some(
      ({ parameter }) => fixedValueOf(parameter, [setting]) !== undefined,
    );
    const why = isIdle({ start: false, priors: false })
      ? `Either the model has that value already, or nothing that happens reads \`${setting.name}\`. A policy always uses the manager's values; ${option("set")} changes those.`
      : !isUnknown &&
        isIdle(replaced) &&
        `\`${setting.name}\` shapes only the start or a prior, which ${option("at")} or ${option("data")} has replaced.`;
    if (why)
      warnings.push({
        severity: "warning",
        code: "usage",
        message: `${option("truth", [setting.name, String(setting.value)])} has no effect. ${why}`,
      });
  }
  return warnings;
}
