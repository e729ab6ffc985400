import { describe, expect, test } from "vitest";
import { folder } from "../model/support.js";
import { expectNear } from "../support/assertions.js";
import { model } from "../support/models.js";

const fishery = (limits, objective = "total catch, discount 0.5, horizon 3") => `
  param risk = 0.05
  state collapsed in bool
  stop when collapsed
  action hard in bool
  next collapsed ~ bernoulli(0.1 * hard)
  reward catch = 1 + hard
  terminal collapse = collapsed
  policy greedy { hard = true }
  policy gentle { hard = false }
  start collapsed = false
  maximize ${objective}
  ${limits}`;
const RISK = fishery("subject to total collapse <= risk");
const policy = ["optimal", "greedy", "gentle"];

describe.each(["evaluate", "simulate"])(
  "%s measures a limited reward as its limit does",
  (task) => {
    const tried = async (source, options) =>
      (await (await model(source))[task]({ policy, runs: 4000, ...options })).policies;

    test.each([
      ["not discounted", RISK, 1 - 0.9 ** 3],
      [
        "with a discount of its own",
        fishery("subject to total collapse <= risk, discount 0.8"),
        0.1 * (0.8 + 0.9 * 0.8 ** 2 + 0.81 * 0.8 ** 3),
      ],
      [
        "without a horizon",
        fishery("subject to total collapse <= risk, discount 0.5", "total catch, discount 0.5"),
        0.05 / 0.55,
      ],
    ])("%s", async (_, source, truth) => {
      const [optimal, greedy, gentle] = await tried(source);
      for (const [{ rewards, limits }, level] of [
        [optimal, 0.05],
        [greedy, truth],
      ]) {
        expectNear(rewards.collapse.mean, level, 4 * rewards.collapse.se + 1e-6, "the reward");
        expect(limits[0]).toMatchObject({ bound: 0.05, level: rewards.collapse.mean });
      }
      expect(optimal.limits[0].verdict).toBe(task === "evaluate" ? "kept" : "too close to tell");
      expect([greedy, gentle].map(({ limits }) => limits[0].verdict)).toEqual(["broken", "kept"]);
    });

    test("a limit on the objective's own reward leaves the objective discounted", async () => {
      const [gentle] = await tried(fishery("subject to total catch >= 3.5"), { policy: "gentle" });
      expect(gentle.rewards.catch.mean).toBe(1.75);
      expect(gentle.limits[0]).toMatchObject({ level: 3, verdict: "broken" });
    });

    test("no limit is judged from elsewhere than the start", async () => {
      const [, greedy] = await tried(RISK, { at: { collapsed: false, time: 2 } });
      expect(greedy.limits[0].verdict).toBe("not judged");
    });

    test("the command shows the limit's number, and names a policy that breaks it", async () => {
      const here = folder({ "model.mdp": RISK });
      const { stdout } = await here.mdpc(`${task} model.mdp --set risk=0.005 --policy greedy`);
      expect(stdout).toMatch(/total collapse <= 0.005 +greedy +0\.2.* BREAKS the limit/);
    });
  },
);
