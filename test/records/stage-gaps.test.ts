// Records that skip stages, against the forward algorithm worked out by hand.
import { expect, test } from "vitest";
import { folder } from "../model/support.js";
import { csv, expectRefused, near } from "./support.js";

// A year is spring and summer, with a flood between them in some years.
const SITE = `param flooding = 0.3 within 0..1
hidden state present in bool
stage spring {
  observe seen ~ bernoulli(0.6 * present)
  random floods ~ bernoulli(flooding)
  goto if floods then flood(deep: true) else summer
}
stage flood {
  state deep in bool
  next present ~ bernoulli(present * (if deep then 0.5 else 1))
  goto summer
}
stage summer {
  action graze in bool
  next present ~ bernoulli(if not present then 0.1 else if graze then 0.7 else 0.9)
  goto spring
}
start spring, present ~ bernoulli(0.5)`;

// Nothing is hidden, and the spray works or not.
const SPRAY = `unknown works ~ bernoulli(0.5)
learning passive
state weedy in bool
stage deciding {
  action spray in bool
  goto growing(sprayed: spray)
}
stage growing {
  state sprayed in bool
  next weedy ~ bernoulli(if sprayed and works then 0.2 else 0.8)
  goto deciding
}
start deciding, weedy = true`;

const deductions = (...rows) => csv([["step", "stage", "seen"], ...rows]);
const { json } = folder({
  "site.mdp": SITE,
  "spray.mdp": SPRAY,
  "dry.csv": deductions([0, "spring", true], [2, "spring", ""]),
  "wet.csv": deductions([0, "spring", true], [3, "spring", ""]),
  "either.csv": deductions([0, "spring", true], [6, "spring", ""]),
  "yearly.csv": deductions([2001, "spring", true], [2002, "spring", false]),
  "springs.csv": deductions(...[0, 2, 4, 7, 9].map((step) => [step, "spring", ""])),
  "sprayed.csv": csv([
    ["step", "stage", "weedy", "spray"],
    [0, "deciding", true, true],
    [2, "deciding", false, ""],
  ]),
});

/** Grazing that is not recorded is as likely as not. */
const summer = (p) => 0.8 * p + 0.1 * (1 - p);
const wetYear = (p) => summer(p / 2);
const [threeDry, twoWet] = [0.7 ** 3, 0.3 ** 2];

test.each([
  ["dry", summer(1)],
  ["wet", wetYear(1)],
  [
    "either",
    (threeDry * summer(summer(summer(1))) + twoWet * wetYear(wetYear(1))) / (threeDry + twoWet),
  ],
])("a gap is summed over the stages that can fill it: %s", async (name, present) => {
  const { beliefs } = await json(`update site.mdp --data ${name}.csv --time step`);
  expect(beliefs.present.true).toEqual(near(present));
});

test("a decision is followed through a stage that has no row", async () => {
  const { beliefs } = await json("update spray.mdp --data sprayed.csv --time step");
  expect(beliefs.works.true).toEqual(near(0.8));
});

test("the lengths of the gaps estimate the chance of a stage", async () => {
  const { estimates, logLikelihood } = await json(
    "fit site.mdp --data springs.csv --time step --estimate flooding",
  );
  expect(estimates.flooding.value).toEqual(near(0.25, 4));
  expect(logLikelihood).toEqual(near(Math.log(0.25 * 0.75 ** 3)));
});

test("rows that skip a stage without saying so are refused", async () => {
  const result = await json("update site.mdp --data yearly.csv --time step");
  expectRefused(result, "ruled-out", 3, /`summer`.*but this row has `spring`/);
});
