// The ways in, for the tests of the checker, the commands and the compiled modules.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, inject } from "vitest";
import { compile } from "../../src/index.js";

export { compile };
export { LIMITS } from "../../src/compiler/model/limits.js";

export const root = fileURLToPath(new URL("../..", import.meta.url));

export const standardModels = Object.fromEntries(
  fs
    .readdirSync(join(root, "stdlib-models"))
    .filter((file) => file.endsWith(".mdp"))
    .map((file) => [file.slice(0, -4), fs.readFileSync(join(root, "stdlib-models", file), "utf8")]),
);

/** A new folder that holds these files, and in which the built command can be run. */
export function folder(files = {}) {
  const home = fs.mkdtempSync(join(inject("scratch"), "case-"));
  const path = (name) => join(home, name);
  const write = (name, content) => {
    fs.mkdirSync(dirname(path(name)), { recursive: true });
    fs.writeFileSync(path(name), content);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);

  function node(...args) {
    const env = { ...process.env, MDPC_DEBUG: "" };
    const child = spawn(process.execPath, args, { cwd: home, env, timeout: 100_000 });
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"])
      child[stream].setEncoding("utf8").on("data", (text) => (output[stream] += text));
    const done = new Promise((resolve) =>
      child.on("close", (status) => resolve({ status, ...output })),
    );
    return Object.assign(done, { child });
  }

  /** The line is split at spaces; what follows it is passed whole. */
  const mdpc = (line, ...more) =>
    node(join(root, "dist/bin/mdpc.cjs"), ...line.split(" ").filter(Boolean), ...more);

  return {
    path,
    write,
    read: (name) => fs.readFileSync(path(name), "utf8"),
    list: () => fs.readdirSync(home).sort(),
    node,
    mdpc,
    async json(line, ...more) {
      const { status, stdout } = await mdpc(line, ...more, "--json");
      return { status, ...JSON.parse(stdout) };
    },
  };
}

/** Without the lints, which have tests of their own. */
export async function compileWith(source, { files, ...options } = {}) {
  const path = files && folder({ ...files, "m.mdp": source }).path("m.mdp");
  const { model, diagnostics } = await compile(source, { path, ...options });
  return { model, diagnostics: diagnostics.filter(({ severity }) => severity === "error") };
}

export async function modelOf(source, options) {
  const { model, diagnostics } = await compileWith(source, options);
  expect(diagnostics).toEqual([]);
  return model;
}

export async function solved(source, options) {
  return (await modelOf(source, options)).solve({ threads: 1, asDiscretised: true });
}

export async function faultsOf(source, options) {
  return (await compileWith(source, options)).diagnostics;
}

export async function faultOf(source, options) {
  const faults = await faultsOf(source, options);
  expect(faults).toHaveLength(1);
  return faults[0];
}

/** A model whose value is that of the expression, in which the state `one` is 1. */
export function rewarding(expression, declarations = "") {
  return `reward result = ${expression}
${declarations}
state one in {1}
next one = one
start one = 1
maximize total result, horizon 1`;
}

export async function valueOf(expression, declarations, options) {
  return (await solved(rewarding(expression, declarations), options)).value;
}

/** The rows of a CSV text without quoted cells, by heading. */
export function rowsOf(text) {
  const [header, ...rows] = text
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  return rows.map((row) => Object.fromEntries(header.map((name, k) => [name, row[k]])));
}
