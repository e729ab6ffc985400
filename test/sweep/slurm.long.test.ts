// Against a real Slurm of one node, from slurm.sh: around this run, or else started here.
// Its arrays have at most 3 tasks.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { folder } from "../model/support.js";
import { bakery, until } from "./support.js";

const found = spawnSync("sh", [
  "-c",
  'PATH="$PATH:/usr/sbin"; for p in slurmctld slurmd sbatch munged; do command -v $p || exit 1; done',
]);
const isSkipped = found.status !== 0 && process.env.MDPC_TESTS !== "all";
if (isSkipped)
  console.warn("Skipping the tests on Slurm: install slurmctld, slurmd, slurm-client and munge.");

const slurm = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();

/** The tasks of one test, by the comment that it gave them. */
function tasksOf(comment) {
  return slurm("squeue", "--noheader", "--array", "--states=all", "--format=%k %F %i %m %l")
    .split("\n")
    .map((line) => line.split(" "))
    .filter(([own]) => own === comment)
    .map(([, array, id, memory, time]) => ({ array, id, memory, time }));
}

async function started() {
  const script = fileURLToPath(new URL("slurm.sh", import.meta.url));
  // It lasts until its input ends, and so no longer than this process.
  const cluster = spawn(script, ["sh", "-c", "echo $SLURM_CONF; cat"], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const [ready] = await Promise.race([once(cluster.stdout, "data"), once(cluster, "exit")]);
  expect(String(ready)).toMatch(/slurm.conf/);
  process.env.SLURM_CONF = String(ready).trim();
  return cluster;
}

describe.skipIf(isSkipped).concurrent("sweep --slurm", () => {
  const line = "sweep m.mdp --vary fee=0..25";
  let cluster, local;

  beforeAll(async () => {
    if (!process.env.MDPC_TEST_SLURM) cluster = await started();
    const { mdpc, read } = folder({ "m.mdp": bakery });
    await mdpc(`${line} --out t.csv`);
    local = read("t.csv");
  }, 60_000);

  afterAll(async () => {
    cluster?.stdin.end();
    if (cluster?.exitCode === null) await once(cluster, "exit");
  }, 30_000);

  test("survives Ctrl-C and a killed task, under any path, and gathers the local table", async () => {
    const out = `it's 100%j "$(touch x)"\n#SBATCH --hold/t.csv`;
    const { mdpc, json, read, write } = folder({ "m.mdp": bakery, [out]: "" });
    const args = [`${line} --slurm --sbatch=--comment=odd --out`, out];
    const held = mdpc(...args, "--sbatch=--hold");
    await until(() => tasksOf("odd").length > 0);
    held.child.kill("SIGINT");
    expect(await held).toMatchObject({
      status: 3,
      stderr: expect.stringMatching(/tasks on Slurm go on/),
    });

    write("m.mdp", `# The tasks have the model as it was.\n${bakery}`);
    const again = json(...args);
    const tasks = tasksOf("odd");
    expect(tasks).toHaveLength(3);
    slurm("scancel", tasks[0].id);
    slurm("scontrol", "release", tasks[0].array);
    expect(await again).toMatchObject({ status: 0, converged: true });
    expect(read(out)).toBe(local);
    // The first, one for what the killed task left, and one to locate the switch.
    expect(new Set(tasksOf("odd").map(({ array }) => array)).size).toBe(3);
  });

  test("asks for more memory when that ran out, and gives up in the end", async () => {
    const { json, path } = folder({
      "m.mdp": bakery,
      // Stands in for a solve that needs more than the planner thought.
      "hungry.cjs": `if (process.env.SLURM_MEM_PER_NODE < 400) {
        globalThis.held = Buffer.alloc(4e8, 1);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
      }`,
      "doomed.cjs": 'require("fs").appendFileSync = () => process.kill(process.pid, "SIGKILL");',
    });
    const sweep = (name) =>
      json(
        `sweep m.mdp --vary fee=1 --slurm --out ${name}.csv --sbatch=--comment=${name}`,
        `--sbatch=--export=ALL,NODE_OPTIONS=--require=${path(`${name}.cjs`)}`,
      );
    const [hungry, doomed] = await Promise.all([sweep("hungry"), sweep("doomed")]);
    expect(hungry).toMatchObject({ status: 0, converged: true });
    const [less, more] = tasksOf("hungry")
      .map(({ memory }) => parseInt(memory))
      .sort();
    expect(more / less).toBeCloseTo(2, 1);
    expect(doomed).toMatchObject({
      status: 1,
      diagnostics: [{ code: "scenario", message: expect.stringMatching(/killed 4 times/) }],
    });
    expect(readFileSync(path("doomed.csv"), "utf8")).toMatch(/killed 4 times/);
  });

  test.each([
    ["--partition=none", /invalid partition/i],
    ["-p brief", /would never start/],
  ])("says what Slurm will not do (%s)", async (option, message) => {
    const { json } = folder({ "m.mdp": bakery });
    expect(await json(`${line} --slurm --out t.csv --sbatch`, option)).toMatchObject({
      status: 1,
      diagnostics: [{ code: "cluster", message: expect.stringMatching(message) }],
    });
  });
});
