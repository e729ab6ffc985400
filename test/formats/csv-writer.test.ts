import fc from "fast-check";
import { expect, test } from "vitest";
import { csvLine } from "../../src/formats/csv-writer.js";
import { select } from "./support.js";

test("writes each kind of cell", () => {
  expect(csvLine(["a", 0.1 + 0.2, -2, true, null, -Infinity, NaN])).toBe(
    "a,0.30000000000000004,-2,true,,-Inf,NA\n",
  );
  expect(csvLine(['5" pot', "a,b", "a\nb", "a;b"])).toBe('"5"" pot","a,b","a\nb","a;b"\n');
});

test("formulas are written as text", () => {
  expect(csvLine(["=1+1", "+a", "-a", "@a", " =a", "-1.5"])).toBe("'=1+1,'+a,'-a,'@a,' =a,-1.5\n");
});

test("what is written reads back the same", async () => {
  const label = fc
    .string({ unit: fc.constantFrom(..."aø ,;|\t\"'=+-@") })
    .map((text) => text.trim());
  const number = fc.oneof(
    fc.double({ noNaN: true }),
    fc.integer({ min: -9999, max: 9999 }).map((n) => n / 1000),
  );
  const row = fc.tuple(
    label,
    number.map((n) => n + 0),
    fc.option(fc.boolean()),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(row, { minLength: 1 }), async (rows) => {
      const header = ["label", "x[1, 2]", "kept"];
      const table = await select([header, ...rows].map(csvLine).join(""), header);
      const read = Array.from({ length: table.rowCount }, (_, r) => [
        table.text(r, "label"),
        table.number(r, "x[1, 2]"),
        table.boolean(r, "kept") ?? null,
      ]);
      expect(read).toEqual(rows);
    }),
    { numRuns: 300 },
  );
});
