import { Command, CommanderError } from "commander";
import { DiagnosticError, error } from "../diagnostics/diagnostic.js";
import { addCheck } from "./commands/check.js";
import { addCompile } from "./commands/compile.js";
import { addEvaluate } from "./commands/evaluate.js";
import { addFit } from "./commands/fit.js";
import { addInit } from "./commands/init.js";
import { addRank } from "./commands/rank.js";
import { addSimulate } from "./commands/simulate.js";
import { addSolve } from "./commands/solve.js";
import { addUpdate } from "./commands/update.js";
import { addVoi } from "./commands/voi.js";
import { failure, type Outcome, print } from "./outcome.js";
import { stderr, stdout } from "./terminal.js";

/** Set by the build. */
declare const VERSION: string;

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
  for (const add of [
    addCheck,
    addSolve,
    addSimulate,
    addEvaluate,
    addUpdate,
    addVoi,
    addFit,
    addRank,
    addCompile,
    addInit,
  ])
    add(mdpc, (result) => (outcome = result));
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
void run(args).then((outcome) => outcome && print(outcome, args.includes("--json")));
