import type { Doc } from "prettier";
import { builders } from "prettier/doc";
import { ExpressionPrinter } from "./expression-printer.js";
import type {
  Assignment,
  Declaration,
  DeclarationOf,
  Expression,
  IndexBinder,
  PolicyLine,
  SetSyntax,
  Target,
} from "./tree.js";

const { group, hardline, indent, line } = builders;

interface Measures {
  printWidth: number;
  tabWidth: number;
}

/** Lays out one file that has no syntax error. */
export class ModelPrinter extends ExpressionPrinter {
  protected room: number;
  private readonly tabWidth: number;

  constructor(text: string, { printWidth, tabWidth }: Measures) {
    super(text);
    this.room = printWidth - tabWidth;
    this.tabWidth = tabWidth;
  }

  file(declarations: Declaration[]): Doc {
    const lines = this.items(declarations, (declaration) => this.declaration(declaration));
    return lines.length > 0 ? [lines, hardline] : "";
  }

  private items<Item>(items: Item[], print: (item: Item) => Doc): Doc[] {
    return [
      ...items.map((item, k) => [
        this.linesBefore({ isFirst: k === 0, isEnd: false }),
        print(item),
      ]),
      ...this.linesBefore({ isFirst: items.length === 0, isEnd: true }),
    ];
  }

  private block<Item>(items: Item[], print: (item: Item) => Doc): Doc {
    const header = [this.word(), this.word(), this.word()];
    this.room -= this.tabWidth;
    const lines = this.items(items, print);
    this.room += this.tabWidth;
    return [header, indent(lines), lines.length > 0 ? hardline : "", this.bare()];
  }

  private wordsUpTo(end: number): Doc {
    const words: Doc[] = [];
    while (this.peek().start < end) words.push(this.word());
    return words;
  }

  /** With the keywords before it. */
  private target({ name, indices }: Target): Doc {
    const words = this.wordsUpTo(name.span.end);
    const print = ({ set, single }: IndexBinder): Doc =>
      this.through(single && set.kind === "members" ? set.members[0] : set);
    return indices.length > 0 ? [words, this.list(indices, print)] : words;
  }

  private policyLine(line: PolicyLine): Doc {
    const stage = line.stage ? [this.word(), this.word(""), this.gap("")] : "";
    return [stage, this.target(line), this.formula(line.value)];
  }

  private start({ stage, assignments }: DeclarationOf<"start">): Doc {
    const keyword = this.word();
    const items: (Expression | Assignment)[] = stage ? [stage, ...assignments] : assignments;
    const printed = items.map((item) => [
      this.gap(items.length > 1 ? line : " "),
      "kind" in item ? this.node(item) : [this.target(item), this.labelled(item.value)],
    ]);
    return [keyword, items.length > 1 ? group(indent(printed)) : printed];
  }

  /** A range that does not fit moves below with its `in` or `within`; braces open where they are. */
  private values(set: SetSyntax | undefined): Doc {
    return set?.kind === "range"
      ? group(indent([this.gap(line), this.through(set)]))
      : this.through(set);
  }

  private inOrder(values: (Expression | undefined)[]): Doc {
    const given = values.filter((value) => value !== undefined);
    return given.sort((a, b) => a.span.start - b.span.start).map((value) => this.through(value));
  }

  private declaration(declaration: Declaration): Doc {
    const head = "indices" in declaration ? this.target(declaration) : "";
    const isTarget = "indices" in declaration && !("parameters" in declaration);
    const unit = isTarget && declaration.unit ? this.word() : "";
    return [head, unit, this.body(declaration), this.wordsUpTo(declaration.span.end)];
  }

  /** From after the name and its indices, up to the end of the last formula or set. */
  private body(node: Declaration): Doc {
    switch (node.kind) {
      case "stage":
        return this.block(node.declarations, (declaration) => this.declaration(declaration));
      case "policy":
        return this.block(node.lines, (line) => this.policyLine(line));
      case "start":
        return this.start(node);
      case "param":
        return [
          node.value ? this.formula(node.value) : this.through(node.from!.otherwise),
          this.values(node.within),
        ];
      case "set":
        return this.through(node.set);
      case "state":
      case "action":
        return this.values(node.set);
      case "let":
        return [
          node.parameters ? this.list(node.parameters, () => this.word()) : "",
          this.formula(node.value),
        ];
      case "objective":
        return this.inOrder([node.criterion.discount, node.criterion.horizon]);
      case "constraint":
        return this.inOrder([node.bound, node.criterion.discount]);
      case "learning":
        return this.through(node.points);
      case "import":
      case "time":
        return "";
      default:
        return this.formula("condition" in node ? node.condition : node.value);
    }
  }
}
