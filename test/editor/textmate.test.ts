import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { distributions, formulas } from "../../src/editor/language/builtins.js";
import { Names } from "../../src/editor/language/names.js";
import { files, standardNames } from "../../src/host/files.js";
import { sourceOf } from "../../src/compiler/model/load.js";
import { RESERVED_WORDS } from "../../src/compiler/syntax/tokens.js";

const require = createRequire(import.meta.url);
const oniguruma = require("vscode-oniguruma");
await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
const grammar = await new (require("vscode-textmate").Registry)({
  onigLib: oniguruma,
  loadGrammar: async () => JSON.parse(readFileSync("grammar/mdp.tmLanguage.json", "utf8")),
}).loadGrammar("source.mdp");

const scopeAt = (line, column) =>
  grammar
    .tokenizeLine(line, null)
    .tokens.find(({ endIndex }) => column < endIndex)
    .scopes.at(-1);

test.each([
  ["|hidden state x in bool", "keyword.other.declaration"],
  ["param |größe = 1", "variable.other.definition"],
  ["state x in 0|..6", "keyword.operator"],
  ["state x in 0..|6", "constant.numeric"],
  ["let y = 1e|-3", "constant.numeric"],
  ["let y = x|2", "variable.other"],
  ["param p = 1 |within 0..1", "keyword.other.clause"],
  ["maximize total r, |discount 0.9", "keyword.other.clause"],
  ["maximize total r, discount |discount", "variable.other"],
  ["let y = |points - 1", "variable.other"],
  ["  |reward * 2", "variable.other"],
  ["  |start + 1", "variable.other"],
  ["let y = |beta * 2", "variable.other"],
  ["subject |to total r >= 1", "keyword.other.declaration"],
  ['import "a|#b.mdp"', "string.quoted.double"],
  ['let y = 1 # "|if', "comment.line.number-sign"],
])("%s is %s", (line, scope) => {
  expect(scopeAt(line.replace("|", ""), line.indexOf("|"))).toBe(`${scope}.mdp`);
});

test("every reserved word and built-in has a colour", () => {
  const usages = [...formulas, ...distributions].map(({ usage }) => usage.split("\n")[0]);
  for (const text of [...RESERVED_WORDS, ...usages])
    expect(scopeAt(`= ${text}`, 2), text).toMatch(/^(keyword|constant|support)/);
});

test("in the standard models, it finds the parser's declarations and takes no name for a keyword", () => {
  for (const name of standardNames()) {
    const { root, declarations, uses } = new Names(sourceOf(files.read(`std:${name}`)), files);
    const scopeOf = ({ start }) => {
      const from = root.text.lastIndexOf("\n", start) + 1;
      return scopeAt(root.text.slice(from).split("\n", 1)[0], start - from);
    };
    const own = (items) => items.filter(({ span }) => span.source === root);
    for (const { span } of own(declarations)) expect(scopeOf(span)).toMatch(/^keyword/);
    for (const { span, entity } of own(uses))
      if (entity) expect(scopeOf(span), entity.name).toMatch(/^(variable|entity)/);
  }
});

test("the packed extension holds all that its manifest names", () => {
  const packed = unzipSync(readFileSync("dist/mdpc.vsix"));
  const text = (path) => strFromU8(packed[`extension/${path.replace("./", "")}`]);
  const { main, contributes } = JSON.parse(text("package.json"));
  expect(JSON.parse(text(contributes.grammars[0].path)).scopeName).toBe("source.mdp");
  expect(JSON.parse(text(contributes.languages[0].configuration)).comments.lineComment).toBe("#");
  expect(text(main)).toContain('args:["lsp"]');
});
