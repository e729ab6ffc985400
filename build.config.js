// Builds the library with tsc, and the command as a bundle, since start-up time is part of solving time.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

const common = {
  bundle: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  outdir: "dist/bin",
  outExtension: { ".js": ".cjs" },
  minifyWhitespace: true,
  minifySyntax: true,
  supported: { "dynamic-import": false },
  // Large, and loaded only by the work that needs them.
  external: ["wabt", "ts-morph", "prettier", "@parcel/codeframe"],
  define: { VERSION: JSON.stringify(version), "import.meta.url": "bundleUrl" },
  banner: { js: '"use strict";const bundleUrl=require("node:url").pathToFileURL(__filename);' },
};

/** Leaves the special functions in a file of their own, which is read when one is first called. */
const lazySpecialFunctions = {
  name: "lazy-special-functions",
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /special\.cjs$/ }, ({ path }) => ({ path, external: true }));
    onLoad({ filter: /src.math.special\.ts$/ }, ({ path }) => {
      const names = [...readFileSync(path, "utf8").matchAll(/default as (\w+)/g)].map(
        ([, name]) => name,
      );
      const lazy = (name) =>
        `export let ${name} = (x, a, b) => (${name} = require("./special.cjs").${name})(x, a, b);`;
      return { contents: names.map(lazy).join("\n") };
    });
  },
};

rmSync("dist", { recursive: true, force: true });
if (!process.argv.includes("--command-only")) {
  execFileSync(process.execPath, [createRequire(import.meta.url).resolve("typescript/bin/tsc")], {
    stdio: "inherit",
  });
}
await build({ ...common, entryPoints: { special: "src/math/special.ts" } });
await build({
  ...common,
  entryPoints: { mdpc: "src/cli/main.ts", worker: "src/host/worker.ts" },
  plugins: [lazySpecialFunctions],
});
