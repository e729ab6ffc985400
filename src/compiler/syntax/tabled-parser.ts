import { EOF, EmbeddedActionsParser, type IOrAlt } from "chevrotain";
import { LOOKAHEAD } from "./lookahead-table.js";
import { Unexpected } from "./mismatch.js";
import { NAME, VOCABULARY, isName, matches, type Token } from "./tokens.js";

/** Says which alternative to take, or whether to enter an option or a repetition. */
type Decision = (alternatives?: IOrAlt<unknown>[]) => number | boolean | undefined;

// Chevrotain keys a decision by its rule, then four bits for its kind and eight for its occurrence.
const KINDS = ["", "Alternation", "Option", "Repetition", "RepetitionMandatory"];

/**
 * A chevrotain parser that can start without analysing its grammar, which takes longer than solving
 * a small model. It reads the result of that analysis from lookahead-table.ts instead.
 *
 * Every use of a member that chevrotain's types leave out is in this file.
 */
export abstract class TabledParser extends EmbeddedActionsParser {
  declare private selfAnalysisDone: boolean;
  declare private tokenMatcher: typeof matches;
  declare private lookAheadFuncsCache: Map<number, Decision>;
  declare private getCurrRuleFullName: () => string;
  declare private importLexerState: (lastTaken: number) => void;

  /** Analysing validates the grammar and ignores the table. Nothing else reads the vocabulary. */
  constructor(private readonly analyse = false) {
    super(analyse ? VOCABULARY : [EOF], { maxLookahead: 1 });
    this.tokenMatcher = matches;
  }

  /** Call once every rule is defined. */
  protected finishGrammar(): void {
    if (this.analyse) this.performSelfAnalysis();
    else this.selfAnalysisDone = true;
  }

  /** The next token; 0 is the last one taken, and 2 the one after the next. */
  protected peek(ahead = 1): Token {
    return this.LA(ahead) as Token;
  }

  protected moveTo(token: Token): void {
    this.importLexerState(token.index - 1);
  }

  /** Replaces chevrotain's, which lists token names from the analysis. */
  protected raiseNoAltException(_occurrence: number, expected: string): never {
    throw new Unexpected(this.peek(), expected);
  }

  /** Replaces chevrotain's, which expects the analysis to have filled the cache. */
  protected getLaFuncFromCache(key: number): Decision {
    let decision = this.lookAheadFuncsCache.get(key);
    if (!decision) {
      decision = this.tabledDecision(KINDS[(key >> 8) & 15], key & 255);
      this.lookAheadFuncsCache.set(key, decision);
    }
    return decision;
  }

  private tabledDecision(kind: string, occurrence: number): Decision {
    const row = LOOKAHEAD[`${this.getCurrRuleFullName()} ${kind} ${occurrence}`];
    const starts = row.map((names) => new Set(names.split(" ")));
    if (kind !== "Alternation") return () => this.isNextAmong(starts[0]);
    return (alternatives) => {
      for (let index = 0; index < starts.length; index++) {
        if (this.isNextAmong(starts[index]) && alternatives![index].GATE?.() !== false)
          return index;
      }
      return undefined;
    };
  }

  private isNextAmong(names: Set<string>): boolean {
    const token = this.peek();
    return names.has(token.tokenType.name) || (names.has(NAME.name) && isName(token));
  }
}
