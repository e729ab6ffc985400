// The command on machines that are not as a developer's: other Nodes, limits, full disks.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cgroupMemory, processLimits } from "../../src/host/limits.js";
import { folder, root } from "../model/support.js";

const isLinux = process.platform === "linux";
const command = join(root, "dist/bin/mdpc.cjs");
const coin = `param gain = 1
state s in 0..1
action a in bool
next s ~ bernoulli(0.5)
reward r = gain * a
reward effort = a
maximize total r, discount 0.5
start s = 0`;

/** `script` gets Node and the arguments as "$@". */
function inShell(script, cwd, ...args) {
  const all = ["-c", script, "sh", process.execPath, ...args];
  return spawnSync("sh", all, { cwd, encoding: "utf8" });
}

test("bytecode is offered only to the Node that made it", async () => {
  const spy = `const vm = require("vm");
  vm.Script = class extends vm.Script {
    constructor(code, options) { super(code, options); console.error(Boolean(options.cachedData)); }
  };`;
  const { node } = folder({
    "same.cjs": spy,
    "other.cjs": `${spy} Object.defineProperty(process, "version", { value: "v20.0.0" });`,
  });
  const run = (name) => node("-r", `./${name}.cjs`, command, "--version");
  expect(await run("same")).toMatchObject({ status: 0, stderr: "true\n" });
  expect(await run("other")).toMatchObject({ status: 0, stderr: "false\n" });
});

describe("limits on memory", () => {
  const reading = (files) => (path) => files[path] ?? "";

  test("the tightest enclosing cgroup counts", () => {
    const job = "/sys/fs/cgroup/slurm/job_7";
    const second = {
      "/proc/self/cgroup": "0::/slurm/job_7/step_0/user/task_0\n",
      [`${job}/step_0/user/task_0/memory.max`]: "max\n",
      [`${job}/memory.max`]: "2000\n",
      "/sys/fs/cgroup/slurm/memory.max": "9000\n",
    };
    expect(cgroupMemory(reading(second))).toBe(2000);
    expect(cgroupMemory(reading({ ...second, [`${job}/step_0/memory.high`]: "900\n" }))).toBe(900);
    const first = {
      "/proc/self/cgroup": "5:cpu:/other\n4:memory:/slurm/job_7/step_0\n0::/\n",
      "/sys/fs/cgroup/memory/slurm/job_7/step_0/memory.limit_in_bytes": "9223372036854771712\n",
      "/sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes": "3000\n",
    };
    expect(cgroupMemory(reading(first))).toBe(3000);
    expect(cgroupMemory(reading({}))).toBe(Infinity);
  });

  test("the soft limits of the process count", () => {
    const table =
      "Max data size   unlimited   unlimited   bytes\nMax address space   80   90   bytes\n";
    const read = reading({ "/proc/self/limits": table });
    expect(processLimits(read)).toEqual({ addresses: 80, data: Infinity });
  });

  const limited = 'ulimit -v 8000000 && exec "$@"';
  const { path } = folder({
    "m.mdp": coin,
    "c.mdp": `${coin}\nsubject to total effort <= 1.5, discount 0.5`,
    "uses.mjs": `import { readFileSync } from "node:fs";
    import { compile } from ${JSON.stringify(join(root, "dist/index.js"))};
    const { model } = await compile(readFileSync("c.mdp", "utf8"));
    await model.solve().catch(({ message }) => console.log(message));`,
  });

  test.skipIf(!isLinux).each([
    ["solve m.mdp --engine factored", { value: expect.closeTo(2, 5) }],
    ["solve c.mdp", { value: expect.closeTo(1.5, 5) }],
    ["sweep c.mdp --vary gain=2", { converged: true }],
    ["simulate m.mdp --threads 64 --runs 20000", { converged: true }],
  ])("%s works under ulimit -v", (line, expected) => {
    const { status, stdout } = inShell(limited, path(""), command, ...line.split(" "), "--json");
    expect({ status, ...JSON.parse(stdout) }).toMatchObject({ status: 0, ...expected });
  });

  test.skipIf(!isLinux)("the library names the option that Node then needs", () => {
    expect(inShell(limited, path(""), "uses.mjs").stdout).toMatch(/disable-wasm-trap-handler/);
  });
});

describe.concurrent("outputs", () => {
  const refusal = (message) => ({
    status: 2,
    diagnostics: [{ message: expect.stringMatching(message) }],
  });

  test.each([
    ["solve m.mdp --out t.csv", "t.csv"],
    ["solve m.mdp --save t.solution", "t.solution"],
    ["fmt m.mdp", "m.mdp"],
  ])("%s keeps a write-protected file", async (line, name) => {
    const text = coin.replace("gain = 1", "gain=1");
    const { json, path, read } = folder({ "m.mdp": text, [name]: text });
    fs.chmodSync(path(name), 0o444);
    expect(await json(line)).toMatchObject(refusal(/write-protected/));
    expect(read(name)).toBe(text);
  });

  test("an input is known under another name", async () => {
    const { json, path } = folder({ "m.mdp": coin, "p.csv": "name,value\ngain,2\n" });
    fs.linkSync(path("p.csv"), path("q.csv"));
    expect(await json("solve m.mdp --params p.csv --out q.csv")).toMatchObject(refusal(/inputs/));
  });

  test.skipIf(process.platform === "win32")("two outputs cannot share a file", async () => {
    const { json, path } = folder({ "m.mdp": coin });
    fs.symlinkSync(".", path("here"));
    expect(await json("solve m.mdp --out t --save here/t")).toMatchObject(refusal(/Two of/));
  });

  test("a rerun clears the drafts of processes that are gone, and no others", async () => {
    const gone = spawnSync(process.execPath, ["--version"]).pid;
    const kept = [`.t.csv.${process.pid}.part`, `.u.csv.${gone}.part`];
    const drafts = [...kept, `.t.csv.${gone}.part`].map((name) => [name, ""]);
    const { mdpc, list } = folder({ "m.mdp": coin, ...Object.fromEntries(drafts) });
    await mdpc("solve m.mdp --out t.csv");
    expect(list()).toEqual([...kept, "m.mdp", "t.csv"]);
  });

  test.skipIf(!isLinux).each(["solve std:fire", "solve std:fire --json", "--help"])(
    "%s says plainly that the standard output is full",
    (line) => {
      const { status, stderr } = inShell('"$@" > /dev/full', root, command, ...line.split(" "));
      expect([status, stderr.trim()]).toEqual([
        2,
        "error[file]: Cannot write to the standard output: the disk is full.",
      ]);
    },
  );
});
