// The functions that learning by counting needs of a model.
import { isExpectation, type Node, reachable } from "../model/node.js";
import type { Formulas } from "../plan/formulas.js";
import { summationOf } from "../plan/summation.js";
import { Block } from "./block.js";
import { fillingText } from "./functions.js";
import { bodyText } from "./loops.js";
import type { Writer } from "./writer.js";

/** The variables that a cell of the records gives. */
const CELLS = ["state", "action", "auxiliary"];

/** `staged` writes one function from each stage's. */
export function countingText(
  writer: Writer,
  staged: (write: (stage: Formulas) => string) => string,
): string | undefined {
  const { model, formulas } = writer.planned;
  const { graph, counting, objective } = model;
  if (!counting) return undefined;
  const countBits = model.states.reduce(
    (bits, { bit, counted }) => (counted ? bits | bit : bits),
    0n,
  );
  const countsIn = (stage: Formulas): (typeof counting.steps)[number] =>
    counting.steps[formulas.indexOf(stage)];

  const gains = (stage: Formulas): string => {
    const mean = objective ? stage.means[objective.reward] : graph.constant(0);
    // The means that change with the counts are opened up, and the others stay as they are summed best.
    const opened = reachable([mean], isExpectation)
      .filter((node) => isExpectation(node) && node.reads & countBits)
      .map((node): [Node, Node] => [node, node.args[0]]);
    const [reward] = graph.substitute([mean], new Map(opened));
    const { seen, drawn } = countsIn(stage);
    const targets = [
      { node: reward, averaged: true },
      ...[...seen, ...drawn].map((node) => ({ node })),
    ];
    return fillingText(writer, summationOf(graph, targets), true);
  };
  const recorded = (stage: Formulas): string => {
    const byDraw = countsIn(stage).recorded;
    const outside = (node: Node): string | undefined => {
      const id = node.variable?.role === "auxiliary" ? counting.quantities.indexOf(node) : -1;
      return id < 0 ? writer.inFunction.outside(node) : `out[${id}]`;
    };
    const nodes = reachable(byDraw.flat(), isExpectation);
    const conditions = nodes.filter(({ op }) => op === "if").map(({ args }) => args[0]);
    const block = new Block({ ...writer.inFunction, outside }, [...byDraw.flat(), ...conditions]);
    block.declareReady();
    // A comparison or a condition would turn NaN into an answer, so what is not recorded is followed apart.
    const lacks = (node: Node): string => `lacks${nodes.indexOf(node)}`;
    const lacking = (node: Node): string => {
      const [a, b, c] = node.args;
      if (node.op === "if")
        return `${lacks(a)} || ((${block.textOf(a)}) ? ${lacks(b)} : ${lacks(c)})`;
      if (!node.variable && !isExpectation(node))
        return node.args.map(lacks).join(" || ") || "false";
      const cells = reachable([node]).filter(
        ({ variable }) => variable && CELLS.includes(variable.role),
      );
      return cells.map((cell) => `Number.isNaN(${block.textOf(cell)})`).join(" || ") || "false";
    };
    const lists = byDraw.map(
      (gains) =>
        `${gains.map(lacks).join(" || ")} ? [NaN] : [${gains.map(block.textOf).join(", ")}]`,
    );
    const flags = nodes.map((node, k) => `const lacks${k} = ${lacking(node)};`);
    const result = `(() => {\n${flags.join("\n")}\nreturn [${lists.join(", ")}];\n})()`;
    return `(x, out) => ${bodyText(block, result)}`;
  };
  return `{\ngains: ${staged(gains)},\nrecorded: ${staged(recorded)},\n}`;
}
