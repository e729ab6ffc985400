// A model's diagnostics as an editor shows them: each has a place in the text that is open.
import type { Diagnostic, Fix } from "../../base/diagnostics/diagnostic.js";
import { isLintCode } from "../../base/diagnostics/lint-codes.js";
import { plainDiagnostic } from "../../base/diagnostics/plain.js";
import { type Source, type Span, textOf } from "../../base/diagnostics/source.js";
import { nearest, suggestedIn } from "../../base/diagnostics/wording.js";
import { describeWitness } from "../../base/values/witness.js";
import type { Files } from "../../compiler/model/load.js";
import { writing } from "../../compiler/syntax/advice.js";
import { tokenize } from "../../compiler/syntax/lexer.js";
import { parse } from "../../compiler/syntax/parse.js";
import type { Declaration } from "../../compiler/syntax/tree.js";

export interface Finding extends Pick<Diagnostic, "severity" | "code" | "message"> {
  start: number;
  end: number;
  /** Where it really is, if that is in another file. Lines and columns count from 1. */
  elsewhere?: { identity: string; line: number; column: number };
  /** Their edits are all in the open text. */
  fixes: { title: string; edits: { start: number; end: number; text: string }[] }[];
}

/** Remembers how each file came to be read. */
export class Reading implements Files {
  readonly origins = new Map<string, { identity: string; name: string; from?: string }>();

  constructor(private readonly files: Files) {}

  read(name: string, from?: string): ReturnType<Files["read"]> {
    const file = this.files.read(name, from);
    if (!this.origins.has(file.path))
      this.origins.set(file.path, { identity: file.identity, name, from });
    return file;
  }

  /** The quoted name in `root` that leads to the file, perhaps through others. */
  mentionOf(path: string, root: Source): { start: number; end: number } | undefined {
    const origin = this.origins.get(path);
    if (origin?.from === undefined) return undefined;
    if (origin.from !== root.path) return this.mentionOf(origin.from, root);
    const token = tokenize(root.text).tokens.find(({ image }) => image === `"${origin.name}"`);
    return token && { start: token.startOffset, end: token.end };
  }
}

function innermost(declarations: Declaration[], at: number): Declaration | undefined {
  const found = declarations.find(({ span }) => span.start <= at && at < span.end);
  return (found?.kind === "stage" && innermost(found.declarations, at)) || found;
}

function allowance(code: string, { source, start }: Span, declarations: Declaration[]): Fix[] {
  const at = innermost(declarations, start)?.span.start;
  if (at === undefined) return [];
  const before = source.text.slice(source.text.lastIndexOf("\n", at) + 1, at);
  const lineEnd = source.text.includes("\r\n") ? "\r\n" : "\n";
  const indent = /^[ \t]*/.exec(before)![0];
  const comment = `# allow ${code}${lineEnd}${indent}`;
  const text = indent === before ? comment : lineEnd + indent + comment;
  return [
    { title: `Allow \`${code}\` here`, edits: [{ span: { source, start: at, end: at }, text }] },
  ];
}

/** A guess that is too unsure for a fix of its own is still offered here, where a person chooses. */
function guessed({ message, span }: Diagnostic): Fix | undefined {
  const guess = suggestedIn(message);
  if (!guess || !span) return undefined;
  const words = [...textOf(span).matchAll(/[\p{L}\p{M}\d_-]+/gu)];
  const slips = words.filter(([word]) => word !== guess && message.includes(`\`${word}\``));
  const slip = slips.find(([word]) => slips.length === 1 || nearest(word, [guess]));
  if (!slip) return undefined;
  const start = span.start + slip.index;
  const own = { ...span, start, end: start + slip[0].length };
  // A label from a table may be no name, and then the text cannot spell it.
  return /\s/.test(guess) ? undefined : writing(guess, { span: own, text: guess });
}

export function findingsOf(diagnostics: Diagnostic[], root: Source, reading: Reading): Finding[] {
  const isHere = ({ source }: Span): boolean => source.path === root.path;
  const hasLints = diagnostics.some(({ code }) => isLintCode(code));
  const declarations = hasLints ? parse(root).file.declarations : [];
  return diagnostics.map((diagnostic): Finding => {
    const { severity, code, span, fix = guessed(diagnostic) } = diagnostic;
    const { file = root.path, line, column = 1, witness } = plainDiagnostic(diagnostic);
    const message =
      diagnostic.message + (witness ? `\nThis happens at ${describeWitness(witness)}.` : "");
    const fixes = [
      ...(fix?.edits.every((edit) => isHere(edit.span)) ? [fix] : []),
      ...(isLintCode(code) && code !== "bad-allow" && span && isHere(span)
        ? allowance(code, span, declarations)
        : []),
    ].map(({ title, edits }) => ({
      title,
      edits: edits.map(({ span: { start, end }, text }) => ({ start, end, text })),
    }));
    const firstLine = { start: 0, end: root.text.search(/[\r\n]|$/) };
    if (file === root.path) {
      const { start, end } = span ?? firstLine;
      return { severity, code, message, fixes, start, end };
    }
    const identity = reading.origins.get(file)?.identity;
    return {
      severity,
      code,
      message: `In ${file.split(/[\\/]/).at(-1)}${line ? `, line ${line}` : ""}: ${message}`,
      fixes,
      ...(reading.mentionOf(file, root) ?? firstLine),
      elsewhere: identity === undefined ? undefined : { identity, line: line ?? 1, column },
    };
  });
}
