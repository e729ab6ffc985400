// The library's tasks against the command's JSON.
import { Command } from "commander";
import { describe, expect, test } from "vitest";
import * as mdpc from "../../src/index.js";
import { folder } from "../model/support.js";

const PEST = `param spread = 0.4 within 0..1
param price = 2
state pests in 0..3
action spray in bool
random grows ~ bernoulli(spread)
next pests = if spray then 0 else min(pests + grows, 3)
reward cost = pests + price * spray
reward sprays = spray
minimize total cost, discount 0.8
start pests = 0
policy late { spray = pests == 3 }`;
const UNSURE = `${PEST.replace(/param spread.*/, "unknown spread ~ categorical {0.2: 0.5, 0.7: 0.5}")}\nlearning passive`;
const ROWS = [0, 0, 1, 1, 2].map((count, k) => ({ year: k + 1, count, spray: false }));

const { json, path, read, list, write } = folder({
  "pest.mdp": PEST,
  "unsure.mdp": UNSURE,
  "counts.csv": ["year,count,spray", ...ROWS.map((row) => Object.values(row).join())].join("\n"),
  "two.pomdp":
    "discount: 0.5\nvalues: reward\nstates: 2\nactions: 1\nT: 0 uniform\nR: 0 : 1 : * 3\n",
});
const pest = path("pest.mdp");
const RECORDS = "--data counts.csv --time year --column pests=count";
const records = { data: path("counts.csv"), time: "year", column: { pests: "count" } };

/** As the command prints it from within the folder. */
function printed(result) {
  return JSON.parse(JSON.stringify(result).replaceAll(path("x").slice(0, -1), ""));
}

describe.concurrent("the library gives the JSON of", () => {
  test.each([
    ["check pest.mdp", "check", {}],
    [
      "solve pest.mdp --set price=3 --at pests=2 --refine",
      "solve",
      { params: { price: 3 }, at: { pests: 2 }, refine: true },
    ],
    [`solve unsure.mdp ${RECORDS}`, "solve", records],
    ["solve pest.mdp --trade-off=less\tsprays", "tradeOff", { reward: "sprays", wanted: "less" }],
    [
      "simulate pest.mdp --policy late --truth spread=0.9 --runs 20",
      "simulate",
      { policy: "late", truth: { spread: 0.9 }, runs: 20 },
    ],
    [
      "evaluate pest.mdp --policy optimal --policy late --steps 2",
      "evaluate",
      { policy: ["optimal", "late"], steps: 2 },
    ],
    ["explain pest.mdp --at pests=1 --at pests=3", "explain", { at: [{ pests: 1 }, { pests: 3 }] }],
    ["explain pest.mdp --rules 1", "rules", { rules: 1 }],
    [`update unsure.mdp ${RECORDS}`, "update", records],
    ["voi unsure.mdp --runs 20", "voi", { runs: 20 }],
    [`fit pest.mdp ${RECORDS} --estimate spread`, "fit", { ...records, estimate: "spread" }],
    [
      "rank pest.mdp --data counts.csv --column pests=count --cull spray=true",
      "rank",
      { ...records, time: undefined, cull: { spray: true } },
    ],
    [
      "search pest.mdp --method fitted --effort 0.01 --runs 50",
      "search",
      { method: "fitted", effort: 0.01, runs: 50 },
    ],
    [
      "sweep pest.mdp --vary price=1..9\tby\t1 --at pests=1",
      "sweep",
      { vary: "price=1..9 by 1", at: { pests: 1 } },
    ],
  ])("%s", async (line, task, options) => {
    const result = await mdpc[task](path(line.split(" ")[1]), options);
    expect({ status: 0, ...printed({ ...result, found: undefined }) }).toEqual({
      ...(await json(line)),
      models: undefined,
    });
  });

  test.each([
    ["report pest.mdp --extra-time 0", "report", "pest.html", { extraTime: 0 }],
    ["export pest.mdp", "exportModel", "pest.pomdp", {}],
    ["import two.pomdp --discount 0.9", "importModel", "two.mdp", { discount: 0.9 }],
  ])("%s, and its file", async (line, task, output, options) => {
    const result = await mdpc[task](path(line.split(" ")[1]), { ...options, output: path(output) });
    const written = read(output);
    // Only the names of options differ.
    const spelt = (text) => text.replaceAll("extraTime", "--extra-time");
    expect(await json(`${line} -o ${output}`)).toEqual({
      status: 0,
      ...JSON.parse(spelt(JSON.stringify(printed(result)))),
    });
    expect(read(output)).toBe(spelt(written));
  });
});

