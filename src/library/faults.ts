// The library's faults, told as the command tells them.
import { DiagnosticError } from "../base/diagnostics/diagnostic.js";
import { plainDiagnostic } from "../base/diagnostics/plain.js";
import { describeWitness } from "../base/values/witness.js";
import type { Model } from "../compiler/model/model.js";
import { placed } from "../compiler/placed.js";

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

/** Makes the methods of `face`, and those of what they return, throw faults with their place and cause. */
export function tellingFaults<Face>(face: Face, model: Model, path: string): Face {
  if (typeof face !== "object" || face === null || Array.isArray(face)) return face;
  const pass = (result: unknown): unknown => tellingFaults(result, model, path);
  const refuse = (thrown: unknown): never => {
    throw told(placed(thrown, model, path));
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
