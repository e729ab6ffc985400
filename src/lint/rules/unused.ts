import { isOptionSource } from "../../compiler/pipeline.js";
import type { Fix } from "../../base/diagnostics/diagnostic.js";
import { textOf } from "../../base/diagnostics/source.js";
import { quoted } from "../../base/diagnostics/wording.js";
import type { Declaration, DeclarationOf } from "../../compiler/syntax/tree.js";
import { usesIn } from "../names.js";
import type { Lint, Subject } from "../subject.js";

const CONSEQUENCES = {
  param: "so setting it changes nothing",
  random: "so this chance plays no part in the model",
  unknown: "so its values all describe the same model",
  let: "so it plays no part in the model",
  set: "so it plays no part in the model",
};

type Optional = DeclarationOf<keyof typeof CONSEQUENCES>;

const isOptional = (declaration: Declaration): declaration is Optional =>
  declaration.kind in CONSEQUENCES;

/** With its lines, and the comments above it unless they describe the model. */
function removal({ span, name }: Optional): Fix {
  const { source, start, end } = span;
  const lines = source.text.slice(0, start).split(/(?<=\n)/);
  const indent = lines.at(-1)?.endsWith("\n") ? "" : (lines.pop() ?? "");
  const first = lines.findLastIndex((line) => !line.trimStart().startsWith("#")) + 1;
  const above = first > 0 ? lines.slice(first).join("") : "";
  const [after] = /^[ \t]*(#[^\r\n]*)?(\r\n?|\n|$)/.exec(source.text.slice(end)) ?? [];
  const whole =
    after === undefined || indent.trim()
      ? span
      : { source, start: start - indent.length - above.length, end: end + after.length };
  return { title: `Remove \`${textOf(name.span)}\``, edits: [{ span: whole, text: "" }] };
}

function labelsOf(declaration: Declaration): string[] {
  const set = "set" in declaration ? declaration.set : undefined;
  return set?.kind === "members" ? usesIn(set).free.map(({ text }) => text) : [];
}

export function* unused({ source, flattened: { declarations }, model }: Subject): Iterable<Lint> {
  // A file without a state or an objective is a library, and a replaced objective may have been all that read a name.
  if (model.states.length === 0 && !model.objective) return;
  const isReplaced = model.objective && isOptionSource(model.objective.span.source);
  const uses = new Map(declarations.map((declaration) => [declaration, usesIn(declaration)]));
  const optional = declarations.filter(isOptional);
  const live = new Set<Declaration>(declarations.filter((one) => !isOptional(one)));
  const declaring = new Map<string, Optional>();
  // A set may be there only to bring in its labels.
  for (const one of optional) for (const label of labelsOf(one)) declaring.set(label, one);
  for (const one of live) for (const label of labelsOf(one)) declaring.delete(label);
  for (const one of optional) declaring.set(one.name.text, one);
  const usedBy = (one: Declaration): Optional[] =>
    uses.get(one)!.free.flatMap(({ text }) => declaring.get(text) ?? []);
  for (const one of live) for (const used of usedBy(one)) live.add(used);

  const dead = optional.filter((one) => !live.has(one));
  const users = new Map<Optional, Optional>();
  for (const one of dead) for (const used of usedBy(one)) if (used !== one) users.set(used, one);
  for (const one of dead) {
    if (one.span.source !== source || (isReplaced && ["param", "let"].includes(one.kind))) continue;
    const [name, user] = [one, users.get(one)].map((d) => d && quoted(textOf(d.name.span)));
    yield {
      code: "unused",
      message: `${user ? `${name} is used only by ${user}, which is unused` : `Nothing uses ${name}`}, ${CONSEQUENCES[one.kind]}. Use it where it belongs, or remove it.`,
      span: one.name.span,
      fix: user ? undefined : removal(one),
    };
  }
  for (const one of live) {
    for (const name of one.span.source === source ? uses.get(one)!.idle : []) {
      const text = textOf(name.span);
      if (text.startsWith("_")) continue;
      const isArgument = one.kind === "let" && one.parameters?.includes(name);
      yield {
        code: "unused",
        message: `${isArgument ? `\`${textOf(one.name.span)}\` ignores its argument \`${text}\`` : `Nothing reads \`${text}\`, so every term is the same`}. Another name may stand in its place. If this is meant, call it \`_${text}\`.`,
        span: name.span,
      };
    }
  }
}
