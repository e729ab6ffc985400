import { ExpressionParser } from "./expression-parser.js";
import { MAX_UNIT_LENGTH } from "./limits.js";
import { EXPECTED } from "./mismatch.js";
import type { GrammarRule } from "./token-parser.js";
import { STRING, isClosingBracket, isOneOf, isOpeningBracket, type Spelling } from "./tokens.js";
import type {
  Assignment,
  Criterion,
  Declaration,
  Definition,
  Expression,
  IndexBinder,
  Name,
  Path,
  PolicyLine,
  SetSyntax,
  Target,
} from "./tree.js";

type WithoutSpan<Node> = Node extends unknown ? Omit<Node, "span"> : never;
type Body = WithoutSpan<Declaration>;

/** The rules for declarations, and the three that parsing starts from. */
export class ModelParser extends ExpressionParser {
  constructor({ analyse = false } = {}) {
    super(analyse);
    this.finishGrammar();
  }

  model = this.RULE("model", (): Declaration[] =>
    this.items(this.declaration, { holds: "declarations" }),
  );

  loneExpression = this.RULE("loneExpression", (): Expression | undefined =>
    this.whole(this.expression),
  );

  loneSet = this.RULE("loneSet", (): SetSyntax | undefined => this.whole(this.set));

  private declaration = this.RULE("declaration", (): Declaration => {
    const first = this.peek();
    const body = this.OR({ DEF: this.declarations, ERR_MSG: EXPECTED.declaration });
    const description = first.comment;
    return { ...body, span: this.spanFrom(first), ...(description && { description }) };
  });

  private param = this.RULE("param", (): Body => {
    this.take("param");
    const target = { ...this.SUBRULE(this.target), ...this.optionalUnit() };
    const fromFile = (): { path: Path; otherwise?: Expression } => {
      const path = this.pathAfter("from");
      const otherwise = this.OPTION(() => this.valueAfter("else", 1));
      return otherwise ? { path, otherwise } : { path };
    };
    const values = this.OR({
      DEF: [
        { ALT: () => ({ value: this.valueAfter("=") }) },
        { ALT: () => ({ from: fromFile() }) },
      ],
      ERR_MSG: "`=` or `from`",
    });
    const within = this.OPTION1(() => this.setAfter("within"));
    return { kind: "param", ...target, ...values, ...(within && { within }) };
  });

  private setDeclaration = this.RULE("setDeclaration", (): Body => {
    this.take("set");
    const name = this.takeName();
    return this.OR<Body>({
      DEF: [
        { ALT: () => ({ kind: "set", name, set: this.setAfter("=") }) },
        { ALT: () => ({ kind: "set", name, from: this.pathAfter("from") }) },
      ],
      ERR_MSG: "`=` or `from`",
    });
  });

  private state = this.RULE("state", (): Body => {
    const hidden = this.OPTION(() => this.take("hidden")) !== undefined;
    this.take("state");
    const target = { ...this.SUBRULE(this.target), ...this.optionalUnit() };
    const listed = (): { grid: boolean } => {
      this.take("in");
      return { grid: this.OPTION1(() => this.take("grid")) !== undefined };
    };
    const ranged = (): { grid: boolean; within: true } => {
      this.take("within");
      return { grid: false, within: true };
    };
    const form = this.OR({ DEF: [{ ALT: listed }, { ALT: ranged }], ERR_MSG: "`in` or `within`" });
    return { kind: "state", ...target, set: this.SUBRULE(this.set), ...form, hidden };
  });

  private states = this.RULE("states", (): Body => {
    this.take("states");
    return { kind: "states", condition: this.valueAfter("where") };
  });

  private action = this.RULE("action", (): Body => {
    this.take("action");
    const target = { ...this.SUBRULE(this.target), ...this.optionalUnit() };
    const within = this.takeOneOf("in", "within") === "within";
    return { kind: "action", ...target, set: this.SUBRULE(this.set), ...(within && { within }) };
  });

  private require = this.RULE("require", (): Body => ({
    kind: "require",
    condition: this.valueAfter("require"),
  }));

  private let = this.RULE("let", (): Body => {
    this.take("let");
    const signature = (): Target & { parameters: Name[] } => {
      const name = this.takeName();
      this.open("(");
      const parameters = this.commaList(this.parameter);
      this.closeList(")");
      return { name, indices: [], parameters };
    };
    const target = this.OR<Target>({
      DEF: [
        { GATE: () => this.adjoins("(", 2), ALT: signature },
        { ALT: () => this.SUBRULE(this.target) },
      ],
      ERR_MSG: EXPECTED.name,
    });
    return { kind: "let", ...target, ...this.optionalUnit(), value: this.valueAfter("=") };
  });

  private parameter = this.RULE("parameter", (): Name => this.takeName());

