// The model's names and labels, before anything is evaluated.
import { textOf } from "../../base/diagnostics/source.js";
import type { Selection } from "../../formats/table.js";
import type { Declaration, DeclarationOf, Expression, SetSyntax } from "../syntax/tree.js";
import { isBuiltinCall } from "./builtins.js";
import type { Loaded } from "./load.js";
import { Report, whereIs } from "./report.js";

export type Named = DeclarationOf<
  | "param"
  | "set"
  | "state"
  | "action"
  | "let"
  | "random"
  | "unknown"
  | "observe"
  | "reward"
  | "terminal"
>;

export interface Symbols {
  names: Map<string, Named>;
  /** Each label's code. */
  labels: Map<string, number>;
  /** The members of the sets that come from files. */
  fileSets: Map<Declaration, number[] | string[]>;
}

export function declarationsOf<Kind extends Declaration["kind"]>(
  { declarations }: Loaded,
  kind: Kind,
): DeclarationOf<Kind>[] {
  return declarations.filter((d): d is DeclarationOf<Kind> => d.kind === kind);
}

/** A part of a reward that may share its name with the first. */
export function isLaterPart(
  declaration: Declaration,
): declaration is DeclarationOf<"reward" | "terminal"> {
  return declaration.kind === "terminal" || (declaration.kind === "reward" && declaration.atEnd);
}

/** How R, Python, databases and people write a missing value. */
const MISSING = /^(<?NA>?|N\/A|n\/a|n\.a\.|NaN|NULL|[-–.?])$/;

function distinctCells(cells: Selection, column: string): number[] | string[] {
  cells.refuseSummaryRow();
  const rows = Array.from({ length: cells.rowCount }, (_, row) => row);
  const filled = rows.filter((row) => !["", "NA"].includes(cells.text(row, column)));
  if (filled.length === 0) cells.fail(0, `Column ${column} is empty, so the set has no members.`);
  if (filled.every((row) => cells.tryNumber(row, column) !== undefined)) {
    return [...new Set(filled.map((row) => cells.number(row, column)!))];
  }
  const unclear = rows.find((row) => MISSING.test(cells.text(row, column)));
  if (unclear !== undefined)
    cells.fail(
      unclear,
      `\`${cells.text(unclear, column)}\` in column ${column} could be a label or a missing value. Spell the label another way, or leave the cell empty.`,
    );
  const spellings = new Map<string, string>();
  for (const row of filled) {
    const text = cells.text(row, column);
    const earlier = spellings.get(text.toLowerCase()) ?? text;
    if (earlier !== text) {
      cells.fail(
        row,
        `\`${text}\` and \`${earlier}\` in column ${column} differ only in letter case. Spell them alike.`,
      );
    }
    spellings.set(text.toLowerCase(), text);
  }
  return [...spellings.values()];
}

/** The expressions that can bring in a label: members of declared sets, and an unknown's outcomes. */
function labelCandidates(declaration: Declaration): Expression[][] {
  const sets: (SetSyntax | undefined)[] = [];
  if ("indices" in declaration) sets.push(...declaration.indices.map(({ set }) => set));
  if ("set" in declaration) sets.push(declaration.set);
  if (declaration.kind === "param") sets.push(declaration.within);
  const drawn =
    declaration.kind === "unknown" ||
    declaration.kind === "random" ||
    declaration.kind === "observe";
  if (drawn && declaration.value.kind === "choice") sets.push(declaration.value.set);
  const groups = sets.map((set) => (set?.kind === "members" ? set.members : []));
  if (declaration.kind === "unknown" && declaration.value.kind === "categorical")
    groups.push(outcomesOf(declaration.value));
  return groups;
}

/** The outcomes that a distribution lists one by one, in all its branches. */
export function outcomesOf(distribution: Expression): Expression[] {
  switch (distribution.kind) {
    case "categorical":
      return distribution.entries.flatMap(({ key, clauses }) => (clauses.length > 0 ? [] : [key]));
    case "if":
      return [distribution.then, distribution.otherwise].flatMap(outcomesOf);
    case "match": {
      const { entries, otherwise = [] } = distribution;
      return entries
        .map(({ value }) => value)
        .concat(otherwise)
        .flatMap(outcomesOf);
    }
    default:
      return [];
  }
}

export function collectSymbols(loaded: Loaded): Symbols {
  const report = new Report();
  const symbols: Symbols = { names: new Map(), labels: new Map(), fileSets: new Map() };
  const { names, labels } = symbols;
  const addLabel = (label: string): void =>
    void labels.set(label, labels.get(label) ?? labels.size);

  for (const declaration of loaded.declarations) {
    if (
      !("name" in declaration) ||
      ["next", "policy"].includes(declaration.kind) ||
      isLaterPart(declaration)
    )
      continue;
    const { text, span } = declaration.name;
    const earlier = names.get(text);
    if (earlier) {
      report.error(
        "duplicate",
        `\`${textOf(span)}\` is already declared on ${whereIs(earlier.span, span)}.`,
        span,
      );
    } else names.set(text, declaration as Named);
    if (declaration.kind === "let" && declaration.parameters && isBuiltinCall(textOf(span))) {
      report.error(
        "duplicate",
        `\`${textOf(span)}(…)\` always calls the built-in. Give this function another name.`,
        span,
      );
    }
  }
  for (const terminal of loaded.declarations.filter(isLaterPart)) {
    const { text, span } = terminal.name;
    const earlier = names.get(text);
    if (!earlier) names.set(text, terminal);
    else if (earlier.kind !== "reward" && earlier.kind !== "terminal") {
      report.error(
        "duplicate",
        `\`${textOf(span)}\` is already declared on ${whereIs(earlier.span, span)}.`,
        span,
      );
    }
  }

  for (const declaration of loaded.declarations) {
    const bound = "indices" in declaration ? declaration.indices.map(({ name }) => name?.text) : [];
    for (const members of labelCandidates(declaration)) {
      // Beside a number, a bare name is a misspelt parameter or a constant such as `pi`.
      if (!members.every((member) => member.kind === "name")) continue;
      const fresh = members.map(({ name }) => name.text).filter((text) => !bound.includes(text));
      fresh.filter((text) => !names.has(text)).forEach(addLabel);
    }
    if (declaration.kind !== "set" || !declaration.from) continue;
    const { from, name } = declaration;
    report.attempt(() => {
      const members = distinctCells(loaded.tables.get(from)!.select([name.text]), name.text);
      symbols.fileSets.set(declaration, members);
      for (const member of members) {
        if (typeof member !== "string") continue;
        if (names.has(member)) {
          report.error(
            "duplicate",
            `The label \`${member}\` in ${from.text} is also a declared name.`,
            from.span,
          );
        }
        addLabel(member);
      }
    });
  }

  // Beside a known name or label, a new one is more likely misspelt, so all or none are brought in.
  const known = new Set([...names.keys(), ...labels.keys(), "pi", "inf"]);
  for (const declaration of loaded.declarations) {
    if (declaration.kind !== "random" && declaration.kind !== "observe") continue;
    const bound = declaration.indices.map(({ name }) => name?.text);
    const outcomes = outcomesOf(declaration.value);
    const fresh = outcomes
      .flatMap((outcome) => (outcome.kind === "name" ? [outcome.name.text] : []))
      .filter((text) => !known.has(text) && !bound.includes(text));
    if (fresh.length === outcomes.length) fresh.forEach(addLabel);
  }
  report.close();
  return symbols;
}
