// The editor's documents and folders, seen as models.
import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type Range, TextDocuments } from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import type { Source } from "../../base/diagnostics/source.js";
import { Names } from "../../editor/language/names.js";
import { sourceOf } from "../../compiler/model/load.js";
import { type Buffers, identityOf, withBuffers } from "./buffers.js";

export function rangeIn(
  document: TextDocument,
  { start, end }: { start: number; end: number },
): Range {
  return { start: document.positionAt(start), end: document.positionAt(end) };
}

/**
 * Nothing for a URI that names no file. Windows reaches a host's files by a UNC path. Elsewhere the
 * host can only be a name of the machine on which the editor started this server.
 */
export function localPathOf(uri: string): string | undefined {
  try {
    const url = new URL(uri);
    if (process.platform !== "win32") url.host = "";
    return fileURLToPath(url);
  } catch {
    return undefined;
  }
}

async function modelsIn(folder: string, deep: boolean): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const found: string[] = [];
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) found.push(...(path.endsWith(".mdp") ? [path] : []));
    else if (deep && !/^(\.|node_modules$)/.test(entry.name))
      found.push(...(await modelsIn(path, deep)));
  }
  return found;
}

export class Workspace {
  readonly documents = new TextDocuments(TextDocument);
  folders: string[] = [];

  /** A text that was never saved finds its imports in the first folder. */
  pathOf(uri: string): string {
    return localPathOf(uri) ?? join(this.folders[0] ?? process.cwd(), encodeURIComponent(uri));
  }

  identityOf(uri: string): string {
    return identityOf(this.pathOf(uri));
  }

  sourceOf(document: TextDocument): Source {
    return { path: this.pathOf(document.uri), text: document.getText() };
  }

  buffers(): Buffers {
    return new Map(this.documents.all().map((open) => [this.identityOf(open.uri), open.getText()]));
  }

  uriOf(identity: string): string {
    const open = this.documents.keys().find((uri) => this.identityOf(uri) === identity);
    return open ?? pathToFileURL(identity).href;
  }

  /** For counting lines in a file that need not be open. */
  documentOf(identity: string, { text }: Source): TextDocument {
    return TextDocument.create(this.uriOf(identity), "mdp", 0, text);
  }

  namesOf(document: TextDocument): Names {
    const files = withBuffers(this.buffers());
    return new Names(this.sourceOf(document), files, this.identityOf(document.uri));
  }

  /** Any of these may import the document: those open, beside it or in the editor's folders. */
  async modelsAround(document: TextDocument): Promise<Names[]> {
    const paths = await Promise.all([
      modelsIn(dirname(this.pathOf(document.uri)), false),
      ...this.folders.map((folder) => modelsIn(folder, true)),
    ]);
    const buffers = this.buffers();
    const files = withBuffers(buffers);
    const identities = new Set([...buffers.keys(), ...paths.flat().map(identityOf)]);
    return [...identities].flatMap((identity) => {
      try {
        return [new Names(sourceOf(files.read(identity)), files, identity)];
      } catch (thrown) {
        if (thrown instanceof DiagnosticError) return [];
        throw thrown;
      }
    });
  }
}
