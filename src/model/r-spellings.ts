const drawn = (distribution: string): string =>
  `draw with \`random w ~ ${distribution}\`, and use \`w\``;

/** What to do in place of a name that R or a spreadsheet has. */
const INSTEAD = new Map([
  ["ifelse", "write `if c then a else b`"],
  ["switch", "write `match x {a: 1, b: 2}`"],
  ["ceiling", "write `ceil`"],
  ["ln", "write `log`"],
  ["pmin", "write `min`"],
  ["pmax", "write `max`"],
  ["plogis", "write `logistic`"],
  ["qlogis", "write `logit`"],
  ["prod", "write `product(e for i in SET)`"],
  ["approx", "write `interpolate(x, [x1, …], [y1, …])`"],
  ["seq", "write a set, as in `0..1 by 0.1`"],
  ["c", "write a set as `{1, 2}`, and an indexed parameter's values as `[1, 2]`"],
  ["pnorm", "write `cdf(normal(mean: …, sd: …), x)`"],
  ["qnorm", "write `quantile(normal(mean: …, sd: …), p)`"],
  ["sample", drawn("choice(SET)")],
  ["rnorm", drawn("normal(mean: …, sd: …)")],
  ["rlnorm", drawn("lognormal(meanlog: …, sdlog: …)")],
  ["runif", drawn("uniform(min: …, max: …)")],
  ["rgamma", drawn("gamma(shape: …, rate: …)")],
  ["rbeta", drawn("beta(shape1: …, shape2: …)")],
  ["rbinom", drawn("binomial(size: …, prob: …)")],
  ["rnbinom", drawn("negbinomial(mean: …, size: …)")],
  ["rpois", drawn("poisson(…)")],
]);

/** A sentence with a space before it, or undefined for a function that R does not have. */
export function adviceForR(name: string): string | undefined {
  return INSTEAD.has(name) ? ` Here, ${INSTEAD.get(name)}.` : undefined;
}
