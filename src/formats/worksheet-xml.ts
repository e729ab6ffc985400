// Makes up for what the workbook reader leaves out, in the XML of one sheet.
import { MERGED, UNCALCULATED, UNREADABLE } from "./sheet.js";
import { attributeOf } from "./workbook-xml.js";

const ERROR_TYPE = /(<(?:\w+:)?c\s[^<>]*?\bt=)["']e["']/g;
const FORMULA_WITHOUT_RESULT =
  /<((?:\w+:)?c)\s([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*>(?:[^<]*<\/(?:\w+:)?f>)?\s*(<(?:\w+:)?v\s*(?:\/>|>(0?)<\/(?:\w+:)?v>))?\s*<\/\1>/g;
const FILLED_CELL = /<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>]*(?<!\/)>/g;
const ANY_CELL = /<((?:\w+:)?c)\s[^<>]*?\br=["'](\w+)["'][^<>]*?(?:\/>|>[^]*?<\/\1>)/g;
const CELL_WITH_VALUE =
  /<((?:\w+:)?c)\s([^<>]*)(?<!\/)>\s*(?:<(?:\w+:)?f\b[^<>]*>(?:[^<]*<\/(?:\w+:)?f>)?\s*)?<(?:\w+:)?v>([^<]+)<\/(?:\w+:)?v>\s*<\/\1>/g;
const ROW_OR_CELL = /<(?:\w+:)?(row|c)(?=[\s/>])([^<>]*)>/g;
const CELL_WITHOUT_ADDRESS = /<(?:\w+:)?c(?=[\s/>])(?![^<>]*\sr=)/;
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
    withAddresses(xml)
      .replace(ERROR_TYPE, '$1"str"')
      .replace(FORMULA_WITHOUT_RESULT, markFormula)
      .replace(CELL_WITH_VALUE, markUnreadable),
  );
}

/** The reader gives up on the whole workbook at one value that does not fit its type. */
function markUnreadable(cell: string, tag: string, attributes: string, value: string): string {
  const type = /\bt=["'](\w+)/.exec(attributes)?.[1] ?? "n";
  if (type === "s" || type === "str") return cell;
  if (type === "n" && Number.isFinite(Number(value))) return cell;
  if (type === "d" && !Number.isNaN(Date.parse(value))) return cell;
  if (type === "b" && /^[01]$/.test(value)) return cell;
  return textCell(
    tag,
    attributes,
    type === "b" && /^(true|false)$/i.test(value) ? value : UNREADABLE,
  );
}

function columnNumber(letters: string): number {
  return [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
}

function columnLetters(column: number): string {
  if (column === 0) return "";
  return (
    columnLetters(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26))
  );
}

/** The format lets a cell go without an address if it follows the one before, but the reader does not. */
function withAddresses(xml: string): string {
  if (!CELL_WITHOUT_ADDRESS.test(xml)) return xml;
  let [row, column] = [0, 0];
  return xml.replace(ROW_OR_CELL, (tag, name: string, attributes: string) => {
    const given = attributeOf(attributes, "r");
    if (name === "row") [row, column] = [Number(given ?? row + 1), 0];
    else column = given ? columnNumber(given.replace(/\d+/, "")) : column + 1;
    const address = columnLetters(column) + row;
    return given ? tag : tag.replace(/^<[\w:]+/, `$& r="${address}"`);
  });
}

export function firstRows(xml: string, count: number): string {
  const end = xml.search(/<\/(?:\w+:)?sheetData>/);
  for (const { 1: name, 2: attributes, index } of xml.matchAll(ROW_OR_CELL))
    if (name === "row" && Number(attributeOf(attributes, "r")) > count)
      return xml.slice(0, index) + xml.slice(end);
  return xml;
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
    [width, height] = [Math.max(width, columnNumber(letters)), Math.max(height, Number(row))];
  }
  return width * height;
}
