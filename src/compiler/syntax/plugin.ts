import type { Plugin } from "prettier";
import { positionOf } from "../../base/diagnostics/source.js";
import { ModelPrinter } from "./model-printer.js";
import { parse } from "./parse.js";
import type { ModelFile } from "./tree.js";

/** Prettier draws its own picture of the place, from `loc`. */
function parseOrThrow(text: string): ModelFile {
  const { file, diagnostics } = parse({ path: "", text });
  if (diagnostics.length === 0) return file;
  const [{ message, span }] = diagnostics;
  const start = positionOf(file.source, span?.start ?? 0);
  throw Object.assign(new SyntaxError(`${message} (${start.line}:${start.column})`), {
    loc: { start },
  });
}

/** To prettier a file is one node, since the printer places the comments itself. */
export const plugin: Plugin<ModelFile> = {
  languages: [{ name: "mdp", parsers: ["mdp"], extensions: [".mdp"], vscodeLanguageIds: ["mdp"] }],
  parsers: {
    mdp: {
      parse: parseOrThrow,
      astFormat: "mdp",
      locStart: () => 0,
      locEnd: ({ source }) => source.text.length,
    },
  },
  printers: {
    mdp: {
      print: ({ node }, options) =>
        new ModelPrinter(node.source.text, options).file(node.declarations),
      getVisitorKeys: () => [],
    },
  },
  defaultOptions: { printWidth: 100, endOfLine: "auto" },
};
