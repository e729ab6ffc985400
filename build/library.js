// The library, as one set of modules for Node and for browsers. `imports` in package.json picks its host.
import { readdirSync, readFileSync } from "node:fs";
import { bundle, lazySpecial, vendored } from "./bundle.js";

const byPlatform = {
  name: "by-platform",
  setup({ onResolve }) {
    onResolve({ filter: /\.\/host\/(machine|system)\.js$/ }, ({ path }) => ({
      path: `#${/(\w+)\.js$/.exec(path)[1]}`,
      external: true,
    }));
  },
};

/** Moves the code of the special functions into `loadSpecialFunctions`, which says why. */
const specialWithin = {
  name: "special-within",
  setup({ onLoad }) {
    onLoad({ filter: /src.base.math.special\.ts$/ }, ({ path }) => ({
      contents: `let load; export function loadBy(own) { load = own; }\n${lazySpecial(path, "load()")}`,
    }));
    onLoad({ filter: /src.base.math.special-loader\.ts$/ }, async () => {
      const [{ text }] = await bundle({
        entryPoints: ["src/base/math/special.ts"],
        globalName: "special",
        write: false,
      });
      return {
        contents: `import { loadBy } from "./special.js";
          export function loadSpecialFunctions() {
            let loaded;
            loadBy(() => (loaded ??= (() => { ${text}; return special; })()));
          }`,
      };
    });
  },
};

function standardModels() {
  const names = readdirSync("stdlib-models").filter((name) => name.endsWith(".mdp"));
  return Object.fromEntries(
    names.map((name) => [name.slice(0, -4), readFileSync(`stdlib-models/${name}`, "utf8")]),
  );
}

export function buildLibrary() {
  return bundle({
    entryPoints: {
      index: "src/index.ts",
      runtime: "src/runtime.ts",
      prettier: "src/prettier.ts",
      machine: "src/host/machine.ts",
      system: "src/host/system.ts",
      "browser-machine": "src/host/browser/machine.ts",
      "browser-system": "src/host/browser/system.ts",
    },
    outdir: "dist/lib",
    format: "esm",
    splitting: true,
    platform: "browser",
    target: "es2022",
    // Text is decoded by other code in Node than in a browser, so that package is left for each to choose from.
    external: ["node:*", "prettier", "@exodus/bytes"],
    inject: ["src/host/browser/buffers.ts"],
    define: { STANDARD_MODELS: JSON.stringify(JSON.stringify(standardModels())) },
    plugins: [byPlatform, specialWithin, vendored(["highs", "wabt"], "../bin/vendor")],
  });
}
