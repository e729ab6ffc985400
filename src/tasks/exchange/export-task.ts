// `export`: the model in another tool's format.
import { option } from "../../base/diagnostics/spelling.js";
import { requireChoice } from "../../base/values/option-rules.js";
import { extensionOf } from "../../base/values/path.js";
import type { Process } from "../../formats/exchange/process.js";
import type { Disk } from "../session/context.js";
import { taskOf, type TaskOutcome } from "../session/task.js";
import { exportModel as exportProgram, type Format, FORMATS } from "./export.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed } from "../../base/diagnostics/wording.js";
import { isCassandra } from "../../formats/exchange/cassandra-reader.js";
import { sourceOf } from "../../compiler/model/load.js";
import type { ModelOptions } from "../session/options.js";
import type { Session } from "../session/session.js";

export interface ExportOptions extends ModelOptions {
  output: string;
  /** By default, that of the file's extension. */
  format?: Format;
  sparse?: boolean;
}

export interface ExportResult {
  files: string[];
  format: Format;
  states: number;
  decisions: number;
  /** What to ask PRISM. */
  property?: string;
  notes: string[];
}

export interface ExportOutcome extends TaskOutcome<ExportResult> {
  process: Process;
}

/** The lists of a model with `within` stay within this many pairs of a state and a decision, so that a file stays small. */
const MOST_PAIRS = 1e5;
/** The first format of an extension is the one that it stands for. */
const EXTENSIONS: Record<Format, string> = {
  npz: ".npz",
  mat: ".mat",
  quantecon: ".npz",
  cassandra: ".pomdp",
  prism: ".tra",
};

function formatOf({ output, format }: ExportOptions, disk: Disk): Format {
  requireChoice("format", format, FORMATS);
  const extension = extensionOf(output);
  const implied = FORMATS.find((own) => EXTENSIONS[own] === extension);
  if (extension === ".mdp") {
    if (format !== "cassandra")
      fail(
        "usage",
        `A .mdp file is a model of mdpc's own. For Cassandra's format, write a .pomdp file or add ${option("format", "cassandra")}.`,
      );
    if (disk.exists(output) && !isCassandra(sourceOf(disk.read(output))))
      fail(
        "usage",
        `${output} is not in Cassandra's format, and would be lost. Write to another file.`,
      );
  }
  if (format && implied && EXTENSIONS[format] !== extension)
    fail(
      "usage",
      `With ${option("format", format)}, the file should end in ${EXTENSIONS[format]}, not ${extension}.`,
    );
  return (
    format ??
    implied ??
    fail(
      "usage",
      `End the file's name in ${listed([...new Set(Object.values(EXTENSIONS))], "or")}, or give ${option("format")}.`,
    )
  );
}

async function exportTo(session: Session, options: ExportOptions): Promise<ExportOutcome> {
  const format = formatOf(options, session.context.disk);
  const stem = options.output.replace(/\.tra$/i, "");
  const output = format === "prism" ? `${stem}.tra` : options.output;
  const { program } = await session.compileToSolve({}, { always: true, mostPairs: MOST_PAIRS });
  const main = session.create(output);
  const {
    process,
    content,
    beside = {},
    property,
  } = await exportProgram(program, { ...options, format }, session.host, session.monitor);
  const drafts = [
    { path: output, file: main, content },
    ...Object.entries(beside).map(([extension, lines]) => {
      const path = `${stem}.${extension}`;
      return { path, file: session.create(path), content: lines };
    }),
  ];
  for (const { file, content: parts } of drafts) {
    let count = 0;
    for (const part of parts instanceof Uint8Array ? [parts] : parts) {
      file.write(part);
      if (count++ % 20_000 === 0) await session.monitor.proceed("Writing");
    }
  }
  for (const { file } of drafts) file.commit();

  const paths = drafts.map(({ path }) => path);
  const { states, actions, notes } = process;
  return {
    result: {
      files: paths,
      format,
      states: states.count,
      decisions: actions.count,
      property,
      notes,
    },
    process,
    diagnostics: [],
  };
}

export const exportModel = taskOf(exportTo);
