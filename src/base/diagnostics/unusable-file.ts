import { DiagnosticError } from "./diagnostic.js";

/** A saved file that cannot be used. A caller that can do without it wants only the `reason`. */
export class UnusableFile extends DiagnosticError {
  constructor(
    file: string,
    readonly reason: string,
    advice?: string,
  ) {
    const message = advice ? `${reason} ${advice}` : reason;
    super([{ severity: "error", code: "saved", message, place: { file } }]);
  }
}
