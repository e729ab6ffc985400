// esbuild, noting each package that goes into a bundle, so that its notice can go with it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

export const { resolve } = createRequire(import.meta.url);
export const isReadable = process.argv.includes("--readable");

const bundled = new Set();

/** For a file of a package that is copied as it is. */
export function note(path) {
  const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path.replaceAll("\\", "/"))?.[0];
  if (folder) bundled.add(folder.replace(/^\(disabled\):/, ""));
  return path;
}

export async function bundle(options) {
  const { metafile, outputFiles } = await build({
    bundle: true,
    minify: !isReadable,
    metafile: true,
    ...options,
  });
  for (const { inputs } of Object.values(metafile.outputs)) Object.keys(inputs).forEach(note);
  return outputFiles;
}

/** Packages that have the same notice share one copy of it. */
export function writeNotices(path) {
  const names = new Map();
  for (const folder of bundled) {
    const { name, version, license, author, repository } = JSON.parse(
      readFileSync(`${folder}/package.json`, "utf8"),
    );
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
    const texts = files.map((file) => readFileSync(`${folder}/${file}`, "utf8").trim());
    const notice =
      texts.join("\n\n") ||
      `Under the licence ${license}${author ? `, by ${author.name ?? author}` : ""}.`;
    const source = repository ? `, ${repository.url ?? repository}` : "";
    names.set(
      notice,
      (names.get(notice) ?? new Set()).add(`${name} ${version} (${license}${source})`),
    );
  }
  const sections = [...names].map(
    ([notice, own]) => `${[...own].sort().join("\n")}\n\n${notice}\n`,
  );
  const opening =
    "mdpc's bundles include these packages, under their own licences. Their source is at the addresses given.\n";
  writeFileSync(path, [opening, ...sections.sort()].join(`\n${"=".repeat(100)}\n\n`));
}

/** Puts HiGHS's WebAssembly in its script, since no two bundlers find a file beside a script alike. */
export const highsWithin = {
  name: "highs-within",
  setup({ onLoad, onResolve }) {
    const namespace = "highs";
    onResolve({ filter: /^highs$/, namespace: "file" }, ({ path }) => ({ path, namespace }));
    onLoad({ filter: /^highs$/, namespace }, () => ({
      resolveDir: ".",
      contents: `
        const load = require(${JSON.stringify(resolve("highs"))});
        const { fromBase64 } = require("@exodus/bytes/base64.js");
        const packed = "${gzipSync(readFileSync(resolve("highs/runtime"))).toString("base64")}";
        module.exports = async () => {
          const compiled = await WebAssembly.compile(require("fflate").gunzipSync(fromBase64(packed)));
          return new Promise((resolve, reject) => {
            const instantiateWasm = (imports, receive) => WebAssembly.instantiate(compiled, imports).then(receive, reject);
            load({ instantiateWasm }).then(resolve, reject);
          });
        };`,
    }));
  },
};

/** Emscripten's scripts reach for Node's modules if they see its `process`, and need none of them. */
export const WITHOUT_NODE = {
  define: { process: "undefined", "globalThis.process": "undefined" },
  plugins: [
    {
      name: "without-node",
      setup({ onLoad, onResolve }) {
        const namespace = "absent";
        onResolve({ filter: /^(node:.*|fs|path|crypto)$/ }, ({ path }) => ({ path, namespace }));
        onLoad({ filter: /./, namespace }, () => ({ contents: "" }));
      },
    },
    highsWithin,
  ],
};

/** Leaves a package out of a bundle, which loads it from dist/bin/vendor instead. */
export function vendored(names, folder) {
  return {
    name: "vendored",
    setup({ onResolve }) {
      onResolve({ filter: new RegExp(`^(${names.join("|")})$`) }, ({ path }) => ({
        path: `${folder}/${vendorFile(path)}`,
        external: true,
      }));
    },
  };
}

export function vendorFile(name) {
  return `${name.replace("@", "").replaceAll("/", "-")}.cjs`;
}

/** The exports of base/math/special.ts, each of which takes its function from `source` when it is first called. */
export function lazySpecial(path, source) {
  const names = [...readFileSync(path, "utf8").matchAll(/default as (\w+)/g)].map(
    ([, name]) => name,
  );
  return names
    .map((name) => `export let ${name} = (...args) => (${name} = ${source}.${name})(...args);`)
    .join("\n");
}
