// A found policy as a JSON document that users keep.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { callOf } from "../../base/diagnostics/spelling.js";
import type { FoundPolicy } from "../policies/found/found.js";
import { FOUND_POLICY } from "./saved-schema.js";

const [FORMAT, VERSION] = ["mdpc policy", 1];

/** `model` is the fingerprint of the model that the policy was found for. */
export interface SavedPolicy<Model extends { hash: string }> {
  method: string;
  model: Model;
  policy: FoundPolicy;
}

interface PolicyFile {
  format: string;
  version: number;
  checksum: number;
  method: string;
  model: { hash: string };
  policy: unknown;
}

/** FNV-1a, so that a damaged or edited policy is refused instead of deciding wrongly. */
function checksumOf({
  method,
  model,
  policy,
}: Omit<PolicyFile, "checksum" | "format" | "version">): number {
  const text = JSON.stringify([method, model, policy]);
  let sum = 0x811c9dc5;
  for (let k = 0; k < text.length; k++) sum = Math.imul(sum ^ text.charCodeAt(k), 0x01000193);
  return sum >>> 0;
}

export function savedPolicy(
  method: string,
  model: { hash: string },
  found: FoundPolicy,
): PolicyFile {
  const content = { method, model, policy: FOUND_POLICY.write(found) };
  return { format: FORMAT, version: VERSION, checksum: checksumOf(content), ...content };
}

/** `name` is what messages call it. */
export function checkedPolicy<Model extends { hash: string }>(
  document: unknown,
  name: string,
): SavedPolicy<Model> {
  const saved = document as PolicyFile;
  if (saved?.format !== FORMAT)
    fail("saved", `${name} is not a policy that ${callOf("search", "save")} wrote.`);
  if (saved.version !== VERSION)
    fail(
      "saved",
      `${name} has format version ${saved.version}, and this mdpc reads version ${VERSION}. Use a newer mdpc, or search again.`,
    );
  if (saved.checksum !== checksumOf(saved))
    fail("saved", `${name} has been changed or damaged since it was saved. Search again.`);
  return {
    method: saved.method,
    model: saved.model as Model,
    policy: FOUND_POLICY.read(saved.policy),
  };
}
