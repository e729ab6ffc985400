import { strFromU8, strToU8, unzipSync, zipSync, type Unzipped } from "fflate";
import readXlsxFile from "read-excel-file/universal";
import { DiagnosticError } from "../base/diagnostics/diagnostic.js";
import { checkLimit, failAt, LIMITS, WORKBOOK_CELLS } from "./failure.js";
import { HEADER_ROWS } from "./header.js";
import { isFilled, type Cell, type Sheet } from "./sheet.js";
import { withDatesMarked, worksheetsOf } from "./workbook-xml.js";
import { area, firstRows, withFaultsAsText } from "./worksheet-xml.js";

export async function readWorkbook(file: string, bytes: Uint8Array): Promise<Sheet[]> {
  try {
    const parts = unpack(file, bytes);
    const areCut = prepare(file, parts);
    const sheets = await readXlsxFile(zipSync(parts, { level: 0 }).buffer);
    return sheets.map(({ sheet, data }, k) => ({
      ...withoutEmptyRows(sheet, data as Cell[][]),
      isCut: areCut[k],
    }));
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

/** Rewrites the parts for the reader, and says of each sheet whether it was too large to keep whole. */
function prepare(file: string, parts: Unzipped): boolean[] {
  const textOf = (name: string): string => strFromU8(parts[name]);
  const { xml: book, paths } = worksheetsOf(
    textOf("xl/workbook.xml"),
    textOf("xl/_rels/workbook.xml.rels"),
  );
  parts["xl/workbook.xml"] = strToU8(book);
  if ("xl/styles.xml" in parts)
    parts["xl/styles.xml"] = strToU8(withDatesMarked(textOf("xl/styles.xml")));
  const awaitsCalculation = /fullCalcOnLoad=["'](1|true)/.test(book);
  let cells = 0;
  return paths.map((path) => {
    const whole = withFaultsAsText(textOf(path), awaitsCalculation);
    const size = area(whole);
    // The first rows show whether the sheet is the one wanted, and only then does its size matter.
    const isCut = size > LIMITS.cells;
    const xml = isCut ? firstRows(whole, HEADER_ROWS) : whole;
    checkLimit(file, (cells += isCut ? area(xml) : size), LIMITS.cells, WORKBOOK_CELLS);
    parts[path] = strToU8(xml);
    return isCut;
  });
}

function withoutEmptyRows(name: string, data: Cell[][]): Sheet {
  const filled = [...data.keys()].filter((row) => data[row].some(isFilled));
  return { name, rows: filled.map((row) => data[row]), lines: filled.map((row) => row + 1) };
}
