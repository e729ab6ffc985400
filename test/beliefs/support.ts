import { expect } from "vitest";

/** Adaptive pest control, from MDPSolve's manual. */
export const pest = `set Level = 1..3
set Growth = {slow, fast}
param damage[Level] = [0, 10, 20]
param treated[Level, Level] = [[0.9, 0.1, 0], [0.8, 0.2, 0], [0.6, 0.4, 0]]
param untreated[Growth, Level, Level] = [
  [[0.9, 0.1, 0], [0.6, 0.3, 0.1], [0, 0.5, 0.5]],
  [[0.5, 0.4, 0.1], [0, 0.5, 0.5], [0, 0, 1]],
]
unknown growth ~ choice(Growth)
state level in Level
action treat in bool
next level ~ categorical {j: if treat then treated[level, j] else untreated[growth, level, j] for j in Level}
reward cost = damage[level] + 10 * treat
minimize total cost, discount 0.95
start level = 2`;

/** The tiger problem of Kaelbling, Littman and Cassandra. */
export const doors = `set Side = {left, right}
hidden state tiger in Side
action move in {listen, open_left, open_right}
let other = if tiger == left then right else left
next tiger ~ if move == listen then categorical {tiger: 1} else choice(Side)
observe roar ~ if move == listen then categorical {tiger: 0.85, other: rest} else choice(Side)
reward r = if move == listen then -1 else if (move == open_left) == (tiger == left) then -100 else 10
maximize total r, discount 0.95
start tiger ~ choice(Side)`;

/** A sure 0.55 a step, or a chance \`p\` of 1. */
export const bandit = (prior, objective = "horizon 3") => `${prior}
state won in bool
action arm in {safe, risky}
next won ~ bernoulli(if arm == risky then p else 0)
reward r = if arm == risky then p else 0.55
maximize total r, ${objective}
start won = false`;

/**
 * Everything at once: two unknowns, a hidden state that starts by one of them, a visible state that
 * tells of both, a stop, and costs that read what is unseen. \`outbreakTree\` says the same.
 */
export const outbreak = (learning = "active", horizon = 3) => `
unknown virulent ~ bernoulli(0.4)
unknown resistant ~ bernoulli(0.3)
hidden state infected in bool
state losses in 0..2
action act in {wait, test, cull}
let cure = if act != cull then 0 else if resistant then 0.2 else 0.9
next infected ~ bernoulli(if infected then 1 - cure else 0.1 + 0.3 * virulent)
random dies ~ bernoulli(0.05 + infected * (0.2 + 0.5 * virulent))
next losses = min(2, losses + dies)
observe positive ~ bernoulli(if act == test then 0.05 + 0.9 * next infected else 0)
reward cost = infected * (1 + 7 * virulent) + (act == test) * 0.1 + (act == cull) * (2 + 3 * resistant)
stop when losses == 2
terminal cost = 3 * losses + infected * (2 + 4 * virulent)
minimize total cost, discount 0.9, horizon ${horizon}
learning ${learning}
start losses = 0, infected ~ bernoulli(0.1 + 0.6 * virulent)`;

const flip = (p, x) => (x ? p : 1 - p);
const BITS = [0, 1];
const CASES = BITS.flatMap((v) => BITS.flatMap((r) => BITS.map((i) => ({ v, r, i }))));
const total = (weights) => weights.reduce((a, b) => a + b);

/** The first weights of the outbreak's cases, with those that are not \`kept\` at 0. */
export function outbreakPrior(kept = (c) => CASES.includes(c)) {
  return CASES.map((c) => +kept(c) * flip(0.4, c.v) * flip(0.3, c.r) * flip(0.1 + 0.6 * c.v, c.i));
}

/** The least expected cost, by the whole tree of histories. Weights need not add up to 1. */
export function outbreakTree(weights, steps = 3, losses = 0) {
  const mean = (f) => total(CASES.map((c, k) => weights[k] * f(c)));
  if (total(weights) === 0) return 0;
  if (steps === 0 || losses === 2) return mean(({ v, i }) => 3 * losses + i * (2 + 4 * v));
  const costs = ["wait", "test", "cull"].map((act) => {
    const [test, cull] = [+(act === "test"), +(act === "cull")];
    let cost = mean(({ v, r, i }) => i * (1 + 7 * v) + 0.1 * test + cull * (2 + 3 * r));
    for (const dies of BITS)
      for (const positive of BITS) {
        const after = CASES.map((to) =>
          mean(
            ({ v, r, i }) =>
              +(v === to.v && r === to.r) *
              flip(i ? 1 - cull * (r ? 0.2 : 0.9) : 0.1 + 0.3 * v, to.i) *
              flip(0.05 + i * (0.2 + 0.5 * v), dies) *
              flip(test * (0.05 + 0.9 * to.i), positive),
          ),
        );
        cost += 0.9 * outbreakTree(after, steps - 1, losses + dies);
      }
    return cost;
  });
  return Math.min(...costs);
}

/** A seeded estimate lies within four standard errors of the truth. */
export function expectAgrees({ mean, se }, truth) {
  expect(Math.abs(mean - truth), `${mean} ± ${se} is not ${truth}`).toBeLessThan(4 * se + 1e-9);
}

/** The first state is right about the unknown four times in five. */
export const tellingStart = (learning) => `unknown good ~ bernoulli(0.5)
state sign in bool
action guess in bool
next sign = sign
reward r = guess == good
maximize total r, horizon 1
learning ${learning}
start sign ~ bernoulli(if good then 0.8 else 0.2)`;
