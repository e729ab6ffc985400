// A model with the imports and tables that it names, from a disk or from the files that a user chose.
import { fromBase64, toBase64 } from "@exodus/bytes/base64.js";
import { unzipSync } from "fflate";
import { listed } from "../../base/diagnostics/wording.js";
import { extensionOf, fileNameOf } from "../../base/values/path.js";
import { LIMITS } from "../../compiler/model/limits.js";
import { tablePathOf } from "../../compiler/model/load.js";
import { parse } from "../../compiler/syntax/parse.js";
import { decodeText } from "../../formats/text.js";
import { pathFrom, type Project, projectOf } from "./project.js";

export const MOST_BYTES = 20e6;
export const TOO_HEAVY = `larger than the ${MOST_BYTES / 1e6} MB that a playground takes`;

/** By path. */
export type Chosen = Map<string, Uint8Array>;

/** Why the chosen files cannot be opened, for the user. */
export class BadChoice extends Error {}

/** What `read` gives for each path that the text names, or that its imports do. */
export function filesNamed(
  text: string,
  read: (path: string) => Uint8Array | undefined,
): Map<string, Uint8Array | undefined> {
  const found = new Map<string, Uint8Array | undefined>();
  const sources = [{ path: "", text }];
  for (const source of sources)
    for (const own of parse(source).file.declarations) {
      const name = (own.kind === "import" ? own.path : tablePathOf(own))?.text;
      if (name === undefined || name.startsWith("std:")) continue;
      const path = pathFrom(name, source.path);
      if (found.has(path) || sources.length > LIMITS.imports) continue;
      const bytes = read(path);
      found.set(path, bytes);
      if (bytes && own.kind === "import") sources.push({ path, text: decodeText(bytes) });
    }
  return found;
}

export function packed(files: Iterable<[string, Uint8Array | undefined]>): Project["files"] {
  return [...files].flatMap(([path, bytes]): Project["files"] =>
    bytes ? [[path, toBase64(bytes)]] : [],
  );
}

export function requireRoom(bytes: number): void {
  if (bytes > MOST_BYTES) throw new BadChoice(`With its files, the model is ${TOO_HEAVY}.`);
}

const isModel = (path: string): boolean => extensionOf(path) === ".mdp";

function unzipped(name: string, bytes: Uint8Array): Chosen {
  let size = 0;
  try {
    const entries = unzipSync(bytes, {
      filter({ name, originalSize }) {
        requireRoom((size += originalSize));
        return !/\/$|(^|\/)(__MACOSX\/|\._)/.test(name);
      },
    });
    return new Map(Object.entries(entries).map(([path, own]) => [pathFrom(path), own]));
  } catch (thrown) {
    throw thrown instanceof BadChoice ? thrown : new BadChoice(`${name} is a damaged archive.`);
  }
}

/** A browser tells only a chosen file's name, so that stands for a path, unless two paths end in it. */
function matched(
  text: string,
  chosen: Chosen,
  kept: Chosen = new Map(),
): ReturnType<typeof filesNamed> {
  const claimed = new Map<string, string>();
  return filesNamed(text, (path) => {
    const name = fileNameOf(path);
    if (!chosen.has(name)) return kept.get(path);
    if (claimed.has(name))
      throw new BadChoice(
        `The model reads both ${claimed.get(name)} and ${path}, which this page cannot tell apart by name. Open a zip archive of their folders instead.`,
      );
    claimed.set(name, path);
    return chosen.get(name);
  });
}

/** The one model among the files that no other imports. */
function projectIn(files: Chosen, isArchive: boolean): Project {
  const models = [...files.keys()].filter(isModel).map((path) => {
    const text = decodeText(files.get(path)!);
    const named = isArchive
      ? filesNamed(text, (own) => files.get(pathFrom(own, path)))
      : matched(text, files);
    return { path, text, named };
  });
  const read = new Set(models.flatMap(({ named }) => [...named.values()]));
  const roots = models.filter(({ path }) => !read.has(files.get(path)));
  if (roots.length !== 1)
    throw new BadChoice(
      roots.length > 1
        ? `${listed(roots.map(({ path }) => path))} are each a model. Choose one, with the files that it reads.`
        : "There is no model to start from among these files. A model's name ends in .mdp.",
    );
  const [{ path, text, named }] = roots;
  const name = fileNameOf(path).slice(0, -".mdp".length);
  return { ...projectOf(name, text, packed(named)), isShared: true };
}

/** A new project; or, if the files are only tables and imports of the present one, its `files` with those. */
export function opened(chosen: Chosen, present: Project): Project | Project["files"] {
  const archive = [...chosen].find(([name]) => extensionOf(name) === ".zip");
  if (archive && chosen.size > 1) throw new BadChoice(`Open ${archive[0]} by itself.`);
  if (archive) return projectIn(unzipped(...archive), true);
  const kept: Chosen = new Map(present.files.map(([path, bytes]) => [path, fromBase64(bytes)]));
  const models = [...chosen.keys()].filter(isModel);
  const wanted = [
    ...filesNamed(present.text, (path) => kept.get(path) ?? chosen.get(fileNameOf(path))).keys(),
  ].map(fileNameOf);
  if (models.some((name) => !wanted.includes(name))) return projectIn(chosen, false);
  const strangers = [...chosen.keys()].filter((name) => !wanted.includes(name));
  if (strangers.length > 0)
    throw new BadChoice(
      `The model does not read ${listed(strangers, "or")}. Name a table in the text first, as in \`param cost[Site] from "sites.csv"\`, or open a model, whose name ends in .mdp.`,
    );
  const files = [...matched(present.text, chosen, kept)];
  requireRoom(files.reduce((sum, [, bytes]) => sum + (bytes?.length ?? 0), 0));
  return packed(files);
}
