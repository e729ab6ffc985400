import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { sourceOf } from "../../src/compiler/model/load.js";
import { folder, rewarding, root, solved } from "../model/support.js";

const [UNTIDY, TIDY] = ["# Søer\nparam år=2\n", "# Søer\nparam år = 2\n"];

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
const SAVINGS = Object.entries({
  bom: (text) => Buffer.from(`\ufeff${text}`),
  crlf: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  cr: (text) => Buffer.from(text.replaceAll("\n", "\r")),
  "utf-16le": utf16,
  "utf-16be": (text) => utf16(text).swap16(),
  "windows-1252": (text) => Buffer.from(text, "latin1"),
});

test.each(SAVINGS)("a model saved with %s means the same", async (_, saved) => {
  const bytes = saved(rewarding("år\t*\t3", TIDY));
  expect((await solved(sourceOf({ identity: "", path: "", bytes }).text)).value).toBe(6);
});

test("fmt keeps each file's encoding and line ends", async () => {
  const { mdpc, path } = folder(
    Object.fromEntries(SAVINGS.map(([name, saved]) => [name, saved(UNTIDY)])),
  );
  expect(await mdpc("fmt", ...SAVINGS.map(([name]) => name))).toMatchObject({ status: 0 });
  for (const [name, saved] of SAVINGS) expect(readFileSync(path(name)), name).toEqual(saved(TIDY));
});

test("fmt rewrites what it can, through links, and touches nothing else", async () => {
  const damaged = Buffer.concat([Buffer.from(`\ufeff${UNTIDY}# `), Buffer.from([0xff])]);
  const { json, path, read, list } = folder({
    real: UNTIDY,
    tidy: TIDY,
    broken: "let  a <- 1",
    damaged,
  });
  symlinkSync("real", path("link"));
  chmodSync(path("real"), 0o660);
  const { ino } = statSync(path("tidy"));
  expect(await json("fmt broken damaged link tidy std:fire")).toMatchObject({
    status: 1,
    models: [
      { model: "link", changed: true },
      { model: "tidy", changed: false },
      { model: "std:fire", changed: false },
    ],
    diagnostics: [
      { code: "syntax", file: "broken" },
      { code: "file", file: "damaged" },
    ],
  });
  expect([read("real"), read("broken")]).toEqual([TIDY, "let  a <- 1"]);
  expect(readFileSync(path("damaged"))).toEqual(damaged);
  expect(lstatSync(path("link")).isSymbolicLink()).toBe(true);
  expect(statSync(path("real")).mode & 0o777).toBe(0o660);
  expect(statSync(path("tidy")).ino).toBe(ino);
  expect(list()).toEqual(["broken", "damaged", "link", "real", "tidy"]);
});

test("--check only reports", async () => {
  const { json, mdpc, read } = folder({ "m.mdp": UNTIDY, "tidy.mdp": TIDY });
  expect(await json("fmt --check m.mdp tidy.mdp")).toMatchObject({
    status: 1,
    diagnostics: [{ code: "layout", file: "m.mdp" }],
  });
  expect(read("m.mdp")).toBe(UNTIDY);
  expect(await mdpc("fmt --check tidy.mdp")).toMatchObject({ status: 0 });
});

test("prettier's own command takes the package's plugin", async () => {
  const { node, path, read, write } = folder({ "m.mdp": `let a = ${"bb+".repeat(17)}1` });
  write("node_modules/.keep", "");
  symlinkSync(root, path("node_modules/mdpc"), "junction");
  await node(
    `${root}/node_modules/prettier/bin/prettier.cjs`,
    "--plugin",
    "mdpc/prettier",
    "--write",
    "m.mdp",
  );
  expect(read("m.mdp")).toBe(`let a = ${"bb + ".repeat(17)}1\n`);
});
