import { EXPECTED } from "./mismatch.js";
import { RecoveringParser } from "./recovering-parser.js";
import { NUMBER, isClosingBracket, isOneOf, type Token } from "./tokens.js";
import type {
  Argument,
  ComparisonOperator,
  Entry,
  Expression,
  ForClause,
  Name,
  Rule,
  SetSyntax,
} from "./tree.js";

/** The rules for expressions and sets, from the loosest to the tightest. */
export abstract class ExpressionParser extends RecoveringParser {
  protected expression = this.RULE("expression", (): Expression => {
    const first = this.peek();
    let left = this.SUBRULE(this.conjunction);
    this.MANY(() => {
      this.take("or");
      const right = this.SUBRULE1(this.conjunction);
      left = { kind: "or", left, right, span: this.spanFrom(first) };
    });
    return left;
  });

  private conjunction = this.RULE("conjunction", (): Expression => {
    const first = this.peek();
    let left = this.SUBRULE(this.comparison);
    this.MANY(() => {
      this.take("and");
      const right = this.SUBRULE1(this.comparison);
      left = { kind: "and", left, right, span: this.spanFrom(first) };
    });
    return left;
  });

  private comparison = this.RULE("comparison", (): Expression => {
    const nots: Token[] = [];
    this.MANY(() => nots.push(this.open("not")));
    const first = this.peek();
    const operands = [this.SUBRULE(this.sum)];
    const operators: ComparisonOperator[] = [];
    this.MANY1(() => {
      operators.push(this.takeOneOf("==", "!=", "<", "<=", ">", ">="));
      operands.push(this.SUBRULE1(this.sum));
    });
    let [result] = operands;
    if (operators.length > 0) {
      result = { kind: "comparison", operators, operands, span: this.spanFrom(first) };
    }
    this.OPTION(() => {
      const word = this.take("in");
      if (operators.length > 0) this.refuse("Join a comparison and an `in` test with `and`.", word);
      const set = this.SUBRULE(this.set);
      result = { kind: "in", element: result, set, span: this.spanFrom(first) };
    });
    return this.prefixed("not", nots, result);
  });

  protected sum = this.RULE("sum", (): Expression => {
    const first = this.peek();
    let left = this.SUBRULE(this.product);
    this.MANY(() => {
      const operator = this.takeOneOf("+", "-");
      const right = this.SUBRULE1(this.product);
      left = { kind: "arithmetic", operator, left, right, span: this.spanFrom(first) };
    });
    return left;
  });

  private product = this.RULE("product", (): Expression => {
    const first = this.peek();
    let left = this.SUBRULE(this.factor);
    this.MANY(() => {
      const operator = this.takeOneOf("*", "/");
      const right = this.SUBRULE1(this.factor);
      left = { kind: "arithmetic", operator, left, right, span: this.spanFrom(first) };
    });
    return left;
  });

  private factor = this.RULE("factor", (): Expression => {
    const signs: Token[] = [];
    this.MANY(() => signs.push(this.open("-")));
    const first = this.peek();
    let left = this.SUBRULE(this.primary);
    this.OPTION(() => {
      this.open("^");
      const right = this.SUBRULE(this.factor);
      this.leave();
      left = { kind: "arithmetic", operator: "^", left, right, span: this.spanFrom(first) };
    });
    return this.prefixed("negate", signs, left);
  });

  // Made once, since every operand passes through them.
  private primaries = {
    DEF: [
      { ALT: () => this.number() },
      { ALT: () => this.boolean() },
      { GATE: () => this.adjoins("(", 2), ALT: () => this.SUBRULE(this.choice) },
      { ALT: () => this.SUBRULE(this.reference) },
      { ALT: () => this.SUBRULE(this.nextValue) },
      { ALT: () => this.bracketed() },
      { ALT: () => this.SUBRULE(this.conditional) },
      { ALT: () => this.SUBRULE(this.match) },
      { ALT: () => this.SUBRULE(this.categorical) },
      { ALT: () => this.SUBRULE(this.list) },
      { ALT: () => this.SUBRULE(this.table) },
    ],
    ERR_MSG: EXPECTED.value,
  };

  private primary = this.RULE("primary", (): Expression => this.OR(this.primaries));

  private choice = this.RULE("choice", (): Expression => {
    const first = this.take("choice");
    this.open("(");
    const set = this.SUBRULE(this.set);
    this.OPTION({ GATE: () => isClosingBracket(this.peek(2)), DEF: () => this.take(",") });
    this.close(")");
    return { kind: "choice", set, span: this.spanFrom(first) };
  });

