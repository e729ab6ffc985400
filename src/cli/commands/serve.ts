import type { Command } from "commander";
import { SCRIPTING, spellAs } from "../../base/diagnostics/spelling.js";

export function addServe(mdpc: Command): void {
  mdpc
    .command("serve")
    .description("answer the R and Python packages, on standard input and output")
    .action(async () => {
      spellAs(SCRIPTING);
      (await import("../serve/server.js")).serve();
    });
}
