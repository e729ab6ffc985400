// Renaming is checked rather than reasoned about: after the edits, every name in every model that
// they touch must stand for the same thing as before.
import { DiagnosticError, type Edit } from "../../base/diagnostics/diagnostic.js";
import { edited } from "../../base/diagnostics/edits.js";
import type { Source, Span } from "../../base/diagnostics/source.js";
import { type Files, load } from "../../compiler/model/load.js";
import { whereIs } from "../../compiler/model/report.js";
import { flatten } from "../../compiler/model/stage-scopes.js";
import { collectSymbols } from "../../compiler/model/symbols.js";
import { tokenize } from "../../compiler/syntax/lexer.js";
import { isName, isReserved } from "../../compiler/syntax/tokens.js";
import type { Declaration, SetSyntax } from "../../compiler/syntax/tree.js";
import { type Entity, Names, type Use } from "./names.js";

/** Why a name cannot be changed, for the user. */
export class Refused extends Error {}

export interface Occurrences {
  /** By the identity of their file. */
  spans: Map<string, Span[]>;
  /** The models that they bear on, and what the name is in each. */
  entities: Map<Names, Set<Entity>>;
}

/** One file may be part of several models, each of which may bring in more files. */
export function occurrencesOf(entity: Entity, from: Names, others: Names[]): Occurrences {
  const found: Occurrences = { spans: new Map(), entities: new Map() };
  const keyOf = (names: Names, { source, start }: Span): string =>
    `${start} ${names.sources.get(source)}`;
  const keys = new Set<string>();
  const add = (names: Names, entity: Entity): void => {
    const known = found.entities.get(names) ?? new Set();
    if (known.has(entity)) return;
    found.entities.set(names, known.add(entity));
    for (const { span } of names.uses.filter((use) => use.entity === entity)) {
      if (keys.has(keyOf(names, span))) continue;
      keys.add(keyOf(names, span));
      const identity = names.sources.get(span.source)!;
      if (!found.spans.has(identity)) found.spans.set(identity, []);
      found.spans.get(identity)!.push(span);
    }
  };
  add(from, entity);
  for (let count = 0; count < keys.size;) {
    count = keys.size;
    for (const names of others)
      for (const use of names.uses)
        if (use.entity?.name === entity.name && keys.has(keyOf(names, use.span)))
          add(names, use.entity);
  }
  return found;
}

/** The table in which this is a column's heading or a cell's label. */
function tableNaming(names: Names, entity: Entity): string | undefined {
  const isDeclaredBy = (declaration?: Declaration): boolean =>
    entity.places.some((place) => place.declaration === declaration);
  const lists = (set: SetSyntax | undefined, depth = 0): boolean => {
    if (set?.kind === "members")
      return set.members.some(
        (member) => member.kind === "name" && member.name.text === entity.name,
      );
    const named = set?.kind === "named" && names.top.get(set.name.text)?.places[0].declaration;
    return !!named && named.kind === "set" && depth < names.top.size && lists(named.set, depth + 1);
  };
  for (const declaration of names.declarations) {
    if (declaration.kind === "set" && declaration.from && isDeclaredBy(declaration))
      return declaration.from.text;
    if (declaration.kind !== "param" || !declaration.from) continue;
    const { name, indices, within, from } = declaration;
    const headings = [
      name,
      ...indices.map(({ name, set }) => (set.kind === "named" ? set.name : name)),
    ];
    const isNamed =
      entity.kind === "label"
        ? [within, ...indices.map(({ set }) => set)].some((set) => lists(set))
        : names.uses.some(
            (use) => use.entity === entity && headings.some((h) => h?.span === use.span),
          );
    if (isNamed) return from.path.text;
  }
  return undefined;
}

/** The name at the cursor, if it is one that can be changed. */
export function renamable(
  names: Names,
  offset: number,
  isStandard: (identity: string) => boolean,
): Required<Use> {
  const use = names.useAt(offset);
  requireParsed(names);
  if (!use) throw new Refused("There is no name here.");
  const { entity, text } = use;
  if (!entity)
    throw new Refused(`\`${text}\` is not declared in the model's text, so it cannot be renamed.`);
  requireFree(names, entity, isStandard);
  return { ...use, entity };
}