  private draw = this.RULE("draw", (): Body => {
    const kind = this.takeOneOf("random", "unknown");
    const target = { ...this.SUBRULE(this.target), ...this.optionalUnit() };
    return { kind, ...target, drawn: true, value: this.valueAfter("~") };
  });

  private transition = this.RULE("transition", (): Body => {
    const kind = this.takeOneOf("next", "observe");
    const target = { ...this.SUBRULE(this.target), ...this.optionalUnit() };
    if (kind === "next" && target.unit !== undefined)
      this.refuse("The unit belongs on the `state` line.", this.peek(0));
    return { kind, ...target, ...this.SUBRULE(this.definition) };
  });

  private reward = this.RULE("reward", (): Body => {
    this.take("reward");
    const name = this.takeName();
    const unit = this.optionalUnit();
    const atEnd = this.OPTION(() => [this.take("at"), this.take("end")]) !== undefined;
    return { kind: "reward", name, ...unit, atEnd, value: this.valueAfter("=") };
  });

  private terminal = this.RULE("terminal", (): Body => {
    this.take("terminal");
    return {
      kind: "terminal",
      name: this.takeName(),
      ...this.optionalUnit(),
      value: this.valueAfter("="),
    };
  });

  private duration = this.RULE("duration", (): Body => {
    this.take("duration");
    return { kind: "duration", value: this.valueAfter("=") };
  });

  private stop = this.RULE("stop", (): Body => {
    this.take("stop");
    return { kind: "stop", condition: this.valueAfter("when") };
  });

  private start = this.RULE("start", (): Body => {
    this.take("start");
    const assignments: Assignment[] = [];
    const stage = this.OR<Expression | void>({
      DEF: [
        {
          GATE: () => isOneOf(this.peek(2), "=", "~", "[", "=="),
          ALT: () => void assignments.push(this.SUBRULE(this.assignment)),
        },
        { ALT: () => this.SUBRULE(this.reference) },
      ],
      ERR_MSG: EXPECTED.name,
    });
    this.MANY(() => {
      this.take(",");
      assignments.push(this.SUBRULE1(this.assignment));
    });
    return { kind: "start", ...(stage && { stage }), assignments };
  });

  private policy = this.RULE("policy", (): Body => {
    this.take("policy");
    const name = this.takeName();
    const lines = this.items(this.policyLine, { holds: "policy lines", brace: this.open("{") });
    this.close("}");
    return { kind: "policy", name, lines };
  });

  private policyLine = this.RULE("policyLine", (): PolicyLine => {
    const first = this.peek();
    const stage = this.OPTION({
      GATE: () => this.peek(2).image === ".",
      DEF: () => {
        const name = this.takeName();
        this.take(".");
        return name;
      },
    });
    const target = this.SUBRULE(this.target, { ARGS: [stage ? undefined : EXPECTED.policyLine] });
    const value = this.valueAfter("=");
    return { ...(stage && { stage }), ...target, drawn: false, value, span: this.spanFrom(first) };
  });

  private import = this.RULE("import", (): Body => ({
    kind: "import",
    path: this.pathAfter("import"),
  }));

  private objective = this.RULE("objective", (): Body => {
    const direction = this.takeOneOf("maximize", "minimize");
    const criterion = { ...this.SUBRULE(this.criterion) };
    this.MANY(() => {
      this.take(",");
      this.SUBRULE(this.criterionClause, { ARGS: [criterion] });
    });
    return { kind: "objective", direction, criterion };
  });

  private constraint = this.RULE("constraint", (): Body => {
    this.take("subject");
    this.take("to");
    const criterion = { ...this.SUBRULE(this.criterion) };
    const operator = this.takeOneOf("<=", ">=");
    const bound = this.SUBRULE(this.expression);
    this.MANY(() => {
      this.take(",");
      const first = this.peek();
      this.SUBRULE(this.criterionClause, { ARGS: [criterion] });
      if (criterion.horizon) this.refuse("A constraint shares the objective's horizon.", first);
    });
    return { kind: "constraint", criterion, operator, bound };
  });

  private criterion = this.RULE("criterion", (): Criterion => {
    const kind = this.takeOneOf("total", "average");
    const criterion: Criterion = { kind, reward: this.takeName("the name of a reward") };
    this.OPTION(() => {
      const first = this.take("per");
      if (kind === "total") this.refuse("`per` goes with `average`, not with `total`.", first);
      criterion.per = this.takeName("the name of a reward");
    });
    return criterion;
  });

  private criterionClause = this.RULE("criterionClause", (criterion: Criterion): void => {
    const first = this.peek();
    const clause = this.takeOneOf("discount", "horizon");
    const value = this.SUBRULE(this.expression);
    this.ACTION(() => {
      if (criterion.kind === "average") {
        this.refuse(
          `\`${clause}\` goes with \`total\`; an \`average\` is over the long run.`,
          first,
        );
      }
      if (criterion[clause]) this.refuse(`\`${clause}\` is given twice.`, first);
      criterion[clause] = value;
    });
  });

