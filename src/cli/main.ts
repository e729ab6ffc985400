import "./flags.js";
import { Command, CommanderError } from "commander";
import { DiagnosticError, error } from "../base/diagnostics/diagnostic.js";
import { failure, type Finish, type Outcome, print } from "./outcome.js";
import { stderr, stdout } from "./terminal.js";
import { VERSION } from "../base/values/version.js";

type Add = (mdpc: Command, finish: Finish) => void;

/** Only the command that is called is loaded, since start-up time is part of solving time. */
const COMMANDS: Record<string, () => Promise<Add>> = {
  check: async () => (await import("./commands/check.js")).addCheck,
  fmt: async () => (await import("./commands/fmt.js")).addFmt,
  solve: async () => (await import("./commands/solve.js")).addSolve,
  explain: async () => (await import("./commands/explain.js")).addExplain,
  simulate: async () => (await import("./commands/simulate.js")).addSimulate,
  evaluate: async () => (await import("./commands/evaluate.js")).addEvaluate,
  report: async () => (await import("./commands/report.js")).addReport,
  update: async () => (await import("./commands/update.js")).addUpdate,
  voi: async () => (await import("./commands/voi.js")).addVoi,
  fit: async () => (await import("./commands/fit.js")).addFit,
  rank: async () => (await import("./commands/rank.js")).addRank,
  search: async () => (await import("./commands/search.js")).addSearch,
  sweep: async () => (await import("./commands/sweep.js")).addSweep,
  import: async () => (await import("./commands/import.js")).addImport,
  export: async () => (await import("./commands/export.js")).addExport,
  compile: async () => (await import("./commands/compile.js")).addCompile,
  init: async () => (await import("./commands/init.js")).addInit,
  playground: async () => (await import("./commands/playground.js")).addPlayground,
  serve: async () => (await import("./commands/serve.js")).addServe,
  lsp: async () => (await import("./commands/lsp.js")).addLsp,
};

async function run(args: string[]): Promise<Outcome | undefined> {
  let outcome: Outcome | undefined;
  const mdpc = new Command("mdpc")
    .description(
      "Checks, solves and simulates Markov decision processes.\nA model is a path, or a standard model such as std:fire.",
    )
    .version(VERSION)
    .exitOverride()
    .configureOutput({
      outputError: () => {},
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
    });
  const needed = Object.hasOwn(COMMANDS, args[0]) ? [COMMANDS[args[0]]] : Object.values(COMMANDS);
  for (const load of needed) (await load())(mdpc, (result) => (outcome = result));
  try {
    await mdpc.parseAsync(args, { from: "user" });
    return outcome;
  } catch (thrown) {
    if (!(thrown instanceof CommanderError)) return failure(thrown);
    if (thrown.exitCode === 0) return undefined;
    const message =
      thrown.code === "commander.help"
        ? "Name a command."
        : thrown.message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase());
    return failure(new DiagnosticError([error("usage", message)]));
  }
}

const args = process.argv.slice(2);
void run(args)
  .then((outcome) => outcome && print(outcome, args.includes("--json")))
  .catch((thrown: unknown) => print(failure(thrown), false));
