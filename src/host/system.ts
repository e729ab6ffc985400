// This machine, as the context of a task.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import type { Charts, Context, Disk } from "../tasks/session/context.js";
import { AtomicFile } from "./atomic-file.js";
import { fileIdOf, files } from "./files.js";
import { machine } from "./machine.js";

const disk: Disk = {
  ...files,
  idOf: fileIdOf,
  exists: existsSync,
  create: (path) => new AtomicFile(path).clearOldDrafts(),
  remove: (path) => rmSync(path, { force: true }),
  solutions: () => import("./solution-file.js"),
};

/** The same path leads there from the source, the built library and the command's bundle. */
const BUNDLES = "../../dist/bin";

const charts: Charts = {
  svgOf: (...drawing) =>
    (createRequire(import.meta.url)(`${BUNDLES}/svg.cjs`) as Charts).svgOf(...drawing),
  pngOf: (svg) => (createRequire(import.meta.url)(`${BUNDLES}/png.cjs`) as Charts).pngOf(svg),
  pageScript: () => readFileSync(new URL(`${BUNDLES}/report.js`, import.meta.url), "utf8"),
};

export const system: Pick<Context, "host" | "disk" | "charts"> = { host: machine, disk, charts };
