import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { edited } from "../../src/base/diagnostics/edits.js";
import { LINT_CODES } from "../../src/base/diagnostics/lint-codes.js";
import { folder } from "../model/support.js";
import { codesOf, lintsOf } from "./support.js";

const page = readFileSync("docs/lints.md", "utf8");
const without = (diff, sign) =>
  diff.replace(RegExp(`^[${sign}].*\n`, "gm"), "").replace(/^./gm, "");
const examples = [...page.matchAll(/^### (\S+)$[^]*?```diff\n([^]*?)```/gm)].map(
  ([, code, diff]) => ({
    code,
    before: without(diff, "+"),
    after: without(diff, "-"),
  }),
);

test("docs/lints.md has an example of every lint", () => {
  expect(examples.map(({ code }) => code)).toEqual(LINT_CODES);
});

test.each(examples)("$code: only the example before draws it", async ({ code, before, after }) => {
  for (const keepOpen of [false, true]) {
    expect(await codesOf(before, { keepOpen })).toEqual([code]);
    expect(await codesOf(after, { keepOpen })).toEqual([]);
  }
});

test.each(examples)(
  "$code: a fix mends it, and a comment silences it",
  async ({ code, before }) => {
    const [{ fix, span }] = await lintsOf(before);
    if (fix) expect(await codesOf(edited(before, fix.edits))).toEqual([]);
    const line = before.lastIndexOf("\n", span.start) + 1;
    const allowed = `${before.slice(0, line)}# allow ${code}\n${before.slice(line)}`;
    expect(await codesOf(allowed)).toEqual(code === "bad-allow" ? [code] : []);
  },
);

test("each lint, as the command shows it", async () => {
  const models = Object.fromEntries(examples.map(({ code, before }) => [`${code}.mdp`, before]));
  const { status, stderr } = await folder(models).mdpc("check", ...Object.keys(models));
  expect(status).toBe(0);
  const messages = stderr.trim().split("\n\n");
  const pages = examples.map(({ before }, k) => `${before}\n${messages[k]}\n`);
  await expect(pages.join(`\n${"=".repeat(80)}\n`)).toMatchFileSnapshot("lints.snap.txt");
});

test("--strict makes a lint an error", async () => {
  const { before } = examples.find(({ code }) => code === "discount-rate");
  expect(await folder({ "m.mdp": before }).json("lint m.mdp --strict")).toMatchObject({
    status: 1,
    states: 10,
    lints: 1,
    tables: [{ gives: ["age"], reads: ["age", "fell"], rows: 20 }],
    diagnostics: [{ severity: "error", code: "discount-rate", line: 5, fix: { edits: [{}] } }],
  });
});
