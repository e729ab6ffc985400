import { format as prettier } from "prettier/standalone";
import { describe, expect, test } from "vitest";
import plugin from "../../src/prettier.js";
import { format } from "../../src/compiler/syntax/format.js";
import { tokenize } from "../../src/compiler/syntax/lexer.js";
import { randomTexts } from "./random-text.js";
import { outline, parsed, standardModels } from "./support.js";

const formatted = (text: string) => format({ path: "model.mdp", text });

test.each(standardModels)("$path is in the standard layout", async ({ text }) => {
  expect(await formatted(text)).toBe(text);
});

test.each([
  ["spaces", "param  p=.50 within 0 .. 1e0", "param p = .50 within 0..1e0\n"],
  ["brackets stay", "let a=( (b) )*-f( x ,y, )", "let a = ((b)) * -f(x, y)\n"],
  ["three dots", "set S = 0 ..  .5 by .1", "set S = 0 .. .5 by .1\n"],
  ["blank lines", "\n\n# a\n\n\n\n# b\nlet a = 1   # c\n\n\n", "# a\n\n# b\nlet a = 1 # c\n"],
  ["nothing", " \n", ""],
  ["only a comment", "# a", "# a\n"],
  ["line ends", "let a=1\r\n# b\r\nlet b=2", "let a = 1\r\n# b\r\nlet b = 2\r\n"],
  ["blocks", "policy p { s . a=1 }\nstage s {\n\n}", "policy p {\n  s.a = 1\n}\nstage s {}\n"],
  ["a short formula is joined", "let a = 1 +\n2", "let a = 1 + 2\n"],
  [
    "braces and lists that begin a line stay open",
    "param m[S,S] = [\n[1,0],[0,1]]",
    "param m[S, S] = [\n  [1, 0],\n  [0, 1],\n]\n",
  ],
  [
    "comments after operators",
    "let a = b + # born\n  c - # came\n  d # died",
    "let a =\n  b # born\n  + c # came\n  - d # died\n",
  ],
  [
    "comments around commas",
    "set S = {a # one\n, b, # two\n# end\n}",
    "set S = {\n  a, # one\n  b, # two\n  # end\n}\n",
  ],
  [
    "a long range moves below",
    `state ${"x".repeat(80)} in grid 0..2 * k by 1`,
    `state ${"x".repeat(80)}\n  in grid 0..2 * k by 1\n`,
  ],
  [
    "numbers fill their lines",
    `param p[S] = [${"0.125, ".repeat(20)}]`,
    `param p[S] = [\n ${" 0.125,".repeat(14)}\n ${" 0.125,".repeat(6)}\n]\n`,
  ],
  [
    "a rule stays on the line of its bracket",
    `random w ~ normal(mean: ${"m".repeat(50)}, sd: ${"s".repeat(50)}) nodes 5`,
    `random w ~ normal(\n  mean: ${"m".repeat(50)},\n  sd: ${"s".repeat(50)},\n) nodes 5\n`,
  ],
])("%s", async (_, text, expected) => {
  expect(await formatted(text)).toBe(expected);
});

test("a file that does not parse is refused", async () => {
  await expect(formatted("let a = 1\r\nlet b = *")).rejects.toMatchObject({
    diagnostics: [{ code: "syntax", span: { start: 19 } }],
  });
});

test("as a plugin, it goes by the file's name and prettier's options", async () => {
  const options = { filepath: "m.mdp", plugins: [plugin] };
  expect(await prettier("let a = b + c + d", { ...options, printWidth: 14, tabWidth: 4 })).toBe(
    "let a =\n    b + c + d\n",
  );
  await expect(prettier("\nlet a = *", options)).rejects.toThrow(/Expected a value.*\(2:9\)/);
});

describe("on random texts", () => {
  const texts = randomTexts(300, 1).filter((text) => parsed(text).diagnostics.length === 0);

  /** The trees hold each declaration's description. */
  function meaningOf(text: string) {
    const { file, diagnostics } = parsed(text);
    return { diagnostics, description: file.description, trees: file.declarations.map(outline) };
  }

  /** Tokens and comments, in order. Commas and operators may move past a comment. */
  function wordsOf(text: string) {
    const words = text.match(/"[^"]*"|#.*\S|[\p{L}\d_]+|[^\s,]/gu)!;
    return words.filter((word) => !/^([-+*/<>=]|and|or)$/.test(word));
  }

  const tokensOf = (text: string) =>
    tokenize(text)
      .tokens.map(({ image }) => image)
      .filter((image) => image !== ",");

  test("most of them parse", () => {
    expect(texts.length).toBeGreaterThan(280);
  });

  test("it keeps meaning, tokens and comments, and is idempotent", async () => {
    for (const text of texts) {
      const once = await formatted(text);
      expect(meaningOf(once), text).toEqual(meaningOf(text));
      expect(tokensOf(once), text).toEqual(tokensOf(text));
      expect(wordsOf(once), text).toEqual(wordsOf(text));
      expect(await formatted(once), text).toBe(once);
    }
  });
});
