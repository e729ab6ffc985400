import { describe, expect, test } from "vitest";
import { faultsOf, folder, modelOf, rowsOf, solved } from "../model/support.js";
import { expectEnclosed, expectNear } from "../support/assertions.js";
import { ENGINES, refusal } from "../support/models.js";
import { expectAgrees } from "./support.js";

const shared = (learning) => `unknown strong ~ bernoulli(0.5)
hidden state weedy in bool
let cure = 0.4 + 0.5 * strong
learning ${learning}
minimize total cost, discount 0.6`;
const survey = "observe seen ~ bernoulli(look * (0.1 + 0.8 * weedy))";
const growth = (spray) => `next weedy ~ bernoulli(if weedy then 1 - ${spray} * cure else 0.3)`;

/** Survey in spring, and spray in summer in the light of it. */
const seasons = (learning = "none") => `${shared(learning)}
stage spring {
  action look in bool
  ${survey}
  duration = 0
  reward cost = 0.2 * look
  goto summer
}
stage summer {
  action spray in bool
  ${growth("spray")}
  reward cost = 20 * weedy + 4 * spray
  goto spring
}
start spring, weedy ~ bernoulli(0.4)`;

/** The same year as one step, whose decision says what to do after each finding. */
const year = (learning = "none") => `${shared(learning)}
action look in bool
action if_seen in bool
action if_not in bool
${survey}
let spray = if seen then if_seen else if_not
${growth("spray")}
reward cost = 0.2 * look + 20 * weedy + 4 * spray
start weedy ~ bernoulli(0.4)`;

/** Only the length of the trial, or the stage after it, tells whether the site is slow. */
const trial = (lines, learning = "active") => `unknown slow ~ bernoulli(0.5)
learning ${learning}
stage trying {
  ${lines}
}
stage detour {
  goto guessing
}
stage guessing {
  action guess in bool
  reward r = guess == slow
  goto done
}
stage done {
  stop when true
  goto done
}
maximize total r, discount 0.8
start trying`;
const timed = (duration, learning) => trial(`${duration}\ngoto guessing`, learning);
const lengths = "random late ~ bernoulli(0.2 + 0.5 * slow)\nduration = 1 + 2 * late";

test.each(["none", "active"])(
  "a year in stages is worth the year as one step (%s)",
  async (mode) => {
    const solve = async (source) => (await modelOf(source)).solve({ threads: 1, tolerance: 1e-4 });
    const [staged, whole] = [await solve(seasons(mode)), await solve(year(mode))];
    expect(staged.converged).toBe(true);
    expectEnclosed(staged, whole.value, "the value", 1e-4);
  },
);

describe("what is seen of a step", () => {
  test("includes its duration", async () => {
    expectEnclosed(await solved(timed(lengths)), 0.4 * 0.8 + 0.35 * 0.8 ** 3);
  });

  test("includes the stage that it reaches", async () => {
    const lines = "random far ~ bernoulli(0.2 + 0.5 * slow)\ngoto if far then detour else guessing";
    expectEnclosed(await solved(trial(lines)), 0.4 * 0.8 + 0.35 * 0.8 ** 2);
  });

  test.each(["", "observe took = t"])("includes a continuous duration %s", async (observed) => {
    const lines = `random t ~ gamma(shape: 1, rate: if slow then 0.25 else 1)\nduration = t\n${observed}`;
    // The densities cross at `even`, before which the guess is that the site is quick.
    const [even, decay] = [Math.log(4) / 0.75, -Math.log(0.8)];
    const after = (rate, from) => (rate / (rate + decay)) * Math.exp(-(rate + decay) * from);
    const exact = (after(1, 0) - after(1, even) + after(0.25, even)) / 2;
    const solution = await solved(timed(lines));
    expectEnclosed(solution, exact, "the value", 1e-9);
    expectNear(solution.value, exact, 1e-3);
  });

  test("teaches a simulated manager too", async () => {
    for (const learning of ["active", "passive"]) {
      const model = await modelOf(timed(lengths, learning));
      const { policies } = await model.simulate({ seed: 1, threads: 1, runs: 1000 });
      expectAgrees(policies[0].rewards.r, 0.4 * 0.8 + 0.35 * 0.8 ** 3);
    }
  });
});

describe.each(ENGINES)("a grid of beliefs, on the %s engine,", (engine) => {
  const options = { threads: 1, engine };

  test("gives a year in stages nearly the value of the year as one step", async () => {
    const { value } = await (await modelOf(seasons("none, points 201"))).solve(options);
    expectNear(value, (await solved(year())).value, 1e-3);
  });

  test.each([
    [`${lengths}\ngoto guessing`, 3],
    ["random far ~ bernoulli(0.2 + 0.5 * slow)\ngoto if far then detour else guessing", 2],
  ])("learns from the step %#, in solving and in evaluating", async (lines, late) => {
    const model = await modelOf(trial(lines, "active, points 11"));
    const exact = 0.4 * 0.8 + 0.35 * 0.8 ** late;
    expectEnclosed(await model.solve(options), exact);
    expectEnclosed((await model.evaluate(options)).policies[0].rewards.r, exact);
  });
});

test("a duration without a likelihood stops only the plans that would read it", async () => {
  const lines = "random w ~ normal(mean: slow, sd: 1)\nduration = w * w";
  expect(await faultsOf(timed(lines))).toMatchObject([{ code: "no-likelihood", line: 5 }]);
  const model = await modelOf(timed(lines, "passive"));
  expect((await model.simulate({ seed: 1, threads: 1, runs: 10 })).converged).toBe(true);
});

test("a loop that takes no time under one hypothesis is refused", async () => {
  expect(await refusal(solved(trial("duration = slow\ngoto trying")))).toBe("no-time");
});

describe.concurrent("the commands", () => {
  const here = folder({
    "seasons.mdp": seasons(),
    "timed.mdp": timed(lengths),
    "seasons.csv": "stage,look,seen,spray\nspring,true,true,\nsummer,,,false\n",
    "timed.csv": "stage,duration,guess\ntrying,3,\nguessing,,\n",
  });

  test("update follows the stages, and reads a column of durations", async () => {
    const weedy = (0.4 * 0.9) / (0.4 * 0.9 + 0.6 * 0.1);
    const { beliefs } = await here.json("update seasons.mdp --data seasons.csv");
    expectNear(beliefs.weedy.true, weedy + (1 - weedy) * 0.3, 1e-9);
    await here.json("update timed.mdp --data timed.csv --out updated.csv");
    expectNear(Number(rowsOf(here.read("updated.csv")).at(-1)["slow:true"]), 7 / 9, 1e-6);
  });

  test("voi counts the guesses that the duration leaves wrong", async () => {
    const { perfect } = await here.json("voi timed.mdp");
    expectNear(perfect, 0.15 * 0.8 + 0.1 * 0.8 ** 3, 1e-6);
  });

  test("solve, explain and report speak of each stage", async () => {
    expect((await here.mdpc("solve seasons.mdp")).stdout).toMatch(/summer +0 to .* spray = false/);
    const { stdout } = await here.mdpc("explain timed.mdp --at stage=trying");
    expect(stdout).toMatch(/duration = 3; then believing slow/);
    expect((await here.mdpc("report seasons.mdp -o seasons.html")).status).toBe(0);
  });
});
