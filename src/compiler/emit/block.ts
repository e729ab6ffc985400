import { isExpectation, isNumeric, type Node, reachable } from "../model/node.js";

/** Deeper expressions are cut into named pieces, for the reader's sake and the JavaScript parser's. */
const DEEPEST = 7;

/** What a block needs from the module around it. */
export interface Surroundings {
  random: bigint;
  nameOf(node: Node): string;
  /** The text of a node that is declared outside the block, or needs no declaration. */
  outside(node: Node): string | undefined;
  /** The text that computes a node; `textOf` gives that of an argument. */
  compute(node: Node, textOf: (arg: Node) => string): string;
}

/** The statements of one function. A value gets a name if it has one, is used twice, or outlives a loop. */
export class Block {
  readonly lines: string[] = [];
  private readonly declared = new Set<Node>();
  private pending: Node[];

  /** `carried` values are named. Once loops are closed and opened again, only numbers can be. */
  constructor(
    private readonly around: Surroundings,
    roots: Node[],
    carried: Node[] = [],
  ) {
    const isOutside = (node: Node): boolean => around.outside(node) !== undefined;
    const nodes = reachable(roots, (node) => isOutside(node) || isExpectation(node)).filter(
      (node) => !isOutside(node),
    );
    const uses = new Map<Node, number>(roots.map((root) => [root, 0]));
    const use = (node: Node, count: number): unknown =>
      uses.set(node, (uses.get(node) ?? 0) + count);
    roots.forEach((root) => use(root, 1));
    carried.forEach((node) => use(node, 2));
    for (const node of nodes.filter((user) => !isExpectation(user))) {
      node.args.forEach((arg, k) => {
        const isHoisted =
          (arg.reads & around.random) !== (node.reads & around.random) && node.op !== "draw";
        const isTestedTwice = node.op === "if" && k === 0 && !arg.range.defined;
        use(arg, isHoisted || isTestedTwice || node.op === "draw" ? 2 : 1);
      });
    }
    const depths = new Map<Node, number>();
    this.pending = nodes.filter((node) => {
      const depth =
        1 + node.args.reduce((deepest, arg) => Math.max(deepest, depths.get(arg) ?? 0), 0);
      const canBeNamed =
        carried.length === 0 || isNumeric(node) || (node.reads & around.random) === 0n;
      const isNamed =
        canBeNamed && (node.name !== undefined || uses.get(node)! > 1 || depth > DEEPEST);
      depths.set(node, isNamed ? 0 : depth);
      return isNamed;
    });
  }

  textOf = (node: Node): string => this.known(node) ?? this.around.compute(node, this.textOf);

  known(node: Node): string | undefined {
    return this.declared.has(node) ? this.around.nameOf(node) : this.around.outside(node);
  }

  declare(node: Node, text = this.around.compute(node, this.textOf)): void {
    this.lines.push(`const ${this.around.nameOf(node)} = ${text};`);
    this.declared.add(node);
  }

  /** Declares only what one root needs, whose draws have all been made. */
  declareFor(root: Node): void {
    const needed = new Set(reachable([root], isExpectation));
    for (const node of this.pending)
      if (needed.has(node) && !this.declared.has(node)) this.declare(node);
  }

  /** Declares what needs no draws but these. */
  declareReady(drawn = this.around.random): void {
    const waits = (node: Node): boolean => (node.reads & this.around.random & ~drawn) !== 0n;
    for (const node of this.pending)
      if (!waits(node) && !this.declared.has(node)) this.declare(node);
    this.pending = this.pending.filter(waits);
  }
}
