// Pins the JSON of a release: node test/released/record.js PATH/TO/mdpc.cjs
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { CALLS } from "./calls.js";
import { abridged } from "./documents.js";

const command = resolve(process.argv[2]);
const home = mkdtempSync(join(tmpdir(), "mdpc-record-"));
for (const folder of ["../../examples", "files"])
  cpSync(new URL(folder, import.meta.url), home, { recursive: true });
const lines = CALLS.map(({ line }) => {
  const args = [command, ...line.split(" "), "--json"];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd: home, encoding: "utf8" });
  return JSON.stringify([line, abridged({ status, ...JSON.parse(stdout) })]);
});
rmSync(home, { recursive: true });
writeFileSync(new URL("documents.jsonl", import.meta.url), `${lines.join("\n")}\n`);
