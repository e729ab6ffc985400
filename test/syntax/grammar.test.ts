import { describe, expect, test } from "vitest";
import { tokenize } from "../../src/compiler/syntax/lexer.js";
import { ModelParser } from "../../src/compiler/syntax/model-parser.js";
import { ebnf, lookaheadTable } from "./grammar-files.js";
import { railroad } from "./railroad.js";
import { declarationsOf, outline, standardModels } from "./support.js";

test("the grammar passes chevrotain's validations", () => {
  expect(() => new ModelParser({ analyse: true })).not.toThrow();
});

describe("generated files are current (npx vitest run test/syntax/grammar --update)", () => {
  test.each([
    ["src/compiler/syntax/lookahead-table.ts", lookaheadTable],
    ["grammar/mdp.ebnf", ebnf],
    ["grammar/railroad.html", railroad],
  ])("%s", async (path, make) => {
    await expect(make(new ModelParser({ analyse: true }))).toMatchFileSnapshot(`../../${path}`);
  });
});

test("the lookahead table decides as chevrotain's analysis does", () => {
  const analysed = new ModelParser({ analyse: true });
  for (const source of standardModels) {
    analysed.load(source, tokenize(source.text).tokens);
    expect(outline(analysed.model())).toBe(outline(declarationsOf(source.text)));
  }
});
