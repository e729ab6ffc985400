export const METHODS = [
  "fitted",
  "rollout",
  "genetic",
  "annealing",
  "q-learning",
  "sarsa",
  "deterministic",
  "posterior",
] as const;

export type Method = (typeof METHODS)[number];
