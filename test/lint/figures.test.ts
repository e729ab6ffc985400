// The figures in lints' messages, against closed forms.
import { expect, test } from "vitest";
import { lintsOf } from "./support.js";

const messageOf = async (code, source) =>
  (await lintsOf(source)).find((lint) => lint.code === code)?.message;

const species = (survival, more = "", loss = "100") => `
  hidden state extant in bool
  action protect in bool
  next extant ~ bernoulli(extant * (if protect then ${survival} else 0.9))
  observe seen ~ bernoulli(next extant * 0.5)
  reward cost = ${loss} * (not extant) + 10 * protect
  minimize average cost
  start extant = true
  ${more}`;

test("a hidden trap's average is what is earned in it", async () => {
  expect(await messageOf("one-trap", species("0.95"))).toContain("average is 100,");
  const doubted = species("s", "unknown s ~ choice({0.92, 0.95})");
  expect(await messageOf("one-trap", doubted)).toContain("average is 100,");
});

test("there is no one average if a hypothesis escapes the trap, or pays otherwise in it", async () => {
  const unknown = "unknown s ~ choice({0.95, 1})";
  expect(await messageOf("one-trap", species("s", unknown))).toBeUndefined();
  expect(await messageOf("one-trap", species("0.95", unknown, "100 * s"))).toBeUndefined();
});

test("a trap's average is not given where a limit may forbid it", async () => {
  const source = `
    state alive in bool
    action work in bool
    next alive ~ bernoulli(0.9 * alive)
    reward gain = alive + 4 * work
    reward effort = work
    maximize average gain
    subject to average effort <= 0.5
    start alive = true`;
  expect(await messageOf("one-trap", source)).toMatch(/^\D*$/);
});

test("the chances of a threshold allow for the other draws", async () => {
  // The sum is normal with a variance of 1.04, and the rule's nodes are -1 and 1.
  const source = `
    state x in bool
    random w ~ normal(mean: 0, sd: 1) nodes 2
    random v[1..4] ~ normal(mean: 0, sd: 0.1) quantiles 9
    next x = w + sum(v[i] for i in 1..4) > 0.7
    reward r = x
    maximize total r, discount 0.9
    start x = false`;
  expect(await messageOf("few-nodes", source)).toMatch(/about 2[45]% gets 4[67]%/);
});
