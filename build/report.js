// Bundles Vega twice: into the script of the report's page, and for `--plot`, with what makes a PNG.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { bundle, note, resolve } from "./bundle.js";

const common = {
  minify: true,
  // For Node too, where Vega would otherwise await a native canvas that `require` cannot wait for.
  platform: "browser",
  target: "es2022",
  banner: {
    js: "/* Includes Vega and Vega-Lite (BSD-3-Clause, University of Washington Interactive Data Lab) and D3 (ISC, Mike Bostock). */",
  },
};

const SCRIPTS = ["latin", "latin-ext", "greek", "cyrillic", "vietnamese"];

export function buildReport() {
  const fonts = SCRIPTS.flatMap((script) =>
    [400, 700].map((weight) => `arimo-${script}-${weight}-normal.woff2`),
  );
  for (const font of fonts)
    cpSync(note(resolve(`@fontsource/arimo/files/${font}`)), `dist/bin/png/${font}`);
  const wasm = readFileSync(resolve("@resvg/resvg-wasm/index_bg.wasm"));
  writeFileSync("dist/bin/png/resvg.wasm.gz", gzipSync(wasm));
  return Promise.all([
    bundle({ entryPoints: ["src/host/png.ts"], outfile: "dist/bin/png.cjs", platform: "node" }),
    bundle({
      ...common,
      entryPoints: ["src/report/svg.ts"],
      outfile: "dist/bin/svg.cjs",
      format: "cjs",
    }),
    bundle({ ...common, entryPoints: ["src/report/dom/page.ts"], outfile: "dist/bin/report.js" }),
  ]);
}
