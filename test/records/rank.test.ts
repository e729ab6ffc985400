import { describe, expect, test } from "vitest";
import { folder, rowsOf } from "../model/support.js";
import { expectRefused, near } from "./support.js";

// It is best to keep until age 3: V1 = 10 + V2 / 2, V2 = 12 + V3 / 2 and V3 = 6 - 4 + V1 / 2.
const V1 = 16.5 / 0.875;
const culling = -4 + V1 / 2;
const [V3, V4] = [6 + culling, 1 + culling];
const V2 = 12 + V3 / 2;
const [first, second, third] = [V2, V3, V4].map((value) => value / 2 - culling);

const spelled = (action, culls) => `
  state age in 1..4
  action ${action}
  next age = if ${culls} then 1 else min(age + 1, 4)
  reward gain = -age - (${culls})
  maximize total gain, discount 0.5`;
const SPELLINGS = {
  "first.mdp": ["fate in {cull, keep}", "fate == cull"],
  "keep.mdp": ["keep in bool", "not keep"],
  "early.mdp": ["replace in bool\naction feed in {low, high}", "replace"],
  "calf.mdp": ["fate in {stay, leave}\naction calf in {rear, sell}", "fate == leave"],
  "count.mdp": ["tries in 1..5", "tries == 1"],
  "both.mdp": ["fate in {keep, sell, cull}", "fate != keep"],
};

const { json, read } = folder({
  "m.mdp": `
    param milk[1..4] = [10, 12, 6, 1]
    state age in 1..4
    action fate in {keep, cull}
    require age < 4 or fate == cull
    next age = if fate == keep then age + 1 else 1
    reward gain = milk[age] - 4 * (fate == cull)
    reward cost = -gain
    maximize total gain, discount 0.5`,
  ...Object.fromEntries(Object.entries(SPELLINGS).map(([name, one]) => [name, spelled(...one)])),
  "cows.csv": "cow,age\n@a,1\nlost,\nb,2\nc,3\nd,4",
  "twice.csv": "cow,age\na,2\nb,1\na,1",
});
const rank = (options, ...more) => json(`rank m.mdp --by cow --tolerance 1e-9 ${options}`, ...more);

describe.concurrent("rank", () => {
  test.each(["maximize total gain", "minimize total cost"])("pay-offs under %s", async (aim) => {
    const result = await rank("--data cows.csv --objective", `${aim}, discount 0.5`);
    expect(result.ranking).toMatchObject([
      { name: "d", action: { fate: "cull" }, retention: null, margin: null },
      { name: "c", action: { fate: "cull" }, retention: near(third), margin: near(-third) },
      { name: "b", action: { fate: "keep" }, retention: near(second), margin: near(second) },
      { name: "@a", action: { fate: "keep" }, retention: near(first) },
      { name: "lost", action: null, note: "no age" },
    ]);
    expect(result.diagnostics).toMatchObject([{ severity: "warning", line: 3 }]);
  });

  test("--cull turns the list round, and --out writes a formula as text", async () => {
    await rank("--data cows.csv --cull fate=keep --out list.csv");
    const rows = rowsOf(read("list.csv"));
    expect(rows.map(({ cow }) => cow)).toEqual(["'@a", "b", "c", "d", "lost"]);
    expect(+rows[0].retention).toEqual(near(-first));
  });

  test.each([
    ["first.mdp", { fate: "cull" }],
    ["keep.mdp", { keep: false }],
    ["early.mdp", { replace: true }],
  ])("in %s, culling is known by its name", async (file, against) => {
    expect((await json(`rank ${file} --data cows.csv`)).against).toEqual(against);
  });

  test.each(["count.mdp", "both.mdp", "calf.mdp"])("in %s, it must be named", async (file) => {
    expectRefused(await json(`rank ${file} --data cows.csv`), "usage", 0, /--cull \w+=VALUE/);
  });

  test("an animal's rows need --time, and then the latest counts", async () => {
    expectRefused(await rank("--data twice.csv"), "duplicate", 4, /line 2.*--time/);
    expect((await rank("--data twice.csv --time age")).ranking).toMatchObject([
      { name: "a", state: { age: 2 } },
      { name: "b" },
    ]);
  });
});
