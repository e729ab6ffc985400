import { expect, test } from "vitest";
import { renderDiagnostic } from "../../src/cli/views/diagnostic.js";
import { edited } from "../../src/base/diagnostics/edits.js";
import { oddSpaces } from "../../src/compiler/syntax/spaces.js";
import { declarationsOf, errorsOf, outline } from "./support.js";

/** Follows each case, and declares the names that the cases use. */
const REST = `
state n in 0..6
state m[1..2] in 0..6
action a in {wait, burn}
param k = 2
next m[i in 1..2] = m[i]`;

const whole = (text: string) =>
  `${text}${REST}${/^(next n|n\b)/m.test(text) ? "" : "\nnext n = n"}`;

/** As written, and as meant. */
const FIXED = [
  // R
  ["rate <- 0.5", "param rate = 0.5"],
  ["twice <- 2 * n", "let twice = 2 * n"],
  ["n <- min(n + 1, 6)", "next n = min(n + 1, 6)"],
  ["let y <- n", "let y = n"],
  ["f <- function(u, v) u + v", "let f(u, v) = u + v"],
  ["require n>0&&a==burn || !(n > 3)", "require n > 0 and a == burn or not n > 3"],
  ["require n > 0\n  | a == wait", "require n > 0 or a == wait"],
  [
    "let y = ifelse(n > 0, 1, ifelse(k > 0, 2, 3))",
    "let y = if n > 0 then 1 else if k > 0 then 2 else 3",
  ],
  ["let y = ifelse(n = 0, 1, 2)\n  + 3", "let y = (if n == 0 then 1 else 2) + 3"],
  ["let y = ifelse(no = 1, yes = 2, test = n > 0)", "let y = if n > 0 then 2 else 1"],
  ["let y = if (n > 0) 1 else 2", "let y = if n > 0 then 1 else 2"],
  ["let y = if (n > 0) -1 else 2", "let y = if n > 0 then -1 else 2"],
  ["let y = if (n > 0) {\n  1\n} else {\n  2\n}", "let y = if n > 0 then 1 else 2"],
  ["let y = TRUE", "let y = true"],
  ["let y = min(n, Inf)", "let y = min(n, inf)"],
  ["let y = 3L", "let y = 3"],
  ["let y = n ** 2", "let y = n ^ 2"],
  ["let y = 3 * -n ^ 2 %% k ^ 2 * 5", "let y = 3 * mod(-n ^ 2, k ^ 2) * 5"],
  ["let y = 1 - m[1] %/% (k + 1)", "let y = 1 - floor(m[1] / (k + 1))"],
  ["require n %in% c(1, 2)", "require n in {1, 2}"],
  ['require a %in% c("wait", "burn")', "require a in {wait, burn}"],
  ["set S = 1:5", "set S = 1..5"],
  ["let y = sum(i for i in -k:(k - 1))", "let y = sum(i for i in -k..k - 1)"],
  ["param p[1:3] = c(1, 2, 3)", "param p[1..3] = [1, 2, 3]"],
  ["param p[{low, high}] = c(low = 1, high = 2)", "param p[{low, high}] = {low: 1, high: 2}"],
  ["set S = seq(0, 1, by = 0.25)", "set S = 0..1 by 0.25"],
  ["set S = seq(0, .5, length.out = 3)", "set S = 0..0.5 points 3"],
  ["param growth.rate = 1\nlet y = growth.rate", "param growth_rate = 1\nlet y = growth_rate"],
  ["let y = ceiling(n / 2) + pmin(n, 2)", "let y = ceil(n / 2) + min(n, 2)"],
  ["let y = 1 / log2(k) + log1p(n)", "let y = 1 / (log(k) / log(2)) + log(1 + n)"],
  ["let y = pnorm(n, 3, sd = 2)", "let y = cdf(normal(mean: 3, sd: 2), n)"],
  ["random w ~ rnorm(1, 3, 2) nodes 5", "random w ~ normal(mean: 3, sd: 2) nodes 5"],
  ["w <- runif(1)", "random w ~ uniform(min: 0, max: 1)"],
  ["next n = rbinom(1, prob = 0.9, n)", "next n ~ binomial(size: n, prob: 0.9)"],
  ["random w = normal(mean = 0, sd = 2)", "random w ~ normal(mean: 0, sd: 2)"],
  ["random w ~ normal(3, 2)", "random w ~ normal(mean: 3, sd: 2)"],
  ["random w ~ binomial(n, 0.5)", "random w ~ binomial(size: n, prob: 0.5)"],
  ["random w ~ binomial(0.5, n)", "random w ~ binomial(size: n, prob: 0.5)"],
  ["random w ~ dbinom(n, 0.5)", "random w ~ binomial(size: n, prob: 0.5)"],
  ["random w ~ gamma(2, 3)", "random w ~ gamma(shape: 2, rate: 3)"],
  ["random w ~ exponential(2)", "random w ~ gamma(shape: 1, rate: 2)"],
  ["random w ~ poisson(lambda = 2)", "random w ~ poisson(2)"],
  // JAGS
  ["w ~ dnorm(0, 1)", "random w ~ normal(mean: 0, sd: 1)"],
  ["n ~ dbin(0.9, n)", "next n ~ binomial(size: n, prob: 0.9)"],
  ["random w ~ dbern(ilogit(n))", "random w ~ bernoulli(logistic(n))"],
  ["random w ~ dgamma(2, 3)", "random w ~ gamma(shape: 2, rate: 3)"],
  ["let y = pow(n + 1, 2) ^ 3 * step(n - 2)", "let y = ((n + 1) ^ 2) ^ 3 * (n - 2 >= 0)"],
  // PRISM
  ["n' = min(n + 1, 6)", "next n = min(n + 1, 6)"],
  ["reward r = m[1]' - m[1]", "reward r = next m[1] - m[1]"],
  ["require n = 1 or a = wait", "require n == 1 or a == wait"],
  ["const double p = 0.5; // chance", "param p = 0.5"],
  ["formula y = n=0 ? 1 : n<3 ? 2 : 3;", "let y = if n == 0 then 1 else if n < 3 then 2 else 3"],
  ["let y = 2 * (n > 0 ? 1 : 0)", "let y = 2 * (if n > 0 then 1 else 0)"],
  ["state x in [0..6]\nnext x = x", "state x in 0..6\nnext x = x"],
  [
    "x : [0..6] init 3;\nx' = x\nstart n = 0, m[1..2] = 0",
    "state x in 0..6\nstart x = 3\nnext x = x\nstart n = 0, m[1..2] = 0",
  ],
  ["// Rates\nlet y = 1; let z = 2", "# Rates\nlet y = 1\nlet z = 2"],
  // Spreadsheets and MATLAB
  ["let y = IF(AND(n <> 0, n < 3), LN(n), 0)", "let y = if n != 0 and n < 3 then log(n) else 0"],
  ["let y = if(n > 0, 1, 2) + 3", "let y = (if n > 0 then 1 else 2) + 3"],
  ["param p = 0,25", "param p = 0.25"],
  ["set S = 0:0.25:1", "set S = 0..1 by 0.25"],
  ["require n ~= 1 or a not in {burn}", "require n != 1 or not a in {burn}"],
  // Word
  ["import “std:litter-profile”", 'import "std:litter-profile"'],
  ["require a == ‘wait’", "require a == wait"],
  ["n’ = n", "next n = n"],
  ["let y = −n – 1e−3", "let y = -n - 1e-3"],
  ["set S = 1–5", "set S = 1..5"],
  ["set S = 1…5", "set S = 1..5"],
  ["require 2 × n ÷ k ≤ 10⁻² + n²", "require 2 * n / k <= 10 ^ -2 + n ^ 2"],
  ["let y =\u200b 1", "let y = 1"],
  // Misspellings
  ["parma p = 1", "param p = 1"],
  [
    "param grwoth = 1\nlet y = growth * n\nlet z = growth",
    "param growth = 1\nlet y = growth * n\nlet z = growth",
  ],
  [
    "reward profit = n\nmaximise totl porfit discount 0.9",
    "reward profit = n\nmaximize total profit, discount 0.9",
  ],
  ["require a == brun or n < sqr(k)", "require a == burn or n < sqrt(k)"],
];

