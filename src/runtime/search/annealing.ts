// Simulated annealing (Kirkpatrick, Gelatt & Vecchi, 1983). A move that loses d is taken with
// probability exp(-d / T). T begins at a typical loss of the first moves, and falls geometrically,
// as does the size of the moves. A few chains run side by side, so that threads can share them, and
// from time to time the worst starts again from the best. It stops after a fixed number of moves.
import { anyValue, type Genome, held, moved, type Optimiser } from "./genes.js";
import { anyOf } from "../policies/found/walker.js";

const CHAINS = 4;
const RESTARTS = 10;
/** The last temperature as a share of the first, and the first and last size of a move. */
const COOLING = 1e-4;
const MOVE = { first: 0.4, last: 0.01 };
/** The share of the moves that are spent in finding the first temperature. */
const WARMING = 0.03;

export const annealing: Optimiser = function* (genes, candidates, uniform) {
  const moves = Math.max(RESTARTS, Math.floor(candidates / CHAINS));
  const chains = Array.from({ length: CHAINS }, (_, k) =>
    genes.map((gene) => (k === 0 ? gene.first : held(gene, anyValue(gene, uniform)))),
  );
  const scores = yield chains;
  const neighbour = (genome: Genome, scale: number): Genome => {
    const chosen = anyOf(genes.length, uniform);
    return genes.map((gene, k) =>
      k === chosen || uniform() * genes.length < 0.5
        ? moved(gene, genome[k], scale, uniform)
        : genome[k],
    );
  };
  const changes: number[] = [];
  for (let move = 1; move <= moves; move++) {
    const share = move / moves;
    const proposals = chains.map((genome) =>
      neighbour(genome, MOVE.first * (MOVE.last / MOVE.first) ** share),
    );
    const found = yield proposals;
    if (share <= WARMING || changes.length === 0) {
      const seen = found.map((score, k) => Math.abs(score - scores[k]));
      changes.push(...seen.filter((change) => change > 0 && change < Infinity));
      changes.sort((a, b) => a - b);
    }
    const temperature = (changes[changes.length >> 1] ?? 0) * COOLING ** share;
    found.forEach((score, k) => {
      if (score >= scores[k] + temperature * Math.log(uniform()))
        [chains[k], scores[k]] = [proposals[k], score];
    });
    if (move % Math.ceil(moves / RESTARTS) > 0) continue;
    const [best, worst] = [Math.max(...scores), Math.min(...scores)].map((score) =>
      scores.indexOf(score),
    );
    [chains[worst], scores[worst]] = [chains[best], scores[best]];
  }
};
