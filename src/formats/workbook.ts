import { strFromU8, strToU8, unzipSync, zipSync, type Unzipped } from "fflate";
import readXlsxFile from "read-excel-file/universal";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { checkLimit, failAt, LIMITS } from "./failure.js";
import { isFilled, UNCALCULATED, type Cell, type Sheet } from "./sheet.js";

export async function readWorkbook(file: string, bytes: Uint8Array): Promise<Sheet[]> {
  try {
    const sheets = await readXlsxFile(
      zipSync(prepared(file, unpack(file, bytes)), { level: 0 }).buffer,
    );
    return sheets.map(({ sheet, data }) => withoutEmptyRows(sheet, data as Cell[][]));
  } catch (cause) {
    if (cause instanceof DiagnosticError) throw cause;
    const fix = "Open it in a spreadsheet program and save it again as .xlsx or CSV.";
    return failAt(file, undefined, `The workbook is damaged or incomplete. ${fix}`);
  }
}

function unpack(file: string, bytes: Uint8Array): Unzipped {
  let total = 0;
  const parts = unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      if (!/\.(xml|rels)$/.test(name)) return false;
      total += Math.max(size, originalSize);
      checkLimit(file, total / 1e6, LIMITS.unpackedMegabytes, "MB when unpacked");
      return true;
    },
  });
  if ("xl/workbook.xml" in parts) return parts;
  const kind =
    "content.xml" in parts
      ? "an OpenDocument (.ods) file"
      : "a zip archive but not an .xlsx workbook";
  return failAt(file, undefined, `This is ${kind}. Save the table as .xlsx or CSV.`);
}

const ERROR_TYPE = /(<(?:\w+:)?c\s[^<>]*?\bt=)["']e["']/g;
const FORMULA_WITHOUT_RESULT =
  /<((?:\w+:)?c)\s([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*>(?:[^<]*<\/(?:\w+:)?f>)?\s*(<(?:\w+:)?v\s*(?:\/>|><\/(?:\w+:)?v>))?\s*<\/\1>/g;
const FILLED_CELL = /<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>]*(?<!\/)>/g;

/** The reader takes errors and formulas without a result for empty cells, so make them text. */
function prepared(file: string, parts: Unzipped): Unzipped {
  let cells = 0;
  for (const name of Object.keys(parts).filter((name) => name.startsWith("xl/worksheets/"))) {
    const xml = strFromU8(parts[name]);
    cells += area(xml);
    checkLimit(file, cells, LIMITS.cells, "cells, counting from A1 to each sheet's last cell");
    parts[name] = strToU8(
      xml.replace(ERROR_TYPE, '$1"str"').replace(FORMULA_WITHOUT_RESULT, markUncalculated),
    );
  }
  return parts;
}

function markUncalculated(cell: string, tag: string, attributes: string, value?: string): string {
  const gaveEmptyText = value !== undefined && /\bt=["']str/.test(attributes);
  if (gaveEmptyText) return cell;
  return `<${tag} ${attributes.replace(/\bt=["']\w+["']/, "")} t="str"><v>${UNCALCULATED}</v></${tag}>`;
}

/** The reader fills a sheet out to a rectangle, which one far-off cell can make huge. */
function area(xml: string): number {
  let [width, height] = [0, 0];
  for (const [, letters, row] of xml.matchAll(FILLED_CELL)) {
    const column = [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
    [width, height] = [Math.max(width, column), Math.max(height, Number(row))];
  }
  return width * height;
}

function withoutEmptyRows(name: string, data: Cell[][]): Sheet {
  const filled = [...data.keys()].filter((row) => data[row].some(isFilled));
  return { name, rows: filled.map((row) => data[row]), lines: filled.map((row) => row + 1) };
}
