import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { fail } from "../base/diagnostics/diagnostic.js";
import { suggestion } from "../base/diagnostics/wording.js";
import type { File, Files } from "../compiler/model/load.js";

export const STANDARD = "std:";
const LARGEST_FILE = 200e6;
const standardFolder = fileURLToPath(new URL("../../stdlib-models", import.meta.url));

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  ENOTDIR: "there is no such folder",
  EACCES: "permission is denied",
  EPERM: "permission is denied; is it open in another program?",
  EBUSY: "it is open in another program",
  EISDIR: "it is a folder",
  EEXIST: "it exists already",
  ENOSPC: "the disk is full",
  EDQUOT: "your quota on the disk is used up",
  EFBIG: "it would be larger than a file may be",
  EROFS: "the disk is read-only",
};

export function reasonOf(thrown: unknown): string {
  const { code = "", message } = thrown as NodeJS.ErrnoException;
  return REASONS[code] ?? message;
}

/** Is the same for all names of one file: through links, or in another letter case. It need not exist yet. */
export function fileIdOf(path: string): string {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    // Some network drives do not number their files.
    return ino === 0n ? realpathSync.native(path) : `${dev}:${ino}`;
  } catch {
    const name = process.platform === "linux" ? basename(path) : basename(path).toLowerCase();
    return dirname(path) === path ? path : `${fileIdOf(dirname(path))}/${name}`;
  }
}

export function standardNames(): string[] {
  return readdirSync(standardFolder)
    .filter((name) => name.endsWith(".mdp"))
    .map((name) => name.slice(0, -4));
}

function read(location: string, path: string): File {
  let reason: string;
  try {
    const stats = statSync(location);
    if (stats.isDirectory()) reason = REASONS.EISDIR;
    else if (stats.size > LARGEST_FILE) reason = `it is larger than ${LARGEST_FILE / 1e6} MB`;
    else if (stats.isCharacterDevice() || stats.isBlockDevice()) reason = "it is a device";
    else
      return {
        identity: stats.isFile() ? realpathSync(location) : location,
        path,
        bytes: readFileSync(location),
      };
  } catch (thrown) {
    reason = reasonOf(thrown);
  }
  const standard = standardNames().includes(basename(path, ".mdp"))
    ? ` The standard model is \`${STANDARD}${basename(path, ".mdp")}\`.`
    : "";
  return fail("file", `Cannot read ${path}: ${reason}.${standard}`);
}

export const files: Files = {
  read(name, from) {
    if (name.startsWith(STANDARD) || from?.startsWith(STANDARD)) {
      const model = name.replace(STANDARD, "").replace(/\.mdp$/, "");
      const names = standardNames();
      if (!names.includes(model)) {
        fail(
          "file",
          `There is no standard model \`${model}\`.${suggestion(model, names) || " `mdpc init` lists them."}`,
        );
      }
      return read(join(standardFolder, `${model}.mdp`), STANDARD + model);
    }
    // A model written on Windows should find its files anywhere.
    const path =
      from === undefined || isAbsolute(name)
        ? name
        : join(dirname(from), name.replaceAll("\\", "/"));
    return read(path, path);
  },
};