/** Each could be meant in two ways, or would change a number if it were only respelt. */
const NOT_FIXED = [
  "random w ~ dnorm(0, 4)",
  "random w ~ dlnorm(0, k)",
  "let y = pnorm(n, 0, 4)",
  "random w ~ dbinom(n, k / 4)",
  "random w ~ normal(0, k ^ 2)",
  "random w ~ rnorm(10, 0, 1)",
  "random w ~ rgamma(1, shape: 2, scale: 3)",
  "let y = n + rnorm(1)",
  "let y = LOG(n)",
  "set S = 1:k - 1",
  "set S = 5:1",
  "state x in [0, 6]",
  "require k + n %in% {1, 2}",
  "require n > 0 => a == wait",
  "let y = n // k",
  "let y = max(0,5; n)",
  "param p = 1,000",
  "param p = 10\u00a0000",
  "param p = 5%",
  "param p = 0·5",
  "param p = 0.1–0.3",
  "n <- 3",
  "param rate_a = 1\nparam rate_b = 2\nlet y = rate_c",
  "param theta1 = 1\nlet y = theta2",
  "N[t + 1] <- N[t]",
  "for (t in 1:10) {\n}",
  "module forest",
  "[burn] n > 0 -> (n' = n - 1);",
];

/** Applies the first error's fix until there are no errors. */
async function mended(text: string) {
  for (let round = 0; round < 10; round++) {
    const [first] = await errorsOf(text);
    if (!first) return text;
    expect(first.fix, `${text}\n${first.message}`).toBeDefined();
    text = edited(text, first.fix.edits);
  }
  throw new Error(`The fixes do not end: ${text}`);
}

test.each(FIXED)("%j is fixed", async (written, meant) => {
  const text = await mended(whole(written));
  expect(declarationsOf(text).map(outline)).toEqual(declarationsOf(whole(meant)).map(outline));
});

test.each(NOT_FIXED)("%j has no fix", async (written) => {
  const [first] = await errorsOf(whole(written));
  expect(first.fix).toBeUndefined();
});

test("the messages, with each fix in turn", async () => {
  const pages = [];
  for (const written of [...FIXED.map(([text]) => text), ...NOT_FIXED]) {
    const shown = [written];
    for (let text = whole(written), first; text && ([first] = await errorsOf(text)).length > 0;) {
      shown.push(await renderDiagnostic(first));
      text = first.fix && edited(text, first.fix.edits);
    }
    pages.push(`${shown.join("\n\n")}\n`);
  }
  await expect(pages.join(`\n${"=".repeat(80)}\n`)).toMatchFileSnapshot("foreign.snap.txt");
});

test("a no-break space is a space, and is made plain outside comments", async () => {
  const text = "let\u00a0y =\u202f1 # 5\u00a0km";
  expect(await errorsOf(text)).toEqual([]);
  expect(edited(text, oddSpaces({ path: "", text }).edits)).toBe("let y = 1 # 5\u00a0km");
});
