import {
  Alternation,
  LLkLookaheadStrategy,
  NonTerminal,
  Option,
  Repetition,
  RepetitionMandatory,
  Terminal,
  type BaseParser,
  type IOrAlt,
  type IProduction,
  type IToken,
  type OptionalProductionType,
  type Rule,
  type TokenType,
} from "chevrotain";
import { NAME, isName } from "./tokens.js";

type Sequence = { definition: IProduction[] };
type Peeking = { LA(ahead: number): IToken };

const OPTIONAL_CLASSES: Partial<Record<OptionalProductionType, unknown>> = {
  Option,
  Repetition,
  RepetitionMandatory,
};

/**
 * Decides by the next token alone, taking the first alternative that can start with it and whose
 * gate is open. That is chevrotain's LL(1), but each decision is worked out when it is first met:
 * working them all out in advance takes longer than solving a small model.
 */
export class LazyLookahead extends LLkLookaheadStrategy {
  constructor() {
    super({ maxLookahead: 1 });
  }

  override buildLookaheadForAlternation(options: {
    prodOccurrence: number;
    rule: Rule;
  }): (this: BaseParser, alternatives?: IOrAlt<unknown>[]) => number | undefined {
    let starts: Set<TokenType>[] | undefined;
    return function (alternatives) {
      starts ??= find(options.rule, Alternation, options.prodOccurrence)!.definition.map((part) =>
        startsOf(part),
      );
      const token = (this as unknown as Peeking).LA(1);
      for (let index = 0; index < starts.length; index++) {
        if (isAmong(token, starts[index]) && alternatives![index].GATE?.() !== false) return index;
      }
      return undefined;
    };
  }

  override buildLookaheadForOptional(options: {
    prodOccurrence: number;
    prodType: OptionalProductionType;
    rule: Rule;
  }): (this: BaseParser) => boolean {
    const { rule, prodType, prodOccurrence } = options;
    let starts: Set<TokenType> | undefined;
    return function () {
      starts ??= startsOf(find(rule, OPTIONAL_CLASSES[prodType], prodOccurrence)!);
      return isAmong((this as unknown as Peeking).LA(1), starts);
    };
  }
}

function isAmong(token: IToken, types: Set<TokenType>): boolean {
  return types.has(token.tokenType) || (types.has(NAME) && isName(token));
}

function find(
  within: Sequence,
  kind: unknown,
  occurrence: number,
): (IProduction & Sequence) | undefined {
  for (const part of within.definition as (IProduction & Sequence & { idx?: number })[]) {
    if (part instanceof Terminal || part instanceof NonTerminal) continue;
    if (part.constructor === kind && part.idx === occurrence) return part;
    const found = find(part, kind, occurrence);
    if (found) return found;
  }
  return undefined;
}

/** The tokens that a production can start with. Only options and repetitions may be empty. */
function startsOf(production: IProduction, starts = new Set<TokenType>()): Set<TokenType> {
  if (production instanceof Terminal) return starts.add(production.terminalType);
  for (const part of (production as IProduction & Sequence).definition) {
    startsOf(part, starts);
    const mayBeEmpty = part instanceof Option || part instanceof Repetition;
    if (!mayBeEmpty && !(production instanceof Alternation)) break;
  }
  return starts;
}
