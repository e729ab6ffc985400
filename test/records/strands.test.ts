// The likelihood is taken apart in several ways for speed. Each is checked against a plain forward recursion.
import { expect, test } from "vitest";
import { folder } from "../model/support.js";
import { csv, logNormal, near, normals, sum } from "./support.js";

const { json, write } = folder({});
const LEVELS = [...Array(20).keys()];
const choose = (n, k) => (k === 0 ? 1 : (choose(n - 1, k - 1) * n) / k);
const binomial = (k, n, p) => (k < 0 || k > n ? 0 : choose(n, k) * p ** k * (1 - p) ** (n - k));

/** A hidden level that moves to any other, so that its rows are dense. */
const hiddenLevel = (rest) => `
  param p = 0.4 within 0..1
  param q = 0.6 within 0..1
  hidden state level in 0..19
  next level ~ binomial(size: 19, prob: 0.2 + 0.03 * level)
  start level ~ binomial(size: 19, prob: 0.5)
  ${rest}`;

const moves = LEVELS.map((from) => LEVELS.map((to) => binomial(to, 19, 0.2 + 0.03 * from)));

function forward(units, likelihoodOf) {
  let total = 0;
  for (const rows of units) {
    let weights = LEVELS.map((level) => binomial(level, 19, 0.5));
    for (const row of rows) {
      const joint = weights.map((weight, level) => weight * likelihoodOf(row, level));
      const likelihood = sum(joint);
      total += Math.log(likelihood);
      weights = LEVELS.map(
        (to) => sum(joint.map((own, from) => own * moves[from][to])) / likelihood,
      );
    }
  }
  return total;
}

async function fitted(name, model, headings, units) {
  const rows = units.flatMap((own, site) => own.map((row) => [`s${site}`, ...row]));
  write(`${name}.mdp`, hiddenLevel(model));
  write(`${name}.csv`, csv([["site", ...headings], ...rows.map((row) => row.map((x) => x ?? ""))]));
  const result = await json(`fit ${name}.mdp --data ${name}.csv --by site --estimate p,q`);
  return { ...result, p: result.estimates.p.value, q: result.estimates.q.value };
}

const sites = (count, rowOf) =>
  Array.from({ length: count }, (_, site) => [0, 1, 2, 3].map((step) => rowOf(4 * site + step)));

const brood = `
  observe eggs ~ binomial(size: 6, prob: p * (1 + level) / 20)
  observe chicks ~ binomial(size: eggs, prob: q)`;
const broodAt = (k) => [(k * 7) % 4, Math.max(0, ((k * 7) % 4) - (k % 3))];

test.each([10, 160])(
  "a count of a count, where either may be missing, at %i sites",
  async (count) => {
    const units = sites(count, (k) => {
      const [eggs, chicks] = broodAt(k);
      return [k % 13 === 5 ? null : eggs, k % 7 === 3 && k % 13 !== 5 ? null : chicks];
    });
    const { p, q, logLikelihood } = await fitted(`brood${count}`, brood, ["eggs", "chicks"], units);
    const likelihoodOf = ([eggs, chicks], level) =>
      sum(
        (eggs === null ? [0, 1, 2, 3, 4, 5, 6] : [eggs]).map(
          (own) =>
            binomial(own, 6, (p * (1 + level)) / 20) *
            (chicks === null ? 1 : binomial(chicks, own, q)),
        ),
      );
    expect(logLikelihood).toEqual(near(forward(units, likelihoodOf)));
  },
);

test("a site whose first count the model cannot give is set aside", async () => {
  const units = sites(10, (k) => (k === 6 ? [-1, 0] : broodAt(k)));
  const model = brood.replace("binomial(size: 6, prob:", "poisson(mean:");
  const { status, diagnostics } = await fitted("stray", model, ["eggs", "chicks"], units);
  expect(status).toBe(0);
  expect(diagnostics).toMatchObject([
    { line: 8, message: expect.stringMatching(/s1 is set aside/) },
  ]);
});

const density = (y, mean, sd) => Math.exp(logNormal(y, mean, sd ** 2));

test.each([10, 160])("two readings, one with outliers, at %i sites", async (count) => {
  const noise = normals(count);
  const units = sites(count, (k) => [k % 9 === 4 ? null : 4 + 2 * noise(), 5 + 3 * noise()]);
  const model = `
    random wild ~ bernoulli(0.1)
    observe y ~ normal(mean: p * level, sd: if wild then 5 else 1.5)
    observe z ~ normal(mean: q * level, sd: 3)`;
  const { p, q, logLikelihood } = await fitted(`two${count}`, model, ["y", "z"], units);
  const likelihoodOf = ([y, z], level) =>
    (y === null ? 1 : 0.1 * density(y, p * level, 5) + 0.9 * density(y, p * level, 1.5)) *
    density(z, q * level, 3);
  expect(logLikelihood).toEqual(near(forward(units, likelihoodOf)));
});

test("a reading that is exact at one level outweighs any density there", async () => {
  const noise = normals(3);
  const units = sites(10, (k) => [k % 8 === 1 ? 0 : 4 + noise(), 5 + noise()]);
  const model = `
    observe y ~ normal(mean: p * level, sd: 0.2 * level)
    observe z ~ normal(mean: q * level, sd: 3)`;
  const { p, q, logLikelihood } = await fitted("exact", model, ["y", "z"], units);
  const likelihoodOf = ([y, z], level) =>
    (y === 0 || level === 0 ? Number(y === level) : density(y, p * level, 0.2 * level)) *
    density(z, q * level, 3);
  expect(logLikelihood).toEqual(near(forward(units, likelihoodOf)));
});

test("a share that was written with few digits is taken as the model's own", async () => {
  const units = sites(5, (k) => [(1 + (k % 2)) / 3, k % 3].map((own) => Number(own.toFixed(9))));
  const model = `
    random hits ~ binomial(size: 3, prob: p * (1 + level) / 20)
    observe share = hits / 3
    observe young ~ binomial(size: 2, prob: if share >= 1 / 3 then q else 0.1)`;
  const { p, q, logLikelihood } = await fitted("share", model, ["share", "young"], units);
  const likelihoodOf = ([share, young], level) =>
    binomial(Math.round(3 * share), 3, (p * (1 + level)) / 20) * binomial(young, 2, q);
  expect(logLikelihood).toEqual(near(forward(units, likelihoodOf)));
});

test("an outlier counts where something else rules out the levels that it suits", async () => {
  const noise = normals(5);
  const units = sites(10, (k) => (k === 6 ? [33, 0] : [noise() + 33 * (k % 2), k % 2]));
  const model = `
    observe y ~ normal(mean: if level > 6 then 33 + q else p, sd: 1)
    observe high = level > 6`;
  const { p, q, logLikelihood } = await fitted("outlier", model, ["y", "high"], units);
  const likelihoodOf = ([y, high], level) =>
    Number(high === Number(level > 6)) * density(y, high ? 33 + q : p, 1);
  expect(logLikelihood).toEqual(near(forward(units, likelihoodOf)));
});
