// The body of the function that gives a model's equations. `solve` runs it and `compile` writes it out.
import { nodesOf } from "../model/model.js";
import { drawsUnder, type Node } from "../model/node.js";
import type { Planned } from "../plan/plan.js";
import type { Summation } from "../plan/summation.js";
import { Block } from "./block.js";
import { bodyText, summationLines } from "./loops.js";
import { identifierFrom } from "./names.js";
import { Writer } from "./writer.js";

function list(items: string[], names: string[] = []): string {
  const described = items.map((item, k) =>
    names[k] === undefined ? item : `// ${names[k]}\n${item}`,
  );
  return `[\n${described.join(",\n")}\n]`;
}

export function equationsBody(planned: Planned, typed: boolean): string {
  const { model, plan, slots } = planned;
  const { graph, objective } = model;
  const writer = new Writer(planned, typed);
  const unknowns = model.unknowns.map(({ node }) => node);

  /** In simulation, the unknowns have been drawn already. */
  const blockFor = (roots: Node[], truth: Node[] = []): Block => {
    const outside = (node: Node): string | undefined =>
      node.op === "draw" && truth.includes(node)
        ? `unknowns[${truth.indexOf(node)}]`
        : writer.inFunction.outside(node);
    const block = new Block({ ...writer.inFunction, outside }, roots);
    block.declareReady();
    return block;
  };
  const formula = (root: Node): string => {
    const block = blockFor([root]);
    return `(x) => ${bodyText(block, block.textOf(root))}`;
  };
  const tuple = (roots: Node[], truth?: Node[]): string => {
    const block = blockFor(roots, truth);
    return bodyText(block, `[${roots.map(block.textOf).join(", ")}]`);
  };
  const rowFilling = (summation: Summation): string => {
    const add = (p: string, values: string[]): string =>
      values.length === 1
        ? `row.add(${p}, ${values[0]});`
        : `row.addAll(${p}, [${values.join(", ")}]);`;
    return `{\n${summationLines(writer, summation, add).join("\n")}\n}`;
  };
  const step = (): string => {
    const [next, rewards] = [
      nodesOf(model.next),
      model.rewards.map((reward) => reward.step?.node ?? graph.constant(0)),
    ];
    const block = blockFor([...next, ...rewards], unknowns);
    const stores = (array: string, roots: Node[]): string[] =>
      roots.map((root, k) => `${array}[${k}] = ${block.textOf(root)};`);
    return `{\n${[...block.lines, ...stores("next", next), ...stores("rewards", rewards)].join("\n")}\n}`;
  };
  const drawUnknowns = (): string => {
    const compute = (node: Node, textOf: (arg: Node) => string): string => {
      const text = writer.inFunction.compute(node, textOf);
      return node.op === "draw" ? `settle(${unknowns.indexOf(node)}, ${text})` : text;
    };
    const block = new Block({ ...writer.inFunction, compute }, drawsUnder(unknowns));
    block.declareReady();
    return `{\n${block.lines.join("\n")}\n}`;
  };

  const rewardNames = model.rewards.map(({ name }) => identifierFrom(name));
  const targetNames = plan.factors.map(({ targets }) =>
    targets.map((slot) => identifierFrom(slots.variables[slot].name)).join(", "),
  );
  const members = {
    discount: writer.inFunction.outside(objective?.discount ?? graph.constant(1)),
    horizon: writer.inFunction.outside(objective?.horizon ?? graph.constant(Infinity)),
    exists: formula(graph.all(nodesOf(model.existence))),
    stops: list(nodesOf(model.stops).map(formula)),
    allows: formula(planned.allows),
    possible: formula(planned.possible),
    rewards: list(planned.means.map(formula), rewardNames),
    terminals: list(
      model.rewards.map(({ terminal }) => formula(terminal?.node ?? graph.constant(0))),
      rewardNames,
    ),
    factors: list(
      planned.factors.map((summation) => `(x, row) => ${rowFilling(summation)}`),
      targetNames,
    ),
    rowKey: planned.rowKey && formula(planned.rowKey),
    tables: list(planned.tables.map(formula)),
    policies: list(
      model.policies.map(({ actions }) => `(x) => ${tuple(nodesOf(actions))}`),
      model.policies.map(({ name }) => identifierFrom(name)),
    ),
    start: planned.start && `(x, row) => ${rowFilling(planned.start)}`,
    drawUnknowns: `(x, draw, settle) => ${drawUnknowns()}`,
    drawStart: model.start && `(x, unknowns, draw) => ${tuple(nodesOf(model.start), unknowns)}`,
    step: `(x, unknowns, draw, next, rewards) => ${step()}`,
  };
  const entries = Object.entries(members).flatMap(([key, text]) =>
    text ? [`${key}: ${text},`] : [],
  );
  return [...writer.preamble(), "return {", ...entries, "};"].join("\n");
}