  protected reference = this.RULE("reference", (): Expression => {
    const first = this.peek();
    const name = this.takeName();
    const applied = this.OPTION({
      GATE: () => !this.peek().startsLine,
      DEF: () =>
        this.OR([
          {
            ALT: (): Expression => {
              const indices = this.SUBRULE(this.indices);
              return { kind: "index", name, indices, span: this.spanFrom(first) };
            },
          },
          { ALT: () => this.SUBRULE(this.call, { ARGS: [name] }) },
        ]),
    });
    return applied ?? { kind: "name", name, span: name.span };
  });

  private indices = this.RULE("indices", (): Expression[] => {
    this.open("[");
    const indices = this.commaList(this.expression);
    this.closeList("]");
    return indices;
  });

  private call = this.RULE("call", (name: Name): Expression => {
    const first = this.peek(0);
    const args: Argument[] = [];
    const clauses: ForClause[] = [];
    this.open("(");
    this.OPTION(() => {
      args.push(this.SUBRULE(this.argument));
      this.MANY(() => clauses.push(this.SUBRULE(this.forClause)));
      this.moreItems(this.argument, args);
    });
    this.closeList(")");
    const isAggregate = clauses.length > 0;
    if (isAggregate && (args.length > 1 || args[0].name)) {
      const example = "`sum(x[i, j] for i in I for j in J)`";
      this.refuse(`With \`for\`, the brackets hold one unnamed expression: ${example}.`, first);
    }
    const rule = this.OPTION1({
      GATE: () => !isAggregate && !this.peek().startsLine,
      DEF: () => this.SUBRULE(this.rule),
    });
    const span = this.spanFrom(first);
    if (isAggregate) return { kind: "aggregate", name, body: args[0].value, clauses, span };
    return { kind: "call", name, args, ...(rule && { rule }), span };
  });

  private argument = this.RULE("argument", (): Argument => {
    const name = this.OPTION({
      GATE: () => this.peek(2).image === ":",
      DEF: () => {
        const label = this.takeName();
        this.take(":");
        return label;
      },
    });
    const value = this.SUBRULE(this.expression);
    return name ? { name, value } : { value };
  });

  private forClause = this.RULE("forClause", (): ForClause => {
    this.take("for");
    const name = this.takeName();
    this.take("in");
    const clause: ForClause = { name, set: this.SUBRULE(this.set) };
    this.OPTION(() => {
      this.take("where");
      clause.where = this.SUBRULE(this.expression);
    });
    return clause;
  });

  private rule = this.RULE("rule", (): Rule => {
    const first = this.peek();
    const counted = (kind: "nodes" | "quantiles", occurrence: number): Rule => {
      this.open(kind);
      return { kind, count: this.subrule(occurrence, this.sum), span: this.spanFrom(first) };
    };
    const rule = this.OR([
      { ALT: () => counted("nodes", 0) },
      { ALT: () => counted("quantiles", 1) },
      {
        ALT: (): Rule => {
          this.open("rounded");
          this.take("to");
          return { kind: "rounded", set: this.SUBRULE(this.set), span: this.spanFrom(first) };
        },
      },
    ]);
    this.leave();
    return rule;
  });

  private nextValue = this.RULE("nextValue", (): Expression => {
    const first = this.take("next");
    const name = this.takeName("the name of a state");
    const indices = this.OPTION({
      GATE: () => this.adjoins("["),
      DEF: () => this.SUBRULE(this.indices),
    });
    return { kind: "next", name, indices: indices ?? [], span: this.spanFrom(first) };
  });

  // A loop, not recursion, so that a long run of `else if` does not count as nesting.
  private conditional = this.RULE("conditional", (): Expression => {
    const arms: { first: Token; condition: Expression; then: Expression }[] = [];
    this.AT_LEAST_ONE(() => {
      if (arms.length > 0) this.leave();
      const first = this.open("if");
      const condition = this.SUBRULE(this.expression);
      this.take("then");
      arms.push({ first, condition, then: this.SUBRULE1(this.expression) });
      this.take("else");
    });
    let otherwise = this.SUBRULE2(this.expression);
    this.leave();
    for (const { first, condition, then } of arms.reverse()) {
      otherwise = { kind: "if", condition, then, otherwise, span: this.spanFrom(first) };
    }
    return otherwise;
  });

  private match = this.RULE("match", (): Expression => {
    const first = this.open("match");
    const subject = this.SUBRULE(this.expression);
    this.leave();
    this.open("{");
    const cases = this.commaList(this.matchEntry);
    this.closeList("}");
    const entries = cases.filter((item) => "key" in item);
    const otherwise = cases.find((item) => "kind" in item);
    const span = this.spanFrom(first);
    return { kind: "match", subject, entries, ...(otherwise && { otherwise }), span };
  });

