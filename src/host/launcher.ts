#!/usr/bin/env node
// Runs the command's bundle from the bytecode that the build saved, since compiling it takes longer
// than solving a small model. V8 ignores bytecode from another version of Node and compiles afresh.
import { readFileSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";

const filename = `${__dirname}/command.js`;
const cache = `${__dirname}/command.cache`;
const script = new Script(readFileSync(filename, "utf8"), {
  filename,
  cachedData: readFileSync(cache),
});
if (process.env.MDPC_SAVE_BYTECODE)
  process.on("exit", () => writeFileSync(cache, script.createCachedData()));
script.runInThisContext()(require, __filename);
