// Speaks the Language Server Protocol for src/editor/language.
import * as lsp from "vscode-languageserver/node";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import type { Span } from "../../base/diagnostics/source.js";
import { complete, type Completion } from "../../editor/language/complete.js";
import { hover } from "../../editor/language/hover.js";
import { covers, type Names } from "../../editor/language/names.js";
import { occurrencesOf, Refused, renamable, rename } from "../../editor/language/rename.js";
import { standardNames } from "../../host/files.js";
import { isStandard } from "./buffers.js";
import { Diagnostics } from "./diagnostics.js";
import { localPathOf, rangeIn, Workspace } from "./workspace.js";

const CAPABILITIES: lsp.ServerCapabilities = {
  textDocumentSync: lsp.TextDocumentSyncKind.Incremental,
  codeActionProvider: { codeActionKinds: [lsp.CodeActionKind.QuickFix] },
  hoverProvider: true,
  completionProvider: { triggerCharacters: ['"', "."] },
  definitionProvider: true,
  referencesProvider: true,
  renameProvider: { prepareProvider: true },
  documentFormattingProvider: true,
};

const ICONS: Partial<Record<Completion["kind"], lsp.CompletionItemKind>> = {
  keyword: lsp.CompletionItemKind.Keyword,
  function: lsp.CompletionItemKind.Function,
  file: lsp.CompletionItemKind.File,
  param: lsp.CompletionItemKind.Constant,
  set: lsp.CompletionItemKind.Enum,
  label: lsp.CompletionItemKind.EnumMember,
  stage: lsp.CompletionItemKind.Module,
};

/** A model's comments stay text: no links, images or HTML. */
function escaped(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

function fenced(code: string): string {
  const fence = "`".repeat(
    Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length)) + 1,
  );
  return `${fence}mdp\n${code}\n${fence}`;
}

interface Cursor {
  document: TextDocument;
  names: Names;
  offset: number;
}

export function serve(version: string): void {
  const connection = lsp.createConnection(process.stdin, process.stdout);
  const workspace = new Workspace();
  const { documents } = workspace;
  const diagnostics = new Diagnostics(connection, workspace);
  let client: lsp.ClientCapabilities;

  const atCursor =
    <Params extends lsp.TextDocumentPositionParams, Result>(
      answer: (cursor: Cursor, params: Params) => Result | undefined | Promise<Result | undefined>,
    ) =>
    async (params: Params): Promise<Result | null> => {
      const document = documents.get(params.textDocument.uri);
      if (!document) return null;
      const offset = document.offsetAt(params.position);
      try {
        return (
          (await answer({ document, names: workspace.namesOf(document), offset }, params)) ?? null
        );
      } catch (thrown) {
        if (!(thrown instanceof Refused)) throw thrown;
        throw new lsp.ResponseError(lsp.LSPErrorCodes.RequestFailed, thrown.message);
      }
    };

  /** The spans are all in the one file. */
  function locations(identity: string, spans: Span[]): lsp.Location[] {
    const document = workspace.documentOf(identity, spans[0].source);
    return spans.map((span) => ({ uri: document.uri, range: rangeIn(document, span) }));
  }

  connection.onInitialize(({ capabilities, workspaceFolders, rootUri }) => {
    client = capabilities;
    const uris = workspaceFolders?.map(({ uri }) => uri) ?? [rootUri ?? ""];
    workspace.folders = uris.flatMap((uri) => localPathOf(uri) ?? []);
    return { capabilities: CAPABILITIES, serverInfo: { name: "mdpc", version } };
  });
  connection.onInitialized(() => {
    if (!client.workspace?.didChangeWatchedFiles?.dynamicRegistration) return;
    void connection.client.register(lsp.DidChangeWatchedFilesNotification.type, {
      watchers: [{ globPattern: "**/*.{mdp,csv,tsv,txt,xlsx}" }],
    });
  });
  connection.onDidChangeWatchedFiles(({ changes }) =>
    changes.forEach(({ uri }) => diagnostics.changed(uri)),
  );
  documents.onDidChangeContent(({ document }) => diagnostics.changed(document.uri));
  documents.onDidClose(({ document }) => diagnostics.closed(document.uri));

  connection.onCodeAction(({ textDocument, range }) => {
    const document = documents.get(textDocument.uri);
    return document && diagnostics.fixes(document, range);
  });

  connection.onHover(
    atCursor(async ({ document, names, offset }) => {
      const found = await hover(names, offset);
      if (!found) return undefined;
      const { code, paragraphs, span } = found;
      const contents = client.textDocument?.hover?.contentFormat?.includes("markdown")
        ? {
            kind: lsp.MarkupKind.Markdown,
            value: [fenced(code), ...paragraphs.map(escaped)].join("\n\n"),
          }
        : { kind: lsp.MarkupKind.PlainText, value: [code, ...paragraphs].join("\n\n") };
      return { contents, range: rangeIn(document, span) };
    }),
  );

  connection.onCompletion(
    atCursor(({ document, names, offset }) => {
      const { start, items } = complete(names, offset, standardNames());
      const range = rangeIn(document, { start, end: offset });
      return items.map(({ label, kind, detail, description }, k) => ({
        label,
        kind: ICONS[kind] ?? lsp.CompletionItemKind.Variable,
        detail,
        documentation: description,
        sortText: String(k).padStart(6, "0"),
        textEdit: { range, newText: label },
      }));
    }),
  );

  connection.onDefinition(
    atCursor(({ names, offset }) => {
      const source = names.imports.find(
        ({ path: { span } }) => span.source === names.root && covers(span, offset),
      )?.source;
      const places = names.useAt(offset)?.entity?.places ?? [];
      const spans = source ? [{ source, start: 0, end: 0 }] : places.map(({ span }) => span);
      return spans.flatMap((span) => locations(names.sources.get(span.source)!, [span]));
    }),
  );

  connection.onReferences(
    atCursor(async ({ document, names, offset }) => {
      const entity = names.useAt(offset)?.entity;
      if (!entity) return undefined;
      const { spans } = occurrencesOf(entity, names, await workspace.modelsAround(document));
      return [...spans].flatMap(([identity, all]) => locations(identity, all));
    }),
  );

  connection.onPrepareRename(
    atCursor(({ document, names, offset }) =>
      rangeIn(document, renamable(names, offset, isStandard).span),
    ),
  );

  connection.onRenameRequest(
    atCursor(async ({ document, names, offset }, { newName }: lsp.RenameParams) => {
      const others = await workspace.modelsAround(document);
      const spans = await rename(names, offset, newName, others, isStandard);
      const changes = [...spans].map(([identity, all]) => [
        workspace.uriOf(identity),
        locations(identity, all).map(({ range }) => ({ range, newText: newName })),
      ]);
      return { changes: Object.fromEntries(changes) };
    }),
  );

  connection.onDocumentFormatting(async ({ textDocument }) => {
    const document = documents.get(textDocument.uri);
    if (!document) return null;
    const source = workspace.sourceOf(document);
    const range = rangeIn(document, { start: 0, end: source.text.length });
    const { format } = await import("../../compiler/syntax/format.js");
    try {
      const newText = await format(source);
      return newText === source.text ? [] : [{ range, newText }];
    } catch (thrown) {
      // Its syntax errors are on show already.
      if (thrown instanceof DiagnosticError) return null;
      throw thrown;
    }
  });

  documents.listen(connection);
  connection.listen();
}
