// What the command would print for each task, which is how a client prints a result.
import type { TaskName } from "../../library/catalogue.js";
import type { CheckResult } from "../../tasks/check/task.js";
import type { SweepOutcome } from "../../tasks/sweep/task.js";
import type { EvaluateOutcome } from "../../tasks/trial/evaluate.js";
import type { SimulateOutcome } from "../../tasks/trial/simulate.js";
import { describe as describeExplained } from "../commands/explain.js";
import { describe as describeSolved } from "../commands/solve.js";
import { describeChecked } from "../views/checked.js";
import { describeExchange } from "../views/exchange.js";
import { describeFit } from "../views/fit.js";
import { describeRanking } from "../views/rank.js";
import { describeSearch } from "../views/search.js";
import { describeSweep } from "../views/sweep.js";
import { describeTradeOff } from "../views/trade-off.js";
import { describeEvaluation, describeSimulation } from "../views/trial.js";
import { describeUpdate } from "../views/update.js";
import { describeInformation } from "../views/voi.js";

export const TEXTS: Record<TaskName, (outcome: never, options: never) => string | Promise<string>> =
  {
    check: ({ result }: { result: CheckResult }, { strict }: { strict?: boolean }) =>
      describeChecked(result, strict),
    solve: describeSolved,
    tradeOff: describeTradeOff,
    simulate: ({ model, simulation }: SimulateOutcome) => describeSimulation(model, simulation),
    evaluate: ({ model, evaluation, where }: EvaluateOutcome) =>
      describeEvaluation(model, evaluation, where),
    explain: describeExplained,
    rules: describeExplained,
    update: describeUpdate,
    voi: describeInformation,
    fit: describeFit,
    rank: describeRanking,
    search: describeSearch,
    sweep: ({ model, findings, result, isComplete }: SweepOutcome) =>
      describeSweep(model, findings, result.reused, isComplete),
    // The report's code is slow to load, and most clients never need it.
    report: async (outcome) => (await import("../commands/report.js")).describe(outcome),
    importModel: describeExchange,
    exportModel: describeExchange,
  };
