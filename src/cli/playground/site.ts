// The playground's files: those that were built, and one that holds the models.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { filesNamed, MOST_BYTES, packed, TOO_HEAVY } from "../../editor/playground/files.js";
import {
  CONTENTS,
  type Contents,
  type Project,
  projectOf,
  standardProject,
} from "../../editor/playground/project.js";
import { writeAtomically } from "../../host/atomic-file.js";
import { files, reasonOf, STANDARD, standardNames } from "../../host/files.js";
import { sourceOf } from "../../compiler/model/load.js";
import { standardModels } from "../commands/init.js";

/** By name. */
export type Site = Map<string, Uint8Array>;
export type Pages = (name: string) => Promise<Uint8Array | undefined>;

// From the command's bundle, in dist/bin.
const built = fileURLToPath(new URL("../playground", import.meta.url));
/** The page shares these packages with the command, since two copies would be a twentieth of the install. */
const SHARED = ["highs", "wabt"];

function moduleOf(name: string): Uint8Array {
  const script = readFileSync(join(built, `../bin/vendor/${name}.cjs`), "utf8");
  return Buffer.from(`const module = {};\n${script}\nexport default module.exports;\n`);
}

/** With the files that it reads. Its errors are left for the page to show. */
export async function projectFrom(model: string): Promise<Project> {
  const { path, text } = sourceOf(files.read(model));
  if (path.startsWith(STANDARD)) return standardProject(path.slice(STANDARD.length), text);
  let size = text.length;
  const own = filesNamed(text, (relative) => {
    try {
      const { bytes } = files.read(resolve(dirname(path), relative));
      return (size += bytes.length) > MOST_BYTES ? undefined : bytes;
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
    }
  });
  if (size > MOST_BYTES) fail("limit", `With its files, ${path} is ${TOO_HEAVY}.`);
  return projectOf(basename(path, ".mdp"), text, packed(own));
}

function contentsOf(opening?: Project, trouble?: string): Uint8Array {
  const texts = standardNames().map((name) => [name, sourceOf(files.read(STANDARD + name)).text]);
  const contents: Contents = {
    standards: Object.fromEntries(texts),
    menu: standardModels(),
    opening,
    trouble,
  };
  return Buffer.from(JSON.stringify(contents));
}

export function siteOf(opening?: Project): Site {
  const site: Site = new Map([[CONTENTS, contentsOf(opening)]]);
  for (const name of readdirSync(built)) site.set(name, readFileSync(join(built, name)));
  for (const name of SHARED) site.set(`${name}.js`, moduleOf(name));
  return site;
}

/** The model and its files are read again whenever the page is loaded, since they may have changed. */
export function servedSite(model?: string, first?: Project): Pages {
  const site = siteOf(first);
  let project = first;
  return async (name) => {
    if (name !== CONTENTS || model === undefined) return site.get(name);
    try {
      return contentsOf((project = await projectFrom(model)));
    } catch (thrown) {
      const why = (thrown as Error).message;
      return contentsOf(project, `${why} So this page has the model as it was last read.`);
    }
  };
}

/** It replaces the files of an earlier playground, and no others. */
export function writeSite(site: Site, folder: string): void {
  const isThere = (name: string): boolean => existsSync(join(folder, name));
  const clash = !isThere(CONTENTS) && [...site.keys()].find(isThere);
  if (clash)
    fail(
      "file",
      `${join(folder, clash)} is not a playground's, and would be lost. Name another folder.`,
    );
  try {
    mkdirSync(folder, { recursive: true });
  } catch (thrown) {
    fail("file", `Cannot make the folder ${folder}: ${reasonOf(thrown)}.`);
  }
  for (const [name, bytes] of site) writeAtomically(join(folder, name), bytes);
}
