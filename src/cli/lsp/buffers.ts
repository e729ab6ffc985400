// Files as the editor has them: an unsaved text stands in for what is on disk.
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { files, STANDARD, standardNames } from "../../host/files.js";
import type { Files } from "../../compiler/model/load.js";

/** The open texts, by their files' identities. */
export type Buffers = Map<string, string>;

export function identityOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}

export function isStandard(identity: string): boolean {
  const name = basename(identity, ".mdp");
  return standardNames().includes(name) && files.read(STANDARD + name).identity === identity;
}

export function withBuffers(buffers: Buffers): Files {
  return {
    read(name, from = "") {
      if (name.startsWith(STANDARD) || from.startsWith(STANDARD)) return files.read(name, from);
      const path = resolve(dirname(from), name.replaceAll("\\", "/"));
      const identity = identityOf(path);
      const text = buffers.get(identity);
      if (text !== undefined) return { identity, path, bytes: Buffer.from(text) };
      // Reading a pipe would wait for ever, or eat the editor's messages.
      if (existsSync(path) && !statSync(path).isFile())
        fail("file", `Cannot read ${path}: it is not an ordinary file.`);
      return files.read(path);
    },
  };
}
