import { graphLines, thresholdTable } from "../../report/phrases/beliefs.js";
import type { BeliefPolicy } from "../../tasks/solve/belief-policy.js";
import { tableText } from "./table.js";

export function describeBeliefPolicy({ thresholds, graph }: BeliefPolicy, when: string): string[] {
  const steps = graph && graphLines(graph).map((line, k) => `  ${k + 1}. ${line}`);
  return [
    ...(thresholds
      ? [
          `The best decision${when}, by the weight of ${thresholds.weight}:\n\n${tableText(thresholdTable(thresholds), Infinity)}`,
        ]
      : []),
    ...(steps ? [["The policy from the start:", "", ...steps].join("\n")] : []),
  ];
}
