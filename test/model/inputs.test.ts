import { describe, expect, test } from "vitest";
import { workbook } from "../formats/support.js";
import { faultOf, modelOf, rewarding, solved, valueOf } from "./support.js";

describe("imports", () => {
  test("a file is added once, however it is named, and paths follow the importing file", async () => {
    const files = {
      "lib/a.mdp": 'import "b.mdp"\nparam a[1..1] = b',
      "lib/b.mdp": 'set K from "k.csv"\nparam b = sum(k for k in K)',
      "lib/k.csv": "K\n3\n4\n",
    };
    const imports = 'import "lib/a.mdp"\nimport "./lib/../lib/b.mdp"';
    expect(await valueOf("a[1]", imports, { files })).toBe(7);
  });

  test("files may import each other", async () => {
    const files = { "a.mdp": 'import "m.mdp"\nimport "a.mdp"\nlet a = 2 * one' };
    expect(await valueOf("a", 'import "a.mdp"', { files })).toBe(2);
  });

  test("std: names a standard model", async () => {
    expect((await solved('import "std:fire"\nimport "std:fire"')).states).toBe(91);
  });

  test("a fault is placed in the file that has it", async () => {
    const fault = await faultOf(rewarding("1", 'import "a.mdp"'), {
      files: { "a.mdp": "\n\nlet a = nothing" },
    });
    expect(fault).toMatchObject({ file: expect.stringMatching(/a\.mdp$/), line: 3, column: 9 });
  });
});

describe("tables", () => {
  const links = `set Patch from "t.csv"
    param link[Patch, Patch] from "t.csv" else 0.5`;

  test("a set is the distinct cells of its column, and else fills missing rows", async () => {
    const files = {
      "t.csv": "link,Patch2,Patch,note\n2,south,north,x\n3,north,north,\n4,north,south,",
    };
    expect(await valueOf("link[north, south]", links, { files })).toBe(2);
    expect(await valueOf("sum(link[p, q] for p in Patch for q in Patch)", links, { files })).toBe(
      9.5,
    );
  });

  test("a workbook is read as a CSV file is", async () => {
    const files = {
      "t.xlsx": workbook({
        Sheet1: [
          ["Age", "survival"],
          [1, 0.5],
          [2, 0.75],
        ],
      }),
    };
    const declarations = 'set Age from "t.xlsx"\nparam survival[Age] from "t.xlsx"';
    expect(await valueOf("sum(a * survival[a] for a in Age)", declarations, { files })).toBe(2);
  });

  test.each([
    ["a row given twice", "1,0.5\n1,0.5\n2,0.5", 3, /twice/],
    ["an index outside its set", "1,0.5\n3,0.5", 3, /Age/],
    ["a value outside its bounds", "1,0.5\n2,1.5", 3, /s\[2\]/],
    ["a word for a number", "1,high\n2,0.5", 2, /high/],
    ["an empty cell", "1,\n2,0.5", 2, /s\[1\]/],
  ])("%s is placed in the table", async (_, rows, line, cause) => {
    const source = rewarding("s[1]", 'set Age = 1..2\nparam s[Age] from "t.csv" within 0..1');
    expect(await faultOf(source, { files: { "t.csv": `Age,s\n${rows}\n` } })).toMatchObject({
      file: expect.stringMatching(/t\.csv$/),
      line,
      message: expect.stringMatching(cause),
    });
  });
});

describe("parameters set from outside", () => {
  const source = rewarding(
    "derived + sum(p[l] for l in L) + 100 * (mode == high) + 1000 * on + sum(i for i in 1..n) + u",
    `set L = {low, high}
     param base = 1 within 0..5
     param derived = 2 * base
     param p[L] = 0
     param mode = low within L
     param on = false
     param n = 0 within 0..9 by 1
     unknown u ~ categorical {-1: 0.5, 1: 0.5}
     learning none`,
  );

  test.each([
    [{}, 2],
    [{ base: 2.5 }, 5],
    [{ base: 2.5, derived: 1 }, 1],
    [{ p: 3 }, 8],
    [{ p: [3, 4] }, 9],
    [{ p: { high: 4 } }, 6],
    [{ "p[high]": 4 }, 6],
    [{ mode: "high" }, 102],
    [{ on: true }, 1002],
  ])("%j, when compiling or when solving", async (params, value) => {
    expect((await solved(source, { params })).value).toBe(value);
    expect((await (await modelOf(source)).solve({ params })).value).toBe(value);
  });

  test("an unknown can be fixed", async () => {
    expect((await solved(source, { params: { u: 1 } })).value).toBe(3);
  });

  test("one that shapes a set can change only when compiling", async () => {
    expect((await solved(source, { params: { n: 3 } })).value).toBe(8);
    await expect((await modelOf(source)).solve({ params: { n: 3 } })).rejects.toThrow(/`n`/);
  });

  test.each([
    { base: 6 },
    { base: NaN },
    { base: "many" },
    { base: null },
    { base: [1, 2] },
    { bsae: 1 },
    { n: 1.5 },
    { p: [1] },
    { p: { middle: 1 } },
    { "p[middle]": 1 },
    { mode: "middle" },
    { on: 2 },
  ])("%j is refused", async (params) => {
    expect((await faultOf(source, { params })).code).toBe("usage");
    await expect((await modelOf(source)).solve({ params })).rejects.toMatchObject({
      diagnostics: [{ code: "usage" }],
    });
  });

  test.each([
    ["a reward", "log(k)", "", -1],
    ["a probability", "w", "random w ~ bernoulli(k)", 2],
    ["a derived parameter", "q", "param q = k / 2 within 0..1", 3],
    ["an index", "v[k]", "let v[i in 1..2] = i", 3],
  ])("a value that breaks %s is caught when solving", async (_, reward, declarations, k) => {
    const model = await modelOf(rewarding(reward, `param k = 1\n${declarations}`));
    await expect(model.solve({ params: { k } })).rejects.toMatchObject({
      diagnostics: [{ severity: "error" }],
    });
  });
});
