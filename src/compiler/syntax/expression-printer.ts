import type { Doc } from "prettier";
import { builders, utils } from "prettier/doc";
import { type Separator, TokenPrinter } from "./token-printer.js";
import type { Entry, Expression, ExpressionOf, ForClause, SetSyntax } from "./tree.js";

const { conditionalGroup, fill, group, ifBreak, indent, line, softline } = builders;

export type Node = Expression | SetSyntax;

/** A pair of brackets that has been printed, with the indices of its two tokens. */
interface Brackets {
  open: number;
  close: number;
  isBraces: boolean;
  /** Whether the author began a new line after the first, which keeps the pair open. */
  isKeptOpen: boolean;
  contents: Doc;
}

const COLLECTIONS = ["list", "table", "match", "categorical"];
const APPLICATIONS = ["call", "aggregate", "choice"];

/** Operators of one level are laid out as one chain. A power is never broken. */
function levelOf(node: Node): string | undefined {
  if (node.kind === "and" || node.kind === "or" || node.kind === "comparison") return node.kind;
  if (node.kind !== "arithmetic" || node.operator === "^") return undefined;
  return "+-".includes(node.operator) ? "sum" : "product";
}

function operandsOf(node: Expression): Expression[] {
  if (!("left" in node)) return (node as ExpressionOf<"comparison">).operands;
  const { left, right, span } = node;
  const continues = levelOf(left) === levelOf(node) && left.span.start === span.start;
  return [...(continues ? operandsOf(left) : [left]), right];
}

function isAtom(node: Node): boolean {
  return node.kind === "negate" ? isAtom(node.operand) : /^(number|name|boolean)$/.test(node.kind);
}

export abstract class ExpressionPrinter extends TokenPrinter {
  /** In the order in which they close. */
  private readonly printed: Brackets[] = [];
  /** The width of a line that continues the present declaration. */
  protected abstract room: number;

  /** The keywords and signs that lead up to a node. */
  protected wordsBefore({ span }: Node): Doc {
    const words: Doc[] = [];
    while (this.peek().start < span.start && this.peek().image !== "(")
      words.push(this.word(this.peek().image === ":" ? "" : " "));
    return words;
  }

  /** The words up to a node, and the node. */
  protected through(node: Node | undefined): Doc {
    return node ? [this.wordsBefore(node), this.gap(" "), this.node(node)] : "";
  }

  /** The same, but a formula of several parts moves to a line of its own before it breaks. */
  protected labelled(node: Expression): Doc {
    if (node.kind !== "if" && !levelOf(node)) return this.through(node);
    const label = this.wordsBefore(node);
    return this.isBracketed(node) ? [label, this.through(node)] : [label, this.below(node)];
  }

  private below(node: Expression): Doc {
    return group(indent([this.gap(line), this.node(node, true)]));
  }

  /**
   * A declaration's formula, in the first way that fits: on its line; whole on the next; opened at
   * the brackets that hold most of it; or broken, below.
   */
  protected formula(node: Expression): Doc {
    const label = this.wordsBefore(node);
    if (COLLECTIONS.includes(node.kind) && !this.hasComments(this.at, this.at + 1))
      return [label, this.through(node)];
    const [from, earlier] = [this.at, this.printed.length];
    const below = indent([this.gap(line), this.node(node, true)]);
    const hugging = this.hugging(node, from, this.printed.splice(earlier));
    // Prettier would measure a way only as far as its first break.
    const fitsBelow = this.flat(from, this.at).trimStart().length <= this.room;
    if (!hugging || (fitsBelow && !utils.willBreak(below))) return [label, group(below)];
    return [label, conditionalGroup([hugging, group(below, { shouldBreak: true })])];
  }

  private hugging(node: Expression, from: number, pairs: Brackets[]): Doc | undefined {
    const large = pairs.filter(({ open, close }) => 3 * (close - open + 1) > 2 * (this.at - from));
    const [inner, outer] = [large.at(-2), large.at(-1)];
    if (!outer || node.kind === "if") return undefined;
    if (outer.close < this.at - 1 && !APPLICATIONS.includes(node.kind)) return undefined;
    const { open, close, contents } =
      inner?.isBraces && inner.close === outer.close - 1 ? inner : outer;
    const isApart = (pair: Brackets): boolean => pair.close < open || pair.open > close;
    if (pairs.some((pair) => pair.isKeptOpen && isApart(pair))) return undefined;
    if (this.hasComments(from, open + 1) || this.hasComments(close + 1, this.at)) return undefined;
    const opened = group(contents, { shouldBreak: true });
    return [this.flat(from, open + 1), opened, this.flat(close + 1, this.at)];
  }

