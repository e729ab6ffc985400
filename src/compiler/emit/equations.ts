// The body of the function that gives a model's equations. `solve` runs it and `compile` writes it out.
import { type Clause, isStaged, nodesOf, type Step } from "../model/model.js";
import { drawsUnder, isNumeric, type Node, reachable } from "../model/node.js";
import { type Formulas, readsBeliefs } from "../plan/formulas.js";
import { isIntegrated } from "../plan/outcomes.js";
import type { Planned } from "../plan/plan.js";
import type { Listing } from "../plan/requirements.js";
import { alikeText } from "./alike.js";
import { Block } from "./block.js";
import { circuitText } from "./circuit.js";
import { concaveText } from "./concave.js";
import { constraintsText } from "./constraints.js";
import { countingText } from "./counting.js";
import { continuousText } from "./continuous.js";
import { blockFor, bodyGiving, fillingText, formulaText } from "./functions.js";
import { bodyText } from "./loops.js";
import { identifierFrom } from "./names.js";
import type { Writer } from "./writer.js";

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

export function equationsBody(writer: Writer): string {
  const { planned } = writer;
  const { model, plan, slots, formulas, listing } = planned;
  const { graph, objective } = model;
  const zero = graph.constant(0);
  const formula = (root: Node): string => formulaText(writer, root);
  const existence = (): string => {
    const exact = graph.all(nodesOf(model.existence));
    if (!planned.pruning) return formula(exact);
    const { test, uppers } = planned.pruning;
    const outside = (node: Node): string | undefined =>
      uppers.includes(node) ? `upper[${uppers.indexOf(node)}]` : writer.inFunction.outside(node);
    const [box, point] = [
      new Block({ ...writer.inFunction, outside }, [test]),
      blockFor(writer, [exact]),
    ];
    box.declareReady();
    const forBox = `if (upper) {\n${[...box.lines, `return ${box.textOf(test)};`].join("\n")}\n}`;
    const lines = [forBox, ...point.lines, `return ${point.textOf(exact)};`];
    return `(x, upper${writer.typed ? `?: ${writer.typeName("Point")}` : ""}) => {\n${lines.join("\n")}\n}`;
  };
  const mayAllow = ({ tests, uppers }: Listing, stage: number): string => {
    const texts = new Map(
      [...uppers].map(([{ variable }, upper]) => [
        upper,
        `upper[${slots.variables.indexOf(variable!)}]`,
      ]),
    );
    const outside = (node: Node): string | undefined =>
      texts.get(node) ?? writer.inFunction.outside(node);
    const block = new Block({ ...writer.inFunction, outside }, [tests[stage]]);
    block.declareReady();
    const type = writer.typed ? `: ${writer.typeName("Point")}` : "";
    return `(x, upper${type}) => ${bodyText(block, block.textOf(tests[stage]))}`;
  };
  const tuple = (roots: Node[]): string => {
    const block = blockFor(writer, roots);
    return bodyText(block, `[${roots.map(block.textOf).join(", ")}]`);
  };
  const step = ({ step }: Formulas): string => {
    const results = stepResults(step);
    const block = blockFor(writer, nodesOf(results), 0n);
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
    mayAllow: listing && staged((stage) => mayAllow(listing, formulas.indexOf(stage))),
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
      planned.factors.map((summation, k) => fillingText(writer, summation, plan.factors[k].lasts)),
      plan.factors.map(({ targets, lasts }) =>
        [
          ...targets.map((slot) => identifierFrom(slots.variables[slot].name)),
          ...(lasts ? ["duration"] : []),
        ].join(", "),
      ),
    ),
    rowKey:
      plan.rowKeys > 0 && staged((stage) => formula(planned.rowKeys[formulas.indexOf(stage)])),
    circuit: circuitText(writer),
    concave: planned.concave && concaveText(writer, planned.concave),
    tables: list(planned.tables.map(formula)),
    evidence: list(
      planned.evidence.map((summation) => fillingText(writer, summation, true)),
      plan.evidence.map(({ quantities }) =>
        quantities.map(({ id }) => quantityNames[id] ?? "duration").join(", "),
      ),
    ),
    policies: eachStaged(
      model.policies.map(({ name }) => name),
      ({ step }, k) => `(x) => ${tuple(nodesOf(step.policies[k]))}`,
    ),
    prior: planned.prior && fillingText(writer, planned.prior, true),
    start: planned.start && fillingText(writer, planned.start, true),
    alike: planned.alike && alikeText(writer, planned.alike),
    drawUnknowns: drawUnknowns(),
    drawStart: model.start && `(x, draw) => ${tuple(nodesOf(model.start))}`,
    step: staged(step),
    counting: countingText(writer, staged),
    continuous: continuousText(writer),
    summaries: summaries.length > 0 && list(summaries),
  };
  return bodyGiving(writer, members);
}
