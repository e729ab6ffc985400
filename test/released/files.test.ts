// The files in files/ were written by release 0.1.0. Users' files like them must open in every later one.
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { VERSION } from "../../src/base/values/version.js";
import { unpack } from "../../src/editor/playground/link.js";
import { Drafts } from "../../src/editor/playground/page/drafts.js";
import { readSolutionFile, writeSolutionFile } from "../../src/host/solution-file.js";
import { defineModel } from "../../src/runtime.js";
import { FOUND_POLICY } from "../../src/runtime/search/saved-schema.js";
import { PLANS } from "../../src/runtime/solving/stored-schema.js";
import { folder, root, solved } from "../model/support.js";
import { expectNear } from "../support/assertions.js";

const { json, path, read } = folder();
for (const from of ["../../examples", "files"])
  cpSync(new URL(from, import.meta.url), path("."), { recursive: true });

test.each([
  ["fire.solution", "std:fire", 20.823851],
  ["tiger.solution", "std:sumatran-tiger", 1405.2871],
  ["mallard.solution", "std:mallard", 0.87078515],
  ["fishery.solution", "fishery.mdp", 6.6027502],
  ["weed.solution", "weed.mdp --points 11", 150.95539],
  ["herd.solution", "herd.mdp", 6828.7306],
])("%s is used without solving again, and loses no field", async (file, model, value) => {
  const result = await json(`solve ${model} --load ${file}`);
  expect(result.diagnostics).toEqual([]);
  expectNear(result.value, value, 1e-5 * value);
  const { plans } = readSolutionFile(path(file));
  const again = PLANS.write(PLANS.read(plans));
  for (const [key, plan] of plans) expect(again.get(key)).toMatchObject(plan);
});

test.each([
  ["fire-policy.csv", "std:fire", 20.823851],
  ["fitted.json", "std:fire", 20.718533],
  ["herd-fitted.json", "herd.mdp", 6828.7306],
  ["herd-genetic.json", "herd.mdp", 6714.3542],
  ["herd-rollout.json", "herd.mdp", 6714.3542],
  ["herd-q-learning.json", "herd.mdp", 6828.7306],
])("the policy %s earns what it did", async (file, model, value) => {
  const { policies } = await json(`evaluate ${model} --policy ${file} --steps 1`);
  expectNear(Object.values(policies[0].rewards)[0].mean, value, 1e-5 * value);
  if (file.endsWith(".csv")) return;
  const { policy } = JSON.parse(read(file));
  expect(FOUND_POLICY.write(FOUND_POLICY.read(policy))).toMatchObject(policy);
});

test("a playground link and a draft open with their table and their slider", async () => {
  const { link, storage } = JSON.parse(read("playground.json"));
  const getItem = { value: (key) => storage[key] };
  vi.stubGlobal("localStorage", Object.defineProperties(storage, { getItem }));
  const drafts = new Drafts();
  const [{ key, name }] = drafts.list();
  const project = await unpack(link);
  expect([name, drafts.open(key)]).toEqual(["Moor", project]);
  vi.unstubAllGlobals();

  const files = Object.fromEntries(project.files.map(([file, bytes]) => [file, atob(bytes)]));
  const params = Object.fromEntries(project.settings);
  expectNear((await solved(project.text, { files, params })).value, (5 * 3) / (1 - 0.5), 1e-4);
});

describe("what only its own version can use", () => {
  test("the version is the package's", () =>
    expect(VERSION).toBe(JSON.parse(readFileSync(`${root}/package.json`, "utf8")).version));

  test.each(["r/DESCRIPTION", "python/pyproject.toml"])("clients/%s has that version too", (file) =>
    expect(/^version\W+([\d.]+)/im.exec(readFileSync(`${root}/clients/${file}`, "utf8"))[1]).toBe(
      VERSION,
    ),
  );

  test.each([undefined, "0.1.5"])("a checkpoint of version %s is passed over", async (version) => {
    const { model } = readSolutionFile(path("fire.solution"));
    const progress = new Map([["weights 1000000000000, horizon", {}]]);
    const file = `fire-${version}.solution`;
    writeSolutionFile(path(`${file}.checkpoint`), { model, plans: new Map(), progress, version });
    expect(await json(`solve std:fire --save ${file}`)).toMatchObject({
      value: expect.closeTo(20.8239, 3),
      resumed: false,
      diagnostics: [{ severity: "warning", message: expect.stringContaining("another version") }],
    });
  });

  test("a sweep starts afresh beside another version's work, and says so once", async () => {
    mkdirSync(path(`stay.csv.work/${"5e".repeat(16)}`), { recursive: true });
    const sweep = () => json("sweep std:fire --vary stay=0.4,0.5 --out stay.csv");
    expect(await sweep()).toMatchObject({
      solved: 2,
      diagnostics: [{ severity: "warning", message: expect.stringContaining("another version") }],
    });
    expect(await sweep()).toMatchObject({ reused: 2, diagnostics: [] });
  });

  test.each([undefined, "0.1.5"])("a module of version %s is to be compiled again", (version) =>
    expect(() => defineModel({}, "", version)).toThrow(/Compile the model again/),
  );
});
