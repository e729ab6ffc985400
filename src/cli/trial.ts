// What `simulate` and `evaluate` share: from their options to the policies and the world.
import { readPolicyTable } from "../tasks/tables/policy-table.js";
import type { Diagnostic } from "../base/diagnostics/diagnostic.js";
import type { AtomicFile } from "../host/atomic-file.js";
import { machine } from "../host/machine.js";
import type { Model } from "../compiler/model/model.js";
import { fixedValueOf } from "../compiler/model/unroll-unknowns.js";
import { refuseHopeless } from "../runtime/engines/size.js";
import { situationFrom } from "../runtime/beliefs/situation.js";
import type { PolicyData } from "../runtime/policies/policies.js";
import type { Program } from "../runtime/mdp/program.js";
import { StateSpace } from "../runtime/mdp/state-space.js";
import { OPTIMAL, prepareTrial, type Trial } from "../runtime/simulation/trial.js";
import { beliefsFrom } from "./data.js";
import { idleTruths } from "./idle-truths.js";
import { onlyAt, type TrialOptions } from "./options.js";
import type { Session } from "./session.js";

export async function policyFrom(
  session: Session,
  manager: Program,
  given: string,
): Promise<string | PolicyData> {
  if (!/[./\\]/.test(given)) return given;
  if (/\.json$/i.test(given))
    return (await import("./saved-policy.js")).savedPolicyFrom(session, given);
  refuseHopeless(manager, machine.memory);
  return readPolicyTable(
    await session.table(given),
    given,
    await StateSpace.of(manager, session.watch),
  );
}

export async function trialFrom(
  session: Session,
  options: TrialOptions,
  onGrid = false,
): Promise<{
  trial: Trial;
  model: Model;
  truths: number[];
  out?: AtomicFile;
  warnings: Diagnostic[];
}> {
  const { program: manager, model } = await session.compile();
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
    trial: await prepareTrial(setup, asked, machine, { ...options, onGrid }, session.watch),
    model,
    truths: model.unknowns.map(({ parameter }, k) =>
      manager.definition.unknowns[k].structural ? NaN : (fixedValueOf(parameter, truth) ?? NaN),
    ),
    out,
    warnings,
  };
}
