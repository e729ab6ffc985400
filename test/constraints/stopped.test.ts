import { expect, test } from "vitest";
import { machine } from "../../src/host/machine.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { solve } from "../../src/runtime/constrained/any.js";
import { Interrupted, ProgressMonitor } from "../../src/runtime/context/progress.js";
import { compiled } from "../sweep/support.js";

const pump = (limit) => `state wear in 0..5
action renew in bool
random hit ~ choice(0..2)
next wear = if renew then 0 else min(wear + hit, 5)
reward cost = 7 * renew
reward leak = 1 + wear ^ 2
minimize average cost
subject to average leak <= ${limit}`;

/** Runs out when it is asked for the nth time. */
function watchFor(checks) {
  const stopper = new AbortController();
  const monitor = new ProgressMonitor({ signal: stopper.signal });
  const stopped = monitor.stopped.bind(monitor);
  monitor.stopped = (progress) => (checks-- <= 0 && stopper.abort(), stopped(progress));
  return monitor;
}

async function* stoppedEverywhere(source) {
  const { definition } = await compiled(source);
  for (let checks = 0; ; checks++) {
    const monitor = watchFor(checks);
    const outcome = await solve(new Program(definition), machine, {}, monitor).catch((e) => e);
    if (!(outcome instanceof Interrupted)) yield outcome;
    if (!monitor.expired) return;
  }
}

test("a solve that is stopped at any point keeps its limit and its bounds", async () => {
  const all = [];
  for await (const solution of stoppedEverywhere(pump(3))) all.push(solution);
  expect(all.flatMap(({ message }) => message ?? [])).toEqual([]);
  const { value } = all.at(-1).headline();
  expect(all.some(({ data }) => !data.converged)).toBe(true);
  for (const solution of all) {
    expect(solution.data.constrained.limits[0].level).toBeLessThan(3 + 1e-8);
    expect(solution.headline().lower).toBeLessThan(value + 1e-9);
    expect(solution.headline().upper).toBeGreaterThan(value - 1e-9);
  }
});

test("nor does it misstate the best level that can be had", async () => {
  for await (const { message } of stoppedEverywhere(pump(0.5)))
    expect(message).toContain("The least that can be had is 1.");
});
