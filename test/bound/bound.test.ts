import { expect, test } from "vitest";
import { boundOf } from "../../src/tasks/bound/bound.js";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { modelOf, settingsFrom } from "../../src/runtime/library/model.js";
import { Streams } from "../../src/runtime/context/random.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { randomModel } from "../support/random-models.js";

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 25) }, (_, seed) => seed);

/** Both with the sign that is maximised. Parts are kept small, so that these small models are cut. */
async function compared(text, mostStates, params) {
  const compiled = await compileSource({ path: "m.mdp", text }, files, {
    settings: settingsFrom(params),
  });
  const sign = compiled.definition.objective.direction === "minimize" ? -1 : 1;
  const { value } = await modelOf(compiled.definition, machine).solve({
    tolerance: 1e-10,
    asDiscretised: true,
  });
  const { bound, reason, parts } = await boundOf(compiled, new ProgressMonitor(), { mostStates });
  return { optimum: sign * value, bound: bound === null ? null : sign * bound, reason, parts };
}

async function expectAbove(cases) {
  let proved = 0;
  for (const [source, ...rest] of cases) {
    const { optimum, bound } = await compared(source, ...rest);
    if (bound === null) continue;
    proved++;
    expect(bound, source).toBeGreaterThanOrEqual(optimum - 1e-9 * Math.max(1, Math.abs(optimum)));
  }
  expect(proved).toBeGreaterThan(0.8 * cases.length);
}

/** Three stocks, tied together in ways that the seed picks. */
function stocks(seed) {
  const uniform = new Streams(seed).stream(0);
  const pick = (...items) => items[Math.floor(uniform() * items.length)];
  const isGrid = pick(true, false);
  const objective = pick(
    "total r, discount 0.9",
    "total r, discount 0.6",
    "total r, horizon 3",
    "total r, discount 0.9, horizon 4",
    "average r",
  );
  const [isTimed, isTotal] = [objective.includes("horizon"), objective.startsWith("total")];
  const stops = isTotal && pick("", "", "stop when all == 0", "stop when n[1] == 3");
  return `
    set P = 1..3
    state n[P] in ${isGrid ? "grid" : ""} 0..3
    action take[P] in 0..1
    action guard in {off, on}
    unknown mood ~ bernoulli(0.3)
    learning none
    random born[p in P] ~ bernoulli(${pick("0.5", "0.2 + 0.2 * p", "0.3 + 0.4 * (guard == on)", "0.2 + 0.5 * mood", "0.1 + 0.2 * n[mod(p, 3) + 1]", "0.1 + 0.25 * count(n[q] > 0 for q in P)")})
    let all = sum(n[p] for p in P)
    let taken = sum(take[p] * ${pick("1", "n[p]", "p")} for p in P)
    next n[p in P] = clamp(n[p] + born[p] - take[p] * ${isGrid ? 0.7 : 1}, 0, 3)
    ${pick("", "require sum(take[p] for p in P) <= 1", "require taken <= all", "require take[1] <= n[1]", "require all(take[p] <= n[p] for p in P) and taken <= 2")}
    reward r = ${pick("taken", "taken * clamp(all / 4 - 0.5, 0, 1)", "sqrt(taken)", "min(taken, all / 2)", "(taken - 2) * (all - 3)", "(if all > 4 then taken else 0)", "taken / (1 + all)", "(if all > 0 then taken / all else 0)", "-(all - 5) ^ 2", "taken * (sum(expected(next n[p]) for p in P) >= 4)", "max(n[p] for p in P)", "taken * all * born[1]", "interpolate(all, [0, 4, 9], [0, 3, 1])")}
      - ${pick("0", "0.5 * (guard == on)", "(guard == on) * all / 9", isTimed ? "time * take[2]" : "take[2]")}
    ${stops || ""}
    ${stops || isTimed ? pick("", "terminal r = all", "terminal r = 5 - all ^ 2", "terminal r = 40") : ""}
    ${pick("maximize", "maximize", "minimize")} ${objective}
    start n[1] = ${isGrid ? 1.4 : 1}, n[2] = 2, n[3] ~ choice(0..2)`;
}

test("is never below the optimum of tied stocks", () =>
  expectAbove(SEEDS.map((seed) => [stocks(seed), seed % 3 ? 4 : 16])));

test.each(["horizon", "discounted", "average"])(
  "%s: is never below the optimum of a random model",
  (criterion) =>
    expectAbove(
      SEEDS.map((seed) => randomModel(seed, criterion)).map(({ source, params }) => [
        source,
        1,
        params,
      ]),
    ),
);

const MACHINES = `
  set M = 1..4
  state worn[M] in 0..2
  action mend[M] in bool
  random wear[M] ~ bernoulli(0.3)
  next worn[m in M] = if mend[m] then 0 else min(2, worn[m] + wear[m])
  reward made = sum(m * (2 - worn[m]) - mend[m] for m in M)
  maximize total made, discount 0.9
  start worn[M] = 1`;

test("is the optimum where the parts are independent", async () => {
  const { optimum, bound, parts } = await compared(MACHINES, 3);
  expect([parts, bound / optimum]).toEqual([4, expect.closeTo(1, 5)]);
});

test("gives each part its own share of a joint `require`", async () => {
  const { optimum, bound } = await compared(
    `${MACHINES}\nrequire all(not mend[m] or worn[m] == 2 for m in M)`,
    3,
  );
  expect(bound / optimum).toBeCloseTo(1, 5);
});

test("puts a price on a shared budget", async () => {
  const costly = MACHINES.replace("0.3", "0.8");
  const [free, tied] = [
    await compared(costly, 3),
    await compared(`${costly}\nrequire count(mend[m] for m in M) <= 1`, 3),
  ];
  expect(tied.bound - tied.optimum).toBeLessThan(0.3 * (free.optimum - tied.optimum));
});

test("says why it can prove nothing", async () => {
  const source = `${MACHINES}\nduration = 1 + mend[1]`;
  expect(await compared(source, 3)).toMatchObject({
    bound: null,
    reason: "the model has stages or durations",
  });
});
