// A convolution of independent parts, as JavaScript.
import type { Node } from "../model/node.js";
import type { Convolution } from "../plan/convolution.js";
import type { Scope, summationLines as SummationLines, Use } from "./loops.js";
import type { Writer } from "./writer.js";

/** A scope in which these variables are declared, and the lines that declare them. */
export function declaring(
  writer: Writer,
  { around, drawn }: Scope,
  variables: Node[],
  values: string[],
): [Scope, string[]] {
  const outside = (node: Node): string | undefined =>
    variables.includes(node) ? writer.nameOf(node) : around.outside(node);
  const lines = variables.map((node, k) => `const ${writer.nameOf(node)} = ${values[k]};`);
  return [{ around: { ...around, outside }, drawn }, lines];
}

/** As `summationLines`. Each summation has braces of its own, since two may declare the same value. */
export function convolutionLines(
  writer: Writer,
  { shared, given, parts, sums, rest }: Convolution,
  use: Use,
  scope: Scope,
  summationLines: typeof SummationLines,
): string[] {
  const [convolution, outcome, values, chance] = ["convolution", "outcome", "sums", "chance"].map(
    (role) => writer.names.of(`${role} ${sums[0].id}`, role),
  );
  const givenShared: Use = (weight, drawn) => {
    const [inParts, declared] = declaring(writer, scope, given, drawn);
    const adding = parts.flatMap((part, k) => {
      const add: Use = (p, terms) => `${convolution}.add(${k}, ${p}, [${terms.join(", ")}]);`;
      return ["{", ...summationLines(writer, part, add, inParts), "}"];
    });
    const read = sums.map((_, k) => `${values}[${k}]`);
    const [inRest, readLines] = declaring(writer, inParts, sums, read);
    const weighed: Use = (p, roots) => use(p === "1" ? chance : `(${chance} * ${p})`, roots);
    return [
      ...declared,
      `const ${convolution} = new ${writer.library("Convolution")}(${sums.length});`,
      ...adding,
      `${convolution}.finish();`,
      `for (let ${outcome} = 0; ${outcome} < ${convolution}.probabilities.length; ${outcome}++) {`,
      `const ${chance} = ${weight === "1" ? "" : `${weight} * `}${convolution}.probabilities[${outcome}];`,
      `const ${values} = ${convolution}.sumsAt(${outcome});`,
      ...readLines,
      ...summationLines(writer, rest, weighed, inRest),
      "}",
    ].join("\n");
  };
  return summationLines(writer, shared, givenShared, scope);
}
