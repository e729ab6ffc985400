import { appendFileSync, existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { combined, scenariosIn, variedBy } from "../../src/tasks/sweep/scenarios.js";
import { locate } from "../../src/tasks/sweep/switches.js";
import { readTable } from "../../src/formats/table.js";
import { folder, rowsOf } from "../model/support.js";
import { planned } from "../support/models.js";
import { bakery, compiled, drift, journalsIn, until } from "./support.js";

/** A field is worth 10 × (1 - rain) left alone, 7 drained and 10 × rain - 1 in rice, a year. */
const field = `param rain = 0.5 within 0..1
param years = 2 within 1..9 by 1
state n in 0..years
action use in {graze, drain, rice}
next n = n
reward r = match use {graze: 10 * (1 - rain ^ 2), drain: 7, rice: 10 * rain - 1} / (rain != 0.125)
maximize total r, discount 0.5
start n = years`;

describe("scenarios", async () => {
  const model = await compiled(bakery);
  const table = async (text) => scenariosIn(model, await readTable(Buffer.from(text), "s.csv"));

  test.each([
    ["fee=1..3", [1, 2, 3]],
    ["p=0.3..0.4", [0.3, 0.31, 0.32, 0.33, 0.34, 0.35, 0.36, 0.37, 0.38, 0.39, 0.4]],
    ["fee={-1, 2}", [-1, 2]],
    ["trade", ["slack", "brisk"]],
    ["trade:brisk=0..1 by 0.5", [0, 0.5, 1]],
    ["learning", ["active", "passive", "none"]],
  ])("--vary %s", (text, values) => {
    expect(variedBy(model, [], text).list.flat()).toEqual(values);
  });

  test("a table is read as people save it", async () => {
    const { axes, list } = await table(
      "Plans\r\n\r\nScenario;Fee;TRADE\r\nbase;;\r\ndear;5,5;Brisk\r\nshut;Inf;NA\r\n",
    );
    expect(axes.map(({ name }) => name)).toEqual(["scenario", "fee", "trade"]);
    expect(list).toEqual([
      ["base", null, null],
      ["dear", 5.5, "brisk"],
      ["shut", "inf", null],
    ]);
  });

  test("what would be passed over, or is too much, is refused", async () => {
    await expect(table("fees,p\n1,0.5")).rejects.toThrow(/`fees`.*Did you mean `fee`/);
    const many = (name) => variedBy(model, [], `${name}=1..1000`);
    expect(() => combined([many("fee"), many("fee")])).toThrow(/twice/);
    expect(() => combined([many("fee"), many("p")])).toThrow(/1,000,000 scenarios/);
    expect(() => variedBy(model, [], "fee")).toThrow(/Give its values/);
  });
});

test("a switch is found in few solves where losses are smooth, and by halving where they jump", async () => {
  const sideAt = (lead) => (x) => {
    const [action, second] = lead(x) > 0 ? ["b", "a"] : ["a", "b"];
    return { x, verdict: { action, second, margin: Math.abs(lead(x)) } };
  };
  for (const [lead, most] of [
    [(x) => Math.exp(x) - Math.exp(0.3), 6],
    [(x) => (x > 0.3 ? 1e3 : -1), 40],
  ]) {
    const side = sideAt(lead);
    let probes = 0;
    const [{ low, high }] = await locate(
      side(0),
      side(1),
      async (x) => (probes++, side(x).verdict),
    );
    expect([low <= 0.3, high >= 0.3, high - low <= 1e-3]).toEqual([true, true, true]);
    expect(probes).toBeLessThanOrEqual(most);
    const [wide] = await locate(side(-500), side(500), async (x) => side(x).verdict);
    expect(wide.value).toBeCloseTo(0.3, 3);
  }
});

describe.concurrent("sweep", () => {
  test("locates switches, records a failure, and does only what is missing", async () => {
    const { json, read, write } = folder({ "m.mdp": field });
    const sweep = (set, ...more) => json("sweep m.mdp --out t.csv --vary", `rain=${set}`, ...more);
    const first = await sweep("{0, 0.125, 0.25, 1}", "--plot", "t.svg");
    expect(first).toMatchObject({ status: 1, solved: 4, diagnostics: [{ code: "scenario" }] });
    expect(first.scenarios.map(({ value }) => value)).toEqual(
      [20, null, 18.75, 18].map((value) => value && expect.closeTo(value, 6)),
    );
    expect(first.switches).toMatchObject([
      { from: { use: "graze" }, to: { use: "drain" }, value: expect.closeTo(Math.sqrt(0.3), 4) },
      { from: { use: "drain" }, to: { use: "rice" }, value: expect.closeTo(0.8, 4) },
    ]);
    const lines = read("t.csv").split("\n");
    expect(lines[2]).toMatch(/^2,0.125,start,+false,.*infinite/);
    expect(rowsOf(read("t.csv"))[3]).toMatchObject({ use: "rice", rain_switch: "0.8" });
    expect(read("t.svg")).toMatch(/graze/);

    write("m.mdp", `# Only a remark is new.\n${field}`);
    expect(await sweep("{0, 0.125, 0.25, 1, 0.9}")).toMatchObject({ solved: 1, reused: 4 });
    write("m.mdp", field.replace("drain: 7", "drain: 11"));
    const changed = await sweep("{0}");
    expect(changed).toMatchObject({
      status: 0,
      reused: 0,
      scenarios: [{ value: expect.closeTo(22, 6) }],
    });
  });

  test("agrees with solve over shapes, hypotheses, beliefs and objectives", async () => {
    const objective = "maximize average profit";
    const { json } = folder({
      "m.mdp": bakery,
      "s.csv": `fee,top,trade,trade:brisk,objective\n1,5,,,\n2,,brisk,,\n2,,,0.8,\n4,,,,${objective}\n5,,,,${objective}`,
    });
    const { status, scenarios } = await json("sweep m.mdp --scenarios s.csv --at sacks=4");
    expect(status).toBe(0);
    for (const { set, value, at } of scenarios) {
      const { objective, "trade:brisk": weight, ...params } = set;
      const model = await planned(bakery, { params, objective });
      const solved = await model.solve({ beliefs: weight && { "trade:brisk": weight } });
      const { action, value: there } = solved.at({ sacks: 4 });
      expect([value, at[0].value, at[0].action]).toEqual([
        expect.closeTo(solved.value, 5),
        expect.closeTo(there, 5),
        action,
      ]);
    }
  });

  test("traces the price of a constraint", async () => {
    const model = `param most = 0\n${field.replace("state n in 0..years", "state n in {2}")}\nreward grazed = use == graze\nsubject to total grazed <= most, discount 0.5`;
    const { mdpc, read } = folder({ "m.mdp": model });
    await mdpc("sweep m.mdp --out t.csv --vary most={0.5,0.75}");
    const numbers = rowsOf(read("t.csv")).map((row) =>
      [row.value, row.grazed_level, row.grazed_price].map(Number),
    );
    expect(numbers).toEqual(
      [
        [14.25, 0.5, 0.5],
        [14.375, 0.75, 0.5],
      ].map((row) => row.map((x) => expect.closeTo(x, 5))),
    );
  });

  test("gives the same table whatever the threads, and after kill -9", async () => {
    const model = drift(30, "discount 0.8");
    const { mdpc, json, path, read } = folder({ "m.mdp": model });
    const line = (out) => `sweep m.mdp --out ${out} --engine sparse --vary cost=0.1..0.2`;
    const killed = mdpc(`${line("a.csv")} --threads 1`);
    await until(() => journalsIn(path("a.csv")).length > 0);
    killed.child.kill("SIGKILL");
    await killed;
    expect(existsSync(path("a.csv"))).toBe(false);
    appendFileSync(journalsIn(path("a.csv"))[0], '0123456789abcdef {"key":"half a li');
    const [resumed, whole] = await Promise.all([
      json(`${line("a.csv")} --threads 1`),
      json(`${line("b.csv")} --threads 2`),
    ]);
    expect(resumed.reused).toBeGreaterThan(0);
    expect(read("a.csv")).toBe(read("b.csv"));
    const [cold, warm] = whole.scenarios;
    expect(warm.sweeps).toBeLessThan(cold.sweeps);
  });
});