test.each([
  ...["check", "simulate", "evaluate", "update", "voi", "fit", "rank", "search", "report"].map(
    (name) => [name, name, []],
  ),
  ["solve", "solve", ["tradeOff"]],
  ["explain", "explain", ["rules"]],
  ["sweep", "sweep", ["slurm", "sbatch", "tasks", "work"]],
  ["import", "importModel", []],
  ["export", "exportModel", []],
])("each option of the command %s is one of the task %s", async (name, task, elsewhere) => {
  const program = new Command();
  const [add] = Object.values(await import(`../../dist/cli/commands/${name}.js`));
  add(program, () => {});
  const names = program.commands[0].options
    .map((option) => option.attributeName())
    .filter((own) => !["json", "set", ...elsewhere].includes(own));
  const options = Object.fromEntries([...names, "final"].map((own) => [own, 1]));
  await expect(mdpc[task](pest, options)).rejects.toThrow("has no option `final`");
});

test.each([null, undefined, NaN])("%s in a row is a value that was not recorded", async (blank) => {
  const data = ROWS.with(4, { ...ROWS[4], count: blank });
  const { estimates } = await mdpc.fit(pest, { ...records, data, estimate: "spread" });
  expect(estimates.spread.value).toBeCloseTo(1 / 3, 4);
});

test("a model can be text, and a table a list of rows", async () => {
  const { estimates } = await mdpc.fit(
    { text: PEST },
    { ...records, data: ROWS, estimate: ["spread"] },
  );
  expect(estimates.spread.value).toBeCloseTo(2 / 4, 4);
  const table = [0, 1, 2, 3].map((pests) => ({ pests, spray: pests === 3 }));
  const { policies } = await mdpc.evaluate({ text: PEST }, { policy: [table, "late"] });
  expect(policies[0].rewards.cost.mean).toBeCloseTo(policies[1].rewards.cost.mean, 9);
  const { scenarios } = await mdpc.sweep(pest, { scenarios: [{ price: 0 }] });
  expect(scenarios[0].value).toBeCloseTo(0, 6);
});

test("the command opens what the library saves, and the library a found policy's contents", async () => {
  const { value, saved } = await mdpc.solve(pest, { save: path("pest.solution") });
  expect(saved).toBe(path("pest.solution"));
  expect(await json("solve pest.mdp --load pest.solution")).toMatchObject({
    value,
    diagnostics: [],
  });
  await expect(mdpc.solve(pest, { load: saved, params: { price: 3 } })).rejects.toThrow(
    /other parameters/,
  );

  await mdpc.search(pest, { effort: 0.01, runs: 20, gap: false, save: path("found.json") });
  const { policies } = await mdpc.evaluate(pest, {
    policy: [JSON.parse(read("found.json")), path("found.json")],
  });
  expect(policies[0].rewards.cost.mean).toBe(policies[1].rewards.cost.mean);
});

test.each([
  ["solve", { parms: {} }, /no option `parms`. Did you mean `params`/],
  ["solve", { timeLimit: -1 }, /`timeLimit` must be a positive/],
  ["solve", { engine: "dense" }, /`engine` must be sparse or factored/],
  ["solve", { at: "pests=1" }, /`at` must be an object/],
  ["solve", { out: "policy.xlsx" }, /^`out` writes CSV/],
  ["fit", {}, /needs `data` and `estimate`/],
  ["search", { method: "fited" }, /`method` must be.*Did you mean `fitted`/],
  ["explain", {}, /say where with `at`/],
  ["rank", { data: ROWS, cull: { spray: true } }, /^data\b.*`column: { "pests": "HEADING" }`/],
])("%s with %j names the library's options", async (task, options, message) => {
  await expect(mdpc[task](pest, options)).rejects.toThrow(message);
});

test("a fault has its place and cause, and leaves an older file as it was", async () => {
  write("kept.csv", "old");
  const text = PEST.replace("pests + price", "1 / pests + price");
  await expect(
    mdpc.evaluate({ text, path: "bad.mdp" }, { out: path("kept.csv") }),
  ).rejects.toMatchObject({
    message: expect.stringMatching(/^bad.mdp:7:15: `1 \/ pests` is infinite/),
    diagnostics: [{ file: "bad.mdp", line: 7, witness: { pests: 0 } }],
  });
  expect(read("kept.csv")).toBe("old");
  expect(list().filter((name) => name.endsWith(".part"))).toEqual([]);
});

test("a signal stops a sweep with what it has", async () => {
  const stop = new AbortController();
  const onProgress = ({ done }) => done > 0 && stop.abort();
  const options = { vary: "price=1..5000 by 1", signal: stop.signal, onProgress };
  const { converged, solved, diagnostics } = await mdpc.sweep(pest, options);
  expect(converged).toBe(false);
  expect(diagnostics).toMatchObject([
    { message: `Stopped by the signal, with ${solved} of 5,000 scenarios done.` },
  ]);
});

test("a model's units do not take the place of the sites that `update` lists", async () => {
  const text = UNSURE.replace("reward cost", 'reward cost "€"');
  const data = ["north", "south"].flatMap((site) => ROWS.map((row) => ({ ...row, site })));
  const { units } = await mdpc.update({ text }, { data, by: "site", column: { pests: "count" } });
  expect(units.map(({ name }) => name)).toEqual(["north", "south"]);
});
