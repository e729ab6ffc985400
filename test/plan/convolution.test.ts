// Sums of independent counts, by convolution and by listing every joint outcome.
import { expect, test } from "vitest";
import { expectCertified, expectNear } from "../support/assertions.js";
import { planned } from "../support/models.js";
import { seeds, showing } from "../support/random-models.js";
import { Writer } from "../support/random-terms.js";
import { expectSameOutcome, outcomeOf, withAndWithout } from "../support/with-and-without.js";

/** Each gives how many of class k stay, and how many go on to the next. */
const MOVES = [
  `random moved[k in K, j in 1..3] ~ multinomial(size: n[k], prob: match j {1: p(k), 2: 0.2, 3: 0.8 - p(k)})
   let stay[k in K] = moved[k, 1]
   let go[k in K] = moved[k, 2]`,
  `random alive[k in K] ~ binomial(size: n[k], prob: p(k))
   random go[k in K] ~ binomial(size: alive[k], prob: 0.4)
   let stay[k in K] = alive[k] - go[k]`,
  `random lucky[k in K] ~ bernoulli(p(k))
   random go[k in K] ~ binomial(size: n[k], prob: 0.3)
   let stay[k in K] = lucky[k] * (n[k] - go[k])`,
  // Near misses: a draw that is not whole, a term that reads all the classes, and an undefined draw.
  `random share[k in K] ~ categorical {0.3: p(k), 0.9: rest}
   random go[k in K] ~ bernoulli(0.3)
   let stay[k in K] = share[k] * n[k]`,
  `random kept[k in K] ~ binomial(size: n[k], prob: p(k))
   let go[k in K] = min(kept[1], kept[2], kept[3], k)
   let stay[k in K] = kept[k] - go[k]`,
  `random go[k in K] ~ binomial(size: n[k] - act, prob: p(k))
   let stay[k in K] = n[k] > 0`,
];
const CHANCES = [
  "let lift = 0",
  "random lift ~ categorical {0: 0.6, 0.2: 0.4}",
  "random lift ~ uniform(min: 0, max: 0.2) nodes 2",
  "unknown lift ~ categorical {0: 0.6, 0.2: 0.4}\nlearning passive",
  "unknown lift ~ categorical {0: 0.6, 0.2: 0.4}\nlearning active, points 3",
];
const BIRTHS = [
  "let born = 1",
  "random born ~ poisson(0.7)",
  "random born ~ binomial(size: sum(stay[k] + go[k] > 0 for k in K), prob: 0.5)",
  "let born = 2 - min(2, go[1] + go[2])",
];

function randomModel(seed) {
  const { pick } = new Writer(seed);
  const source = `
    set K = 1..3
    state n[K] in 0..2
    action act in bool
    ${CHANCES[seed % CHANCES.length]}
    let p(k) = 0.1 * k + lift + 0.15 * act
    ${MOVES[seed % MOVES.length]}
    ${pick(BIRTHS)}
    next n[k in K] = clamp(round(stay[k] + (if k == 1 then born - go[3] else sum(go[j] for j in K where j < k))), 0, 2)
    reward r = sqrt(sum(go[k] + stay[k] for k in K)) + n[3] - 0.31 * act
    ${pick(["", "duration = 1 + go[1] + go[2]"])}
    maximize total r, discount 0.8
    start n[K] = 1`;
  return { source };
}

const STATES = [
  [2, 2, 2],
  [0, 1, 2],
].map(([a, b, c]) => ({ "n[1]": a, "n[2]": b, "n[3]": c }));

test.each(seeds(18))("random counts give the same results, seed %i", async (seed) => {
  const random = randomModel(seed);
  await showing(random, seed, async () => {
    const [convolved, listed] = await withAndWithout(random.source, "convolution");
    expect(listed.definition.source).not.toContain("Convolution");
    if (seed % MOVES.length < 3) expect(convolved.definition.source).toContain("Convolution");
    const options = { onGrid: true, engine: "sparse" };
    expectSameOutcome(
      await outcomeOf(convolved, options),
      await outcomeOf(listed, options),
      STATES,
    );
  });
});

test("sites that are all alike spread evenly over their classes", async () => {
  const sites = await planned(`
    set K = 1..5
    state n[K] in 0..5
    states where sum(n[k] for k in K) == 5
    random moved[k in K, j in K] ~ multinomial(size: n[k], prob: (1 + (k == j)) / 6)
    next n[j in K] = sum(moved[k, j] for k in K)
    reward all_first = n[1] == 5
    maximize average all_first`);
  expectNear((await sites.solve({ tolerance: 1e-10 })).value, 0.2 ** 5, 1e-9);
});

test("sums too wide to pack into one number are still added up", async () => {
  const wide = await planned(`
    set K = 1..12
    state s in bool
    next s = s
    random won[K] ~ bernoulli(0.5)
    let first = sum(1e9 * won[k] for k in K)
    let second = sum(1e9 * (1 - won[k]) for k in K)
    reward r = first == second
    maximize total r, horizon 1
    start s = true`);
  expectCertified(await wide.solve(), 924 / 4096);
});
