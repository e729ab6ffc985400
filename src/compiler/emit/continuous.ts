// `Equations.continuous`, as text.
import type { Domain } from "../../base/values/domain.js";
import { isContinuous } from "../model/model.js";
import type { Node } from "../model/node.js";
import { ContinuousPlanner, type PlannedFactor, type PlannedStep } from "../plan/continuous.js";
import { Block, type Surroundings } from "./block.js";
import { formulaText } from "./functions.js";
import { summationLines } from "./loops.js";
import type { Writer } from "./writer.js";

function list(items: string[]): string {
  return `[\n${items.join(",\n")}\n]`;
}

export function continuousText(writer: Writer): string | undefined {
  const { planned } = writer;
  const { model, slots, formulas } = planned;
  if (!isContinuous(model)) return undefined;
  const planner = new ContinuousPlanner(planned);
  const firstInput = slots.variables.length;
  const reading = (texts: Map<Node, string>): Surroundings => ({
    ...writer.inFunction,
    outside: (node) => texts.get(node) ?? writer.inFunction.outside(node),
  });
  const storing = (
    nodes: Node[],
    place: (k: number) => string,
    around = writer.inFunction,
  ): string => {
    const block = new Block(around, nodes);
    block.declareReady();
    const stores = nodes.map((node, k) => `${place(k)} = ${block.textOf(node)};`);
    return `{\n${[...block.lines, ...stores].join("\n")}\n}`;
  };
  const factorText = ({ factor, summation }: PlannedFactor, inputs: Node[]): string => {
    const lines = summationLines(
      writer,
      summation,
      (p, values) => [p, ...values].map((value) => `out.push(${value});`).join(" "),
      {
        around: reading(new Map(inputs.map((node, k) => [node, `x[${firstInput + k}]`]))),
        drawn: model.graph.unseen,
        outcomes: (distribution, usage) => `rule.outcomes(${distribution}, ${usage})`,
        levels: (grid: Domain) =>
          planner.knots.has(grid) ? `rule.knots[${planner.knots.get(grid)}]` : undefined,
      },
    );
    return `{ ...${JSON.stringify(factor)}, list: (x, out, rule) => {\n${lines.join("\n")}\n} }`;
  };
  const boxed = reading(
    new Map(
      [...planner.uppers].map(([{ variable }, upper]) => [
        upper,
        `upper[${slots.variables.indexOf(variable!)}]`,
      ]),
    ),
  );
  const stepText = ({
    shape,
    ends,
    inputs,
    factors,
    enclosure,
    sketch,
    pins,
  }: PlannedStep): string =>
    `{\n${[
      `shape: ${JSON.stringify(shape)}`,
      `ends: (x, out) => ${storing(ends, (k) => `out[${k}]`)}`,
      `inputs: (x) => ${storing(inputs, (k) => `x[${firstInput + k}]`)}`,
      `factors: ${list(factors.map((factor) => factorText(factor, inputs)))}`,
      `enclose: (x, upper, out) => ${storing(enclosure, (k) => `out[${k}]`, boxed)}`,
      `sketch: ${formulaText(writer, sketch)}`,
      `pins: ${list(pins.map(({ k, signal }) => `{ k: ${k}, signal: ${formulaText(writer, signal)} }`))}`,
    ].join(",\n")}\n}`;
  const start = planner.start();
  const breaks = planner
    .breaks()
    .map(
      ({ slot, signal, isJump }) =>
        `{ slot: ${slot}, isJump: ${isJump}, signal: ${formulaText(writer, signal)} }`,
    );
  return `{\n${[
    `firstInput: ${firstInput}`,
    `steps: ${list(formulas.map((stage) => stepText(planner.step(stage))))}`,
    `start: ${start && factorText(start, [])}`,
    `swing: ${planner.swing()}`,
    `breaks: ${list(breaks)}`,
  ].join(",\n")}\n}`;
}
