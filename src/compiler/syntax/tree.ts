import type { Source, Span } from "../../base/diagnostics/source.js";

export interface Name {
  text: string;
  span: Span;
}

/** A quoted file name; `text` is without the quotes. */
export type Path = Name;

export type ArithmeticOperator = "+" | "-" | "*" | "/" | "^";
export type ComparisonOperator = "==" | "!=" | "<" | "<=" | ">" | ">=";

/** `for name in set where condition`. */
export interface ForClause {
  name: Name;
  set: SetSyntax;
  where?: Expression;
}

export interface Argument {
  name?: Name;
  value: Expression;
}

/** `key: value`, in a table, a `match` or a `categorical`. */
export interface Entry {
  key: Expression;
  value: Expression;
  /** Only the entries of a `categorical` can have any. */
  clauses: ForClause[];
}

/** How solving treats a continuous distribution. */
export type Rule = { span: Span } & (
  { kind: "nodes" | "quantiles"; count: Expression } | { kind: "rounded"; set: SetSyntax }
);

/** Distributions are expressions too: calls, `categorical`, and `if` or `match` over them. */
export type Expression = { span: Span } & (
  | { kind: "number"; value: number }
  | { kind: "boolean"; value: boolean }
  | { kind: "name"; name: Name }
  | { kind: "index"; name: Name; indices: Expression[] }
  | { kind: "next"; name: Name; indices: Expression[] }
  | { kind: "call"; name: Name; args: Argument[]; rule?: Rule }
  /** `sum(body for …)`. */
  | { kind: "aggregate"; name: Name; body: Expression; clauses: ForClause[] }
  /** `choice(SET)`, the one call that takes a set. */
  | { kind: "choice"; set: SetSyntax }
  | { kind: "negate" | "not"; operand: Expression }
  | { kind: "arithmetic"; operator: ArithmeticOperator; left: Expression; right: Expression }
  | { kind: "and" | "or"; left: Expression; right: Expression }
  /** A chain such as `a < b <= c`: one operand more than operators. */
  | { kind: "comparison"; operators: ComparisonOperator[]; operands: Expression[] }
  | { kind: "in"; element: Expression; set: SetSyntax }
  | { kind: "if"; condition: Expression; then: Expression; otherwise: Expression }
  | { kind: "match"; subject: Expression; entries: Entry[]; otherwise?: Expression }
  | { kind: "categorical"; entries: Entry[] }
  | { kind: "list"; items: Expression[] }
  /** `{closed: 0.01, open: 0.1}`. */
  | { kind: "table"; entries: Entry[] }
);

export type ExpressionOf<Kind extends Expression["kind"]> = Expression & { kind: Kind };

export type SetSyntax = { span: Span } & (
  | { kind: "range"; low: Expression; high: Expression; by?: Expression; points?: Expression }
  | { kind: "members"; members: Expression[] }
  /** `{exp(i / 10) for i in 0..40}`. */
  | { kind: "formula"; body: Expression; clauses: ForClause[] }
  /** A declared set, or `bool`. */
  | { kind: "named"; name: Name }
);

/** `[Patch]` or `[p in Patch]`. */
export interface IndexBinder {
  name?: Name;
  /** For the `[1]` of `next n[1]`, whose set has that one member. */
  single?: true;
  set: SetSyntax;
}

/** The name that a declaration or assignment is about, with its indices if it has any. */
export interface Target {
  name: Name;
  indices: IndexBinder[];
}

/** `= value`, or `~ value` where `drawn`. */
export interface Definition {
  drawn: boolean;
  value: Expression;
}

export type Assignment = Target & Definition & { span: Span };

/** One line of a `policy`; `stage` is the `growth` of `growth.treat = …`. */
export type PolicyLine = Assignment & { stage?: Name };

/** `total r, discount d, horizon n`, or `average r per q`. */
export interface Criterion {
  kind: "total" | "average";
  reward: Name;
  per?: Name;
  discount?: Expression;
  horizon?: Expression;
}

export type Declaration = {
  span: Span;
  /** The comment lines right above it, without their `#`, joined by newlines. */
  description?: string;
  /** The quoted text after its name, or for `time` the unit of time. */
  unit?: string;
} & (
  | (Target & {
      kind: "param";
      /** Absent where the values come from a file. */
      value?: Expression;
      from?: { path: Path; otherwise?: Expression };
      within?: SetSyntax;
    })
  | { kind: "set"; name: Name; set?: SetSyntax; from?: Path }
  | (Target & { kind: "state"; set: SetSyntax; grid: boolean; hidden: boolean; within?: true })
  | (Target & { kind: "action"; set: SetSyntax; within?: true })
  | { kind: "states" | "require" | "stop"; condition: Expression }
  /** A function has `parameters`, and then no indices. */
  | (Target & { kind: "let"; parameters?: Name[]; value: Expression })
  | (Target & Definition & { kind: "random" | "unknown" | "next" | "observe" })
  | { kind: "reward"; name: Name; atEnd: boolean; value: Expression }
  | { kind: "terminal"; name: Name; value: Expression }
  | { kind: "duration" | "goto"; value: Expression }
  /** With stages, `stage` is the first item: a name, or a call as for `goto`. */
  | { kind: "start"; stage?: Expression; assignments: Assignment[] }
  | { kind: "policy"; name: Name; lines: PolicyLine[] }
  | { kind: "import"; path: Path }
  | { kind: "time" }
  | { kind: "objective"; direction: "maximize" | "minimize"; criterion: Criterion }
  | { kind: "constraint"; criterion: Criterion; operator: "<=" | ">="; bound: Expression }
  | { kind: "learning"; mode: "active" | "passive" | "none"; points?: Expression }
  | { kind: "stage"; name: Name; declarations: Declaration[] }
);

export type DeclarationOf<Kind extends Declaration["kind"]> = Declaration & { kind: Kind };

export interface ModelFile {
  source: Source;
  /** The file's first comment. */
  description?: string;
  /** Those that parsed; one with a syntax error is left out. */
  declarations: Declaration[];
}
