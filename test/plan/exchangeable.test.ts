// Models with exchangeable parts, solved on counts and with every part told apart.
import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { expectNear } from "../support/assertions.js";
import { planned, refusal } from "../support/models.js";
import { seeds, showing } from "../support/random-models.js";
import { range, Writer } from "../support/random-terms.js";
import {
  compiledWith,
  expectSameOutcome,
  outcomeOf,
  withAndWithout,
} from "../support/with-and-without.js";

/** Each defines `care[p]` and `effort`. */
const ACTIONS = [
  "action at in 0..4\nlet care[p in P] = at == p\nlet effort = at > 0",
  "action at in P\nlet care[p in P] = at == p\nlet effort = 2 - s[at]",
  "action a in 0..4\naction b in P\nrequire a != 0 or stock < 2\nlet care[p in P] = (a == p) + (b == p) / 2\nlet effort = a > 0",
  "action care[P] in bool\nrequire count(care[p] for p in P) <= 1 + (stock > 0)\nlet effort = count(care[p] for p in P)",
  "action care[P] in {2, 0, 1}\nrequire all(care[p] <= s[p] for p in P)\nlet effort = sum(care[p] ^ 2 for p in P)",
  "action on[P] in bool\naction at in P\naction dose in 1..2\nrequire sum(on[p] for p in P) <= 1\nlet care[p in P] = on[p] * dose / 2 + (at == p)\nlet effort = dose * any(on[p] for p in P)",
];
const PRESSURES = [
  "mean(s[q] for q in P)",
  "max(s[q] for q in P where q != p)",
  "count(s[q] == s[p] for q in P) / 2",
  "2 * any(s[q] == 2 for q in P)",
];
const LAWS = [
  "next s[p in P] ~ binomial(size: 2, prob: chance[p])",
  "random up[p in P] ~ bernoulli(chance[p])\nnext s[p in P] = if up[p] then min(2, s[p] + 1) else 0",
  "random new[p in P] ~ poisson(2 * chance[p])\nnext s[p in P] = min(2, new[p])",
];
const OBJECTIVES = [
  "maximize total r, discount 0.8",
  "maximize total r, horizon 3\nterminal r = min(s[p] for p in P)",
  "maximize average r",
  "minimize total r, discount 0.8\nstop when all(s[p] == 0 for p in P)",
  "maximize total r, discount 0.8\nduration = 1 + wet + effort / 4",
];
/** What breaks the symmetry, with the sizes of the groups that it leaves. */
const FLAWS = [
  { groups: [4] },
  { groups: [4] },
  { chance: "0.02 * (p > 2)", groups: [2, 2] },
  { reward: "0.1 * s[3]", groups: [3] },
  { chance: "0.01 * s[mod(p, 4) + 1]" },
  { reward: "sum(0.01 * p * care[p] for p in P)" },
  { line: "require care[1] <= care[2] + 1 - (stock == 1)", groups: [2] },
];

function randomModel(seed) {
  const { pick, int } = new Writer(seed);
  const flaw = FLAWS[seed % FLAWS.length];
  const source = `
    set P = 1..4
    state s[P] in 0..2
    state stock in 0..1
    ${ACTIONS[seed % ACTIONS.length]}
    ${flaw.line ?? ""}
    random wet ~ bernoulli(0.3)
    let chance[p in P] = 0.1 + 0.1 * ${pick(PRESSURES)} + 0.13 * care[p] + 0.07 * s[p]
      + ${pick(["0", "0.1 * wet"])} + ${flaw.chance ?? 0}
    ${pick(LAWS)}
    next stock = ${pick(["wet", "1 - stock"])}
    random price[P] ~ normal(mean: 1, sd: 0.2) nodes 2
    reward r = sum(sqrt(s[p] * price[p]) for p in P) - ${int(1, 9) / 23} * effort + ${flaw.reward ?? 0}
    ${OBJECTIVES[seed % OBJECTIVES.length]}
    start stock = 1
    start s[p in P] ${pick(["= 1", "= mod(p, 3)", "~ binomial(size: 2, prob: 0.4)"])}`;
  return { source, groups: flaw.groups };
}

