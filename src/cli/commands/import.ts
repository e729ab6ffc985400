import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type ImportOptions, importProcess } from "../../tasks/exchange/import.js";
import { modelText } from "../../tasks/exchange/model-text.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed } from "../../base/diagnostics/wording.js";
import { LAYOUTS } from "../../formats/exchange/matrices.js";
import { sizeText } from "../../formats/exchange/process.js";
import { DISCOUNT_RULE, HORIZON_RULE, isDiscount, isHorizon } from "../../base/values/criterion.js";
import { numberOf } from "../../base/values/domain.js";
import { withJson } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { Session } from "../session.js";

interface Options extends ImportOptions {
  output: string;
}

/** Beside the model and named after it. A file that is there already with other content is left alone. */
function tableName(output: string, title: string, text: string): string {
  const stem = `${basename(output).slice(0, -4)}-${title}`.replace(/[^\p{L}\p{N}_. -]/gu, "_");
  for (let copy = 1; ; copy++) {
    const name = `${stem}${copy > 1 ? `-${copy}` : ""}.csv`;
    const path = join(dirname(output), name);
    if (!existsSync(path) || (statSync(path).isFile() && readFileSync(path, "utf8") === text))
      return name;
  }
}

async function importFiles(session: Session, names: string[], options: Options): Promise<Outcome> {
  const { output } = options;
  if (!/\.mdp$/i.test(output))
    fail("usage", `The output is a model, so ${output} should end in .mdp.`);
  const inputs = names.map((name) => session.read(name));
  const model = session.create(output);
  const process = await importProcess(inputs, options);
  const { text, files, notes } = modelText(
    process,
    listed(inputs.map(({ path }) => basename(path))),
    (title, table) => tableName(output, title, table),
  );
  const tables = [...files].map(([name, table]) => {
    const path = join(dirname(output), name);
    const file = session.create(path);
    file.write(table);
    return { path, file };
  });
  const { format } = await import("../../compiler/syntax/format.js");
  model.write(await format({ path: output, text }));
  await session.watch.proceed("Writing");
  // The model comes last, so that it never stands without its tables.
  for (const { file } of [...tables, { file: model }]) file.commit();

  const paths = [output, ...tables.map(({ path }) => path)];
  const [states, decisions] = [process.states.count, process.actions.count];
  return {
    fields: { files: paths, states, decisions, notes },
    text: () => [`Wrote ${listed(paths)}, with ${sizeText(process)}.`, ...notes].join("\n"),
    diagnostics: [],
  };
}

function numberThat(holds: (x: number) => boolean, rule: string): (text: string) => number {
  return (text) => {
    if (holds(numberOf(text))) return numberOf(text);
    throw new InvalidArgumentError(`It must be ${rule}.`);
  };
}

export function addImport(mdpc: Command, finish: Finish): void {
  withJson(
    mdpc
      .command("import")
      .argument(
        "<file...>",
        "arrays in .npz, .npy or .mat files, Cassandra's .pomdp or .mdp, or .hmp",
      ),
  )
    .description("turn another tool's file into a model")
    .requiredOption("-o, --output <model.mdp>", "large tables go beside it, as CSV")
    .option(
      "--discount <d>",
      "supply or replace the file's discount",
      numberThat(isDiscount, DISCOUNT_RULE),
    )
    .option(
      "--horizon <steps>",
      "supply or replace its horizon",
      numberThat(isHorizon, HORIZON_RULE),
    )
    .option("--transitions <name>", "the array that holds them, where several could")
    .option("--rewards <name>", "likewise")
    .addOption(
      new Option(
        "--axes <order>",
        "those of the transitions, where their shape leaves it open",
      ).choices(Object.keys(LAYOUTS)),
    )
    .action(async (names: string[], options: Options) =>
      finish(await Session.run(names[0], {}, (session) => importFiles(session, names, options))),
    );
}
