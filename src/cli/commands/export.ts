import { existsSync } from "node:fs";
import { extname } from "node:path";
import { type Command, Option } from "commander";
import { exportModel, type Format, FORMATS } from "../../tasks/exchange/export.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed } from "../../base/diagnostics/wording.js";
import { isCassandra } from "../../formats/exchange/cassandra-reader.js";
import { sizeText } from "../../formats/exchange/process.js";
import { files } from "../../host/files.js";
import { machine } from "../../host/machine.js";
import { sourceOf } from "../../compiler/model/load.js";
import type { ModelOptions } from "../../tasks/session/options.js";
import { withModelOptions } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { Session } from "../session.js";

interface Options extends ModelOptions {
  output: string;
  format?: Format;
  sparse?: boolean;
}

/** The first format of an extension is the one that it stands for. */
const EXTENSIONS: Record<Format, string> = {
  npz: ".npz",
  mat: ".mat",
  quantecon: ".npz",
  cassandra: ".pomdp",
  prism: ".tra",
};

function formatOf({ output, format }: Options): Format {
  const extension = extname(output).toLowerCase();
  const implied = FORMATS.find((own) => EXTENSIONS[own] === extension);
  if (extension === ".mdp") {
    if (format !== "cassandra")
      fail(
        "usage",
        "A .mdp file is a model of mdpc's own. For Cassandra's format, write a .pomdp file or add `--format cassandra`.",
      );
    if (existsSync(output) && !isCassandra(sourceOf(files.read(output))))
      fail(
        "usage",
        `${output} is not in Cassandra's format, and would be lost. Write to another file.`,
      );
  }
  if (format && implied && EXTENSIONS[format] !== extension)
    fail(
      "usage",
      `With \`--format ${format}\`, the file should end in ${EXTENSIONS[format]}, not ${extension}.`,
    );
  return (
    format ??
    implied ??
    fail(
      "usage",
      `End the file's name in ${listed([...new Set(Object.values(EXTENSIONS))], "or")}, or give \`--format\`.`,
    )
  );
}

async function exportTo(session: Session, options: Options): Promise<Outcome> {
  const format = formatOf(options);
  const stem = options.output.replace(/\.tra$/i, "");
  const output = format === "prism" ? `${stem}.tra` : options.output;
  const { program } = await session.compile();
  const main = session.create(output);
  const {
    process,
    content,
    beside = {},
    property,
  } = await exportModel(program, { ...options, format }, machine, session.watch);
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
      if (count++ % 20_000 === 0) await session.watch.proceed("Writing");
    }
  }
  for (const { file } of drafts) file.commit();

  const paths = drafts.map(({ path }) => path);
  const { states, actions, notes } = process;
  return {
    fields: {
      files: paths,
      format,
      states: states.count,
      decisions: actions.count,
      property,
      notes,
    },
    text: () => [`Wrote ${listed(paths)}, with ${sizeText(process)}.`, ...notes].join("\n"),
    diagnostics: [],
  };
}

export function addExport(mdpc: Command, finish: Finish): void {
  withModelOptions(mdpc.command("export").argument("<model>"))
    .description("write the model for MDPtoolbox, QuantEcon, POMDP solvers or PRISM")
    .requiredOption(
      "-o, --output <file>",
      ".npz for Python, .mat for MATLAB and R, .pomdp, or .tra for PRISM",
    )
    .addOption(new Option("--format <kind>", "(default: by the file's extension)").choices(FORMATS))
    .option("--sparse", "write sparse matrices to .npz or .mat")
    .action(async (name: string, options: Options) =>
      finish(await Session.run(name, options, (session) => exportTo(session, options))),
    );
}
