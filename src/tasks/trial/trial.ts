// What `simulate` and `evaluate` share: from their options to the policies and the world.
import { situationFrom } from "../../runtime/beliefs/marginals.js";
import { readPolicyTable } from "../../tables/policy-table.js";
import type { Diagnostic } from "../../base/diagnostics/diagnostic.js";
import type { Model } from "../../compiler/model/model.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { fixedValueOf } from "../../compiler/model/unroll-unknowns.js";
import { statesAndEngine } from "../../runtime/engines/states.js";
import { functionPolicy } from "../../runtime/policies/function.js";
import type { PolicyData } from "../../runtime/policies/policies.js";
import type { Program } from "../../runtime/mdp/program.js";
import { LEARNERS, OPTIMAL, prepareTrial, type Trial } from "../../runtime/simulation/trial.js";
import type { Draft } from "../session/context.js";
import { beliefsFrom } from "../session/data.js";
import { isPolicyTable, onlyAt, type PolicySource, type TrialOptions } from "../session/options.js";
import { idleTruths } from "./idle-truths.js";
import type { Session } from "../session/session.js";

export async function policyFrom(
  session: Session,
  manager: Program,
  given: PolicySource,
): Promise<string | PolicyData> {
  if (typeof given === "function") return functionPolicy(given);
  const isText = typeof given === "string";
  if (isText && !/[./\\]/.test(given)) return given;
  const name = isText ? given : "policy";
  if (!isPolicyTable(given))
    return (await import("./saved-policy.js")).savedPolicyFrom(session, given, name);
  const [space] = await statesAndEngine(manager, session.host, {}, session.monitor);
  const table = await session.table(given, name);
  return readPolicyTable(table, name, space);
}

export async function trialFrom(
  session: Session,
  options: TrialOptions,
  onGrid = false,
): Promise<{
  trial: Trial;
  model: Model;
  /** What the trial's world was compiled as. */
  compiled: Compiled;
  truths: number[];
  out?: Draft;
  warnings: Diagnostic[];
}> {
  const solves = (options.policy ?? [OPTIMAL]).some((own) =>
    [OPTIMAL, ...LEARNERS].includes(own as string),
  );
  const compiled = await (solves ? session.compileToSolve() : session.compile());
  const { program: manager, model } = compiled;
  const { truth = [] } = options;
  const real = truth.length > 0 ? await session.compile({ truth }, manager.beliefs) : undefined;
  const world = real?.program ?? manager;
  const at = onlyAt(options.at);
  const { weights, now, warnings } = await beliefsFrom(session, manager, options);
  const first = at ? situationFrom(manager, at, weights) : { x: now, weights };
  const asked: (string | PolicyData)[] = [];
  for (const given of options.policy ?? [OPTIMAL])
    asked.push(await policyFrom(session, manager, given));
  const out = session.createTable(options.out);
  const setup = { manager, world, from: first.x, weights: manager.plan.beliefs && first.weights };
  const replaced = { start: !!setup.from, priors: !!setup.weights };
  if (real) warnings.push(...(await idleTruths(session, [model, real.model], truth, replaced)));
  return {
    trial: await prepareTrial(
      setup,
      asked,
      session.host,
      { ...options, store: session.store, onGrid, reachedOnly: !real },
      session.monitor,
    ),
    model,
    compiled: real ?? compiled,
    truths: model.unknowns.map(({ parameter }, k) =>
      manager.definition.unknowns[k].structural ? NaN : (fixedValueOf(parameter, truth) ?? NaN),
    ),
    out,
    warnings,
  };
}
