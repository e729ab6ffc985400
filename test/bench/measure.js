// Runs the programs of a row, and takes their time, peak memory and value.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const MDPC = join(here, "../../dist/bin/mdpc.cjs");

// The first two slow Node's start, and the others override OpenBLAS's choice of kernels.
const UNSET = ["NODE_OPTIONS", "NODE_EXTRA_CA_CERTS", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"];
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !UNSET.includes(name)),
);

function spawn(file, args) {
  const stdio = ["ignore", "pipe", "pipe", "pipe"];
  return spawnSync(file, args, { cwd: here, env, stdio, encoding: "utf8", maxBuffer: 2 ** 28 });
}

/** A baseline cannot run on this machine. The message says how to get it. */
class Missing extends Error {}

function pythonWith(modules) {
  const { PYTHON } = process.env;
  const given = PYTHON?.includes("/") ? resolve(PYTHON) : PYTHON;
  const found = (given ? [given] : ["python3", "python"]).find(
    (python) => spawn(python, ["-c", `import ${modules.join(", ")}`]).status === 0,
  );
  if (found) return found;
  throw new Missing(
    `run \`pip install ${modules.join(" ")}\`, or set PYTHON to a Python that has them`,
  );
}

const folder = mkdtempSync(join(tmpdir(), "mdpc-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

export const scratch = (name) => join(folder, name);

/** An argument `{ name, text }` is a file that is made when it is needed. */
function pathOf(argument) {
  if (typeof argument === "string") return argument;
  writeFileSync(scratch(argument.name), argument.text());
  return scratch(argument.name);
}

/** Fast maths and OpenMP are for the programs that were written for them. */
function compiled(source, isPlain) {
  const file = join(folder, basename(source, ".c"));
  const flags = ["-O3", "-march=native", ...(isPlain ? [] : ["-ffast-math", "-fopenmp"])];
  if (process.arch === "x64" && !isPlain) flags.push("-mprefer-vector-width=512");
  if (spawn("cc", [...flags, source, "-lm", "-o", file]).status === 0) return file;
  throw new Missing("install a C compiler with OpenMP, such as gcc, as `cc`");
}

/** An answer such as `value 1.5 seconds 2`, of which the second part may be missing. */
function readWords(printed) {
  const after = (word) => Number(printed.match(`${word} (\\S+)`)?.[1]) || undefined;
  return { value: after("value"), seconds: after("seconds") };
}

/** `probe` are the arguments that make it report its memory; `answers` reads what a baseline prints. */
function commandOf({ mdpc, node, python, needs, c, script, inWords }) {
  const answers = inWords ? readWords : JSON.parse;
  if (script) {
    const [file, ...args] = script.words;
    if (script.trial && spawn(file, script.trial).status !== 0)
      throw new Missing("install the package as docs/clients.md says");
    return { file, probe: [], args, answers };
  }
  if (python) return { file: pythonWith(needs), probe: ["peak.py"], args: python, answers };
  if (c) return { file: compiled(c[0], inWords), probe: [], args: c.slice(1), answers };
  return {
    file: process.execPath,
    probe: ["--require", "./peak.cjs"],
    args: mdpc ? [MDPC, ...mdpc.map(pathOf)] : node,
    asJson: mdpc && ["--json"],
  };
}

/** A first run reports all that it can; the others are just what a user would type. */
function runOnce({ file, probe, args, answers, asJson }, isFirst) {
  const all = isFirst ? [...probe, ...args, ...(asJson ?? [])] : args;
  const began = performance.now();
  const { status, signal, error, stdout, stderr, output } = spawn(file, all);
  const seconds = (performance.now() - began) / 1000;
  if (status !== 0) {
    const ending = error?.message ?? signal ?? `exit ${status}`;
    throw new Error(`${[file, ...all].join(" ")} failed (${ending}).\n${stderr}${stdout}`);
  }
  const answer = answers?.(stdout) ?? (isFirst && asJson ? JSON.parse(stdout) : {});
  return {
    seconds: (answers && answer.seconds) || seconds,
    bytes: Number(output[3]) || undefined,
    value: answer.value,
    states: answer.states,
  };
}

function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Runs the programs in turns, so that a change in the machine's load falls on all of them. One that
 * is timed several times has an extra first run, which gives its value and memory.
 */
export function measure(programs) {
  const results = new Map();
  const running = [];
  for (const program of new Set(programs)) {
    try {
      running.push({ program, command: commandOf(program), times: [] });
    } catch (thrown) {
      if (!(thrown instanceof Missing)) throw thrown;
      results.set(program, { missing: thrown.message });
    }
  }
  for (const { program, command, times } of running) {
    results.set(program, runOnce(command, true));
    if (program.runs === 1) times.push(results.get(program).seconds);
  }
  const unfinished = () => running.filter(({ program, times }) => times.length < program.runs);
  while (unfinished().length > 0)
    for (const { command, times } of unfinished()) times.push(runOnce(command, false).seconds);
  for (const { program, times } of running) results.get(program).seconds = median(times);
  return results;
}
