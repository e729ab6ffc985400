import { compileSource } from "../../src/compiler/pipeline.js";
import { planSearch, search } from "../../src/tasks/search/search.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { evaluate } from "../../src/runtime/evaluation/evaluate.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { trialOf } from "../../src/runtime/search/measure.js";
import { asPolicy } from "../../src/runtime/search/problem.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";

/** It is best cut when fully grown. */
export const tree = (objective = "maximize total wood, discount 0.9", more = "") => `
param cut_at = 1 within 0..3 by 1
state size in 0..3
action act in {wait, cut}
random grows ~ bernoulli(0.7)
next size = if act == cut then 0 else min(3, size + grows)
reward wood = (act == cut) * size ^ 2
reward cost = -wood
policy threshold { act = if size >= cut_at then cut else wait }
start size = 0
${more}
${objective}`;

/** The discount over the time that one size takes to grow. */
const growing = (0.9 * 0.7) / (1 - 0.9 * 0.3);
export const TREE_VALUE = (9 * growing ** 3) / (1 - 0.9 * growing ** 3);

/** A quick search in this process. `exact` is what its best policy earns, found without sampling. */
export async function searched(source, method, settings = {}) {
  const compiled = await compileSource({ path: "model.mdp", text: source }, files);
  const fresh = () => new Program(compiled.definition);
  const all = { method: [method].flat(), effort: 0.02, runs: 20, threads: 1, ...settings };
  const result = await search(
    planSearch(
      { ...compiled, program: fresh() },
      [],
      undefined,
      all,
      machine,
      new ProgressMonitor(),
    ),
  );
  const { rewards, objective } = compiled.definition;
  return {
    ...result,
    ...result.best,
    async exact() {
      const trial = trialOf(fresh(), [asPolicy(result.best.policy)]);
      const { policies } = await evaluate(
        trial,
        machine,
        { steps: 0, tolerance: 1e-9 },
        new ProgressMonitor(),
      );
      return policies[0].rewards[rewards[objective.reward]].mean;
    },
  };
}
