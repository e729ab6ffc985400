// Bundles the playground and the VS Code extension.
import { execFile } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { bundle, resolve } from "./bundle.js";

const read = (path) => readFileSync(path, "utf8");

async function packExtension() {
  const folder = "dist/vscode";
  cpSync("grammar/vscode", folder, { recursive: true });
  cpSync("grammar/mdp.tmLanguage.json", `${folder}/mdp.tmLanguage.json`);
  const { version } = JSON.parse(read("package.json"));
  const manifest = { ...JSON.parse(read("grammar/vscode/package.json")), version };
  writeFileSync(`${folder}/package.json`, JSON.stringify(manifest, null, 2));
  await bundle({
    entryPoints: ["src/editor/vscode.ts"],
    outfile: `${folder}/extension.cjs`,
    minify: true,
    platform: "node",
    target: "node20",
    external: ["vscode"],
  });
  const vsce = resolve("@vscode/vsce/vsce");
  const options = "--no-dependencies --skip-license --allow-missing-repository --out ../mdpc.vsix";
  await promisify(execFile)(process.execPath, [vsce, "package", ...options.split(" ")], {
    cwd: folder,
  });
  rmSync(folder, { recursive: true });
}

async function buildPlayground() {
  const [source, outdir] = ["src/editor/playground", "dist/playground"];
  const common = { minify: true, target: "es2022", outdir };
  await Promise.all([
    bundle({
      ...common,
      entryPoints: [
        { in: `${source}/page/main.ts`, out: "page" },
        `${source}/page/page.css`,
        `${source}/page/index.html`,
      ],
      loader: { ".html": "copy" },
      define: { STARTER: JSON.stringify(read(`${source}/page/starter.mdp`)) },
      banner: {
        js: "/* Includes CodeMirror (MIT, Marijn Haverbeke), Vega and Vega-Lite (BSD-3-Clause, University of Washington Interactive Data Lab) and D3 (ISC, Mike Bostock). */",
      },
    }),
    bundle({
      ...common,
      entryPoints: { worker: `${source}/worker/main.ts` },
      format: "esm",
      splitting: true,
      // On one thread nothing need be shared, and a page that is not isolated has no such buffers.
      define: { process: "undefined", SharedArrayBuffer: "ArrayBuffer" },
      // cli/playground/site.ts adds the command's copies of these.
      alias: { highs: "./highs.js", wabt: "./wabt.js" },
      external: ["./highs.js", "./wabt.js"],
    }),
  ]);
}

export function buildEditors() {
  return Promise.all([packExtension(), buildPlayground()]);
}
