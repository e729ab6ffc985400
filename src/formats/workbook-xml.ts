// Makes up for what the workbook reader leaves out, in the list of sheets and in the styles.
const SHEET = /<((?:\w+:)?sheet)\s(?:"[^"]*"|'[^']*'|[^<>"'])*>(?:\s*<\/\1>)?/g;
const RELATIONSHIP = /<(?:\w+:)?Relationship\s[^<>]*>/g;
const NUMBER_FORMAT = /<(?:\w+:)?numFmt\s(?:"[^"]*"|'[^']*'|[^<>"'])*>/g;
const FORMAT_OF_STYLE = /(<(?:\w+:)?xf\s[^<>]*?\bnumFmtId=)["'](\d+)["']/g;
/** Quoted and escaped text, padding, colours, conditions and locales, but not the `[h]` of elapsed time. */
const LITERALS = /"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general/gi;
const BUILT_IN_DATE = 14;

export function attributeOf(tag: string, name: string): string | undefined {
  return new RegExp(`\\s${name}=(["'])(.*?)\\1`, "s").exec(tag)?.[2];
}

/** The workbook without its chart, dialog and macro sheets, and the paths of the others in order. */
export function worksheetsOf(book: string, links: string): { xml: string; paths: string[] } {
  const targets = new Map(
    (links.match(RELATIONSHIP) ?? [])
      .filter((link) => attributeOf(link, "Type")?.endsWith("/worksheet"))
      .map((link) => [attributeOf(link, "Id"), attributeOf(link, "Target")]),
  );
  const paths: string[] = [];
  const xml = book.replace(SHEET, (sheet) => {
    const target = targets.get(attributeOf(sheet, "\\w+:id"));
    if (target === undefined) return "";
    paths.push(target.startsWith("/") ? target.slice(1) : `xl/${target}`);
    return sheet;
  });
  return { xml, paths };
}

function isDateFormat(code: string): boolean {
  const [first] = code
    .replace(/&quot;|&#34;/g, '"')
    .replace(/&#?\w+;/g, " ")
    .replace(LITERALS, "")
    .replace(/(s\]?)[.,]0+/gi, "$1")
    .split(";");
  return /[ymdhse]/i.test(first) && !/[0#?]/.test(first);
}

/** The reader knows a date only by separate letters such as `yyyy-mm`, and takes `yyyymmdd` for a number. */
export function withDatesMarked(styles: string): string {
  const dates = new Set(
    (styles.match(NUMBER_FORMAT) ?? [])
      .filter((format) => isDateFormat(attributeOf(format, "formatCode") ?? ""))
      .map((format) => attributeOf(format, "numFmtId")),
  );
  return styles.replace(FORMAT_OF_STYLE, (whole, start: string, id: string) =>
    dates.has(id) ? `${start}"${BUILT_IN_DATE}"` : whole,
  );
}
