// The one door to @stdlib. The command's bundle loads these on first use, as most models need none.
export { default as betaCdf } from "@stdlib/stats-base-dists-beta-cdf";
export { default as betaQuantile } from "@stdlib/stats-base-dists-beta-quantile";
export { default as gammaCdf } from "@stdlib/stats-base-dists-gamma-cdf";
export { default as gammaQuantile } from "@stdlib/stats-base-dists-gamma-quantile";
export { default as incompleteGamma } from "@stdlib/math-base-special-gammainc";
export { default as incompleteGammaInverse } from "@stdlib/math-base-special-gammaincinv";
export { default as normalCdf } from "@stdlib/stats-base-dists-normal-cdf";
export { default as normalQuantile } from "@stdlib/stats-base-dists-normal-quantile";
export { default as betaPdf } from "@stdlib/stats-base-dists-beta-pdf";
export { default as gammaPdf } from "@stdlib/stats-base-dists-gamma-pdf";
