// Convergence diagnostics of Markov chains, each split in half (Gelman et al. 2013, section 11.4).

const meanOf = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0) / numbers.length;

function varianceOf(numbers: number[]): number {
  const mean = meanOf(numbers);
  return numbers.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (numbers.length - 1);
}

/** `rhat` is near 1 when the chains agree; `effective` is how many independent draws they are worth. */
export function diagnose(whole: number[][]): { rhat: number; effective: number } {
  const length = whole[0].length >> 1;
  const chains = whole.flatMap((chain) => [chain.slice(0, length), chain.slice(-length)]);
  const within = meanOf(chains.map(varianceOf));
  const pooled = ((length - 1) / length) * within + varianceOf(chains.map(meanOf));
  const correlation = (lag: number): number =>
    1 -
    meanOf(
      chains.map((chain) => meanOf(chain.slice(lag).map((value, k) => (value - chain[k]) ** 2))),
    ) /
      (2 * pooled);
  let sum = 0;
  for (let lag = 1; lag + 1 < length && correlation(lag) + correlation(lag + 1) > 0; lag += 2)
    sum += correlation(lag) + correlation(lag + 1);
  return { rhat: Math.sqrt(pooled / within), effective: (chains.length * length) / (1 + 2 * sum) };
}
