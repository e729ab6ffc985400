// How a model's parameters are laid out in tables.
import type { DeclarationOf } from "../syntax/tree.js";
import type { Loaded } from "./load.js";
import { flatten } from "./stage-scopes.js";
import { declarationsOf } from "./symbols.js";

/** An index's column is named after its set, with a number from the second use of a set on. */
export function indexColumns({
  indices,
}: DeclarationOf<"param" | "unknown">): string[] | undefined {
  const names = indices.map(({ name, set }) => (set.kind === "named" ? set.name : name)?.text);
  if (names.includes(undefined)) return undefined;
  return names.map((name, k) => {
    const uses = names.slice(0, k + 1).filter((other) => other === name).length;
    return uses > 1 ? `${name}${uses}` : name!;
  });
}

/** A parameter whose index has no name can be set only as a whole. */
export function layoutsOf(loaded: Loaded): Map<string, string[]> {
  const flat = flatten(loaded);
  return new Map(
    [...declarationsOf(flat, "param"), ...declarationsOf(flat, "unknown")].map((one) => [
      one.name.text,
      indexColumns(one) ?? [],
    ]),
  );
}
