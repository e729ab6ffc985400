// A genetic algorithm (Holland, 1975), with tournaments of two, blend crossover for ordered genes
// (Eshelman & Schaffer, 1993), mutations that shrink as it goes, and the best kept from one generation
// to the next. It stops after a fixed number of generations.
import { anyValue, type Genome, held, moved, type Optimiser } from "./genes.js";
import { within } from "./problem.js";
import { anyOf } from "../policies/found/walker.js";

const POPULATION = { least: 12, most: 60 };
const ELITE = 2;
/** How far beyond its parents' values a child's may lie, as a share of the distance between them. */
const BLEND = 0.3;
const MUTATION = { first: 0.25, last: 0.01 };

export const genetic: Optimiser = function* (genes, candidates, uniform) {
  const size = within(POPULATION.least, Math.sqrt(candidates) / 1.5, POPULATION.most);
  const generations = Math.max(2, Math.floor(candidates / size));
  let population = Array.from({ length: size }, (_, k) =>
    genes.map((gene) => (k === 0 ? gene.first : held(gene, anyValue(gene, uniform)))),
  );
  for (let generation = 0; generation < generations; generation++) {
    const scores = yield population;
    const ranked = [...population.keys()]
      .sort((a, b) => scores[b] - scores[a] || 0)
      .map((k) => population[k]);
    const parent = (): Genome => ranked[Math.min(anyOf(size, uniform), anyOf(size, uniform))];
    const scale =
      MUTATION.first * (MUTATION.last / MUTATION.first) ** (generation / (generations - 1));
    const child = (mother: Genome, father: Genome): Genome =>
      genes.map((gene, k) => {
        const isBlended = gene.kind === "real" || (gene.kind === "ordered" && gene.high > 1);
        const share = isBlended ? uniform() * (1 + 2 * BLEND) - BLEND : Math.round(uniform());
        const value = held(gene, mother[k] + share * (father[k] - mother[k]));
        return uniform() * Math.max(2, genes.length) < 1
          ? moved(gene, value, scale, uniform)
          : value;
      });
    population = ranked.map((genome, rank) => (rank < ELITE ? genome : child(parent(), parent())));
  }
};
