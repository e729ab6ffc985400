import { listed } from "../../base/diagnostics/wording.js";
import { sizeText } from "../../formats/exchange/process.js";
import type { ExportOutcome } from "../../tasks/exchange/export-task.js";
import type { ImportOutcome } from "../../tasks/exchange/import-task.js";

export function describeExchange({ result, process }: ImportOutcome | ExportOutcome): string {
  return [`Wrote ${listed(result.files)}, with ${sizeText(process)}.`, ...result.notes].join("\n");
}
