import { expect, test } from "vitest";
import { machine } from "../../src/host/machine.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { Pool } from "../../src/runtime/threads/pool.js";
import { expectNear } from "../support/assertions.js";
import { model } from "../support/models.js";

// Three stocks that do not interact, so that the value is the sum of three small models' values.
// Together they are enough work to start threads, in sizes that no tile divides.
const SIZES = { a: 37, b: 29, c: 23 };
const stock = (name) => `
  state ${name} in 0..${SIZES[name] - 1}
  action take_${name} in 0..2
  require take_${name} <= ${name}
  random born_${name} ~ binomial(size: 6, prob: 0.1 + ${name} / 200)
  next ${name} = min(floor(0.9 * (${name} - take_${name})) + born_${name}, ${SIZES[name] - 1})`;
const stocks = (names, objective) => `
  ${names.map(stock).join("")}
  reward r = ${names.map((name) => `sqrt(take_${name}) + ${name} / 20`).join(" + ")}
  maximize ${objective}
  start ${names.map((name) => `${name} = 11`).join(", ")}`;

test.each(["total r, horizon 6", "total r, discount 0.98", "average r"])(
  "`%s` is the sum of its parts, and the same on 1, 2 and 3 threads",
  async (objective) => {
    const names = Object.keys(SIZES);
    let sum = 0;
    for (const name of names)
      sum += (await (await model(stocks([name], objective))).solve({ engine: "sparse" })).value;

    const whole = await model(stocks(names, objective));
    const points = Array.from({ length: 37 }, (_, a) => ({ a, b: (5 * a) % 29, c: (7 * a) % 23 }));
    const results = [];
    for (const threads of [1, 2, 3]) {
      const solution = await whole.solve({ engine: "factored", threads });
      expect(solution.converged).toBe(true);
      expectNear(solution.value, sum, 2e-6 * sum);
      results.push(points.map((point) => solution.at(point)));
    }
    expect(results[1]).toEqual(results[0]);
    expect(results[2]).toEqual(results[0]);
  },
);

test("a policy leads where it does in each part, and alike on 1 and 3 threads", async () => {
  const objective = "total r, discount 0.9";
  const evaluated = async (names, options) =>
    (await (await model(stocks(names, objective))).evaluate({ steps: 3, ...options })).policies[0];
  const whole = await evaluated(Object.keys(SIZES), { engine: "factored", threads: 3 });
  expect(await evaluated(Object.keys(SIZES), { engine: "factored", threads: 1 })).toEqual(whole);
  for (const name of Object.keys(SIZES)) {
    const part = await evaluated([name], { engine: "sparse" });
    expectNear(whole.byStep[3].states[name].mean, part.byStep[3].states[name].mean, 1e-10);
    expectNear(whole.longRun[name].mean, part.longRun[name].mean, 1e-5);
  }
});

test("the pool resolves pauses in the tasks' order, and throws the first task's fault", async () => {
  const resolved = [];
  const work = {
    begin: () => (faulty) =>
      function* (task, out) {
        if (faulty.includes(task)) throw new Error(`task ${task}`);
        if (task % 3 === 0) yield async () => resolved.push(task);
        out[0] = task ** 2;
      },
  };
  const context = { host: machine, threads: 1, monitor: new ProgressMonitor() };
  const pool = new Pool(context, work, [], null, { tasks: 7, numbers: 7 });
  expect([...(await pool.map([], 7, 1))]).toEqual([0, 1, 4, 9, 16, 25, 36]);
  expect(resolved).toEqual([0, 3, 6]);
  await expect(pool.map([5, 2], 7, 1)).rejects.toThrow("task 2");
});
