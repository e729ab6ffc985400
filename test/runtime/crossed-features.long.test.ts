// MDPC_CASES=272 goes through every crossing of the features once; more go round with new models.
import { expect, test } from "vitest";
import { expectEnclosed } from "../support/assertions.js";
import { crossedModel, CROSSINGS, sourceOf } from "../support/crossed-models.js";
import { optimumOf } from "../support/crossed-values.js";
import { ENGINES, planned } from "../support/models.js";
import { seeds, showing } from "../support/random-models.js";

const learns = ({ has }) => has("active") || has("hidden");
const withLines = (model, ...lines) => ({ ...model, lines: [...model.lines, ...lines] });
const withBodies = (model, change) => ({
  ...model,
  stages: model.stages.map((stage) => ({ ...stage, body: change(stage.body, stage) })),
});
const scaledBy = (model, factor) =>
  withBodies(model, (body) => body.map((line) => line.replace(/^reward r = /, `$&${factor} * `)));

/** Each gives a model with the same value, or nothing if it has no such form. */
const REWRITINGS = {
  "an always-true `states where`"(model) {
    const [value] = model.lasting[0].values;
    return withLines(model, `states where x == ${value} or x != ${value}`);
  },

  "a duration of 1"(model) {
    if (model.has("durations")) return;
    return withBodies(withLines(model, "param one = 1"), (body) =>
      model.has("stages")
        ? body.map((line) => line.replace(/^duration = 1$/, "duration = one"))
        : [...body, "duration = one"],
    );
  },

  "a slack constraint"(model) {
    // Constraints put beliefs on a grid, which changes the value.
    if (learns(model) && !model.points) return;
    return withLines(model, model.limitOf(1000));
  },

  "a one-valued unknown"(model) {
    const mayLearn = model.has("horizon") || model.has("discounted");
    if (model.has("hidden") && !mayLearn) return;
    const learning = mayLearn && !model.has("passive") ? "active" : "passive";
    const lines = model.unseen ? [] : [`learning ${learning}`];
    const sure = withLines(model, "unknown sure ~ categorical {1: 1}", ...lines);
    return scaledBy(sure, "sure");
  },

  "a certain belief"(model) {
    // The factored engine bounds a ratio only where all states have the same one.
    const stays = model.has("average") || model.has("per") ? "true" : "sure";
    const hiding = withBodies(withLines(model, "hidden state sure in bool"), (body, { name }) => [
      ...body,
      `next sure = ${stays}`,
      `observe hint_${name ?? "only"} ~ bernoulli(0.25 + 0.5 * sure)`,
    ]);
    return { ...scaledBy(hiding, "sure"), starts: [...model.starts, "sure = true"] };
  },

  "a step cut into two stages"(model) {
    // Without stages a horizon counts steps, and with them it counts time.
    if (model.has("horizon") && model.has("durations") && !model.has("stages")) return;
    const named = model.has("stages")
      ? model
      : { ...model, stages: [{ ...model.stages[0], name: "deciding" }] };
    return withBodies(named, (body, { name }) => [
      `goto after_${name}`,
      `stage after_${name} {`,
      ...[...body, ...(model.has("stages") ? [] : [`goto ${name}`])].map((line) => `  ${line}`),
      "}",
    ]);
  },
};

/** Odd seeds leave the parameters open, and make the plan use every device of the factored engine. */
async function solved(model, seed, engine) {
  const { params } = model;
  const isOpen = seed % 2 === 1;
  const compiling = isOpen ? { keepOpen: true, thorough: true } : {};
  const compiled = await planned(sourceOf(model), { params, ...compiling });
  const tolerance = learns(model) && !model.points && !model.has("horizon") ? 1e-3 : 1e-6;
  const solution = await compiled.solve({ engine, tolerance, threads: 1, asDiscretised: true });
  expect(solution.converged, `${engine}: converged`).toBe(true);
  return solution;
}

function expectOverlap(a, b, what) {
  const gap = Math.max(a.lower - b.upper, b.lower - a.upper);
  const shown = `${what}: [${a.lower}, ${a.upper}] against [${b.lower}, ${b.upper}]`;
  expect(gap, shown).toBeLessThanOrEqual(1e-9);
}

const modelFor = (seed) => crossedModel(seed, CROSSINGS[seed % CROSSINGS.length]);
const cases = seeds(136).map((seed) => [seed, modelFor(seed).features]);

test.each(cases)("model %i, with %j, has one value by every route", async (seed) => {
  const model = modelFor(seed);
  const first = await showing(model, seed, async () => {
    const optimum = optimumOf(model);
    const solutions = [];
    for (const engine of ENGINES) {
      const solution = await solved(model, seed, engine);
      if (optimum !== undefined) expectEnclosed(solution, optimum, engine, 1e-7);
      if (solutions.length > 0) expectOverlap(solution, solutions[0], engine);
      solutions.push(solution);
    }
    return solutions[0];
  });

  // Each model gets two of the rewritings, in turn.
  for (const [name, rewrite] of Object.entries(REWRITINGS).filter((_, k) => (k + seed) % 3 === 0)) {
    const rewritten = rewrite(model);
    if (!rewritten) continue;
    await showing({ ...model, source: sourceOf(rewritten) }, seed, async () => {
      for (const engine of ENGINES)
        expectOverlap(await solved(rewritten, seed, engine), first, `${name}, ${engine}`);
    });
  }
});
