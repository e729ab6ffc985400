// The loops of a summation, as JavaScript.
import type { Node } from "../model/node.js";
import type { Summation } from "../plan/summation.js";
import type { UsagePlan } from "../plan/usage.js";
import { Block } from "./block.js";
import type { Writer } from "./writer.js";

function usageText(
  writer: Writer,
  outer: Block,
  draw: Node,
  { bends, degree, rough }: UsagePlan,
): string {
  const name = writer.nameOf(draw);
  const texts = bends.map(({ signal, levels }) => {
    const block = new Block(
      { ...writer.inFunction, outside: (node) => (node === draw ? name : outer.known(node)) },
      [signal],
    );
    block.declareReady();
    const listed =
      levels === "whole" || Array.isArray(levels)
        ? JSON.stringify(levels)
        : `${writer.constant(levels)}.values`;
    return `{ signal: (${name}) => ${bodyText(block, block.textOf(signal))}, levels: ${listed} }`;
  });
  return `{ bends: [${texts.join(", ")}], degree: ${degree}, rough: ${rough} }`;
}

/** An arrow function's body that gives `result`. */
export function bodyText({ lines }: Block, result: string): string {
  return lines.length === 0 ? result : `{\n${lines.join("\n")}\nreturn ${result};\n}`;
}

/** Statements that run `use` on each joint outcome's probability and the roots' values. */
export function summationLines(
  writer: Writer,
  { roots, loops }: Summation,
  use: (probability: string, values: string[]) => string,
): string[] {
  const block = new Block(
    writer.inFunction,
    roots,
    loops.flatMap(({ carried }) => carried ?? []),
  );
  const { lines } = block;
  let [drawn, probability, open] = [writer.planned.model.graph.unseen, "1", 0];
  block.declareReady(drawn);
  const tallyAt = (draw: Node): string => writer.names.of(`tally ${draw.id}`, "tally");
  for (const { draw, carried } of loops)
    if (carried) lines.push(`const ${tallyAt(draw)} = new ${writer.library("Tally")}();`);

  for (const { draw, usage, carried } of loops) {
    const local = (role: string): string =>
      writer.names.of(`${role} ${draw.id}`, `${draw.name} ${role}`);
    const [outcomes, k, p] = ["outcomes", "k", "p"].map(local);
    lines.push(
      `const ${outcomes} = ${block.textOf(draw.args[0])}.outcomes(${usage ? usageText(writer, block, draw, usage) : ""});`,
    );
    lines.push(`for (let ${k} = 0; ${k} < ${outcomes}.values.length; ${k}++) {`);
    block.declare(draw, `${outcomes}.values[${k}]`);
    lines.push(
      `const ${p} = ${probability === "1" ? "" : `${probability} * `}${outcomes}.probabilities[${k}];`,
    );
    [drawn, probability] = [drawn | draw.variable!.bit, p];
    open++;
    block.declareReady(drawn);
    if (!carried) continue;
    const tally = tallyAt(draw);
    lines.push(`${tally}.add(${p}, [${carried.map(block.textOf).join(", ")}]);`, "}".repeat(open));
    lines.push(`for (let ${k} = 0; ${k} < ${tally}.tuples.length; ${k}++) {`);
    carried.forEach((node, position) => block.declare(node, `${tally}.tuples[${k}][${position}]`));
    lines.push(`const ${p} = ${tally}.probabilities[${k}];`);
    open = 1;
  }
  return [...lines, use(probability, roots.map(block.textOf)), "}".repeat(open)];
}
