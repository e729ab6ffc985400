// What an editor says about the names that the language brings.
import { DISTRIBUTIONS } from "../../compiler/model/builtins.js";

export interface Builtin {
  name: string;
  usage: string;
  meaning: string;
}

const over = (name: string): string => `${name}(e for i in SET where c)`;

const FORMULAS: [usage: string, meaning: string][] = [
  ["abs(x)", "The size of x, without its sign."],
  ["sqrt(x)", "The square root."],
  ["exp(x)", "e to the power x."],
  ["log(x)", "The natural logarithm."],
  ["log10(x)", "The logarithm to base 10."],
  ["sin(x)", "The sine of an angle in radians."],
  ["cos(x)", "The cosine of an angle in radians."],
  ["floor(x)", "Rounds down."],
  ["ceil(x)", "Rounds up, like R's ceiling."],
  ["round(x)", "The nearest whole number. Halves go away from zero."],
  ["logistic(x)", "1 / (1 + exp(-x)), like R's plogis."],
  ["logit(p)", "log(p / (1 - p)), like R's qlogis."],
  ["mod(x, y)", "The remainder of x / y, like R's %%."],
  ["clamp(x, low, high)", "x, held between the two."],
  ["min(a, b, …)", "The least. It can also run over a set, as sum does."],
  ["max(a, b, …)", "The greatest. It can also run over a set, as sum does."],
  [
    "interpolate(x, [x1, x2, …], [y1, y2, …])",
    "Straight lines through points, level outside them.",
  ],
  ["cdf(DIST, x)", "The chance of x or less, like R's pnorm."],
  ["quantile(DIST, p)", "The value with a chance p at or below it, like R's qnorm."],
  ["expected(e)", "The mean of e over this step's draws and the unknowns."],
  [over("sum"), "The sum over a set."],
  [over("product"), "The product over a set."],
  [over("mean"), "The mean over a set."],
  [over("count"), "For how many members the condition e holds."],
  [over("any"), "Whether the condition e holds for some member."],
  [over("all"), "Whether the condition e holds for every member."],
  [
    "time",
    "The number of steps taken so far, or with stages the time that has passed. It needs a horizon.",
  ],
  ["rest", "In a categorical, the probability that the other outcomes leave."],
  ["pi", "3.14159…"],
  ["inf", "Infinity."],
];

const DRAWS: Record<string, string> = {
  bernoulli: "True with this probability, and otherwise false.",
  binomial: "The number of successes in `size` trials.",
  poisson: "A count with this mean.",
  negbinomial: "A count that varies more than a Poisson, the more so the smaller `size` is.",
  multinomial: "Shares out `size` along the draw's last index.",
  normal: "A continuous draw with a bell-shaped density.",
  uniform: "A continuous draw, as likely anywhere between the two ends.",
  lognormal: "A positive draw whose logarithm is normal.",
  gamma: "A positive, continuous draw.",
  beta: "A continuous draw between 0 and 1.",
  dirichlet: "Chances that add up to 1 along the draw's last index.",
};

const described = ([usage, meaning]: [string, string]): Builtin => ({
  name: usage.split(/\W/)[0],
  usage,
  meaning,
});

function usageOf(distribution: string): string {
  const ways = DISTRIBUTIONS.get(distribution)!.map(({ names }) =>
    names.length === 1 ? "…" : names.map((name) => `${name}: …`).join(", "),
  );
  return [...new Set(ways)].map((way) => `${distribution}(${way})`).join("\n");
}

export const formulas = FORMULAS.map(described);

export const distributions = [
  ...Object.entries(DRAWS).map(([name, meaning]) => described([usageOf(name), meaning])),
  described(["categorical {a: 0.2, b: rest}", "Outcomes and their probabilities."]),
  described(["choice(SET)", "Each member with the same chance."]),
];
