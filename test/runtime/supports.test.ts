// What is refused, `check` and `solve` refuse alike, and no advice leads to another refusal.
import { expect, test } from "vitest";
import { folder } from "../model/support.js";

const LEARNER = `
  unknown good ~ bernoulli(0.5)
  state x in bool
  action a in bool
  next x ~ bernoulli(if good == a then 0.8 else 0.3)
  reward r = x
  start x = false`;

const HUGE = `
  set P = 1..60
  state on[P] in bool
  action a in P
  next on[p in P] ~ bernoulli(0.1 + 0.4 * on[p] + 0.4 * (a == p) + p / 1000)
  reward r = count(on[p] for p in P)
  reward effort = a
  maximize total r, discount 0.9
  start on[P] = false`;

const messageOf = ({ diagnostics }) => diagnostics[0].message;

test.concurrent("`check` gives the reason that `solve` will give", async () => {
  const { json } = folder({ "m.mdp": `${LEARNER}\nmaximize average r` });
  const { cost } = await json("check m.mdp");
  expect(cost.refusal).toContain("every learner does equally well");
  expect(messageOf(await json("solve m.mdp"))).toBe(cost.refusal);
});

test.concurrent("a model that is too large is sent to `search` only if that takes it", async () => {
  const { json } = folder({
    "free.mdp": HUGE,
    "limited.mdp": `${HUGE}\nsubject to total effort <= 20, discount 0.9`,
  });
  expect(messageOf(await json("solve free.mdp"))).toContain("mdpc search");
  expect(messageOf(await json("solve limited.mdp"))).not.toContain("mdpc search");
  expect(messageOf(await json("search limited.mdp"))).not.toContain("mdpc solve");
});

test.concurrent("another format is offered only if it can hold the model", async () => {
  const learner = `${LEARNER}\nmaximize total r, discount 0.9`;
  const { json } = folder({ "m.mdp": learner, "slow.mdp": `${learner}\nduration = 1 + a` });
  expect(messageOf(await json("export m.mdp -o m.npz"))).toContain(".pomdp");
  expect(messageOf(await json("export slow.mdp -o m.npz"))).not.toContain(".pomdp");
});

test.concurrent("a model with a hidden state is evaluated without an objective", async () => {
  const watching = `
    hidden state x in bool
    next x ~ bernoulli(0.25)
    observe y ~ bernoulli(0.2 + 0.6 * x)
    action a in bool
    reward r = x
    policy always { a = true }
    start x = false`;
  const { json } = folder({ "m.mdp": watching });
  const { policies } = await json("evaluate m.mdp --policy always");
  expect(policies[0].rewards.r.mean).toBeCloseTo(0.25 * 99, 6);
});
