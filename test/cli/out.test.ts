import { describe, expect, test } from "vitest";
import { folder, rewarding, rowsOf } from "../model/support.js";

describe.concurrent("--out", () => {
  test("solve writes a row for each state and time", async () => {
    const { mdpc, read, list } = folder({ "p.csv": "old" });
    await mdpc("solve std:fire --out p.csv");
    const rows = rowsOf(read("p.csv"));
    expect(rows).toHaveLength(91 * 50);
    expect(rows[85]).toMatchObject({ time: "0", abundance: "6", years: "7", treatment: "burn" });
    expect(list()).toEqual(["p.csv"]);
  });

  test("simulate writes the steps that its mean comes from", async () => {
    const { json, read } = folder();
    const { policies } = await json("simulate std:fire --runs 20 --out s.csv");
    const rows = rowsOf(read("s.csv"));
    expect(rows).toHaveLength(20 * 51);
    const total = rows.reduce((sum, { step, extant }) => sum + 0.96 ** step * extant, 0);
    expect(total / 20).toBeCloseTo(policies[0].rewards.extant.mean, 9);
  });

  test("evaluate writes a distribution for each step", async () => {
    const { mdpc, read } = folder();
    await mdpc("evaluate std:fire --steps 3 --out e.csv");
    const totals = [0, 0, 0, 0];
    for (const { step, probability } of rowsOf(read("e.csv"))) totals[step] += Number(probability);
    expect(totals).toEqual(Array(4).fill(expect.closeTo(1, 12)));
  });

  test("a failure leaves the earlier file, and no draft", async () => {
    const { mdpc, read, list } = folder({ "m.mdp": rewarding("1 / 0"), "p.csv": "old" });
    expect((await mdpc("solve m.mdp --out p.csv")).status).toBe(1);
    expect([list(), read("p.csv")]).toEqual([["m.mdp", "p.csv"], "old"]);
  });

  test.each([
    "solve m.txt --out m.txt",
    "solve m.txt --out ./sub/../k.csv",
    "solve m.txt --params p.csv --out p.csv",
    "simulate m.txt --policy t.csv --out t.csv",
    "solve m.txt --out absent/x.csv",
    "solve m.txt --out sub",
    "solve m.txt --out x.xlsx",
  ])("%s is refused, and changes nothing", async (line) => {
    const files = {
      "m.txt": rewarding("p", 'set K from "k.csv"\nparam p = 1\naction a in K'),
      "k.csv": "K\n1\n",
      "p.csv": "name,value\np,2\n",
      "t.csv": "one,a\n1,1\n",
      "sub/keep": "",
    };
    const { mdpc, read, list } = folder(files);
    expect((await mdpc(line)).status).toBe(2);
    expect(Object.keys(files).map((name) => read(name))).toEqual(Object.values(files));
    expect(list()).toHaveLength(5);
  });
});
