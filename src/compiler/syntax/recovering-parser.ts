import { DiagnosticError, error, type Diagnostic } from "../../base/diagnostics/diagnostic.js";
import type { Source, Span } from "../../base/diagnostics/source.js";
import { checkTreeDepth } from "./depth.js";
import { firstOnLine, leavesPolicy, resumption, startsItem, type Block } from "./layout.js";
import { MAX_ERRORS } from "./limits.js";
import { expectedAfter, unexpected, unfinished } from "./messages.js";
import { EXPECTED, Unexpected, type Mismatch } from "./mismatch.js";
import { TokenParser, type GrammarRule } from "./token-parser.js";
import { isEnd, isOneOf, isOpeningBracket, type Token } from "./tokens.js";

/**
 * Reads runs of declarations or policy lines, and after an error carries on at the next one.
 * Chevrotain's own recovery is off: it inserts and drops tokens, which breeds further errors.
 */
export abstract class RecoveringParser extends TokenParser {
  diagnostics: Diagnostic[] = [];
  private tokens: Token[] = [];
  /** Tokens before this index belong to items that are done with. */
  private settled = 0;
  /** After skipping an unmatched brace, complaints about a block's braces would be echoes. */
  private bracesInDoubt = false;
  private abandoned = false;

  load(source: Source, tokens: Token[]): void {
    this.source = source;
    this.tokens = tokens;
    // A copy, since chevrotain adds end markers of its own.
    this.input = tokens.slice();
    this.diagnostics = [];
    this.enclosing = [];
    this.settled = 0;
    this.bracesInDoubt = this.abandoned = false;
  }

  /** One item that must be all of the text. */
  protected whole<Item extends { span: Span }>(rule: GrammarRule<Item>): Item | undefined {
    if (this.RECORDING_PHASE) return this.SUBRULE(rule);
    try {
      const item = this.SUBRULE(rule);
      if (!isEnd(this.peek())) throw new Unexpected(this.peek(), EXPECTED.nothing);
      checkTreeDepth(item, 1);
      return item;
    } catch (fault) {
      const [first] = this.tokens;
      this.report(this.refusalOf(fault, first) ?? unexpected(this.mismatchOf(fault, first, 0)));
      return undefined;
    }
  }

  /** The items of a block that have no error. */
  protected items<Item extends { span: Span }>(rule: GrammarRule<Item>, block: Block): Item[] {
    const items: Item[] = [];
    // The loop below is this repetition, except that it does not stop at a line it cannot read.
    if (this.RECORDING_PHASE) this.MANY(() => this.SUBRULE(rule));
    const nesting = this.enclosing.length;
    while (!this.endsBlock(this.peek(), block)) {
      const first = this.peek();
      try {
        const item = this.SUBRULE(rule);
        const after = this.peek();
        if (!after.startsLine && !this.endsBlock(after, block)) {
          throw new Unexpected(after, EXPECTED.lineEnd);
        }
        const holdsItems = this.settled > first.index;
        if (!holdsItems) checkTreeDepth(item, 0);
        items.push(item);
      } catch (fault) {
        this.recover(fault, first, block, nesting);
        this.enclosing.length = nesting;
      }
      this.settled = this.peek().index;
    }
    return items;
  }

  private endsBlock(token: Token, block: Block): boolean {
    if (isEnd(token) || (block.brace && token.image === "}")) return true;
    return leavesPolicy(this.tokens, token, block);
  }

  private recover(fault: unknown, first: Token, block: Block, nesting: number): void {
    let from = this.peek();
    const refusal = this.refusalOf(fault, first);
    if (refusal) {
      this.report(refusal);
      // Every stage inside one that is too deep is too deep as well, and a stack overflow may have
      // cut chevrotain's own bookkeeping short.
      if (first.image === "stage" || fault instanceof RangeError) this.abandoned = true;
    } else from = this.reportMismatch(this.mismatchOf(fault, first, nesting), block);

    if (this.abandoned || isEnd(from)) {
      // The blocks that are still open have nothing to add.
      this.abandoned = true;
      return this.moveTo(this.tokens[this.tokens.length - 1]);
    }
    const { token, balanced } = resumption(this.tokens, first, from, block);
    const isFaultyHeader = isOneOf(first, "stage", "policy") && this.settled <= first.index;
    if (!balanced || isFaultyHeader) this.bracesInDoubt = true;
    this.moveTo(token);
  }

  /** Returns the token where the item really went wrong. */
  private reportMismatch(mismatch: Mismatch, block: Block): Token {
    const { first, found, expected } = mismatch;
    const isAboutBlock = expected === "`}`" || (found === first && found.image === "}");
    if (isAboutBlock && this.bracesInDoubt) return found;

    // An unfinished line swallows the next one's keyword as a name, and fails only after that.
    const head = firstOnLine(this.tokens, found);
    if (head.index >= this.settled && startsItem(this.tokens, head, first, block)) {
      const bracket = this.enclosing.findLast(
        (token) => token.index > first.index && token.index < head.index && isOpeningBracket(token),
      );
      const lacking =
        head === found ? expected : expectedAfter(this.tokens[head.index - 1], bracket, first);
      this.report(unfinished({ ...mismatch, found: head, expected: lacking, bracket }));
      return head;
    }
    this.report(unexpected({ ...mismatch, inPolicy: block.holds === "policy lines" }));
    return found;
  }

  /** The error for a fault other than an unexpected token. */
  private refusalOf(fault: unknown, first: Token): Diagnostic | undefined {
    if (fault instanceof DiagnosticError) return fault.diagnostics[0];
    if (!(fault instanceof RangeError)) return undefined;
    // The stack can run out just inside the nesting limit, if every level uses every operator.
    const message = "This is nested too deeply. Name some of its parts with `let`.";
    return error("limit", message, this.spanFrom(first));
  }

  private mismatchOf(fault: unknown, first: Token, nesting: number): Mismatch {
    if (!(fault instanceof Unexpected)) throw fault;
    const bracket = this.enclosing.slice(nesting).findLast(isOpeningBracket);
    const { source, tokens } = this;
    const { found, expected } = fault;
    return { source, tokens, first, found, expected, bracket, enclosing: this.enclosing.at(-1) };
  }

  private report(diagnostic: Diagnostic): void {
    if (this.abandoned) return;
    this.abandoned = this.diagnostics.push(diagnostic) === MAX_ERRORS;
  }
}
