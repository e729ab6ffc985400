import { type Command, Option } from "commander";
import type { TradeOff } from "../../runtime/planning/trade-off.js";
import { withCheckOption, withSolvingOptions } from "../options.js";
import type { Finish } from "../outcome.js";
import { solve, type SolveOptions, type SolveOutcome } from "../../tasks/solve/task.js";
import { performing } from "../perform.js";
import { describeRefinement } from "../views/refinement.js";
import { describeSolution } from "../views/solution.js";
import { describeTradeOff } from "../views/trade-off.js";

export function describe(outcome: SolveOutcome): string {
  const { refinement, saved, resumed } = outcome.result;
  return [
    describeSolution(outcome),
    refinement && describeRefinement(refinement, outcome.solved.manager.program),
    saved && `${resumed ? "Carried on from an earlier run, and saved" : "Saved"} in ${saved}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function addSolve(mdpc: Command, finish: Finish): void {
  withSolvingOptions(
    withCheckOption(mdpc.command("solve")),
    "a state, and perhaps beliefs, to report on (repeatable)",
    "write the policy and value of every state",
  )
    .description("find the optimal policy, and its value with bounds")
    .option("--refine", "solve again on finer grids and draws, and say what changes")
    .option("--plot <file.svg|png>", "draw the policy")
    .option(
      "--save <file>",
      "keep the solution for --load, with checkpoints from which the same command resumes",
    )
    .addOption(
      new Option(
        "--trade-off <reward>",
        'trace the best objective for each level of a reward, as in "less risk"',
      ).conflicts(["at", "refine", "save", "load"]),
    )
    .action(
      async (
        model: string,
        { tradeOff: asked, ...options }: SolveOptions & { tradeOff?: string },
      ) => {
        if (asked === undefined) return performing(solve, describe, finish)(model, options);
        const { tradeOff } = await import("../../tasks/solve/trade-off.js");
        const [, wanted, reward] = /^\s*(?:(less|more)\s+)?(.*?)\s*$/s.exec(asked)!;
        const curve = { ...options, reward, wanted: wanted as TradeOff["wanted"] | undefined };
        return performing(tradeOff, describeTradeOff, finish)(model, curve);
      },
    );
}
