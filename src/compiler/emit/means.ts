// The function behind an `expected`, which may remember its results.
import type { Node } from "../model/node.js";
import type { Mean } from "../plan/means.js";
import { Block } from "./block.js";
import { meanText, summationLines } from "./loops.js";
import type { Writer } from "./writer.js";

function rememberedText(
  writer: Writer,
  count: number,
  lines: string[],
  key: string[],
  body: string,
): string {
  const stores = key.map((text, k) => `key[${k}] = ${text};`);
  const keyAt = `(x, key) => {\n${[...lines, ...stores].join("\n")}\n}`;
  return `${writer.library("remembered")}(${key.length}, ${count}, ${keyAt}, (x) => ${body})`;
}

/** The declarations of the inner mean, whose point is its arguments, and the body of the outer. */
function splitText(
  writer: Writer,
  name: string,
  split: NonNullable<Mean["split"]>,
): [string[], string] {
  const [inner, given] = ["inner", "given"].map((role) =>
    writer.names.of(`${role} ${name}`, `${name} ${role}`),
  );
  const texts = split.arguments.map((_, k) => `x[${k}]`);
  const outside = (node: Node): string | undefined =>
    texts[split.arguments.indexOf(node)] ?? writer.inFunction.outside(node);
  const body = meanText(writer, split.inner, {
    around: { ...writer.inFunction, outside },
    drawn: 0n,
  });
  const add = (p: string, values: string[]): string =>
    [
      ...values.map((value, k) => `${given}[${k}] = ${value};`),
      `mean += ${p} * ${inner}(${given});`,
    ].join("\n");
  return [
    [
      `const ${given} = new Float64Array(${texts.length});`,
      `const ${inner} = ${rememberedText(writer, split.count, [], texts, body)};`,
    ],
    `{\nlet mean = 0;\n${summationLines(writer, split.outer, add).join("\n")}\nreturn mean;\n}`,
  ];
}

export function meanDeclaration(writer: Writer, name: string, mean: Mean): string {
  const [before, body] = mean.split
    ? splitText(writer, name, mean.split)
    : [[], meanText(writer, mean)];
  if (!mean.key) {
    const signature = writer.typed ? `(x: ${writer.typeName("Point")}): number` : "(x)";
    return [...before, `function ${name}${signature} ${body}`].join("\n");
  }
  const { nodes, count } = mean.key;
  const block = new Block(writer.inFunction, nodes);
  block.declareReady();
  const remembered = rememberedText(writer, count, block.lines, nodes.map(block.textOf), body);
  return [...before, `const ${name} = ${remembered};`].join("\n");
}
