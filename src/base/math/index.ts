// What generated code can call, as `math.name`.
export {
  beta,
  betaByMean,
  dirichlet,
  gamma,
  gammaByMean,
  lognormal,
  lognormalByMean,
  normal,
  uniform,
} from "./continuous.js";
export { Convolution } from "./convolution.js";
export { betabinomial, binomial, multinomial, negbinomial, poisson } from "./counts.js";
export { bernoulli, categorical, choice } from "./discrete.js";
export { unchosen } from "./distribution.js";
export { MemberSet } from "./member-set.js";
export { remembered } from "./remembered.js";
export * from "./rules.js";
export * from "./scalar.js";
export { Tally } from "./tally.js";
export { kept } from "./kept.js";
