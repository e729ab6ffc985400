/** What unrolling a model may produce; docs/limits.md states these. */
export const LIMITS = {
  imports: 200,
  /** States, actions and draws, counting each element of an indexed one. */
  variables: 4096,
  /** Distinct operations once indices, sums and functions are written out. */
  operations: 500_000,
  /** Expressions visited on the way, which bounds the time that a refusal takes. */
  steps: 4_000_000,
  parameterElements: 10_000_000,
  /** Members of a set that a draw, a sum or an index runs over. */
  members: 1_000_000,
  /** Functions calling functions, counted in levels of expression. */
  depth: 1200,
  nodes: 100,
  quantiles: 10_000,
  /** Values of the elapsed time, with stages and a horizon. */
  times: 100_000,
};
