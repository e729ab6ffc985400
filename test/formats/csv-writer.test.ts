import fc from "fast-check";
import { expect, test } from "vitest";
import { csvLine, CsvWriter } from "../../src/formats/csv-writer.js";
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

test("a long table has the same lines as its rows give one by one", () => {
  const cells = ["a", "é, ü", "=1", "x".repeat(60), 0.25, -1, NaN, true, null];
  const rows = Array.from({ length: 3000 }, (_, k) =>
    [k >> 8, k >> 1, k >> 5, k % 7 || k, k >> 6].map((own, column) =>
      column === 1 ? own / 7 : cells[own % cells.length],
    ),
  );
  rows.splice(100, 0, ["short"], []);
  const writer = new CsvWriter();
  const parts = rows.flatMap((row, k) => {
    writer.add(row);
    return k % 999 === 0 ? [writer.take()] : [];
  });
  expect(Buffer.concat([...parts, writer.take()]).toString()).toBe(rows.map(csvLine).join(""));
});
