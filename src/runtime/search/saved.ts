// A found policy as a JSON document that users keep.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { FoundPolicy } from "./found.js";

const [FORMAT, VERSION] = ["mdpc policy", 1];

export interface SavedPolicy<Model extends { hash: string } = { hash: string }> {
  format: string;
  version: number;
  method: string;
  /** The fingerprint of the model that it was found for. */
  model: Model;
  policy: FoundPolicy;
  checksum: number;
}

/** FNV-1a, so that a damaged or edited policy is refused instead of deciding wrongly. */
function checksumOf({
  method,
  model,
  policy,
}: Omit<SavedPolicy, "checksum" | "format" | "version">): number {
  const text = JSON.stringify([method, model, policy]);
  let sum = 0x811c9dc5;
  for (let k = 0; k < text.length; k++) sum = Math.imul(sum ^ text.charCodeAt(k), 0x01000193);
  return sum >>> 0;
}

/** A tuned policy's copy of the model is code, which is neither written to a file nor taken from one. */
function withoutCode<Policy extends FoundPolicy>(policy: Policy): Policy {
  if (policy.form === "rollout") return { ...policy, base: withoutCode(policy.base) };
  return policy.form === "tuned" ? { ...policy, copy: undefined } : policy;
}

export function savedPolicy(
  method: string,
  model: { hash: string },
  found: FoundPolicy,
): SavedPolicy {
  const content = { method, model, policy: withoutCode(found) };
  return { format: FORMAT, version: VERSION, checksum: checksumOf(content), ...content };
}

/** `name` is what messages call it. */
export function checkedPolicy<Model extends { hash: string }>(
  document: unknown,
  name: string,
): SavedPolicy<Model> {
  const saved = document as SavedPolicy<Model>;
  if (saved?.format !== FORMAT)
    fail("saved", `${name} is not a policy that \`mdpc search --save\` wrote.`);
  if (saved.version !== VERSION)
    fail(
      "saved",
      `${name} has format version ${saved.version}, and this mdpc reads version ${VERSION}. Use a newer mdpc, or search again.`,
    );
  if (saved.checksum !== checksumOf(saved))
    fail("saved", `${name} has been changed or damaged since it was saved. Search again.`);
  return { ...saved, policy: withoutCode(saved.policy) };
}
