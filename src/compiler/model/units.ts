// Gathers the units and comments of a model's names. They are labels, and change no number.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Units } from "../../base/values/units.js";
import type { Loaded } from "./load.js";
import { whereIs } from "./report.js";
import { unqualified } from "./stage-scopes.js";
import { declarationsOf } from "./symbols.js";

/** Results go by names without their stages, so a name whose stages disagree gets no unit. */
export function unitsOf(flattened: Loaded): Units | undefined {
  const [first, ...others] = declarationsOf(flattened, "time");
  const rival = others.find(({ unit }) => unit !== first.unit);
  if (rival)
    fail(
      "duplicate",
      `Time is already in "${first.unit}", on ${whereIs(first.span, rival.span)}.`,
      rival.span,
    );
  const units = new Map<string, string>();
  const disputed = new Set<string>();
  for (const declaration of flattened.declarations) {
    const { unit } = declaration;
    if (unit === undefined) continue;
    const name = "name" in declaration ? unqualified(declaration.name.text) : "time";
    if ((units.get(name) ?? unit) !== unit) disputed.add(name);
    units.set(name, unit);
  }
  const agreed = [...units].filter(([name]) => !disputed.has(name));
  return agreed.length > 0 ? Object.fromEntries(agreed) : undefined;
}

/**
 * The first comment of the file is about the model, even where it stands above a declaration. The
 * comment on one of a reward's several parts is about that part alone.
 */
export function meaningsOf({ declarations, description }: Loaded): Map<string, string> {
  const meanings = new Map<string, string>();
  const named = declarations.flatMap((own) =>
    "name" in own && own.kind !== "next" && own.kind !== "policy"
      ? { ...own, text: unqualified(own.name.text) }
      : [],
  );
  const parts = named.flatMap(({ kind, text }) => (kind === "reward" ? text : []));
  for (const { text, description: own } of named) {
    if (!own || own === description || meanings.has(text)) continue;
    if (parts.indexOf(text) === parts.lastIndexOf(text))
      meanings.set(text, own.replace(/\s+/g, " "));
  }
  return meanings;
}

export function indexSetsOf(loaded: Loaded): Map<string, (string | undefined)[]> {
  return new Map(
    (["state", "action", "unknown"] as const)
      .flatMap((kind) => declarationsOf(loaded, kind))
      .map(({ name, indices }) => [
        unqualified(name.text),
        indices.map(({ set }) => (set.kind === "named" ? set.name.text : undefined)),
      ]),
  );
}
