// Where a declaration or an expression uses names.
import type { Expression, ForClause, IndexBinder, Name } from "../compiler/syntax/tree.js";

export interface Uses {
  /** The references to what is declared elsewhere, labels included. */
  free: Name[];
  /** The arguments of a function and the names after `for` that nothing reads. */
  idle: Set<Name>;
}

const REFERENCES = ["name", "index", "next", "call", "named"];

function fieldsOf(part: unknown): unknown[] {
  return typeof part !== "object" || part === null || "source" in part ? [] : Object.values(part);
}

export function usesIn(root: object): Uses {
  const uses: Uses = { free: [], idle: new Set() };
  const visit = (part: unknown, outer: ReadonlyMap<string, Name>): void => {
    if (fieldsOf(part).length === 0) return;
    const { clauses, parameters, indices, ...rest } = part as {
      kind?: string;
      name?: Name;
      clauses?: ForClause[];
      parameters?: Name[];
      indices?: (IndexBinder | Expression)[];
    };
    let scope = outer;
    const bind = (name?: Name): unknown => name && (scope = new Map(scope).set(name.text, name));
    for (const name of parameters ?? []) {
      bind(name);
      uses.idle.add(name);
    }
    for (const index of indices ?? []) {
      visit("kind" in index ? index : index.set, scope);
      if (!("kind" in index)) bind(index.name);
    }
    for (const { name, set, where } of clauses ?? []) {
      visit(set, scope);
      bind(name);
      uses.idle.add(name);
      visit(where, scope);
    }
    if (REFERENCES.includes(rest.kind ?? "") && !("drawn" in rest)) {
      const binder = scope.get(rest.name!.text);
      if (binder) uses.idle.delete(binder);
      else uses.free.push(rest.name!);
    }
    for (const field of fieldsOf(rest)) visit(field, scope);
  };
  visit(root, new Map());
  return uses;
}

/** The expressions that stand directly in `part`. */
export function expressionsIn(part: object): Expression[] {
  const isExpression = (field: object): field is Expression =>
    "kind" in field &&
    !["range", "members", "formula", "named", "nodes", "quantiles", "rounded"].includes(
      field.kind as string,
    );
  return (fieldsOf(part) as object[]).flatMap((field) =>
    fieldsOf(field).length === 0 ? [] : isExpression(field) ? [field] : expressionsIn(field),
  );
}

/** `expression` and all that stand within it, or within the definitions that `follow` leads to. */
export function everyExpressionIn(
  expression: Expression,
  follow?: (one: Expression) => Expression | undefined,
): Expression[] {
  const all = new Set([expression]);
  for (const one of all) {
    for (const inner of expressionsIn(one)) all.add(inner);
    all.add(follow?.(one) ?? one);
  }
  return [...all];
}
