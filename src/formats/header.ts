import { listed, quoted, suggestion } from "../base/diagnostics/wording.js";
import { failAt, shown } from "./failure.js";
import { cellText, type Sheet } from "./sheet.js";
import { isGarbled, SAVE_AS_UTF8 } from "./text.js";

/** How far down a header is looked for. */
export const HEADER_ROWS = 100;

export interface Request {
  wanted: string[];
  optional: string[];
}

/** A row taken as the header, and how well it answers a request. */
export interface Header {
  sheet: Sheet;
  row: number;
  headings: string[];
  /** The columns that each name matches, for the names that match any. */
  matches: Map<string, number[]>;
  missing: string[];
}

export function folded(name: string): string {
  return name
    .trim()
    .normalize("NFC")
    .toLowerCase()
    .replace(/[\s_]+/g, "_");
}

function positionsBy(texts: string[], key: (text: string) => string): Map<string, number[]> {
  const positions = new Map<string, number[]>();
  texts.forEach((text, position) => {
    const name = key(text);
    if (!positions.get(name)?.push(position)) positions.set(name, [position]);
  });
  return positions;
}

function headerAt(sheet: Sheet, row: number, { wanted, optional }: Request): Header {
  const headings = sheet.rows[row].map(cellText);
  const names = [...new Set([...wanted, ...optional])];
  const exact = positionsBy(headings, (heading) => heading);
  const loose = positionsBy(headings, folded);
  const namesAlike = positionsBy(names, folded);
  const matches = new Map<string, number[]>();
  for (const name of names) {
    // A model may have both `N` and `n`, and one column must not serve for the two.
    const standsAlone = namesAlike.get(folded(name))?.length === 1;
    const columns = exact.get(name.normalize("NFC")) ?? (standsAlone && loose.get(folded(name)));
    if (columns) matches.set(name, columns);
  }
  return { sheet, row, headings, matches, missing: wanted.filter((name) => !matches.has(name)) };
}

/** Negative where `a` is the likelier header. */
function compareHeaders(a: Header, b: Header): number {
  return a.missing.length - b.missing.length || named(b) - named(a) || breadth(b) - breadth(a);
}

// Two names set a header apart from a title. More must not count, or a second table further down
// would win and the rows above it be lost.
function named({ matches }: Header): number {
  return Math.min(2, matches.size);
}

function breadth({ headings, matches }: Header): number {
  if (matches.size > 0) return Math.min(2, headings.filter((text) => text !== "").length);
  return headings.filter((text) => /^\p{L}/u.test(text)).length;
}

/** The likeliest header in any of the sheets, the earliest of equals; none if all are empty. */
export function likeliestHeader(sheets: Sheet[], request: Request): Header | undefined {
  return sheets
    .flatMap((sheet) =>
      sheet.rows.slice(0, HEADER_ROWS).map((_, row) => headerAt(sheet, row, request)),
    )
    .sort(compareHeaders)[0];
}

export function findHeader(file: string, sheets: Sheet[], request: Request): Header {
  const headers = sheets.flatMap((sheet) => likeliestHeader([sheet], request) ?? []);
  const header =
    headers.toSorted(compareHeaders)[0] ?? failAt(file, undefined, "The file is empty.");
  const line = header.sheet.lines[header.row];
  // A garbled heading could be an optional column, which would otherwise pass for an absent one.
  const absent = [...request.wanted, ...request.optional].filter(
    (name) => !header.matches.has(name),
  );
  const garbled = header.headings.find(isGarbled);
  if (garbled && absent.some((name) => /\P{ASCII}/u.test(name))) {
    failAt(file, line, `The heading ${shown(garbled)} cannot be read. ${SAVE_AS_UTF8}`);
  }
  if (header.missing.length > 0) failAt(file, line, missingColumns(header));
  const rivals = headers
    .filter((other) => other.missing.length === 0 && named(other) >= Math.max(1, named(header)))
    .map(({ sheet }) => shown(sheet.name ?? ""));
  if (rivals.length > 1) {
    const columns = listed([...header.matches.keys()].map(quoted));
    const fix = "Keep one of them, or save the right one as a file of its own.";
    failAt(file, undefined, `The sheets ${listed(rivals)} could each give ${columns}. ${fix}`);
  }
  for (const [name, columns] of header.matches) {
    if (columns.length === 1) continue;
    const numbers = listed(columns.map((column) => String(column + 1)));
    failAt(file, line, `Columns ${numbers} have the same heading, ${quoted(name)}. Keep only one.`);
  }
  return header;
}

function missingColumns({ sheet, headings, matches, missing }: Header): string {
  const found = headings.filter((heading) => heading !== "");
  const taken = new Set([...matches.values()].flat());
  const spare = headings.filter((heading, column) => heading !== "" && !taken.has(column));
  const where = sheet.name === undefined ? "" : ` on sheet ${shown(sheet.name)}`;
  return (
    `There is no column ${listed(missing.map(quoted), "or")}. ` +
    `The columns found${where} are ${listed(found.map(shown))}.` +
    (missing.map((name) => suggestion(name, spare)).find(Boolean) ?? "")
  );
}
