// This stands apart, so that a page whose model needs no check does not load it.
import type { Checked } from "./checked.js";

export function unchecked(why?: string): Checked {
  const message = `The result could not be checked on the model as written. ${why}`;
  return {
    stands: true,
    verdicts: [],
    culprits: [],
    diagnostics: why ? [{ severity: "warning", code: "unchecked", message }] : [],
  };
}
