// The text of `Equations.alike`.
import type { AlikePlan, LawPlan } from "../plan/alike.js";
import { declaring } from "./convolution.js";
import { fillingText } from "./functions.js";
import { summationLines } from "./loops.js";
import type { Writer } from "./writer.js";

function lawText(writer: Writer, { shared, given, parts }: LawPlan): string {
  const values = writer.names.of("given", "given");
  const [scope, declared] = declaring(
    writer,
    { around: writer.inFunction, drawn: 0n },
    given,
    given.map((_, k) => `${values}[${k}]`),
  );
  const add = (p: string, roots: string[]): string => `row.addAll(${p}, [${roots.join(", ")}]);`;
  const texts = parts.map((part) => {
    const lines = [...declared, ...summationLines(writer, part, add, scope)];
    return `(x, row, ${values}) => {\n${lines.join("\n")}\n}`;
  });
  return `{\nshared: ${fillingText(writer, shared, true)},\ngiven: ${given.length},\nparts: [${texts.join(",\n")}],\n}`;
}

export function alikeText(writer: Writer, { step, start }: AlikePlan): string {
  return `{\nstep: ${lawText(writer, step)},\n${start ? `start: ${lawText(writer, start)},\n` : ""}}`;
}
