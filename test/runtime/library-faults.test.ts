import { expect, test } from "vitest";
import { DiagnosticError } from "../../src/index.js";
import { linearSolver, runFeasible } from "../../src/runtime/constrained/linear-solver.js";
import { compile, folder } from "../model/support.js";

const source = `param k = 1
state s in 0..2
action a in bool
next s = s
reward r = 1 / (s + k) + a
maximize total r, discount 0.5
start s = 0`;

test.each(["solve", "simulate", "evaluate", "transitions"])(
  "`%s` gives a fault the place and cause that the command gives",
  async (method) => {
    const { model } = await compile(source, { path: "bad.mdp" });
    const work = async () => model[method]({ params: { k: 0 } });
    const thrown = await work().catch((fault) => fault);
    expect(thrown).toBeInstanceOf(DiagnosticError);
    expect(thrown.message).toMatch(/^bad\.mdp:5:12: .*it divides 1 by 0.* s = 0/s);
    if (method !== "solve") return;
    const { diagnostics } = await folder({ "bad.mdp": source }).json("solve bad.mdp --set k=0");
    expect(thrown.diagnostics).toMatchObject(diagnostics);
  },
);

test("a linear program that was not solved is not taken for solved", async () => {
  const highs = await linearSolver();
  const verdictOn = (most, rowAtLeast) => {
    const model = highs.createModel();
    model.options.set({ output_flag: false, presolve: "off" });
    model.addVar(0, most);
    model.changeColCost(0, -1);
    model.addRow(rowAtLeast, highs.infinity, { indices: [0], values: [1] });
    const verdict = runFeasible(highs, model);
    model.dispose();
    return verdict;
  };
  expect(verdictOn(2, 1)).toBe("optimal");
  expect(verdictOn(highs.infinity, 1)).toBe("unbounded");
  expect(verdictOn(2, 3)).toBe("failed");
});
