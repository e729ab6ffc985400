// Small random models against the linear program over occupancies, written out in full.
import loadHighs from "highs";
import { expect, test } from "vitest";
import { Streams } from "../../src/runtime/context/random.js";
import { expectEnclosed, expectNear } from "../support/assertions.js";
import { codeOf, ENGINES, planned } from "../support/models.js";

const highs = await loadHighs();
const [STATES, ACTIONS, HORIZON] = [4, 3, 4];
const range = (count) => Array.from({ length: count }, (_, k) => k);
const table = (make) => range(STATES).map(() => range(ACTIONS).map(make));

const CRITERIA = {
  horizon: ["total", `, discount 0.8, horizon ${HORIZON}`, ""],
  discounted: ["total", ", discount 0.8", ", discount 0.8"],
  stopping: ["total", "", ""],
  average: ["average", "", ""],
};

function problemOf(seed, criterion) {
  const uniform = new Streams(seed).stream(0);
  const whole = (most) => Math.floor(uniform() * (most + 1));
  const ends = criterion === "stopping" ? 0.2 : 0;
  const move = table(() => {
    const weights = range(STATES).map((to) => whole(3) + Number(to === 0));
    return weights.map((weight) => ((1 - ends) * weight) / weights.reduce((a, b) => a + b));
  });
  const rewards = range(3).map(() => table(() => whole(8) - 2));
  const span = { horizon: HORIZON, average: 1 }[criterion] ?? 5;
  const limits = [1, 2].slice(0, 1 + whole(1)).map((k) => {
    const atMost = uniform() < 0.5;
    return { k, atMost, bound: span * (2 + (atMost ? -1 : 1) * (whole(10) / 4 - 0.5)) };
  });
  const sign = uniform() < 0.5 ? 1 : -1;
  const [kind, own, theirs] = CRITERIA[criterion];
  const source = `
    set S = 0..${STATES - 1}
    set A = 0..${ACTIONS - 1}
    param move[S, A, S] = ${JSON.stringify(move)}
    ${rewards.map((amounts, k) => `param t${k}[S, A] = ${JSON.stringify(amounts)}\nreward r${k} = t${k}[s, a]`).join("\n")}
    state s in 0..${STATES - Number(!ends)}
    action a in A
    ${ends ? `stop when s == ${STATES}` : ""}
    next s ~ categorical {j: move[s, a, j] for j in S${ends ? `, ${STATES}: rest` : ""}}
    ${sign > 0 ? "maximize" : "minimize"} ${kind} r0${own}
    ${limits.map(({ k, atMost, bound }) => `subject to ${kind} r${k} ${atMost ? "<=" : ">="} ${bound}${theirs}`).join("\n")}
    start s = 1`;
  return { source, move, rewards, limits, sign };
}

function optimumOf({ move, rewards, limits, sign }, criterion) {
  const times = range(criterion === "horizon" ? HORIZON : 1);
  const cells = times.flatMap((t) =>
    range(STATES).flatMap((s) => range(ACTIONS).map((a) => [t, s, a])),
  );
  const sum = (weight) =>
    cells
      .map(
        (cell) =>
          `${weight(...cell) < 0 ? "-" : "+"} ${Math.abs(weight(...cell))} x${cell.join("_")}`,
      )
      .join(" ");
  const [lag, kept] = [Number(criterion === "horizon"), criterion === "discounted" ? 0.8 : 1];
  const flows = times.flatMap((time) =>
    range(STATES).map((to) => {
      const weight = (t, s, a) =>
        Number(t === time && s === to) - (t === time - lag ? kept * move[s][a][to] : 0);
      return `${sum(weight)} = ${Number(time === 0 && to === 1 && criterion !== "average")}`;
    }),
  );
  const rows = [
    ...flows,
    ...(criterion === "average" ? [`${sum(() => 1)} = 1`] : []),
    ...limits.map(
      ({ k, atMost, bound }) =>
        `${sum((_, s, a) => rewards[k][s][a])} ${atMost ? "<=" : ">="} ${bound}`,
    ),
  ];
  const goal = sum((t, s, a) => 0.8 ** t * rewards[0][s][a]);
  const text = `${sign > 0 ? "Maximize" : "Minimize"}\n goal: ${goal}\nSubject To\n${rows.map((row, k) => ` c${k}: ${row}`).join("\n")}\nEnd`;
  const { Status, ObjectiveValue } = highs.solve(text, { output_flag: false });
  return Status === "Optimal" ? ObjectiveValue : undefined;
}

test.each(Object.keys(CRITERIA))(
  "%s: the optimum, and a policy that earns it",
  async (criterion) => {
    const outcomes = new Set();
    for (const seed of range(Number(process.env.SEEDS ?? 15))) {
      const problem = problemOf(seed, criterion);
      const [truth, model] = [optimumOf(problem, criterion), await planned(problem.source)];
      outcomes.add(truth === undefined);
      const settings = { engine: ENGINES[seed % 2], threads: 1 };
      const solution = await model.solve(settings).catch(codeOf);
      if (truth === undefined) {
        expect(solution, problem.source).toBe("infeasible");
        continue;
      }
      expect(solution.converged, problem.source).toBe(true);
      expectEnclosed(solution, truth, problem.source, 1e-8);
      const [{ rewards, byStep }] = (await model.evaluate({ ...settings, tolerance: 1e-9 }))
        .policies;
      expectNear(rewards.r0.mean, truth, 1e-6, problem.source);
      for (const { k, atMost, bound } of problem.limits) {
        const undiscounted = byStep.reduce(
          (sum, step) => sum + (step.rewards[`r${k}`]?.mean ?? 0),
          0,
        );
        const level = criterion === "horizon" ? undiscounted : rewards[`r${k}`].mean;
        expect(atMost ? level - bound : bound - level, problem.source).toBeLessThan(1e-6);
      }
    }
    expect(outcomes.size).toBe(2);
  },
);
