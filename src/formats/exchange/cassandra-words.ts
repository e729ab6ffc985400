// The words of a file in Cassandra's format, in which line breaks mean nothing.
import type { Source, Span } from "../../base/diagnostics/source.js";
import { shown } from "../failure.js";
import { numberIn, refuse, type RowCheck } from "./input.js";

export const HEADER = ["discount", "values", "states", "actions", "observations", "start"];
const KEYWORDS = new Set([...HEADER, "T", "O", "R"]);

export class Words {
  /** Empty at the end of the file. */
  word = "";
  private start = 0;
  private end: number;
  private readonly pattern = /#[^\r\n]*|([:*]|[^\s:*#]+)/g;

  constructor(
    readonly source: Source,
    from = 0,
    /** It is told how each number was written. */
    private readonly check?: RowCheck,
  ) {
    this.end = from;
    this.next();
  }

  private after(offset: number): { word: string; start: number; end: number } {
    const { pattern, source } = this;
    pattern.lastIndex = offset;
    for (let match = pattern.exec(source.text); match; match = pattern.exec(source.text))
      if (match[1]) return { word: match[1], start: match.index, end: pattern.lastIndex };
    return { word: "", start: offset, end: offset };
  }

  get span(): Span {
    return { source: this.source, start: this.start, end: this.end };
  }

  /** Gives the present word, and moves on. */
  next(): string {
    const { word } = this;
    ({ word: this.word, start: this.start, end: this.end } = this.after(this.end));
    return word;
  }

  skip(word: string): boolean {
    return this.word === word && this.next() === word;
  }

  expected(what: string): never {
    const found = this.word === "" ? "the file ends" : `found ${shown(this.word)}`;
    return refuse(this.span, `Expected ${what}, but ${found}.`);
  }

  colon(): void {
    if (!this.skip(":")) this.expected("`:`");
  }

  /** Whether an item begins here, or the file ends. It takes a colon to make a keyword, so `R` can be a name. */
  get atBreak(): boolean {
    if (!KEYWORDS.has(this.word)) return this.word === "";
    const second = this.after(this.end);
    const isList = this.word === "start" && /^(in|ex)clude$/.test(second.word);
    return (isList ? this.after(second.end) : second).word === ":";
  }

  /** Whether a colon stands before an entry's last number, as some programs write it. */
  get atColonAndNumber(): boolean {
    if (this.word !== ":") return false;
    const ahead = new Words(this.source, this.end);
    return !Number.isNaN(numberIn(ahead.next())) && ahead.atBreak;
  }

  /** The words up to the next item. */
  list(): string[] {
    const words = [];
    while (!this.atBreak) {
      if (this.word === ":")
        refuse(this.span, "This `:` follows no keyword. Is the word before it misspelt?");
      words.push(this.next());
    }
    return words;
  }

  /** A sign may stand apart. */
  number(what: () => string): number {
    const sign = this.word === "-" || this.word === "+" ? this.next() : "";
    const value = numberIn(sign + this.word);
    if (Number.isNaN(value)) this.expected(what());
    this.check?.written(this.word, value);
    this.next();
    return value;
  }

  /** The `count` numbers that come next, out of the `total` that an item needs after `before` others. */
  numbers(count: number, before = 0, total = count): number[] {
    const numbers: number[] = [];
    const what = (): string =>
      total === 1 ? "a number" : `number ${before + numbers.length + 1} of ${total}`;
    while (numbers.length < count) numbers.push(this.number(what));
    return numbers;
  }
}
