import type { Command } from "commander";
import {
  type Diagnostic,
  DiagnosticError,
  error,
  fail,
} from "../../base/diagnostics/diagnostic.js";
import { encodeLike } from "../../formats/text.js";
import { writeAtomically } from "../../host/atomic-file.js";
import { files, STANDARD } from "../../host/files.js";
import { sourceOf } from "../../compiler/model/load.js";
import { withJson } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";

/** Returns whether the file was out of layout. */
async function formatFile(name: string, onlyChecks: boolean): Promise<boolean> {
  const { format } = await import("../../compiler/syntax/format.js");
  const file = files.read(name);
  const source = sourceOf(file);
  const text = await format(source);
  if (text === source.text) return false;
  if (onlyChecks) return true;
  if (name.startsWith(STANDARD))
    fail("usage", `${name} is a standard model, and is not rewritten.`);
  if (Buffer.compare(encodeLike(file.bytes, source.text), file.bytes) !== 0) {
    const message = "Some of its bytes are not text, and would be lost. Save it as UTF-8 first.";
    throw new DiagnosticError([{ ...error("file", message), place: { file: name } }]);
  }
  writeAtomically(name, encodeLike(file.bytes, text));
  return true;
}

async function formatAll(names: string[], onlyChecks: boolean): Promise<Outcome> {
  const models: { model: string; changed: boolean }[] = [];
  const diagnostics: Diagnostic[] = [];
  for (const model of names) {
    try {
      const changed = await formatFile(model, onlyChecks);
      models.push({ model, changed });
      if (changed && onlyChecks) {
        const message = "This is not in the standard layout. `mdpc fmt` rewrites it.";
        diagnostics.push({ ...error("layout", message), place: { file: model } });
      }
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
      diagnostics.push(...thrown.diagnostics);
    }
  }
  const shown = models.filter(({ changed }) => !(changed && onlyChecks));
  return {
    fields: { models },
    text: () =>
      shown
        .map(
          ({ model, changed }) =>
            `${model}: ${changed ? "rewritten" : "already in the standard layout"}.`,
        )
        .join("\n"),
    diagnostics,
  };
}

export function addFmt(mdpc: Command, finish: Finish): void {
  withJson(mdpc.command("fmt").argument("<models...>"))
    .description("rewrite models in the standard layout")
    .option("--check", "change nothing, and fail if a model would change")
    .action(async (names: string[], { check = false }: { check?: boolean }) =>
      finish(await formatAll(names, check)),
    );
}
