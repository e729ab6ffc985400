// What a page simulates when a passive learner has no likelihood to learn by.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { PolicyData } from "../../runtime/policies/policies.js";

/** The same policies with their beliefs held, if that is the way round what was thrown. */
export function withoutLearning(
  { definition }: Program,
  policies: PolicyData[],
  thrown: unknown,
): PolicyData[] | undefined {
  const isWayRound =
    thrown instanceof DiagnosticError &&
    thrown.diagnostics[0].code === "no-likelihood" &&
    definition.learning.mode === "passive" &&
    policies.some(({ mode }) => mode !== "none");
  return isWayRound ? policies.map((own) => ({ ...own, mode: "none" })) : undefined;
}
