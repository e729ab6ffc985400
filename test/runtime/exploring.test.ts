// Models with too many combinations of states, held against the same models without the padding.
import { describe, expect, test } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { fewestReachable } from "../../src/runtime/engines/rows/walks.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { StateSpace } from "../../src/runtime/mdp/state-space.js";
import { expectNear } from "../support/assertions.js";
import { CROSSINGS, crossedModel, sourceOf } from "../support/crossed-models.js";
import { codeOf, planned, refusal } from "../support/models.js";
import { seeds, showing } from "../support/random-models.js";

/** Adds 1e10 combinations, of which the process keeps to one. */
function padded({ lines, stages, starts }) {
  const keep = "next pad[k in 1..5] = pad[k]";
  return sourceOf({
    lines: [...lines, "state pad[1..5] in 1..100"],
    stages: stages.map((stage) => ({ ...stage, body: [...stage.body, keep] })),
    starts: [...starts, "pad[1..5] = 77"],
  });
}

test("exploring finds the value that solving every state does, with every feature", async () => {
  const seen = CROSSINGS.filter((all) => !/passive|active|hidden/.test(all.join()));
  let count = 0;
  for (const seed of seeds(24, 24)) {
    const description = crossedModel(seed, seen[seed % seen.length]);
    const { source, params } = description;
    if (/grid|nodes|quantiles/.test(source)) continue;
    await showing(description, seed, async () => {
      const options = { params, thorough: seed % 2 === 0 };
      const whole = await (await planned(source, { params })).solve().catch(codeOf);
      const large = await planned(padded(description), options);
      const explored = await large.solve().catch(codeOf);
      if (typeof whole === "string") return expect(explored).toBe(whole);
      expect(explored.states).toBeLessThanOrEqual(whole.states);
      expectNear(explored.value, whole.value, 1e-5);
      count++;
    });
  }
  expect(count).toBeGreaterThan(10);
});

describe("a walk on a line that is too long to list", () => {
  const source = `
    state n in 0..1e12
    action push in bool
    random moves ~ bernoulli(if push then 0.5 else 0.25)
    next n = n - moves
    stop when mod(n, 1000) == 0
    reward steps = 1
    minimize total steps
    policy idle { push = false }
    start n = 5010`;

  test("covers what the start and each asked state lead to, and says so of any other", async () => {
    const model = await planned(source);
    const solution = await model.solve({ at: { n: 9003 } });
    expect(solution.states).toBe(11 + 4);
    expectNear(solution.value, 20, 1e-4);
    expectNear(solution.at({ n: 9002 }).value, 4, 1e-4);
    expect(() => solution.at({ n: 9004 })).toThrow(/only the 15 states that can be reached/);
  });

  test("is evaluated and simulated", async () => {
    const model = await planned(source);
    const { policies } = await model.evaluate({ policy: ["optimal", "idle"], at: { n: 3 } });
    expect(policies.map(({ rewards }) => Math.round(rewards.steps.mean))).toEqual([6, 12]);
    const {
      policies: [{ rewards }],
    } = await model.simulate({ runs: 400 });
    expectNear(rewards.steps.mean, 20, 4 * rewards.steps.se);
  });

  test("shows a fault only where the process can get", async () => {
    const faulty = (n) => planned(source.replace("steps = 1", `steps = 1 + 0 / (n - ${n})`));
    expectNear((await (await faulty(4999)).solve()).value, 20, 1e-4);
    expect(await refusal((await faulty(5001)).solve())).toBe("undefined-value");
  });

  test("is still refused without a start", async () => {
    const model = await planned(source.replace("start n = 5010", ""));
    expect(await refusal(model.solve())).toBe("too-large");
  });
});

test("random walks give a lower bound on what can be reached, which is large only if that is", async () => {
  const fewestOf = async (moving) => {
    const text = `
      state n[1..6] in 0..99
      random u[1..6] ~ choice(0..99)
      next n[k in 1..6] = if k <= ${moving} then u[k] else n[k]`;
    const { definition } = await compileSource({ path: "model.mdp", text }, files);
    const program = new Program(definition);
    return fewestReachable(new StateSpace(program, { order: program.states }), [0]);
  };
  for (const moving of [1, 3]) {
    expect(await fewestOf(moving)).toBeLessThan(100 ** moving);
    expect(await fewestOf(moving)).toBeGreaterThan(100 ** moving / 4);
  }
  expect(await fewestOf(6)).toBeGreaterThan(2e7);
});
