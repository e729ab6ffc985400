// Reads a model's files: its imports, and the tables that its sets and parameters come from.
import { type Diagnostic, DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import type { Source } from "../../base/diagnostics/source.js";
import type { Table } from "../../formats/table.js";
import { decodeText } from "../../formats/text.js";
import { parse } from "../syntax/parse.js";
import type { Declaration, Path } from "../syntax/tree.js";
import { LIMITS } from "./limits.js";

export interface File {
  /** The same however the file was named. */
  identity: string;
  /** What messages call it. */
  path: string;
  bytes: Uint8Array;
}

export interface Files {
  /** Reads `std:name`, or a path relative to the file `from`. Throws a DiagnosticError if it cannot. */
  read(name: string, from?: string): File;
}

export interface Loaded {
  description?: string;
  /** In written order, those of an import standing in its place. */
  declarations: Declaration[];
  tables: Map<Path, Table>;
}

/** A program often solves one model again and again, and parsing was a tenth of a small solve. */
const RECENT = { files: 16, length: 1e5 };
const recent = new Map<string, Source>();
const trees = new WeakMap<Source, ReturnType<typeof parse>>();

/** A file that was read lately and has not changed gives the same object, whose tree is kept. */
export function sourceOf({ path, bytes }: File): Source {
  const source = { path, text: decodeText(bytes) };
  if (recent.get(path)?.text === source.text) return recent.get(path)!;
  if (source.text.length <= RECENT.length) recent.set(path, source);
  if (recent.size > RECENT.files) recent.delete(recent.keys().next().value!);
  return source;
}

export function tablePathOf(declaration: Declaration): Path | undefined {
  if (declaration.kind === "set") return declaration.from;
  return declaration.kind === "param" ? declaration.from?.path : undefined;
}

export async function load(root: Source, files: Files, identity = root.path): Promise<Loaded> {
  const loaded: Loaded = { declarations: [], tables: new Map() };
  const diagnostics: Diagnostic[] = [];
  const seen = new Set([identity]);
  const tables = new Map<string, Table>();

  async function follow(path: Path, use: (file: File) => Promise<void>): Promise<void> {
    try {
      await use(files.read(path.text, path.span.source.path));
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
      const placed = (d: Diagnostic): Diagnostic =>
        d.span || d.place ? d : { ...d, span: path.span };
      diagnostics.push(...thrown.diagnostics.map(placed));
    }
  }

  async function include(file: File): Promise<void> {
    if (seen.has(file.identity)) return;
    if (seen.add(file.identity).size > LIMITS.imports) {
      fail("limit", `A model can have at most ${LIMITS.imports} files.`);
    }
    await add(sourceOf(file));
  }

  async function add(source: Source): Promise<string | undefined> {
    const parsed = trees.get(source) ?? parse(source);
    if (recent.get(source.path) === source) trees.set(source, parsed);
    diagnostics.push(...parsed.diagnostics);
    for (const declaration of parsed.file.declarations) {
      if (declaration.kind === "import") await follow(declaration.path, include);
      else loaded.declarations.push(declaration);
      const from = tablePathOf(declaration);
      if (!from) continue;
      await follow(from, async ({ identity, path, bytes }) => {
        const { readTable } = await import("../../formats/table.js");
        tables.set(identity, tables.get(identity) ?? (await readTable(bytes, path)));
        loaded.tables.set(from, tables.get(identity)!);
      });
    }
    return parsed.file.description;
  }

  loaded.description = await add(root);
  if (diagnostics.length > 0) throw new DiagnosticError(diagnostics);
  return loaded;
}
