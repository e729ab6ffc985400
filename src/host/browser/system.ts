// A browser, as the context of a task. Its only files are the standard models.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { suggestion } from "../../base/diagnostics/wording.js";
import type { Context, Disk } from "../../tasks/session/context.js";
import { machine } from "./machine.js";

/** The build puts their texts here, as JSON by name. */
declare const STANDARD_MODELS: string;
const STANDARD = "std:";

function refuseFile(path: string): never {
  return fail(
    "file",
    `A browser has no files, so none called ${path}. Give models and tables in memory.`,
  );
}

function refuseChart(): never {
  return fail("not-supported", "Charts and reports are drawn only under Node.");
}

const disk: Disk = {
  read(name, from) {
    if (!name.startsWith(STANDARD) && !from?.startsWith(STANDARD)) refuseFile(name);
    const texts = new Map(Object.entries<string>(JSON.parse(STANDARD_MODELS)));
    const model = name.replace(STANDARD, "").replace(/\.mdp$/, "");
    const text =
      texts.get(model) ??
      fail(
        "file",
        `There is no standard model \`${model}\`.${suggestion(model, [...texts.keys()])}`,
      );
    const path = STANDARD + model;
    return { identity: path, path, bytes: new TextEncoder().encode(text) };
  },
  idOf: (path) => path,
  exists: () => false,
  create: refuseFile,
  remove: refuseFile,
  solutions: async () => ({ readSolutionFile: refuseFile, writeSolutionFile: refuseFile }),
};

export const system: Pick<Context, "host" | "disk" | "charts"> = {
  host: machine,
  disk,
  charts: { svgOf: refuseChart, pngOf: refuseChart, pageScript: refuseChart },
};
