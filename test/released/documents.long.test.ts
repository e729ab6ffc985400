// Programs read the commands' JSON, so it keeps the fields and the numbers of the last release.
import { cpSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { folder } from "../model/support.js";
import { CALLS } from "./calls.js";
import { abridged, departures } from "./documents.js";

const { json, path } = folder();
for (const from of ["../../examples", "files"])
  cpSync(new URL(from, import.meta.url), path("."), { recursive: true });
const lines = readFileSync(new URL("documents.jsonl", import.meta.url), "utf8").trim();
const pinned = new Map(lines.split("\n").map((line) => JSON.parse(line)));

const RELEASED_MODELS = new Set(pinned.get("init").models.map(({ name }) => name));

test.each(CALLS)("$line", async ({ line, isSampled }) => {
  const [was, now] = [pinned.get(line), await json(line)];
  // New standard models may stand beside the released ones.
  if (line === "init") now.models = now.models.filter(({ name }) => RELEASED_MODELS.has(name));
  expect(departures(was, abridged(now), { isSampled })).toEqual([]);
});

test("a lost field, a new type, a longer list and a moved number are departures", () => {
  const was = { lost: 1, typed: 1, list: [1], moved: 1, bounded: { value: 2, lower: 1, upper: 3 } };
  const now = { typed: "1", list: [1, 1], moved: 1.01, bounded: { value: 3, lower: 3, upper: 3 } };
  const paths = departures(was, { ...now, added: 1 }, {}).map((line) => line.split(":")[0]);
  expect(paths).toEqual([".lost", ".typed", ".list", ".moved"]);
});
