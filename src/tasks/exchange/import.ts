// Another tool's file as a listed process. The format is told by the content, not by the name.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import type { Variables } from "../../formats/exchange/arrays.js";
import { isCassandra, readCassandra } from "../../formats/exchange/cassandra-reader.js";
import { refuse } from "../../formats/exchange/input.js";
import type { Process } from "../../formats/exchange/process.js";
import { merged } from "../../formats/exchange/toolbox-names.js";
import { readToolbox, type ToolboxOptions } from "../../formats/exchange/toolbox-reader.js";
import { type File, sourceOf } from "../../compiler/model/load.js";

export interface ImportOptions extends ToolboxOptions {
  horizon?: number;
}

/** `first` is the number of the first state in the language that wrote the file. */
async function arraysIn({
  path,
  bytes,
}: File): Promise<{ variables: Variables; first: number } | undefined> {
  const opening = String.fromCharCode(...bytes.subarray(0, 20));
  if (opening.startsWith("PK") || opening.startsWith("\x93NUMPY")) {
    const { readNumPy } = await import("../../formats/exchange/npz.js");
    return { variables: readNumPy(path, bytes), first: 0 };
  }
  // Octave's own formats are sent here too, to be told what to save instead.
  if (/^(MATLAB|Octave-1|# Created by Octave)/.test(opening) || /\.mat$/i.test(path)) {
    const { readMat } = await import("../../formats/exchange/mat.js");
    return { variables: await readMat(path, bytes), first: 1 };
  }
  return undefined;
}

async function read(files: File[], options: ImportOptions): Promise<Process> {
  const arrays = await Promise.all(files.map(arraysIn));
  if (arrays.every((own) => own !== undefined)) {
    const variables = merged(files.map(({ path }, k) => [path, arrays[k].variables]));
    const name = files.map(({ path }) => path).join(" and ");
    return readToolbox(name, variables, arrays[0].first, options);
  }
  const file = files[arrays.indexOf(undefined)];
  const { path } = file;
  if (files.length > 1 || (options.transitions ?? options.rewards) !== undefined)
    fail(
      "usage",
      `Several files, ${option("transitions")} and ${option("rewards")} are for arrays in .npz, .npy and .mat files, and ${path} is none of those.`,
    );
  const source = sourceOf(file);
  if (source.text.trim() === "") refuse(path, "The file is empty.");
  if (source.text.trimStart().startsWith("<"))
    return (await import("../../formats/exchange/hmp.js")).readHmp(source, options);
  if (isCassandra(source) || /\.pomdp$/i.test(path)) return readCassandra(source);
  return refuse(
    path,
    "This is none of the formats that mdpc imports: .npz, .npy, .mat, Cassandra's .pomdp or .mdp, and MLHMP's .hmp. A model in mdpc's own language needs no import.",
  );
}

export async function importProcess(files: File[], options: ImportOptions): Promise<Process> {
  const { discount, horizon } = options;
  const process = await read(files, options);
  if (discount === undefined && horizon === undefined) return process;
  const { goal } = process;
  return {
    ...process,
    goal: {
      minimizes: goal.minimizes,
      discount: discount ?? goal.discount,
      horizon: horizon ?? goal.horizon,
    },
  };
}
