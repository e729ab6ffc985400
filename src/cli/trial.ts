// What `simulate` and `evaluate` share: from their options to the policies and the world.
import { readPolicyTable } from "../analysis/policy-table.js";
import { fail } from "../diagnostics/diagnostic.js";
import type { AtomicFile } from "../host/atomic-file.js";
import { machine } from "../host/machine.js";
import type { Model } from "../model/model.js";
import { refuseHopeless } from "../runtime/engines/size.js";
import { pointFrom } from "../runtime/point.js";
import type { PolicyData } from "../runtime/policies.js";
import type { Program } from "../runtime/program.js";
import { StateSpace } from "../runtime/state-space.js";
import { OPTIMAL, prepareTrial, type Trial } from "../runtime/trial.js";
import type { TrialOptions } from "./options.js";
import type { Session } from "./session.js";

async function policyFrom(
  session: Session,
  manager: Program,
  given: string,
): Promise<string | PolicyData> {
  if (!/[./\\]/.test(given)) return given;
  const { readTable } = await import("../formats/table.js");
  refuseHopeless(manager, machine.memory);
  return readPolicyTable(
    await readTable(session.read(given).bytes, given),
    given,
    await StateSpace.of(manager, session.watch),
  );
}

export async function trialFrom(
  session: Session,
  options: TrialOptions,
): Promise<{ trial: Trial; model: Model; out?: AtomicFile }> {
  const { program: manager, model } = await session.compile();
  const world = options.truth ? (await session.compile({ truth: options.truth })).program : manager;
  const [at, another] = options.at ?? [];
  if (another) fail("usage", "Here `--at` says where to begin, so give it once.");
  const from = at && pointFrom(manager, at);
  const asked: (string | PolicyData)[] = [];
  for (const given of options.policy ?? [OPTIMAL])
    asked.push(await policyFrom(session, manager, given));
  const out = session.createTable(options.out);
  return {
    trial: await prepareTrial({ manager, world, from }, asked, machine, options, session.watch),
    model,
    out,
  };
}
