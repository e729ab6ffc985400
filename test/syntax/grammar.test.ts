import { describe, expect, test } from "vitest";
import { tokenize } from "../../src/syntax/lexer.js";
import { ModelParser } from "../../src/syntax/model-parser.js";
import { ebnf, lookaheadTable } from "./grammar-files.js";

const analysed = new ModelParser({ analyse: true });

test("the grammar passes chevrotain's validations", () => {
  expect(() => new ModelParser({ analyse: true })).not.toThrow();
});

describe("generated files are up to date (npx vitest run test/syntax/grammar --update)", () => {
  test("the lookahead table", async () => {
    await expect(lookaheadTable(analysed)).toMatchFileSnapshot(
      "../../src/syntax/lookahead-table.ts",
    );
  });

  test("the EBNF", async () => {
    await expect(ebnf(analysed)).toMatchFileSnapshot("../../grammar/mdp.ebnf");
  });
});
