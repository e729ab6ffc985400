// The elements of an indexed declaration.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Expression, IndexBinder } from "../syntax/tree.js";
import { type Domain, elementName } from "../../base/values/domain.js";
import { unroll } from "./unroll-expressions.js";
import { smallDomainOf } from "./unroll-sets.js";
import { bound, EMPTY_SCOPE, type Scope, type Unroller } from "./unroller.js";

/** One element, or on the way to one, its first few indices. */
export interface Element {
  scope: Scope;
  indices: { domain: Domain; position: number }[];
}

export const WHOLE: Element = { scope: EMPTY_SCOPE, indices: [] };

export function extended(
  unroller: Unroller,
  { scope, indices }: Element,
  binder: IndexBinder,
  domain: Domain,
  position: number,
): Element {
  unroller.step(binder.set.span);
  return {
    scope: bound(scope, binder.name?.text, unroller.graph.constant(domain.at(position))),
    indices: [...indices, { domain, position }],
  };
}

function mentions(part: unknown, name: string): boolean {
  if (typeof part !== "object" || part === null || "source" in part) return false;
  return "text" in part
    ? part.text === name
    : Object.values(part).some((field) => mentions(field, name));
}

/** How many elements there are, without listing them; 0 where a set uses an index before it. */
function leastElements(unroller: Unroller, binders: IndexBinder[]): number {
  const isRagged = binders.some(({ set }, k) =>
    binders.slice(0, k).some(({ name }) => name && mentions(set, name.text)),
  );
  if (isRagged) return 0;
  return binders.reduce(
    (count, { set }) => count && count * smallDomainOf(unroller, set, EMPTY_SCOPE).size,
    1,
  );
}

/** In order, the first index changing slowest. A set may use the indices before it. */
export function* elementsOf(
  unroller: Unroller,
  binders: IndexBinder[],
  from = WHOLE,
): Generator<Element> {
  const binder = binders[from.indices.length];
  if (!binder) return yield from;
  if (from === WHOLE) unroller.foresee(leastElements(unroller, binders), binder.set.span);
  const domain = smallDomainOf(unroller, binder.set, from.scope);
  for (let position = 0; position < domain.size; position++) {
    yield* elementsOf(unroller, binders, extended(unroller, from, binder, domain, position));
  }
}

export function nameOf(name: string, { indices }: Element): string {
  return elementName(
    name,
    indices.map(({ domain, position }) => domain.show(domain.at(position))),
  );
}

const tableOrders = new WeakMap<Expression, Map<Domain, Expression[]>>();

/** A table's values in the order of the set that indexes it. */
function inOrder(
  unroller: Unroller,
  table: Expression & { kind: "table" },
  domain: Domain,
): Expression[] {
  const known = tableOrders.get(table)?.get(domain);
  if (known) return known;
  const ordered = new Array<Expression | undefined>(domain.size).fill(undefined);
  for (const { key, value } of table.entries) {
    const code = unroller.valueOf(
      unroll(unroller, key, EMPTY_SCOPE),
      "The key of a table",
      key.span,
    );
    const position = domain.position(code);
    if (!(position >= 0)) fail("bad-value", domain.refusal(code), key.span);
    if (ordered[position])
      fail("duplicate", `This table has ${domain.show(code)} twice.`, key.span);
    ordered[position] = value;
  }
  const missing = ordered.indexOf(undefined);
  if (missing >= 0)
    fail("missing", `This table has no value for ${domain.show(domain.at(missing))}.`, table.span);
  tableOrders.set(table, (tableOrders.get(table) ?? new Map()).set(domain, ordered));
  return ordered as Expression[];
}

/** The part of nested lists and tables that belongs to an element. */
export function partFor(unroller: Unroller, whole: Expression, { indices }: Element): Expression {
  return indices.reduce((value, { domain, position }) => {
    if (value.kind === "table") return inOrder(unroller, value, domain)[position];
    if (value.kind !== "list") return value;
    if (value.items.length !== domain.size) {
      fail(
        "arguments",
        `This list has ${value.items.length} values, but ${domain.describe()} has ${domain.size} members.`,
        value.span,
      );
    }
    return value.items[position];
  }, whole);
}
