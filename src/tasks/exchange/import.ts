// Another tool's file as a listed process. The format is told by the content, not by the name.
import { isCassandra, readCassandra } from "../../formats/exchange/cassandra-reader.js";
import { refuse } from "../../formats/exchange/input.js";
import type { Layout } from "../../formats/exchange/matrices.js";
import type { Process } from "../../formats/exchange/process.js";
import { readToolbox } from "../../formats/exchange/toolbox-reader.js";
import { type File, sourceOf } from "../../compiler/model/load.js";

export interface ImportOptions {
  axes?: Layout;
  discount?: number;
  horizon?: number;
}

async function read(file: File, axes?: Layout): Promise<Process> {
  const { path, bytes } = file;
  const opening = String.fromCharCode(...bytes.subarray(0, 20));
  if (opening.startsWith("PK")) {
    const { readNpz } = await import("../../formats/exchange/npz.js");
    return readToolbox(path, readNpz(path, bytes), 0, axes);
  }
  // Octave's own formats are sent here too, to be told what to save instead.
  if (/^(MATLAB|Octave-1|# Created by Octave)/.test(opening) || /\.mat$/i.test(path)) {
    const { readMat } = await import("../../formats/exchange/mat.js");
    return readToolbox(path, await readMat(path, bytes), 1, axes);
  }
  const source = sourceOf(file);
  if (source.text.trim() === "") refuse(path, "The file is empty.");
  if (source.text.trimStart().startsWith("<"))
    return (await import("../../formats/exchange/hmp.js")).readHmp(source);
  if (isCassandra(source) || /\.pomdp$/i.test(path)) return readCassandra(source);
  return refuse(
    path,
    "This is none of the formats that mdpc imports: .npz, .mat, Cassandra's .pomdp or .mdp, and MLHMP's .hmp. A model in mdpc's own language needs no import.",
  );
}

export async function importProcess(
  file: File,
  { axes, discount, horizon }: ImportOptions,
): Promise<Process> {
  const process = await read(file, axes);
  if (discount === undefined && horizon === undefined) return process;
  const { goal, notes } = process;
  return {
    ...process,
    goal: {
      minimizes: goal.minimizes,
      discount: discount ?? goal.discount,
      horizon: horizon ?? goal.horizon,
    },
    notes: notes.filter((note) => discount === undefined || !note.startsWith("The discount")),
  };
}
