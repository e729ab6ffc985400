// Makes up for what the workbook reader leaves out, in the XML of one sheet.
import { MERGED, UNCALCULATED } from "./sheet.js";

const ERROR_TYPE = /(<(?:\w+:)?c\s[^<>]*?\bt=)["']e["']/g;
const FORMULA_WITHOUT_RESULT =
  /<((?:\w+:)?c)\s([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*>(?:[^<]*<\/(?:\w+:)?f>)?\s*(<(?:\w+:)?v\s*(?:\/>|>(0?)<\/(?:\w+:)?v>))?\s*<\/\1>/g;
const FILLED_CELL = /<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>]*(?<!\/)>/g;
const ANY_CELL = /<((?:\w+:)?c)\s[^<>]*?\br=["'](\w+)["'][^<>]*?(?:\/>|>[^]*?<\/\1>)/g;
const MERGED_RANGE = /mergeCell ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)/g;

/** The reader takes errors, formulas without a result and merged cells for empty ones. */
export function withFaultsAsText(xml: string, awaitsCalculation: boolean): string {
  const markFormula = (
    cell: string,
    tag: string,
    attributes: string,
    value?: string,
    zero?: string,
  ): string => {
    // Some programs that cannot calculate save 0 as each result.
    const calculated = zero
      ? !awaitsCalculation
      : value !== undefined && /\bt=["']str/.test(attributes);
    return calculated ? cell : textCell(tag, attributes, UNCALCULATED);
  };
  return markMerged(
    xml.replace(ERROR_TYPE, '$1"str"').replace(FORMULA_WITHOUT_RESULT, markFormula),
  );
}

function textCell(tag: string, attributes: string, text: string): string {
  return `<${tag} ${attributes.replace(/\bt=["']\w+["']/, "")} t="str"><v>${text}</v></${tag}>`;
}

/** Marks the second cell of each range, or the first where the second was not saved. */
function markMerged(xml: string): string {
  const ranges = [...xml.matchAll(MERGED_RANGE)].filter(([, , top, bottom]) => top !== bottom);
  if (ranges.length === 0) return xml;
  const firstAbove = new Map(
    ranges.map(([, column, top]) => [column + (Number(top) + 1), column + top]),
  );
  const marked = new Set(firstAbove.values());
  for (const [, , address] of xml.matchAll(ANY_CELL)) {
    if (marked.delete(firstAbove.get(address) ?? "")) marked.add(address);
  }
  return xml.replace(ANY_CELL, (cell, tag: string, address: string) =>
    marked.has(address) ? textCell(tag, `r="${address}"`, MERGED) : cell,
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
