import { describe, expect, test } from "vitest";
import { folder, rowsOf } from "../model/support.js";
import {
  csv,
  drawn,
  draws,
  expectRefused,
  herd,
  kalman,
  logNormal,
  near,
  normals,
  profile,
  sum,
  ys,
} from "./support.js";

const { json, read, write } = folder({
  "m.mdp": draws,
  "d.csv": drawn(3),
  "none.csv": drawn(0),
  "all.csv": drawn(8),
  "chain.mdp": `
    set Level = {low, high}
    param rise[Level, bool] = 0.5 within 0..1
    state level in Level
    action feed in bool
    next level ~ categorical {high: rise[level, feed], low: rest}
    reward r = rise[low, true] + 10 * rise[high, true]
    maximize total r, horizon 1
    start level = low`,
  // Fed, it rises from low in 2 steps of 5 and stays high in 3 of 4.
  "chain.csv": csv([
    ["level", "feed"],
    ...[..."lllhhhllhh"].map((c) => [c === "l" ? "low" : "high", true]),
  ]),
});
const n = ys.length;
const mean = sum(ys) / n;
const sd = Math.sqrt(sum(ys.map((y) => (y - mean) ** 2)) / n);
const estimate = (value, se) => ({ value: near(value, 4), se: near(se, 2), onBound: false });

describe.concurrent("closed forms", () => {
  test("estimates, standard errors, log-likelihood and AIC", async () => {
    const p = 3 / n;
    const logLikelihood =
      3 * Math.log(p) + 5 * Math.log(1 - p) + sum(ys.map((y) => logNormal(y, mean, sd ** 2)));
    const result = await json("fit m.mdp --data d.csv --estimate s,mu,p");
    expect(result).toMatchObject({
      status: 0,
      logLikelihood: near(logLikelihood),
      aic: near(6 - 2 * logLikelihood),
      estimates: {
        p: estimate(p, Math.sqrt((p * (1 - p)) / n)),
        mu: estimate(mean, sd / Math.sqrt(n)),
        s: estimate(sd, sd / Math.sqrt(2 * n)),
      },
      diagnostics: [],
    });
    expect(result.covariance[1]).toEqual([near(0, 2), near(sd ** 2 / n, 2), near(0, 2)]);
  });

  test.each([
    ["none.csv", 0],
    ["all.csv", 1],
  ])("%s puts an estimate on its bound, %d", async (file, value) => {
    expect((await json(`fit m.mdp --data ${file} --estimate p,mu`)).estimates).toEqual({
      p: { value, se: null, onBound: true },
      mu: estimate(mean, 1 / Math.sqrt(n)),
    });
  });

  test("an estimate of 0 has its standard error", async () => {
    const { estimates } = await json(
      `fit m.mdp --data d.csv --estimate mu --set mu=1 --set shift=${mean}`,
    );
    expect(estimates.mu).toEqual(estimate(0, 1 / Math.sqrt(n)));
  });

  test("`within` holds an estimate back, and the others allow for that", async () => {
    write("held.mdp", draws.replace("mu = 0", "mu = 0 within -1..1"));
    const { estimates } = await json("fit held.mdp --data d.csv --estimate mu,s");
    expect(estimates).toMatchObject({
      mu: { value: 1, onBound: true },
      s: { value: near(Math.hypot(sd, mean - 1), 4) },
    });
  });

  test("parameters that the data cannot tell apart are named", async () => {
    const result = await json("fit m.mdp --data d.csv --estimate mu,shift,s,idle");
    expect(result.confounded.toSorted()).toEqual([["idle"], ["mu", "shift"]]);
    expect(result.estimates).toMatchObject({
      mu: { se: null },
      shift: { se: null },
      s: estimate(sd, sd / Math.sqrt(2 * n)),
    });
    expect(result.estimates.mu.value + result.estimates.shift.value).toEqual(near(mean, 4));
    expect(result.diagnostics).toMatchObject(Array(2).fill({ code: "not-identified" }));
  });

  test("so is one that does nothing and starts on its bound", async () => {
    write("idle.mdp", draws.replace("idle = 0", "idle = 0 within 0..1"));
    expect((await json("fit idle.mdp --data d.csv --estimate idle")).confounded).toEqual([
      ["idle"],
    ]);
  });

  test.each(["csv", "json"])("indexed parameters go through %s into --params", async (kind) => {
    const result = await json(`fit chain.mdp --data chain.csv --estimate rise --out rise.${kind}`);
    expect(Object.values(result.estimates)).toMatchObject([
      { se: null },
      estimate(2 / 5, Math.sqrt(0.24 / 5)),
      { se: null },
      estimate(3 / 4, Math.sqrt(3 / 64)),
    ]);
    expect((await json(`solve chain.mdp --params rise.${kind}`)).value).toEqual(near(7.9, 3));
  });

  test("one element alone", async () => {
    const { estimates } = await json("fit chain.mdp --data chain.csv --estimate rise[high,true]");
    expect(Object.values(estimates)).toEqual([estimate(3 / 4, Math.sqrt(3 / 64))]);
  });

  test("a parameter that is not there", async () => {
    expectRefused(await json("fit m.mdp --data d.csv --estimate shif"), "usage", 0, /`shift`/);
  });
});