  private brackets(inside: () => Doc, separator: Separator, mayKeepOpen = false): Doc {
    const [open, isBraces] = [this.at, this.peek().image === "{"];
    const opening = this.word(separator);
    const isEmpty = ")]}".includes(this.peek().image);
    const isKeptOpen = mayKeepOpen && !isEmpty && this.peek().startsLine;
    const body = isEmpty ? this.comments() : [this.gap(softline), inside(), this.comments()];
    const contents = [indent(body), body.length > 0 ? softline : "", this.bare()];
    this.printed.push({ open, close: this.at - 1, isBraces, isKeptOpen, contents });
    return [opening, group(contents, { shouldBreak: isKeptOpen })];
  }

  /** In brackets, on one line or one to a line. */
  protected list<Item>(items: Item[], print: (item: Item) => Doc, separator: Separator = ""): Doc {
    const inside = (): Doc => [items.map((item) => [this.gap(line), print(item)]), ifBreak(",")];
    return this.brackets(inside, separator, separator === " ");
  }

  /** Plain numbers and labels fill their lines. */
  private collection(items: Expression[]): Doc {
    if (!items.every(isAtom)) return this.list(items, (item) => this.node(item), " ");
    const inside = (): Doc => {
      const parts = items.flatMap((item) => [this.gap(line), [this.node(item), this.comma()]]);
      return ifBreak(fill([...parts.slice(1, -1), [parts.at(-1)!, ","]]), parts);
    };
    return this.brackets(inside, " ", true);
  }

  private clauses(clauses: ForClause[]): Doc {
    return clauses.map(({ set, where }) => [
      this.word(line),
      this.through(set),
      this.through(where),
    ]);
  }

  private entry({ key, value, clauses }: Entry): Doc {
    return [this.node(key), group([this.labelled(value), indent(this.clauses(clauses))])];
  }

  private chain(node: Expression, startsLine: boolean): Doc {
    const [first, ...others] = operandsOf(node);
    const head = this.node(first);
    const rest = others.map((operand) => [this.operator(), this.gap(" "), this.node(operand)]);
    return group([head, startsLine ? rest : indent(rest)]);
  }

  private conditional(node: Expression): Doc {
    const arms: Doc[] = [];
    for (; node.kind === "if" && this.peek().image === "if"; node = node.otherwise) {
      arms.push(this.word(), this.through(node.condition), this.word(), this.below(node.then));
      arms.push(this.word(line));
    }
    return group([arms, this.below(node)]);
  }

  /** The tree has no node for round brackets, but a node's span leaves out those around it. */
  private isBracketed({ span }: Node): boolean {
    return this.peek().start < span.start;
  }

  /** What goes before the node has been printed. */
  protected node(node: Node, startsLine = false): Doc {
    if (this.isBracketed(node)) return this.brackets(() => this.node(node, true), "");
    if (levelOf(node)) return this.chain(node as Expression, startsLine);
    const indexed = (indices: Expression[]): Doc =>
      indices.length > 0 ? this.list(indices, (index) => this.node(index)) : "";
    switch (node.kind) {
      case "index":
        return [this.word(), indexed(node.indices)];
      case "next":
        return [this.word(), this.word(), indexed(node.indices)];
      case "call":
        return [
          this.word(),
          this.list(node.args, ({ name, value }) =>
            name ? this.labelled(value) : this.node(value),
          ),
          this.through(node.rule?.kind === "rounded" ? node.rule.set : node.rule?.count),
        ];
      case "aggregate":
        return [
          this.word(),
          this.brackets(() => [this.node(node.body, true), this.clauses(node.clauses)], ""),
        ];
      case "choice":
        return [this.word(), this.brackets(() => this.node(node.set), "")];
      case "negate":
        return [this.word(), this.gap(""), this.node(node.operand)];
      case "not":
        return this.through(node.operand);
      case "arithmetic":
        return [this.node(node.left), this.through(node.right)];
      case "in":
        return [this.node(node.element), this.through(node.set)];
      case "if":
        return this.conditional(node);
      case "match": {
        const cases = [...node.entries, ...(node.otherwise ? [node.otherwise] : [])];
        const print = (item: Entry | Expression): Doc =>
          "key" in item ? this.entry(item) : this.labelled(item);
        return [this.through(node.subject), this.list(cases, print, " ")];
      }
      case "categorical":
        return [this.word(), this.list(node.entries, (entry) => this.entry(entry), " ")];
      case "table":
        return this.list(node.entries, (entry) => this.entry(entry), " ");
      case "list":
        return this.collection(node.items);
      case "members":
        return this.collection(node.members);
      case "formula":
        return this.brackets(() => [this.node(node.body, true), this.clauses(node.clauses)], " ");
      case "range": {
        const low = this.node(node.low);
        // Without spaces, `0 .. .5` would have three dots in a row.
        const space = this.peek(1).image.startsWith(".") ? " " : "";
        const high = [this.word(space), this.gap(space), this.node(node.high)];
        return [low, high, this.through(node.by ?? node.points)];
      }
      default:
        return this.word();
    }
  }
}