  private matchEntry = this.RULE("matchEntry", (): Entry | Expression => {
    const fallback = (): Expression => {
      const first = this.take("else");
      this.take(":");
      const value = this.SUBRULE(this.expression);
      if (this.peek().image === "," && !isClosingBracket(this.peek(2))) {
        this.refuse("`else` must be the last entry of a `match`.", first);
      }
      return value;
    };
    return this.OR<Entry | Expression>({
      DEF: [{ ALT: () => this.SUBRULE(this.entry) }, { ALT: fallback }],
      ERR_MSG: EXPECTED.value,
    });
  });

  private categorical = this.RULE("categorical", (): Expression => {
    const first = this.take("categorical");
    this.open("{");
    const entries = this.commaList(this.outcome);
    this.closeList("}");
    return { kind: "categorical", entries, span: this.spanFrom(first) };
  });

  private outcome = this.RULE("outcome", (): Entry => {
    const { key, value } = this.SUBRULE(this.entry);
    const clauses: ForClause[] = [];
    this.MANY(() => clauses.push(this.SUBRULE(this.forClause)));
    return { key, value, clauses };
  });

  private list = this.RULE("list", (): Expression => {
    const first = this.open("[");
    const items = this.OPTION(() => this.commaList(this.expression)) ?? [];
    this.closeList("]");
    return { kind: "list", items, span: this.spanFrom(first) };
  });

  private table = this.RULE("table", (): Expression => {
    const first = this.open("{");
    const entries = this.commaList(this.entry);
    this.closeList("}");
    return { kind: "table", entries, span: this.spanFrom(first) };
  });

  private entry = this.RULE("entry", (): Entry => {
    const key = this.SUBRULE(this.expression);
    this.take(":");
    return { key, value: this.SUBRULE1(this.expression), clauses: [] };
  });

  protected set = this.RULE("set", (): SetSyntax =>
    this.OR({
      DEF: [
        { ALT: () => this.SUBRULE(this.members), IGNORE_AMBIGUITIES: true },
        { GATE: () => this.atLoneName(), ALT: () => this.namedSet() },
        { ALT: () => this.SUBRULE(this.range) },
      ],
      ERR_MSG: EXPECTED.set,
    }),
  );

  private members = this.RULE("members", (): SetSyntax => {
    const first = this.open("{");
    const members: Expression[] = [];
    const clauses: ForClause[] = [];
    this.OPTION(() => {
      members.push(this.SUBRULE(this.expression));
      this.MANY(() => clauses.push(this.SUBRULE(this.forClause)));
      this.moreItems(this.expression, members);
    });
    this.closeList("}");
    const span = this.spanFrom(first);
    if (clauses.length === 0) return { kind: "members", members, span };
    if (members.length > 1)
      this.refuse("With `for`, the braces hold one formula: `{2 ^ i for i in 0..8}`.", first);
    return { kind: "formula", body: members[0], clauses, span };
  });

  private range = this.RULE("range", (): SetSyntax => {
    const first = this.peek();
    const low = this.SUBRULE(this.sum);
    this.take("..");
    const high = this.SUBRULE1(this.sum);
    const spacing = this.OPTION({
      // In a policy, the next line may be about an action called `by` or `points`.
      GATE: () => !(this.peek().startsLine && isOneOf(this.peek(2), "=", "[", ".")),
      DEF: () => ({ [this.takeOneOf("by", "points")]: this.SUBRULE2(this.sum) }),
    });
    return { kind: "range", low, high, ...spacing, span: this.spanFrom(first) };
  });

  /** Whether a bracket is `ahead`, on the line of the token before it. */
  protected adjoins(bracket: "(" | "[", ahead = 1): boolean {
    const token = this.peek(ahead);
    return token.image === bracket && !token.startsLine;
  }

  private atLoneName(): boolean {
    if (this.adjoins("(", 2) || this.adjoins("[", 2)) return false;
    return !isOneOf(this.peek(2), "..", "+", "-", "*", "/", "^");
  }

  private namedSet(): SetSyntax {
    const name = this.takeName();
    return { kind: "named", name, span: name.span };
  }

  private number(): Expression {
    const token = this.takeType(NUMBER, EXPECTED.value);
    const value = Number(token.image);
    if (value === Infinity)
      this.refuse("This number is too large. For infinity, write `inf`.", token);
    return { kind: "number", value, span: this.spanFrom(token) };
  }

  private boolean(): Expression {
    const value = this.takeOneOf("true", "false") === "true";
    return { kind: "boolean", value, span: this.spanFrom(this.peek(0)) };
  }

  private bracketed(): Expression {
    this.open("(");
    const inner = this.SUBRULE(this.expression);
    this.close(")");
    return inner;
  }

  private prefixed(kind: "not" | "negate", operators: Token[], operand: Expression): Expression {
    while (operators.length > 0) {
      this.leave();
      operand = { kind, operand, span: this.spanFrom(operators.pop()!) };
    }
    return operand;
  }
}
