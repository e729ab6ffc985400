// HTML in which whatever is interpolated is text, unless it is `Markup` already.

export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | false | null | undefined | Content[];

function textOf(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(textOf).join("");
  if (!content && content !== 0) return "";
  return String(content).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

export function markup(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(parts.reduce((text, part, k) => text + textOf(contents[k - 1]) + part));
}

/** A sentence whose `quoted` parts are set as code, as in mdpc's messages. */
export function prose(text: string): Content {
  return text.split("`").map((part, k) => (k % 2 === 1 ? markup`<code>${part}</code>` : part));
}

type Sentence = string | false | null | undefined;

export function paragraph(...sentences: Sentence[]): Content {
  const text = sentences.filter(Boolean).join(" ");
  return text && markup`<p>${prose(text)}</p>\n`;
}

export function list(items: Sentence[], tag: "ul" | "ol" = "ul"): Content {
  const rows = items.map((item) => item && markup`<li>${prose(item)}</li>`).filter(Boolean);
  return rows.length > 0 && markup`<${tag}>${rows}</${tag}>\n`;
}

/** How many letters of a table fit across a phone. */
const PHONE_LETTERS = 40;

/** Columns that are empty in every row are left out. Those from `numbersFrom` on are set right. */
export function table(header: string[], rows: Content[][], numbersFrom = Infinity): Content {
  const used = [...header.keys()].filter((k) => rows.some((row) => textOf(row[k]) !== ""));
  const kind = (k: number): Content => k >= numbersFrom && markup` class="number"`;
  const head = used.map((k) => markup`<th scope="col"${kind(k)}>${header[k]}</th>`);
  // On a phone, each row of a wide table is set as a list, in which a cell needs its heading.
  const line = (cells: Content[]): Markup =>
    markup`<tr>${used.map((k) => markup`<td${kind(k)} data-heading="${header[k]}">${cells[k]}</td>`)}</tr>\n`;
  const longestWord = (k: number): number =>
    Math.max(
      ...[header[k], ...rows.map((row) => textOf(row[k]).replace(/<[^>]*>/g, ""))].flatMap(
        (text, row) =>
          (k >= numbersFrom && row > 0 ? [text] : text.split(" ")).map(({ length }) => length),
      ),
    );
  const letters = used.reduce((sum, k) => sum + longestWord(k) + 2, 0);
  const isWide =
    letters > PHONE_LETTERS ||
    (used.length > 2 && rows.flat().some((cell) => textOf(cell).length > 2 * PHONE_LETTERS));
  return (
    rows.length > 0 &&
    markup`<table${isWide && markup` class="wide"`}><thead><tr>${head}</tr></thead><tbody>${rows.map(line)}</tbody></table>\n`
  );
}

export function heading(text: string): Markup {
  return markup`<h3>${prose(text)}</h3>\n`;
}
