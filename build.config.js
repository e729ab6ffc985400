// Builds the command and the library as bundles, since start-up time is part of solving time, and an
// install should be small. tsc writes the types, and the modules that the tests import.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import {
  bundle as bundleWith,
  lazySpecial,
  resolve,
  vendored,
  vendorFile,
  WITHOUT_NODE,
  writeNotices,
} from "./build/bundle.js";
import { buildEditors } from "./build/editor.js";
import { buildLibrary } from "./build/library.js";
import { buildReport } from "./build/report.js";

const prelude = '"use strict";const bundleUrl=require("node:url").pathToFileURL(__filename);';

/** Each is a bundle of its own, which only the work that needs it loads. */
const VENDORED = [
  "@humanwhocodes/momoa",
  "@parcel/codeframe",
  "@rgrove/parse-xml",
  "fflate",
  "ml-matrix",
  "papaparse",
  "prettier/doc",
  "prettier/standalone",
  "read-excel-file/universal",
  "vscode-jsonrpc/node",
  "vscode-languageserver/node",
  "vscode-languageserver-textdocument",
  "write-excel-file/universal",
];
/** The library loads these too, perhaps in a browser. */
const PORTABLE = ["highs", "wabt"];

const common = {
  platform: "node",
  target: "node20",
  format: "cjs",
  supported: { "dynamic-import": false },
  // Only `compile` needs these, so the R and Python packages go without.
  external: ["prettier", "ts-morph"],
  define: { "import.meta.url": "bundleUrl" },
};

/** Puts off loading what most runs never call, though the source imports it plainly. */
const onFirstUse = {
  name: "on-first-use",
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /special\.cjs$/ }, ({ path }) => ({ path, external: true }));
    onLoad({ filter: /src.base.math.special\.ts$/ }, ({ path }) => ({
      contents: lazySpecial(path, 'require("./special.cjs")'),
    }));
    const namespace = "lazy";
    onResolve({ filter: /^node:(child_process|worker_threads)$/ }, ({ path, namespace: from }) =>
      from === namespace ? { path, external: true } : { path, namespace },
    );
    onLoad({ filter: /child_process/, namespace }, ({ path }) => ({
      contents: `exports.spawn = (...args) => require("${path}").spawn(...args);`,
    }));
    onLoad({ filter: /worker_threads/, namespace }, ({ path }) => ({
      contents: `export function Worker(...args) { return new (require("${path}").Worker)(...args); }`,
    }));
  },
};

const node = (args, env) =>
  execFileSync(process.execPath, args, {
    stdio: ["ignore", env ? "ignore" : "inherit", "inherit"],
    env: { ...process.env, ...env },
  });
const bundle = (entry, name, { plugins = [], ...options } = {}) =>
  bundleWith({
    ...common,
    entryPoints: [`src/${entry}.ts`],
    outfile: `dist/bin/${name}`,
    plugins: [...plugins, vendored([...VENDORED, ...PORTABLE], "./vendor")],
    ...options,
  });
const vendor = (name, options) =>
  bundleWith({
    ...common,
    external: [],
    stdin: {
      contents: `module.exports = require("${name}");`,
      resolveDir: ".",
      sourcefile: "vendor.cjs",
    },
    outfile: `dist/bin/vendor/${vendorFile(name)}`,
    ...options,
  });

rmSync("dist", { recursive: true, force: true });
const wants = (part) =>
  !process.argv.includes("--command-only") || process.argv.includes(`--${part}`);
if (wants("library")) node([resolve("typescript/bin/tsc")]);
await Promise.all([
  wants("library") && import("./build/types.js").then(({ buildTypes }) => buildTypes()),
  wants("report") && buildReport(),
  wants("editors") && buildEditors(),
  buildLibrary(),
  ...VENDORED.map((name) => vendor(name)),
  ...PORTABLE.map((name) => vendor(name, { platform: "browser", ...WITHOUT_NODE })),
  bundle("base/math/special", "special.cjs"),
  bundle("host/worker", "worker.cjs"),
  bundle("host/watchdog-thread", "watchdog.cjs"),
  bundle("host/janitor", "janitor.cjs", { plugins: [onFirstUse], banner: { js: prelude } }),
  bundle("host/launcher", "mdpc.cjs", { banner: { js: prelude } }),
  bundle("cli/main", "command.js", {
    plugins: [onFirstUse],
    banner: { js: `(function(require,__filename){${prelude}` },
    footer: { js: "})" },
  }),
]);
writeNotices("dist/bin/NOTICES.txt");
// Node reads pure ASCII several times faster, and esbuild leaves regular expressions as they are.
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
writeFileSync(
  "dist/bin/command.js",
  readFileSync("dist/bin/command.js", "utf8").replace(/[\u0080-\uffff]/g, escaped),
);
// The bytecode saved is that of every function that ran.
writeFileSync("dist/bin/command.cache", "");
node(["dist/bin/mdpc.cjs", "solve", "std:fire"], { MDPC_SAVE_BYTECODE: "1" });
