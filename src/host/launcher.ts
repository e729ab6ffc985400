#!/usr/bin/env node
// Runs the command's bundle from the bytecode that the build saved, since compiling it takes longer
// than solving a small model.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";
import { limitOptions, wasmLimit } from "./limits.js";

const filename = `${__dirname}/command.js`;
const cache = `${__dirname}/command.cache`;

/**
 * V8 accepts bytecode from any Node that has the same V8, and then crashes. So the file begins with
 * the Node that made it. The executable's size tells builds of one version apart.
 */
function maker(): Buffer {
  const { version, platform, arch, versions, execPath } = process;
  const size = statSync(execPath, { throwIfNoEntry: false })?.size;
  return Buffer.from(`${[version, versions.v8, platform, arch, size].join(" ")}\n`);
}

function run(): void {
  const stamp = maker();
  const saved = readFileSync(cache);
  // The build leaves only ASCII, and Node keeps long Latin-1 text outside the heap without decoding it.
  const script = new Script(readFileSync(filename, "latin1"), {
    filename,
    cachedData: stamp.equals(saved.subarray(0, stamp.length))
      ? saved.subarray(stamp.length)
      : undefined,
  });
  if (process.env.MDPC_SAVE_BYTECODE)
    process.on("exit", () =>
      writeFileSync(cache, Buffer.concat([stamp, script.createCachedData()])),
    );
  script.runInThisContext()(require, __filename);
}

const missing = wasmLimit() === undefined ? limitOptions() : [];
// The first process of a container gets only the signals that it handles.
if (missing.length > 0 || process.pid === 1)
  void import("./relaunch.js").then(({ relaunch }) => relaunch(missing));
else run();
