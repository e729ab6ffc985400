import type { ParserMethod, TokenType } from "chevrotain";
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Source, Span } from "../../base/diagnostics/source.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import { MAX_NAME_LENGTH, MAX_NESTING } from "./limits.js";
import { spanOf } from "./messages.js";
import { EXPECTED, Unexpected } from "./mismatch.js";
import { TabledParser } from "./tabled-parser.js";
import {
  NAME,
  TYPE_OF_SPELLING,
  isClosingBracket,
  isOpeningBracket,
  matches,
  type Spelling,
  type Token,
} from "./tokens.js";
import type { Name } from "./tree.js";

export type GrammarRule<Result> = ParserMethod<[], Result>;

/** The occurrence that the helpers below use, clear of the 0 to 9 of chevrotain's own methods. */
const HELPER = 10;

/** The small steps that the grammar's rules are written in. */
export abstract class TokenParser extends TabledParser {
  protected source: Source = { path: "", text: "" };
  /** The brackets, operators and keywords that enclose the next token, outermost first. */
  protected enclosing: Token[] = [];
  private terminals = 0;

  protected spanFrom(first: Token): Span {
    return spanOf(this.source, first, this.peek(0));
  }

  protected takeType(type: TokenType, expected: string): Token {
    // Chevrotain wants a rule's terminals numbered apart, but reads the numbers only to validate.
    if (this.RECORDING_PHASE) return this.consume(this.terminals++ % 256, type) as Token;
    if (!matches(this.peek(), type)) throw new Unexpected(this.peek(), expected);
    return this.CONSUME(type) as Token;
  }

  protected take(spelling: Spelling, expected = quoted(spelling)): Token {
    return this.takeType(TYPE_OF_SPELLING.get(spelling)!, expected);
  }

  /** A rule may use this once. */
  protected takeOneOf<Word extends Spelling>(...spellings: Word[]): Word {
    const DEF = spellings.map((spelling) => ({ ALT: () => this.take(spelling).image as Word }));
    return this.or(HELPER, { DEF, ERR_MSG: listed(spellings.map(quoted), "or") });
  }

  protected takeName(expected = EXPECTED.name): Name {
    const token = this.takeType(NAME, expected);
    const span = this.spanFrom(token);
    if (token.image.length > MAX_NAME_LENGTH) {
      fail("limit", `This name is longer than ${MAX_NAME_LENGTH} characters.`, span);
    }
    return { text: token.image.normalize("NFC"), span };
  }

  /** Takes a token that nests what follows it, until `leave` or `close`. */
  protected open(spelling: Spelling): Token {
    const token = this.take(spelling);
    if (this.RECORDING_PHASE || this.enclosing.push(token) <= MAX_NESTING) return token;
    const message = `This is nested more than ${MAX_NESTING} levels deep. Name some of its parts with \`let\`.`;
    return fail("limit", message, this.spanFrom(token));
  }

  protected leave(): void {
    this.enclosing.pop();
  }

  protected close(spelling: Spelling, expected?: string): void {
    this.take(spelling, expected);
    this.leave();
  }

  protected closeList(spelling: Spelling): void {
    const isEmpty = isOpeningBracket(this.peek(0));
    this.close(spelling, `${isEmpty ? EXPECTED.value : "`,`"} or ${quoted(spelling)}`);
  }

  /** One item or more, with commas between them and perhaps after. A rule may use this once. */
  protected commaList<Item>(item: GrammarRule<Item>): Item[] {
    const items = [this.subrule(HELPER, item)];
    this.moreItems(item, items);
    return items;
  }

  protected moreItems<Item>(item: GrammarRule<Item>, items: Item[]): void {
    this.many(HELPER, {
      GATE: () => !isClosingBracket(this.peek(2)),
      DEF: () => {
        this.take(",");
        items.push(this.subrule(HELPER + 1, item));
      },
    });
    this.option(HELPER, () => this.take(","));
  }

  /** Reports a fault that the grammar's shape does not rule out. */
  protected refuse(message: string, first: Token): void {
    this.ACTION(() => fail("syntax", message, this.spanFrom(first)));
  }
}
