// With stages a horizon counts time, so a limit may be discounted otherwise than the objective.
import { expect, test } from "vitest";
import { expectNear } from "../support/assertions.js";
import { ENGINES, planned } from "../support/models.js";

const fishery = (body, clause, first = "") => `
  state stock in 0..3
  ${body}
  stop when stock == 0
  terminal collapse = stock == 0
  maximize total catch, discount 0.8, horizon 6
  subject to total collapse <= 0.1${clause}
  start ${first} stock = 3`;
const YEAR = `
  action quota in 0..1
  random luck ~ categorical {-1: 0.25, 0: 0.25, 1: 0.5}
  next stock = clamp(stock - quota + luck, 0, 3)
  reward catch = quota`;

test.each(["", ", discount 0.9"])(
  "a year in stages keeps the limit%s as one step does",
  async (clause) => {
    const plain = await (await planned(fishery(YEAR, clause))).solve();
    expect(plain.constraints[0].price).toBeGreaterThan(0);
    const staged = await planned(
      fishery(
        `stage rest { duration = 0\ngoto fish }\nstage fish { ${YEAR}\nduration = 1\ngoto rest }`,
        clause,
        "rest,",
      ),
    );
    for (const engine of ENGINES) {
      const { value, constraints } = await staged.solve({ engine, threads: 1 });
      expectNear(value, plain.value, 1e-5);
      expectNear(constraints[0].level, 0.1, 1e-6);
    }
    const [exact] = (await staged.evaluate()).policies;
    expectNear(exact.limits[0].level, 0.1, 1e-6);
    expectNear(exact.rewards.collapse.mean, 0.1, 1e-6);
    const [{ limits }] = (await staged.simulate({ runs: 4000, threads: 1 })).policies;
    expectNear(limits[0].level, 0.1, 4 * limits[0].se);
  },
);
