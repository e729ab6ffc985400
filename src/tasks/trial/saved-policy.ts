// Reads what `search --save` wrote, for `--policy FILE.json`.
import { callOf, option } from "../../base/diagnostics/spelling.js";
import { differences, type Fingerprint, fingerprintOf } from "../../compiler/fingerprint.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { decodeText } from "../../formats/text.js";
import type { PolicyData } from "../../runtime/policies/policies.js";
import { asPolicy } from "../../runtime/search/problem.js";
import { checkedPolicy } from "../../runtime/search/saved.js";
import { dataOf } from "../../runtime/mdp/portable.js";
import { splitName } from "../../base/values/domain.js";
import type { Session } from "../session/session.js";

function parsed(text: string, path: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return fail(
      "saved",
      `${path} is not valid JSON. If ${callOf("search", "save")} wrote it, it has been cut off or damaged.`,
    );
  }
}

/** `given` is the file's path or its parsed contents, which messages then call `path`. */
export async function savedPolicyFrom(
  session: Session,
  given: string | object,
  path: string,
): Promise<PolicyData> {
  const { model, policy } = checkedPolicy<Fingerprint>(
    typeof given === "string" ? parsed(decodeText(session.read(given).bytes), given) : given,
    path,
  );
  const now = await fingerprintOf(await session.compile());
  if (now.hash !== model.hash)
    fail(
      "saved",
      `${path} was found for another model: ${differences(model, now)}. Give the model and options that it was found with, or search again. To try it in a world that differs, use ${option("truth")}.`,
    );
  if (policy.form !== "tuned") return asPolicy(policy, path);
  const keepOpen = Object.keys(policy.values).map((name) => splitName(name).name);
  return asPolicy({ ...policy, copy: dataOf((await session.compile({ keepOpen })).program) }, path);
}
