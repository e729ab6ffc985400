import { fail } from "../../base/diagnostics/diagnostic.js";
import { type Span, textOf } from "../../base/diagnostics/source.js";
import { near } from "../../base/math/scalar.js";
import type { DeclarationOf, ForClause, SetSyntax } from "../syntax/tree.js";
import {
  booleans,
  Domain,
  type DomainData,
  type Kind,
  shortNumber,
} from "../../base/values/domain.js";
import { LIMITS } from "./limits.js";
import { fixedNumber, type Node } from "./node.js";
import { unroll } from "./unroll-expressions.js";
import { bound, EMPTY_SCOPE, type Scope, type Unroller } from "./unroller.js";

function interned(unroller: Unroller, data: DomainData): Domain {
  const key = data.kind + JSON.stringify(data.members);
  if (!unroller.domains.has(key)) unroller.domains.set(key, new Domain(data));
  return unroller.domains.get(key)!;
}

export function listedDomain(unroller: Unroller, kind: Kind, members: number[]): Domain {
  const labels = kind === "label" ? members.map((code) => unroller.labels[code]) : undefined;
  return interned(unroller, { kind, members, labels });
}

export function labelDomain(unroller: Unroller, labels: string[]): Domain {
  return listedDomain(
    unroller,
    "label",
    labels.map((label) => unroller.typer.symbols.labels.get(label)!),
  );
}

/** With one more point in the middle of every gap. */
export function finerGrid(unroller: Unroller, grid: Domain): Domain {
  return interned(unroller, { kind: "number", members: grid.halved() });
}

function rangeDomain(unroller: Unroller, set: SetSyntax & { kind: "range" }, scope: Scope): Domain {
  const [low, high, by, points] = [set.low, set.high, set.by, set.points].map((part) => {
    if (!part) return undefined;
    const value = unroller.valueOf(unroll(unroller, part, scope), "A bound of a set", part.span);
    return Number.isFinite(value) ? value : fail("bad-set", "A set must be finite.", part.span);
  }) as [number, number, number?, number?];
  const evenly = (from: number, to: number, count: number): Domain =>
    count < 1
      ? listedDomain(unroller, "number", [])
      : interned(unroller, { kind: "number", members: { low: from, high: to, count } });
  if (points !== undefined) {
    const count = Math.round(points);
    if (!near(count, points) || count < (near(low, high) ? 1 : 2)) {
      fail(
        "bad-set",
        `The number of points must be a whole number, 2 or more, not ${shortNumber(points)}.`,
        set.points!.span,
      );
    }
    return evenly(low, high, near(low, high) ? 1 : high < low ? 0 : count);
  }
  if (by === undefined) {
    const [from, to] = [Math.round(low), Math.round(high)];
    if (near(from, low) && near(to, high)) return evenly(from + 0, to + 0, to - from + 1);
    const written = `${shortNumber(low)}..${shortNumber(high)}`;
    fail(
      "bad-set",
      `${written} is not a range of whole numbers. Give its spacing with \`by\` or \`points\`.`,
      set.span,
    );
  }
  if (by <= 0) fail("bad-set", "The step of a set must be positive.", set.by!.span);
  const steps = Math.round((high - low) / by);
  if (!near(low + steps * by, high)) {
    fail(
      "bad-set",
      `Steps of ${shortNumber(by)} from ${shortNumber(low)} do not land on ${shortNumber(high)}.`,
      set.span,
    );
  }
  return evenly(low, high, steps + 1);
}

export function declaredDomain(
  unroller: Unroller,
  symbol: DeclarationOf<"set">,
  use: Span,
): Domain {
  return unroller.once(symbol.name.text, use, () => {
    if (symbol.set) return domainOf(unroller, symbol.set, EMPTY_SCOPE);
    const members = unroller.typer.symbols.fileSets.get(symbol)!;
    return typeof members[0] === "string"
      ? labelDomain(unroller, members as string[])
      : listedDomain(unroller, "number", members as number[]);
  });
}

