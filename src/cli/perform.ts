// Runs tasks from a terminal, which shows their progress and can stop them.
import { system } from "../host/system.js";
import { Watchdog } from "../host/watchdog.js";
import type { Context } from "../tasks/session/context.js";
import type { SolverOptions } from "../tasks/session/options.js";
import type { TaskOutcome } from "../tasks/session/task.js";
import type { Finish } from "./outcome.js";
import { ProgressLine } from "./progress.js";

/** Gives `work` a context that hears Ctrl-C and enforces the time limit. */
export async function inTerminal<T>(
  { timeLimit }: Pick<SolverOptions, "timeLimit" | "set">,
  work: (context: Context) => Promise<T>,
): Promise<T> {
  const line = new ProgressLine();
  const watchdog = new Watchdog(timeLimit);
  try {
    return await work({
      ...system,
      signal: watchdog,
      signalName: "Ctrl-C",
      guard: watchdog,
      onProgress(progress) {
        watchdog.stepped(progress.sweeps !== undefined);
        line.show(progress);
      },
    });
  } finally {
    watchdog.close();
    line.clear();
  }
}

/** A command's action: it runs the task, and has `describe` make the text if that is wanted. */
export function performing<Source, Options extends object, Own extends TaskOutcome>(
  task: (model: Source, options: Options, context: Context) => Promise<Own>,
  describe: (outcome: Own, options: Options) => string,
  finish: Finish,
): (model: Source, options: Options) => Promise<void> {
  return async (model, options) => {
    const outcome = await inTerminal(options, (context) => task(model, options, context));
    const { result: fields, diagnostics } = outcome;
    finish({ fields, diagnostics, text: () => describe(outcome, options) });
  };
}
