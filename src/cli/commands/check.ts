import type { Command } from "commander";
import { check, type Checked } from "../../analysis/check.js";
import { type Diagnostic, DiagnosticError } from "../../diagnostics/diagnostic.js";
import { roughCount } from "../../diagnostics/wording.js";
import { machine } from "../../host/machine.js";
import { roughBytes } from "../../runtime/engines/size.js";
import { type ModelOptions, withModelOptions } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { Session } from "../session.js";
import { counted } from "../views/numbers.js";

function describe({
  model,
  states,
  decisions,
  exhaustive,
  lacks,
  cost,
}: Checked & { model: string }): string {
  const verdict = exhaustive ? "no errors" : "no errors in a sample of its states and decisions";
  if (lacks === "state") return `${model}: ${verdict}. It has no state, action or objective.`;
  const solving = lacks
    ? "It has no objective, so it can be simulated but not solved."
    : "refusal" in cost
      ? cost.refusal.replaceAll("\n", "\n  ")
      : `Solving uses the ${cost.engine} engine: about ${roughBytes(cost.bytes)}, and ${roughCount(Number(cost.multiplyAdds.toPrecision(2)))} operations a sweep.`;
  return `${model}: ${verdict}. ${counted(states, "state")}, ${counted(decisions, "decision")}.\n  ${solving}`;
}

async function checkAll(names: string[], options: ModelOptions): Promise<Outcome> {
  const models: (Checked & { model: string })[] = [];
  const diagnostics: Diagnostic[] = [];
  for (const model of names) {
    try {
      const checked = await Session.run(model, options, async (session) =>
        check((await session.compile()).program, machine, session.watch),
      );
      models.push({ model, ...checked });
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
      diagnostics.push(...thrown.diagnostics);
    }
  }
  return {
    fields: { ...(names.length === 1 && models[0]), models },
    text: () => models.map(describe).join("\n"),
    diagnostics,
  };
}

export function addCheck(mdpc: Command, finish: Finish): void {
  withModelOptions(mdpc.command("check").alias("lint").argument("<models...>"))
    .description("find a model's errors, and show its size and the cost of solving it")
    .action(async (names: string[], options: ModelOptions) =>
      finish(await checkAll(names, options)),
    );
}
