import { describe, expect, test } from "vitest";
import { expectEnclosed, expectNear } from "../support/assertions.js";
import { bestValues } from "../support/brute-force.js";
import { codeOf, planned, refusal } from "../support/models.js";
import { CRITERIA, randomModel, seeds, showing } from "../support/random-models.js";

const largestOf = (values) => values.reduce((most, x) => Math.max(most, Math.abs(x)), 0);

/** The tests' own solver splits a value between grid points too. */
const EXACT = { asDiscretised: true };

/** Each way to compile and solve a model, with the options that its calls take. */
async function* routesOf({ source, params }) {
  const plain = await planned(source, { params });
  yield ["sparse", plain, { ...EXACT, engine: "sparse" }];
  yield ["factored", plain, { ...EXACT, engine: "factored" }];
  yield [
    "thorough",
    await planned(source, { params, thorough: true }),
    { ...EXACT, engine: "factored" },
  ];
  const open = await planned(source, { keepOpen: true, thorough: true });
  yield ["open, sparse", open, { ...EXACT, engine: "sparse", params }];
  yield ["open, factored", open, { ...EXACT, engine: "factored", params }];
}

/** Whether some policy can go on for ever from some state, and collect nothing. */
function hasFreeLoop({ points, rows }) {
  const free = points.map((point) => rows(point, 0).filter(({ reward }) => reward === 0));
  const inside = new Set(points.keys());
  const stays = ({ next }) => [...next.keys()].every((state) => inside.has(state));
  for (let before; before !== inside.size;) {
    before = inside.size;
    for (const state of inside) if (!free[state].some(stays)) inside.delete(state);
  }
  return inside.size > 0;
}

/** Without explicit rows, only a free loop or gains that differ between states can keep the bounds apart. */
function mayStopShort(description, { engine }, values) {
  if (engine !== "factored") return false;
  if (description.criterion === "total") return hasFreeLoop(description);
  return description.criterion === "average" && Math.max(...values) - Math.min(...values) > 1e-5;
}

async function checkSmall(description) {
  const { criterion, sign, points, start } = description;
  const best = bestValues(description);
  // Whether a loop of rewards that cancel spoils the total is tested on models written for it.
  if (best.some(Number.isNaN)) return false;
  for await (const [route, model, options] of routesOf(description)) {
    const solving = model.solve({ ...options, threads: 1 });
    if (!Number.isFinite(best[start])) {
      const outcome = await solving.then(({ converged }) => converged, codeOf);
      // Sweeps alone cannot always tell an infinite total from a large one.
      const expected = options.engine === "factored" ? ["no-total", false] : ["no-total"];
      expect(expected, route).toContain(outcome);
      continue;
    }
    const solution = await solving;
    expect(solution.converged || mayStopShort(description, options, best), route).toBe(true);
    const answers = points.map((point) => solution.at(point));
    answers.forEach((answer, i) => {
      if (Number.isFinite(best[i]))
        expectEnclosed(answer, sign * best[i], `${route}: state ${i}`, 1e-11);
      else if (solution.converged)
        expect(answer.value, `${route}: state ${i}`).toBe(sign * best[i]);
    });
    expectEnclosed(solution, sign * best[start], `${route}: the start`, 1e-11);

    const isReported = (point, time, action) => {
      const reported = solution.at(criterion === "horizon" ? { ...point, time } : point).action;
      return Object.keys(action).every((name) => action[name] === reported[name]);
    };
    bestValues(description, isReported).forEach((earned, i) => {
      const promised = sign > 0 ? answers[i].lower : -answers[i].upper;
      if (Number.isFinite(promised))
        expect(earned, `${route}: the policy at state ${i}`).toBeGreaterThanOrEqual(
          promised - 1e-10,
        );
    });
    if (!solution.converged) continue;
    const largest = largestOf(best.filter(Number.isFinite));
    if (Math.abs(best[start]) > 1e-6 * largest && largest > 1e-9)
      expect(solution.upper - solution.lower, route).toBeLessThanOrEqual(
        1.001e-6 * Math.abs(best[start]),
      );
    for (const { lower, upper } of largest > 1e-9 ? answers : [])
      if (Number.isFinite(lower))
        expect(upper - lower, route).toBeLessThanOrEqual(1.001e-6 * largest);

    const { converged, policies } = await model.evaluate({ ...options, threads: 1, steps: 2 });
    if (converged)
      expectNear(
        policies[0].rewards.r.mean,
        sign * best[start],
        3e-6 * largest + 1e-4 * (largest < 1e-9),
        `${route}: evaluate`,
      );
  }
  return true;
}

async function checkLarge(description) {
  const { criterion, sign, points } = description;
  let first;
  for await (const [route, model, options] of routesOf(description)) {
    if (!first && (await refusal(model.solve(options))) === "no-total") return false;
    const solution = await model.solve({ ...options, threads: 1 });
    // Rounding leaves a process that takes this long to stop without a certificate.
    if (
      !first &&
      points.some((point, i) => i % 7 === 0 && Math.abs(solution.at(point).value) > 1e9)
    )
      return false;
    const sample = points.filter((_, i) => i % 7 === 0 || i === points.length - 1);
    const answers = sample.map((point) => solution.at(point));
    first ??= answers;
    const values = first.map(({ value }) => value);
    expect(solution.converged || mayStopShort(description, options, values), route).toBe(true);
    answers.forEach(({ lower, upper }, i) => {
      if (!Number.isFinite(first[i].value) && !solution.converged) return;
      if (Number.isNaN(first[i].value)) return;
      const overlaps = lower <= first[i].upper && first[i].lower <= upper;
      expect(
        overlaps,
        `${route}: [${lower}, ${upper}] at ${JSON.stringify(sample[i])}, against ${first[i].value}`,
      ).toBe(true);
    });
    if (criterion === "horizon" && answers === first) {
      const best = bestValues(description);
      sample.forEach((point, i) => expectEnclosed(answers[i], sign * best[points.indexOf(point)]));
    }
    if (!solution.converged || route.startsWith("open")) continue;

    const { converged, policies } = await model.evaluate({ ...options, threads: 1, steps: 2 });
    const slack =
      1e-4 * Math.max(1, largestOf(answers.map(({ value }) => value).filter(Number.isFinite)));
    if (converged)
      expectNear(policies[0].rewards.r.mean, solution.value, slack, `${route}: evaluate`);
  }
  return true;
}

describe.each(CRITERIA)("random models under %s", (criterion) => {
  test.each([
    ["small ones agree with trying every policy", false, 15, checkSmall],
    ["the engines agree on large ones", true, 2, checkLarge],
  ])("%s", async (_, large, count, check) => {
    for (const seed of seeds(count)) {
      // A model that has no finite total gives its place to another.
      let isChecked = false;
      for (let other = seed; !isChecked && other < seed + 1e7; other += 1e6) {
        const description = randomModel(other, criterion, { large });
        isChecked = await showing(description, other, () => check(description));
      }
      expect(isChecked, `seed ${seed}`).toBe(true);
    }
  });
});
