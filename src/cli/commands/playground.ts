import { type Command, InvalidArgumentError, Option } from "commander";
import { listed } from "../../base/diagnostics/wording.js";
import { withJson } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { serveSite, USUAL_PORT } from "../playground/server.js";
import { projectFrom, servedSite, siteOf, writeSite } from "../playground/site.js";

interface Options {
  out?: string;
  port?: number;
}

function portOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError("It must be a whole number from 0 to 65535.");
}

async function playground(model: string | undefined, { out, port }: Options): Promise<Outcome> {
  const project = model === undefined ? undefined : await projectFrom(model);
  if (out === undefined) {
    const url = await serveSite(servedSite(model, project), port);
    const text = `Open ${url} in a browser. Ctrl-C ends this.\nWhat you edit there stays in the browser; no file is changed.`;
    return { fields: { url }, text: () => text, diagnostics: [] };
  }
  const site = siteOf(project);
  writeSite(site, out);
  const included = project ? [model!, ...project.files.map(([path]) => path)] : [];
  const warning = project ? ` Whoever can open it can read ${listed(included)}.` : "";
  return {
    fields: { folder: out, files: [...site.keys()], included },
    text: () => `Wrote the playground to ${out}. Put that folder on any web host.${warning}`,
    diagnostics: [],
  };
}

export function addPlayground(mdpc: Command, finish: Finish): void {
  withJson(mdpc.command("playground").argument("[model]"))
    .description("edit and solve models in a browser, with a slider for each parameter")
    .option("-o, --out <folder>", "write the page for a web host, instead of serving it")
    .addOption(
      new Option("--port <n>", `(default: ${USUAL_PORT}, or any that is free)`)
        .argParser(portOf)
        .conflicts("out"),
    )
    .action(async (model: string | undefined, options: Options) =>
      finish(await playground(model, options)),
    );
}