  private learning = this.RULE("learning", (): Body => {
    this.take("learning");
    const mode = this.takeOneOf("active", "passive", "none");
    const points = this.OPTION(() => {
      this.take(",");
      return this.valueAfter("points");
    });
    return { kind: "learning", mode, ...(points && { points }) };
  });

  private stage = this.RULE("stage", (): Body => {
    this.take("stage");
    const name = this.takeName();
    const brace = this.open("{");
    const declarations = this.items(this.declaration, { holds: "declarations", brace });
    this.close("}");
    return { kind: "stage", name, declarations };
  });

  private goto = this.RULE("goto", (): Body => ({ kind: "goto", value: this.valueAfter("goto") }));

  private time = this.RULE("time", (): Body => {
    this.take("time");
    this.take("in", '`in`, as in `time in "years"`');
    return { kind: "time", unit: this.SUBRULE(this.unit) };
  });

  private unit = this.RULE("unit", (): string => {
    const token = this.takeType(STRING, EXPECTED.unit);
    const unit = token.image.slice(1, -1).normalize("NFC").replace(/\s+/g, " ").trim();
    if (unit === "" || unit.length > MAX_UNIT_LENGTH || unit.includes("`"))
      this.refuse(`A unit is 1 to ${MAX_UNIT_LENGTH} characters, without backticks.`, token);
    return unit;
  });

  // prettier-ignore
  private declarations = [
    this.param, this.setDeclaration, this.state, this.states, this.action, this.require,
    this.let, this.draw, this.transition, this.reward, this.terminal, this.duration, this.stop,
    this.start, this.policy, this.import, this.objective, this.constraint, this.learning,
    this.stage, this.goto, this.time,
  ].map((rule: GrammarRule<Body>) => ({ ALT: () => this.SUBRULE(rule) }));

  private assignment = this.RULE("assignment", (): Assignment => {
    const first = this.peek();
    const target = this.SUBRULE(this.target);
    return { ...target, ...this.SUBRULE(this.definition), span: this.spanFrom(first) };
  });

  private definition = this.RULE("definition", (): Definition => ({
    drawn: this.takeOneOf("=", "~") === "~",
    value: this.SUBRULE(this.expression),
  }));

  private target = this.RULE("target", (expected?: string): Target => {
    const name = this.takeName(expected);
    const indices = this.OPTION({
      GATE: () => this.adjoins("["),
      DEF: () => {
        this.open("[");
        const binders = this.commaList(this.indexBinder);
        this.closeList("]");
        return binders;
      },
    });
    return { name, indices: indices ?? [] };
  });

  private indexBinder = this.RULE("indexBinder", (): IndexBinder => {
    const name = this.OPTION({
      GATE: () => this.peek(2).image === "in",
      DEF: () => {
        const index = this.takeName();
        this.take("in");
        return index;
      },
    });
    const set = this.OR<IndexBinder>({
      DEF: [
        {
          GATE: () => name !== undefined || this.atSet(),
          ALT: () => ({ set: this.SUBRULE(this.set) }),
          IGNORE_AMBIGUITIES: true,
        },
        { ALT: () => this.SUBRULE(this.oneIndex) },
      ],
      ERR_MSG: EXPECTED.set,
    });
    return name ? { name, ...set } : set;
  });

  private oneIndex = this.RULE("oneIndex", (): IndexBinder => {
    const member = this.SUBRULE(this.sum);
    return { single: true, set: { kind: "members", members: [member], span: member?.span } };
  });

  /** Whether the index ahead is a set, or a name that may be one, and not a number or a sum. */
  private atSet(): boolean {
    const isValue = isOneOf(this.peek(), "true", "false") || /^[\d.]/.test(this.peek().image);
    if (this.peek().image === "{" || (!isValue && isOneOf(this.peek(2), ",", "]"))) return true;
    for (let ahead = 1, depth = 0; ; ahead++) {
      const token = this.peek(ahead);
      if (token.image === ".." || token.image === "") return true;
      if (depth === 0 && isOneOf(token, ",", "]")) return false;
      depth += Number(isOpeningBracket(token)) - Number(isClosingBracket(token));
    }
  }

  private optionalUnit(): { unit?: string } {
    const unit = this.OPTION9(() => this.SUBRULE(this.unit));
    return unit ? { unit } : {};
  }

  private valueAfter(spelling: Spelling, occurrence = 0): Expression {
    this.take(spelling);
    return this.subrule(occurrence, this.expression);
  }

  private setAfter(spelling: Spelling): SetSyntax {
    this.take(spelling);
    return this.SUBRULE(this.set);
  }

  private pathAfter(spelling: Spelling): Path {
    this.take(spelling);
    const token = this.takeType(STRING, EXPECTED.path);
    return { text: token.image.slice(1, -1), span: this.spanFrom(token) };
  }
}
