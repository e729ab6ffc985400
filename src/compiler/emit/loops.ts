// The loops of a summation, as JavaScript.
import type { Domain } from "../../base/values/domain.js";
import type { Node } from "../model/node.js";
import type { Summation } from "../plan/summation.js";
import type { UsagePlan } from "../plan/usage.js";
import { Block, type Surroundings } from "./block.js";
import { convolutionLines } from "./convolution.js";
import type { Writer } from "./writer.js";

/** What the functions of a draw see, and which draws are made by then. */
export interface Scope {
  around: Surroundings;
  drawn: bigint;
  /** Where the caller chooses how draws are integrated: the text of a draw's outcomes, and of a grid's points. */
  outcomes?(distribution: string, usage: string): string;
  levels?(grid: Domain): string | undefined;
}

/** Gives the statements that take one outcome, from its probability and the roots' values. */
export type Use = (probability: string, values: string[]) => string;

/** `rest` is the summation over the later draws. */
function usageText(
  writer: Writer,
  scope: Scope,
  draw: Node,
  { bends, degree, rough, results, least }: UsagePlan,
  rest: Summation,
): string {
  const name = writer.nameOf(draw);
  const functionText = (node: Node): string => {
    const block = new Block(scope.around, [node]);
    block.declareReady();
    return `(${name}) => ${bodyText(block, block.textOf(node))}`;
  };
  const texts = bends.map(({ signal, levels, far }) => {
    const listed =
      levels === "whole" || Array.isArray(levels)
        ? JSON.stringify(levels)
        : (scope.levels?.(levels) ?? `${writer.constant(levels)}.values`);
    return `{ signal: ${functionText(signal)}, levels: ${listed}${far ? ", far: true" : ""} }`;
  });
  const functions =
    results === "sum"
      ? [`(${name}) => ${meanText(writer, rest, scope)}`]
      : results?.map(functionText);
  const more = functions ? `, results: [${functions.join(", ")}]` : "";
  return `{ bends: [${texts.join(", ")}], degree: ${degree}, rough: ${rough}${more}${least ? `, least: ${least}` : ""} }`;
}

/** A function's body that gives the mean of a summation's one root. */
export function meanText(writer: Writer, summation: Summation, scope?: Scope): string {
  const add = (p: string, [value]: string[]): string => `mean += ${p} * ${value};`;
  const lines = summationLines(writer, summation, add, scope);
  return `{\nlet mean = 0;\n${lines.join("\n")}\nreturn mean;\n}`;
}

/** An arrow function's body that gives `result`. */
export function bodyText({ lines }: Block, result: string): string {
  return lines.length === 0 ? result : `{\n${lines.join("\n")}\nreturn ${result};\n}`;
}

/** Statements that run `use` on each joint outcome's probability and the roots' values. */
export function summationLines(
  writer: Writer,
  summation: Summation,
  use: Use,
  scope: Scope = { around: writer.inFunction, drawn: writer.planned.model.graph.unseen },
  /** Gives a condition on one root's value, under which the later draws are passed over. */
  skips?: (root: number, value: string) => string,
): string[] {
  const { roots, loops, convolution } = summation;
  if (convolution) return convolutionLines(writer, convolution, use, scope, summationLines);
  const block = new Block(
    scope.around,
    roots,
    loops.flatMap(({ carried }) => carried ?? []),
  );
  const { lines } = block;
  let [drawn, probability, open] = [scope.drawn, "1", 0];
  block.declareReady(drawn);
  const tallyAt = (draw: Node): string => writer.names.of(`tally ${draw.id}`, "tally");
  for (const { draw, carried } of loops)
    if (carried) lines.push(`const ${tallyAt(draw)} = new ${writer.library("Tally")}();`);

  for (const [position, { draw, usage, carried, condensed }] of loops.entries()) {
    const local = (role: string): string =>
      writer.names.of(`${role} ${draw.id}`, `${draw.name} ${role}`);
    const [outcomes, k, p] = ["outcomes", "k", "p"].map(local);
    drawn |= draw.variable!.bit;
    const outside = (node: Node): string | undefined =>
      node === draw ? writer.nameOf(draw) : block.known(node);
    const within = { ...scope, around: { ...scope.around, outside }, drawn };
    const rest = { ...summation, loops: loops.slice(position + 1) };
    const used = usage ? usageText(writer, within, draw, usage, rest) : "";
    const distribution = block.textOf(draw.args[0]);
    const chosen = usage && scope.outcomes?.(distribution, used);
    lines.push(`const ${outcomes} = ${chosen ?? `${distribution}.outcomes(${used})`};`);
    lines.push(`for (let ${k} = 0; ${k} < ${outcomes}.values.length; ${k}++) {`);
    block.declare(draw, `${outcomes}.values[${k}]`);
    lines.push(
      `const ${p} = ${probability === "1" ? "" : `${probability} * `}${outcomes}.probabilities[${k}];`,
    );
    probability = p;
    open++;
    for (const [k, root] of skips && position < loops.length - 1 ? roots.entries() : []) {
      const isSettled =
        root.reads & draw.variable!.bit && !(root.reads & scope.around.random & ~drawn);
      if (!isSettled) continue;
      block.declareFor(root);
      lines.push(`if (${skips!(k, block.textOf(root))}) continue;`);
    }
    block.declareReady(drawn);
    if (!carried) continue;
    const tally = tallyAt(draw);
    lines.push(`${tally}.add(${p}, [${carried.map(block.textOf).join(", ")}]);`, "}".repeat(open));
    if (condensed) lines.push(`${tally}.condense();`);
    lines.push(`for (let ${k} = 0; ${k} < ${tally}.tuples.length; ${k}++) {`);
    carried.forEach((node, j) => block.declare(node, `${tally}.tuples[${k}][${j}]`));
    lines.push(`const ${p} = ${tally}.probabilities[${k}];`);
    open = 1;
  }
  return [...lines, use(probability, roots.map(block.textOf)), "}".repeat(open)];
}
