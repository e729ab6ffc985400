// The options that commands share.
import { type Command, InvalidArgumentError, Option } from "commander";
import { OPTION_RULES } from "../base/values/option-rules.js";
import type { Setting } from "../base/values/parameter.js";
import { numberOf } from "../base/values/domain.js";

export function repeated<T>(read: (text: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, read(text)];
}

export function assignment(text: string): [string, string] {
  const [, name, value] = /^\s*((?:\[[^\]]*\]|[^=[])+?)\s*=\s*(.*\S)\s*$/s.exec(text) ?? [];
  if (name === undefined)
    throw new InvalidArgumentError(
      `Write name=value, with a decimal point in a number, not "${text}".`,
    );
  return [name, value.replace(/^"(.*)"$/s, "$1")];
}

function setting(text: string): Setting {
  const [name, value] = assignment(text);
  return { name, value };
}

/** A comma inside brackets or double quotes belongs to an index or a label. */
export function commaSeparated(text: string): string[] {
  return (text.match(/(?:"[^"]*"|\[[^\]]*\]|[^,])+/g) ?? [])
    .map((part) => part.trim())
    .filter(Boolean);
}

export function numeric(name: keyof typeof OPTION_RULES): (text: string) => number {
  return (text) => {
    const { holds, rule } = OPTION_RULES[name];
    if (holds(numberOf(text))) return numberOf(text);
    throw new InvalidArgumentError(`It must be ${rule}.`);
  };
}

export function withJson(command: Command): Command {
  return command.option("--json", "print one JSON document, also on failure");
}

export function withModelOptions(command: Command): Command {
  return withJson(command)
    .option(
      "--set <name=value>",
      "set a parameter, or fix an unknown (repeatable)",
      repeated(setting),
    )
    .option("--params <file>", "the same from a JSON, CSV or xlsx file", repeated(String))
    .option("--objective <line>", 'replace the objective, as with "maximize average profit"')
    .addOption(
      new Option("--learning <kind>", "replace the model's learning").choices([
        "active",
        "passive",
        "none",
      ]),
    )
    .option(
      "--points <n>",
      "how many values a weight takes on a grid of beliefs",
      numeric("points"),
    );
}

export function withDataOptions(command: Command, data: string, isRequired = false): Command {
  return command
    .addOption(new Option("--data <file>", data).makeOptionMandatory(isRequired))
    .option("--by <column>", "the column that tells animals or sites apart")
    .option("--time <column>", "the column that orders the rows; its gaps are unrecorded steps")
    .option(
      "--where <condition>",
      'the rows to keep, as in "Farm == North and Date >= 2020-06-30" (repeatable)',
      repeated(String),
    )
    .option(
      "--column <name=heading>",
      "where the file has another heading (repeatable)",
      repeated(assignment),
    );
}

/** For a command that solves many models, of which no one saved solution is. */
export function withSolverSettings(command: Command): Command {
  return withModelOptions(command.argument("<model>"))
    .option(
      "--tolerance <share>",
      "the widest bounds, as a share of the largest value (default: 1e-6)",
      numeric("tolerance"),
    )
    .option(
      "--accuracy <share>",
      "with `within`, the largest estimated error, as a share of the value (default: 1e-3)",
      numeric("accuracy"),
    )
    .option("--time-limit <seconds>", "stop then, with the bounds reached", numeric("timeLimit"))
    .option("--threads <n>", "(default: all cores)", numeric("threads"))
    .addOption(
      new Option("--engine <kind>", "(default: the quicker)").choices(["sparse", "factored"]),
    );
}

/** For a command whose result is checked on the model as written. */
export function withCheckOption(command: Command): Command {
  return command.option(
    "--as-discretised",
    "take the grids and draws for the model itself, and skip the check on the model as written",
  );
}

export function withSolverOptions(command: Command): Command {
  return withSolverSettings(command).option(
    "--load <file>",
    "use what `solve --save` wrote, instead of solving",
  );
}

export function withAt(command: Command, description: string): Command {
  return command.option(
    "--at <x=1,y=2>",
    description,
    repeated((text) => commaSeparated(text).map(assignment)),
  );
}

export function withSolvingOptions(command: Command, at: string, out: string): Command {
  return withDataOptions(
    withAt(withSolverOptions(command), at).option("--out <file.csv>", out),
    "records that set the beliefs",
  );
}

export function withTrialOptions(command: Command, steps: string, out: string): Command {
  return withSolvingOptions(command, "begin here instead of at the model's start", out)
    .option(
      "--policy <name|file.csv>",
      "optimal, a policy of the model, a table, or active, passive or none (repeat to compare)",
      repeated(String),
    )
    .option(
      "--truth <name=value>",
      "change a parameter or fix an unknown in the world only (repeatable)",
      repeated(setting),
    )
    .option("--steps <n>", steps, numeric("steps"));
}
