// `import`: another tool's file as a model, with its large tables beside it.
import { requireChoice } from "../../base/values/option-rules.js";
import { beside, fileNameOf } from "../../base/values/path.js";
import { LAYOUTS } from "../../formats/exchange/matrices.js";
import type { Process } from "../../formats/exchange/process.js";
import type { Context, Disk } from "../session/context.js";
import type { TaskOutcome } from "../session/task.js";
import { type ImportOptions as ReadOptions, importProcess } from "./import.js";
import { modelText } from "./model-text.js";
import { fail, DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { listed } from "../../base/diagnostics/wording.js";
import { Session } from "../session/session.js";

export interface ImportOptions extends ReadOptions {
  output: string;
}

export interface ImportResult {
  /** The model, and then its tables. */
  files: string[];
  states: number;
  decisions: number;
  notes: string[];
}

export interface ImportOutcome extends TaskOutcome<ImportResult> {
  process: Process;
}

function canHold(disk: Disk, path: string, text: string): boolean {
  try {
    return !disk.exists(path) || new TextDecoder().decode(disk.read(path).bytes) === text;
  } catch (thrown) {
    if (thrown instanceof DiagnosticError) return false;
    throw thrown;
  }
}

/** Beside the model and named after it. A file that is there already with other content is left alone. */
function tableName(disk: Disk, output: string, title: string, text: string): string {
  const stem = `${fileNameOf(output).slice(0, -4)}-${title}`.replace(/[^\p{L}\p{N}_. -]/gu, "_");
  for (let copy = 1; ; copy++) {
    const name = `${stem}${copy > 1 ? `-${copy}` : ""}.csv`;
    if (canHold(disk, beside(output, name), text)) return name;
  }
}

async function importFiles(
  session: Session,
  names: string[],
  options: ImportOptions,
): Promise<ImportOutcome> {
  const { output } = options;
  requireChoice("axes", options.axes, Object.keys(LAYOUTS));
  if (!/\.mdp$/i.test(output))
    fail("usage", `The output is a model, so ${output} should end in .mdp.`);
  const inputs = names.map((name) => session.read(name));
  const model = session.create(output);
  const process = await importProcess(inputs, options);
  const { text, files, notes } = modelText(
    process,
    listed(inputs.map(({ path }) => fileNameOf(path))),
    (title, table) => tableName(session.context.disk, output, title, table),
  );
  const tables = [...files].map(([name, table]) => {
    const path = beside(output, name);
    const file = session.create(path);
    file.write(table);
    return { path, file };
  });
  const { format } = await import("../../compiler/syntax/format.js");
  model.write(await format({ path: output, text }));
  await session.monitor.proceed("Writing");
  // The model comes last, so that it never stands without its tables.
  for (const { file } of [...tables, { file: model }]) file.commit();

  const paths = [output, ...tables.map(({ path }) => path)];
  const [states, decisions] = [process.states.count, process.actions.count];
  return { result: { files: paths, states, decisions, notes }, diagnostics: [], process };
}

/** Several `paths` are files of arrays that make one model together. */
export function importModel(
  paths: string | string[],
  options: ImportOptions,
  context: Context,
): Promise<ImportOutcome> {
  const names = [paths].flat();
  if (names.length === 0 || names.some((name) => typeof name !== "string"))
    fail("usage", "Give the path of the file to import, or a list of paths.");
  return Session.run(names[0], {}, context, (session) => importFiles(session, names, options));
}