function requireParsed({ unparsed: [source] }: Names): void {
  if (source) throw new Refused(`Mend the syntax errors in ${source.path} first.`);
}

function requireFree(
  names: Names,
  entity: Entity,
  isStandard: (identity: string) => boolean,
): void {
  const standard = names.uses.find(
    (use) => use.entity === entity && isStandard(names.sources.get(use.span.source)!),
  );
  if (standard)
    throw new Refused(
      `\`${entity.name}\` belongs to a standard model. \`mdpc init\` makes a copy that you can change.`,
    );
  const table = tableNaming(names, entity);
  if (table)
    throw new Refused(`\`${entity.name}\` is also written in ${table}, which would no longer fit.`);
}

/** The first complaint of the compiler about the declared names, which also knows tables' labels. */
async function complaintAbout({ root, files, sources }: Names): Promise<string | undefined> {
  try {
    collectSymbols(flatten(await load(root, files, sources.get(root))));
    return undefined;
  } catch (thrown) {
    if (thrown instanceof DiagnosticError) return thrown.diagnostics[0].message;
    throw thrown;
  }
}

function afterEdits(names: Names, edits: Map<string, Edit[]>): Names {
  const textOf = (source: Source): string =>
    edited(source.text, edits.get(names.sources.get(source)!) ?? []);
  const files: Files = {
    read(name, from) {
      const file = names.files.read(name, from);
      const source = [...names.sources].find(([, identity]) => identity === file.identity)?.[0];
      return source ? { ...file, bytes: new TextEncoder().encode(textOf(source)) } : file;
    },
  };
  return new Names(
    { ...names.root, text: textOf(names.root) },
    files,
    names.sources.get(names.root),
  );
}

async function requireSameMeaning(before: Names, after: Names, name: string): Promise<void> {
  if (after.unparsed.length > 0 || after.uses.length !== before.uses.length)
    throw new Refused(`\`${name}\` would be read as a word of the language. Choose another name.`);
  const [forward, backward] = [0, 1].map(
    () => new Map<Entity | undefined, Entity | undefined>([[undefined, undefined]]),
  );
  const isKept = before.uses.every(({ entity: was }, k) => {
    const is = after.uses[k].entity;
    if (!forward.has(was)) forward.set(was, is);
    if (!backward.has(is)) backward.set(is, was);
    return forward.get(was) === is && backward.get(is) === was;
  });
  const namesake = before.uses.find(({ text }) => text === name);
  if (!isKept)
    throw new Refused(
      namesake
        ? `\`${name}\` already has a meaning on ${whereIs(namesake.span)}.`
        : `\`${name}\` is built in. Choose another name.`,
    );
  const complaint = await complaintAbout(after);
  if (complaint && !(await complaintAbout(before))) throw new Refused(complaint);
}

/** Where to write the new name, by each file's identity. `others` are the models that may import this one. */
export async function rename(
  names: Names,
  offset: number,
  name: string,
  others: Names[],
  isStandard: (identity: string) => boolean,
): Promise<Occurrences["spans"]> {
  const { entity } = renamable(names, offset, isStandard);
  const [token] = tokenize(name).tokens;
  if (isReserved(token)) throw new Refused(`\`${token.image}\` is a reserved word.`);
  if (token.image !== name || !isName(token))
    throw new Refused("A name consists of letters, digits and _, and does not begin with a digit.");
  const { spans, entities } = occurrencesOf(entity, names, others);
  const edits = new Map(
    [...spans].map(([identity, all]) => [identity, all.map((span) => ({ span, text: name }))]),
  );
  for (const model of new Set([names, ...others])) {
    if (![...model.sources.values()].some((identity) => edits.has(identity))) continue;
    requireParsed(model);
    for (const each of entities.get(model) ?? []) requireFree(model, each, isStandard);
    await requireSameMeaning(model, afterEdits(model, edits), name.normalize("NFC"));
  }
  return spans;
}
