// Packs the R source package and the Python wheel into dist/clients, each with the built command inside.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";

const CARRIED = ["dist/bin", "stdlib-models", "examples"];
const out = resolve("dist/clients");

const CLIENTS = {
  r: {
    inside: "inst/command",
    packing: (source) => ["R", "CMD", "build", source],
    needs: "R with processx, jsonlite, png, knitr and markdown",
  },
  python: {
    inside: "src/mdpc/_command",
    packing: (source) => [
      process.env.PYTHON ?? "python3",
      "-m",
      "build",
      "--wheel",
      "--no-isolation",
      "--outdir",
      out,
      source,
    ],
    needs: "Python with build and hatchling, on the path or in PYTHON",
  },
};

// The packages are put together in a copy, so that the checkout stays as git has it.
const scratch = mkdtempSync(join(tmpdir(), "mdpc-clients-"));
mkdirSync(out, { recursive: true });
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CLIENTS)) {
  const { inside, packing, needs } = CLIENTS[name];
  const source = join(scratch, name);
  cpSync(`clients/${name}`, source, {
    recursive: true,
    filter: (path) => !/cache/.test(basename(path)),
  });
  for (const folder of CARRIED) cpSync(folder, join(source, inside, folder), { recursive: true });
  const [program, ...args] = packing(source);
  if (spawnSync(program, args, { cwd: out, stdio: "inherit" }).status === 0) continue;
  console.error(`Could not pack clients/${name}. That needs ${needs}.`);
  process.exitCode = 1;
}
rmSync(scratch, { recursive: true });
