import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { folder } from "../model/support.js";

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
