// Rolls the declarations of the three entries into a few files. The rest of tsc's are not published,
// since they are many, and name packages that are bundled and so not installed.
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";

const ENTRIES = ["index", "runtime", "prettier"];

export async function buildTypes() {
  const types = await rollup({
    input: Object.fromEntries(ENTRIES.map((name) => [name, `dist/${name}.d.ts`])),
    external: ["prettier"],
    plugins: [dts()],
    treeshake: { moduleSideEffects: false },
    logLevel: "silent",
  });
  await types.write({
    dir: "dist",
    entryFileNames: "[name].d.ts",
    chunkFileNames: "shared-[hash].d.ts",
  });
}
