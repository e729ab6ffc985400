import type { Command } from "commander";
import { type Diagnostic, DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { machine } from "../../host/machine.js";
import { diagnose } from "../../lint/diagnose.js";
import { sourceOf } from "../../compiler/model/load.js";
import { type ModelOptions, withModelOptions } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { Session } from "../session.js";
import { type CheckedModel, describeChecked } from "../views/checked.js";

interface CheckOptions extends ModelOptions {
  strict?: boolean;
}

async function checkAll(names: string[], options: CheckOptions): Promise<Outcome> {
  const { objective, learning: mode, points, strict } = options;
  const models: CheckedModel[] = [];
  const all: Diagnostic[] = [];
  async function checkOne(session: Session): Promise<void> {
    const file = session.read(session.name);
    const { diagnostics, checked } = await diagnose(sourceOf(file), session, machine, {
      identity: file.identity,
      watch: session.watch,
      settings: await session.settings(),
      objective,
      learning: { mode, points },
    });
    if (!checked) throw new DiagnosticError(diagnostics);
    models.push({ model: session.name, ...checked, lints: diagnostics.length });
    for (const lint of diagnostics) all.push(strict ? { ...lint, severity: "error" } : lint);
  }
  for (const name of names) {
    await Session.run(name, options, checkOne).catch((thrown: unknown) => {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
      all.push(...thrown.diagnostics);
    });
  }
  return {
    fields: { ...(names.length === 1 && models[0]), models },
    text: () => models.map((model) => describeChecked(model, strict)).join("\n"),
    diagnostics: all,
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
