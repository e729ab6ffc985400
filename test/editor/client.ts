// An editor, as far as the language server can tell.
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";
import { TextDocument } from "vscode-languageserver-textdocument";

export async function startEditor(files, host = "") {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "mdpc lsp ")));
  const uriOf = (name) => pathToFileURL(join(folder, name)).href.replace("//", `//${host}`);
  const save = (name, text) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  };
  for (const [name, text] of Object.entries(files)) save(name, text);
  const server = spawn(process.execPath, ["dist/bin/mdpc.cjs", "lsp", "--stdio"], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const connection = createProtocolConnection(server.stdout, server.stdin);
  const documents = new Map();
  const published = [];
  let onPublished = () => {};
  connection.onNotification("textDocument/publishDiagnostics", (params) => {
    published.push(params);
    onPublished();
  });
  connection.listen();
  await connection.sendRequest("initialize", {
    processId: process.pid,
    workspaceFolders: [{ uri: uriOf(""), name: "models" }],
    capabilities: { textDocument: { hover: { contentFormat: ["markdown"] } } },
  });
  const notify = (method, params) => void connection.sendNotification(method, params);
  notify("initialized", {});

  return {
    uriOf,
    published,
    /** Opens or changes a document. */
    type(name, text = files[name]) {
      const uri = uriOf(name);
      const version = (documents.get(name)?.version ?? 0) + 1;
      const textDocument = { uri, version, languageId: "mdp", text };
      if (version === 1) notify("textDocument/didOpen", { textDocument });
      else notify("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
      documents.set(name, TextDocument.create(uri, "mdp", version, text));
    },
    close(name) {
      documents.delete(name);
      notify("textDocument/didClose", { textDocument: { uri: uriOf(name) } });
    },
    save(name, text) {
      save(name, text);
      notify("workspace/didChangeWatchedFiles", { changes: [{ uri: uriOf(name), type: 2 }] });
    },
    /** The next that are published for a document. */
    diagnostics: (name) =>
      new Promise((resolve) => {
        onPublished = () =>
          published.at(-1).uri === uriOf(name) && resolve(published.at(-1).diagnostics);
      }),
    /** Asks at the start of `place` in the text, or at the `|` in it. */
    ask(method, name, place = "", params = {}) {
      const document = documents.get(name);
      const offset = document.getText().indexOf(place.replace("|", ""));
      const position = document.positionAt(offset + Math.max(0, place.indexOf("|")));
      return connection.sendRequest(`textDocument/${method}`, {
        textDocument: { uri: document.uri },
        position,
        ...params,
      });
    },
    edited: (name, edits) =>
      TextDocument.applyEdits(
        documents.get(name) ?? TextDocument.create("", "", 0, files[name]),
        edits,
      ),
    /** Gives the server's exit status. */
    async quit() {
      await connection.sendRequest("shutdown");
      notify("exit");
      const status = await new Promise((resolve) => server.on("close", resolve));
      connection.dispose();
      rmSync(folder, { recursive: true });
      return status;
    },
  };
}
