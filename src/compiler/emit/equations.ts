// The body of the function that gives a model's equations. `solve` runs it and `compile` writes it out.
import { type Clause, isStaged, nodesOf, type Step } from "../model/model.js";
import { drawsUnder, isNumeric, type Node, reachable } from "../model/node.js";
import { type Formulas, readsBeliefs } from "../plan/formulas.js";
import { isIntegrated } from "../plan/outcomes.js";
import type { Planned } from "../plan/plan.js";
import type { Summation } from "../plan/summation.js";
import { Block } from "./block.js";
import { constraintsText } from "./constraints.js";
import { bodyText, summationLines } from "./loops.js";
import { identifierFrom } from "./names.js";
import { Writer } from "./writer.js";

const MOST_SUMMARIES = 32;

function list(items: string[], names: string[] = []): string {
  const described = items.map((item, k) => (names[k] ? `// ${names[k]}\n${item}` : item));
  return `[\n${described.join(",\n")}\n]`;
}

/** What one simulated step gives, in the order of `Equations.step`. */
export function stepResults({
  next,
  observations,
  rewards,
  duration,
}: Step): (Clause | undefined)[] {
  return [
    ...next,
    ...observations,
    duration,
    ...rewards.map(({ step }) => step),
    ...rewards.map(({ end }) => end),
  ];
}

/** The `let`s that read several states and nothing else, those that read most first. */
function summariesOf({ model, slots }: Planned): Node[] {
  const seen = model.states.reduce((bits, { bit }) => bits | bit, 0n) & ~model.graph.unseen;
  const width = ({ reads }: Node): number => (reads & ~seen ? 0 : slots.of(reads).length);
  return reachable(nodesOf(model.steps.flatMap(stepResults)))
    .filter(
      (node) => node.name && isNumeric(node) && width(node) > 1 && !readsBeliefs(model, [node]),
    )
    .sort((a, b) => width(b) - width(a))
    .filter(
      ({ name }, k, all) =>
        k < MOST_SUMMARIES && all.every((other, j) => j === k || other.name !== name),
    );
}

