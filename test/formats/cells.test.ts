import { expect, test } from "vitest";
import { column, fault, select } from "./support.js";

test.each([
  ["−1,5", -1.5],
  ["+.5", 0.5],
  ["5.", 5],
  ["7%", 0.07],
  ["12,5 %", 0.125],
  ["1,5E-03", 0.0015],
  ["1e+05", 1e5],
  ["-Inf", -Infinity],
  ["0.125", 0.125],
  ["0,125", 0.125],
  ["1234,567", 1234.567],
  ["1.234,5", 1234.5],
  ["1,234.5", 1234.5],
  ["1.234.567", 1234567],
  ["1\u202f234,5", 1234.5],
  ["1'234.5", 1234.5],
  ["NA", undefined],
  ["", undefined],
])("%s is %s", async (cell, value) => {
  expect(await column(`x;w\nA;${cell}\n`, "w")).toEqual([value]);
});

test.each(["12 kg", "1 2", "1,23,4", "0x10", "1e999", "-", ".", "NaN", "(5)", "1.2.3,4", "<5"])(
  "%s is not a number",
  async (cell) => {
    const text = `x;w\nA;${cell}\n`;
    expect(await fault(column(text, "w"))).toMatch(
      `table 2: \`${cell}\` in column \`w\` is not a number`,
    );
    expect((await select(text, ["w"])).tryNumber(0, "w")).toBeUndefined();
  },
);

test.each([
  ["w,x\n1.234,1\n", 1.234],
  ['w,x\n"1,234",0.5\n', 1234],
  ['w,x\n"1,234","0,5"\n', 1.234],
  ["w;x\n1.234;0,5\n", 1234],
  ["w;x\n1.234;0.5\n", 1.234],
  ["w;x\n1,234;0,5\n", 1.234],
  ["w;x\n1.234;0,5\n2.5;1\n", 1.234],
  ["w\tx\n1,234\t0.5\n", 1234],
])("the file settles %j", async (text, value) => {
  expect((await column(text, "w"))[0]).toBe(value);
});

test.each([
  "w;x\n1.234;1\n",
  "w;x\n1,234;1\n",
  "w\tx\n1.234\t1\n",
  'w,x\n"1,234",1\n',
  "w\n1,234\n",
  'w,x\n1.234,"0,5"\n',
  "w;x\n1.234;1\n0,5;1\n0.5;1\n",
  "w;time\n1,234;12.30\n",
  "w;day\n1.234;1.2.2024\n",
])("%j is ambiguous", async (text) => {
  expect(await fault(column(text, "w"))).toMatch(
    /^table 2: `1[.,]234` in column `w` could mean 1.234 or 1234.*Write 1[.,]2340 for the first or 1234/,
  );
  const table = await select(text, ["w"]);
  expect(() => table.tryNumber(0, "w")).toThrow("could mean");
});

test.each(["#DIV/0!", "#N/A", "#NAME?", "#VÆRDI!", "Err:502"])("%s is an error", async (cell) => {
  for (const as of ["number", "text", "boolean"] as const) {
    expect(await fault(column(`w\n${cell}\n`, "w", as))).toMatch("is a spreadsheet error");
  }
});

test.each(["01-Feb", "1.Mai", "Jan-05", "01.05.2024", "2024-01-02"])(
  "%s is a date",
  async (cell) => {
    expect(await fault(column(`w\n${cell}\n`, "w"))).toMatch("into dates");
  },
);

test("booleans", async () => {
  const values = await column("w\nTRUE\nfalse\nYes\nno\n1\n0.0\nNA\n", "w", "boolean");
  expect(values).toEqual([true, false, true, false, true, false, undefined]);
  expect(await fault(column("w\n2\n", "w", "boolean"))).toMatch("neither true nor false");
});
