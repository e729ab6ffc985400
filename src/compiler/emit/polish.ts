// Edits of a module's equations that matter only to a reader and to TypeScript's strictest checks.
import { type FunctionDeclaration, type SourceFile, ts } from "ts-morph";
import * as scalar from "../../base/math/scalar.js";

type Edit = { span: { start: number; length: number }; newText: string };
type Inner = ts.ArrowFunction | ts.FunctionDeclaration;

/** A longer part of a formula reads better with a name, even a made-up one. */
const LONGEST_FOLDED = 90;

function replacing(node: ts.Node, newText: string, end = node.end): Edit {
  const start = node.getStart();
  return { span: { start, length: end - start }, newText };
}

function inserting(start: number, newText: string): Edit {
  return { span: { start, length: 0 }, newText };
}

function isInner(node: ts.Node): node is Inner {
  return ts.isArrowFunction(node) || ts.isFunctionDeclaration(node);
}

/** It does not look inside a node for which `enters` is false. */
function within<Kind extends ts.Node>(
  root: ts.Node,
  isWanted: (node: ts.Node) => node is Kind,
  enters: (node: ts.Node) => boolean = () => true,
): Kind[] {
  const found: Kind[] = [];
  const visit = (node: ts.Node): void => {
    if (isWanted(node)) found.push(node);
    if (enters(node)) node.forEachChild(visit);
  };
  visit(root);
  return found;
}

/** As opposed to the name of a field. */
function isVariable(node: ts.Node): node is ts.Identifier {
  const { parent } = node;
  const isField =
    (ts.isPropertyAccessExpression(parent) || ts.isPropertyAssignment(parent)) &&
    parent.name === node;
  return ts.isIdentifier(node) && !isField;
}

function variablesIn(root: ts.Node): Map<string, ts.Identifier[]> {
  const uses = new Map<string, ts.Identifier[]>();
  for (const node of within(root, isVariable))
    if (!uses.get(node.text)?.push(node)) uses.set(node.text, [node]);
  return uses;
}

/** Puts each of these constants where it is used, if that is one place outside the functions. */
function inlined(root: Inner, names: Set<string>): Edit[] {
  const uses = variablesIn(root.body!);
  const isOnce = (name: string): boolean =>
    names.has(name) &&
    uses.get(name)?.length === 2 &&
    ts.findAncestor(uses.get(name)![1], isInner) === root;
  return [...names].filter(isOnce).flatMap((name) => {
    const [declared, used] = uses.get(name)!;
    const { initializer, parent } = declared.parent as ts.VariableDeclaration;
    // One that holds another waits for the next round.
    if (within(initializer!, isVariable).some(({ text }) => isOnce(text))) return [];
    return [
      replacing(parent.parent, "", parent.parent.end + 1),
      replacing(used, initializer!.getText()),
    ];
  });
}

/** Whether it has the same value wherever in its block it is worked out, and does nothing else. */
function isMovable(node: ts.Node, changing: Set<string>): boolean {
  const all = (parts: readonly ts.Node[]): boolean =>
    parts.every((part) => isMovable(part, changing));
  if (ts.isIdentifier(node)) return !changing.has(node.text);
  if (ts.isParenthesizedExpression(node)) return all([node.expression]);
  if (ts.isPrefixUnaryExpression(node)) return all([node.operand]);
  if (ts.isBinaryExpression(node)) return all([node.left, node.right]);
  if (ts.isConditionalExpression(node)) return all([node.condition, node.whenTrue, node.whenFalse]);
  if (!ts.isCallExpression(node)) return ts.isNumericLiteral(node);
  const callee = node.expression.getText();
  return (callee.startsWith("Math.") || Object.hasOwn(scalar, callee)) && all(node.arguments);
}

/** Puts a part of a formula that the model gave no name back in its place, if it has one use in the same loop. */
function folded(root: Inner, unnamed: Set<string>): Edit[] {
  const changing = new Set(
    within(root, ts.isVariableDeclaration).flatMap(({ parent, name }) =>
      parent.flags & ts.NodeFlags.Const ? [] : name.getText(),
    ),
  );
  const loopOf = (node: ts.Node): ts.Node | undefined =>
    ts.findAncestor(node, (own) => isInner(own) || ts.isIterationStatement(own, false));
  const pending = new Map<ts.Node, Edit>();
  const removals: Edit[] = [];
  const usesIn = new Map<ts.Node, Map<string, ts.Identifier[]>>();
  for (const {
    name,
    initializer,
    parent: { parent: statement },
  } of within(root, ts.isVariableDeclaration)) {
    if (!unnamed.has(name.getText()) || !initializer || !isMovable(initializer, changing)) continue;
    const block = statement.parent;
    if (!usesIn.has(block)) usesIn.set(block, variablesIn(block));
    const [, used, another] = usesIn.get(block)!.get(name.getText())!;
    if (
      !used ||
      another ||
      loopOf(used) !== loopOf(statement) ||
      ts.isShorthandPropertyAssignment(used.parent)
    )
      continue;
    const parts = within(initializer, isVariable).filter((own) => pending.has(own));
    const start = initializer.getStart();
    const text = parts.reduceRight(
      (whole, part) =>
        whole.slice(0, part.getStart() - start) +
        pending.get(part)!.newText +
        whole.slice(part.end - start),
      initializer.getText(),
    );
    if (text.length > LONGEST_FOLDED) continue;
    for (const part of parts) pending.delete(part);
    pending.set(used, replacing(used, `(${text})`));
    removals.push({
      span: { start: statement.pos, length: statement.end - statement.pos },
      newText: "",
    });
  }
  return [...removals, ...pending.values()];
}

