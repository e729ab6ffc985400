import { DiagnosticError } from "../base/diagnostics/diagnostic.js";
import { quoted } from "../base/diagnostics/wording.js";

export const LIMITS = {
  fileMegabytes: 200,
  unpackedMegabytes: 200,
  settingsMegabytes: 10,
  rows: 5_000_000,
  cells: 30_000_000,
};

export const WORKBOOK_CELLS = "cells, counting from A1 to each sheet's last cell";

export function failAt(file: string, line: number | undefined, message: string): never {
  throw new DiagnosticError([{ severity: "error", code: "table", message, place: { file, line } }]);
}

export function checkLimit(file: string, amount: number, limit: number, unit: string): void {
  if (amount <= limit) return;
  const message = `The file has more than ${limit.toLocaleString("en")} ${unit}, which is the limit.`;
  throw new DiagnosticError([{ severity: "error", code: "limit", message, place: { file } }]);
}

/** A cell as a message shows it: on one line, and cut short where it is long. */
export function shown(text: string): string {
  return quoted((text.length > 60 ? `${text.slice(0, 60)}…` : text).replace(/\p{Cc}/gu, " "));
}
