import fc from "fast-check";
import { expect, test } from "vitest";
import { tokenize } from "../../src/compiler/syntax/lexer.js";
import { MAX_ERRORS } from "../../src/compiler/syntax/limits.js";
import { parse, parseExpression, parseSet } from "../../src/compiler/syntax/parse.js";
import { TYPE_OF_SPELLING } from "../../src/compiler/syntax/tokens.js";
import { standardModels } from "./support.js";

const word = fc.constantFrom(
  ...TYPE_OF_SPELLING.keys(),
  "x",
  "1",
  '"a"',
  "\n",
  "\n  ",
  ...`' && %% %/% %in% ? ; <- // ² – “ ( ) c seq const init function`.split(" "),
  "",
);

const mutation = fc
  .tuple(fc.constantFrom(...standardModels), fc.noBias(fc.nat()), word)
  .map(([{ text }, place, replacement]) => {
    const { tokens } = tokenize(text);
    const { startOffset, end } = tokens[place % tokens.length];
    return text.slice(0, startOffset) + replacement + text.slice(end);
  });

test.each([
  ["random text", fc.string({ unit: "binary" })],
  ["random ASCII", fc.string({ unit: "binary-ascii", size: "medium" })],
  ["token soup", fc.array(word, { maxLength: 40, size: "max" }).map((words) => words.join(" "))],
  ["one-token mutations of the standard models", mutation],
])("%s: errors are few, and point into the text", (_, texts) => {
  const isReportedSoundly = (text: string) => {
    for (const read of [parse, parseExpression, parseSet]) {
      const { diagnostics } = read({ path: "fuzz.mdp", text });
      expect(diagnostics.length).toBeLessThanOrEqual(MAX_ERRORS);
      for (const { span, message, fix } of diagnostics) {
        expect(span!.start <= span!.end && span!.end <= text.length).toBe(true);
        expect(message).not.toMatch(/undefined|NaN|NAME/);
        const spans = (fix?.edits ?? []).map(({ span }) => span).sort((a, b) => a.start - b.start);
        const ends = [...spans.flatMap(({ start, end }) => [start, end]), text.length];
        expect(ends).toEqual(ends.toSorted((a, b) => a - b));
      }
    }
  };
  fc.assert(fc.property(texts, isReportedSoundly), { seed: 1, numRuns: 300 });
});
