// What generated code can call, as `math.name`.
export {
  beta,
  betaByMean,
  gamma,
  gammaByMean,
  lognormal,
  lognormalByMean,
  normal,
  uniform,
} from "./continuous.js";
export {
  bernoulli,
  binomial,
  categorical,
  choice,
  multinomial,
  negbinomial,
  poisson,
} from "./discrete.js";
export { unchosen } from "./distribution.js";
export { MemberSet } from "./member-set.js";
export * from "./rules.js";
export * from "./scalar.js";
export { Tally } from "./tally.js";
