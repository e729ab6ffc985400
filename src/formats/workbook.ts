import { strFromU8, strToU8, unzipSync, zipSync, type Unzipped } from "fflate";
import readXlsxFile from "read-excel-file/universal";
import { DiagnosticError } from "../base/diagnostics/diagnostic.js";
import { checkLimit, failAt, LIMITS } from "./failure.js";
import { isFilled, type Cell, type Sheet } from "./sheet.js";
import { area, withFaultsAsText } from "./worksheet-xml.js";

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

function prepared(file: string, parts: Unzipped): Unzipped {
  const awaitsCalculation = /fullCalcOnLoad=["'](1|true)/.test(strFromU8(parts["xl/workbook.xml"]));
  let cells = 0;
  for (const name of Object.keys(parts).filter((name) => name.startsWith("xl/worksheets/"))) {
    const xml = strFromU8(parts[name]);
    cells += area(xml);
    checkLimit(file, cells, LIMITS.cells, "cells, counting from A1 to each sheet's last cell");
    parts[name] = strToU8(withFaultsAsText(xml, awaitsCalculation));
  }
  return parts;
}

function withoutEmptyRows(name: string, data: Cell[][]): Sheet {
  const filled = [...data.keys()].filter((row) => data[row].some(isFilled));
  return { name, rows: filled.map((row) => data[row]), lines: filled.map((row) => row + 1) };
}