describe.concurrent("hidden states", () => {
  const fitted = (name, sows, options) => {
    const rows = sows.flatMap((litters, sow) =>
      litters.flatMap((y, k) => (y === null ? [] : [[sow, k + 1, y]])),
    );
    write(name, csv([["sow", "parity", "litter"], ...rows]));
    return json(`fit std:litter-size --data ${name} --by sow --time parity ${options}`);
  };
  const exact = (sows, changes) =>
    sum(
      sows.map(
        (litters) =>
          kalman(
            litters.map((y, k) => y && y - profile(k + 1)),
            { ...herd, ...changes },
          ).logLikelihood,
      ),
    );

  test("the top and its curvature are those of a Kalman filter", async () => {
    const normal = normals(1);
    const sows = Array.from({ length: 30 }, (_, sow) => {
      const effect = 1.6 * normal();
      return [1, 2, 3, 4].map((parity) =>
        parity === sow % 7 ? null : Math.round(profile(parity) + effect + 2 * normal()),
      );
    });
    const { estimates, logLikelihood } = await fitted("h.csv", sows, "--estimate tau");
    const [below, top, above] = [-0.01, 0, 0.01].map((by) =>
      exact(sows, { tau: estimates.tau.value + by }),
    );
    const curvature = (2 * top - below - above) / 1e-4;
    expect(logLikelihood).toEqual(near(top, 2));
    expect((above - below) / 0.02 / curvature).toEqual(near(0, 3));
    expect(estimates.tau.se).toEqual(near(curvature ** -0.5, 2));
  });

  test("an effect that never fades gives alpha = 0, which std:sow takes", async () => {
    const sows = [-3, -2, 2, 3].map((by) =>
      [1, 2, 3, 4].map((parity) => Math.round(profile(parity) + by)),
    );
    const result = await fitted("b.csv", sows, "--estimate alpha --out alpha.csv");
    expect(result).toMatchObject({
      status: 0,
      estimates: { alpha: { value: 0, se: null, onBound: true } },
      logLikelihood: near(exact(sows, { rho: 1 }), 2),
    });
    expect(rowsOf(read("alpha.csv"))).toEqual([{ name: "alpha", value: "0", se: "" }]);
    expect(await json("check std:sow --params alpha.csv")).toMatchObject({ status: 0 });
  });
});

test("a hidden state that drifts by less than its grid's step gains no likelihood", async () => {
  write(
    "drift.mdp",
    `param mu = 0
    hidden state effect in grid -6..6 by 1
    observe y ~ normal(mean: mu + 1e-6 * effect, sd: 1)
    next effect ~ normal(mean: 0.9 * effect, sd: 0.2)
    start effect = 0`,
  );
  write("drift.csv", `y\n${"1\n-1\n".repeat(10)}`);
  const { logLikelihood } = await json("fit drift.mdp --data drift.csv --estimate mu");
  expect(logLikelihood).toBeCloseTo(-10 * (1 + Math.log(2 * Math.PI)), 5);
});
