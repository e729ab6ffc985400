import type { Command } from "commander";
import { type Diagnostic, DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { check, type CheckOptions, type CheckResult } from "../../tasks/check/task.js";
import { withModelOptions } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { inTerminal } from "../perform.js";
import { describeChecked } from "../views/checked.js";

async function checkAll(names: string[], options: CheckOptions): Promise<Outcome> {
  const models: CheckResult[] = [];
  const diagnostics: Diagnostic[] = [];
  for (const name of names) {
    try {
      const outcome = await inTerminal(options, (context) => check(name, options, context));
      models.push(outcome.result);
      diagnostics.push(...outcome.diagnostics);
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
      diagnostics.push(...thrown.diagnostics);
    }
  }
  return {
    fields: { ...(names.length === 1 && models[0]), models },
    text: () => models.map((model) => describeChecked(model, options.strict)).join("\n"),
    diagnostics,
  };
}

export function addCheck(mdpc: Command, finish: Finish): void {
  withModelOptions(mdpc.command("check").alias("lint").argument("<models...>"))
    .description("find a model's errors and likely mistakes, and show the cost of solving it")
    .option("--strict", "count likely mistakes as errors")
    .action(async (names: string[], options: CheckOptions) =>
      finish(await checkAll(names, options)),
    );
}
