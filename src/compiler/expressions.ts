// Compiles further parts of a model's graph, for tasks that need what solving does not.
import type { Filling, Formula } from "../runtime/mdp/definition.js";
import { functionFrom } from "../runtime/mdp/portable.js";
import type { Program } from "../runtime/mdp/program.js";
import { bodyGiving, fillingText, formulaText } from "./emit/functions.js";
import { Writer } from "./emit/writer.js";
import type { Node } from "./model/node.js";
import type { Planned } from "./plan/plan.js";
import type { Summation } from "./plan/summation.js";

export interface Expressions {
  formulas: Formula[];
  fillings: Filling[];
}

/**
 * Gives a formula for each node, and a filling for each summation, under the program's parameters and
 * belief. They read points that are laid out as `slots`, and a node may read no draw outside an `expected`.
 */
export function compileExpressions(
  planned: Planned,
  program: Program,
  nodes: Node[],
  {
    summations = [],
    slots = planned.slots,
  }: { summations?: Summation[] } & Partial<Pick<Planned, "slots">> = {},
): Expressions {
  if (nodes.length + summations.length === 0) return { formulas: [], fillings: [] };
  const writer = new Writer({ ...planned, slots }, false);
  const body = bodyGiving(writer, {
    formulas: `[${nodes.map((node) => formulaText(writer, node)).join(",\n")}]`,
    fillings: `[${summations.map((summation) => fillingText(writer, summation)).join(",\n")}]`,
  });
  return program.link(functionFrom<Expressions>(body));
}