const stateOf = (values, name = "s") =>
  Object.fromEntries(values.map((value, k) => [`${name}[${k + 1}]`, value]));
const STATES = [
  [2, 0, 1, 0],
  [1, 1, 1, 1],
  [0, 2, 2, 1],
].map((values, k) => ({ ...stateOf(values), stock: k % 2 }));

test.each(seeds(14))("random parts give the same results, seed %i", async (seed) => {
  const random = randomModel(seed);
  await showing(random, seed, async () => {
    const [counted, apart] = await withAndWithout(random.source, "exchangeability");
    const sizes = counted.definition.plan.alike?.groups.map(({ length }) => length);
    expect(sizes).toEqual(random.groups);
    if (!sizes) return;
    const wanted = await outcomeOf(apart);
    expectSameOutcome(await outcomeOf(counted), wanted, STATES);
    if (!random.source.includes("discount") || typeof wanted === "string") return;
    // This follows the counts' decisions through every one of the user's own states.
    const { policies } = await counted.evaluate({ threads: 1, asDiscretised: true });
    expectNear(policies[0].rewards.r.mean, wanted.value, 1e-4);
  });
});

const PATCHES = (more = "") => `
  set P = 1..40
  param bonus[P] = 0
  state on[P] in bool
  action help[P] in bool
  next on[p in P] ~ bernoulli(if help[p] and not on[p] then 0.9 else 0.5)
  reward r = sum(on[p] * (1 + bonus[p]) - 0.1 * help[p] for p in P)
  maximize total r, horizon 2
  start on[P] ~ bernoulli(0.25)
  ${more}`;

test("forty patches that do not interact are worth forty of one", async () => {
  const patches = await planned(PATCHES());
  const solution = await patches.solve();
  expect(solution.states).toBe(2 ** 40);
  expectNear(solution.value, 40 * (0.25 * 1.5 + 0.75 * 0.8), 1e-9);
  const { action, tied } = solution.at(
    stateOf(
      range(40).map((k) => k % 3 > 0),
      "on",
    ),
  );
  expect(action).toEqual(
    stateOf(
      range(40).map((k) => k % 3 === 0),
      "help",
    ),
  );
  expect(tied).toBe(false);
});

test("a policy on counts is simulated on the patches themselves", async () => {
  const patches = await planned(PATCHES("require count(help[p] for p in P) <= 2"));
  const { value } = await patches.solve();
  const { policies } = await patches.simulate({ runs: 400, threads: 1 });
  const { mean, se } = policies[0].rewards.r;
  expectNear(value, 10 + 20 + 2 * 0.3, 1e-9);
  expectNear(mean, value, 4 * se);
  expect(await refusal(patches.evaluate())).toBe("too-large");
});

test("parameters that may yet be set apart keep their parts apart", async () => {
  const { definition } = await compiledWith(PATCHES(), { keepOpen: true });
  expect(definition.plan.alike).toBeUndefined();
});

test("a fault on counts is given in the user's own states", async () => {
  const patches = await planned(
    PATCHES("require count(help[p] for p in P) == count(on[p] for p in P) - 1"),
  );
  const { diagnostics } = await patches.solve().catch((thrown) => thrown);
  expect(diagnostics[0].code).toBe("dead-end");
  expect(diagnostics[0].witness).toMatchObject(
    stateOf(
      range(40).map(() => false),
      "on",
    ),
  );
});

test("the solve task answers for parts whose states are too many to list", async () => {
  const result = await solve({ text: PATCHES() });
  expect(result.algorithms).toContain("exchangeable parts");
});

test("counts that are still far too many are refused without being listed", async () => {
  const machines = await planned(`
set P = 1..13
state wear[P] in 0..9
action fix[P] in bool
require count(fix[p] for p in P) <= 2
random worse[P] ~ bernoulli(0.2)
next wear[p in P] = if fix[p] then 0 else min(9, wear[p] + worse[p])
reward cost = sum(wear[p] + 3 * fix[p] for p in P)
minimize total cost, discount 0.9
start wear[P] = 0`);
  const before = process.cpuUsage();
  expect(await refusal(machines.solve())).toBe("too-large");
  expect(process.cpuUsage(before).user).toBeLessThan(4e6);
});
