// A program's faults, told as the command tells them.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { plainDiagnostic } from "../../base/diagnostics/plain.js";
import { describeWitness } from "../../base/values/witness.js";

/** Puts the file, line and column of a fault in its diagnostics and in its message. */
export function told(fault: unknown): unknown {
  if (!(fault instanceof DiagnosticError)) return fault;
  const lines: string[] = [];
  const diagnostics = fault.diagnostics.map((diagnostic) => {
    const { file, line, column, message, witness } = plainDiagnostic(diagnostic);
    const place = line === undefined ? "" : `${[file, line, column].filter(Boolean).join(":")}: `;
    lines.push(place + message + (witness ? ` This happens at ${describeWitness(witness)}.` : ""));
    return { ...diagnostic, file, line, column };
  });
  return Object.assign(new DiagnosticError(diagnostics), { message: lines.join("\n") });
}

export type Told = (fault: unknown) => unknown;

/** Makes the methods of `face`, and those of what they return, throw what `tell` makes of their faults. */
export function telling<Face>(face: Face, tell: Told): Face {
  // An instance of a class sees to its own faults.
  if (!face || Object.getPrototypeOf(face) !== Object.prototype) return face;
  const pass = (result: unknown): unknown => telling(result, tell);
  const refuse = (thrown: unknown): never => {
    throw tell(thrown);
  };
  for (const [name, method] of Object.entries(face)) {
    if (typeof method !== "function") continue;
    (face as Record<string, unknown>)[name] = (...args: unknown[]): unknown => {
      try {
        const result: unknown = method.apply(face, args);
        return result instanceof Promise ? result.then(pass, refuse) : pass(result);
      } catch (thrown) {
        return refuse(thrown);
      }
    };
  }
  return face;
}
