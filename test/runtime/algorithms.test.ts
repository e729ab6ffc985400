// The graph and linear algorithms under the solvers, against their definitions.
import { expect, test } from "vitest";
import { eliminate, substitute } from "../../src/runtime/solvers/elimination.js";
import { closedClasses, components, policyGraph } from "../../src/runtime/engines/graph.js";
import { expectNear } from "../support/assertions.js";
import { seeds } from "../support/random-models.js";
import { range, Writer } from "../support/random-terms.js";

/** For each state, a few others to go to. */
function randomGraph(seed) {
  const { int } = new Writer(seed);
  const size = int(2, 30);
  const other = (state) => (state + int(1, size - 1)) % size;
  return range(size).map((state) => [...new Set(range(int(0, 2)).map(() => other(state)))]);
}

/** Each state keeps `kept` of its probability, in equal parts, and the rest leaks away. */
function rowsOf(graph, kept) {
  const ends = graph.map((_, state) => graph.slice(0, state + 1).flat().length);
  return {
    count: graph.length,
    start: Int32Array.from([0, ...ends]),
    next: Int32Array.from(graph.flat()),
    probability: Float64Array.from(graph.flatMap((next) => next.map(() => kept / next.length))),
    leak: Float64Array.from(graph, (next) => (next.length > 0 ? 1 - kept : 1)),
  };
}

test("strongly connected components are the states that reach each other", () => {
  for (const graph of seeds(50).map(randomGraph)) {
    const states = range(graph.length);
    const reached = states.map((state) => {
      const seen = new Set([state]);
      for (const from of seen) for (const to of graph[from]) seen.add(to);
      return seen;
    });
    const mdp = { size: graph.length, row: Int32Array.from(states), rows: rowsOf(graph, 1) };
    const choices = Int32Array.from(states, (state) => (graph[state].length > 0 ? state : -1));
    const { of } = components(mdp, policyGraph(choices));
    for (const a of states) {
      const mutual = states.filter((b) => reached[a].has(b) && reached[b].has(a));
      expect(states.filter((b) => of[b] === of[a])).toEqual(mutual);
      expect(Math.max(...graph[a].map((b) => of[b]))).toBeLessThanOrEqual(of[a]);
    }
    const recurs = (a) => choices[a] >= 0 && [...reached[a]].every((b) => reached[b].has(a));
    const closed = closedClasses(mdp, choices).flatMap((members) => [...members]);
    expect(closed.sort((a, b) => a - b)).toEqual(states.filter(recurs));
  }
});

test.each([false, true])("elimination solves x = b + P x, transposed: %s", (transposed) => {
  for (const graph of seeds(50).map(randomGraph)) {
    const b = graph.map((_, state) => Math.sin(state + 1));
    const x = Float64Array.from(b);
    substitute(eliminate(rowsOf(graph, 0.9), Infinity), x, transposed);
    const again = [...b];
    graph.forEach((next, from) => {
      for (const to of next)
        again[transposed ? to : from] += (0.9 / next.length) * x[transposed ? from : to];
    });
    again.forEach((value, state) => expectNear(x[state], value, 1e-12));
  }
});

test("elimination keeps its digits however slowly a chain leaks", () => {
  const ring = range(20).map((state) => [(state + 1) % 20]);
  const steps = new Float64Array(20).fill(1);
  const block = { ...rowsOf(ring, 1), leak: new Float64Array(20).fill(1e-30) };
  substitute(eliminate(block, Infinity), steps, false);
  for (const expected of steps) expectNear(expected, 1e30, 1e16);
});
