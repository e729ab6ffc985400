import { format as prettier } from "prettier/standalone";
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import type { Source } from "../../base/diagnostics/source.js";
import { parse } from "./parse.js";
import { plugin } from "./plugin.js";

/** The text in the standard layout, with its own line ends. Throws its syntax errors, if any. */
export async function format(source: Source): Promise<string> {
  const { diagnostics } = parse(source);
  if (diagnostics.length > 0) throw new DiagnosticError(diagnostics);
  return prettier(source.text, { parser: "mdp", plugins: [plugin] });
}
