import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folder, root } from "../model/support.js";
import { until } from "../sweep/support.js";

/** A long horizon gives work that no machine finishes before it is stopped. */
const endless = `state n in 0..999
action a in 0..3
random w ~ choice(-20..20)
next n = clamp(n + w + a, 0, 999)
reward r = sin(n) - a / 10
start n = 0
maximize total r, discount 0.9999999, horizon 1e7
policy idle { a = 0 }`;

const stoppedShort = (reason) => ({
  status: 3,
  converged: false,
  diagnostics: expect.arrayContaining([
    expect.objectContaining({ code: "stopped-short", message: expect.stringMatching(reason) }),
  ]),
});

describe.concurrent("stopping short", () => {
  const { json, mdpc } = folder({ "m.mdp": endless, "long.mdp": endless.replace("1e7", "20000") });

  test.each([
    "solve m.mdp",
    "simulate m.mdp --policy idle --steps 5000 --runs 1000000",
    "evaluate m.mdp --policy idle",
  ])("%s heeds --time-limit", async (line) => {
    expect(await json(`${line} --time-limit 0.5`)).toMatchObject(stoppedShort(/Stopped/));
  });

  test("simulate heeds a time limit that falls while it is solving", async () => {
    const result = await json("simulate long.mdp --runs 100000 --time-limit 2");
    expect(result).toMatchObject(stoppedShort(/Stopped/));
  });

  test.skipIf(process.platform === "win32")("progress shows, and Ctrl-C gives bounds", async () => {
    const running = mdpc("solve std:mallard-stocks --set step=0.25 --tolerance 1e-12 --json");
    let progress = "";
    while (!/bounds/.test(progress)) [progress] = await once(running.child.stderr, "data");
    running.child.kill("SIGINT");
    const { status, stdout } = await running;
    const result = { status, ...JSON.parse(stdout) };
    expect(result).toMatchObject(stoppedShort(/Ctrl-C/));
    expect(result.lower).toBeLessThan(result.upper);
  });
});

describe
  .skipIf(process.platform === "win32")
  .concurrent("work that never asks whether to stop", () => {
    /** Runs a command whose main thread falls into an endless loop once `when` holds. */
    function stuck(line, when = "true") {
      const home = folder({
        "m.mdp": endless,
        "t.csv": "earlier",
        "stuck.cjs": `const fs = require("fs");
      if (require("worker_threads").isMainThread && !process.send)
        setInterval(async () => {
          await null;
          if (!(${when})) return;
          fs.writeSync(2, "stuck\\n");
          for (;;);
        }, 20).unref();`,
      });
      const command = ["-r", "./stuck.cjs", join(root, "dist/bin/mdpc.cjs")];
      const running = home.node(...command, ...line.split(" "), "--json");
      let said = "";
      running.child.stderr.on("data", (text) => (said += text));
      const isStuck = until(() => said.includes("stuck"));
      const result = running.then(({ status, stdout }) => ({
        status,
        ...JSON.parse(stdout || "{}"),
      }));
      return { ...home, child: running.child, isStuck, result };
    }
    const hasDraft = 'fs.readdirSync(".").some((name) => name.endsWith(".part"))';
    const writing = "evaluate m.mdp --policy idle --steps 100000 --out t.csv";

    test("is broken off at the time limit", async () => {
      const { result } = stuck("evaluate m.mdp --policy idle --time-limit 1");
      expect(await result).toMatchObject(stoppedShort(/Stopped before/));
    });

    test("is broken off by Ctrl-C, and leaves no draft", async () => {
      const { child, isStuck, result, list, read } = stuck(
        writing,
        `process.uptime() > 2 && ${hasDraft}`,
      );
      await isStuck;
      child.kill("SIGINT");
      expect(await result).toMatchObject(stoppedShort(/Stopped before/));
      expect([list(), read("t.csv")]).toEqual([["m.mdp", "stuck.cjs", "t.csv"], "earlier"]);
    });

    test.each(["SIGTERM", "SIGKILL"])("is ended by %s, and leaves no draft", async (signal) => {
      const { child, isStuck, result, list, read } = stuck(writing, hasDraft);
      await isStuck;
      child.kill(signal);
      await result;
      expect(child.signalCode).toBe(signal);
      expect([list(), read("t.csv")]).toEqual([["m.mdp", "stuck.cjs", "t.csv"], "earlier"]);
    });

    test.skipIf(process.platform !== "linux")("a sweep's busy workers end with it", async () => {
      const { mdpc } = folder({ "m.mdp": `param unused = 1\n${endless}` });
      const { child } = mdpc("sweep m.mdp --vary unused=1,2");
      // A process that has ended has no command line, or no entry.
      const entry = (pid, name) => {
        try {
          return readFileSync(`/proc/${pid}/${name}`, "utf8");
        } catch {
          return "";
        }
      };
      const workers = () =>
        entry(child.pid, `task/${child.pid}/children`)
          .split(" ")
          .filter((pid) => pid && entry(pid, "cmdline").includes("--work="));
      await until(() => workers().length > 0);
      const [worker] = workers();
      const scratch = entry(worker, "cmdline").split("\0").at(-2);
      child.kill("SIGTERM");
      await once(child, "close");
      await until(() => entry(worker, "cmdline") === "");
      expect(existsSync(scratch)).toBe(false);
    });
  });
