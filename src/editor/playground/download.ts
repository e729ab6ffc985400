// A project as one file to keep: its text alone, or with its imports and tables in a zip archive.
import { fromBase64 } from "@exodus/bytes/base64.js";
import { zipSync } from "fflate";
import { pathFrom, type Project } from "./project.js";

const ABSOLUTE = /^(\/|\w:)/;
/** The archive's folder for files that the model names by their whole paths. */
export const ELSEWHERE = "elsewhere";

export interface Download {
  name: string;
  bytes: Uint8Array;
  /** The paths that the model must be given anew, since no archive can put files there. */
  displaced: string[];
}

export function downloadOf({ name: given, text, files }: Project): Download {
  // A link's names are a stranger's, and must not lead out of the archive's folder.
  const name = given.replace(/^\.*$|[\\/:]/g, "-");
  const model = new TextEncoder().encode(text);
  if (files.length === 0) return { name: `${name}.mdp`, bytes: model, displaced: [] };

  const paths = files.map(([path]) => pathFrom(path));
  const steps = paths.map((path) => path.split("/"));
  // The model lies deep enough for each of its `../` to stay inside.
  const depth = Math.max(...steps.map((own) => own.lastIndexOf("..") + 1));
  let inner = "model";
  while (steps.some((own) => own.includes(inner))) inner += "_";
  const home = `${name}/${`${inner}/`.repeat(depth)}${name}.mdp`;
  const placeOf = (path: string): string => pathFrom(path.replace(ABSOLUTE, `${ELSEWHERE}/`), home);
  const entries = files.map(([, bytes], k) => [placeOf(paths[k]), fromBase64(bytes)]);
  return {
    name: `${name}.zip`,
    bytes: zipSync(Object.fromEntries([...entries, [home, model]])),
    displaced: paths.filter((path) => ABSOLUTE.test(path)),
  };
}
