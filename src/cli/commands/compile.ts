import type { Command } from "commander";
import { withModelOptions } from "../options.js";
import type { Finish } from "../outcome.js";
import { compile } from "../../tasks/compile/task.js";
import { performing } from "../perform.js";

export function addCompile(mdpc: Command, finish: Finish): void {
  withModelOptions(mdpc.command("compile").argument("<model>"))
    .description("write the model as a module for programs to import")
    .requiredOption(
      "-o, --output <file>",
      "TypeScript for .ts, JavaScript with declarations for .mjs",
    )
    .action(performing(compile, ({ result }) => `Wrote ${result.files.join(" and ")}.`, finish));
}
