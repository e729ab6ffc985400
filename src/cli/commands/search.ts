import { type Command, InvalidArgumentError } from "commander";
import { METHODS, type Method } from "../../tasks/search/names.js";
import { listed, suggestion } from "../../base/diagnostics/wording.js";
import type { SearchOptions } from "../../tasks/search/task.js";
import { performing } from "../perform.js";
import {
  assignment,
  commaSeparated,
  numeric,
  repeated,
  withAt,
  withModelOptions,
} from "../options.js";
import type { Finish } from "../outcome.js";

function methods(text: string, earlier: string[] = []): string[] {
  const names = commaSeparated(text.toLowerCase());
  const stranger = names.find((name) => name !== "all" && !METHODS.includes(name as Method));
  if (stranger === undefined && names.length > 0) return [...earlier, ...names];
  throw new InvalidArgumentError(
    `The methods are ${listed(METHODS)}.${suggestion(stranger ?? "", METHODS)}`,
  );
}

export function addSearch(mdpc: Command, finish: Finish): void {
  withAt(
    withModelOptions(mdpc.command("search").argument("<model>")),
    "begin here instead of at the model's start",
  )
    .description("find a good policy by simulation, and say how far from optimal it is")
    .option(
      "--method <name>",
      `${METHODS.join(", ")} or all (default: fitted; repeat to compare)`,
      methods,
    )
    .option(
      "--policy <name>",
      "the model's policy that genetic and annealing tune, or rollout follows",
    )
    .option(
      "--vary <name=set>",
      "a parameter to tune, as in opens=400..900 (repeatable; default: those that only the policy reads)",
      (text: string, earlier: string[] = []) => [
        ...earlier,
        ...(text.includes("=") ? [text] : commaSeparated(text)),
      ],
    )
    .option(
      "--schedule",
      "let genetic and annealing search over schedules, though the model has a policy",
    )
    .option("--save <file.json>", "save the best policy, for --policy and compiled modules")
    .option("--out <file.csv>", "write the best policy state by state; for posterior, its trace")
    .option(
      "--truth <name=value>",
      "fix an unknown in the trace of posterior (repeatable)",
      repeated((text) => {
        const [name, value] = assignment(text);
        return { name, value };
      }),
    )
    .option(
      "--steps <n>",
      "the steps in that trace (default: the horizon, or 50)",
      numeric("steps"),
    )
    .option("--load <file>", "take the optimum from a saved solution, instead of solving for it")
    .option("--no-gap", "neither solve the model nor prove a bound")
    .option(
      "--effort <factor>",
      "do this many times the usual work (default: 1)",
      numeric("effort"),
    )
    .option(
      "--runs <n>",
      "the runs that measure a policy (default: by their cost)",
      numeric("runs"),
    )
    .option("--seed <n>", "(default: 1)", numeric("seed"))
    .option(
      "--time-limit <seconds>",
      "finish by then, with the best policy so far",
      numeric("timeLimit"),
    )
    .option("--threads <n>", "(default: all cores)", numeric("threads"))
    .action(async (model: string, options: SearchOptions) => {
      // The methods are loaded only when they are run, and not for `--help`.
      const [{ search }, { describeSearch }] = await Promise.all([
        import("../../tasks/search/task.js"),
        import("../views/search.js"),
      ]);
      await performing(search, describeSearch, finish)(model, options);
    });
}
