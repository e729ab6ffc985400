import { type Command, Option } from "commander";
import { objectiveText } from "../../report/phrases/model.js";
import type { RulesOutcome } from "../../tasks/rules/task.js";
import {
  numeric,
  repeated,
  withAt,
  withCheckOption,
  withDataOptions,
  withSolverOptions,
} from "../options.js";
import type { Finish } from "../outcome.js";
import { explainOrRules, type ExplainOutcome } from "../../tasks/explain/task.js";
import { performing } from "../perform.js";
import { CONTRADICTED } from "../views/check.js";
import { describeExplanation } from "../views/explanation.js";
import { describeRules } from "../views/rules.js";
import { valueUnit } from "../../base/values/units.js";

export function describe(outcome: ExplainOutcome | RulesOutcome): string {
  const { model, check } = outcome;
  const heading = `${model.path}: ${objectiveText(model)}${check?.contradicted ? `\n${CONTRADICTED}.` : ""}`;
  if ("found" in outcome)
    return `${heading}\n\n${describeRules(outcome.found, outcome.hasGrids, valueUnit(model))}`;
  const note = outcome.result.planning
    ? "\nValues are planning values, with the weights on the unknowns held as they are."
    : "";
  const states = outcome.explained.map((own) => describeExplanation(outcome.program, own));
  return [heading + note, ...states].join("\n\n");
}

export function addExplain(mdpc: Command, finish: Finish): void {
  withDataOptions(
    withAt(
      withSolverOptions(withCheckOption(mdpc.command("explain"))),
      "a state, and perhaps beliefs, to explain (repeatable)",
    ),
    "records that set the beliefs, and the state to explain",
  )
    .description("say why a decision is best in one state, or give a few simple rules")
    .addOption(
      new Option("--rules [n]", "give at most n rules (default: as few as do well)")
        .argParser(numeric("rules"))
        .conflicts("at"),
    )
    .option(
      "--policy <name|file>",
      "explain this policy's decision, as against the best",
      repeated(String),
    )
    .option("--runs <n>", "for --policy, where the model is too large to solve", numeric("runs"))
    .option("--seed <n>", "(default: 1)", numeric("seed"))
    .action(performing(explainOrRules, describe, finish));
}
