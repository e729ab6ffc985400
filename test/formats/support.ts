import { strToU8, zipSync } from "fflate";
import { DiagnosticError } from "../../src/base/diagnostics/diagnostic.js";
import { readTable } from "../../src/formats/table.js";

type Content = string | Uint8Array;

export const bytesOf = (content: Content) =>
  typeof content === "string" ? strToU8(content) : content;

export async function select(
  content: Content,
  wanted: string[],
  optional: string[] = [],
  path = "t.csv",
) {
  return (await readTable(bytesOf(content), path)).select(wanted, optional);
}

export async function column(
  content: Content,
  name: string,
  as: "number" | "text" | "boolean" = "number",
  path = "t.csv",
) {
  const selection = await select(content, [name], [], path);
  return Array.from({ length: selection.rowCount }, (_, row) => selection[as](row, name));
}

/** The fault as "code line: message". */
export async function fault(work: Promise<unknown>) {
  const outcome = await work.catch((cause: unknown) => cause);
  if (!(outcome instanceof DiagnosticError)) throw new Error(`No diagnostic: ${String(outcome)}`);
  const [{ code, place, message }] = outcome.diagnostics;
  return `${code} ${place?.line ?? "-"}: ${message}`;
}

/** A cell is a value, or the XML that follows `<c r="A1"`. Style 1 is a date. */
type WorkbookCell = string | number | boolean | null | { xml: string };

function cellXml(cell: WorkbookCell) {
  if (cell === null) return "/>";
  if (typeof cell === "object") return cell.xml;
  if (typeof cell === "string") return ` t="inlineStr"><is><t>${cell}</t></is></c>`;
  return `${typeof cell === "boolean" ? ' t="b"' : ""}><v>${Number(cell)}</v></c>`;
}

export function workbook(
  sheets: Record<string, WorkbookCell[][]>,
  afterRows = "",
  afterSheets = "",
) {
  const names = Object.keys(sheets);
  const type = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const entries = names.map((name, i) => `<sheet name="${name}" sheetId="${i + 1}" r:id="s${i}"/>`);
  const links = names.map(
    (_, i) => `<Relationship Id="s${i}" Type="${type}/worksheet" Target="worksheets/s${i}.xml"/>`,
  );
  const parts: Record<string, string> = {
    "xl/workbook.xml": `<workbook xmlns:r="${type}"><sheets>${entries.join("")}</sheets>${afterSheets}</workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${links.join("")}</Relationships>`,
    "xl/styles.xml":
      '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
  };
  names.forEach((name, i) => {
    const rows = sheets[name].map((row, r) => {
      const cells = row.map((cell, c) => `<c r="${"ABCDEFGH"[c]}${r + 1}"${cellXml(cell)}`);
      return `<row r="${r + 1}">${cells.join("")}</row>`;
    });
    parts[`xl/worksheets/s${i}.xml`] =
      `<worksheet><sheetData>${rows.join("")}</sheetData>${afterRows}</worksheet>`;
  });
  return zipSync(
    Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])),
  );
}
