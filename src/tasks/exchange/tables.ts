// The sets and parameters of an imported model: in its text while they are small, and otherwise in CSV.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { LIMITS } from "../../formats/failure.js";
import { csvLine } from "../../formats/csv-writer.js";
import { Names, NOT_ASCII_WORD } from "../../formats/exchange/names.js";

const WIDTH = 100;
const MOST_LINES = 40;

export type Cell = number | string | boolean;

export interface NamedSet {
  name: string;
  members: Cell[];
}

export interface Column {
  name: string;
  comment?: string;
  within?: NamedSet;
  otherwise: Cell;
}

/** Positions in the sets, and a cell for each column. */
export type Entry = [at: number[], cells: Cell[]];

export function commentLines(text: string): string[] {
  const words = text.split(/[\s\p{Cc}]+/u).filter(Boolean);
  return filled(words, WIDTH - 2).map((line) => `# ${line}`);
}

function filled(words: string[], width: number): string[] {
  const lines: string[] = [];
  for (const word of words) {
    if (lines.length > 0 && lines.at(-1)!.length + word.length < width)
      lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  return lines;
}

export class Tables {
  /** The declarations, in paragraphs. */
  readonly paragraphs: string[][] = [];
  /** By name of file. */
  readonly files = new Map<string, string>();
  private readonly titles = new Names(NOT_ASCII_WORD, []);

  private boundName?: string;

  /** `fileFor` names the file for a table with this title and this text. */
  constructor(
    readonly names: Names,
    private readonly fileFor: (title: string, text: string) => string,
  ) {}

  /** The name that every `for` binds. It is chosen late, so that labels can have theirs. */
  get bound(): string {
    return (this.boundName ??= this.names.add("j", ""));
  }

  private file(title: string, lines: string[]): string {
    const text = lines.join("");
    if (text.length > 1e6 * LIMITS.fileMegabytes)
      fail(
        "limit",
        `The table of ${title} would be over ${LIMITS.fileMegabytes} MB, which a model cannot read.`,
      );
    const file = this.fileFor(this.titles.add(title.toLowerCase(), ""), text);
    this.files.set(file, text);
    return `from "${file}"`;
  }

  /** `key` gives what each member stood for, where that is lost in the numbering. */
  set(wish: string, members: Cell[], key?: string[]): NamedSet {
    const name = this.names.add(wish, "");
    const short =
      typeof members[0] === "number"
        ? `set ${name} = ${members[0]}..${members.at(-1)}`
        : `set ${name} = {${members.join(", ")}}`;
    const rows = (): string[] => [
      csvLine([name, ...(key ? ["meaning"] : [])]),
      ...members.map((member, k) => csvLine([member, ...(key ? [key[k]] : [])])),
    ];
    const line =
      short.length <= WIDTH && !key ? short : `set ${name} ${this.file(`${wish}s`, rows())}`;
    (this.paragraphs[0] ??= []).push(line);
    return { name, members };
  }

  private literal(sets: NamedSet[], cellAt: (at: number[]) => Cell, at: number[] = []): string[] {
    const { members } = sets[at.length];
    if (at.length === sets.length - 1)
      return [`[${members.map((_, k) => cellAt([...at, k])).join(", ")}]`];
    const entries = members.flatMap((member, k) => {
      const lines = this.literal(sets, cellAt, [...at, k]);
      lines[0] = `${member}: ${lines[0]}`;
      lines[lines.length - 1] += ",";
      return lines.map((line) => `  ${line}`);
    });
    return ["{", ...entries, "}"];
  }

  /** Declares a parameter for each column, and gives their names. */
  table(sets: NamedSet[], wished: Column[], entries: Entry[], title?: string): string[] {
    const columns = wished.map((column) => ({ ...column, name: this.names.add(column.name, "") }));
    const heads = columns.map(
      ({ name }) => `param ${name}[${sets.map((set) => set.name).join(", ")}]`,
    );
    const size = sets.reduce((product, { members }) => product * members.length, 1);
    let declarations: string[][] | undefined;
    if (size <= WIDTH * MOST_LINES) {
      const given = new Map(entries.map(([at, cells]) => [at.join(), cells]));
      declarations = columns.map(({ otherwise }, k) =>
        `${heads[k]} = ${this.literal(sets, (at) => given.get(at.join())?.[k] ?? otherwise).join("\n")}`.split(
          "\n",
        ),
      );
    }
    const isReadable = (lines: string[]): boolean =>
      lines.length <= MOST_LINES && lines.every(({ length }) => length <= WIDTH);
    if (entries.length === 0)
      declarations = columns.map(({ otherwise }, k) => [`${heads[k]} = ${otherwise}`]);
    else if (!declarations?.every(isReadable)) {
      const headings = sets.map((set, k) => set.name + (sets.indexOf(set) < k ? "2" : ""));
      const from = this.file(title ?? wished[0].name, [
        csvLine([...headings, ...columns.map(({ name }) => name)]),
        ...entries.map(([at, cells]) =>
          csvLine([...at.map((own, k) => sets[k].members[own]), ...cells]),
        ),
      ]);
      declarations = columns.map(({ otherwise, within }, k) => [
        `${heads[k]} ${from}${entries.length < size ? ` else ${otherwise}` : ""}${within ? ` within ${within.name}` : ""}`,
      ]);
    }
    this.paragraphs.push(
      columns.flatMap(({ comment = "" }, k) => [...commentLines(comment), ...declarations[k]]),
    );
    return columns.map(({ name }) => name);
  }
}
