import { error, type Diagnostic } from "../../base/diagnostics/diagnostic.js";
import type { Source } from "../../base/diagnostics/source.js";
import { tokenize } from "./lexer.js";
import { MAX_SOURCE_LENGTH } from "./limits.js";
import { ModelParser } from "./model-parser.js";
import type { Expression, ModelFile, SetSyntax } from "./tree.js";

interface Reading<Tree> {
  tree?: Tree;
  description?: string;
  diagnostics: Diagnostic[];
}

let parser: ModelParser | undefined;

function read<Tree>(source: Source, rule: (parser: ModelParser) => Tree): Reading<Tree> {
  if (source.text.length > MAX_SOURCE_LENGTH) {
    const message =
      `This file is larger than the ${MAX_SOURCE_LENGTH / 2 ** 20} MB that a model may be. ` +
      'Keep long tables in files of their own: `param p[S] from "table.csv"`.';
    return { diagnostics: [{ ...error("limit", message), place: { file: source.path } }] };
  }
  if (source.text.includes("\0")) {
    const message =
      "This file has NUL characters, so it is not text, or is UTF-16 without a byte-order mark. " +
      "Save it as plain text in UTF-8.";
    return { diagnostics: [error("syntax", message, { source, start: 0, end: 0 })] };
  }
  parser ??= new ModelParser();
  const { tokens, description } = tokenize(source.text);
  parser.load(source, tokens);
  return { tree: rule(parser), description, diagnostics: parser.diagnostics };
}

export function parse(source: Source): { file: ModelFile; diagnostics: Diagnostic[] } {
  const { tree = [], description, diagnostics } = read(source, (parser) => parser.model());
  return { file: { source, description, declarations: tree }, diagnostics };
}

export function parseExpression(source: Source): {
  expression?: Expression;
  diagnostics: Diagnostic[];
} {
  const { tree, diagnostics } = read(source, (parser) => parser.loneExpression());
  return { expression: tree, diagnostics };
}

export function parseSet(source: Source): { set?: SetSyntax; diagnostics: Diagnostic[] } {
  const { tree, diagnostics } = read(source, (parser) => parser.loneSet());
  return { set: tree, diagnostics };
}