export function equationsBody(planned: Planned, typed: boolean): string {
  const { model, plan, slots, formulas } = planned;
  const { graph, objective } = model;
  const writer = new Writer(planned, typed);
  const zero = graph.constant(0);
  const slotOf = ({ variable }: Node): string => `x[${slots.variables.indexOf(variable!)}]`;

  const blockFor = (roots: Node[], drawn?: bigint): Block => {
    // Outside the sums of solving, the unknowns have been drawn already.
    const outside = (node: Node): string | undefined =>
      node.op === "draw" && node.variable!.role === "unknown"
        ? slotOf(node)
        : writer.inFunction.outside(node);
    const block = new Block({ ...writer.inFunction, outside }, roots);
    block.declareReady(drawn);
    return block;
  };
  const formula = (root: Node): string => {
    const block = blockFor([root]);
    return `(x) => ${bodyText(block, block.textOf(root))}`;
  };
  const existence = (): string => {
    const exact = graph.all(nodesOf(model.existence));
    if (!planned.pruning) return formula(exact);
    const { test, uppers } = planned.pruning;
    const outside = (node: Node): string | undefined =>
      uppers.includes(node) ? `upper[${uppers.indexOf(node)}]` : writer.inFunction.outside(node);
    const [box, point] = [new Block({ ...writer.inFunction, outside }, [test]), blockFor([exact])];
    box.declareReady();
    const forBox = `if (upper) {\n${[...box.lines, `return ${box.textOf(test)};`].join("\n")}\n}`;
    const lines = [forBox, ...point.lines, `return ${point.textOf(exact)};`];
    return `(x, upper${typed ? "?: Point" : ""}) => {\n${lines.join("\n")}\n}`;
  };
  const tuple = (roots: Node[]): string => {
    const block = blockFor(roots);
    return bodyText(block, `[${roots.map(block.textOf).join(", ")}]`);
  };
  const rowFilling = (summation: Summation, always = false): string => {
    const add = (p: string, values: string[]): string =>
      values.length === 1 && !always
        ? `row.add(${p}, ${values[0]});`
        : `row.addAll(${p}, [${values.join(", ")}]);`;
    const observes = reachable(summation.roots).some(({ op }) => op === "observed");
    const lines = summationLines(writer, summation, add);
    return `(x, row${observes ? ", evidence" : ""}) => {\n${lines.join("\n")}\n}`;
  };
  const step = ({ step }: Formulas): string => {
    const results = stepResults(step);
    const block = blockFor(nodesOf(results), 0n);
    block.lines.push("do {");
    block.declareReady();
    const absent = (k: number): string =>
      k < step.next.length + step.observations.length ? "NaN" : "0";
    const stores = results.map(
      (clause, k) => `out[${k}] = ${clause ? block.textOf(clause.node) : absent(k)};`,
    );
    return `(x, draw, out, again) => {\n${[...block.lines, ...stores].join("\n")}\n} while (again?.());\n}`;
  };
  const drawUnknowns = (): string => {
    const priors = model.unknowns.map(({ prior }) => prior);
    const compute = (node: Node, textOf: (arg: Node) => string): string => {
      const text =
        node.op === "draw" && !isIntegrated(node)
          ? `draw(${writer.library("discretised")}(${textOf(node.args[0])}))`
          : writer.inFunction.compute(node, textOf);
      return priors.includes(node) ? `(truths[${priors.indexOf(node)}] ?? ${text})` : text;
    };
    const block = new Block({ ...writer.inFunction, compute }, drawsUnder(priors));
    block.declareReady();
    return `(x, draw, truths) => ${bodyText(block, `[${priors.map(block.textOf).join(", ")}]`)}`;
  };
  const staged = (write: (formulas: Formulas) => string): string =>
    isStaged(model)
      ? `${writer.library("byStage")}(${list(
          formulas.map(write),
          formulas.map(({ step }) => identifierFrom(step.name!)),
        )})`
      : write(formulas[0]);
  const eachStaged = (names: string[], write: (formulas: Formulas, k: number) => string): string =>
    list(
      names.map((_, k) => staged((stage) => write(stage, k))),
      names.map((name) => name && identifierFrom(name)),
    );

  const quantityNames = [...model.states, ...model.observations].map(({ name }) =>
    identifierFrom(name),
  );
  const hasEnds = formulas.some(({ means, undiscounted }) =>
    means.some((mean, k) => mean !== undiscounted[k]),
  );
  const summaries = summariesOf(planned).map(
    (node) =>
      `{ name: ${JSON.stringify(node.name)}, reads: [${slots.of(node.reads)}], formula: ${formula(node)} }`,
  );
  const members = {
    discount: writer.inFunction.outside(objective?.discount ?? graph.constant(1)),
    horizon: writer.inFunction.outside(objective?.horizon ?? graph.constant(Infinity)),
    exists: existence(),
    stops: eachStaged(
      model.stops.map(() => ""),
      ({ step }, k) => formula(step.stops[k]?.node ?? zero),
    ),
    allows: staged(({ allows }) => formula(allows)),
    possible: staged(({ possible }) => formula(possible)),
    rewards: eachStaged(model.rewards, ({ means }, k) => formula(means[k])),
    undiscounted:
      hasEnds && eachStaged(model.rewards, ({ undiscounted }, k) => formula(undiscounted[k])),
    constraints: constraintsText(model, writer.inFunction.outside, (pick) =>
      staged((stage) => formula(pick(stage))),
    ),
    terminals: eachStaged(model.rewards, ({ terminals }, k) => formula(terminals[k])),
    trueTerminals:
      model.believed &&
      eachStaged(model.rewards, ({ step }, k) => formula(step.rewards[k].terminal?.node ?? zero)),
    duration: staged(({ duration }) => formula(duration)),
    factors: list(
      planned.factors.map((summation, k) => rowFilling(summation, plan.factors[k].lasts)),
      plan.factors.map(({ targets, lasts }) =>
        [
          ...targets.map((slot) => identifierFrom(slots.variables[slot].name)),
          ...(lasts ? ["duration"] : []),
        ].join(", "),
      ),
    ),
    rowKey:
      plan.rowKeys > 0 && staged((stage) => formula(planned.rowKeys[formulas.indexOf(stage)])),
    tables: list(planned.tables.map(formula)),
    evidence: list(
      planned.evidence.map((summation) => rowFilling(summation, true)),
      plan.evidence.map(({ quantities }) =>
        quantities.map(({ id }) => quantityNames[id] ?? "duration").join(", "),
      ),
    ),
    policies: eachStaged(
      model.policies.map(({ name }) => name),
      ({ step }, k) => `(x) => ${tuple(nodesOf(step.policies[k]))}`,
    ),
    prior: planned.prior && rowFilling(planned.prior, true),
    start: planned.start && rowFilling(planned.start, true),
    drawUnknowns: drawUnknowns(),
    drawStart: model.start && `(x, draw) => ${tuple(nodesOf(model.start))}`,
    step: staged(step),
    summaries: summaries.length > 0 && list(summaries),
  };
  const entries = Object.entries(members).flatMap(([key, text]) =>
    text ? [`${key}: ${text},`] : [],
  );
  return [
    ...writer.preamble(),
    `return (${writer.readsBelief ? "belief" : ""}) => {`,
    ...writer.helperLines(true),
    "return {",
    ...entries,
    "};",
    "};",
  ].join("\n");
}
