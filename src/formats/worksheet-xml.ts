// Makes up for what the workbook reader leaves out, in the XML of one sheet.
import { MERGED, UNCALCULATED } from "./sheet.js";

const ERROR_TYPE = /(<(?:\w+:)?c\s[^<>]*?\bt=)["']e["']/g;
const FORMULA_WITHOUT_RESULT =
  /<((?:\w+:)?c)\s([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*>(?:[^<]*<\/(?:\w+:)?f>)?\s*(<(?:\w+:)?v\s*(?:\/>|><\/(?:\w+:)?v>))?\s*<\/\1>/g;
const FILLED_CELL = /<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>]*(?<!\/)>/g;
const EMPTY_CELL = /<((?:\w+:)?c)\s[^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>]*(?:\/>|><\/\1>)/g;
const MERGED_RANGE = /mergeCell ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)/g;

/** The reader takes errors, formulas without a result and merged cells for empty ones. */
export function withFaultsAsText(xml: string): string {
  return markMerged(
    xml.replace(ERROR_TYPE, '$1"str"').replace(FORMULA_WITHOUT_RESULT, markFormula),
  );
}

function textCell(tag: string, attributes: string, text: string): string {
  return `<${tag} ${attributes.replace(/\bt=["']\w+["']/, "")} t="str"><v>${text}</v></${tag}>`;
}

function markFormula(cell: string, tag: string, attributes: string, value?: string): string {
  const gaveEmptyText = value !== undefined && /\bt=["']str/.test(attributes);
  return gaveEmptyText ? cell : textCell(tag, attributes, UNCALCULATED);
}

/** Marking the second row of each range is enough to stop whoever reads that column. */
function markMerged(xml: string): string {
  const covered = new Set<string>();
  for (const [, column, top, bottom] of xml.matchAll(MERGED_RANGE)) {
    if (top !== bottom) covered.add(`${column}${Number(top) + 1}`);
  }
  if (covered.size === 0) return xml;
  return xml.replace(EMPTY_CELL, (cell, tag: string, column: string, row: string) =>
    covered.has(column + row) ? textCell(tag, `r="${column}${row}"`, MERGED) : cell,
  );
}

/** The reader fills a sheet out to a rectangle, which one far-off cell can make huge. */
export function area(xml: string): number {
  let [width, height] = [0, 0];
  for (const [, letters, row] of xml.matchAll(FILLED_CELL)) {
    const column = [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
    [width, height] = [Math.max(width, column), Math.max(height, Number(row))];
  }
  return width * height;
}
