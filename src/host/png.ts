// SVG to PNG. It is built apart, and its WebAssembly and fonts are copied beside it.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { initWasm, Resvg } from "@resvg/resvg-wasm";

/** Pixels for each of the chart's own, so that it stays sharp in print and on dense screens. */
const ZOOM = 2;
/** It has the widths of Arial, which the charts are laid out for. */
const FAMILY = "Arimo";

const folder = join(__dirname, "png");
let loading: Promise<void> | undefined;

export async function pngOf(svg: string): Promise<Uint8Array> {
  await (loading ??= initWasm(gunzipSync(readFileSync(join(folder, "resvg.wasm.gz")))));
  const fontBuffers = readdirSync(folder)
    .filter((name) => name.endsWith(".woff2"))
    .map((name) => readFileSync(join(folder, name)));
  const drawing = new Resvg(svg.replace(/(?<=<text [^>]*font-family=")[^"]*/g, FAMILY), {
    fitTo: { mode: "zoom", value: ZOOM },
    font: { fontBuffers, defaultFontFamily: FAMILY, sansSerifFamily: FAMILY },
  });
  const image = drawing.render();
  try {
    return image.asPng();
  } finally {
    image.free();
    drawing.free();
  }
}