/** The one element that `next n[last] = …` names. */
function parameterIndex(unroller: Unroller, symbol: DeclarationOf<"param">, span: Span): Domain {
  const node = unroll(unroller, { kind: "name", name: symbol.name, span }, EMPTY_SCOPE);
  const { kind } = unroller.typer.typeOfSymbol(symbol);
  return listedDomain(unroller, kind === "any" ? "number" : kind, [
    unroller.valueOf(node, "An index", span),
  ]);
}

/** In the order in which the formula gives them, each once. */
function formulaDomain(
  unroller: Unroller,
  { body, clauses, span }: SetSyntax & { kind: "formula" },
  outer: Scope,
): Domain {
  const members = new Map<string, number>();
  forEachBinding(unroller, clauses, outer, (scope, guard) => {
    if (unroller.valueOf(guard, "The `where` of a set", span) === 0) return;
    const value = unroller.valueOf(unroll(unroller, body, scope), "A member of a set", body.span);
    if (!Number.isFinite(value)) fail("bad-set", "A set must be finite.", body.span);
    // Members that differ only by rounding would count as equal.
    const key = value.toPrecision(12);
    if (!members.has(key)) members.set(key, value);
  });
  return listedDomain(unroller, "number", [...members.values()]);
}

export function domainOf(unroller: Unroller, set: SetSyntax, scope: Scope): Domain {
  if (set.kind === "range") return rangeDomain(unroller, set, scope);
  if (set.kind === "formula") return formulaDomain(unroller, set, scope);
  if (set.kind === "named") {
    const symbol = unroller.typer.symbols.names.get(set.name.text);
    if (symbol?.kind === "set") return declaredDomain(unroller, symbol, set.span);
    if (symbol?.kind === "param") return parameterIndex(unroller, symbol, set.span);
    return set.name.text === "bool" ? booleans : labelDomain(unroller, [set.name.text]);
  }
  const seen = new Set<number>();
  for (const member of set.members) {
    const value = unroller.valueOf(
      unroll(unroller, member, scope),
      "A member of a set",
      member.span,
    );
    if (seen.has(value))
      fail("bad-set", `\`${textOf(member.span)}\` is in this set twice.`, member.span);
    if (!Number.isFinite(value)) fail("bad-set", "A set must be finite.", member.span);
    seen.add(value);
  }
  const { kind } = unroller.typer.setTypes.get(set)!;
  return listedDomain(unroller, kind === "any" ? "number" : kind, [...seen]);
}

/** A set whose members will be visited one by one. */
export function smallDomainOf(unroller: Unroller, set: SetSyntax, scope: Scope): Domain {
  const domain = domainOf(unroller, set, scope);
  if (domain.size <= LIMITS.members) return domain;
  const [size, most] = [domain.size, LIMITS.members].map((n) => n.toLocaleString("en"));
  return fail("limit", `This set has ${size} members; here it can have at most ${most}.`, set.span);
}

export function requireMembers(domain: Domain, { span }: SetSyntax): Domain {
  return domain.size > 0 ? domain : fail("bad-set", "This set is empty.", span);
}

export function requireIncreasing(domain: Domain, what: string, { span }: SetSyntax): void {
  const { members } = domain;
  if (
    domain.kind !== "number" ||
    (Array.isArray(members) && members.some((x, k) => x <= members[k - 1]))
  ) {
    fail("bad-set", `${what} must be numbers in increasing order.`, span);
  }
}

/** Visits each combination of `for` clauses, with those `where`s that only the run can decide. */
export function forEachBinding(
  unroller: Unroller,
  [clause, ...later]: ForClause[],
  scope: Scope,
  visit: (scope: Scope, guard: Node) => void,
  guards: Node[] = [],
): void {
  if (!clause) return visit(scope, unroller.graph.all(guards));
  const domain = smallDomainOf(unroller, clause.set, scope);
  for (let position = 0; position < domain.size; position++) {
    unroller.step(clause.set.span);
    const inner = bound(scope, clause.name.text, unroller.graph.constant(domain.valueAt(position)));
    const guard = clause.where && unroll(unroller, clause.where, inner);
    const known = guard ? fixedNumber(guard) : 1;
    if (known !== 0)
      forEachBinding(unroller, later, inner, visit, known === 1 ? guards : [...guards, guard!]);
  }
}
