import { existsSync } from "node:fs";
import type { Command } from "commander";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed } from "../../base/diagnostics/wording.js";
import { writeAtomically } from "../../host/atomic-file.js";
import { files, STANDARD, standardNames } from "../../host/files.js";
import { sourceOf } from "../../compiler/model/load.js";
import { parse } from "../../compiler/syntax/parse.js";
import type { ModelFile } from "../../compiler/syntax/tree.js";
import { withJson } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { tableText } from "../views/table.js";

function standard(name: string): ModelFile {
  return parse(sourceOf(files.read(name, STANDARD))).file;
}

/** Without those that only hold equations for others. */
export function standardModels(): { name: string; description: string }[] {
  return standardNames()
    .sort()
    .flatMap((name) => {
      const { declarations, description = "" } = standard(name);
      const summary = description.replaceAll("\n", " ").split(/(?<=\.) /)[0];
      return declarations.some(({ kind }) => kind === "state" || kind === "stage")
        ? [{ name, description: summary }]
        : [];
    });
}

function list(): Outcome {
  const models = standardModels();
  const rows = models.map(({ name, description }) => [name, description]);
  return {
    fields: { models },
    text: () =>
      `${tableText(rows, 2)}\n\nCopy one here with \`mdpc init NAME\`, or use it as it is: \`mdpc solve std:NAME\`.`,
    diagnostics: [],
  };
}

/** With the files that it imports. A file that is here already is never changed. */
function copy(name: string): Outcome {
  const needed = [standard(name)];
  for (const { declarations } of needed) {
    for (const declaration of declarations)
      if (declaration.kind === "import") needed.push(standard(declaration.path.text));
  }
  const copies = needed.map(({ source }) => ({
    path: `${source.path.slice(STANDARD.length)}.mdp`,
    text: source.text,
  }));
  for (const { path, text } of copies) {
    if (existsSync(path) && sourceOf(files.read(path)).text !== text)
      fail(
        "file",
        `${path} is here already, and differs. Move it away first; nothing was written.`,
      );
  }
  for (const { path, text } of copies) writeAtomically(path, text);
  const paths = copies.map(({ path }) => path);
  return {
    fields: { files: paths },
    text: () => `Wrote ${listed(paths)}. Edit it, then try \`mdpc check ${paths[0]}\`.`,
    diagnostics: [],
  };
}

export function addInit(mdpc: Command, finish: Finish): void {
  withJson(mdpc.command("init").argument("[name]"))
    .description("copy a standard model to start from, or list them")
    .action((name?: string) => finish(name === undefined ? list() : copy(name)));
}
