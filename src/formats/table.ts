import { DiagnosticError } from "../base/diagnostics/diagnostic.js";
import { positionOf } from "../base/diagnostics/source.js";
import { readDelimited } from "./delimited.js";
import { checkLimit, failAt, LIMITS } from "./failure.js";
import { findHeader, likeliestHeader, type Request } from "./header.js";
import { Selection } from "./selection.js";
import type { Cell, Sheet } from "./sheet.js";
import { decodeText } from "./text.js";

export type { Selection };

export interface Table {
  /** Finds the header by the names of its columns, and gives the rows below it. */
  select(wanted: string[], optional?: string[]): Selection;
  /** Whether some row could be a header with all these columns. */
  has(columns: string[]): boolean;
}

const ZIP = [0x50, 0x4b, 0x03, 0x04];
const OFFICE_BINARY = [0xd0, 0xcf, 0x11, 0xe0];

/** Reads delimited text or an .xlsx workbook, told apart by content; `path` names it in messages. */
export async function readTable(bytes: Uint8Array, path: string): Promise<Table> {
  checkLimit(path, bytes.length / 1e6, LIMITS.fileMegabytes, "MB");
  return tableOf(path, await open(bytes, path));
}

/** A table with a row for each record, and a column for each key that any has. */
export function tableOfRecords(path: string, records: object[], lines: number[]): Table {
  const keys = [...new Set(records.flatMap(Object.keys))];
  checkLimit(path, keys.length * records.length, LIMITS.cells, "cells");
  const rows = records.map((record) => {
    const cells = new Map(Object.entries(record));
    return keys.map((key): Cell => {
      const value = cells.get(key);
      return typeof value === "object" ? JSON.stringify(value) : value;
    });
  });
  // jsonlite keeps row names under `_row`.
  const headings = keys.map((key) => (key === "_row" ? "" : key));
  return tableOf(path, () => [{ rows: [headings, ...rows], lines: [lines[0], ...lines] }]);
}

function tableOf(path: string, sheetsFor: (request: Request) => Sheet[]): Table {
  return {
    has(wanted) {
      const request = { wanted, optional: [] };
      try {
        return likeliestHeader(sheetsFor(request), request)?.missing.length === 0;
      } catch (thrown) {
        // Without its columns to go by, a text may be split at the wrong separator.
        if (thrown instanceof DiagnosticError) return false;
        throw thrown;
      }
    },
    select(wanted, optional = []) {
      const request = { wanted, optional };
      return new Selection(path, findHeader(path, sheetsFor(request), request));
    },
  };
}

async function open(bytes: Uint8Array, path: string): Promise<(request: Request) => Sheet[]> {
  const startsWith = (signature: number[]): boolean =>
    signature.every((byte, at) => bytes[at] === byte);
  if (startsWith(ZIP)) {
    const { readWorkbook } = await import("./workbook.js");
    const sheets = await readWorkbook(path, bytes);
    return () => sheets;
  }
  if (startsWith(OFFICE_BINARY)) {
    failAt(
      path,
      undefined,
      "This workbook has a password, or is in the old .xls format. Save it as .xlsx without a password, or as CSV.",
    );
  }
  const text = decodeText(bytes);
  const nul = text.indexOf("\0");
  if (nul >= 0) {
    const { line } = positionOf({ path, text }, nul);
    const cause = "so the file is damaged, or is neither UTF-8 text nor an .xlsx workbook";
    failAt(
      path,
      line,
      `This line has a NUL character, ${cause}. Save it as CSV in UTF-8, or as .xlsx.`,
    );
  }
  return (request) => [readDelimited(path, text, request)];
}