/** A mean over no draws has the weight 1. */
function withoutUnitFactors(root: Inner): Edit[] {
  return within(root, ts.isBinaryExpression).flatMap(({ left, operatorToken }) =>
    operatorToken.kind === ts.SyntaxKind.AsteriskToken &&
    ts.isNumericLiteral(left) &&
    left.text === "1"
      ? replacing(left, "", operatorToken.end)
      : [],
  );
}

/** A name needs no number in a function that has no namesake of it. */
function unnumbered(root: Inner, stems: Map<string, string>): Edit[] {
  const isFormula = (node: ts.Node): node is Inner =>
    isInner(node) && node.parameters[0]?.name.getText() === "x";
  return within(root, isFormula, (node) => !isFormula(node)).flatMap((formula) => {
    const uses = variablesIn(formula);
    const declared = within(formula, ts.isVariableDeclaration).map(({ name }) => name.getText());
    return [...new Set(declared)].flatMap((name) => {
      const stem = stems.get(name);
      if (stem === undefined || uses.has(stem)) return [];
      uses.set(stem, []);
      return uses.get(name)!.map((use) => replacing(use, stem));
    });
  });
}

/** Drops the last parameters where they are not read, and marks any before those. */
function withoutIdleParameters(root: Inner): Edit[] {
  return within(root, isInner).flatMap(({ parameters, body }) => {
    const areRead = parameters.map(({ name }) => {
      const text = name.getText();
      const hides = (node: ts.Node): boolean =>
        isInner(node) && node.parameters.some((own) => own.name.getText() === text);
      return within(body!, isVariable, (node) => !hides(node)).some((use) => use.text === text);
    });
    const kept = areRead.lastIndexOf(true) + 1;
    const marks = parameters
      .slice(0, kept)
      .flatMap((own, k) => (areRead[k] ? [] : inserting(own.getStart(), "_")));
    if (kept === parameters.length) return marks;
    // A function that is called by its name is given all its arguments.
    if (ts.isFunctionDeclaration(body!.parent) && body!.parent !== root)
      return parameters.flatMap((own, k) => (areRead[k] ? [] : inserting(own.getStart(), "_")));
    const start = kept > 0 ? parameters[kept - 1].end : parameters.pos;
    return [...marks, { span: { start, length: parameters.end - start }, newText: "" }];
  });
}

/** Every position that generated code reads is within its list. */
function asserted(root: Inner): Edit[] {
  const isSpared = (node: ts.Node): boolean =>
    ts.isBinaryExpression(node.parent) &&
    node.parent.left === node &&
    [ts.SyntaxKind.EqualsToken, ts.SyntaxKind.QuestionQuestionToken].includes(
      node.parent.operatorToken.kind,
    );
  return within(root, ts.isElementAccessExpression).flatMap((node) =>
    isSpared(node) ? [] : inserting(node.end, "!"),
  );
}

export interface Polish {
  /** Constants that only pass a value on. */
  plumbing: Set<string>;
  /** The names that were made up for parts of formulas. */
  unnamed: Set<string>;
  /** The names that have a number, each with what it would be without. */
  stems: Map<string, string>;
  /** For members of the equations that are lists, the comment to put above each element in place of its own. */
  comments: Record<string, (string | undefined)[]>;
  /** What each of a step's results is. */
  results: string[];
}

function commented(root: Inner, { comments, results }: Polish): Edit[] {
  const above = within(root, ts.isPropertyAssignment).flatMap(({ name, initializer }) => {
    const texts = comments[name.getText()];
    if (!texts || !ts.isArrayLiteralExpression(initializer)) return [];
    return initializer.elements.flatMap((element, k) =>
      texts[k]
        ? {
            span: { start: element.pos, length: element.getStart() - element.pos },
            newText: `\n${texts[k]}\n`,
          }
        : [],
    );
  });
  const beside = within(root, ts.isExpressionStatement).flatMap((statement) => {
    const position = /^out\[(\d+)\] =/.exec(statement.getText())?.[1];
    return position ? inserting(statement.end, ` // ${results[Number(position)]}`) : [];
  });
  return [...above, ...beside];
}

export function polish(file: SourceFile, polishing: Polish): void {
  const equations = (): FunctionDeclaration => file.getFunctionOrThrow("equations");
  const rounds = [
    (root: Inner) => inlined(root, polishing.plumbing),
    (root: Inner) => inlined(root, polishing.plumbing),
    (root: Inner) => folded(root, polishing.unnamed),
    withoutUnitFactors,
    (root: Inner) => unnumbered(root, polishing.stems),
    (root: Inner) => [
      ...withoutIdleParameters(root),
      ...asserted(root),
      ...commented(root, polishing),
    ],
  ];
  for (const round of rounds) file.applyTextChanges(round(equations().compilerNode));
}
