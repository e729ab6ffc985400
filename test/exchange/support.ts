// Import and export without files or processes.
import { expect } from "vitest";
import { exportModel } from "../../src/tasks/exchange/export.js";
import { importProcess } from "../../src/tasks/exchange/import.js";
import { modelText } from "../../src/tasks/exchange/model-text.js";
import { compileSource } from "../../src/compiler/pipeline.js";
import { plainDiagnostic } from "../../src/base/diagnostics/plain.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { modelOf } from "../../src/runtime/library/model.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";

const bytesOf = (content) => (typeof content === "string" ? Buffer.from(content) : content);

export function read(content, options = {}, path = "given") {
  return importProcess([{ path, identity: path, bytes: bytesOf(content) }], options);
}

export async function imported(content, options) {
  const written = modelText(await read(content, options), "given", (title) => `${title}.csv`);
  const tables = {
    read: (path) => ({ path, identity: path, bytes: bytesOf(written.files.get(path)) }),
  };
  const compile = (objective) =>
    compileSource({ path: "model.mdp", text: written.text }, tables, { objective });
  const solve = async (objective) => {
    const { definition } = await compile(objective);
    return modelOf(definition, machine).solve({ threads: 1, tolerance: 1e-9 });
  };
  return { ...written, compile, solve };
}

export async function valueOf(content, options) {
  return (await (await imported(content, options)).solve()).value;
}

/** With `content` as bytes or text, and PRISM's other files as text. */
export async function exported(text, format, { sparse, ...overrides } = {}) {
  const { definition } = await compileSource({ path: "model.mdp", text }, files, overrides);
  const result = await exportModel(
    new Program(definition),
    { format, sparse },
    machine,
    new ProgressMonitor(),
  );
  const whole = (parts) => (parts instanceof Uint8Array ? parts : [...parts].join(""));
  const beside = Object.entries(result.beside ?? {}).map(([name, lines]) => [name, whole(lines)]);
  return { ...result, content: whole(result.content), ...Object.fromEntries(beside) };
}

/** The diagnostic that `work` is refused with. */
export async function faultOf(work) {
  const thrown = await work.then(
    () => expect.fail("It was not refused."),
    (own) => own,
  );
  if (!thrown.diagnostics) throw thrown;
  return plainDiagnostic(thrown.diagnostics[0]);
}

/** An array by row, from nested lists. */
export function dense(nested) {
  const shape = [];
  for (let part = nested; Array.isArray(part); part = part[0]) shape.push(part.length);
  const values = Float64Array.from([nested].flat(Infinity));
  return { kind: "dense", shape, byColumn: false, values };
}

/** Forest management with three ages: wait, or cut. Waiting is best, and worth this much at each age. */
// prettier-ignore
export const FOREST = {
  P: [[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0], [1, 0, 0], [1, 0, 0]]],
  R: [[0, 0], [0, 1], [4, 2]],
  discount: 0.9,
  values: [26.244, 29.484, 33.484],
};

/** An .hmp file's parts. An action has a child process, or rewards, a transition and a duration. */
export const hmp = {
  file: (founder, rate = 0.1, more = "") =>
    `<?xml version="1.0"?>\n<mlhmp l="Herd &amp; barn" precision="0.001" ${more}>\n<i>${rate}</i>
<quantities l="Net returns"/><quantities l="LitterSize (no.)"/>\n${founder}</mlhmp>`,
  proc: (...stages) =>
    `<proc>${stages.map((states) => `<g>${states.join("")}</g>`).join("")}</proc>`,
  state: (label, ...actions) => `<s l="${label}">${actions.join("")}</s>`,
  enter: (label, child) => `<a l="${label}">${child}</a>`,
  act: (label, q, t, p, d = 1) =>
    `<a l="${label}"><q>${q}</q>\n<p t="${t}">${p}</p><d>${d}</d></a>`,
};
